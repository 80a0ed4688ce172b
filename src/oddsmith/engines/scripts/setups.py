"""Builds a model's set-up: the slice that is loaded first, and its settable constants."""

import ast
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from oddsmith.engines.scripts import constants, syntax
from oddsmith.engines.scripts.effects import ScriptProgram
from oddsmith.engines.scripts.slicing import Slice, slice_setup
from oddsmith.engines.scripts.trial import TrialBody

Simulates = Callable[[ast.stmt], bool]

# For a count that the script would have asked for, where it only sizes an empty tally.
_ANY_COUNT = "1000"


@dataclass(frozen=True)
class SetupCode:
    slice: Slice
    constants: dict[ast.stmt, list[str]]  # For each statement that sets some, their names.
    unlisted: set[str]  # Those that only give another its value. They can be set all the same.

    @property
    def names(self) -> list[str]:
        return [name for names in self.constants.values() for name in names]


def of_trial(trial: TrialBody, simulates: Simulates, also: Collection[str] = ()) -> SetupCode:
    """`also` are further names to load, such as a strategy that a parameter is set to."""
    program = trial.program
    extra = _mentions(name for name in also if name in program.functions or name in program.classes)
    reads = (trial.exposed | program.effects(extra).reads) - trial.pure_tallies

    def is_cheap(statement: ast.stmt) -> bool:
        is_plain = not syntax.contains([statement], ast.Call)
        is_binding = isinstance(statement, ast.Assign) and not program.direct(statement).mutates
        return isinstance(statement, syntax.Declaration) or (is_plain and is_binding)

    rules = slice_setup(trial.setup, program, reads, trial.body, simulates).needed
    reads |= {each.place for each in trial.tallies if not each.slot}
    reads |= syntax.names_read(each.slot for each in trial.tallies if each.slot)
    whole = slice_setup(trial.setup, program, reads, trial.body, simulates, is_cheap)
    for each in whole.needed:
        if each not in rules and (question := constants.question_in(each)):
            syntax.swap(each, question, syntax.expression(_ANY_COUNT, each))
    return SetupCode(whole, *_constants(rules, program, trial.body, trial.arguments))


def of_function(
    name: str,
    program: ScriptProgram,
    simulates: Simulates,
    asked: Collection[str],
    also: Collection[str] = (),
) -> SetupCode:
    """Of the program's statements. `asked` are the variables that hold the script's input."""
    call, function = _mentions([name]), program.functions.get(name)

    def runs_trials(statement: ast.stmt) -> bool:
        calls = [each.func for each in syntax.own_nodes(statement) if isinstance(each, ast.Call)]
        return function in program.reached(calls) or simulates(statement)

    reads = program.effects([*call, *_mentions(also)]).reads
    cut = slice_setup(program.statements, program, reads, call, runs_trials)
    return SetupCode(cut, *_constants(cut.needed, program, call, asked))


def _mentions(names: Iterable[str]) -> list[ast.expr]:
    return [ast.Name(name, ast.Load()) for name in names]


def _constants(
    needed: Sequence[ast.stmt],
    program: ScriptProgram,
    trial: Sequence[ast.AST],
    arguments: Collection[str],
) -> tuple[dict[ast.stmt, list[str]], set[str]]:
    """The statements that set constants, and those constants that only feed another.

    A constant is assigned once, or is an argument, and the trial never changes it.
    """
    own = program.effects(trial)
    running = [each for each in needed if not isinstance(each, syntax.Declaration)]
    effects = {each: program.effects([each]) for each in running}
    setters: dict[str, list[ast.stmt]] = {}
    for statement, each in effects.items():
        for name in each.modified:
            setters.setdefault(name, []).append(statement)
    found: dict[ast.stmt, list[str]] = {}
    for name, (first, *later) in sorted(setters.items()):
        if name in own.modified or name not in syntax.bound_in([first]):
            continue
        if name in arguments and program.is_variable(name):
            # What follows may convert it, as `chance = chance / 100` does.
            is_constant = all(name in effects[each].reads for each in later)
        else:
            value = None if later else constants.assigned_value(first, name)
            is_constant = value is not None and constants.is_settable(constants.value_of(value))
        if is_constant:
            found.setdefault(first, []).append(name)
    read = own.reads.union(*(effects[each].reads for each in running if each not in found))
    in_order = {each: found[each] for each in running if each in found}
    return in_order, {name for names in found.values() for name in names} - read
