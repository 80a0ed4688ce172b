"""Best play at one `choose`: the variables that matter, and what each option is worth.

A row is a situation, and an entry is one option in one row. There can be millions of both, so each
figure is worked out with NumPy, and only when it is asked for.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.engines.exact.answers import CodedColumn, Decisions, HiddenPile
from oddsmith.report.policy.columns import (
    RowIndices,
    column_of,
    determines,
    groups,
    split,
    value_text,
)

SEAT, OFFER = "deciding seat", "on offer"  # With a space, so that no variable can have the name.

_TRIAL_ROWS = 5000
_MOST_COLUMNS_TO_PAIR = 24


@dataclass(frozen=True)
class OptionFigures:
    """Over the situations that offer the option beside another. Best includes ties."""

    option: Any
    label: str
    offered: int
    best: int
    best_alone: int
    best_in_play: float | None  # None if best play never meets those situations.
    cost: float | None  # The mean loss where it is not best, as often as best play gets there.
    least_cost: float
    worst_cost: float


class Policy:
    def __init__(self, decisions: Decisions) -> None:
        self.decisions = decisions
        self.rows = np.arange(len(decisions.taken))
        self.sizes = np.diff(decisions.starts)
        self.best_entries = decisions.starts[:-1] + decisions.taken

    @property
    def title(self) -> str:
        name, place = self.decisions.name, self.decisions.place
        where = f" at {place}" if place else ""
        return f'Decision "{value_text(name)}"{where}' if name else f"Decision{where}"

    @cached_property
    def entries(self) -> CodedColumn:
        """The option of each entry."""
        offers, starts = self.decisions.options, self.decisions.starts
        listed = column_of(list(chain.from_iterable(offers.values)))
        offsets = np.cumsum([0, *map(len, offers.values)])
        shifts = np.repeat(offsets[offers.codes] - starts[:-1], self.sizes)
        # In the order in which the model offers them, which the longest offer shows best.
        longest = int(np.argmax(np.diff(offsets)))
        leading = listed.codes[offsets[longest] : offsets[longest + 1]].tolist()
        order = list(dict.fromkeys([*leading, *range(len(listed.values))]))
        codes = np.argsort(order)[listed.codes][np.arange(len(shifts)) + shifts]
        return CodedColumn(codes, [listed.values[code] for code in order])

    @cached_property
    def labels(self) -> list[str]:
        options = self.entries.values
        uses = Counter(map(value_text, options))
        return [value_text(each, inside=uses[value_text(each)] > 1) for each in options]

    @cached_property
    def taken(self) -> RowIndices:
        """For each row, the index of its best option's label."""
        return np.take(self.entries.codes, self.best_entries)

    @cached_property
    def costs(self) -> NDArray[np.float64]:
        """For each entry, what the seat loses by taking it once and playing best afterwards."""
        worth = self.decisions.worth
        with np.errstate(invalid="ignore"):
            gaps = np.abs(worth - np.repeat(worth[self.best_entries], self.sizes))
        return np.where(self.decisions.is_best, 0.0, np.where(np.isnan(gaps), np.inf, gaps))

    @cached_property
    def options(self) -> list[OptionFigures]:
        is_best, count = self.decisions.is_best, len(self.labels)
        row_of = np.repeat(self.rows, self.sizes)
        has_rival = self.sizes[row_of] > 1
        is_alone = is_best & (np.bincount(row_of, is_best) == 1)[row_of]
        visits = self.decisions.visits[row_of]
        # Situations that an endless game keeps meeting outweigh all others.
        visits = np.isinf(visits) * 1.0 if np.isinf(visits).any() else visits
        is_mistake = ~is_best & (visits > 0)

        def total(where: NDArray[np.bool_], weights: Any = None) -> list[Any]:
            where = where & has_rival
            weights = None if weights is None else weights[where]
            return list(np.bincount(self.entries.codes[where], weights, count).tolist())

        offered, best, alone = total(has_rival), total(is_best), total(is_alone)
        met_best, met_worse = total(is_best, visits), total(is_mistake, visits)
        lost = total(is_mistake, visits * np.where(is_mistake, self.costs, 0.0))
        least, worst = np.full(count, np.inf), np.zeros(count)
        np.minimum.at(least, self.entries.codes[has_rival], self.costs[has_rival])
        np.maximum.at(worst, self.entries.codes, self.costs)
        return [
            OptionFigures(
                option,
                self.labels[i],
                offered[i],
                best[i],
                alone[i],
                met_best[i] / met if (met := met_best[i] + met_worse[i]) else None,
                lost[i] / met_worse[i] if met_worse[i] else None,
                float(least[i]),
                float(worst[i]),
            )
            for i, option in enumerate(self.entries.values)
            if offered[i]
        ]

    @cached_property
    def variables(self) -> dict[str, CodedColumn]:
        """Each part of a variable that differs between rows; likewise the seat and the offer."""
        players = self.decisions.players
        seats, codes = np.unique(players, return_inverse=True)
        wholes = {**self.decisions.variables, SEAT: CodedColumn(codes, seats.tolist())}
        found = dict(chain.from_iterable(split(*each) for each in wholes.items()))
        # What the options were made from is no part of the state, unless it is read again.
        offers = self.decisions.options
        if not determines(groups(list(found.values()), self.rows), offers.codes):
            ordered = column_of(offers.values)
            found[OFFER] = CodedColumn(ordered.codes[offers.codes], ordered.values)
        return found

    @cached_property
    def columns(self) -> dict[str, CodedColumn]:
        """The variables, less those that another one determines. A list never hides a number."""
        kept = dict(self.variables)
        for name in reversed(self.variables):
            able = self._plain if name in self._plain else kept
            others = (
                column.codes for each, column in kept.items() if each != name and each in able
            )
            is_determined = any(determines(each, kept[name].codes) for each in others)
            if is_determined and name not in (self.deciders or ()):
                del kept[name]
        return kept

    @cached_property
    def deciders(self) -> tuple[str, ...] | None:
        """Up to two variables that are all that a player needs to look at, if there are such."""
        for names, count in product((self._plain, list(self.variables)), range(3)):
            tried = combinations(names[:_MOST_COLUMNS_TO_PAIR] if count == 2 else names, count)
            if found := [each for each in tried if self.decide(each)]:
                return min(found, key=self._breadth)
        return None

    @cached_property
    def _plain(self) -> list[str]:
        return [
            name
            for name, column in self.variables.items()
            if not any(
                isinstance(each, list | tuple | set | dict | HiddenPile) for each in column.values
            )
        ]

    def decide(self, names: tuple[str, ...]) -> bool:
        """Whether rows that agree in these variables always have a best option in common."""
        # Most variables fail on a sample of the rows already.
        sample = np.unique(np.random.default_rng(0).integers(len(self.rows), size=_TRIAL_ROWS))
        return all((self.common_best(names, rows) >= 0).all() for rows in (sample, self.rows))

    def common_best(self, names: tuple[str, ...], rows: RowIndices) -> RowIndices:
        """For each row, an option that is best in all the rows that agree with it, or else -1."""
        group = groups([self.variables[name] for name in names], rows)
        members = np.bincount(group)
        entries, places = self.entries_of(rows)
        is_best = self.decisions.is_best[entries]
        entries, places, count = entries[is_best], places[is_best], len(self.labels)
        pairs, which, votes = np.unique(
            group[places] * count + self.entries.codes[entries],
            return_inverse=True,
            return_counts=True,
        )
        takers = np.bincount(which, entries == self.best_entries[rows][places])
        is_shared = votes >= members[pairs // count]
        # Of several, the one that best play takes most often is written last.
        pairs = pairs[is_shared][np.argsort(takers[is_shared], kind="stable")]
        common = np.full(len(members), -1)
        common[pairs // count] = pairs % count
        return common[group]

    def entries_of(self, rows: RowIndices) -> tuple[RowIndices, RowIndices]:
        """The entries of these rows, and for each the place of its row among them."""
        sizes = self.sizes[rows]
        places = np.repeat(np.arange(len(rows)), sizes)
        shifts = self.decisions.starts[rows] - (np.cumsum(sizes) - sizes)
        return np.arange(len(places)) + shifts[places], places

    def commonest(self, most: int, among: RowIndices | None = None) -> RowIndices:
        """The rows that best play meets most often."""
        rows = self.rows if among is None else among
        visits = self.decisions.visits[rows]
        if len(rows) > most:
            keep = np.sort(np.argpartition(-visits, most)[:most])
            rows, visits = rows[keep], visits[keep]
        return rows[np.argsort(-visits, kind="stable")]

    def in_order(self) -> RowIndices:
        keys = [column.codes for column in reversed(self.columns.values())]
        return np.lexsort(keys) if keys else self.rows

    def _breadth(self, names: tuple[str, ...]) -> int:
        return int(np.prod([len(self.variables[name].values) for name in names]))
