"""Counts equal records natively, in one pass.

Most metrics take few values. NumPy needs several passes over each, and a sort where trials return
different keys, which for a small model costs more than its trials do.
"""

import numpy as np

from oddsmith.compiler.contract import TrialRecords
from oddsmith.compiler.runtime.primitives import raw, word_of
from oddsmith.compiler.runtime.raw import STIR, FloatPtr, IndexPtr, WordPtr
from oddsmith.engines.arrays import Words

_BITS = 14
_MOST_DISTINCT = 1 << _BITS - 2
_FEWEST_RECORDS = 2048
_WORTH_COMPILING = 0.05  # Seconds, spent on counting without it.


class NativeCounter:
    """The counts are the same without it, so it is only compiled once it would have paid."""

    def __init__(self) -> None:
        self.seconds_without = 0.0

    def count(self, records: TrialRecords) -> tuple[TrialRecords, Words] | None:
        """Each distinct record in order of appearance, and its count. None if there are many."""
        if self.seconds_without < _WORTH_COMPILING or len(records.keys) < _FEWEST_RECORDS:
            return None
        from oddsmith.compiler.kernels import run_kernel

        slots, rows = np.zeros(1 << _BITS, np.int32), np.empty((_MOST_DISTINCT + 1, 3), np.int64)
        found = run_kernel(_count, records.keys, records.figures, len(records.keys), slots, rows)
        if not found:
            return None
        keys, figures, counts = rows[1 : found + 1].T
        return TrialRecords(keys, figures.view(np.float64), np.array([found])), counts


def _count(keys: WordPtr, figures: FloatPtr, size: int, slots: IndexPtr, rows: WordPtr) -> int:
    """An open-addressed table, whose slots point to rows of a key, a figure and a count."""
    found = position = 0
    while position < size:
        key, figure = keys[position], word_of(figures[position] + 0.0)
        mixed = raw("add", raw("mul", key, STIR), raw("xor", figure, raw("lshr", figure, 32)))
        slot = raw("lshr", raw("mul", mixed, STIR), 64 - _BITS)
        while (row := slots[slot]) and (rows[row] != key or rows[row + 1] != figure):
            slot = slot + 1 & (1 << _BITS) - 1
        if not row:
            if found == _MOST_DISTINCT:
                return 0
            found += 1
            row = slots[slot] = 3 * found
            rows[row], rows[row + 1], rows[row + 2] = key, figure, 0
        rows[row + 2] += 1
        position += 1
    return found


COUNTER = NativeCounter()
