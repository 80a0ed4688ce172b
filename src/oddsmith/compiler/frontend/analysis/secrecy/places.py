"""What attributes and subscripts do to secrets, and what putting cards somewhere does."""

import ast
import functools
import random
from collections.abc import Hashable
from types import ModuleType

from oddsmith.compiler.frontend.analysis import dealing
from oddsmith.compiler.frontend.analysis.secrecy import blocks
from oddsmith.compiler.frontend.analysis.secrecy.blocks import text
from oddsmith.compiler.frontend.analysis.secrecy.facts import Known
from oddsmith.compiler.frontend.analysis.secrecy.flow import CARDS, SIZES, Arguments
from oddsmith.compiler.frontend.analysis.secrecy.heap import (
    HELD,
    ITEMS,
    KEYS,
    PICKED,
    PLAIN,
    SECRET,
    VERDICT,
    Kind,
    Site,
    Value,
    constant_key,
    face_down,
    is_secret,
    joined,
    kept_as,
    objects,
    rolls,
    sites,
    taints,
)
from oddsmith.compiler.frontend.analysis.secrecy.loaded import CHANGED, LoadedValues, is_users

_NOTHING = ast.Constant(None)
INITIALISERS = ("__init__", "__post_init__")


class Places(LoadedValues):
    def invoke(self, node: ast.AST, callee: Value, given: Arguments) -> Value:
        raise NotImplementedError

    def read(self, node: ast.Attribute | ast.Subscript) -> Value:
        holder = self.value(node.value)
        if isinstance(node, ast.Attribute):
            return kept_as(self.attribute(node, holder, node.attr), holder, node.attr)
        key, piles = taints(self.value(node.slice)), [it for it in sites(holder) if it.is_face_down]
        if piles and not isinstance(node.ctx, ast.Load):
            return SECRET
        own = self.special(node, holder, "__getitem__", key)
        if isinstance(node.slice, ast.Slice):
            scope = self.frame.function.scope
            if piles and dealing.is_deal(scope, node):
                return self.dealt(node, holder)
            return self.copy(node, holder) | key | own
        drawn = self._indexed(node, piles) if piles else SECRET
        found = self.heap.item(holder, name := constant_key(node.slice), drawn) | key | own
        return kept_as(found, holder, name) if name != ITEMS and isinstance(name, str) else found

    def _indexed(self, node: ast.Subscript, piles: list[Site]) -> Value:
        """A card that is read where a hand's card was read is that same card."""
        if dealing.goes_straight_back(self.frame.function.scope, node):
            return SECRET
        steady = [each.path for each in piles if each.path not in self.facts.shrinking]
        earlier = {each for path in steady for each in self.facts.indexed[path]}
        if any(_may_coincide(node.slice, other) for other in earlier):
            return SECRET
        if (drawn := self.card(node)) == SECRET:
            for pile in piles:
                self.facts.indexed[pile.path].add(node.slice)
        return drawn

    def card(self, node: ast.AST) -> Value:
        self.facts.announceable |= (drawn := self.draw(node, Kind.CARD)) - SECRET
        return drawn

    def dealt(self, node: ast.AST, source: Value) -> Value:
        """Several cards at once. If some go to a hand, the others are as a pile."""
        drawn, cards = self.card(node), objects(self.heap.item(face_down(source)))
        made = self.heap.made(self.here(node), list, {ITEMS: cards | drawn})
        if drawn != SECRET:
            return made
        self.facts.dealt.add(self.here(node))
        return face_down(made)

    def attribute(self, node: ast.AST, holder: Value, name: str) -> Value:
        found = set(taints(holder))
        for atom in objects(holder):
            if type(atom) is Known:
                found |= self._of_known(atom, name)
            elif type(atom) is Site:
                is_whole = atom.is_container or atom.cls in self.facts.secrets.card_classes
                found |= (self.heap.field if is_whole else self.shown.field_of)(atom, name)
                found |= self.of_class(node, atom, atom.cls, name)
                if atom.is_container and name in ("get", "count", "index", "__getitem__"):
                    found |= self.heap.within(frozenset([atom]))  # It may be a sort's key.
        return frozenset(found)

    def _of_known(self, owner: Known, name: str) -> Value:
        if isinstance(owner.thing, random.Random):
            owner = Known(random)
        if not isinstance(owner.thing, ModuleType | type):
            return frozenset([owner])
        return self.heap.add(id(owner.thing), name, self.loaded(getattr(owner.thing, name, None)))

    def of_class(self, node: ast.AST, site: Site, cls: type, name: str, skip: int = 0) -> Value:
        found = next((vars(it)[name] for it in cls.__mro__[skip:] if name in vars(it)), None)
        this = frozenset([site])
        if isinstance(found, property | functools.cached_property):
            getter = found.fget if isinstance(found, property) else found.func
            return (
                self.invoke(node, self.loaded(getter), Arguments([this], {}))
                if is_users(getter)
                else PLAIN
            )
        if isinstance(found, staticmethod | classmethod):
            return self.loaded(getattr(cls, name))
        if is_users(found):
            return self.bound_to(self.loaded(found), this)
        return PLAIN if callable(found) else self.loaded(found)

    def special(self, node: ast.AST, holder: Value, name: str, *given: Value) -> Value:
        own = [each for each in sites(holder) if is_users(getattr(each.cls, name, None))]
        methods = joined(self.of_class(node, each, each.cls, name) for each in own)
        return self.invoke(node, methods, Arguments(list(given), {})) if own else PLAIN

    def write(self, target: ast.Attribute | ast.Subscript, value: Value, is_update: bool) -> None:
        holder, statement = self.value(target.value), self.frame.statement
        assert statement
        self.note_change(holder)
        self.frame.shuffled.discard(text(target))
        key = self.value(target.slice) if isinstance(target, ast.Subscript) else PLAIN
        if holder | key >= VERDICT:  # Whose place it is comes into view with the change.
            value -= VERDICT
        if isinstance(target, ast.Attribute):
            value = self.effect(target, value) | self.picked_among(holder)
            self.conceal_in(holder, target.attr, value)
            self._note_changing(target)
            # A part of a card that may be in a hand, such as a die's face.
            if any(self.heap.read(CARDS, each.path) for each in sites(holder)):
                self.hide(value | rolls(holder))
                if is_secret(self.frame.tests):
                    self.facts.secrets.marks.add(target.attr)
            for site in sites(holder):
                self.set_attribute(site, target.attr, value)
            return
        self.special(target, holder, "__setitem__", key, value)
        if is_update and any(each.is_hand for each in sites(value)):
            return
        cards = self.heap.element(value) if isinstance(target.slice, ast.Slice) else value
        self.facts.note_removal(statement, target.value, holder, SECRET)
        name = constant_key(target.slice)
        cards |= _secrecy_of(key) | rolls(key | holder) & self.fresh  # They say where it goes.
        if holder >= HELD:
            self.hide(cards)
        self.put(statement, target.value, holder, cards, name, target)
        for site in sites(holder):
            if issubclass(site.cls, dict) and (not is_update or _adds_keys(site)):
                self.heap.put(site, KEYS, key - VERDICT)

    def set_attribute(self, site: Site, name: str, value: Value) -> None:
        """A list that the constructor wraps in a hand is kept apart: no player meets it."""
        is_early = (site.cls, name) in self.facts.wrapped and not holds_hands(value)
        self.heap.put(site, f"[{name}]" if is_early else name, value)

    def picked_among(self, holder: Value) -> Value:
        """A change is secret if a secret pick says what it is made to, unless that is a card."""
        cards = self.facts.secrets.card_classes
        is_picked = holder >= PICKED and not any(each.cls in cards for each in sites(holder))
        return PICKED if is_picked else PLAIN

    def take_from(self, node: ast.AST, place: ast.expr, holder: Value, which: Value) -> None:
        """What is left in a plain list tells which item has gone."""
        slots = {(each.path, None) for each in sites(holder)}
        self.conceal(lambda each: not (each.lasts or slots.isdisjoint(each.slots)))
        if not any(each.is_hand or each.is_face_down for each in sites(holder)):
            self.put(node, place, holder, _secrecy_of(self.heap.within(which)))

    def _note_changing(self, place: ast.expr) -> None:
        if isinstance(place, ast.Attribute) and self.frame.function.scope.name not in INITIALISERS:
            self.facts.changing |= {each.cls for each in sites(self.last.get(place.value, PLAIN))}

    def note_change(self, holder: Value) -> None:
        made_before = (each for each in sites(kept_as(holder, PLAIN, "")) if each.is_loaded)
        self.heap.add(CHANGED, ITEMS, frozenset(made_before))

    def put(
        self,
        node: ast.AST,
        place: ast.expr,
        holder: Value,
        value: Value,
        key: Hashable = ITEMS,
        target: ast.expr | None = None,
    ) -> None:
        self.note_change(holder)
        self._note_changing(place)
        hands = [each for each in sites(holder) if each.is_hand]
        if hands:
            self.stow(value)
            known = self.heap.within(value, enters_objects=True) | self.frame.tests
            self.facts.note_addition(node, place, known, self._giver(node, place, target))
        elif any(each.is_face_down for each in sites(holder)):
            self.stow(value, but=Kind.ROLL)
        if not hands:
            value |= (chosen := self.effect(place, PLAIN) | self.picked_among(holder))
            for site in sites(holder) if target is None else ():
                self.heap.add(SIZES, site.path, chosen)
        self.conceal_in(holder, None, SECRET if hands else value | self.frame.tally)
        for site in hands or sites(holder):
            is_named = issubclass(site.cls, dict) and type(key) is str
            held = objects(value) if hands else value | self.frame.tally
            self.heap.put(site, key if is_named else ITEMS, held)

    def _giver(self, node: ast.AST, place: ast.expr, target: ast.expr | None) -> ast.expr | None:
        """The hand that cards are plainly moved from."""
        given = (
            node.args[-1]
            if isinstance(node, ast.Call) and node.args
            else getattr(node, "value", None)
        )
        if isinstance(node, ast.Assign) and isinstance(given, ast.Tuple):
            given = dict(zip(getattr(node.targets[0], "elts", []), given.elts)).get(target)
        parts = list(blocks.moved_parts(given)) if given else []
        match parts:
            case [ast.Call(ast.Attribute(source, "pop")) | ast.Subscript(source)] if (
                source in self.facts.hands
            ):
                found: ast.expr | None = source
            case [source] if source in self.facts.hands:
                found = source
            case [ast.Name() as card]:
                found = self.frame.sources.get(card)
            case _:
                return None
        return found if found and blocks.is_place(found) and text(found) != text(place) else None


def holds_hands(value: Value) -> bool:
    return any(each.is_hand for each in sites(value))


def _secrecy_of(key: Value) -> Value:
    """A test's verdict alone does not count: what it picks out is seen."""
    return key & PICKED if key >= SECRET else PLAIN


def _adds_keys(table: Site) -> bool:
    """Whether `table[key] += 1` can."""
    return text(getattr(table.path[-1], "func", _NOTHING)).endswith(("Counter", "defaultdict"))


def _may_coincide(index: ast.expr, other: ast.expr) -> bool:
    """An index that varies is taken for a seat, of which there are at least two."""
    keys = {constant_key(each) for each in (index, other)}
    is_from_end = any(text(each).startswith("-") for each in (index, other))
    return text(index) == text(other) or (
        ITEMS in keys and keys <= {ITEMS, 0, 1} and not is_from_end
    )
