"""Classifies loops: which repeat an experiment, and which are part of a game or of its set-up.

Nothing in a script says so, so this is heuristic. The evidence is the loop's count, the name of
that count, and whether the loop's tallies are later averaged.
"""

import ast
import re
from dataclasses import dataclass

from oddsmith.engines.scripts import constants, counting, libraries, syntax, updates
from oddsmith.engines.scripts.constants import FROM_INPUT
from oddsmith.engines.scripts.sites import FEW, LoopFinder, LoopSite
from oddsmith.engines.scripts.trial import TrialBody
from oddsmith.notes import listed

MANY = 1000
_NAME_OF_A_COUNT = re.compile(
    r"trial|sim|iter|runs|games|sample|experiment|reps|repe|tests|episodes", re.IGNORECASE
)


@dataclass(frozen=True)
class CandidateLoop:
    site: LoopSite
    trial: TrialBody

    def description(self) -> str:
        trial = self.trial
        places = [each.place for each in trial.tallies if each.place not in trial.unnamed]
        names = [trial.labels.get(each, each).strip(". ") for each in places]
        within = [f" in {getattr(f, 'name', 'a lambda')}()" for f in trial.path.functions[-1:]]
        return f"line {self.site.line}{''.join(within)}" + f": {listed(names, 4)}" * bool(names)


def size_of(site: LoopSite) -> float | None:
    """The loop's trip count, if constant folding can tell it."""
    size = site.count.limit and constants.value_of(site.count.limit, site.path.setup)
    return size if isinstance(size, int | float) else None


