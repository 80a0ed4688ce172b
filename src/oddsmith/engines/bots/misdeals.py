"""Counts the searches that found no deal to fit what their seat had seen, and warns of many."""

import threading

from oddsmith.notes import Note, warning

_TOO_MANY = 0.01


class Misdeals:
    """Shared by all the runners of one compiled game."""

    def __init__(self) -> None:
        self._lock, self._searches, self._failures = threading.Lock(), 0, 0

    def count(self, searches: int, failures: int) -> None:
        with self._lock:
            self._searches += searches
            self._failures += failures

    @property
    def warnings(self) -> frozenset[Note]:
        """Its text has no figures, so that the points of a sweep can share one warning."""
        if self._failures <= _TOO_MANY * self._searches:
            return frozenset()
        fact = (
            "at some decisions `search` could not think of a deal that agrees with all that its "
            "seat had seen, so it moved without searching."
        )
        return frozenset([warning("no_deal_found", fact, "`learned` needs no such deals.")])
