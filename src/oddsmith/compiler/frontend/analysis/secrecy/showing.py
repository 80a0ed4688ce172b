"""Follows which secrets all have been shown, so that what the rules make of them is public.

A showing holds from a `show` that is sure to run, until a new secret is put in its place.
"""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from oddsmith.compiler.frontend.analysis.secrecy import blocks
from oddsmith.compiler.frontend.analysis.secrecy.blocks import text
from oddsmith.compiler.frontend.analysis.secrecy.heap import (
    PLAIN,
    Heap,
    Path,
    Site,
    Value,
    is_secret,
    opened,
    sites,
)

Slot = tuple[Path, str | None]  # An object's attribute, or anywhere in a container.
Loop = ast.For | ast.comprehension
LoopTest = Callable[[Loop], bool]


class Extent(Enum):
    """Of the objects that are made at one place, whose attribute was shown."""

    ONE = auto()
    LISTED = auto()  # Those that are reached through a shown list.
    ALL = auto()


@dataclass(frozen=True)
class Showing:
    slots: frozenset[Slot]
    lasts: bool  # Past a decision. It does not if only a part may have been shown.
    # Either of an expression, in one call,
    place: ast.expr | None = None
    call: Path = ()
    # or of an attribute.
    field: Slot | None = None
    index: ast.expr | None = None  # If only one item of that was shown.
    extent: Extent = Extent.ONE


class Showings:
    def __init__(self, heap: Heap, values: dict[ast.AST, Value]) -> None:
        self._heap, self._values = heap, values
        self.held: set[Showing] = set()

    def has(self, call: Path, place: str) -> bool:
        return any(it.place and it.call == call and text(it.place) == place for it in self.held)

    def field_of(self, site: Site, name: str) -> Value:
        found = self._heap.field(replace(site, opened=None), name)
        return opened(found, PLAIN) if self._has_field(site, name, None) else found

    def has_item(self, node: ast.Subscript) -> bool:
        """Such as `player.plan[step]` or `player["plan"]`, by another name for the player."""
        holder, name, index = _field_in(node)
        holders = sites(self._values.get(holder, PLAIN)) if name else []
        return bool(holders) and all(self._has_field(each, name, index) for each in holders)

    def _has_field(self, site: Site, name: str, index: ast.expr | None) -> bool:
        alike = (it for it in self.held if (it.index and text(it.index)) == (index and text(index)))
        extents = {each.extent for each in alike if each.field == (site.path, name)}
        return Extent.ALL in extents or (Extent.LISTED in extents and site.opened is not None)

    def of_call(self, call: Path, shown: ast.expr, counts_all: LoopTest) -> set[Showing]:
        """What `show(shown)` gives."""
        if isinstance(shown, ast.ListComp | ast.GeneratorExp | ast.DictComp):
            item = shown.value if isinstance(shown, ast.DictComp) else shown.elt
            found = self.of_call(call, item, counts_all)
            for loop in reversed(shown.generators):
                found = set() if loop.ifs else self.of_loop(call, loop, found, counts_all)
            return found
        parts = (_without_values(each) for each in blocks.moved_parts(shown))
        return {it for part in parts for it in self._of_place(call, part)}

    def of_loop(
        self, call: Path, loop: Loop, inner: set[Showing], counts_all: LoopTest
    ) -> set[Showing]:
        """What follows if each round of the loop gives `inner`."""
        sources, found = _sources(loop.target, loop.iter), set[Showing]()
        counted = text(loop.target) if _is_count(loop.iter) else ""
        is_full = bool(counted) and counts_all(loop)
        for each in inner:
            match each.place:
                case None if not (each.index and any(mentions(each, it) for it in sources)):
                    found |= self._widened(call, each, [*sources.values()], is_full)
                case ast.Name(name) if name in sources:
                    found.update(self._of_place(call, sources[name]))
                case ast.Subscript(holder, ast.Name(name)) if name == counted:
                    items = sites(self._heap.item(self._values.get(holder, PLAIN)))
                    is_whole = is_full or text(loop.iter) == f"range(len({text(holder)}))"
                    if is_whole or any(each.is_hand for each in items):
                        found.update(self._of_place(call, holder))
        if self._shows_every_part(loop, inner):
            found.update(self._of_place(call, loop.iter))
        return found

    def _shows_every_part(self, loop: Loop, inner: set[Showing]) -> bool:
        """As `for seat, bid in bids: show(bid)` does."""
        shown = {text(each.place) for each in inner if each.place}
        item = self._heap.item(self._values.get(loop.iter, PLAIN))
        parts = [*map(text, getattr(loop.target, "elts", ()))]
        rest = (self._heap.item(item, at) for at, part in enumerate(parts) if part not in shown)
        is_shown = blocks.is_place(loop.iter) and not shown.isdisjoint(parts)
        return is_shown and not any(is_secret(self._heap.within(each)) for each in rest)

    def _widened(
        self, call: Path, one: Showing, lists: list[ast.expr], by_seat: bool
    ) -> set[Showing]:
        assert one.field
        if by_seat or one.extent is Extent.ALL:
            return {replace(one, extent=Extent.ALL)}
        for place in lists:
            held = self._values.get(place, PLAIN)
            for site in sites(self._heap.item(held)):
                if site.path == one.field[0]:
                    found = {replace(one, extent=self._extent(site, held))}
                    if not (site.is_container or is_secret(self._heap.item(held))):
                        found.add(Showing(self._slots(place, PLAIN), one.lasts, place, call))
                    return found
        return set()

    def _of_place(self, call: Path, place: ast.expr) -> Iterator[Showing]:
        heap, value = self._heap, self._values.get(place, PLAIN)
        is_indexed = any(isinstance(each, ast.Subscript | ast.Call) for each in ast.walk(place))
        yield Showing(self._slots(place, value), not is_indexed, place, call)
        for site in sites(value | heap.item(value)):
            for name in () if site.is_container else list(heap.fields(site)):
                yield self._of_field(site, str(name), None, self._extent(site, value))
        holder, name, index = _field_in(place)
        for site in sites(self._values.get(holder, PLAIN)) if name else ():
            yield self._of_field(site, name, index, self._extent(site, PLAIN))

    def _of_field(self, site: Site, name: str, index: ast.expr | None, extent: Extent) -> Showing:
        own = site.path, None if site.is_container else name
        slots = frozenset([own, *self._within(self._heap.field(site, name))])
        return Showing(slots, not index, field=(site.path, name), index=index, extent=extent)

    def _extent(self, site: Site, shown: Value) -> Extent:
        """All are shown if there is but one, or if they were made for the list that is shown."""
        home = self._heap.homes.get(site.path)
        if not site.is_loaded and home in (None, *(each.path for each in sites(shown))):
            return Extent.ALL
        return Extent.LISTED if shown else Extent.ONE

    def _slots(self, place: ast.expr, value: Value) -> frozenset[Slot]:
        found = set(self._within(value))
        for part in ast.walk(place):
            if isinstance(part, ast.Attribute | ast.Subscript):
                holders = sites(self._values.get(part.value, PLAIN))
                found |= {(each.path, getattr(part, "attr", None)) for each in holders}
        return frozenset(found)

    def _within(self, value: Value) -> Iterator[Slot]:
        return ((each.path, None) for each in self._heap.reached(value, enters_objects=False))


