"""`iter`, `next`, `zip`, `enumerate`, `map` and the other builtins of iteration.

Most are generators, which are inlined into the one loop that consumes them. An iterator that has to
be stepped by hand is an object: a `Cursor` over a container, or a `Coroutine` for a generator. A
container that has `_at` can be read by position.
"""

from collections.abc import Generator, Iterator
from functools import partial
from operator import index
from types import GeneratorType
from typing import Any

from oddsmith.compiler.runtime.primitives import (
    Absent,
    by_type,
    drive,
    has_method,
    is_fixed,
    is_generator,
    is_pure,
    lasting,
    may_catch,
    new_tuple,
    outlined,
    refuse,
    stored_fields,
    suspend,
)
from oddsmith.compiler.runtime.sequences import push


@by_type
def _check_size(source: Any, size: int) -> None:
    """Of Python's containers, only a list may change its size while it is iterated over."""
    is_container = has_method(source, "_at") or isinstance(source, set)
    if is_container and not isinstance(source, list | tuple | range | str) and len(source) != size:
        raise RuntimeError


class Cursor:
    """An iterator over anything that has `_at`."""

    def __init__(self, source: Any) -> None:
        self.source, self.position, self.size = source, 0, len(source)

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        if self.position >= 0:
            _check_size(self.source, self.size)
        if not 0 <= self.position < len(self.source):
            self.position = -1
            raise StopIteration
        self.position += 1
        return self.source._at(self.position - 1)


class Coroutine:
    """A generator as an object that can be resumed: see `ir/coroutines.py`."""

    _stands_for = GeneratorType
    source: Any
    value: Any
    sent: Any
    returned: Any
    is_over: bool
    position: int

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        if _advance_or_end(self):
            returned, self.returned = self.returned, None
            if returned is None:
                raise StopIteration
            raise StopIteration(returned)
        return self.value

    def send(self, value: Any) -> Any:
        if value is not None and not (self.position or self.is_over):
            raise TypeError
        self.sent = value
        return self.__next__()

    def close(self) -> None:
        if may_catch(self.source):
            refuse("closing a generator with `try` or `yield from`", "leave it unfinished")
        self.is_over = True


def _advance_or_end(coroutine: Coroutine) -> bool:
    """Advance it by one item, and say whether it ended instead."""
    if not coroutine.is_over:
        # Reading the layout has this lowered again if type inference merges two generators' types.
        stored_fields(coroutine)
        _resume(coroutine)
    return coroutine.is_over


@outlined
def _resume(coroutine: Coroutine) -> None:
    """Run the generator to its next `yield`, or to its end."""
    coroutine.returned = drive(coroutine.source, partial(_hand_over, coroutine))
    coroutine.is_over = True


def _hand_over(coroutine: Coroutine, value: Any) -> Any:
    coroutine.value = value
    suspend(coroutine)
    sent, coroutine.sent = coroutine.sent, None
    return sent


def delegated(coroutine: Coroutine) -> Generator[Any, Any, Any]:
    """`yield from` a generator that keeps its place."""
    while True:
        if _advance_or_end(coroutine):
            returned, coroutine.returned = coroutine.returned, None
            return returned
        coroutine.sent = yield coroutine.value


def drain(iterator: Any) -> Iterator[Any]:
    """A generator over an object that has `__next__`."""
    while True:
        try:
            value = iterator.__next__()
        except StopIteration:
            return
        yield value


def by_index(source: Any) -> Iterator[Any]:
    """How Python iterates over an object that has only `__getitem__`."""
    position = 0
    while True:
        try:
            value = source[position]
        except IndexError:
            return
        yield value
        position += 1


@by_type
def iterator_of(source: Any, sentinel: Any = Absent) -> Any:
    if sentinel is not Absent:
        return _until(source, sentinel)
    if is_generator(source):
        return source
    if has_method(source, "_at"):
        return Cursor(source)
    return source.__iter__() if has_method(source, "__iter__") else by_index(source)


def _until(produce: Any, sentinel: Any) -> Iterator[Any]:
    while (value := produce()) != sentinel:
        yield value


@by_type
def next_of(iterator: Any, default: Any = Absent) -> Any:
    if not (is_generator(iterator) or has_method(iterator, "__next__")):
        raise TypeError
    if default is Absent and not is_generator(iterator):
        return iterator.__next__()
    for value in iterator if is_generator(iterator) else drain(iterator):
        return value
    if default is Absent:
        raise StopIteration
    return default


def numbered(iterable: Any, start: int = 0) -> Iterator[Any]:
    number = index(start)
    for value in iterable:
        yield number, value
        number += 1


@by_type
def reversed_of(source: Any) -> Any:
    if has_method(source, "__reversed__"):
        return source.__reversed__()
    if not (has_method(source, "_at") or has_method(source, "__getitem__")):
        raise TypeError
    return _backwards(source, len(source))


def _backwards(source: Any, position: int) -> Iterator[Any]:
    size = position
    while 0 < position <= len(source):
        position -= 1
        yield source._at(position) if has_method(source, "_at") else source[position]
        _check_size(source, size)


def zipped(*sources: Any, strict: bool = False) -> Any:
    if strict:
        if any(is_generator(source) for source in sources):
            refuse("a strict zip of generators", "wrap them in list()")
        return _with_length_check(zipped(*sources), sources)
    if not is_fixed(sources):
        return _transposed([iter(source) for source in sources])
    if len(sources) == 0:
        return iter(())
    if len(sources) == 1:
        return ((value,) for value in sources[0])
    if len(sources) == 2:
        return _pairs(sources[0], sources[1])
    return ((*front, last) for front, last in _pairs(zipped(*sources[:-1]), sources[-1]))


def _with_length_check(rows: Any, sources: Any) -> Iterator[Any]:
    yield from rows
    for source in sources:
        if len(source) != len(sources[0]):
            raise ValueError


def _transposed(iterators: list[Any]) -> Iterator[Any]:
    while iterators:
        row = new_tuple(len(iterators))
        for iterator in iterators:
            try:
                push(row, iterator.__next__())
            except StopIteration:
                return
        yield row


@by_type
def _indexable(source: Any) -> Any:
    """`source` as something to index. It is run ahead only where that cannot be noticed."""
    if has_method(source, "_at"):
        return source
    if not is_pure(source):
        refuse("stepping through two generators at once", "wrap one of them in list()")
    return list(source)


@by_type
def _pairs(first: Any, second: Any) -> Iterator[Any]:
    """`zip` of two.

    Only one generator can drive a loop, so the other side is indexed or stepped.
    """
    position = 0
    if is_generator(second) and not has_method(first, "_at"):
        yield from _pairs(first, lasting(second))
    elif has_method(second, "__next__"):
        for left in first:
            try:
                right = second.__next__()
            except StopIteration:
                return
            yield left, right
    elif has_method(first, "_at") and not has_method(second, "_at"):
        if size := len(first):
            left = first._at(position)
            for right in second:
                yield left, right
                position += 1
                _check_size(first, size)
                if position >= len(first):
                    return
                left = first._at(position)
    else:
        indexed = _indexable(second)
        size = len(indexed)
        for left in first:
            _check_size(second, size)
            if position >= len(indexed):
                return
            yield left, indexed._at(position)
            position += 1


def mapped(function: Any, *sources: Any) -> Any:
    if is_fixed(sources) and len(sources) == 1:
        return (function(value) for value in sources[0])
    return (function(*row) for row in zipped(*sources))


def filtered(test: Any, source: Any) -> Any:
    return (value for value in source if (value if test is None else test(value)))
