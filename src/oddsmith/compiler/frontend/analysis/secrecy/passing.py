"""Finds where hands change holders, or are replaced by plain lists.

A hand goes to the seat whose place it takes. A place is a seat's if it is an attribute that hands
are made for, or an item of a list that the rules index by seat. Any other, such as
`game.current = player.hand`, is only a second name for the hand.
"""

import ast
import dataclasses

from oddsmith.compiler.frontend.analysis.secrecy import blocks
from oddsmith.compiler.frontend.analysis.secrecy.blocks import text
from oddsmith.compiler.frontend.analysis.secrecy.heap import (
    ITEMS,
    PLAIN,
    Draw,
    Site,
    Value,
    joined,
    objects,
    sites,
)
from oddsmith.compiler.frontend.analysis.secrecy.places import INITIALISERS, Places, holds_hands

_UNCLEAR = (
    "moves whole hands between places, so it is unclear who then holds them. To pass hands on, "
    "make new ones: [Hand(seat, cards) for seat, cards in enumerate(passed)]. To change whose turn "
    "it is, leave the hands in place."
)
_PLAIN_LISTS = "puts a plain list where a hand was, so all would see it. Write Hand(seat, cards)."
_UNPACKED = "unpacks a value into a hand's place. Give each hand its cards on a line of its own."


