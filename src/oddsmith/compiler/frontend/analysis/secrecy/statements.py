"""Follows secrets through statements. A loop's body is read once a pass."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from oddsmith.compiler.frontend.analysis.scopes import own_nodes
from oddsmith.compiler.frontend.analysis.secrecy import blocks
from oddsmith.compiler.frontend.analysis.secrecy.blocks import text
from oddsmith.compiler.frontend.analysis.secrecy.flow import (
    CONCEALED,
    DECIDES,
    FRESH,
    TESTS,
    Flow,
    Variables,
)
from oddsmith.compiler.frontend.analysis.secrecy.heap import (
    PICKED,
    PLAIN,
    SECRET,
    Kind,
    Path,
    Taint,
    Value,
    as_verdict,
    is_secret,
    joined,
    sites,
    taints,
)
from oddsmith.compiler.frontend.analysis.secrecy.showing import Loop, Showing


class Statements(Flow):
    def block(self, body: list[ast.stmt], opening: ast.stmt | None = None) -> set[Showing]:
        """Returns what it is sure to have shown."""
        frame, shuffled, shown = self.frame, set(self.frame.shuffled), self.shown
        before, sure = set(shown.held), None
        for position, statement in enumerate(body):
            if frame.variables is None:
                break
            is_plain = position and not hasattr(body[position - 1], "body")
            frame.preceding = body[position - 1] if is_plain else None if position else opening
            frame.statement, frame.following = statement, body[position + 1 :]
            self._note_leaving(statement, body[:position], frame.following)
            earlier = set(shown.held)
            self._statement(statement)
            self._note_shown(statement, earlier)
            if sure is None and statement is not body[-1] and blocks.may_jump(statement):
                sure = earlier
        added = (shown.held if sure is None else shown.held & sure) - before
        shown.held &= before
        frame.shuffled &= shuffled
        return added

    def _note_shown(self, statement: ast.stmt, earlier: set[Showing]) -> None:
        call = getattr(statement, "value", None)
        if isinstance(call, ast.Call) and call in self.facts.shows and call.args:
            self.shown.held |= self.shown.of_call(self.frame.path, call.args[0], self._counts_all)
        elif not isinstance(call, ast.Call) and not isinstance(statement, ast.For):
            self.shown.held &= earlier  # A helper that shows may not have been called.

    def _counts_all(self, loop: Loop) -> bool:
        """Whether its range is that of the seats, or the one in which secret picks were made."""
        name = self.frame.function.scope, text(loop.target)
        return name in self.facts.public or text(loop.iter) in self.facts.pick_ranges

    def _note_leaving(self, now: ast.stmt, before: list[ast.stmt], after: list[ast.stmt]) -> None:
        """Mark this statement's reads of cards that a statement near it takes from a hand."""
        copies, is_simple = list(blocks.copied_out(now)), not hasattr(now, "body")
        names = [each for each in ast.walk(now) if type(each) is ast.Name] if is_simple else []
        for statements, is_before in (([now, *after], False), (before[::-1], True)):
            for other in statements:
                if other is not now and blocks.holds_any(other, self.facts.deciding):
                    break
                for holder, cards in blocks.departures(other):
                    is_stale = is_before and (cards is holder or not isinstance(cards, ast.Name))
                    is_filter = isinstance(getattr(now, "value", None), ast.ListComp)
                    is_removal = other is now and (isinstance(now, ast.Expr) or is_filter)
                    if holder in self.facts.hands and not (is_stale or is_removal):
                        reads = copies if cards is holder else [*copies, *names]
                        for read in (each for each in reads if text(each) == text(cards)):
                            self.frame.leaving[read] = self.draw(other, Kind.LEAVING)
                            self.frame.sources[read] = holder

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr(value) | ast.Assert(value):
                self.value(value)
            case ast.Assign(targets, value):
                held = self.value(value)
                for target in targets:
                    self.assign(target, self.refilled(target, held))
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.value(value))
            case ast.AugAssign(target, _, value):
                self._augment(node, target, self.value(value))
            case ast.Delete(targets):
                for target in (each for each in targets if isinstance(each, ast.Subscript)):
                    drawn = self.leave_hand(node, self.value(target) | self.value(target.slice))
                    holder = self.value(target.value)
                    self.conceal_in(holder, None, drawn)
                    self.take_from(node, target.value, holder, self.value(target.slice))
                    self.facts.note_removal(node, target.value, holder, drawn)
            case ast.Return(value):
                if self._skips_in_secret(self.frame.function.scope.body):
                    self.frame.skipping = PICKED
                self.leave(self.value(value) if value else PLAIN)
            case ast.Raise():
                self.frame.variables = None
            case ast.If(test, body, orelse):
                self._either(self.test(test), body, orelse)
            case ast.While() | ast.For():
                self._loop(node)
            case ast.Break() | ast.Continue():
                if self._skips_in_secret([loop := self.frame.loops[-1]]):
                    self.heap.add(self.here(loop), TESTS, PICKED)
                self._join_at(self.here(self.frame.loops[-1], type(node)))
                self.frame.variables = None
            case ast.Match(subject, cases):
                held = self.value(subject)
                for name in (each for case in cases for each in _captures(case.pattern)):
                    parts = self.heap.reached(held, enters_objects=True, enters_hands=False)
                    self.store(name, held.union(parts, self.heap.within(held)))
                guards = joined(self.test(each.guard) for each in cases if each.guard)
                self._either(
                    self.tested(self.heap.within(held)) | guards, *(it.body for it in cases), []
                )
            case ast.Try(body, handlers, orelse, finalbody):
                self._either(PLAIN, [*body, *orelse], *(each.body for each in handlers))
                self.block(finalbody)
            case ast.With(items, body):
                joined(self.value(each.context_expr) for each in items)
                self.block(body)
            case ast.FunctionDef(name):
                self.store(name, self.closure(node))
            case ast.Import(names) | ast.ImportFrom(names=names):
                for alias in names:
                    self.store(alias.asname or alias.name, self.facts.imported(node, alias))

    def _skips_in_secret(self, skipped: list[Any]) -> bool:
        """Whether a secret pick leads to this jump, and no decision gives it away."""
        return Taint.PICKED in self.frame.quiet_tests and not any(
            blocks.holds_any(each, self.facts.deciding) for each in skipped
        )

    def _augment(self, node: ast.stmt, target: Any, value: Value) -> None:
        held = self.value(target)
        if any(each.is_container for each in sites(held)):
            self.put(node, target, held, self.heap.element(value))
        lists = any(each.is_hand or each.is_face_down for each in sites(held))
        self.assign(target, held if lists else held | taints(value), is_update=True)

    def _either(self, tests: Value, *bodies: list[ast.stmt]) -> None:
        frame, ends = self.frame, []
        start, opening = frame.variables, frame.statement
        for body in bodies:
            decides = any(blocks.holds_any(each, self.facts.deciding) for each in body)
            with self._under(tests, is_quiet=not decides):
                frame.variables = None if start is None else dict(start)
                self.block(body, opening)
                ends.append(frame.variables)
        reached = [each for each in ends if each is not None]
        names = {name for each in reached for name in each}
        merged = {name: joined(each.get(name, PLAIN) for each in reached) for name in names}
        frame.variables = merged if reached else None

    @contextmanager
    def _under(self, tests: Value, tally: Value = PLAIN, is_quiet: bool = False) -> Iterator[None]:
        frame = self.frame
        before = frame.tests, frame.quiet_tests, frame.tally, frame.depth
        frame.quiet_tests |= tests if is_quiet else PLAIN
        frame.tests, frame.tally = frame.tests | tests, frame.tally | tally
        frame.depth += 1
        yield
        frame.tests, frame.quiet_tests, frame.tally, frame.depth = before

    def _join_at(self, label: Path) -> Variables | None:
        """Add the variables to those that have come to a label, and give them all."""
        for name, value in (self.frame.variables or {}).items():
            self.heap.add(label, name, value)
        if self.frame.variables is not None:
            self.heap.add(label, DECIDES, SECRET)  # It marks the label as reached.
        found = {name: value for name, value in self.heap.cells[label].items() if name != DECIDES}
        return found if self.heap.cells[label] else None  # type: ignore[return-value]

    def _loop(self, node: ast.While | ast.For) -> None:
        frame, head, tally = self.frame, self.here(node, ast.Continue), PLAIN
        source = self.value(node.iter) if isinstance(node, ast.For) else PLAIN
        frame.variables = self._join_at(head)
        self.conceal(self.heap.read(self.here(node), CONCEALED).__contains__)
        tests = self.test(node.test) if isinstance(node, ast.While) else self.tested(source)
        is_endless = isinstance(node, ast.While) and text(node.test) in ("True", "1")
        ended = None if is_endless or frame.variables is None else dict(frame.variables)
        frame.loops.append(node)
        if isinstance(node, ast.For):
            self.note_seats(node)
            self.assign(node.target, card := self.each_of(node, source))
            if is_secret(card) and not blocks.holds_any(node, self.facts.deciding):
                tally = SECRET
            if ended is not None and not is_secret(card):  # Seats and rounds are seldom none.
                ended[FRESH] = self.heap.read(self.here(node, ast.Pass), FRESH)
        quiet = self.heap.read(self.here(node), TESTS)
        quiet |= tests if isinstance(node, ast.While) else PLAIN
        is_quiet = Taint.PICKED in quiet and not blocks.holds_any(node, self.facts.deciding)
        with self._under(tests | quiet, tally, is_quiet):
            shown = self.block(node.body)
        frame.loops.pop()
        if isinstance(node, ast.For) and not any(map(blocks.may_stop, node.body)):
            self.shown.held |= self.shown.of_loop(frame.path, node, shown, self._counts_all)
        self._join_at(self.here(node, ast.Pass))
        self._join_at(head)
        if ended is not None and not blocks.holds_any(node, self.facts.deciding):
            ended[FRESH] = self.heap.read(head, FRESH)
        frame.variables = ended
        self.block(node.orelse)
        frame.variables = self._join_at(self.here(node, ast.Break))

    def each_of(self, node: ast.AST, source: Value) -> Value:
        piles = [each for each in sites(source) if each.is_face_down]
        is_drawn = piles and self.facts.dealt.isdisjoint(each.path for each in piles)
        return self.heap.element(source, self.draw(node, Kind.CARD) if is_drawn else SECRET)

    def test(self, node: ast.expr) -> Value:
        return self.tested(self.value(node))

    def tested(self, value: Value) -> Value:
        """A list is true by its size, which is known even of a hand."""
        self.heap.add(self.frame.path, TESTS, verdict := as_verdict(value))
        return verdict


def _captures(pattern: ast.pattern) -> list[str]:
    named = (getattr(each, "name", None) for each in own_nodes([pattern]))
    return [each for each in named if each]
