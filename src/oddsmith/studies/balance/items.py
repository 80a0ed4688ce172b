"""Finds a game's items, their columns, and how players come by them."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oddsmith.engines.arrays import Floats
from oddsmith.engines.bots.experiments import names_in
from oddsmith.engines.cpython.reach import is_users_class
from oddsmith.engines.models.model import Model
from oddsmith.errors import InputError, suggestion
from oddsmith.notes import listed
from oddsmith.rules.table import TableSource
from oddsmith.studies.balance.watching import Opening, Sightings
from oddsmith.tables.cells import fold

MOST_ITEMS = 2000
_USUAL_COSTS = ("cost", "price", "mana")
_CLEARLY_OFFERED = 0.3


class Place(NamedTuple):
    """Where a seat's card comes from, as a game begins."""

    deal: int
    position: int
    seat: int


@dataclass
class Items:
    source: str  # What `--items` would call them.
    names: list[str]
    columns: dict[str, Floats] = field(default_factory=dict)  # The numbers that each one has.
    in_game: dict[str, int] = field(default_factory=dict)  # By the names that the game uses.
    table: TableSource | None = None
    decision: str | None = None  # The only one at which they count as offered.
    places: list[Place] = field(default_factory=list)  # If they are dealt, and not chosen.
    is_order_assumed: bool = False  # That the first card goes to seat 0, and so on.
    cost_columns: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def costs(self) -> Floats | None:
        parts = [self.columns[each] for each in self.cost_columns]
        return np.sum(parts, axis=0) if parts else None

    def cell(self, item: int, column: str) -> str:
        assert self.table
        return f"{self.table.prefix}.{self.names[item]}.{column}"


def items_of(model: Model, seen: Sightings, wanted: str | None, cost: str | None) -> Items:
    """`wanted` names a table, a variable, a class or a decision."""
    found = [each for each in _candidates(model, seen) if len(each.in_game) > 1]
    if wanted is not None:
        sources = dict.fromkeys(each.source for each in found)
        name = fold(Path(wanted).stem if Path(wanted).suffix else wanted)
        if not (found := [each for each in found if fold(each.source) == name]):
            raise InputError(
                f"No items called {wanted!r} are offered or dealt in this game. "
                + (suggestion(wanted, sources) if sources else _NO_ITEMS)
            )
    if not found:
        raise InputError(f"The game offers and deals nothing with a name. {_NO_ITEMS}")
    items = _the_one_meant(found) if wanted is None else found[0]
    if len(items) > MOST_ITEMS:
        raise InputError(
            f"{items.source} has {len(items):,} items, and the most is {MOST_ITEMS:,}."
        )
    items.cost_columns = _cost_columns(items, cost)
    if items.decision is None or wanted is None:
        _find_places(items, seen)
    offered = [name for name in items.in_game if seen.anywhere.get(name)]
    if not (items.places or offered):
        raise InputError(
            f"The {items.source} are shuffled, but no choose() offers one, and no seat starts with "
            "one.",
            "Offer the items themselves, and not their positions, or deal them into a list with an "
            "entry a seat. In a solo game, keep the hand in a list.",
        )
    return items


_NO_ITEMS = (
    "An item is a table's row, an enum member, an object with a `name`, or a string, that is among "
    "the options of a choose() or is dealt from a shuffled list."
)


def _the_one_meant(found: list[Items]) -> Items:
    """A table if there is one, and else the largest group."""
    tables = [each for each in found if each.table]
    if len({each.source for each in tables}) > 1:
        raise InputError(
            f"The game uses the rows of {listed([each.source for each in tables])}.",
            f"Say which to balance, as in --items {tables[0].source}",
        )
    return tables[0] if tables else max(found, key=_standing)


def _standing(items: Items) -> tuple[int, bool]:
    """A decision's options are often a variable's items and a way to pass, so they count less."""
    return len(items.in_game) - 2 * (items.decision is not None), bool(items.columns)


