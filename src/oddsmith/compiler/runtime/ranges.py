"""`range` and `slice`, which are structs of three values in registers."""

from collections.abc import Iterator
from operator import index
from typing import Any

from oddsmith.compiler.runtime.primitives import (
    has_method,
    is_constant,
    pack,
    poll,
    polls_itself,
    raw,
)
from oddsmith.compiler.runtime.sequences import position_in, span

_SHORT = 7


def range_of(start: Any, stop: Any = None, step: Any = 1, /) -> Any:
    if stop is None:
        return pack(range, 0, index(start), 1)
    if step == 0:
        raise ValueError
    return pack(range, index(start), index(stop), index(step))


def slice_of(start: Any, *others: Any) -> Any:
    if not others:
        return pack(slice, None, start, None)
    return pack(slice, start, others[0], others[1] if len(others) > 1 else None)


class Range:
    start: int
    stop: int
    step: int

    def __len__(self) -> int:
        if self.step == 1:
            return max(0, self.stop - self.start)
        if self.step > 0:
            return max(0, (self.stop - self.start - 1) // self.step + 1)
        return max(0, (self.start - self.stop - 1) // -self.step + 1)

    def _at(self, position: int) -> int:
        return raw("add", self.start, raw("mul", position, self.step))

    @polls_itself
    def __iter__(self) -> Iterator[int]:
        counting = is_constant(self.step) and self.step == 1
        position, stop = (self.start, self.stop) if counting else (0, len(self))
        while position < stop:
            # A loop that LLVM can tell is short then has no way out but its end, and is unrolled.
            poll(bool(raw("ult", _SHORT, position)))
            yield position if counting else self._at(position)
            position = raw("add", position, 1)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            return self._at(position_in(len(self), key))
        first, count, step = span(key, len(self))
        start, step = self.start + first * self.step, step * self.step
        return pack(range, start, start + count * step, step)

    def __contains__(self, value: Any) -> bool:
        if not (isinstance(value, int | float) or has_method(value, "_as_number")):
            return False
        inside = (
            self.start <= value < self.stop if self.step > 0 else self.start >= value > self.stop
        )
        return bool(inside and (value - self.start) % self.step == 0)

    def index(self, value: int) -> int:
        if value not in self:
            raise ValueError
        return int(value - self.start) // self.step

    def count(self, value: int) -> int:
        return int(value in self)

    def __eq__(self, other: Any) -> Any:
        return list(self) == list(other) if isinstance(other, range) else NotImplemented
