"""Backward program slicing: finds the statements of a file that must run before a trial can.

A statement is kept if it writes a live variable, or mutates an object that may alias one. The
script's own simulations are left out unless the trial needs their results, since running them is
what oddsmith replaces.
"""

import ast
import importlib.util
import sys
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from oddsmith.engines.scripts import constants, libraries, syntax, updates
from oddsmith.engines.scripts.effects import Effects, ScriptProgram


@dataclass(frozen=True)
class Slice:
    needed: list[ast.stmt]
    loadable: list[ast.stmt]  # The needed ones, and those that are cheap and do no harm.
    # The script's own simulations that were left out though they change what the trial reads.
    skipped: list[tuple[ast.stmt, set[str]]]


def slice_setup(
    statements: Sequence[ast.stmt],
    program: ScriptProgram,
    wanted: Collection[str],
    trial: Sequence[ast.AST],
    simulates: Callable[[ast.stmt], bool],
    is_cheap: Callable[[ast.stmt], bool] | None = None,
) -> Slice:
    """What must run before `trial`, for the `wanted` variables to be as the script has them.

    `is_cheap` limits the statements that are loaded besides.
    """
    scalars = constants.scalars(statements)

    def objects(names: set[str]) -> set[str]:
        return set(filter(program.is_variable, names - scalars))

    effects = {each: _effects(each, program) for each in statements}
    changes = {
        s: e.mutates | (objects(e.reads) if e.mutates_unknown else set())
        for s, e in effects.items()
    }
    outputs = {each: effects[each].writes | changes[each] for each in statements}
    # Forwards: mark the script's own simulations, and all that depends on their results.
    unwanted, results, state = set[ast.stmt](), set[str](), dict[ast.stmt, set[str]]()
    for each in statements:
        if not isinstance(each, syntax.Declaration) and simulates(each):
            unclear = changes[each] - effects[each].mutates
            state[each] = _state_left_by(each, unclear, trial, program) - _must_write(each)
            outputs[each] -= state[each]
        if each in state or effects[each].reads & results:
            unwanted.add(each)
            results |= outputs[each]
        else:
            results -= _must_write(each)
    groups = _alias_groups([s for s in statements if s not in unwanted], effects, objects)

    kept: set[ast.stmt] = set()
    # Backwards, to a fixed point. `ever` holds each variable that is live anywhere.
    ever, size = set(wanted), -1
    while size < (size := len(ever)):
        live, related = set(wanted), ever.union(*(group for group in groups if group & ever))
        for each in reversed(statements):
            is_needed = bool(outputs[each] & live) or _is_special_import(each, program)
            if each not in unwanted:
                is_needed |= effects[each].is_opaque or bool(changes[each] & related)
            if is_needed:
                kept.add(each)
                live = live - _must_write(each) | effects[each].reads
                ever |= live
    skipped = [(s, names & ever) for s, names in state.items() if s not in kept and names & ever]
    is_plain = not (is_cheap or unwanted or any(each.reports for each in effects.values()))
    unwanted.update(each for each in statements if is_cheap and not is_cheap(each))
    loadable = _loadable(effects, kept, unwanted, program, is_plain)
    return Slice([each for each in statements if each in kept], loadable, skipped)


def _state_left_by(
    simulation: ast.stmt, unclear: set[str], trial: Sequence[ast.AST], program: ScriptProgram
) -> set[str]:
    """The variables that a simulation changes just as the trial does. These are leftovers, not
    set-up.

    `unclear` are the variables whose objects it may change through a parameter.
    """
    own, shared = program.effects(trial), set(program.reached(trial))
    called = program.reached([simulation])
    found = {name for each in called if each in shared for name in program.of_body(each).modified}
    others = [each for each in called if each not in shared]
    unshared = [program.direct(simulation), *map(program.of_body, others)]
    if not any(each.mutates_unknown for each in unshared):
        found |= unclear
    # A loop that only fills a deck is set-up. One that also has tallies is an experiment.
    code = [simulation, *(s for f in others if isinstance(f, ast.FunctionDef) for s in f.body)]
    tests = syntax.names_read(each.test for each in syntax.find(code, ast.While))
    tallies = {each.place for each in updates.updates_in(code)} - tests
    if tallies - (own.reads - own.writes - _tallied(trial)):
        effects = program.effects([simulation])
        found |= effects.modified & (own.modified)
    return found


