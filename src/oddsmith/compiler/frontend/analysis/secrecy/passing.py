"""Finds where hands change holders, or are replaced by plain lists.

A hand goes to the seat whose place it takes. A place is a seat's if it is the same attribute as the
hand came from, or an item of a list that the rules index by seat. Any other, such as
`game.current = player.hand`, is only a second name for the hand.
"""

import ast
import dataclasses

from oddsmith.compiler.frontend.analysis.secrecy import blocks
from oddsmith.compiler.frontend.analysis.secrecy.blocks import text
from oddsmith.compiler.frontend.analysis.secrecy.heap import ITEMS, PLAIN, Value, objects, sites
from oddsmith.compiler.frontend.analysis.secrecy.places import INITIALISERS, Places, holds_hands

_UNCLEAR = (
    "moves whole hands between places, so it is unclear who then holds them. To pass hands on, "
    "make new ones: [Hand(seat, cards) for seat, cards in enumerate(passed)]. To change whose turn "
    "it is, leave the hands in place."
)


class Passing(Places):
    def read(self, node: ast.Attribute | ast.Subscript) -> Value:
        found = super().read(node)
        if isinstance(node, ast.Subscript) and holds_hands(found):
            self._note_index(node.slice, node.value)
        return found

    def note_seats(self, loop: ast.For | ast.comprehension) -> None:
        match loop.target, loop.iter:
            case ast.Tuple([seat, _]), (
                ast.Call(ast.Name("enumerate"), [hands], [])
                | ast.Call(ast.Attribute(hands, "items"))
            ) if holds_hands(self.heap.item(self.last.get(hands, PLAIN))):
                self._note_index(seat, hands)

    def _note_index(self, index: ast.expr, hands: ast.expr) -> None:
        name = self.frame.function.scope, getattr(index, "id", "")
        if name in self.facts.public or getattr(index, "attr", "") in self.facts.seat_fields:
            self.facts.by_seat |= {each.path for each in sites(self.last[hands])}

    def is_by_seat(self, hands: Value) -> bool:
        return any(each.path in self.facts.by_seat for each in sites(hands))

    def refilled(self, target: ast.expr, value: Value) -> Value:
        """The value of an assignment, in which a hand's place keeps its owner."""
        statement = self.frame.statement
        assert isinstance(statement, ast.Assign)
        if isinstance(target, ast.Tuple | ast.List):
            self._note_several(statement, target.elts, value)
            return value
        if isinstance(target, ast.Subscript) and blocks.is_whole(target.slice):
            if holds_hands(self.heap.item(value)):
                self._note_reordering(statement, target.value, self.value(target.value))
            return value
        is_new = self.frame.function.scope.name in INITIALISERS
        if not blocks.is_place(target) or (is_new and isinstance(target, ast.Attribute)):
            return value
        if isinstance(target, ast.Name) and not self._is_bound(target):
            return value
        before = self.value(target)
        if holds_hands(self.heap.item(value)) and not self._is_new(self.heap.item(value)):
            self._note_reordering(statement, target, value)
        if holds_hands(value):
            self._note_pass(target, value)
        elif sites(value) and holds_hands(before):
            return self._refill(statement, target, before, value)
        return value

    def _is_bound(self, variable: ast.Name) -> bool:
        """One that a loop sets for the first time holds something only in later rounds."""
        scope, name = self.frame.function.scope, variable.id
        lines = [it.lineno for it in ast.walk(scope.node) if type(it) is ast.Name and it.id == name]
        is_set = min(lines) < variable.lineno or name in scope.parameters
        return is_set and name in (self.frame.variables or ())

    def _refill(self, node: ast.Assign, target: ast.expr, before: Value, value: Value) -> Value:
        is_reworked = text(target) in map(text, ast.walk(node.value))
        is_made_here = any(each.path[:-1] == self.frame.path for each in sites(before))
        if isinstance(target, ast.Name) and not (is_reworked or is_made_here):
            return value
        self.facts.secrets.refills.add(target)
        self.note_copy(target, node.value)
        self.stow(value)
        for site in sites(before):
            self.heap.put(site, ITEMS, objects(self.heap.item(value)))
        return frozenset(dataclasses.replace(it, opened=None) for it in sites(before) if it.is_hand)

    def note_copy(self, node: ast.AST, cards: ast.expr) -> None:
        match list(blocks.moved_parts(cards)):
            case [source] if source in self.facts.hands and blocks.is_place(source):
                self.facts.secrets.copies[node] = source

    def _is_new(self, hands: Value) -> bool:
        """Whether this statement has just made them all."""
        own = set(ast.walk(self.frame.statement)) if self.frame.statement else set()
        return all(not own.isdisjoint(each.path) for each in sites(hands) if each.is_hand)

    def _is_just_made(self, hand: Value) -> bool:
        """By this statement, or straight into a variable, as `hand` in `hands[seat] = hand`."""
        made = {
            it.value
            for it in ast.walk(self.frame.function.scope.node)
            if isinstance(it, ast.Assign)
            and isinstance(it.targets[0], ast.Name)
            and text(it.targets[0]) == text(getattr(self.frame.statement, "value", it))
        }
        return self._is_new(hand) or all(not made.isdisjoint(it.path) for it in sites(hand))

    def _note_several(self, node: ast.Assign, targets: list[ast.expr], value: Value) -> None:
        given = getattr(node.value, "elts", [])
        is_swap = len(targets) == 2 and [*map(text, targets)] == [*map(text, given[::-1])]
        if is_swap and self.facts.hands.issuperset(given) and ast.Name not in map(type, targets):
            self.facts.secrets.passes.update(targets)
        for position, target in enumerate(targets):
            if blocks.is_place(target) and holds_hands(hand := self.heap.item(value, position)):
                self._note_pass(target, hand)
        if not self.facts.secrets.passes.isdisjoint(targets) and len(given) != len(targets):
            self.refuse(node)

    def _note_pass(self, target: ast.expr, hand: Value) -> None:
        match target:
            case ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str(name))):
                if is_pass := any(each.kept_as == name for each in sites(hand)):
                    self.facts.passed.add(name)
            case ast.Subscript(hands):
                name = text(hands)
                is_pass = self.is_by_seat(self.value(hands)) and not self._is_just_made(hand)
            case _:
                return
        if is_pass:
            self.facts.secrets.passes.add(target)
            self.frame.passed.add(name)
        elif name in self.frame.passed:  # A new hand, for a seat that has given its own away.
            self.facts.secrets.refills.add(target)

    def _note_reordering(self, node: ast.Assign, place: ast.expr, hands: Value) -> None:
        if self.is_by_seat(hands) and self.is_by_seat(self.value(place)):
            self.facts.secrets.rounds[node] = place
        elif _is_rotation(node.value, place):
            self._refuse_if_held_by_place(node, hands)

    def note_method(self, node: ast.Call, hands: Value, name: str, given: Value) -> None:
        """A method of a list of hands."""
        assert isinstance(node.func, ast.Attribute)
        place, statement = node.func.value, self.frame.statement
        assert statement
        puts_back = holds_hands(given) and _is_rotation(node, place)
        is_turn = puts_back or name in ("rotate", "reverse")
        is_plain = isinstance(statement, ast.Expr) and statement.value is node
        if is_turn and is_plain and self.is_by_seat(hands) and blocks.is_place(place):
            self.facts.secrets.rounds[statement] = place
        elif is_turn:
            self._refuse_if_held_by_place(node, hands)
        elif name in ("pop", "popleft") and self.is_by_seat(hands):
            is_put_back = isinstance(statement, ast.Expr) and statement.value is not node
            if not is_put_back and not any(issubclass(it.cls, dict) for it in sites(hands)):
                self.refuse(node)

    def _refuse_if_held_by_place(self, node: ast.stmt | ast.expr, hands: Value) -> None:
        """The order of a list is of no account if its hands are then given to their players."""
        held = sites(self.heap.item(hands))
        if not all(each.kept_as in self.facts.passed for each in held if each.is_hand):
            self.refuse(node)

    def refuse(self, node: ast.stmt | ast.expr) -> None:
        self.facts.secrets.unclear = self.facts.secrets.unclear or (_UNCLEAR, self.place_of(node))


def _is_rotation(node: ast.expr, place: ast.expr) -> bool:
    """Whether this takes the items of a list of hands, to put them back in another order."""
    for each in ast.walk(node):
        match each:
            case ast.Call(ast.Name(), _) if "Hand" in text(each.func):
                return False
            case ast.Subscript(source) | ast.Call(ast.Attribute(source, "pop" | "popleft")):
                if text(source) == text(place):
                    return True
    return False
