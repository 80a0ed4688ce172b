"""Tells the loops that repeat an experiment from those that are part of a game or of a set-up."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from oddsmith.engines.scripts import constants, libraries, liveness, sites, syntax, updates
from oddsmith.engines.scripts.constants import FROM_INPUT
from oddsmith.engines.scripts.sites import FEW, Finder, Path, Site
from oddsmith.engines.scripts.trial import Trial

MANY = 1000
_NAME_OF_A_COUNT = re.compile(
    r"trial|sim|iter|runs|games|sample|experiment|reps|repe|tests|episodes", re.IGNORECASE
)


@dataclass(frozen=True)
class Candidate:
    site: Site
    trial: Trial

    @property
    def size(self) -> float | None:
        """How many passes the script makes, where its text tells."""
        return size_of(self.site)


def size_of(site: Site) -> float | None:
    size = site.count.limit and constants.value_of(site.count.limit, site.path.setup)
    return size if isinstance(size, int | float) else None


class Judge:
    """`runnable` is the function that would be the file's model if it had no loop."""

    def __init__(self, finder: Finder, runnable: syntax.Function | None) -> None:
        self._finder, self._program, self._runnable = finder, finder.program, runnable

    def trial_of(self, site: Site, fuses: bool = True) -> Trial | None:
        """None if its passes are no trials, whatever their number."""
        trial = Trial(site.path, site.loop.body, site.count, self._finder, fuses)
        is_setting = trial.needs_counter and (size_of(site) or MANY) < MANY
        is_prompt = site.count.limit is None and trial.program.effects(trial.body).asks
        is_valid = trial.tallies and trial.program.draws(*trial.body)
        return trial if is_valid and not (is_setting or is_prompt) else None

    def candidates(self, site: Site) -> list[Candidate]:
        """Of a loop and those within it."""
        inner = [found for each in site.inner for found in self.candidates(each)]
        is_repeated = self.repeats(site)
        # Each pass draws something that the inner loop then plays on, such as a board.
        is_resampled = any(self._draws_before(site, each.site) for each in inner)
        if not (is_repeated or is_resampled) or not (trial := self.trial_of(site)):
            return inner
        are_estimates = all(
            self._is_averaged(each.site) and not each.trial.carried for each in inner
        )
        if inner and (trial.needs_counter or (are_estimates and not is_resampled)):
            return inner
        is_one_game = trial.carried and (size_of(site) or FEW) < FEW
        return inner if is_one_game else [Candidate(site, trial)]

    def _draws_before(self, outer: Site, inner: Site) -> bool:
        between = inner.path.setup[len(outer.path.setup) :]
        return any(self._program.draws(s) and not self._finder.may_repeat(s) for s in between)

    def repeats(self, site: Site) -> bool:
        """Whether its count, and what is done with its tallies, mark it as an experiment."""
        limit, size = site.count.limit, size_of(site)
        is_named = any(map(_NAME_OF_A_COUNT.search, self._names_of_count(site)))
        is_marked = is_named or self._is_averaged(site)
        if self._runnable in site.path.functions:
            return (size or 0) >= MANY and is_marked
        is_script = not any(map(syntax.returns_value, site.path.functions))
        is_script &= (
            not any(isinstance(loop, ast.While) for loop, _ in site.path.outer) or size is None
        )
        if limit is None:
            return is_script
        if size is None:
            is_asked = constants.value_of(limit, site.path.setup) is FROM_INPUT
            return is_marked or (is_script and (is_asked or not site.path.outer))
        if size < FEW:
            return (
                self._is_averaged(site)
                and (is_script or not isinstance(limit, ast.Constant))
                and not site.inner
            )
        return size >= MANY or is_marked or is_script

    def _names_of_count(self, site: Site) -> set[str]:
        limit = [site.count.limit] if site.count.limit else []
        names = set(map(updates.place_of, syntax.walk(limit)))
        for statement in reversed(site.path.setup):
            for name in names & syntax.bound_in([statement]):
                if value := constants.assigned_value(statement, name):
                    names |= set(map(updates.place_of, ast.walk(value)))
        return names - {"", "int", "range", "next", "iter", constants.ASKED}

    def _is_averaged(self, site: Site) -> bool:
        names, size = self._names_of_count(site), size_of(site)
        after = [each for each in site.path.after if not isinstance(each, syntax.Definition)]
        # Only what follows the loop at once speaks of this loop, and not of one around it.
        outer = [loop for loop, _ in site.path.outer]
        inside = {each.lineno for each in syntax.walk(outer[-1:]) if isinstance(each, ast.stmt)}
        inside |= {
            s.lineno for s in syntax.walk(site.path.functions[-1:]) if isinstance(s, ast.stmt)
        }
        after = [each for each in after if not outer or each.lineno in inside]
        for node in syntax.walk(after):
            if syntax.called_name(node) in libraries.AVERAGES:
                return True
            if isinstance(divisor := _divisor(node), ast.expr):
                is_count = names & set(map(updates.place_of, ast.walk(divisor)))
                if (
                    is_count
                    or "len" in map(syntax.called_name, ast.walk(divisor))
                    or (size and constants.value_of(divisor) == size)
                ):
                    return True
        summaries = [f for f in self._program.reached(after) if self._program.of_body(f).reports]
        return any(isinstance(_divisor(node), ast.Name) for node in syntax.walk(summaries))

    def uncalled(self, function: ast.FunctionDef, statements: Sequence[ast.stmt]) -> Iterator[Site]:
        """The loops of a function that the script leaves to be called by hand."""
        call = syntax.statements(f"{function.name}()", function)
        quiet = [each for each in statements if not self._finder.may_repeat(each)]
        return self._finder.sites([*quiet, *call])


