"""What the standard library's functions, and the methods of its containers, do to secrets.

A function that is not listed here is taken to work its result out from all that it is given.
"""

import ast
import bisect
import collections
import copy
import dataclasses
import functools
import heapq
import itertools
import random
from typing import Any

from oddsmith.compiler.frontend.analysis import dealing
from oddsmith.compiler.frontend.analysis.secrecy import blocks
from oddsmith.compiler.frontend.analysis.secrecy.blocks import text
from oddsmith.compiler.frontend.analysis.secrecy.facts import Function, Known
from oddsmith.compiler.frontend.analysis.secrecy.flow import Arguments
from oddsmith.compiler.frontend.analysis.secrecy.heap import (
    ITEMS,
    KEYS,
    PLAIN,
    SECRET,
    VERDICT,
    Kind,
    Site,
    Taint,
    Value,
    as_verdict,
    constant_key,
    face_down,
    is_secret,
    joined,
    objects,
    rolls,
    sites,
    taints,
)
from oddsmith.compiler.frontend.analysis.secrecy.passing import Passing
from oddsmith.compiler.frontend.analysis.secrecy.places import holds_hands
from oddsmith.rules.decisions import standings
from oddsmith.rules.deck import Deck
from oddsmith.rules.rolling import roll

_COPYING = (list, tuple, sorted, reversed, iter, collections.deque, itertools.cycle)
_COUNTING = (set, frozenset, collections.Counter)
_INSERTING = (heapq.heappush, bisect.insort, bisect.insort_left, bisect.insort_right)
_ADDING_ONE = ("append", "appendleft", "add", "insert", "setdefault")
_ADDING_MANY = ("extend", "extendleft", "update", "subtract")
# These make a container out of plain values, which a secret may then be put in.
_MAKING = ("split", "array", "zeros", "ones", "full", "empty", "arange", "tolist")
_TAKING = ("pop", "popleft", "popitem")


