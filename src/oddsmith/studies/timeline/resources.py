"""Sources, sinks and stocks: which fields belong to which resource, and whether they add up."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from oddsmith.engines.arrays import Floats, Words
from oddsmith.engines.metrics.logs import FLOW
from oddsmith.engines.sample.log_tables import LogTable
from oddsmith.studies.timeline.ladders import is_progress

SOURCES, SINKS = "sources", "sinks"
_MONEY = {
    "gold",
    "coins",
    "money",
    "cash",
    "credits",
    "gems",
    "silver",
    "balance",
    "wallet",
    "bank",
}
_NEVER_SPENT = {"xp", "exp", "experience", "score", "points", "vp"}
# As shares of all that moves: too much left unexplained for a stock, and as good as none.
_POOR_FIT, _GOOD_FIT = 0.6, 0.02
_ROUNDING = 1e-9


class Flow(NamedTuple):
    scope: str  # What comes before `sources`, as `players.0.` may.
    resource: str  # Empty if the log has one, and does not name it.
    side: str
    reason: str


@dataclass(frozen=True)
class Resource:
    scope: str
    given_name: str
    stock: str | None = None  # The field that holds how much the player has.
    stock_is_before: bool = False  # It is logged before the entry's flows, and not after them.
    is_cumulative: bool = False  # Flows are logged as running totals.
    sinks_are_negative: bool = False

    @property
    def name(self) -> str:
        if self.given_name:
            return self.scope + self.given_name
        return self.stock or f"{self.scope}currency"

    @property
    def is_spendable(self) -> bool:
        return self.name.rpartition(".")[2].casefold() not in _NEVER_SPENT

    @property
    def is_money(self) -> bool:
        return self.name.rpartition(".")[2].casefold() in _MONEY

    def amounts(self, table: LogTable, name: str, side: str) -> Floats:
        """What flows at each entry."""
        values = table.values(name)
        if self.is_cumulative:
            values = np.nan_to_num(table.carried(values))
            values = np.where(table.follows, table.changes(values), values)
        elif np.isnan(values).any():
            values = np.nan_to_num(values)
        return 0.0 - values if side == SINKS and self.sinks_are_negative else values

    def stocks(self, table: LogTable, flows: dict[str, Flow]) -> Floats:
        """At each entry. Where it is not logged, the flows since it last was are added to that."""
        stock = table.values(self.stock or "")
        if not (is_gap := np.isnan(stock)).any():
            return stock
        amounts = ((it, self.amounts(table, name, it.side)) for name, it in flows.items())
        net = np.subtract(*net_flow(amounts, table.rows))
        so_far = net.cumsum() - net * self.stock_is_before
        return np.where(is_gap, table.carried(stock - so_far) + so_far, stock)

    def movements(self, table: LogTable, net: Floats) -> tuple[Words, Floats, Floats, Floats]:
        """Each row at which the stock is logged again, its change, the net flow since, and it."""
        stock = table.values(self.stock or "")
        rows, lag = np.flatnonzero(~np.isnan(stock)), 0 if self.stock_is_before else 1
        if len(rows) < 2:
            return rows[:0], stock[:0], stock[:0], stock[:0]
        if len(rows) == len(stock):
            rows = np.flatnonzero(table.follows)
            return rows, np.diff(stock)[rows - 1], net[rows - 1 + lag], stock[rows]
        flowed = np.add.reduceat(net[: rows[-1] + lag], rows[:-1] + lag)
        kept = np.diff(table.trial[rows]) == 0
        return rows[1:][kept], np.diff(stock[rows])[kept], flowed[kept], stock[rows[1:]][kept]


@dataclass(frozen=True)
class FlowNames:
    """`sources.fights` is a reason. It is a resource only if every such name is also a field."""

    fields: Collection[str]
    has_bare_resources: bool = False

    def flow(self, name: str) -> Flow | None:
        if not (parts := FLOW.fullmatch(name)):
            return None
        scope, side, rest = parts["scope"], parts["side"], parts["rest"] or ""
        resource, dot, reason = rest.partition(".")
        if not dot and not (self.has_bare_resources and rest):
            resource, reason = "", rest
        return Flow(scope, resource, side, reason or side)

    def flows(self, table: LogTable) -> dict[tuple[str, str], dict[str, Flow]]:
        """By scope and resource, and then by field."""
        found: dict[tuple[str, str], dict[str, Flow]] = {}
        for name, column in table.columns.items():
            if not column.labels and column.kinds and (flow := self.flow(name)):
                found.setdefault((flow.scope, flow.resource), {})[name] = flow
        return found

    def stock_named(self, scope: str, resource: str) -> str | None:
        """The field of that name, which may be nested, as `wallet.gold` is."""
        if scope + resource in self.fields:
            return scope + resource
        nested = [it for it in self.fields if it.startswith(scope) and it.endswith(f".{resource}")]
        return nested[0] if len(nested) == 1 else None


def flow_names(table: LogTable, fields: Collection[str]) -> FlowNames:
    """`fields` are those that could be a stock."""
    names = FlowNames(fields)
    flows = [each for own in names.flows(table).values() for each in own.values()]
    are_fields = [not it.resource and names.stock_named(it.scope, it.reason) for it in flows]
    # A building may be a field, a source and a sink, but then there are other reasons or a stock.
    rest = {each.rpartition(".")[2] for each in fields} - {each.reason for each in flows}
    return FlowNames(fields, bool(flows) and all(are_fields) and not rest & _MONEY)


def resources_of(table: LogTable, names: FlowNames) -> dict[tuple[str, str], Resource]:
    found = {}
    for (scope, given), flows in names.flows(table).items():
        sinks = [table.values(name) for name, each in flows.items() if each.side == SINKS]
        spent = np.nan_to_num(np.concatenate([*sinks, [0.0]]))
        plain = Resource(scope, given, sinks_are_negative=bool(spent.min() < 0 >= spent.max()))
        stocks = [each for each in names.fields if each.startswith(scope)]
        if given:
            stocks = [*filter(None, [names.stock_named(scope, given)])]
        fits = [_best_reading(table, replace(plain, stock=each), flows) for each in stocks]
        fits = [each for each in fits if given or _could_be_stock(*each)]
        found[scope, given] = min(fits, key=lambda pair: pair[1], default=(plain, 0.0))[0]
    return found


def net_flow(amounts: Iterable[tuple[Flow, Floats]], rows: int) -> tuple[Floats, Floats]:
    """All that comes in at each entry, and all that goes out."""
    sides = {SOURCES: np.zeros(rows), SINKS: np.zeros(rows)}
    for flow, values in amounts:
        sides[flow.side] += values
    return sides[SOURCES], sides[SINKS]


def _best_reading(
    table: LogTable, usual: Resource, flows: dict[str, Flow]
) -> tuple[Resource, float]:
    """Another way of logging is assumed only where it explains nearly all, and the usual fails."""

    def misfit(resource: Resource) -> float:
        amounts = ((it, resource.amounts(table, name, it.side)) for name, it in flows.items())
        earned, spent = net_flow(amounts, table.rows)
        _, change, flowed, _ = resource.movements(table, earned - spent)
        moved = float(np.abs(change).sum() + np.abs(flowed).sum())
        if not moved:  # A steady wage, read as a running total, would fit any constant field.
            return 0.0 if resource is usual else 1.0
        # One large leak must not hide a stock that the flows explain on most days.
        is_out = ~np.isclose(change, flowed)[(change != 0) | (flowed != 0)]
        return min(float(np.abs(change - flowed).sum()) / moved, _GOOD_FIT + float(is_out.mean()))

    plain = misfit(usual)
    others = [replace(usual, stock_is_before=True), replace(usual, is_cumulative=True)]
    best, least = min(((each, misfit(each)) for each in others), key=lambda pair: pair[1])
    return (best, least) if least < min(_GOOD_FIT, plain / 10) else (usual, plain)


def _could_be_stock(resource: Resource, misfit: float) -> bool:
    is_likely = resource.is_spendable and not is_progress(resource.name)
    return resource.is_money or misfit < (_POOR_FIT if is_likely else _GOOD_FIT)


class Mismatch(NamedTuple):
    trial: int
    time: float
    change: float
    flowed: float


@dataclass
class Audit:
    """Where a stock did not change by its sources less its sinks, over all players."""

    players: int = 0
    total: float = 0.0  # Of the change less the flows.
    size: float = 0.0  # The same without signs.
    largest: float = 0.0
    first: Mismatch | None = None
    _places: dict[str, int] = field(default_factory=dict)

    def add(
        self,
        resource: Resource,
        table: LogTable,
        names: Collection[str],
        sides: tuple[Floats, Floats],
        times: Floats,
        first_trial: int,
    ) -> None:
        """`names` are the fields of its flows."""
        earned, spent = sides
        rows, change, flowed, stock = resource.movements(table, earned - spent)
        if not (gaps := change - flowed).any():
            return
        scale = np.abs(stock) + np.abs(change) + np.abs(earned[rows]) + np.abs(spent[rows])
        if not len(wrong := np.flatnonzero(np.abs(gaps) > _ROUNDING * scale)):
            return
        self.players += len(np.unique(table.trial[rows[wrong]]))
        self.total += float(gaps[wrong].sum())
        self.size += float(np.abs(gaps[wrong]).sum())
        self.largest = max(self.largest, float(np.abs(gaps[wrong]).max()))
        for name in [*names, resource.stock or ""]:
            if np.nan_to_num(values := table.values(name)).any():
                self._places[name] = max(self._places.get(name, 0), _decimal_places(values))
        if self.first is None:
            at, row = wrong[0], rows[wrong[0]]
            trial = first_trial + int(table.trial[row])
            self.first = Mismatch(trial, float(times[row]), float(change[at]), float(flowed[at]))

    @property
    def is_only_rounding(self) -> bool:
        """Figures that are rounded for the log are out by little, and as often up as down."""
        slack = sum(10.0**-places for places in self._places.values()) / 2
        slack += max((10.0**-places for places in self._places.values()), default=0.0) / 2
        return self.largest <= slack * (1 + 1e-6) and abs(self.total) <= self.size / 2


def _decimal_places(values: Floats) -> int:
    known = values[~np.isnan(values)]
    return next((n for n in range(9) if np.allclose(known, known.round(n), 1e-13, 0)), 9)
