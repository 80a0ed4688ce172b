"""Decides which part of a file is the model: one of its functions, one of its loops, or its whole
run.
"""

import ast
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from oddsmith.commands import command_text
from oddsmith.engines.models.entry import likely_models
from oddsmith.engines.scripts import candidates, constants, counting, setups, sites, syntax
from oddsmith.engines.scripts.candidates import CandidateLoop, LoopClassifier
from oddsmith.engines.scripts.effects import ScriptProgram
from oddsmith.engines.scripts.helpers import helpers_beside
from oddsmith.engines.scripts.setups import SetupCode
from oddsmith.engines.scripts.sites import LoopFinder, LoopSite
from oddsmith.engines.scripts.trial import TrialBody
from oddsmith.engines.scripts.whole_run import plays_by_itself, whole_run
from oddsmith.errors import InputError

WHOLE_RUN = "__main__"
# A file that uses more of oddsmith than these was written for it, around a function.
_FOR_ANY_SCRIPT = ("oddsmith.roll", "oddsmith.Deck", "oddsmith.table")

# One loop, as reached by each call that leads to it. The model is made from the first.
Routes = list[CandidateLoop]


@dataclass(frozen=True)
class Choice:
    """A `function`, or a `trial`, or both where the loop only collects that function's results."""

    function: str = ""
    trial: TrialBody | None = None
    calls: Sequence[LoopSite] = ()  # As in `Routes`.
    others: Sequence[int] = ()  # The lines of other loops that could be meant.
    left_out: Sequence[str] = ()  # What the script works out from the function's results.


