"""Which part of a file is the model: one of its functions, one of its loops, or its whole run."""

import ast
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from oddsmith.compiler.frontend.scopes import defaults_of
from oddsmith.engines.commands import command_text
from oddsmith.engines.entry import likely_models
from oddsmith.engines.scripts import candidates, constants, counting, deriving, sites, slicing, syntax
from oddsmith.engines.scripts.candidates import Candidate, Judge
from oddsmith.engines.scripts.effects import HelperDraws, Program
from oddsmith.engines.scripts.sites import Finder, Site
from oddsmith.engines.scripts.trial import Trial
from oddsmith.engines.scripts.whole_run import plays_by_itself, whole_run
from oddsmith.errors import InputError
from oddsmith.files import read_bytes

WHOLE_RUN = "__main__"
# A file that imports more than these from oddsmith was written for it, around a function.
_FOR_ANY_SCRIPT = {"oddsmith.roll", "oddsmith.Deck", "oddsmith.table"}


@dataclass(frozen=True)
class Choice:
    """A `function`, or a `trial`, or both where the loop only collects that function's results."""

    function: str | None = None
    trial: Trial | None = None
    calls: Sequence[Site] = ()  # The ways in which the script reaches the loop. The first is taken.
    others: Sequence[int] = ()  # The lines of other loops that could be meant.


