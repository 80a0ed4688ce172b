"""One pass of a loop, cut down to what it measures and the state that it hands on."""

import ast
import copy
import math
from collections.abc import Sequence

from oddsmith.compiler.frontend.scopes import defaults_of
from oddsmith.engines.scripts import (
    constants,
    counting,
    liveness,
    reports,
    slicing,
    syntax,
    tallies,
    updates,
)
from oddsmith.engines.scripts.counting import Count
from oddsmith.engines.scripts.effects import Program
from oddsmith.engines.scripts.fusion import Fusion
from oddsmith.engines.scripts.sites import Finder, Path
from oddsmith.engines.scripts.tallies import Accumulation, Tally


class Trial:
    """`count` is None for a script that plays once: then it is measured by what it prints."""

    def __init__(
        self,
        path: Path,
        block: Sequence[ast.stmt],
        count: Count | None,
        finder: Finder,
        fuses: bool = True,
    ) -> None:
        self.path, self.count, self._finder = path, count, finder
        self.setup = copy.deepcopy(list(path.setup))
        self.arguments = set(path.arguments) | finder.inputs.names
        self.labels = dict(path.old_names)  # By variable, where a metric has another name.
        self.unnamed = set(path.unnamed) - self.labels.keys()
        self.counters = set(count.counters if count else ())
        kept = [each for each in block if not count or each is not count.stop]
        whole = [finder.inputs.with_options(each) for each in copy.deepcopy(kept)]
        whole = [each for each in whole if (counting.step_of(each) or [""])[0] not in self.counters]
        syntax.rewrite_block(whole, lambda each: [] if isinstance(each, ast.Global) else None)
        self._shown = self._places_in(
            [*path.after, *filter(self._reports, syntax.flattened(whole))]
        )
        self.body = copy.deepcopy(whole)
        self.tallies = self._find_tallies(fuses) if count else []
        if not self.tallies:
            self.body = whole
            self.tallies = self._take_prints()
        self.needs_counter = bool(self.counters & liveness.exposed(self.body, self.program))
        self._carry_counters()
        self._restart_at_the_top()

    def _analyse(self) -> Program:
        later = [each for each in self.path.after if not isinstance(each, syntax.Definition)]
        self.program = Program([*self.setup, *self.body, *later], self._finder.program.helper_draws)
        return self.program

    def _reports(self, statement: ast.stmt) -> bool:
        return (
            not syntax.is_compound(statement) and self._finder.program.effects([statement]).reports
        )

    def _places_in(self, nodes: Sequence[ast.AST]) -> set[str]:
        code = [*nodes, *self._finder.program.reached(nodes)]
        shown = [
            m
            for ms in self._finder.program.methods.values()
            for m in ms
            if m.name in ("__str__", "__repr__")
        ]
        return set(map(updates.place_of, syntax.walk([*code, *shown])))

    def _strip_reports(self) -> None:
        program = self._analyse()
        reports.strip_reports(self.setup, program)
        reports.strip_reports(self.body, program)
        self._analyse()

    def _find_tallies(self, fuses: bool) -> list[Tally]:
        self._strip_reports()
        taken = syntax.every_name(self.program.statements)
        slots = []
        for tally, label in tallies.take_slots(self.body, self.counters, self.program, taken):
            slots.append(tally)
            self.labels.setdefault(tally.place, label)
        self._per_pass()
        consumed: set[str] = set()
        if fuses:
            fusion = Fusion(self.body, self.setup, self.path, self._analyse())
            self.labels |= fusion.labels
            self._shown |= fusion.labels.keys()
            consumed = fusion.consumed & self.unnamed
            self._strip_reports()
        moving = {*self._accumulation().tallies, *self.counters}
        tallies.without_running_figures(self.body, moving, self.program)
        slots += self._take_records(taken)
        found = [
            each for each in self._accumulation().tallies.values() if self._is_wanted(each, slots)
        ]
        found = [each for each in found if each.place not in consumed] or found
        places = {each.place for each in (*found, *slots)}
        wanted = [update.statement for each in found for update in each.updates]
        for statement in syntax.flattened(self.body):
            effects = self.program.effects(syntax.header_of(statement))
            wanted += [statement] * bool((effects.writes | effects.mutates) & places)
        slicing.slice_body(self.body, self.program, wanted)
        found = [each for place, each in self._accumulation().tallies.items() if place in places]
        found = [each for each in found if self._is_wanted(each, slots)]
        order = {name: at for at, s in enumerate(self.setup) for name in syntax.bound_in([s])}
        return sorted(
            [*slots, *found], key=lambda each: (each.is_read, order.get(each.place, len(order)))
        )

    def _accumulation(self) -> Accumulation:
        return Accumulation(self.body, self.setup, self._analyse())

    def _is_wanted(self, tally: Tally, slots: list[Tally]) -> bool:
        place = tally.place
        is_known = place.startswith(".") or place in self.program.effects(self.setup).writes
        if not is_known or place in (*self.counters, *(each.place for each in slots)):
            return False
        if all(
            u.statement in self.body
            and (u.adds_one or u.subtracts)
            and not u.keys
            and isinstance(u.amount, ast.Constant)
            and u.amount.value == 1
            for u in tally.updates
        ):
            return False  # It only counts the passes.
        if self.count and self.count.limit and syntax.same(self.count.limit, tally.updates[0].base):
            return False
        return (
            not tally.is_read
            or (place in self._shown and not any(u.keys for u in tally.updates))
            or self._is_fixed_entry(tally)
        )

    def _is_fixed_entry(self, tally: Tally) -> bool:
        return tally.place in self._shown and all(
            u.kind == "add" and len(u.keys) == 1 and isinstance(u.keys[0], ast.Constant)
            for u in tally.updates
        )

    def _per_pass(self) -> None:
        """`mean += score / RUNS` is a tally of the score."""
        limit = self.count and self.count.limit
        for update in updates.updates_in(self.body) if limit else ():
            match amount := update.amount:
                case ast.BinOp(op=ast.Div(), right=right) if (
                    limit and not isinstance(right, ast.Constant) and syntax.same(right, limit)
                ):
                    syntax.replaced(update.statement, {amount: amount.left}.get)  # type: ignore[arg-type]

    def _take_records(self, taken: set[str]) -> list[Tally]:
        tallied = {
            ast.unparse(part) for u in updates.updates_in(self.body) for part in (u.amount, *u.keys)
        }
        found = []
        for value in list(tallies.records_as_tallies(self.body)):
            names = syntax.names_read([value])
            is_fresh = names and names <= syntax.bound_in(self.body) - liveness.exposed(
                self.body, self.program
            )
            if (
                is_fresh
                and isinstance(value, ast.Name)
                and value.id not in tallied
                and value.id not in self.counters
            ):
                tallied.add(value.id)
                found.append(Tally(value.id, slot=syntax.expression("None", value)))
        return found

    def _take_prints(self) -> list[Tally]:
        program = self._analyse()
        effects = program.effects(self.body)
        moving = self.counters | (
            Accumulation(self.body, self.setup, program).tallies.keys() if self.count else set()
        )
        changed = (effects.writes | effects.mutates) - moving

        def varies(node: ast.expr) -> bool:
            own = program.effects([node])
            is_timer = any(
                program.dotted(each).startswith(("time.", "datetime.")) for each in ast.walk(node)
            )
            return not is_timer and (own.draws or bool(own.reads & changed))

        variables = reports.record_prints(
            self.body, program, varies, syntax.every_name(program.statements)
        )
        self._strip_reports()
        wanted = [
            s
            for s in syntax.flattened(self.body)
            if not syntax.is_compound(s) and syntax.bound_in([s]) & set(variables.values())
        ]
        slicing.slice_body(self.body, self.program, wanted)
        self._analyse()
        for label, name in variables.items():
            self.labels[name] = label if label.isidentifier() else f" {label}"
        return [
            Tally(name, slot=syntax.expression("None", self.body[0])) for name in variables.values()
        ]

    def _carry_counters(self) -> None:
        """A pass that depends on its number, as when the first player alternates, carries it on."""
        for name in sorted(self.counters & liveness.exposed(self.body, self.program)):
            uses = [n for each in self.body for n in syntax.outer_names(each) if n.id == name]
            cycles = [
                constants.value_of(node.right, self.setup)
                if isinstance(node.right, ast.Constant)
                else None
                for node in syntax.walk(self.body)
                if isinstance(node, ast.BinOp)
                and isinstance(node.op, ast.Mod)
                and node.left in uses
            ]
            is_cyclic = len(cycles) == len(uses) and all(type(each) is int for each in cycles)
            self.needs_counter &= not is_cyclic
            step = f"({name} + 1) % {math.lcm(*cycles)}" if is_cyclic else f"{name} + 1"
            self.body[:0] = syntax.statements(f"{name} = {step}", self.body[0])
            if self.count and self.count.start and name not in syntax.bound_in(self.setup[-1:]):
                self.setup += syntax.statements(
                    f"{name} = START - 1", self.body[0], START=self.count.start
                )
        self._analyse()

    def _restart_at_the_top(self) -> None:
        """A variable that each pass ends by resetting is no state: it can be set at the start."""
        if counting.jumps(self.body):
            return
        for name in sorted(self.carried):
            writers = [
                s
                for s in self.body
                if name in self.program.effects([s]).writes | self.program.effects([s]).mutates
                or name in self.program.effects([s]).reads
            ]
            firsts = [
                s
                for s in self.setup
                if not isinstance(s, syntax.Definition)
                and name in self.program.effects([s]).writes | self.program.effects([s]).mutates
            ]
            last, first = (
                constants.assigned_value(each[-1], name) if each else None
                for each in (writers, firsts)
            )
            effects = self.program.effects(self.body)
            if (
                last
                and first
                and syntax.same(last, first)
                and not self.program.effects([last]).reads & (effects.writes | effects.mutates)
            ):
                self.body.remove(writers[-1])
                self.body.insert(0, writers[-1])
        self._analyse()

    @property
    def carried(self) -> set[str]:
        """The variables that a pass may read as an earlier pass has set them."""
        written = self.program.effects(self.body).writes - {
            t.place for t in self.tallies if not t.is_read
        }
        return (
            written
            & liveness.exposed(self.body, self.program)
            & self.program.effects(self.setup).writes
        )

    def only_call(self) -> ast.Call | None:
        """The call of a function of the file, if all the pass's chance is in that."""
        calls = [
            n
            for n in syntax.walk(self.body)
            if isinstance(n, ast.Call) and self.program.draws(n.func)
        ]
        is_one = len(calls) == 1 and isinstance(calls[0].func, ast.Name)
        return calls[0] if is_one and self.program.callees(calls[0]) else None

    def name_arguments(self) -> None:
        """The numbers in `storm(12, 8)` become parameters, under the function's names for them."""
        if not (call := self.only_call()):
            return
        [function] = self.program.callees(call)
        given, taken = syntax.bind_call(function, call), syntax.every_name(self.body)
        taken |= syntax.bound_in(self.setup) | self.program.effects(self.body).reads
        if given is None or function.args.posonlyargs:
            return
        for name, value in (
            given | {n: v for n, v in defaults_of(function.args).items() if n not in given}
        ).items():
            if name not in taken and constants.is_scalar(constants.value_of(value)):
                self.setup.append(syntax.assignment(name, value, call))
                self.arguments.add(name)
                if name in given:
                    syntax.replaced(call, {value: syntax.expression(name, value)}.get)  # type: ignore[arg-type]
                else:
                    call.keywords.append(
                        ast.copy_location(ast.keyword(name, syntax.expression(name, call)), call)
                    )
        self._analyse()
