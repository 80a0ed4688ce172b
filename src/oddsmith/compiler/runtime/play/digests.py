"""A value's contents as one word, the same in every process and every build of the model."""

import zlib
from typing import Any

from oddsmith.compiler.runtime.play import control
from oddsmith.compiler.runtime.play.control import get, put
from oddsmith.compiler.runtime.play.hidden_cards import HiddenCard
from oddsmith.compiler.runtime.primitives import (
    digest,
    fetch,
    get_field,
    has_method,
    host,
    length,
    outlined,
    raw,
    record_keys,
    stored_fields,
    truncated,
    word_of,
)
from oddsmith.compiler.runtime.raw import STIR, set_word, stirred

SEQUENCE = 0x5EED5EED  # Where the digest of a list or a tuple starts, with its length added.
_OBJECTS_A_VALUE = 5000


def joined(mixed: int, value: int) -> int:
    """Unlike one `stirred`, it is not symmetric, so two digests cannot swap or cancel."""
    return stirred(stirred(raw("mul", raw("add", mixed, 1), STIR), value), 0)


def text_number(text: str) -> int:
    data = text.encode(errors="surrogatepass")
    return zlib.crc32(data) << 28 ^ zlib.adler32(data) ^ 1 << 60


def of_text(text: str) -> int:
    return host(text_number, int, text)  # type: ignore[no-any-return]


def of_float(number: float) -> int:
    return truncated(number) if abs(number) < 4e18 and number % 1 == 0 else word_of(number)


def renew_budget() -> None:
    put(control.DIGEST_BUDGET, _OBJECTS_A_VALUE)


@outlined
def key_options(options: Any) -> int:
    """Lists the options' digests, and gives one for them all that ignores their order."""
    total, position = 0, 0
    while position < min(length(options), control.MOST_OPTIONS):
        renew_budget()
        key = joined(SEQUENCE, digest(fetch(options, position), 0))
        set_word(get(control.OPTION_KEYS), position, key)
        total = raw("add", total, key)
        position += 1
    return total


@outlined
def of_object(value: Any, depth: int) -> int:
    """It has no loop that can pause, so addresses hold still."""
    put(control.DIGEST_BUDGET, get(control.DIGEST_BUDGET) - 1)
    if depth == control.DEEPEST_DIGEST or get(control.DIGEST_BUDGET) < 0 or _is_open(value, depth):
        return 0
    put(control.DIGESTING + depth, word_of(value))
    if isinstance(value, HiddenCard):
        return digest(value.card, depth) if value.is_seen else _of_pool(value.pool, depth + 1)
    if isinstance(value, list | tuple):
        return _in_order(value, depth + 1)
    if has_method(value, "_held"):  # A slice of an array shows only its own items.
        return _in_order(value._held(), depth + 1)
    if isinstance(value, set | frozenset):
        return _in_any_order(value._keys, value._keys, depth + 1)  # type: ignore[union-attr]
    if isinstance(value, dict) and record_keys(value) is None:
        return _in_any_order(value._keys, value._values, depth + 1)  # type: ignore[attr-defined]
    mixed = of_text(type(value).__name__)
    for name in stored_fields(value):
        mixed = joined(mixed, digest(get_field(value, name), depth + 1))
    return mixed


def _is_open(value: Any, depth: int) -> bool:
    """Whether the value holds itself."""
    while depth and get(control.DIGESTING + depth - 1) != word_of(value):
        depth -= 1
    return depth > 0


def _in_order(items: Any, depth: int) -> int:
    mixed, position = SEQUENCE + length(items), 0
    while position < length(items):
        mixed = joined(mixed, digest(fetch(items, position), depth))
        position += 1
    return mixed


def _in_any_order(keys: Any, held: Any, depth: int) -> int:
    total, position = SEQUENCE, 0
    while position < length(keys):
        key = joined(SEQUENCE, digest(fetch(keys, position), depth))
        total = raw("add", total, joined(key, digest(fetch(held, position), depth)))
        position += 1
    return total


def _of_pool(pool: Any, depth: int) -> int:
    """All that is known of an unseen card is which cards it could be."""
    if not pool.digest:
        total, position = SEQUENCE, 0
        while position < length(pool.cells):
            cell = fetch(pool.cells, position)
            if cell.pool is pool and not cell.is_seen:
                renew_budget()  # Or the cards' order would decide which of them count.
                total = raw("add", total, joined(SEQUENCE, digest(cell.held, depth)))
            position += 1
        renew_budget()
        pool.digest = total
    return pool.digest  # type: ignore[no-any-return]