class Script:
    def __init__(self, tree: ast.Module, path: Path) -> None:
        self.tree, self.path = tree, path
        self.statements = [
            part for each in sites.unguarded(tree.body) for part in constants.one_at_a_time(each)
        ]
        self.program = Program(self.statements, _helpers_beside(path))
        self.finder = Finder(self.program)

    @cached_property
    def _obvious(self) -> list[str]:
        return likely_models(self.tree, self.path.stem)

    @cached_property
    def _judge(self) -> Judge:
        function = self.program.functions.get(self._obvious[0]) if len(self._obvious) == 1 else None
        has_defaults = function and defaults_of(function.args).keys() >= set(
            syntax.parameters_of(function)
        )
        return Judge(self.finder, function if has_defaults else None)

    @cached_property
    def _sites(self) -> list[Site]:
        return list(self.finder.sites(self.statements))

    def choose(self, target: str, given: Collection[str] = ()) -> Choice:
        """`target` is what follows the colon, and `given` are the parameters that are set."""
        self._judge.trials.clear()  # Making a model of a trial rewrites it.
        if target == WHOLE_RUN:
            return self._whole_run()
        if target.isdecimal():
            return self._at_line(int(target))
        if target:
            return self._in_function(target)
        only = self._obvious[0] if len(self._obvious) == 1 else None
        ours = {each for each in self.program.imports.values() if each.startswith("oddsmith.")}
        if only and (only == "model" or ours - _FOR_ANY_SCRIPT or self._calls_oddsmith()):
            return Choice(only)
        loops = self.loops()
        collecting = [each for each in loops if only and self._collects(each[0].site, only)]
        once = all(
            (call := each[0].trial.only_call()) and syntax.called_name(call) == only
            for each in loops
        )
        if len(loops) == 1 or (collecting and once):
            choice = self._of_loop((collecting or loops)[0], loops)
            return (
                choice
                if self._fits(choice, given) or not self._takes(only, given)
                else Choice(only)
            )
        if loops and not (
            given
            and self._takes(only, given)
            and not any(self._fits(self._of_loop(each), given) for each in loops)
        ):
            raise self._several(loops)
        return self._without_loop(only, given)

    def loops(self) -> list[list[Candidate]]:
        """For each loop that could be the experiment, the ways in which the script reaches it."""
        found = [each for site in self._sites for each in self._judge.candidates(site)]
        if not found and not self._judge.takes_short_loops:
            self._judge.takes_short_loops = True
            return self.loops()
        found = found or self._in_uncalled_functions()
        prepared = self._prepared_by_loops(found)
        by_loop: dict[tuple[int, int], list[Candidate]] = {}
        for each in found:
            if _first_line(each.site) not in prepared:
                by_loop.setdefault((each.site.line, each.site.loop.col_offset), []).append(each)
        return list(by_loop.values())

    def _in_uncalled_functions(self) -> list[Candidate]:
        called = syntax.names_read(self.statements)
        found = []
        for function in self.program.functions.values():
            if isinstance(function, ast.FunctionDef) and function.name not in called:
                needed = set(syntax.parameters_of(function)) - defaults_of(function.args).keys()
                for site in self._judge.uncalled(function, self.statements):
                    is_counted_by_hand = site.count.limit and needed & syntax.names_read(
                        [site.count.limit]
                    )
                    if not syntax.returns_value(function) or is_counted_by_hand:
                        found += self._judge.candidates(site)
        return found

    def _prepared_by_loops(self, found: list[Candidate]) -> set[int]:
        """The lines of the loops that only make something ready for another, or for a function."""
        needed: list[ast.stmt] = []
        for each in found if len({each.site.line for each in found}) > 1 else ():
            needed += deriving.plan_setup(each.trial, self.finder.may_repeat, ()).slice.needed
        for name in self._obvious if len(self._obvious) == 1 and found else ():
            function = self.program.functions[name]
            uses = [function in e.trial.path.functions or name in e.trial.effects.reads for e in found]
            needed += [] if any(uses) else self.slice_for(name, self.statements).needed
        return {line for each in needed if self.finder.may_repeat(each) for line in syntax.lines_of(each)}

    def slice_for(
        self, name: str, statements: Sequence[ast.stmt], also: Collection[str] = ()
    ) -> slicing.Slice:
        """What the function needs of the statements."""
        program = Program(statements, self.program)
        names = [
            syntax.expression(each, self.tree.body[0])
            for each in (name, *also)
            if each.isidentifier()
        ]
        function, effects = program.functions.get(name), program.effects(names)

        def simulates(statement: ast.stmt) -> bool:
            calls = [each for each in syntax.own_nodes(statement) if isinstance(each, ast.Call)]
            if function in program.reached(call.func for call in calls):
                return True
            return any(
                self._judge.repeats(site)
                for each in self._sites
                for site in each.with_inner()
                if statement.lineno <= _first_line(site) <= (statement.end_lineno or 0)
            )

        return slicing.slice_setup(statements, program, effects.reads, names[:1], simulates)

    def setup_within(self, name: str) -> Sequence[ast.stmt]:
        """What the script has run when it first gets to a loop that calls the function."""
        for site in (each for outer in self._sites for each in outer.with_inner()):
            if name in self.program.effects(site.loop.body).reads:
                return site.path.setup
        return ()

    def _calls_oddsmith(self) -> bool:
        used = {
            self.program.dotted(each)
            for each in syntax.walk(self.statements)
            if isinstance(each, ast.Attribute)
        }
        return any(
            each.startswith("oddsmith.") and ".".join(each.split(".")[:2]) not in _FOR_ANY_SCRIPT
            for each in used
        )

    def _collects(self, site: Site, name: str) -> Trial | None:
        is_called = name in map(syntax.called_name, syntax.walk(site.loop.body))
        trial = self._judge.trial_of(site, fuses=False) if is_called else None
        return trial if trial and candidates.collected_call(trial, name) else None

    def _of_loop(self, ways: list[Candidate], loops: Sequence[list[Candidate]] = ()) -> Choice:
        first, name = ways[0], self._obvious[0] if len(self._obvious) == 1 else ""
        calls = [each.site for each in ways]
        others = [each[0].site.line for each in loops if each is not ways]
        others += [loop.lineno for loop, _ in first.site.path.outer if self._is_batch(loop)]
        if name and (trial := self._collects(first.site, name)):
            return Choice(name, trial, calls, others)
        first.trial.name_arguments()
        return Choice(None, first.trial, calls, others)

    def _is_batch(self, loop: syntax.Loop) -> bool:
        """An outer loop that only repeats the inner one."""
        count = counting.count_of(loop)
        quiet = [s for s in syntax.flattened(loop.body) if not self.program.direct(s).reports]
        used = syntax.names_read(part for each in quiet for part in syntax.header_of(each))
        return bool(count and count.start and not count.counters & used)

    def _fits(self, choice: Choice, given: Collection[str]) -> bool:
        assert choice.trial
        if choice.function or not given:
            return True
        return set(given) <= set(
            deriving.plan_setup(choice.trial, self.finder.may_repeat, ()).names
        )

    def _takes(self, name: str | None, given: Collection[str]) -> bool:
        function = self.program.functions.get(name or "")
        return bool(
            function and (function.args.kwarg or set(given) <= set(syntax.parameters_of(function)))
        )

    def _at_line(self, line: int) -> Choice:
        every = [each for outer in self._sites for each in outer.with_inner()]
        for function in (
            self.program.functions.values() if not any(s.line == line for s in every) else ()
        ):
            if isinstance(function, ast.FunctionDef) and function.lineno <= line <= (
                function.end_lineno or 0
            ):
                every += [
                    each
                    for outer in self._judge.uncalled(function, self.statements)
                    for each in outer.with_inner()
                ]
        wanted = [each for each in every if each.line == line]
        if ways := [
            Candidate(each, trial) for each in wanted if (trial := self._judge.trial_of(each))
        ]:
            return self._of_loop(ways)
        for loop in self.loops():
            if ways := [each for each in loop if line in each.site.path.lines]:
                return self._of_loop(ways)
        problem = (
            "counts or collects nothing that can be measured"
            if wanted
            else "starts no loop that repeats a random trial"
        )
        raise InputError(f"{self.path}:{line} {problem}.{self._listing(self.loops())}")

    def _in_function(self, name: str) -> Choice:
        """A function that only prints stands for the loop within it."""
        function = self.program.functions.get(name)
        if not isinstance(function, ast.FunctionDef) or syntax.returns_value(function):
            return Choice(name)
        loops = [
            ways
            for each in self.loops()
            if (ways := [w for w in each if function in w.site.path.functions])
        ]
        if not loops:
            loops = [
                [each]
                for site in self._judge.uncalled(function, self.statements)
                for each in self._judge.candidates(site)
            ]
        if len(loops) > 1:
            raise self._several(loops)
        return self._of_loop(loops[0]) if loops else Choice(name)

    def _without_loop(self, only: str | None, given: Collection[str]) -> Choice:
        every = [each for outer in self._sites for each in outer.with_inner()]
        if only and (
            (given and self._takes(only, given))
            or any(self._collects(each, only) for each in every)
        ):
            return Choice(only)
        trial = whole_run(self.statements, self.finder)
        functions = [self.program.functions[name] for name in self._obvious]
        is_game = any(self.program.draws(*syntax.body_of(each)) for each in functions)
        if trial and (
            not functions
            or plays_by_itself(trial)
            or not (is_game or self._is_set_up(only))
        ):
            return Choice(None, trial)
        if only:
            return Choice(only)
        if self._obvious:
            raise InputError(
                f"{self.path} has several functions that could be the model: "
                f"{', '.join(self._obvious)}. Name one, as in {self.path}:{self._obvious[-1]}"
            )
        raise InputError(
            f"{self.path} has no loop that repeats a random trial, and no function that returns "
            "a result. Put one trial of the rules in a function, and return what you want measured."
        )

    def _is_set_up(self, name: str | None) -> bool:
        """Whether the script's draws are for the function to read."""
        needed = self.slice_for(name, self.statements).needed if name else []
        return any(
            self.program.draws(each) for each in needed if not isinstance(each, syntax.Definition)
        )

    def _whole_run(self) -> Choice:
        if not (trial := whole_run(self.statements, self.finder)):
            raise InputError(
                f"{self.path} prints nothing that depends on chance, so its run gives nothing to "
                "measure. Print the figures that you want, or return them from a function."
            )
        return Choice(None, trial)

    def _several(self, loops: list[list[Candidate]]) -> InputError:
        return InputError(
            f"{self.path} has {len(loops)} loops that could be the trial.{self._listing(loops)}"
        )

    def _listing(self, loops: list[list[Candidate]]) -> str:
        lines = [" Choose one:"] * bool(loops)
        for first, *_ in loops:
            names = [
                first.trial.labels.get(t.place, t.place).strip(". ")
                for t in first.trial.tallies
                if t.place not in first.trial.unnamed
            ]
            within = [
                f"in {getattr(f, 'name', 'a lambda')}()" for f in first.site.path.functions[-1:]
            ]
            about = ", ".join(
                [f"line {first.site.line}", *within]
            ) + f": {', '.join(names[:4])}" * bool(names)
            lines.append(
                f"  {command_text(['oddsmith', 'run', f'{self.path}:{first.site.line}'])}   ({about})"
            )
        return "\n".join(lines)


def _first_line(site: Site) -> int:
    """Of the statement of the file that leads to the loop."""
    return min(
        [
            *site.path.lines[:1],
            *(loop.lineno for loop, _ in site.path.outer[:1] if not site.path.lines),
        ]
        or [site.line]
    )


def _helpers_beside(path: Path) -> HelperDraws:
    @cache
    def draws(module: str) -> bool | None:
        files = [path.parent / f"{module}.py", *(path.parent / module).glob("*.py")]
        if not module or not (files := [each for each in files if each.is_file() and each != path]):
            return None
        seen.add(module)
        try:
            with warnings.catch_warnings(action="ignore"):
                code = [each for file in files for each in ast.parse(read_bytes(file)).body]
        except (OSError, SyntaxError, ValueError):  # Importing it will say what is wrong.
            return True
        program = Program(code, lambda other: False if other in seen else draws(other))
        functions = [each for each in syntax.walk(code) if isinstance(each, syntax.Function)]
        return program.draws(*code) or any(program.of_body(each).draws for each in functions)

    seen: set[str] = set()
    return draws
