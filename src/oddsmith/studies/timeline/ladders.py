"""Ladders: fields that a player climbs, such as a level or a rank. Each rung is a milestone."""

import math
import re
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np

from oddsmith.compiler.contract import FigureKind
from oddsmith.engines.arrays import Floats, Words
from oddsmith.engines.sample.log_tables import LogColumn, LogTable, at_rows

MOST_RUNGS = 1000
_RUNGS_IN_PILOT, _MOST_IF_UNNAMED = 250, 60
_PROGRESS = {
    *("level", "lvl", "rank", "tier", "stage", "chapter", "zone", "floor", "league", "era", "age"),
    *("act", "world", "wave", "prestige", "division", "belt", "title", "hall", "townhall"),
}
_TALLIES = {"deaths", "kills", "wins", "losses", "count", "fights", "sessions", "games", "total"}


@dataclass(frozen=True)
class Ladder:
    """Rung 0 is where players start, and is no milestone."""

    field: str
    base: float = 0.0
    stride: float = 1.0
    order: tuple[str, ...] = ()  # For a field of words.
    passes: bool = True  # Whoever is on a rung has reached all those below it.

    @property
    def is_named(self) -> bool:
        return is_progress(self.field)

    def value(self, rung: int) -> str | int:
        return self.order[rung] if self.order else int(self.base + self.stride * rung)

    def heights(self, table: LogTable) -> Floats:
        """The rung of each entry, or NaN."""
        column = table.columns.get(self.field)
        if column is None or bool(column.labels) != bool(self.order):
            return np.full(table.rows, np.nan)
        if not self.order:
            return np.floor((column.values - self.base) / self.stride)
        rungs = [self.order.index(it) if it in self.order else np.nan for it in column.labels]
        return at_rows(
            np.array(rungs, float), np.nan_to_num(column.values, nan=-1).astype(np.int64)
        )

    def first_rows(self, table: LogTable) -> Words:
        """For each rung and trial, the row at which it is reached, or -1. None reach the last."""
        heights = np.nan_to_num(self.heights(table), nan=-1).clip(-1, MOST_RUNGS).astype(np.int64)
        rungs = np.arange(heights.max(initial=0) + 2)
        if not self.passes:
            return np.array([table.first(heights == each) for each in rungs])
        # Each trial is lifted above the one before, so that one search serves them all.
        lift = len(rungs) + 1
        highest = np.maximum.accumulate(table.trial * lift + heights)
        rows = highest.searchsorted(np.arange(len(table.lengths)) * lift + rungs[:, None])
        return np.where(rows < table.starts + table.lengths, rows, -1)


def is_progress(name: str) -> bool:
    """By its name, as `level`, `hero_rank` and `levels.mine` are, and `level_xp` is not."""
    words = [_words(part)[-1:] for part in name.split(".") if not part.isdecimal()]
    return any(word in _PROGRESS or word[:-1] in _PROGRESS for each in words for word in each)


def ladder_of(name: str, table: LogTable) -> Ladder | None:
    """A field with another name counts if it only ever rises, in small whole steps."""
    column = table.columns[name]
    if column.labels:
        return _of_words(name, column, table)
    values = table.carried(column.values)
    known, changes = values[~np.isnan(values)], np.nan_to_num(table.changes(values))
    if column.kinds <= {FigureKind.BOOL} or changes.sum() < 0:
        return None
    firsts = table.first(~np.isnan(values))
    base = math.floor(values[firsts[firsts >= 0]].min())
    height = known.max() - base
    if is_progress(name):
        stride = 10 ** max(0, math.ceil(math.log10(max(height, 1) / _RUNGS_IN_PILOT)))
        # Whoever is on level 2 at the first entry has climbed to it.
        return Ladder(name, (base - (base > 1)) // stride * stride, stride)
    rises = changes[changes > 0]
    is_steady = len(rises) and not (known % 1).any() and changes.min() >= 0
    is_rare = is_steady and np.median(rises) == 1 and len(rises) < 0.8 * table.follows.sum()
    if is_rare and height <= _MOST_IF_UNNAMED and not set(_words(name)) & _TALLIES:
        return Ladder(name, base)
    return None


def _words(name: str) -> list[str]:
    return [each.casefold() for each in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)]


def _of_words(name: str, column: LogColumn, table: LogTable) -> Ladder | None:
    """Ranks have an order if every player meets them in the same one."""
    if not 1 < len(column.labels) <= _MOST_IF_UNNAMED:
        return None
    codes = table.carried(column.values)
    moves = np.flatnonzero((table.changes(codes) != 0) & ~np.isnan(codes))
    before: dict[str, set[str]] = {each: set() for each in column.labels}
    goes_back = False
    for own in np.split(moves, np.flatnonzero(np.diff(table.trial[moves])) + 1):
        path = dict.fromkeys(column.labels[int(each)] for each in codes[own])
        goes_back |= len(path) < len(own)
        for earlier, later in pairwise(path):
            before[later].add(earlier)
    try:
        order = tuple(TopologicalSorter(before).static_order())
    except CycleError:
        return None
    is_a_line = all(earlier in before[later] for earlier, later in pairwise(order))
    if not is_a_line or (goes_back and not is_progress(name)):
        return None
    return Ladder(name, order=order, passes=not goes_back)