def _tallied(trial: Sequence[ast.AST]) -> set[str]:
    block = [each for each in trial if isinstance(each, ast.stmt)]
    return {each.place for each in updates.updates_in(block) if each.kind == "add"}


def _effects(statement: ast.stmt, program: ScriptProgram) -> Effects:
    if not isinstance(statement, syntax.ScriptDefinition):
        return program.effects([statement])
    # Of a definition only the header runs, and a decorator may well register it somewhere.
    parts = [node for node in syntax.walk([statement]) if isinstance(node, syntax.ScriptDefinition)]
    decorators = [each for part in parts for each in part.decorator_list]
    members = statement.body if isinstance(statement, ast.ClassDef) else []
    fields = [each for each in members if not isinstance(each, syntax.ScriptDefinition)]
    header = statement.args if not isinstance(statement, ast.ClassDef) else ast.Pass()
    effects = program.effects([*decorators, *fields, header])
    effects.writes -= syntax.bound_in(fields)
    effects.include(program.direct(statement))
    return effects


def _must_write(statement: ast.stmt) -> set[str]:
    is_plain = isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value is not None
    return syntax.bound_in([statement]) if is_plain else set()


def _alias_groups(
    statements: Sequence[ast.stmt],
    effects: dict[ast.stmt, Effects],
    objects: Callable[[set[str]], set[str]],
) -> list[set[str]]:
    """Alias classes, by unification: the objects that one statement touches may share parts."""
    groups: list[set[str]] = []
    for each in map(effects.__getitem__, statements):
        if each.writes or each.changes:
            joined = objects(each.reads | each.modified)
            joined = joined.union(*(group for group in groups if group & joined))
            groups = [*(group for group in groups if not group & joined), joined]
    return groups


def _is_special_import(statement: ast.stmt, program: ScriptProgram) -> bool:
    """Whether it is a `*` or `__future__` import to keep, though it binds no live name."""
    if not isinstance(statement, ast.ImportFrom):
        return False
    module = statement.module or ""
    if statement.names[0].name == "*" and libraries.is_reporting(module):
        return bool(program.undefined())
    return module == "__future__" or statement.names[0].name == "*"


def _loadable(
    effects: dict[ast.stmt, Effects],
    kept: set[ast.stmt],
    unwanted: set[ast.stmt],
    program: ScriptProgram,
    is_plain: bool,
) -> list[ast.stmt]:
    """The slice, and the other statements that are safe to run.

    A bot, a strategy or a --define may use what the trial itself does not.
    """
    quiet = [f for f in program.functions.values() if not program.of_body(f).reports]
    used = syntax.names_read([*quiet, *program.classes.values()])
    kept_quiet = (s for s, each in effects.items() if s not in unwanted and not each.reports)
    used |= syntax.names_read(s for s in kept_quiet if not isinstance(s, syntax.ScriptDefinition))
    # An import that nothing mentions is there for its effect, unless the file is a script.
    mentioned = syntax.names_read(effects) if is_plain else set()
    found, missing = [], set[str]()
    for statement, each in effects.items():
        is_spare = not (statement in unwanted or each.shows or each.asks or each.exits)
        if isinstance(statement, syntax.Import):
            is_spare = _is_importable(statement, program, bool(each.writes & used))
            is_spare |= is_plain and not each.writes & mentioned and not _is_reporting(statement)
        if statement in kept or (is_spare and not each.reads & missing):
            found.append(statement)
            missing -= each.writes
        else:
            missing |= each.writes - syntax.bound_in(found)
    return found


def _is_reporting(statement: syntax.Import) -> bool:
    return any(map(libraries.is_reporting, libraries.imported_by(statement).values()))


def _is_importable(statement: syntax.Import, program: ScriptProgram, is_used: bool) -> bool:
    names = list(libraries.imported_by(statement).values())
    package = "".join(names[:1]).partition(".")[0]
    if program.helper_draws(package) is not None or package in ("numpy", "oddsmith"):
        return True
    if not package or _is_reporting(statement):
        return False
    is_wanted = is_used or package in sys.stdlib_module_names
    return is_wanted and (package in sys.modules or bool(importlib.util.find_spec(package)))