class ScriptAnalysis:
    """The static analysis of one file. It runs none of the file's code."""

    def __init__(self, tree: ast.Module, path: Path) -> None:
        self.tree, self.path = tree, path
        self.statements = [
            part for each in sites.unguarded(tree.body) for part in constants.one_at_a_time(each)
        ]
        self.program = ScriptProgram(self.statements, helpers_beside(path))
        self.finder = LoopFinder(self.program)
        self._likely = likely_models(tree, path.stem)
        # The function that is the model where the file has no loop to take.
        self._entry = self._likely[0] if len(self._likely) == 1 else ""
        function = self.program.functions.get(self._entry)
        self._required = syntax.required_by(function) if function else set()
        self._classifier = LoopClassifier(self.finder, None if self._required else function)
        self._is_by_line = False

    @cached_property
    def _outermost(self) -> list[LoopSite]:
        return list(self.finder.sites(self.statements))

    @cached_property
    def _sites(self) -> list[LoopSite]:
        return _with_inner(self._outermost)

    def choose(self, target: str, given: Collection[str] = ()) -> Choice:
        """`target` is what follows the colon, and `given` are the parameters that are set."""
        # Deriving a model rewrites its trial in place, so cached trials cannot be reused.
        self._classifier.trials.clear()
        self._is_by_line = target.isdecimal()
        if target == WHOLE_RUN:
            return self._whole_run()
        if target:
            return self._at_line(int(target)) if target.isdecimal() else self._in_function(target)
        if self._entry == "model" or (self._entry and self._is_written_for_oddsmith()):
            return Choice(self._entry)
        loops = self.loops()
        # Parameters that only the function has show that it is what the user means.
        if given and self._function_takes(given):
            is_whole = self._required and self._required <= set(given)
            reworked = (each[0].site for each in loops if _is_postprocessed(each[0].trial))
            if is_whole and any(map(self._collects, reworked)):
                return Choice(self._entry)
            if not any(self._takes(each, given) for each in loops):
                return Choice(self._entry)
        if len(loops) > 1:
            calls = [each[0].trial.only_call() for each in loops]
            collecting = [each for each in loops if self._collects(each[0].site)]
            if not collecting or any(not c or syntax.called_name(c) != self._entry for c in calls):
                raise self._several(loops)
            return self._of_loop(collecting[0], loops)
        return self._of_loop(loops[0]) if loops else self._without_loop(given)

    def targets(self) -> dict[str, str]:
        """What can follow the colon, other than a function, and how each is described."""
        try:
            choice = self.choose("")
        except InputError:
            return {str(each[0].site.line): each[0].description() for each in self.loops()}
        if choice.trial is None:
            return {}
        own = f"the loop at line {choice.calls[0].line}" if choice.calls else "the whole script"
        return {"": own, **{str(line): f"the loop at line {line}" for line in choice.others}}

    def _is_written_for_oddsmith(self) -> bool:
        used = map(self.program.dotted, syntax.walk(self.statements))
        return any(
            each.startswith("oddsmith.") and not each.startswith(_FOR_ANY_SCRIPT) for each in used
        )

    def loops(self) -> list[Routes]:
        """The loops that could be the experiment. Short ones count only if there is no other."""
        for self._classifier.takes_short_loops in (False, True):
            if found := self._candidates(self._outermost):
                break
        found = found or self._in_uncalled_functions()
        preparing = self._preparing_lines(found)
        by_loop: dict[tuple[int, int], Routes] = {}
        for each in found:
            if each.site.first_line not in preparing:
                by_loop.setdefault((each.site.line, each.site.loop.col_offset), []).append(each)
        # One call may repeat the outer of two loops and another the inner. The outer holds both.
        lines = {line for line, _ in by_loop}

        def is_nested(site: LoopSite) -> bool:
            return any(each.loop.lineno in lines - {site.line} for each in site.path.outer)

        return [routes for routes in by_loop.values() if not is_nested(routes[0].site)]

    def _candidates(self, outermost: Iterable[LoopSite]) -> list[CandidateLoop]:
        return [each for site in outermost for each in self._classifier.candidates(site)]

    def _in_uncalled_functions(self) -> list[CandidateLoop]:
        """Loops in functions that the script never calls.

        A function that returns a result is already a model, so it is skipped unless its count is a
        required parameter.
        """
        called, found = syntax.names_read(self.statements), []
        for name, function in self.program.functions.items():
            if name in called or (
                syntax.returns_value(function) and not syntax.required_by(function)
            ):
                continue
            for site in self._sites_within(function):
                count = syntax.names_read(filter(None, [site.count.limit]))
                if not syntax.returns_value(function) or count & syntax.required_by(function):
                    found += self._classifier.candidates(site)
        return found

    def _sites_within(self, function: syntax.AnyFunction) -> list[LoopSite]:
        """The loops that a call of `function` would reach, if it were added at the end of the
        script.
        """
        if not isinstance(function, ast.FunctionDef):
            return []
        quiet = [each for each in self.statements if not self.finder.may_repeat(each)]
        return list(self.finder.sites([*quiet, *syntax.statements(f"{function.name}()", function)]))

    def _preparing_lines(self, found: list[CandidateLoop]) -> set[int]:
        """The lines of loops that are only set-up for another loop, or for the entry function."""
        needed: list[ast.stmt] = []
        for each in found if len({each.site.line for each in found}) > 1 else ():
            needed += setups.of_trial(each.trial, self.finder.may_repeat).slice.needed
        function = self.program.functions.get(self._entry)
        trials = [each.trial for each in found]
        is_called = (function in t.path.functions or self._entry in t.effects.reads for t in trials)
        if function and trials and not any(is_called):
            needed += self._setup_among(self.statements, self._entry).slice.needed
        return set().union(*map(syntax.lines_of, filter(self.finder.may_repeat, needed)))

    def setup_of_function(
        self, name: str, also: Collection[str], before: Sequence[ast.stmt]
    ) -> SetupCode:
        """`before` is what the script runs on its way to a loop that calls it, if that is known."""
        plain = self.finder.extended(sites.RunPath(), sites.as_imported(self.tree.body)).setup
        if not before:
            setup = self._setup_among(plain, name, also)
            # Or the script sets something up on its way to its loop, perhaps in `main()`.
            effects = self.program.effects([ast.Name(name, ast.Load())])
            unset = effects.reads - effects.writes - self.program.effects(plain).writes
            is_slow = any(map(self.finder.may_repeat, setup.slice.needed))
            if is_slow or unset & self.program.effects(self.statements).writes:
                calling = [
                    s for s in self._sites if name in self.program.effects(s.loop.body).reads
                ]
                before = calling[0].path.setup if calling else ()
            if not before:
                return setup
        bound = syntax.bound_in(before)
        later = [
            each
            for each in plain
            if isinstance(each, syntax.ScriptDefinition) and each.name not in bound
        ]
        setup = self._setup_among([*before, *later], name, also)
        # Beyond the slice, load only what importing the file would run.
        lines = {each.lineno for each in plain}
        loaded = [s for s in setup.slice.loadable if s in setup.slice.needed or s.lineno in lines]
        return replace(setup, slice=replace(setup.slice, loadable=loaded))

    def _setup_among(
        self, statements: Sequence[ast.stmt], name: str, also: Collection[str] = ()
    ) -> SetupCode:
        def simulates(statement: ast.stmt) -> bool:
            lines = syntax.lines_of(statement) if self.finder.may_repeat(statement) else ()
            return bool(lines) and any(
                s.first_line in lines and self._classifier.repeats(s) for s in self._sites
            )

        program = ScriptProgram(statements, self.program)
        return setups.of_function(name, program, simulates, self.finder.inputs.names, also)

    def _collects(self, site: LoopSite) -> TrialBody | None:
        """The loop's trial, if it only collects the results of the entry function."""
        is_called = self._entry in map(syntax.called_name, syntax.walk(site.loop.body))
        trial = self._classifier.trial_of(site, fuses=False) if is_called else None
        return trial if trial and candidates.collected_call(trial, self._entry) else None

    def _of_loop(self, routes: Routes, loops: Sequence[Routes] = ()) -> Choice:
        site, trial, calls = routes[0].site, routes[0].trial, [each.site for each in routes]
        others = [each[0].site.line for each in loops if each is not routes]
        others += [each.loop.lineno for each in site.path.outer if self._is_batch(each.loop)]
        # Prefer the bare function. Derive a model only if the script works further on the results,
        # and the function needs arguments or the user named the loop's line.
        is_derived = _is_postprocessed(trial) and (self._required or self._is_by_line)
        if not is_derived and (own := self._collects(site)):
            return Choice(self._entry, own, calls, others, trial.later_figures)
        trial.name_arguments()
        return Choice("", trial, calls, others)

    def _is_batch(self, loop: syntax.LoopNode) -> bool:
        """Whether an outer loop only repeats the inner one, using its counter for nothing but
        prints.
        """
        count = counting.count_of(loop)
        quiet = [
            each for each in syntax.flattened(loop.body) if not self.program.direct(each).reports
        ]
        used = syntax.names_read(part for each in quiet for part in syntax.header_of(each))
        return bool(count and count.start and not count.counters & used)

    def _takes(self, routes: Routes, given: Collection[str]) -> bool:
        """Whether the loop's model has all the `given` parameters."""
        choice = self._of_loop(routes)
        assert choice.trial
        names = setups.of_trial(choice.trial, self.finder.may_repeat).names
        return bool(choice.function) or set(given) <= {*names, *map(choice.trial.labels.get, names)}

    def _function_takes(self, given: Collection[str]) -> bool:
        function = self.program.functions.get(self._entry)
        return bool(
            function and (function.args.kwarg or set(given) <= set(syntax.parameters_of(function)))
        )

    def _at_line(self, line: int) -> Choice:
        """For `file.py:12`. The line is a loop's, or that of a call which leads to one."""
        wanted = [each for each in self._sites if each.line == line]
        for function in self.program.functions.values() if not wanted else ():
            if line in syntax.lines_of(function):
                within = _with_inner(self._sites_within(function))
                wanted += [each for each in within if each.line == line]
        if routes := [
            CandidateLoop(each, trial)
            for each in wanted
            if (trial := self._classifier.trial_of(each))
        ]:
            return self._of_loop(routes)
        loops = self.loops()
        for each in loops:
            if routes := [route for route in each if line in route.site.path.lines]:
                return self._of_loop(routes)
        problem = (
            "starts a loop with nothing to measure"
            if wanted
            else "starts no loop that repeats a random trial"
        )
        raise InputError(f"{self.path}:{line} {problem}.{self._listing(loops)}")

    def _in_function(self, name: str) -> Choice:
        """For `file.py:name`. A function that returns nothing stands for the loop within it."""
        function = self.program.functions.get(name)
        if not function or syntax.returns_value(function):
            return Choice(name)
        loops = [
            [route for route in each if function in route.site.path.functions]
            for each in self.loops()
        ]
        loops = list(filter(None, loops)) or [
            [each] for each in self._candidates(self._sites_within(function))
        ]
        if len(loops) > 1:
            raise self._several(loops)
        return self._of_loop(loops[0]) if loops else Choice(name)

    def _without_loop(self, given: Collection[str]) -> Choice:
        if any(map(self._collects, self._sites)):
            return Choice(self._entry)
        trial = whole_run(self.statements, self.finder)
        lacks_function = not self._likely or (self._required and not self._required & set(given))
        if trial and (lacks_function or plays_by_itself(trial) or self._are_helpers()):
            return Choice("", trial)
        if self._entry:
            return Choice(self._entry)
        if self._likely:
            raise InputError(
                f"{self.path} has several functions that could be the model: "
                f"{', '.join(self._likely)}. Name one, as in {self.path}:{self._likely[-1]}"
            )
        raise InputError(
            f"{self.path} has no loop that repeats a random trial, and no function that returns a "
            "result. Put one trial of the rules in a function, and return what you want measured."
        )

    def _are_helpers(self) -> bool:
        """Whether neither the likely functions nor their set-up draw, so that none can be the
        model.
        """
        needed = self._setup_among(self.statements, self._entry).slice.needed
        return not self.program.draws(
            *needed, *(ast.Name(each, ast.Load()) for each in self._likely)
        )

    def prints_figures(self) -> bool:
        return whole_run(self.statements, self.finder) is not None

    def _whole_run(self) -> Choice:
        if not (trial := whole_run(self.statements, self.finder)):
            raise InputError(
                f"{self.path} prints nothing that depends on chance, so its run gives nothing to "
                "measure. Print the figures that you want, or return them from a function."
            )
        return Choice("", trial)

    def _several(self, loops: Sequence[Routes]) -> InputError:
        return InputError(
            f"{self.path} has {len(loops)} loops that could be the trial.{self._listing(loops)}"
        )

    def _listing(self, loops: Sequence[Routes]) -> str:
        lines = [" Choose one:"] * bool(loops)
        for first, *_ in loops:
            command = command_text(["oddsmith", "run", f"{self.path}:{first.site.line}"])
            lines.append(f"  {command}   ({first.description()})")
        return "\n".join(lines)


def _is_postprocessed(trial: TrialBody) -> bool:
    """Whether the script goes on to work on each result."""
    return bool(trial.later_figures or trial.changed_later)


def _with_inner(outermost: Iterable[LoopSite]) -> list[LoopSite]:
    return [each for site in outermost for each in (site, *_with_inner(site.inner))]