class Library(Passing):
    def function(self, node: Any, thing: Any, given: Arguments) -> Value:
        heap, first = self.heap, given.get(0)
        if thing in (print, standings):
            return PLAIN
        if thing in (len, bool, isinstance, type, hasattr, id):
            return taints(first)
        if thing in (any, all):
            return as_verdict(heap.element(first))
        if name := _chance_function(thing):
            return self._chance(node, name, given)
        if thing in _COPYING or thing is filter:
            return self._listed(node, thing, given.get(1) if thing is filter else first, given)
        if thing in _COUNTING:
            cls = dict if thing is collections.Counter else set
            parts = {KEYS if cls is dict else ITEMS: heap.element(first)}
            return heap.made(self.here(node), cls, parts) | heap.within(given.all)
        if thing in (dict, collections.defaultdict, collections.OrderedDict):
            pairs = heap.item(frozenset(it for it in sites(first) if not issubclass(it.cls, dict)))
            default = self._applied(node, given, PLAIN, as_value=True)
            parts = {KEYS: heap.item(pairs, 0), ITEMS: heap.item(pairs, 1) | default, **given.named}
            tables = frozenset(it for it in sites(given.all) if issubclass(it.cls, dict))
            return heap.made(self.here(node), dict, parts) | self.copy(node, tables | taints(first))
        if thing in (max, min, next):
            is_alone = len(given.positional) == 1 or thing is next
            items = heap.element(first) if is_alone else joined(given.positional)
            others = given.get(1, "default") if is_alone else PLAIN
            return items | others | as_verdict(self._applied(node, given, items))
        if thing in (enumerate, zip, itertools.zip_longest):
            sources = [PLAIN, first] if thing is enumerate else given.positional
            row = dict(enumerate(map(heap.element, sources))) | {ITEMS: heap.element(given.spread)}
            return heap.made(
                self.here(node), list, {ITEMS: heap.made(self.here(node), tuple, row)}
            ) | taints(given.all)
        if thing is map:
            each_item = Arguments([heap.element(each) for each in given.positional[1:]], {})
            made = heap.made(self.here(node), list, {ITEMS: self.invoke(node, first, each_item)})
            return made | taints(given.all)
        if thing in (copy.copy, copy.deepcopy, dataclasses.replace):
            self.check_replaced(node, first, given.named)
            return first | heap.within(joined(given.named.values()))
        if thing is functools.partial:
            return self.bound_to(first, *given.positional[1:])
        if thing in _INSERTING:
            self.put(node, node.args[0], first, given.get(1))
            return PLAIN
        if Known(thing) == Known(dict.fromkeys):
            parts = {KEYS: heap.element(first), ITEMS: given.get(1)}
            return heap.made(self.here(node), dict, parts) | heap.within(first)
        if thing is getattr:
            return heap.item(first) | taints(given.all)
        return self.derived(node, given)

    def _listed(self, node: Any, thing: Any, source: Value, given: Arguments) -> Value:
        order = self._applied(node, given, self.heap.element(source))
        if dealing.is_random_key(node):
            self.hide(order)
            return face_down(self.copy(node, objects(source)))
        if thing is sorted and any(each.is_face_down for each in sites(source)):
            order |= SECRET
        tables = frozenset(each for each in sites(source) if issubclass(each.cls, dict))
        made = self.heap.made(self.here(node), list, {ITEMS: self.heap.item(tables, KEYS)})
        return self.copy(node, source - tables) | made | (SECRET if is_secret(order) else PLAIN)

    def _applied(self, node: Any, given: Arguments, items: Value, as_value: bool = False) -> Value:
        """What the functions among the arguments make of the items."""
        callbacks = [
            it
            for it in given.all
            if type(it) is Function or (type(it) is Known and callable(it.thing))
        ]
        found = self.invoke(
            node, frozenset(callbacks), Arguments([] if as_value else [items], {}, items)
        )
        key = taints(given.named.get("key", PLAIN))
        return found if as_value else self.heap.within(found) | key

    def derived(self, node: ast.AST, given: Arguments) -> Value:
        """The result may hold the same objects, at any depth, as `combinations` does."""
        heap = self.heap
        found = heap.within(given.all)
        reached = list(heap.reached(given.all, enters_objects=False))
        held = joined(heap.field(each, *heap.fields(each)) for each in reached)
        held = frozenset(each for each in sites(held) if not each.is_container or each.is_hand)
        if any(type(each) is Function for each in given.all):
            found |= self._applied(node, given._replace(spread=PLAIN), held | found)
        name = text(getattr(node, "func", node))
        if not reached and name.endswith(_MAKING):
            return found | heap.made(self.here(node), list, {})
        if not reached or (name in ("sum", "str") and len(given.positional) < 2):
            return found
        path = self.here(node)
        return found | heap.made(path, list, {ITEMS: held | {Site(path, list)}})

    def _chance(self, node: Any, name: str, given: Arguments) -> Value:
        first, heap = given.get(0), self.heap
        if name == "shuffle":
            self._shuffle(next(iter(getattr(node, "args", ())), None), first)
            return PLAIN
        if name in ("Random", "SystemRandom", "default_rng", "RandomState"):
            return frozenset([Known(random)])
        if name in ("sample", "permutation") and not is_secret(
            heap.within(first - face_down(first))
        ):
            is_whole = name == "permutation" or text(node.args[-1]) == f"len({text(node.args[0])})"
            whole = heap.made(self.here(node), list, {ITEMS: objects(heap.element(first))})
            return face_down(whole) if is_whole else self.dealt(node, first)
        drawn = self.draw(node, Kind.ROLL)
        if name in ("choice", "choices", "sample"):
            if is_secret(cards := heap.element(first)):
                self.hide(drawn)
            drawn |= cards
        drawn |= taints(given.all) if is_secret(given.all) else PLAIN
        is_several = name in ("choices", "sample") or "size" in given.named
        return heap.made(self.here(node), list, {ITEMS: drawn}) if is_several else drawn

    def _shuffle(self, place: ast.expr | None, cards: Value) -> None:
        """The place is face down from now on. Whatever else holds the list may be a discard."""
        lists = frozenset(each for each in sites(cards) if not each.is_hand)
        if not lists or place is None:
            return
        self.turn_over(lists)
        if not isinstance(place, ast.Name) and blocks.is_replaced_in(self.frame.following, place):
            self.frame.shuffled.add(text(place))
            return
        if isinstance(place, ast.Name):
            self.assign(place, cards - lists | face_down(lists))
            if any(each.path[:-1] != self.frame.path for each in lists) or self.frame.loops:
                self._turn_down_everywhere(lists, place)
        elif isinstance(place, ast.Attribute | ast.Subscript):
            key = place.attr if isinstance(place, ast.Attribute) else constant_key(place.slice)
            for site in sites(self.value(place.value)):
                self.heap.put(site, key if type(key) is str else ITEMS, face_down(lists))

    def turn_over(self, cards: Value) -> None:
        """Cards that have just come to this list were never seen."""
        if not self.frame.depth:
            drawn = self.heap.within(cards - face_down(cards)) & self.fresh
            self.facts.hidden |= {
                it for it in drawn if it.kind is not Kind.ROLL and it.path[:-1] == self.frame.path
            }

    def _turn_down_everywhere(self, lists: Value, place: ast.Name) -> None:
        """A list that is shuffled by another name, as a helper's parameter or a loop's variable."""
        scope = self.frame.function.scope
        is_run_over = any(
            text(getattr(each, "target", place)) == place.id and isinstance(each, ast.For)
            for each in self.frame.loops
        )
        if (place.id in scope.parameters or is_run_over) and not blocks.is_replaced_in(
            self.frame.following, place
        ):
            self.facts.piles |= {each.path for each in lists}

    def method(self, node: ast.Call, holder: Value, name: str, given: Arguments) -> Value:
        assert isinstance(node.func, ast.Attribute)
        heap, place = self.heap, node.func.value
        if decks := [each for each in sites(holder) if issubclass(each.cls, Deck)]:
            self.note_change(holder)
            cards = joined(heap.field(each, "_pile", "discards") for each in decks)
            if name == "discard":
                self.put(node, place, joined(heap.field(it, "discards") for it in decks), given.all)
            if name == "draw":
                return objects(heap.item(face_down(cards))) | self.card(node)
            return self.dealt(node, cards) if name == "deal" else PLAIN
        if holds_hands(heap.item(holder)):
            self.note_method(node, holder, name, given.all)
        if name in _ADDING_ONE:
            value = given.positional[-1] if given.positional else given.spread
            where = rolls(given.get(0)) if holds_hands(holder) else PLAIN
            self.put(node, place, holder, value | where)
            return heap.item(holder) if name == "setdefault" else PLAIN
        if name in _ADDING_MANY:
            self.put(node, place, holder, heap.element(given.all) | heap.item(given.all))
            return PLAIN
        if name in (*_TAKING, "remove", "discard", "clear"):
            return self._take(node, place, holder, name)
        if name == "get":
            return (
                heap.item(holder, constant_key(node.args[0])) | given.get(1) | taints(given.get(0))
            )
        if name in ("items", "most_common"):
            pair = heap.made(
                self.here(node), tuple, {0: heap.item(holder, KEYS), 1: heap.item(holder)}
            )
            return heap.made(self.here(node), list, {ITEMS: pair}) | taints(holder)
        if name in ("values", "keys", "elements"):
            items = heap.item(holder, ITEMS if name == "values" else KEYS)
            return heap.made(self.here(node), list, {ITEMS: items}) | taints(holder)
        if name in ("copy", "_replace"):
            self.check_replaced(node, holder, given.named)
            return (self.copy(node, holder) if name == "copy" else holder) | heap.within(given.all)
        if name == "sort":
            order = self._applied(node, given, heap.element(holder))
            if dealing.is_random_key(node):
                self.hide(order)
                self._shuffle(place, holder)
            elif is_secret(order) and not holds_hands(holder):
                self.put(node, place, holder, VERDICT)
            return PLAIN
        return heap.within(holder | given.all)

    def _take(self, node: ast.Call, place: ast.expr, holder: Value, name: str) -> Value:
        self.note_change(holder)
        which = joined(self.last[each] for each in node.args)
        self.take_from(node, place, holder, which)
        if holds_hands(holder):
            if name in _TAKING:
                drawn = self.leave_hand(node, which - {Taint.HELD})
            else:  # The reads that copy these cards out know them by this statement.
                drawn = self.leave_hand(
                    self.frame.statement or node, which if node.args else holder
                )
            self.conceal_in(holder, None, drawn)
            if not is_secret(drawn):
                self.act_openly()
            self.facts.note_removal(node, place, holder, drawn)
            self.facts.announceable |= drawn - SECRET if name in _TAKING else PLAIN
            return objects(self.heap.item(holder)) | drawn
        if name in _TAKING and any(each.is_face_down for each in sites(holder)):
            self.facts.note_removal(node, place, holder, PLAIN)
            if dealing.goes_straight_back(self.frame.function.scope, node):
                return objects(self.heap.item(face_down(holder)))
            return objects(self.heap.item(face_down(holder))) | self.card(node)
        return self.heap.item(holder) | taints(which)


def _chance_function(thing: Any) -> str | None:
    owner = getattr(thing, "__self__", None)
    module = str(getattr(thing, "__module__", None) or type(owner).__module__)
    is_chance = isinstance(owner, random.Random) or thing is roll
    if is_chance or module.startswith(
        ("random", "numpy.random", "secrets", "oddsmith.rules.chance")
    ):
        return str(getattr(thing, "__name__", "random"))
    return None
