"""Restores the model's state as loaded, after each trial that changes it.

Small state is compared with a snapshot after every trial. Bulk data is compared at growing
intervals, and if it has changed, the trials since are run again. So no result is kept from a trial
that saw another's changes.
"""

from contextlib import ExitStack
from itertools import chain
from operator import is_
from typing import Any

from oddsmith.engines.cpython.holders import Holder, NamespaceHolder
from oddsmith.engines.cpython.reach import ReachableObjects
from oddsmith.engines.cpython.routing import is_chance

# Looking at an item takes about 30 ns. Data past this many items is nearly always a constant
# table, so it is looked at less and less often, until the first time that it has changed.
_ITEMS_SEEN_EVERY_TRIAL = 1000
_LONGEST_GAP = 256


class LoadedState:
    def __init__(self, reach: ReachableObjects) -> None:
        small: list[Holder] = []
        bulk: list[Holder] = []
        items_left = _ITEMS_SEEN_EVERY_TRIAL
        for holder in reach.holders:
            size = holder.size()
            if size <= items_left or isinstance(holder, NamespaceHolder):
                small.append(holder)
                items_left -= size
            else:
                bulk.append(holder)
        self._small, self._bulk = _Snapshot(small), _Snapshot(bulk)
        self._has_bulk = bool(bulk)
        self._bulk_changes = self._was_late = False
        self._trials = self._unseen_trials = 0
        self._iterators, self._caches = reach.iterators, reach.caches
        # Remembering a calculation changes no result, and clearing it can cost a lot.
        self._caches_of_chance = [cache for cache in reach.caches if _may_draw(cache)]

    def restore(self) -> list[str]:
        """After a trial. Gives the names of what had changed."""
        for iterator in self._iterators:
            iterator.rewind()
        names = self._small.restore()
        if self._has_bulk:
            self._trials += 1
            self._unseen_trials += 1
            if self._bulk_changes or self._unseen_trials > min(self._trials // 16, _LONGEST_GAP):
                names += self._restore_bulk()
        for cache in self._caches if names else self._caches_of_chance:
            cache.cache_clear()
        return names

    def was_restored_late(self) -> bool:
        """Whether a trial since the last call may have seen another's change. Run them again."""
        if self._unseen_trials and self._restore_bulk():
            for cache in self._caches:
                cache.cache_clear()
            self._was_late = True
        was_late, self._was_late = self._was_late, False
        return was_late

    def _restore_bulk(self) -> list[str]:
        names = self._bulk.restore()
        if names:
            self._bulk_changes = True
            self._was_late |= self._unseen_trials > 1
        self._unseen_trials = 0
        return names


class _Snapshot:
    def __init__(self, holders: list[Holder]) -> None:
        self._saved = [(holder, holder.read()) for holder in holders]
        self._views = [view for holder in holders for view in holder.views]
        self._sizes = list(map(len, self._views))
        self._contents = list(chain.from_iterable(self._views))
        self._viewless = [(holder, saved) for holder, saved in self._saved if not holder.views]

    def restore(self) -> list[str]:
        names: list[str] = []
        if self._is_intact():
            return names
        for holder, saved in self._saved:
            if holder.differs(saved):
                names += holder.changed_names(saved)
                holder.write(saved)
        # A variable that was deleted and put back has moved to the end of its dict.
        self._contents = list(chain.from_iterable(self._views))
        return names

    def _is_intact(self) -> bool:
        for holder, saved in self._viewless:
            if holder.differs(saved):
                return False
        return list(map(len, self._views)) == self._sizes and all(
            map(is_, chain.from_iterable(self._views), self._contents)
        )


def _may_draw(function: Any) -> bool:
    found = []

    def look(value: Any) -> Any:
        found.append(is_chance(value))
        return value

    with ExitStack() as stack:
        ReachableObjects(look, stack).add(function, "")
    return any(found)