def _candidates(model: Model, seen: Sightings) -> Iterator[Items]:
    in_game = {fold(name): name for name in seen.anywhere}

    def group(source: str, records: Mapping[str, Any], **more: Any) -> Items:
        names = list(records)
        known = {in_game.get(fold(name), name): item for item, name in enumerate(names)}
        is_used = sum(name in seen.anywhere for name in known) >= max(2, len(names) / 10)
        return Items(
            source, names, _columns(list(records.values())), known if is_used else {}, **more
        )

    for key, rows in model.tables.rows.items():
        table = model.tables.sources[key]
        if column := _name_column(rows, in_game):
            records = {str(getattr(row, column)): row for row in rows}
            yield group(table.prefix, records, table=table)
    for name, value in model.namespace.items():
        if records := _records_in(value):
            yield group(name, records)
    bearers = seen.dealt | {n: it for each in seen.offered.values() for n, it in each.items()}
    by_class: dict[type, dict[str, Any]] = defaultdict(dict)
    for name, bearer in bearers.items():
        is_own = isinstance(bearer, str | Enum | tuple)
        base = next(
            it for it in type(bearer).__mro__[::-1] if is_users_class(it) or it is type(bearer)
        )
        by_class[type(bearer) if is_own else base][name] = bearer
    for cls, records in by_class.items():
        if cls is not str:
            yield group(cls.__name__, dict(sorted(records.items())))
    yield group("dealt", {name: name for name, it in sorted(seen.dealt.items()) if type(it) is str})
    for decision, offered in seen.offered.items():
        yield group(decision or "options", dict(sorted(offered.items())), decision=decision)


def _name_column(rows: Sequence[Any], in_game: Mapping[str, str]) -> str | None:
    """The column of text by which the game knows most rows apart."""

    def known(column: str) -> tuple[int, bool]:
        cells = [row[row._fields.index(column)] for row in rows]
        texts = {fold(each) for each in cells if isinstance(each, str)}
        return len(texts & in_game.keys()) * (2 * len(texts) > len(rows)), column == "name"

    best = max(getattr(rows[0], "_fields", ()) if rows else (), key=known, default=None)
    return best if best and known(best)[0] else None


def _records_in(value: Any) -> dict[str, Any]:
    if isinstance(value, type) and issubclass(value, Enum):
        return {each.name: each for each in value}
    if isinstance(value, dict):
        return {name: held for key, held in value.items() for name, _ in list(names_in(key))[:1]}
    if isinstance(value, list | tuple):
        return {name: it for each in value for name, it in list(names_in(each))[:1]}
    return {}


def _columns(records: list[Any]) -> dict[str, Floats]:
    def numbers(record: Any) -> dict[str, Any]:
        if isinstance(record, Enum):
            return {it: held for it, held in vars(record).items() if not it.startswith("_")}
        if hasattr(record, "_fields"):
            return dict(zip(record._fields, record))
        if dataclasses.is_dataclass(record):
            return {each.name: getattr(record, each.name) for each in dataclasses.fields(record)}
        if isinstance(record, Mapping):
            return dict(record)
        classes = type(record).__mro__[-2::-1]
        own = {it: held for cls in classes for it, held in vars(cls).items() if it[0] != "_"}
        return own | getattr(record, "__dict__", {})

    rows = [numbers(each) for each in records]
    return {
        str(name): np.array([float(row[name]) for row in rows])
        for name in (rows[0] if rows else ())
        if all(isinstance(it := row.get(name), Real) and not isinstance(it, bool) for row in rows)
    }


def _cost_columns(items: Items, cost: str | None) -> list[str]:
    by_fold = {fold(each).replace("_", " "): each for each in items.columns}
    if cost is None:
        return [by_fold[each] for each in _USUAL_COSTS if each in by_fold][:1]
    found = []
    for name in cost.replace(",", "+").split("+"):
        if (column := by_fold.get(fold(name.strip()).replace("_", " "))) is None:
            hint = suggestion(name.strip(), items.columns) if items.columns else "They have none."
            raise InputError(f"{items.source} has no column {name.strip()!r} of numbers. {hint}")
        found.append(column)
    return list(dict.fromkeys(found))


