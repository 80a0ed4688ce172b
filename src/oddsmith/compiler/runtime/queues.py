"""`collections.deque`, as a list whose front can be dropped in constant time."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from oddsmith.compiler.runtime.primitives import drop_front, item, length, new
from oddsmith.compiler.runtime.sequences import position_in


def deque_of(iterable: Any = (), maxlen: int | None = None) -> Any:
    if maxlen is not None and maxlen < 0:
        raise ValueError
    made = new(deque)
    made._items, made.maxlen = [], maxlen
    made.extend(iterable)
    return made


class Deque:
    _items: list[Any]
    maxlen: int | None

    def __len__(self) -> int:
        return length(self._items)

    def _at(self, position: int) -> Any:
        return item(self._items, position)

    def __iter__(self) -> Iterator[Any]:
        size = len(self)
        for value in self._items:
            yield value
            if len(self) != size:
                raise RuntimeError

    def _overflows(self) -> bool:
        return self.maxlen is not None and len(self) > self.maxlen

    def append(self, value: Any) -> None:
        self._items.append(value)
        if self._overflows():
            drop_front(self._items)

    def appendleft(self, value: Any) -> None:
        self._items.insert(0, value)
        if self._overflows():
            self._items.pop()

    def extend(self, source: Any) -> None:
        if self.maxlen is None or isinstance(source, list | tuple | deque):
            self._items.extend(source._items if isinstance(source, deque) else source)  # type: ignore[attr-defined]
            while self._overflows():
                drop_front(self._items)
            return
        for value in source:
            self.append(value)

    def __iadd__(self, source: Any) -> Any:
        self.extend(source)
        return self

    def __add__(self, other: Any) -> Any:
        return self.copy().__iadd__(other) if isinstance(other, deque) else NotImplemented

    def extendleft(self, source: Any) -> None:
        for value in list(source) if isinstance(source, deque) else source:
            self.appendleft(value)

    def pop(self) -> Any:
        return self._items.pop()

    def popleft(self) -> Any:
        return self._items.pop(0)

    def insert(self, where: int, value: Any) -> None:
        if len(self) == self.maxlen:
            raise IndexError
        self._items.insert(where, value)

    def rotate(self, steps: int = 1) -> None:
        if self._items:
            cut = -steps % len(self)
            self._items = self._items[cut:] + self._items[:cut]

    def __getitem__(self, where: int) -> Any:
        return item(self._items, position_in(len(self), where))

    def __setitem__(self, where: int, value: Any) -> None:
        self._items[position_in(len(self), where)] = value

    def __delitem__(self, where: int) -> None:
        del self._items[position_in(len(self), where)]

    def __contains__(self, value: Any) -> bool:
        return value in self._items

    def count(self, value: Any) -> int:
        return self._items.count(value)

    def index(self, value: Any, *bounds: int) -> int:
        return self._items.index(value, *bounds)

    def remove(self, value: Any) -> None:
        self._items.remove(value)

    def reverse(self) -> None:
        self._items.reverse()

    def clear(self) -> None:
        self._items.clear()

    def copy(self) -> Any:
        return deque_of(self._items, self.maxlen)

    def __eq__(self, other: Any) -> Any:
        return self._items == other._items if isinstance(other, deque) else NotImplemented  # type: ignore[attr-defined]