class Passing(Places):
    def read(self, node: ast.Attribute | ast.Subscript) -> Value:
        found = super().read(node)
        if isinstance(node, ast.Attribute) and self.frame.function.scope.name in INITIALISERS:
            return self._before_wrapping(node, found)
        if isinstance(node, ast.Subscript) and holds_hands(found):
            self._note_index(node.slice, node.value)
        return found

    def _before_wrapping(self, node: ast.Attribute, found: Value) -> Value:
        """For `self.hand = Hand(seat, self.hand)`, and the constructor's lines above it."""
        for statement in [self.frame.statement, *self.frame.following]:
            match statement:
                case ast.Assign([target], ast.Call(made)) if text(target) == text(node):
                    if text(made).endswith("Hand"):
                        holders = sites(self.last[node.value])
                        self.facts.wrapped |= {(each.cls, node.attr) for each in holders}
                        return joined(self.heap.field(each, f"[{node.attr}]") for each in holders)
        return found

    def set_attribute(self, site: Site, name: str, value: Value) -> None:
        super().set_attribute(site, name, value)
        if holds_hands(value) and self._is_just_made(value):
            self.facts.own_hands.add((site.cls, name))

    def note_seats(self, loop: ast.For | ast.comprehension) -> None:
        match loop.target, loop.iter:
            case ast.Tuple([seat, _]), (
                ast.Call(ast.Name("enumerate"), [hands], [])
                | ast.Call(ast.Attribute(hands, "items"))
            ) if holds_hands(self.heap.item(self.last.get(hands, PLAIN))):
                self._note_index(seat, hands)

    def _note_index(self, index: ast.expr, hands: ast.expr) -> None:
        name = self.frame.function.scope, getattr(index, "id", "")
        is_seat = name in self.facts.public or getattr(index, "attr", "") in self.facts.seat_fields
        if is_seat or text(index).endswith("seat"):
            self.facts.by_seat |= {each.path for each in sites(self.last[hands])}

    def is_by_seat(self, hands: Value) -> bool:
        return any(each.path in self.facts.by_seat for each in sites(hands))

    def refilled(self, target: ast.expr, value: Value) -> Value:
        """The value of an assignment, in which a hand's place keeps its owner."""
        statement = self.frame.statement
        assert isinstance(statement, ast.Assign)
        if isinstance(target, ast.Tuple | ast.List):
            return self._each_given(statement, target.elts, value)
        hands, place = self.heap.item(value), blocks.unsliced(target)
        if holds_hands(hands) and not self._is_new(hands) and self._is_set(place):
            self._note_reordering(statement, place, value if place is target else self.value(place))
        return self._given(target, statement.value, value)

    def _each_given(self, node: ast.Assign, targets: list[ast.expr], value: Value) -> Value:
        given, passes = getattr(node.value, "elts", []), self.facts.secrets.passes
        is_paired = len(given) == len(targets) and ast.Starred not in map(type, given + targets)
        is_swap = len(targets) == 2 and [*map(text, targets)] == [*map(text, given[::-1])]
        if is_swap and self.facts.hands.issuperset(given) and {*map(type, targets)} != {ast.Name}:
            passes.update(dict.fromkeys(targets, True))
            return value
        parts = {
            at: self._given(it, given[at] if is_paired else node.value, self.heap.item(value, at))
            for at, it in enumerate(targets)
            if is_paired or not any(each.is_face_down for each in sites(value))
        }
        if is_paired:
            return self.heap.made(self.here(node), tuple, parts)
        if any(each in passes or each in self.facts.secrets.refills for each in targets):
            self.refuse(node, _UNPACKED)
        return value

    def _given(self, target: ast.expr, source: ast.expr, value: Value) -> Value:
        if not (sites(value) and self._is_set(target)):
            return value
        before = self.value(target)
        if holds_hands(value):
            self._note_pass(target, value)
        elif holds_hands(before):
            return self._refill(target, source, before, value)
        elif holds_hands(self.heap.item(before)) and not holds_hands(self.heap.item(value)):
            lists = frozenset(it for it in sites(self.heap.item(value)) if issubclass(it.cls, list))
            if self._is_own(target, source, before) and Draw in map(type, self.heap.within(lists)):
                self.refuse(source, _PLAIN_LISTS)
        return value

    def _is_set(self, place: ast.expr) -> bool:
        """Whether it may hold something already."""
        is_new = self.frame.function.scope.name in INITIALISERS and isinstance(place, ast.Attribute)
        if isinstance(place, ast.Name):
            return self._is_bound(place)
        return blocks.is_place(place) and not is_new

    def _is_bound(self, variable: ast.Name) -> bool:
        """One that a loop sets for the first time holds something only in later rounds."""
        scope, name = self.frame.function.scope, variable.id
        lines = [it.lineno for it in ast.walk(scope.node) if type(it) is ast.Name and it.id == name]
        is_set = min(lines) < variable.lineno or name in scope.parameters
        return is_set and name in (self.frame.variables or ())

    def _is_own(self, target: ast.expr, source: ast.expr, before: Value) -> bool:
        """A variable may only be another name for a hand, and is then free to be set anew."""
        is_reworked = text(target) in map(text, ast.walk(source))
        is_made_here = any(each.path[:-1] == self.frame.path for each in sites(before))
        return is_reworked or is_made_here or not isinstance(target, ast.Name)

    def _refill(self, target: ast.expr, source: ast.expr, before: Value, value: Value) -> Value:
        if not self._is_own(target, source, before):
            return value
        self.facts.secrets.refills.add(target)
        self.note_copy(target, source)
        self.stow(value)
        for site in sites(before):
            self.heap.put(site, ITEMS, objects(self.heap.item(value)))
        return frozenset(dataclasses.replace(it, opened=None) for it in sites(before) if it.is_hand)

    def note_copy(self, node: ast.AST, cards: ast.expr) -> None:
        match list(blocks.moved_parts(cards)):
            case [source] if source in self.facts.hands and blocks.is_place(source):
                self.facts.secrets.copies[node] = source

    def check_replaced(self, node: ast.expr, record: Value, fields: dict[str, Value]) -> None:
        for name, value in fields.items():
            was_hand = any(holds_hands(self.heap.field(each, name)) for each in sites(record))
            if was_hand and sites(value) and not holds_hands(value):
                self.refuse(node, _PLAIN_LISTS)

    def _is_new(self, hands: Value) -> bool:
        """Whether this statement has just made them all."""
        return _are_made_by(self.frame.statement, hands)

    def _is_just_made(self, hand: Value) -> bool:
        """By this statement, or straight into the variable or the parameter that it reads."""
        scope, name = self.frame.function.scope, getattr(self.frame.statement, "value", None)
        makers = [self.frame.statement]
        if isinstance(name, ast.Name):
            settings = (it for it in ast.walk(scope.node) if isinstance(it, ast.Assign))
            makers += [each for each in settings if text(each.targets[0]) == name.id]
            makers += [it.statement for it in self.frames[-2:-1] if name.id in scope.parameters]
        return any(_are_made_by(each, hand) for each in makers)

    def _note_pass(self, target: ast.expr, hand: Value) -> None:
        match target:
            case ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str(name))):
                holders = sites(self.last[target.value])
                is_own = any((each.cls, name) in self.facts.own_hands for each in holders)
                places = {(each.path, name) for each in holders}
                is_like = any(places & each.kept_as for each in sites(hand))
                if is_pass := is_like or (is_own and not self._is_just_made(hand)):
                    self.facts.passed.add(name)
            case ast.Subscript(hands):
                name = text(hands)
                is_pass = self.is_by_seat(self.value(hands)) and not self._is_just_made(hand)
            case _:
                return
        if is_pass:
            self.facts.secrets.passes[target] = False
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
        held = (each.kept_as for each in sites(self.heap.item(hands)) if each.is_hand)
        if not all(any(name in self.facts.passed for _, name in places) for places in held):
            self.refuse(node)

    def refuse(self, node: ast.stmt | ast.expr, what: str = _UNCLEAR) -> None:
        self.facts.secrets.unclear = self.facts.secrets.unclear or (what, self.place_of(node))


def _are_made_by(statement: ast.stmt | None, hands: Value) -> bool:
    own = set(ast.walk(statement)) if statement else set()
    return all(not own.isdisjoint(each.path) for each in sites(hands) if each.is_hand)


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