def _find_places(items: Items, seen: Sightings) -> None:
    """They count as dealt if seats start with them, and no more of them are offered than dealt."""
    dealt = [_dealt_in(each, items) for each in seen.openings]
    places = _places_held(dealt, seen)
    if not any(seen.anywhere.get(name) for name in items.in_game):
        places = places or _places_in_order(dealt, seen, items) or _places_kept(dealt, seen)
    decks = {name for each in seen.openings for deal in each.deals for name in deal.names}
    offered = {name for name in items.in_game if seen.anywhere.get(name)}
    if places and len(decks & items.in_game.keys()) >= len(offered):
        items.places, items.decision = places, None
    items.is_order_assumed &= bool(items.places)


def _dealt_in(opening: Opening, items: Items) -> dict[tuple[int, int], str | None]:
    """The item at each position of each deal. Only deals with items are counted."""
    deals = [each for each in opening.deals if not each.names.isdisjoint(items.in_game)]
    return {
        (number, position): next((name for name in names if name in items.in_game), None)
        for number, deal in enumerate(deals)
        for position, names in enumerate(deal.drawn)
    }


def _places_held(dealt: list[dict[tuple[int, int], str | None]], seen: Sightings) -> list[Place]:
    """A place is a seat's if, in every game, that seat alone is sure to hold what came from it."""
    holdings = [each.held.get(0) or each.held.get(seen.seats, {}) for each in seen.openings]
    found = []
    for place in dealt[0]:
        holders = [
            seat
            for seat in range(seen.seats)
            if all(each.get(place) in held.get(seat, ()) for each, held in zip(dealt, holdings))
        ]
        if len(holders) == 1 and len({each[place] for each in dealt}) > 1:
            found.append(Place(*place, holders[0]))
    # Any pair, such as ("buy", card) or a market of two, looks like a list with an entry a seat.
    has_hands = any(0 in each.held for each in seen.openings)
    is_for_all = len({each.seat for each in found}) == seen.seats
    is_market = any(_is_offered_to_another(each, dealt, seen) for each in found)
    return found if has_hands or (is_for_all and not is_market) else []


def _is_offered_to_another(
    place: Place, dealt: list[dict[tuple[int, int], str | None]], seen: Sightings
) -> bool:
    """At the first decision, and far more often than another game's card would be."""
    names = [each.get(place[:2]) for each in dealt]

    def share(names: list[str | None]) -> float:
        pairs = zip(names, seen.openings)
        return np.mean(
            [n in it.first_offer and it.first_seat != place.seat for n, it in pairs]
        ).item()

    return share(names) - share([*names[1:], names[0]]) > _CLEARLY_OFFERED


def _places_kept(dealt: list[dict[tuple[int, int], str | None]], seen: Sightings) -> list[Place]:
    """In a solo game, the cards of a shuffle that always go into a short list, or a variable."""
    if seen.seats > 1:
        return []
    in_piles = [
        {name for size, names in each.piles if 2 * size <= len(cards) for name in names}
        for each, cards in zip(seen.openings, dealt)
    ]
    for kept in (in_piles, [each.loose for each in seen.openings]):
        if found := [
            Place(*place, 0)
            for place in dealt[0]
            if all(each.get(place) in names for each, names in zip(dealt, kept))
        ]:
            return found
    return []


def _places_in_order(
    dealt: list[dict[tuple[int, int], str | None]], seen: Sightings, items: Items
) -> list[Place]:
    """With no decisions, one card for each seat is taken to go to them in order."""
    drawn = list(dealt[0])
    if not drawn or (len(drawn) != seen.seats and seen.seats > 1):
        return []
    items.is_order_assumed = seen.seats > 1
    is_shuffle = {at for at, each in enumerate(seen.openings[0].deals) if each.is_whole}
    return [
        Place(*it, seat % seen.seats)
        for seat, it in enumerate(drawn)
        if seen.seats > 1 or it[0] not in is_shuffle
    ]
