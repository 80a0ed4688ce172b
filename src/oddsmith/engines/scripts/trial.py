"""Runs the passes that cut a loop's body down to a trial: its tallies, and the state that it
carries.

In order: output is stripped, slots become variables, later loops are fused in, and dead code is
removed. All of it works on a copy of the script's tree.
"""

import ast
import copy
import math
from collections.abc import Sequence

from oddsmith.compiler.frontend.analysis.scopes import defaults_of
from oddsmith.engines.scripts import (
    constants,
    counting,
    liveness,
    reports,
    syntax,
    tallies,
    updates,
)
from oddsmith.engines.scripts.counting import LoopCount
from oddsmith.engines.scripts.dead_code import (
    depending_on_chance,
    remove_dead_code,
    remove_dead_locals,
)
from oddsmith.engines.scripts.effects import Effects, ScriptProgram
from oddsmith.engines.scripts.fusion import Fusion
from oddsmith.engines.scripts.sites import LoopFinder, RunPath
from oddsmith.engines.scripts.slots import stored_only, take_slots
from oddsmith.engines.scripts.tallies import Accumulator, AccumulatorAnalysis


def _remainders(code: Sequence[ast.AST]) -> list[ast.BinOp]:
    return [each for each in syntax.find(code, ast.BinOp) if isinstance(each.op, ast.Mod)]


