"""The functions of `itertools`, mostly as generators that are inlined into their loop."""

from collections.abc import Iterator
from typing import Any

from oddsmith.compiler.runtime.primitives import (
    Absent,
    is_constant,
    is_fixed,
    is_generator,
    is_pure,
    refuse,
)

_LONGEST_IN_REGISTERS = 8


class CountIterator:
    def __init__(self, start: Any = 0, step: Any = 1) -> None:
        self.upcoming, self.step = start, step

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        value = self.upcoming
        self.upcoming = value + self.step
        return value


class CycleIterator:
    def __init__(self, source: Any) -> None:
        # A list is read as it is on the first time round, as Python does.
        self.source = source if isinstance(source, list) else _early(source)
        self.position, self.lapped = 0, False
        self.seen: list[Any] = []

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        if not self.lapped and self.position < len(self.source):
            self.seen.append(self.source[self.position])
        elif not self.seen:
            raise StopIteration
        elif self.position >= len(self.seen):
            self.position, self.lapped = 0, True
        self.position += 1
        return self.seen[self.position - 1]


def _early(source: Any) -> list[Any]:
    """All the items now.

    It is refused if running ahead could change the order of draws or effects.
    """
    if not is_pure(source):
        refuse("running a generator ahead", "wrap it in list()")
    return list(source)


def repeat(value: Any, times: int | None = None) -> Iterator[Any]:
    made = 0
    while times is None or made < times:
        yield value
        made += 1


def chain(*sources: Any) -> Iterator[Any]:
    if is_fixed(sources) and len(sources) > 1:
        yield from sources[0]
        yield from chain(*sources[1:])
    else:
        yield from from_iterable(sources)


def from_iterable(sources: Any) -> Iterator[Any]:
    for source in sources:
        yield from source


def accumulate(iterable: Any, func: Any = None, *, initial: Any = None) -> Iterator[Any]:
    started = initial is not None
    if initial is not None:
        running = initial
        yield running
    for value in iterable:
        if started:
            running = running + value if func is None else func(running, value)
        else:
            running, started = value, True
        yield running


def pairwise(source: Any) -> Iterator[Any]:
    started = False
    for value in source:
        if started:
            yield previous, value  # type: ignore[has-type]  # noqa: F821
        previous, started = value, True  # noqa: F841


def batched(iterable: Any, n: int, *, strict: bool = False) -> Any:
    if n < 1:
        raise ValueError
    return _batches(iterable, n, strict)


def _batches(source: Any, size: int, strict: bool) -> Iterator[Any]:
    batch = []
    for value in source:
        batch.append(value)
        if len(batch) == size:
            yield tuple(batch)
            batch.clear()
    if batch:
        if strict:
            raise ValueError
        yield tuple(batch)


def islice(source: Any, *bounds: Any) -> Iterator[Any]:
    window = slice(*bounds)
    wanted, step, position = window.start or 0, 1 if window.step is None else window.step, 0
    if wanted < 0 or step < 1 or (window.stop or 0) < 0:
        raise ValueError
    end = None if window.stop is None else max(wanted, window.stop)
    if end != 0:
        for value in source:
            if position == wanted and (window.stop is None or position < window.stop):
                yield value
                wanted += step
            position += 1
            if position == end:
                return


def takewhile(test: Any, source: Any) -> Iterator[Any]:
    for value in source:
        if not test(value):
            return
        yield value


def dropwhile(test: Any, source: Any) -> Iterator[Any]:
    dropping = True
    for value in source:
        dropping = dropping and bool(test(value))
        if not dropping:
            yield value


def filterfalse(test: Any, source: Any) -> Any:
    return (value for value in source if not (value if test is None else test(value)))


def compress(data: Any, selectors: Any) -> Any:
    return (value for value, selected in zip(data, selectors) if selected)


def starmap(function: Any, rows: Any) -> Any:
    return (function(*row) for row in rows)