class LoopClassifier:
    """`runnable` is the function that would be the file's model if it had no loop.

    A loop inside that function needs stronger evidence, as it is probably part of the game.
    """

    def __init__(self, finder: LoopFinder, runnable: syntax.AnyFunction | None) -> None:
        self._finder, self._program, self._runnable = finder, finder.program, runnable
        self.takes_short_loops = False
        self.trials: dict[tuple[int, bool], tuple[LoopSite, TrialBody | None]] = {}

    def trial_of(self, site: LoopSite, fuses: bool = True) -> TrialBody | None:
        """The loop's body as a trial, cached. None if it draws or measures nothing, or is a sweep
        or a prompt.
        """
        if (key := (id(site), fuses)) not in self.trials:
            self.trials[key] = site, self._trial_of(site, fuses)
        return self.trials[key][1]

    def _trial_of(self, site: LoopSite, fuses: bool) -> TrialBody | None:
        trial = TrialBody(site.path, site.loop.body, site.count, self._finder, fuses)
        is_setting = trial.needs_counter and (size_of(site) or MANY) < MANY
        is_prompt = site.count.limit is None and trial.program.effects(trial.body).asks
        is_valid = trial.tallies and trial.program.draws(*trial.body)
        return trial if is_valid and not (is_setting or is_prompt) else None

    def candidates(self, site: LoopSite) -> list[CandidateLoop]:
        """The loops that could be the experiment, among this one and those nested in it."""
        inner = [found for each in site.inner for found in self.candidates(each)]
        # An outer loop with draws of its own, say of a board to play on, may be the real trial.
        draws_too = bool(inner) and self._draws_beside(site, [each.site for each in inner])
        if not (draws_too or self.repeats(site)) or not (trial := self.trial_of(site)):
            return inner
        is_short = (size_of(site) or FEW) < FEW
        are_estimates = all(self._is_averaged(e.site) and not e.trial.carried for e in inner)
        if inner and (trial.needs_counter or (not draws_too and (are_estimates or is_short))):
            return inner
        return inner if is_short and trial.carried else [CandidateLoop(site, trial)]

    def _draws_beside(self, outer: LoopSite, inner: list[LoopSite]) -> bool:
        """Whether the outer loop's body draws anywhere but in the inner loops."""
        first = inner[0].path
        later = first.after[: len(first.after) - len(outer.path.after)]
        leading = {line for each in inner for line in (each.line, *each.path.lines)}
        return any(
            self._program.draws(each) and not leading & syntax.lines_of(each)
            for each in (*first.setup[len(outer.path.setup) :], *later)
        )

    def repeats(self, site: LoopSite) -> bool:
        """Whether its count, and what is done with its tallies, mark it as an experiment."""
        limit, size, outer = site.count.limit, size_of(site), site.path.outer
        is_named = any(map(_NAME_OF_A_COUNT.search, self._names_of_count(site)))
        is_marked = is_named or self._is_averaged(site)
        if self._runnable in site.path.functions:
            return (size or 0) >= MANY and is_marked
        is_script = not any(map(syntax.returns_value, site.path.functions))
        if limit is None:
            return is_script
        if size is None:
            is_asked = constants.value_of(limit, site.path.setup) is FROM_INPUT
            is_in_trial = any(
                counting.count_of(loop) for loop, _ in outer if isinstance(loop, ast.For)
            )
            return is_marked or (is_script and not (is_in_trial if is_asked else outer))
        if size < FEW:
            is_stated = is_script or not isinstance(limit, ast.Constant)
            return self.takes_short_loops and is_stated and self._is_averaged(site)
        is_in_game = any(isinstance(loop, ast.While) for loop, _ in outer)
        return size >= MANY or is_marked or (is_script and not is_in_game)

    def _names_of_count(self, site: LoopSite) -> set[str]:
        """The names that the loop's limit is computed from, following assignments backwards."""
        limit = [site.count.limit] if site.count.limit else []
        names = set(map(updates.place_of, syntax.walk(limit)))
        for statement in reversed(site.path.setup):
            for name in names & syntax.bound_in([statement]):
                if value := constants.assigned_value(statement, name):
                    names |= set(map(updates.place_of, syntax.walk([value])))
        return names - {"", "int", "range", "next", "iter", constants.ASKED}

    def _is_averaged(self, site: LoopSite) -> bool:
        """Whether what the loop changes is later divided by its count, or given to a `mean`."""
        names, size, program = self._names_of_count(site), size_of(site), self._program
        effects = program.effects(site.loop.body)
        totals = effects.modified
        # A mean that is taken after an enclosing counted loop belongs to that loop.
        beyond = [len(path.after) for loop, path in site.path.outer if counting.count_of(loop)]
        after = site.path.after[: len(site.path.after) - max(beyond, default=0)]
        for statement in syntax.flattened(after):
            header = syntax.header_of(statement)
            reads_total = syntax.names_read(header) & totals
            if isinstance(statement, syntax.ScriptDefinition) or not reads_total:
                continue
            own = program.direct(header[0])
            totals |= syntax.bound_in(header) | own.mutates
            for node in syntax.walk(header):
                if syntax.called_name(node) in libraries.AVERAGES:
                    return True
                if divisor := _divisor(node):
                    parts = {*map(updates.place_of, syntax.walk([divisor]))}
                    if parts & {*names, "len"} or constants.value_of(divisor) == size:
                        return True
            for node in syntax.walk(
                f for f in program.reached(header) if not program.draws(f, *syntax.body_of(f))
            ):
                if _divisor(node) or syntax.called_name(node) in libraries.AVERAGES:
                    return True
        return False


def _divisor(node: ast.AST) -> ast.expr | None:
    if isinstance(getattr(node, "op", None), ast.Div):
        return getattr(node, "right", None) or getattr(node, "value", None)
    return None


def collected_call(trial: TrialBody, name: str) -> ast.Call | None:
    """The call of `name`, if the pass only calls that function and records its result."""
    call, program = trial.only_call(), trial.program
    if not call or syntax.called_name(call) != name or trial.carried or trial.needs_counter:
        return None
    given, effects = [*call.args, *call.keywords], program.effects(trial.body)
    if syntax.contains(given, ast.Call) or syntax.names_read(given) & effects.writes:
        return None
    results: set[str] = set()

    def is_result(node: ast.expr) -> bool:
        match node:
            case ast.Attribute(value=whole) | ast.Subscript(value=whole, slice=ast.Constant()):
                return is_result(whole)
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
