"""A symmetry reduction: states that differ only in the order of a list are made one state.

The method is speculation. Each site that adds to a list guesses that its order will never matter,
and snapshots may then sort the list. The list's order word holds the number of that site, its
`reason`, which passes to whatever is made from the list.

The invariant is that any read which depends on the order calls `refute`. The engine then switches
that guess off and starts again, so a wrong guess costs time but never changes the answer.
"""

from collections.abc import Iterator
from typing import Any

from oddsmith.compiler.runtime import (
    counters,
    dicts,
    folds,
    hashing,
    iterators,
    sequences,
    sets,
    sorting,
)
from oddsmith.compiler.runtime.exact.lazy_shuffle import (
    SORTABLE,
    deal,
    face_values,
    identified,
    refute,
    revealed,
)
from oddsmith.compiler.runtime.lists import List, close_gap
from oddsmith.compiler.runtime.numbers import unboxed
from oddsmith.compiler.runtime.primitives import (
    Absent,
    as_kind,
    begin_kinds,
    by_type,
    chooses,
    clone,
    end_kinds,
    fetch,
    get_order,
    guess,
    has_method,
    hides,
    holds_only,
    interchangeable,
    is_fixed,
    is_on_heap,
    is_steady,
    keys_are_read,
    length,
    new_list,
    new_tuple,
    record_keys,
    set_item,
    set_length,
    set_order,
    simplest,
    steady_source,
    unnoticed,
    with_source,
)


@by_type
def observe(items: Any) -> None:
    """Called before a read that depends on the list's order."""
    if is_on_heap(items) and length(items) > 1:
        refute(get_order(items) >> 1)


@by_type
def look(items: Any, position: int) -> Any:
    observe(items)
    held = fetch(items, position)
    return revealed(items, position, held) if hides(items) else held


def move(items: Any, position: int) -> Any:
    observe(items)
    return fetch(items, position)


def copy_into(target: Any, source: Any, start: int, count: int, step: int = 1) -> Any:
    if is_on_heap(source) and start == 0 and count == length(source) and step == 1:
        _mark_unordered(target, get_order(source) >> 1)
    else:
        observe(source)
    size = length(target)
    end = size + count
    while size < end:
        held = fetch(source, start)
        set_item(target, size, identified(source, start, held) if hides(source) else held)
        size += 1
        start += step
    set_length(target, end)
    return target


def duplicate(value: Any) -> Any:
    position = 0
    while hides(value) and position < length(value):
        identified(value, position, fetch(value, position))
        position += 1
    return clone(value)


def _mark_unordered(items: Any, reason: int) -> None:
    """Note that the list's order derives from a guess, so that relying on it refutes that."""
    if reason:
        set_order(items, reason << 1 | get_order(items) & SORTABLE)


def _guess_unordered(items: Any) -> Any:
    """Let snapshots sort the list, unless this site's guess has been switched off."""
    if reason := guess():
        set_order(items, reason << 1 | SORTABLE)
    return items


def _is_sequence(source: Any) -> bool:
    return is_on_heap(source) and isinstance(source, list | tuple)


@unnoticed
@by_type
def in_any_order(source: Any) -> tuple[Any, int]:
    """What `source` yields, and why its order cannot be relied on: a reason, or 0."""
    if _is_sequence(source):
        if not hides(source):
            return face_values(source), get_order(source) >> 1
        if reason := guess():
            return face_values(source), reason
        return [value for value in source], 0  # noqa: C416  (This one turns them up.)
    if has_method(source, "_as_list"):
        return in_any_order(source._as_list())
    if is_steady(source):
        inner, reason = in_any_order(steady_source(source))
        return with_source(source, inner), reason
    if isinstance(source, dict):
        return in_any_order(source._keys)  # type: ignore[attr-defined]
    if isinstance(source, dicts.DictKeys | dicts.DictValues):
        table = source._table
        return in_any_order(table._keys if isinstance(source, dicts.DictKeys) else table._values)
    if isinstance(source, dicts.DictItems):
        keys, reason = in_any_order(source._table._keys)
        return zip(keys, face_values(source._table._values)), reason
    return source, 0


