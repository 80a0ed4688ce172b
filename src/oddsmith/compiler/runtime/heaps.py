"""`heapq` and `bisect`. The sifting is CPython's, so a heap ends up in the same order."""

from typing import Any


def _rise(heap: list[Any], top: int, position: int, value: Any) -> None:
    while position > top and value < heap[parent := position - 1 >> 1]:
        heap[position] = heap[parent]
        position = parent
    heap[position] = value


def _settle(heap: list[Any], top: int, value: Any) -> None:
    """Move the gap at `top` down to a leaf, and let `value` rise from there."""
    position = top
    while (child := 2 * position + 1) < len(heap):
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[position] = heap[child]
        position = child
    _rise(heap, top, position, value)


def heappush(heap: list[Any], value: Any) -> None:
    list.append(heap, value)
    _rise(heap, 0, len(heap) - 1, value)


def heappop(heap: list[Any]) -> Any:
    last = list.pop(heap)
    return heapreplace(heap, last) if heap else last


def heapreplace(heap: list[Any], value: Any) -> Any:
    first = heap[0]
    _settle(heap, 0, value)
    return first


def heappushpop(heap: list[Any], value: Any) -> Any:
    return heapreplace(heap, value) if heap and heap[0] < value else value


def heapify(heap: list[Any]) -> None:
    for top in reversed(range(len(heap) // 2)):
        _settle(heap, top, heap[top])


def nsmallest(n: int, iterable: Any, key: Any = None) -> list[Any]:
    return sorted(iterable, key=key)[:n] if n > 0 else []


def nlargest(n: int, iterable: Any, key: Any = None) -> list[Any]:
    return sorted(iterable, key=key, reverse=True)[:n] if n > 0 else []


def _boundary(items: Any, low: int, high: int | None, key: Any, is_before: Any) -> int:
    if low < 0:
        raise ValueError
    end = len(items) if high is None else high
    while low < end:
        middle = low + end >> 1
        if is_before(items[middle] if key is None else key(items[middle])):
            low = middle + 1
        else:
            end = middle
    return low


def bisect_left(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
    return _boundary(a, lo, hi, key, lambda value: value < x)


def bisect_right(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
    return _boundary(a, lo, hi, key, lambda value: not x < value)


def insort_left(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> None:
    a.insert(bisect_left(a, x if key is None else key(x), lo, hi, key=key), x)


def insort_right(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> None:
    a.insert(bisect_right(a, x if key is None else key(x), lo, hi, key=key), x)
