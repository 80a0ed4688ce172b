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
    opened,
    sites,
)

Slot = tuple[Path, str | None]  # An object's attribute, or anywhere in a container.
Loop = ast.For | ast.comprehension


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
    extent: Extent = Extent.ONE


class Showings:
    def __init__(self, heap: Heap, values: dict[ast.AST, Value]) -> None:
        self._heap, self._values = heap, values
        self.held: set[Showing] = set()

    def has(self, call: Path, place: str) -> bool:
        return any(it.place and it.call == call and text(it.place) == place for it in self.held)

    def field_of(self, site: Site, name: str) -> Value:
        found = self._heap.field(replace(site, opened=None), name)
        extents = {each.extent for each in self.held if each.field == (site.path, name)}
        is_shown = Extent.ALL in extents or (Extent.LISTED in extents and site.opened is not None)
        return opened(found, PLAIN) if is_shown else found

    def of_call(self, call: Path, shown: ast.expr, is_seat: Callable[[str], bool]) -> set[Showing]:
        """What `show(shown)` gives."""
        if isinstance(shown, ast.ListComp | ast.GeneratorExp | ast.DictComp):
            item = shown.value if isinstance(shown, ast.DictComp) else shown.elt
            found = self.of_call(call, item, is_seat)
            for loop in reversed(shown.generators):
                found = set() if loop.ifs else self.of_loop(call, loop, found, is_seat)
            return found
        parts = (_without_values(each) for each in blocks.moved_parts(shown))
        return {it for part in parts for it in self._of_place(call, part, True)}

    def of_loop(
        self, call: Path, loop: Loop, inner: set[Showing], is_seat: Callable[[str], bool]
    ) -> set[Showing]:
        """What follows if each round of the loop gives `inner`."""
        sources, found = _sources(loop.target, loop.iter), set[Showing]()
        counted = text(loop.target) if _is_count(loop.iter) else ""
        for each in inner:
            match each.place:
                case None:
                    found |= self._widened(call, each, [*sources.values()], is_seat(counted))
                case ast.Name(name) if name in sources:
                    found.update(self._of_place(call, sources[name], each.lasts))
                case ast.Subscript(holder, ast.Name(name)) if name == counted:
                    is_whole = is_seat(name) or text(loop.iter) == f"range(len({text(holder)}))"
                    found.update(self._of_place(call, holder, is_whole))
        return found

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
                    listing = Showing(self._slots(place, PLAIN), one.lasts, place, call)
                    return {replace(one, extent=self._extent(site, held)), listing}
        return set()

    def _of_place(self, call: Path, place: ast.expr, is_whole: bool) -> Iterator[Showing]:
        heap, value = self._heap, self._values.get(place, PLAIN)
        is_indexed = any(isinstance(each, ast.Subscript | ast.Call) for each in ast.walk(place))
        yield Showing(self._slots(place, value), is_whole and not is_indexed, place, call)
        for site in sites(value | heap.item(value)):
            for name in () if site.is_container else list(heap.fields(site)):
                yield self._of_field(site, str(name), is_whole, self._extent(site, value))
        while isinstance(place, ast.Subscript):
            place, is_whole = place.value, False
        if isinstance(place, ast.Attribute):
            for site in sites(self._values.get(place.value, PLAIN)):
                yield self._of_field(site, place.attr, is_whole, self._extent(site, PLAIN))

    def _of_field(self, site: Site, name: str, lasts: bool, extent: Extent) -> Showing:
        slots = {(site.path, name), *self._within(self._heap.field(site, name))}
        return Showing(frozenset(slots), lasts, field=(site.path, name), extent=extent)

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
    parts = ast.walk(showing.place) if showing.place else ()
    return any(isinstance(each, ast.Name) and each.id == name for each in parts)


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
        case ast.Tuple(items), _ if blocks.is_place(source):
            return {text(items[-1]): source}
    return {}