def _as_observed(value: Any) -> Any:
    """A policy shows a player's dice as they fell, so a model with choices keeps them."""
    return value if chooses() else simplest(value)


def push(items: Any, value: Any) -> None:
    sequences.push(_guess_unordered(items), _as_observed(value))


@by_type
def extend(items: Any, source: Any) -> Any:
    _guess_unordered(items)
    if _is_sequence(source):
        return sequences.extend(items, source)
    source, reason = in_any_order(source)
    for value in source:
        sequences.push(items, _as_observed(value))
    _mark_unordered(items, reason)
    return items


def add_in_place(items: Any, source: Any) -> Any:
    """Unlike a new list, this one may be read by the generator that extends it."""
    if sequences.is_numpys(source):
        return NotImplemented
    return sequences.extend(_guess_unordered(items), source)


def extend_in_place(items: Any, source: Any) -> None:
    sequences.extend(_guess_unordered(items), source)


@by_type
def list_of(source: Any = ()) -> Any:
    if _is_sequence(source) or is_fixed(source) or isinstance(source, range):
        return sequences.list_of(source)
    return extend(new_list(sequences.room_for(source)), source)


@by_type
def tuple_of(source: Any = ()) -> Any:
    if isinstance(source, list | tuple | range):
        return sequences.tuple_of(source)
    return extend(new_tuple(sequences.room_for(source)), source)


@by_type
def deal_unseen(hand: Any, deck: Any) -> bool:
    """Move the top card face down, unless that has proved a poor idea. Returns whether it did."""
    if type(hand) is not list or type(deck) is not list or not hides(deck) or chooses():
        return False
    if not (length(deck) and (reason := guess())):
        return False
    held = identified(deck, length(deck) - 1, move(deck, length(deck) - 1))
    deal(held, fetch(deck, 0), reason * (length(deck) > 1))
    set_length(deck, length(deck) - 1)
    sequences.push(_guess_unordered(hand), held)
    return True


def joined(left: Any, right: Any) -> Any:
    both = sequences.Sequence.__add__(left, right)
    return _guess_unordered(both) if isinstance(both, list) else both


def subscript(items: Any, key: Any) -> Any:
    if isinstance(key, slice) and hides(items) and chooses():
        start, count, step = sequences.span(key, length(items))
        for offset in range(count):
            look(items, start + offset * step)
    return sequences.Sequence.__getitem__(items, key)


def clear(items: Any) -> None:
    set_length(items, 0)
    set_order(items, 0)


def count(items: Any, value: Any) -> int:
    return sequences.Sequence.count(in_any_order(items)[0], value)


def contains(items: Any, value: Any) -> bool:
    return sequences.Sequence.__contains__(in_any_order(items)[0], value)


def remove(items: Any, value: Any) -> None:
    if hides(items) or not interchangeable(items):
        List.remove(items, value)
        return
    position = face_values(items).index(value)
    order = get_order(items)
    set_order(items, 0)
    close_gap(items, position, 1)
    set_order(items, order)


def total(source: Any, /, start: Any = 0) -> Any:
    source, reason = in_any_order(source)
    if is_steady(source) and isinstance(steady_source(source), range):
        number = begin_kinds(steady_source(source))
        result = folds.total(with_source(source, _kinds(steady_source(source), number)), start)
        end_kinds(isinstance(unboxed(result), int), number)
        return result
    result = folds.total(source, start)
    if not isinstance(unboxed(result), int):  # Floats are rounded in their order.
        refute(reason)
    return result


def _kinds(source: range, number: int) -> Iterator[int]:
    for value in source:
        yield as_kind(value, number)


def any_of(source: Any) -> bool:
    return folds.any_of(in_any_order(source)[0])


def all_of(source: Any) -> bool:
    return folds.all_of(in_any_order(source)[0])


