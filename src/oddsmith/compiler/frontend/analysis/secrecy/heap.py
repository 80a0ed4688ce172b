"""The abstract values of the taint analysis, and the heap that holds them.

A value is a set of atoms: the objects that it may be, and the secrets and draws that it was worked
out from. Objects are told apart by where they are made. The heap only grows, up to a fixed point.
"""

import ast
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from oddsmith.rules.hands import Hand

Value = frozenset[Any]
Path = tuple[Any, ...]  # The calls that lead to a node, and then the node.
PLAIN: Value = frozenset()
ITEMS, KEYS = "[items]", "[keys]"


class Taint(Enum):
    SECRET = auto()  # A hidden card or pick, or a number that is made from one.
    VERDICT = auto()  # The outcome of a test of one. What it picks out, such as a seat, is seen.
    # These come with SECRET, and say more of it.
    HELD = auto()  # It was read from a hand.
    PICKED = auto()  # It stays secret when it leaves a hand, and so does what an `if` does by it.


class Kind(Enum):
    ROLL = auto()
    CARD = auto()  # From a face-down pile.
    LEAVING = auto()  # From a hand.


@dataclass(frozen=True)
class Draw:
    """A value that is public, unless it goes into a hand or a pile before the next decision."""

    path: Path
    kind: Kind


@dataclass(frozen=True)
class Site:
    """The objects that are made at one place, as one reference sees them."""

    path: Path
    cls: type
    is_face_down: bool = False
    opened: Value | None = None  # Once it is shown, the taints that stand in for its own.
    kept_as: Value = PLAIN  # For a hand, the objects and the attribute that it was last read from.

    @property
    def is_hand(self) -> bool:
        return issubclass(self.cls, Hand)

    @property
    def is_closed(self) -> bool:
        return self.is_face_down or (self.is_hand and self.opened is None)

    @property
    def is_loaded(self) -> bool:
        return not isinstance(self.path[0], ast.AST)

    @property
    def is_container(self) -> bool:
        return issubclass(self.cls, list | tuple | dict | set | frozenset | deque)


SECRET, VERDICT = frozenset([Taint.SECRET]), frozenset([Taint.VERDICT])
HELD, PICKED = SECRET | {Taint.HELD}, SECRET | {Taint.PICKED}


def sites(value: Value) -> list[Site]:
    return [each for each in value if type(each) is Site]


def taints(value: Iterable[Any]) -> Value:
    return frozenset(each for each in value if type(each) in (Taint, Draw))


def objects(value: Value) -> Value:
    return value - taints(value)


def rolls(value: Value) -> Value:
    return frozenset(each for each in value if type(each) is Draw and each.kind is Kind.ROLL)


def is_secret(value: Value) -> bool:
    return not value.isdisjoint(Taint)


def as_verdict(value: Value) -> Value:
    return taints(value) - (frozenset(Taint) - {Taint.PICKED}) | (
        VERDICT if is_secret(value) else PLAIN
    )


def joined(values: Iterable[Value]) -> Value:
    return PLAIN.union(*values)


def opened(value: Value, stand_in: Value) -> Value:
    """The value once all have seen it."""
    seen = (replace(it, opened=stand_in) if type(it) is Site else it for it in objects(value))
    return stand_in.union(seen)


def kept_as(value: Value, holder: Value, name: str) -> Value:
    hands = frozenset(each for each in sites(value) if each.is_hand)
    places = frozenset((each.path, name) for each in sites(holder)) if hands else PLAIN
    return (value - hands).union(replace(each, kept_as=places) for each in hands)


def _closed(value: Value, holder: Site) -> Value:
    """A card that comes from a hand or a pile has no past. From a hand, nor have its parts."""
    parts = PLAIN if holder.is_hand else None
    return frozenset(
        replace(it, opened=None if it.is_hand else parts) if type(it) is Site else it
        for it in objects(value)
    )


def face_down(value: Value) -> Value:
    return frozenset(replace(it, is_face_down=True, opened=None) for it in sites(value))


class Heap:
    def __init__(self) -> None:
        self.cells: dict[Hashable, dict[Hashable, Value]] = defaultdict(dict)
        self.has_grown = False
        self.homes: dict[Path, Path] = {}  # For objects, the container that first held them.

    def read(self, owner: Hashable, key: Hashable) -> Value:
        return self.cells[owner].get(key, PLAIN)

    def add(self, owner: Hashable, key: Hashable, value: Value) -> Value:
        if not value <= (held := self.read(owner, key)):
            self.cells[owner][key] = held = held | value
            self.has_grown = True
        return held

    def fields(self, site: Site) -> dict[Hashable, Value]:
        return self.cells[site.path, site.cls]

    def put(self, site: Site, key: Hashable, value: Value) -> None:
        self.add((site.path, site.cls), key, value)
        for each in sites(value) if site.is_container else ():
            self.homes.setdefault(each.path, site.path)

    def made(self, path: Path, cls: type, fields: dict[Any, Value]) -> Value:
        for key, value in fields.items():
            self.put(Site(path, cls), key, value)
        return frozenset([Site(path, cls)])

    def field(self, site: Site, *keys: Hashable) -> Value:
        held = joined(self.fields(site).get(key, PLAIN) for key in keys)
        return held if site.opened is None else opened(held, site.opened)

    def item(self, value: Value, key: Hashable = ITEMS, drawn: Value = SECRET) -> Value:
        """The item at a constant key, or any. `drawn` is the taint of one that is face down."""
        found = set(taints(value))
        for site in sites(value):
            keys = [key, ITEMS] if key not in (ITEMS, KEYS) else [KEYS] * (key == KEYS)
            held = self.field(site, *keys or self.fields(site).keys() - {KEYS})
            if not site.is_container:  # An object that can be indexed or run over, as a row can.
                held |= self.item(frozenset(it for it in sites(held) if it.is_container), key)
            if site.is_closed:
                held = _closed(held, site) | (drawn if site.is_face_down else HELD)
            found |= held
        return frozenset(found)

    def element(self, value: Value, drawn: Value = SECRET) -> Value:
        """What running over it gives."""
        tables = frozenset(each for each in sites(value) if issubclass(each.cls, dict))
        return self.item(tables, KEYS) | self.item(value - tables, ITEMS, drawn)

    def within(self, value: Value, enters_objects: bool = False) -> Value:
        """The taints of a value and of all that it holds."""
        found = set(taints(value))
        for site in self.reached(value, enters_objects, enters_hands=False):
            if site.is_closed:
                found |= SECRET if site.is_face_down else HELD
            else:
                found |= taints(self.field(site, *self.fields(site)))
        return frozenset(found)

    def reached(
        self, value: Value, enters_objects: bool, enters_hands: bool = True
    ) -> Iterator[Site]:
        met, ahead = set(), sites(value)
        while ahead:
            if (site := ahead.pop()) not in met and (enters_objects or site.is_container):
                met.add(site)
                yield site
                if enters_hands or not site.is_closed:
                    ahead += sites(self.field(site, *self.fields(site)))


def constant_key(node: ast.expr) -> Hashable:
    """The field that a subscript names, if the source says."""
    is_known = isinstance(node, ast.Constant) and type(node.value) in (int, str)
    return node.value if is_known else ITEMS  # type: ignore[attr-defined]