def mentions(showing: Showing, name: str) -> bool:
    parts = ast.walk(node) if (node := showing.place or showing.index) else ()
    return any(isinstance(each, ast.Name) and each.id == name for each in parts)


def _field_in(place: ast.expr) -> tuple[ast.expr, str, ast.expr | None]:
    """The object, the name of its attribute or entry, and any index into that."""
    match place:
        case ast.Attribute(holder, name) | ast.Subscript(holder, ast.Constant(str(name))):
            return holder, name, None
        case ast.Subscript(inner, index) if not (found := _field_in(inner))[2]:
            return found[0], found[1], index
    return place, "", None


def _without_values(node: ast.expr) -> ast.expr:
    match node:
        case ast.Call(ast.Attribute(table, "values" | "items"), []):
            return table
    return node


def _is_count(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and text(node.func) == "range" and len(node.args) == 1


def _sources(target: ast.expr, source: ast.expr) -> dict[str, ast.expr]:
    """For each of a loop's variables, the list or the dict that it runs right through."""
    match target, source:
        case ast.Tuple([_, item]), ast.Call(ast.Name("enumerate"), [inner, *_]):
            return _sources(item, inner)
        case ast.Tuple([_, item]), ast.Call(ast.Attribute(inner, "items")):
            return _sources(item, inner)
        case ast.Tuple(items), ast.Call(ast.Name("zip"), inners):
            return {n: s for pair in zip(items, inners) for n, s in _sources(*pair).items()}
        case ast.Name(), ast.Call(ast.Name("sorted" | "reversed" | "list"), [inner]):
            return _sources(target, inner)
        case ast.Name(name), _:
            return {name: _without_values(source)}
    return {}