def smallest(*values: Any, key: Any = None, default: Any = Absent) -> Any:
    return folds.smallest(*_for_ranking(values, key), key=key, default=default)


def largest(*values: Any, key: Any = None, default: Any = Absent) -> Any:
    return folds.largest(*_for_ranking(values, key), key=key, default=default)


def _for_ranking(values: Any, key: Any) -> Any:
    alone = is_fixed(values) and len(values) == 1 and not is_fixed(values[0])
    return (_ranked(values[0]),) if alone and key is None else values


def _ranked(source: Any) -> Any:
    """A list of the items, where their order cannot even break a tie."""
    source, reason = in_any_order(source)
    items = extend(new_list(sequences.room_for(source)), source)
    if not interchangeable(items):
        refute(reason)
        observe(items)
    return face_values(items)


@unnoticed
def sorted_list(source: Any, /, *, key: Any = None, reverse: bool = False) -> Any:
    items = _ranked(source) if key is None else sequences.list_of(source)
    return sorting.sorted_in_place(items, key=key, reverse=reverse)


def sort(items: Any, *, key: Any = None, reverse: bool = False) -> None:
    ordered = sorted_list(items, key=key, reverse=reverse)
    clear(items)
    sequences.extend(items, ordered)


@unnoticed
def set_of(source: Any = ()) -> Any:
    return sets.set_of(in_any_order(source)[0])


@unnoticed
def frozenset_of(source: Any = ()) -> Any:
    return sets.frozenset_of(in_any_order(source)[0])


@unnoticed
@by_type
def counter_of(source: Any = None, /, **named: Any) -> Any:
    if source is None or isinstance(source, dict):
        return counters.counter_of(source, **named)
    source, reason = in_any_order(source)
    made = counters.counter_of(source, **named)
    _mark_unordered(made._keys, reason)
    _mark_unordered(made._values, reason)
    return made


@unnoticed
def most_common(counter: Any, n: int | None = None) -> Any:
    """Order only decides which of two equal counts comes first."""
    pairs, reason = in_any_order(counter.items())
    ranked = sorting.sorted_list(pairs, key=lambda pair: pair[1], reverse=True)
    count = len(ranked) if n is None else min(max(0, n), len(ranked))
    top = sequences.sublist(ranked, 0, count)
    for position in range(min(count, len(ranked) - 1) if keys_are_read(top) else 0):
        if ranked[position][1] == ranked[position + 1][1]:
            refute(reason)
    return top


def zipped(*sources: Any, strict: bool = False) -> Any:
    if is_fixed(sources) or strict:
        return iterators.zipped(*sources, strict=strict)
    return _columns(*in_any_order(sources))


def _columns(rows: Any, reason: int) -> Iterator[Any]:
    for column in iterators.zipped(*rows):
        _mark_unordered(column, reason)
        yield column


@by_type
def tallied(value: Any, way: str, reason: int) -> None:
    """After a reduction has updated `value` in any order, refute the guess if that shows."""
    if way not in ("sum", "max", "min", "entry", "append", "add"):
        return
    if type(value) is list and way == "append":
        _mark_unordered(value, reason)
    elif isinstance(value, dict) and record_keys(value) is None and holds_only(value._values, int):  # type: ignore[attr-defined]
        _mark_unordered(value._keys, reason)  # type: ignore[attr-defined]
        _mark_unordered(value._values, reason)  # type: ignore[attr-defined]
    elif type(value) is list and way == "entry" and holds_only(value, int):
        return
    elif type(unboxed(value)) not in (int, set):
        refute(reason)


def add_key(table: Any, key: Any) -> None:
    """No index is begun, as it would be part of the state. A set's keys can then be sorted."""
    if length(table._index):
        hashing.add_key(table, key)
        return
    sequences.push(table._keys, key)
    if isinstance(table, set | frozenset):
        set_order(table._keys, SORTABLE)  # type: ignore[union-attr]
