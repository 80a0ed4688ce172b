"""The digest of a value: one 64-bit word, which is the same for values that are `==`.

Bots key their views and options by it (`play/views.py`), and so does the exact engine
(`exact/views.py`). Both take values with one digest to be one situation, so values of different
kinds, such as a list and a tuple, start from different seeds. Unlike `hashing.hash_of`, it also
takes values that Python cannot hash.

A value in registers is taken apart while compiling, by `frontend/modes/digests.py`. One on the
heap comes here. `engines/bots/keys.py` gives CPython the same numbers.

There are three exceptions to `==`. An OrderedDict's order always counts. An object with no `==` of
the generated kind goes by its fields. And for a bot every attribute of a mutable dataclass counts,
as the view of a game that gives no `sees` has to be its whole state.
"""

import zlib
from collections import Counter, OrderedDict, deque
from typing import Any

from oddsmith.compiler.runtime.primitives import (
    Unset,
    digest,
    digested_fields,
    fetch,
    get_field,
    has_method,
    host,
    is_covered_key,
    length,
    raw,
    record_keys,
    stored_fields,
    truncated,
    word_of,
)
from oddsmith.compiler.runtime.raw import STIR, stirred

# The seeds. They are far apart, as a sequence adds its length.
TUPLE, LIST, DEQUE, RANGE, ARRAY, SET, DICT, ORDERED, LABEL, CONSTANT, LOADED = (
    0x5EED5EED + (kind << 32) for kind in range(11)
)
LARGEST_WHOLE = 9e18  # A whole float up to here has the digest of the integer that it equals.


def joined(mixed: int, value: int) -> int:
    """Unlike one `stirred`, it is not symmetric, so two digests cannot swap or cancel."""
    return stirred(stirred(raw("mul", raw("add", mixed, 1), STIR), value), 0)


def text_number(text: str) -> int:
    """The same in every process, which neither `hash` nor a label's number is."""
    data = text.encode(errors="surrogatepass")
    return zlib.crc32(data) << 28 ^ zlib.adler32(data) ^ 1 << 60


def of_text(text: str) -> int:
    return host(text_number, int, text)  # type: ignore[no-any-return]


def of_float(number: float) -> int:
    return truncated(number) if abs(number) < LARGEST_WHOLE and number % 1 == 0 else word_of(number)


def of_range(numbers: range) -> int:
    count = len(numbers)
    return joined(
        joined(joined(RANGE, count), numbers.start if count else 0),
        numbers.step if count > 1 else 0,
    )


def of_contents(value: Any, depth: int) -> int:
    if isinstance(value, list | tuple):
        return _in_order(LIST if isinstance(value, list) else TUPLE, value, depth)
    if has_method(value, "_held"):  # A slice of an array shows only its own items.
        return _in_order(ARRAY, value._held(), depth)
    if isinstance(value, deque):
        return _in_order(DEQUE, value._items, depth)  # type: ignore[attr-defined]
    if isinstance(value, set | frozenset):
        return joined(SET, _sum_of(value._keys, depth))  # type: ignore[union-attr]
    if isinstance(value, OrderedDict):
        return _in_order(_in_order(ORDERED, value._keys, depth), value._values, depth)  # type: ignore[attr-defined]
    if isinstance(value, dict):
        return joined(DICT, _of_entries(value, depth))
    if digested_fields(value) is None:
        return of_attributes(value, depth)
    mixed = digest(type(value), depth)
    for name in digested_fields(value):
        mixed = joined(mixed, digest(getattr(value, name, Unset), depth))
    return mixed


def of_attributes(value: Any, depth: int) -> int:
    mixed = digest(type(value), depth)
    for name in stored_fields(value):
        mixed = joined(mixed, digest(get_field(value, name), depth))
    return mixed


def item_at(items: Any, position: int) -> Any:
    """It leaves a hidden card hidden. The exact engine swaps in a read that reveals it."""
    return fetch(items, position)


def _in_order(seed: int, items: Any, depth: int) -> int:
    mixed, position = raw("add", seed, length(items)), 0
    while position < length(items):
        mixed = joined(mixed, digest(item_at(items, position), depth))
        position += 1
    return mixed


def _sum_of(items: Any, depth: int) -> int:
    """A sum does not depend on the order of its terms."""
    total, position = 0, 0
    while position < length(items):
        total = raw("add", total, joined(SET, digest(fetch(items, position), depth)))
        position += 1
    return total


def _of_entries(table: Any, depth: int) -> int:
    total, position = 0, 0
    if record_keys(table) is not None:
        for key in record_keys(table):
            total = raw("add", total, _of_entry(key, table[key], depth))
        return total
    while position < length(table._keys):
        key, held = fetch(table._keys, position), fetch(table._values, position)
        if not (isinstance(table, Counter) and held == 0):  # To a Counter, 0 is no entry.
            total = raw("add", total, _of_entry(key, held, depth))
        position += 1
    return total


def _of_entry(key: Any, held: Any, depth: int) -> int:
    if is_covered_key(key):  # It is a secret, in a game with hands.
        return 0
    return joined(joined(DICT, digest(key, depth)), digest(held, depth))