def zip_longest(*sources: Any, fillvalue: Any = None) -> Iterator[Any]:
    columns = [_early(source) for source in sources]
    for position in range(max([len(column) for column in columns], default=0)):
        row = [column[position] if position < len(column) else fillvalue for column in columns]
        yield _picked(row, range(len(row)), len(sources))


def groupby(iterable: Any, key: Any = None) -> Iterator[Any]:
    values = _early(iterable)
    keys = _early(value if key is None else key(value) for value in values)
    start = 0
    while start < len(values):
        stop = start + 1
        while stop < len(values) and keys[stop] == keys[start]:
            stop += 1
        group = values[start:stop]
        yield keys[start], iter(group)
        group.clear()  # As in Python, a group is spent once the next is asked for.
        start = stop


def _picked(pool: Any, places: Any, count: int) -> Any:
    """A tuple of the items at the first `count` places, in registers if that can be done."""
    if not (is_constant(count) and count <= _LONGEST_IN_REGISTERS):
        return tuple(pool[places[position]] for position in range(count))
    return (*_picked(pool, places, count - 1), pool[places[count - 1]]) if count > 0 else ()


def combinations(iterable: Any, r: int) -> Any:
    return _rising(list(iterable), _size(r), 1)


def combinations_with_replacement(iterable: Any, r: int) -> Any:
    return _rising(list(iterable), _size(r), 0)


def _size(count: int) -> int:
    if count < 0:
        raise ValueError
    return count


def _rising(pool: list[Any], count: int, gap: int) -> Iterator[Any]:
    """Combinations in lexicographic order: each place is at least `gap` past the one before."""
    places = [gap * position for position in range(count)]
    moving = -1 if count and places[-1] >= len(pool) else count
    while moving >= 0:
        yield _picked(pool, places, count)
        moving = count - 1
        while moving >= 0 and places[moving] == len(pool) - 1 - gap * (count - 1 - moving):
            moving -= 1
        if moving >= 0:
            places[moving] += 1
            for position in range(moving + 1, count):
                places[position] = places[position - 1] + gap


def permutations(iterable: Any, r: int | None = None) -> Any:
    pool = list(iterable)
    return _orders(pool, len(pool) if r is None else _size(r))


def _orders(pool: list[Any], count: int) -> Iterator[Any]:
    """Permutations in lexicographic order, by the next-permutation algorithm."""
    places = list(range(len(pool)))
    while count <= len(pool):
        yield _picked(pool, places, count)
        places[count:] = places[count:][::-1]
        pivot = len(places) - 2
        while pivot >= 0 and places[pivot] > places[pivot + 1]:
            pivot -= 1
        if pivot < 0:
            return
        other = len(places) - 1
        while places[other] < places[pivot]:
            other -= 1
        places[pivot], places[other] = places[other], places[pivot]
        places[pivot + 1 :] = places[:pivot:-1]


def product(*sources: Any, repeat: Any = Absent) -> Any:
    if repeat is Absent and is_fixed(sources):
        pools: Any = ()
        for source in sources:
            pools = (*pools, list(source))
        return _nested(pools)
    times = 1 if repeat is Absent else _size(repeat)
    if is_fixed(sources) and len(sources) == 1 and is_generator(sources[0]):
        return _odometer([list(sources[0])] * times, times)
    return _odometer([list(source) for source in sources] * times, len(sources) * times)


def _nested(pools: Any) -> Iterator[Any]:
    if not pools:
        yield ()
    else:
        for front in _nested(pools[:-1]):
            for last in pools[-1]:
                yield (*front, last)


def _odometer(pools: list[list[Any]], count: int) -> Iterator[Any]:
    """A Cartesian product, counted like the digits of a number."""
    places = [0] * count
    moving = count if all(pools) else -1
    while moving >= 0:
        row = [pool[place] for pool, place in zip(pools, places)]
        yield _picked(row, range(count), count)
        moving = count - 1
        while moving >= 0 and places[moving] == len(pools[moving]) - 1:
            places[moving] = 0
            moving -= 1
        if moving >= 0:
            places[moving] += 1