class TrialBody:
    """`count` is None for a script that plays once, which is measured by what it prints."""

    def __init__(
        self,
        path: RunPath,
        block: Sequence[ast.stmt],
        count: LoopCount | None,
        finder: LoopFinder,
        fuses: bool = True,
    ) -> None:
        self.path, self._count, self._whole = path, count, finder.program
        self.setup = copy.deepcopy(list(path.setup))
        self.arguments = set(path.arguments) | finder.inputs.names
        # A metric's label by its variable, where the two differ. See `metrics.ScriptMetric`.
        self.labels = dict(path.old_names)
        self.unnamed = set(path.unnamed) - self.labels.keys()
        self._counters = set(count.counters if count else ())
        kept = copy.deepcopy([each for each in block if not count or each is not count.stop])
        written = [finder.inputs.with_options(each) for each in kept]
        syntax.rewrite_block(written, lambda each: [] if isinstance(each, ast.Global) else None)
        self._shown = self._places_shown(written)
        self.later_figures: list[str] = []  # As `Fusion` gives them.
        self.changed_later: dict[str, int] = {}
        self.body = copy.deepcopy(written)
        self.tallies = self._find_tallies(fuses) if count else []
        if not self.tallies:
            self.body = written
            self.tallies = self._take_prints()
        # Whether a pass depends on its number other than cyclically, as `turn % 2` does.
        self.needs_counter = False
        for name in sorted(self._counters & self.exposed):
            self._carry_counter(name)
        for name in sorted(self.carried):
            self._reset_at_the_start(name)

    @property
    def effects(self) -> Effects:
        return self.program.effects(self.body)

    @property
    def exposed(self) -> set[str]:
        return liveness.exposed(self.body, self.program)

    @property
    def pure_tallies(self) -> set[str]:
        return {each.place for each in self.tallies if not each.is_read}

    @property
    def carried(self) -> set[str]:
        """The variables that a pass may read as an earlier pass has set them."""
        is_set_up = self.program.effects(self.setup).writes
        return (self.effects.writes & self.exposed & is_set_up) - self.pure_tallies

    def running_totals(self) -> dict[str, bool]:
        """The state that is only ever added to, and for each whether it is monotone.

        A counter that is read only as a remainder is cyclic, and is left out.
        """
        code, found = [*self.body, *self.program.reached(self.body)], {}
        cyclic = [each.left for each in _remainders(code)]
        for place, tally in self._accumulated().items():
            own = {*syntax.walk([*cyclic, *(each.statement for each in tally.updates)])}
            uses = [n for n in syntax.walk(code) if updates.place_of(n) == place and n not in own]
            is_state = place in self.carried or (place[0] == "." and self._has_loaded_objects())
            if is_state and tally.is_read and uses and {u.kind for u in tally.updates} == {"add"}:
                amounts = [constants.value_of(u.amount, self.setup) for u in tally.updates]
                are_steps = all(isinstance(each, int | float) and each > 0 for each in amounts)
                found[place] = are_steps and len({u.subtracts for u in tally.updates}) == 1
        return found

    def _analyse(self) -> ScriptProgram:
        """Rebuilds the effect analysis. It must be called after each change to the code."""
        self.program = ScriptProgram([*self.setup, *self.body], self._whole)
        return self.program

    def _places_shown(self, body: list[ast.stmt]) -> set[str]:
        """The places that the script uses after the loop, or reports within it."""
        simple = [each for each in syntax.flattened(body) if not syntax.is_compound(each)]
        code = [*self.path.after, *(each for each in simple if self._whole.direct(each).reports)]
        texts = [each for name in ("__str__", "__repr__") for each in self._whole.methods[name]]
        return set(map(updates.place_of, syntax.walk([*code, *self._whole.reached(code), *texts])))

    def _strip_reports(self) -> None:
        program = self._analyse()
        reports.strip_reports(self.setup, program)
        reports.strip_reports(self.body, program)
        reports.strip_seeds(self.body, self._counters, self._analyse())
        self._analyse()

    def _find_tallies(self, fuses: bool) -> list[Accumulator]:
        self._strip_reports()
        self._clean_helpers()
        moving = self._accumulated() | stored_only(self.body, self._counters)
        if moving.keys() - self._accumulated().keys():
            tallies.drop_running_figures(self.body, moving, self._counters, self.program)
            self._analyse()
        slots = []
        for tally, label in take_slots(self.body, self._counters, self.program):
            slots.append(tally)
            self.labels.setdefault(tally.place, label)
        self._undo_division()
        consumed = self._fuse([each.place for each in slots]) if fuses else set()
        fresh = {each.place for each in slots}
        moving = {place: each for place, each in self._accumulated().items() if place not in fresh}
        tallies.drop_running_figures(self.body, moving, self._counters, self.program)
        slots += self._records()
        kept = {each.place for each in slots}
        # A tally may be read by a statement that nothing needs, so that goes first.
        self._keep_only(kept | self._accumulated().keys() - self._counters)
        wanted = {place for place, each in self._accumulated().items() if self._is_wanted(each)}
        wanted = (wanted - consumed or wanted) - kept
        self._keep_only(kept | wanted)
        found = [each for place, each in self._accumulated().items() if place in wanted]
        order = {name: at for at, each in enumerate(self.setup) for name in syntax.bound_in([each])}

        def rank(tally: Accumulator) -> tuple[bool, int]:
            is_steady = tally.updates and all(map(self._is_constant_step, tally.updates))
            return bool(is_steady) or tally.is_read, order.get(tally.place, len(order))

        return sorted([*slots, *found], key=rank)

    def _clean_helpers(self) -> None:
        """Removes dead code from the called functions that seem to read a tally or the loop
        counter.
        """
        called = [f for f in self.program.reached(self.body) if isinstance(f, ast.FunctionDef)]
        found = self._accumulated() if called else {}
        suspects = self._counters | {place for place, each in found.items() if each.is_read}
        for function in called:
            if not suspects.isdisjoint(map(updates.place_of, syntax.walk([function]))):
                remove_dead_locals(function, self.program)
        self._strip_reports()

    def _fuse(self, slots: list[str]) -> set[str]:
        """Returns the unnamed lists that fusion has consumed, which need no metric of their own."""
        fusion = Fusion(self.body, self.setup, self.path, self._analyse(), slots)
        self.labels |= fusion.labels
        self.later_figures, self.changed_later = fusion.figures, fusion.changed_later
        self._shown |= fusion.labels.keys()
        self._strip_reports()
        return fusion.consumed & self.unnamed

    def _accumulated(self) -> dict[str, Accumulator]:
        return AccumulatorAnalysis(self.body, self.setup, self._analyse()).tallies

    def _keep_only(self, places: set[str]) -> None:
        wanted = [each.statement for each in updates.updates_in(self.body) if each.place in places]
        for statement in syntax.flattened(self.body):
            effects = self.program.effects(syntax.header_of(statement))
            wanted += [statement] * bool(effects.modified & places)
        remove_dead_code(self.body, self.program, wanted)
        self._analyse()

    def _is_wanted(self, tally: Accumulator) -> bool:
        """Whether the tally outlives a pass, and says more than how many passes there were."""
        if tally.place.startswith("."):
            is_loaded = self._has_loaded_objects()
        else:
            is_loaded = tally.place in self.program.effects(self.setup).writes
        only_counts = all(
            self._is_constant_step(u) and counting.step_of(u.statement) for u in tally.updates
        )
        limit = self._count.limit if self._count else None
        if not is_loaded or only_counts or (limit and syntax.same(limit, tally.updates[0].base)):
            return False
        has_entries = any(
            not isinstance(key, ast.Constant) for u in tally.updates for key in u.keys
        )
        if self._is_progress_counter(tally):
            return False
        return not tally.is_read or (tally.place in self._shown and not has_entries)

    def _is_progress_counter(self, tally: Accumulator) -> bool:
        """Whether it is independent of chance and unused afterwards, as a count of progress reports
        is.
        """
        own = set(syntax.flattened(self.body))
        statements = {each.statement for each in tally.updates}
        is_used = tally.place in map(updates.place_of, syntax.walk(self.path.after))
        return (
            not is_used
            and statements <= own
            and statements.isdisjoint(depending_on_chance(self.body, self.program))
        )

    def _is_constant_step(self, update: updates.Update) -> bool:
        """Whether it adds the same to the same place in every pass."""
        is_constant = isinstance(update.amount, ast.Constant) and not update.keys
        owners = syntax.names_read([update.base]) if update.place.startswith(".") else set()
        is_sure = update.statement in self.body and not counting.jumps(self.body)
        return is_constant and is_sure and not owners & self.effects.writes

    def _has_loaded_objects(self) -> bool:
        """Whether the pass can reach a class, or an object that was made before it."""
        program, exposed = self.program, self.exposed
        running = [each for each in self.setup if not isinstance(each, syntax.ScriptDefinition)]
        made = any(program.effects([each]).reads & program.classes.keys() for each in running)
        on_classes = {
            syntax.root_name(each)
            for each in syntax.walk(program.statements)
            if isinstance(getattr(each, "ctx", None), ast.Store)
            and isinstance(each, ast.Attribute | ast.Subscript)
        }
        shared = [
            each
            for cls in program.classes.values()
            for each in cls.body
            if isinstance(getattr(each, "value", None), ast.List | ast.Dict | ast.Call)
        ]
        has_objects = made and any(map(program.is_variable, exposed))
        return bool(has_objects or shared or on_classes & {"cls", "type", *program.classes})

    def _undo_division(self) -> None:
        """`mean += score / RUNS` is a tally of the score."""
        limit = self._count.limit if self._count else None
        if limit is None or isinstance(limit, ast.Constant):
            return
        for update in updates.updates_in(self.body):
            match update.amount:
                case ast.BinOp(left=left, op=ast.Div(), right=right) if syntax.same(right, limit):
                    syntax.swap(update.statement, update.amount, left)

    def _records(self) -> list[Accumulator]:
        """Slots for the values that feed a running maximum or minimum, which is no sum itself."""
        parts = [
            part for each in updates.updates_in(self.body) for part in (each.amount, *each.keys)
        ]
        fresh = syntax.bound_in(self.body) - self.exposed - set(map(ast.unparse, parts))
        names = dict.fromkeys(map(ast.unparse, tallies.record_values(self.body)))
        return [self._slot(name) for name in names if name in fresh]

    def _take_prints(self) -> list[Accumulator]:
        """For a body with no tallies: makes slots of the values that it prints."""
        moving = self._counters | (self._accumulated().keys() if self._count else set())
        program = self._analyse()
        changed = self.effects.modified - moving
        if self.effects.mutates_unknown:
            objects = set(filter(program.is_variable, self.effects.reads))
            changed |= objects - constants.scalars(self.setup) - moving

        def varies(node: ast.expr) -> bool:
            own, dotted = program.effects([node]), list(map(program.dotted, syntax.walk([node])))
            is_timer = any(each.startswith(("time.", "datetime.")) for each in dotted)
            return not is_timer and (own.draws or bool(own.reads & changed))

        variables = reports.record_prints(self.body, program, varies)
        self._strip_reports()
        self._keep_only(set(variables.values()))
        self.labels |= {
            name: " " * (not text.isidentifier()) + text for text, name in variables.items()
        }
        return [self._slot(name) for name in variables.values()]

    def _slot(self, name: str) -> Accumulator:
        return Accumulator(name, slot=syntax.expression("None", self.body[0]))

    def _carry_counter(self, name: str) -> None:
        """Makes a loop counter that the pass reads into a parameter, or into carried state.

        If it is read only as a remainder it is wrapped at its period, so that the state stays
        finite.
        """
        steps = [each for each in self.body if (counting.step_of(each) or [""])[0] == name]
        if not steps:
            assert self._count and self._count.start
            if self._is_setting(name):
                self.setup.append(syntax.assignment(name, self._count.start, self.body[0]))
                self.arguments.add(name)
                self.needs_counter = True
                self._analyse()
                return
            steps = syntax.statements(f"{name} += 1", self.body[0])
            self.body[:0] = steps
            self.setup += syntax.statements(
                f"{name} = START - 1", steps[0], START=self._count.start
            )
        others = [each for each in self.body if each not in steps]
        uses = [node for each in others for node in syntax.outer_names(each) if node.id == name]
        periods = [constants.value_of(n.right) for n in _remainders(others) if n.left in uses]
        called = self.program.of_callees(self.body)
        is_hidden = any(name in each.reads | each.writes for each in called)
        is_cyclic = len(periods) == len(uses) and all(type(each) is int for each in periods)
        if is_cyclic and not is_hidden:
            cycle = syntax.statements(f"{name} %= {math.lcm(*periods)}", steps[0])
            self.body.insert(self.body.index(steps[0]) + 1, *cycle)
        else:
            self.needs_counter |= not any(name in each.writes for each in called)
        self._analyse()

    def _is_setting(self, name: str) -> bool:
        """Whether the pass's number is a quantity of the rules, and no clock of a longer game."""
        parents = syntax.parents_in(self.body)
        uses = [node for each in self.body for node in syntax.outer_names(each) if node.id == name]
        is_clock = all(
            isinstance(parents[each], ast.Compare)
            or isinstance(getattr(parents[each], "op", None), ast.Mod)
            for each in uses
        )
        return not is_clock and not self.carried - {name}

    def _reset_at_the_start(self, name: str) -> None:
        """Moves a reset from the end of the pass to its start, so the variable is no longer
        carried.
        """

        def last_value(block: list[ast.stmt], reading: bool) -> tuple[ast.stmt, ast.expr | None]:
            for each in reversed(block):
                effects = self.program.effects([each])
                if name in effects.modified | (effects.reads if reading else set()):
                    return each, constants.assigned_value(each, name)
            return block[0], None

        (reset, last), (_, first) = last_value(self.body, True), last_value(self.setup, False)
        if last and first and syntax.same(last, first):
            changed = self.effects.modified
            is_sure = not counting.jumps(self.body[: self.body.index(reset)])
            if is_sure and not self.program.effects([last]).reads & changed:
                self.body.remove(reset)
                self.body.insert(0, reset)

    def only_call(self) -> ast.Call | None:
        """The call of one of the file's functions, if all the pass's chance is in that."""
        calls = syntax.find(self.body, ast.Call)
        match [each for each in calls if self.program.draws(each.func)]:
            case [ast.Call(func=ast.Name()) as call] if self.program.callees(call):
                return call
        return None

    def name_arguments(self) -> None:
        """The numbers in `storm(12, 8)` become parameters, under the function's names for them."""
        if not (call := self.only_call()):
            return
        [function] = self.program.callees(call)
        if (given := syntax.bind_call(function, call)) is None or function.args.posonlyargs:
            return
        taken = syntax.every_name(self.body) | syntax.bound_in(self.setup) | self.effects.reads
        unsaid = {
            name: each for name, each in defaults_of(function.args).items() if name not in given
        }
        for name, value in (given | unsaid).items():
            if name not in taken and constants.is_scalar(constants.value_of(value)):
                self.setup.append(syntax.assignment(name, value, call))
                self.arguments.add(name)
                variable = syntax.expression(name, call)
                if name in given:
                    syntax.swap(call, value, variable)
                else:
                    call.keywords.append(ast.copy_location(ast.keyword(name, variable), call))
        self._analyse()
