"""What calls do to secrets: of the model's functions and classes, of `choose` and of `show`."""

import ast
from enum import Enum
from functools import cache
from typing import Any

from oddsmith.compiler.frontend.analysis import classes, generated
from oddsmith.compiler.frontend.analysis.secrecy.blocks import holders_of, is_place, text
from oddsmith.compiler.frontend.analysis.secrecy.facts import Function, Known
from oddsmith.compiler.frontend.analysis.secrecy.flow import Arguments
from oddsmith.compiler.frontend.analysis.secrecy.heap import (
    ITEMS,
    PICKED,
    PLAIN,
    Site,
    Value,
    as_verdict,
    face_down,
    is_secret,
    joined,
    objects,
    opened,
    sites,
    taints,
)
from oddsmith.compiler.frontend.analysis.secrecy.library import Library
from oddsmith.compiler.frontend.analysis.secrecy.loaded import is_users, is_users_class
from oddsmith.compiler.frontend.analysis.secrecy.places import holds_hands
from oddsmith.rules.decisions import choose
from oddsmith.rules.deck import Deck
from oddsmith.rules.hands import show


class Calls(Library):
    def call(self, node: ast.Call) -> Value:
        holder = PLAIN
        if isinstance(node.func, ast.Attribute):
            if text(node.func.value) == "super()":
                return self._inherited(node, node.func.attr)
            holder = self.value(node.func.value)
            callee = self.attribute(node, holder, node.func.attr)
        else:
            callee = self.value(node.func)
        given = self._arguments(node)
        found = self.invoke(node, callee, given) if objects(callee) else PLAIN
        name = getattr(node.func, "attr", "")
        plain = frozenset(
            each
            for each in sites(holder)
            if not is_users(getattr(each.cls, name, None)) and name not in self.heap.fields(each)
        )
        if plain:
            return found | self.method(node, plain | taints(holder), name, given)
        return (
            found
            if objects(callee)
            else self.derived(node, given._replace(spread=given.spread | holder | callee))
        )

    def _arguments(self, node: ast.Call) -> Arguments:
        given = Arguments([], {})
        for each in node.args:
            if isinstance(each, ast.Starred) or given.spread:
                given = given._replace(spread=given.spread | self.value(each) | {Known(None)})
            else:
                given.positional.append(self.value(each))
        for keyword in node.keywords:
            if keyword.arg:
                given.named[keyword.arg] = self.value(keyword.value)
            else:
                given = given._replace(
                    spread=given.spread | self.heap.item(self.value(keyword.value))
                )
        return given

    def _inherited(self, node: ast.Call, name: str) -> Value:
        function, given, found = self.frame.function, self._arguments(node), PLAIN
        this, owner = self.load(function.scope.parameters[0]), function.home.__qualname__
        for site in sites(this):
            names = [each.__qualname__ for each in site.cls.__mro__]
            owner_name = owner.rpartition(".")[0]
            skip = names.index(owner_name) + 1 if owner_name in names else 1
            if method := self.of_class(node, site, site.cls, name, skip):
                found |= self.invoke(node, method, given)
            elif name == "__init__" and site.is_container:
                self._fill(site, given.get(int(site.is_hand), "cards"))
        return found

    def invoke(self, node: ast.AST, callee: Value, given: Arguments) -> Value:
        found, start, shown = set(as_verdict(callee)), self.fresh, set(self.shown.held)
        ends: list[Value] = []
        frame, quiet_tests = self.frame, self.frame.quiet_tests
        if callee >= PICKED and node not in self.facts.deciding:  # As if an `if` had picked it.
            frame.quiet_tests |= PICKED
        for atom in objects(callee):
            self.fresh = start
            if type(atom) is Function:
                found |= self.enter(atom, given, self.here(node))
                self._note_turns(node, atom)
            elif type(atom) is Site:
                found |= self.special(node, frozenset([atom]), "__call__", *given.positional)
            elif atom.thing is not None:
                found |= self._known(node, atom.thing, given)
            ends.append(self.fresh)
            if len(objects(callee)) > 1:
                self.shown.held &= shown
        frame.quiet_tests = quiet_tests
        if len(ends) > 1:
            self.fresh = joined(ends)
        return frozenset(found)

    def _note_turns(self, node: ast.AST, callee: Function) -> None:
        """Everybody sees whose turn it is, also where a helper is told."""
        if isinstance(node, ast.Call):
            pairs = zip(callee.scope.parameters[len(callee.bound) :], node.args)
            for name, given in (*pairs, *((each.arg, each.value) for each in node.keywords)):
                if (callee.scope, name) in self.facts.public:
                    self._make_public(given)

    def _make_public(self, seat: ast.expr) -> None:
        if isinstance(seat, ast.Attribute):
            self.facts.seat_fields.add(seat.attr)
        while isinstance(seat, ast.Attribute):
            seat = seat.value
        function: Function | None = self.frame.function
        while function and isinstance(seat, ast.Name):
            self.facts.public.add((function.scope, seat.id))
            is_own = seat.id in function.scope.locals
            function = None if is_own or not function.outer else function.outer[0]

    def _known(self, node: Any, thing: Any, given: Arguments) -> Value:
        if thing is choose:
            return self._choose(node, given)
        if thing is show:
            self._show(node, given)
            return PLAIN
        if isinstance(thing, type) and (made := self._construct(node, thing, given)) is not None:
            return made
        return self.function(node, thing, given)

    def _show(self, node: Any, given: Arguments) -> None:
        self.facts.has_secrets, shown = True, given.get(0, "value")
        if isinstance(node, ast.Call) and node.args and not holds_hands(given.get(0)):
            for hand in holders_of(node.args[0], self.frame.preceding):
                if hand in self.facts.hands and is_place(hand):
                    self.facts.secrets.shows[node] = hand
        cards = self._cards_among(shown)
        if len(given.positional) + len(given.named) == 1:
            self.facts.shows.add(node)
            self.act_openly()
            self.note_cards(cards)
        else:
            self.hide(shown, cards=cards)

    def _cards_among(self, shown: Value) -> Value:
        """An object that changes, and is no secret itself, is a player or the like."""
        found = shown | self.heap.item(shown)
        return frozenset(
            each
            for each in sites(found)
            if not each.is_container and (is_secret(found) or each.cls not in self.facts.changing)
        )

    def _choose(self, node: Any, given: Arguments) -> Value:
        keywords = {each.arg: each.value for each in getattr(node, "keywords", ())}
        if "player" in keywords:
            self._make_public(keywords["player"])
        if "sees" in keywords:
            self.facts.gives_sees = self.place_of(node)
        pick = self.heap.element(given.get(0, "options"))
        self.facts.deciding.update(each for each in self.here(node) if isinstance(each, ast.AST))
        self.decide()
        if "secret" not in keywords or text(keywords["secret"]) == "False":
            parts = frozenset(it for it in sites(pick) if it.is_container and not it.is_hand)
            return objects(pick) - parts | opened(parts, PLAIN)
        self.facts.has_secrets = True
        for frame in self.frames:
            inner = ast.walk(frame.statement) if frame.statement else ()
            loops = [*frame.loops, *(it for it in inner if isinstance(it, ast.comprehension))]
            self.facts.pick_ranges |= {text(it.iter) for it in loops if hasattr(it, "iter")}
        return objects(pick) | PICKED

    def _fill(self, site: Site, cards: Value) -> None:
        if site.is_hand:
            self.facts.has_secrets = True
            self.facts.first_hand = self.facts.first_hand or self.place_of(self.frame.statement)
            self.stow(cards)
        items = self.heap.element(cards)
        self.heap.put(site, ITEMS, objects(items) if site.is_hand else items)

    def _construct(self, node: ast.AST, cls: type, given: Arguments) -> Value | None:
        heap, site = self.heap, Site(self.here(node), cls)
        made, initialiser = frozenset([site]), getattr(cls, "__init__", None)
        if issubclass(cls, Enum):
            return self.loaded(next(iter(cls), None)) | heap.within(given.all)
        if is_users(initialiser):
            self.invoke(node, self.bound_to(self.loaded(initialiser), made), given)
        elif issubclass(cls, Deck):
            self.turn_over(given.all)
            pile = heap.made(site.path, list, {ITEMS: objects(heap.element(given.all))})
            heap.put(site, "_pile", face_down(pile))
            heap.put(site, "discards", heap.made((*site.path, "discards"), list, {}))
        elif site.is_hand:
            self._fill(site, given.get(1, "cards"))
            for cards in getattr(node, "args", [])[1:]:
                self.note_copy(node, cards)
        elif (names := generated.field_names(cls) or getattr(cls, "_fields", None)) is not None:
            return self._record(node, site, list(names), given)
        elif not is_users_class(cls):
            return None
        elif site.is_container:
            self._fill(site, given.get(0))
        return made

    def _record(self, node: ast.AST, site: Site, names: list[str], given: Arguments) -> Value:
        """One that cannot change is a value, which is secret as a whole if any part is."""
        is_value = issubclass(site.cls, tuple) or classes.is_frozen(site.cls)
        declared, made = getattr(site.cls, "__dataclass_fields__", {}), frozenset([site])
        for position, name in enumerate(names):
            value = given.get(position, name)
            is_given = position < len(given.positional) or name in given.named
            if not is_given and callable(
                make := getattr(declared.get(name), "default_factory", None)
            ):
                value |= self.invoke(_field_of(node, name), self.loaded(make), Arguments([], {}))
            if is_value and not holds_hands(value):
                made |= self.heap.within(value)
                value = opened(value, PLAIN)
            self.conceal_in(frozenset([site]), name, value)
            self.set_attribute(site, name, value)
            if issubclass(site.cls, tuple):
                self.heap.put(site, position, value)
        self.special(node, frozenset([site]), "__post_init__")
        return made


@cache
def _field_of(node: ast.AST, name: str) -> ast.AST:
    """Stands for the call of one field's `default_factory`."""
    return ast.Call(ast.Name(name), [], [])