def _divisor(node: ast.AST) -> ast.expr | None:
    if isinstance(getattr(node, "op", None), ast.Div):
        return getattr(node, "right", None) or getattr(node, "value", None)
    return None


def collected_call(trial: Trial, name: str) -> ast.Call | None:
    """The call, if the pass does nothing but call that function and keep what it gives."""
    call, program = trial.only_call(), trial.program
    if not call or syntax.called_name(call) != name or trial.carried or trial.needs_counter:
        return None
    given, effects = [*call.args, *call.keywords], program.effects(trial.body)
    if (
        any(isinstance(each, ast.Call) for each in syntax.walk(given))
        or syntax.names_read(given) & effects.writes
    ):
        return None
    results: set[str] = set()

    def is_result(node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute) or isinstance(
            getattr(node, "slice", None), ast.Constant
        ):
            node = node.value  # type: ignore[attr-defined]
        return node is call or getattr(node, "id", None) in results or syntax.same(node, call)

    def counts_one(statement: ast.stmt) -> bool:
        update = updates.update_of(statement)
        return bool(update and update.adds_one and not update.keys)

    def keeps(statement: ast.stmt) -> bool:
        if update := updates.update_of(statement):
            is_key = update.adds_one or update.kind == "prepare"
            return all(map(is_result, update.keys if is_key else [update.amount]))
        match statement:
            case ast.Assign(targets=targets, value=value) if is_result(value):
                results.update(syntax.bound_in(targets))
                return True
            case ast.If(test=test, body=body, orelse=orelse):
                return is_result(test) and all(map(counts_one, [*body, *orelse]))
        return False

    return call if all(map(keeps, trial.body)) else None


def whole_run(statements: Sequence[ast.stmt], finder: Finder) -> Trial | None:
    """The script as one trial, for one that plays once."""
    program = finder.program
    called: set[syntax.Function] = set()
    path = Path()

    def inlined(block: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
        nonlocal path
        for statement in block:
            call = getattr(statement, "value", None) if isinstance(statement, ast.Expr) else None
            callees = program.callees(call) if call and program.draws(call) else []
            if (
                isinstance(call, ast.Call)
                and len(callees) == 1
                and not syntax.returns_value(callees[0])
            ):
                if callees[0] in called:  # A second call is a second experiment.
                    return
                called.update(callees)
                has_return = any(
                    isinstance(each, ast.Return) for each in syntax.flattened(callees[0].body)
                )  # type: ignore[arg-type]
                if not has_return and (found := finder.inlined(call, statement, Path())):
                    inner = found[1]
                    path = replace(
                        path,
                        arguments=path.arguments | inner.arguments,
                        old_names=(*path.old_names, *inner.old_names),
                    )
                    yield from inlined([*inner.setup, *found[0]])
                    continue
            yield statement

    flat = list(inlined(sites.unguarded(statements)))
    running = [each for each in flat if not isinstance(each, syntax.Definition | syntax.Import)]
    first = next((at for at, each in enumerate(running) if program.draws(each)), None)
    if first is None:
        return None
    play = running[first:]
    effects = program.effects(play)
    before = finder.extended(path, [each for each in flat if each not in play]).setup
    changed = effects.writes | effects.mutates
    fresh: list[ast.stmt] = []
    for each in before:
        own = program.effects([each])
        is_plain = (
            not isinstance(each, syntax.Definition | syntax.Import)
            and constants.ASKED not in own.reads
        )
        if is_plain and (own.writes | own.mutates | own.reads) & changed:
            fresh.append(each)
            changed |= own.writes
    setup = tuple(each for each in before if each not in fresh)
    trial = Trial(replace(path, setup=setup), [*fresh, *play], None, finder)
    return trial if trial.tallies else None


def plays_by_itself(trial: Trial) -> bool:
    """Whether the script's own statements make up a game, and do more than call one."""
    program = trial.program
    for node in syntax.walk(trial.body):
        if (
            isinstance(node, syntax.Loop)
            and program.draws(node)
            and not program.effects([node]).asks
        ):
            effects = program.effects(node.body)
            if (
                isinstance(node, ast.While)
                or liveness.exposed(node.body, program)
                & syntax.bound_in(node.body)
                & effects.writes
            ):
                return True
        if isinstance(node, ast.BinOp | ast.Compare):
            if sum(map(program.draws, ast.iter_child_nodes(node))) > 1:
                return True
    return False
