"""Digests of what a bot sees and is offered, the same in every process and every build.

This adds two things to `runtime/digests.py`. The walk is bounded, and what lies past the bound
counts as 0, so any value will do. And a hidden card counts as the set of cards that it could be.
"""

from typing import Any

from oddsmith.compiler.runtime.digests import TUPLE, joined, of_contents
from oddsmith.compiler.runtime.play import control
from oddsmith.compiler.runtime.play.control import get, put
from oddsmith.compiler.runtime.play.hidden_cards import HiddenCard
from oddsmith.compiler.runtime.primitives import digest, fetch, length, outlined, raw, word_of
from oddsmith.compiler.runtime.raw import set_word
from oddsmith.rules.hands import Hand


def renew_budget() -> None:
    put(control.DIGEST_BUDGET, control.OBJECTS_A_DIGEST)


@outlined
def key_options(options: Any) -> int:
    """Lists the options' digests, and gives one for them all that ignores their order."""
    total, position = 0, 0
    while position < min(length(options), control.MOST_OPTIONS):
        renew_budget()
        key = joined(TUPLE, digest(fetch(options, position), 0))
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
    if isinstance(value, Hand):
        return length(value)
    if isinstance(value, HiddenCard):
        return digest(value.card, depth) if value.is_seen else _of_pool(value.pool, depth + 1)
    return of_contents(value, depth + 1)


def _is_open(value: Any, depth: int) -> bool:
    """Whether the value holds itself."""
    while depth and get(control.DIGESTING + depth - 1) != word_of(value):
        depth -= 1
    return depth > 0


def _of_pool(pool: Any, depth: int) -> int:
    """All that is known of an unseen card is which cards it could be."""
    if not pool.digest:
        total, position = TUPLE, 0
        while position < length(pool.cells):
            cell = fetch(pool.cells, position)
            if cell.pool is pool and not cell.is_seen:
                renew_budget()  # Or the cards' order would decide which of them count.
                total = raw("add", total, joined(TUPLE, digest(cell.held, depth)))
            position += 1
        renew_budget()
        pool.digest = total
    return pool.digest  # type: ignore[no-any-return]
