"""Lazy shuffling, by the principle of deferred decisions.

A shuffle of n cards would have n! branches. Instead the list is filled with `LazyCard` cells, and
their pool counts the cards. When the rules read a cell it is revealed, by a draw from the pool. The
invariant is that a pool's unrevealed cells are equally likely to be any of its cards.

Until a cell is copied it needs no identity, so one object stands in all of the list's places.
"""

from typing import Any

from oddsmith.compiler.runtime.piles import GLIMPSED, is_pile
from oddsmith.compiler.runtime.primitives import (
    by_type,
    can_stand_for,
    fetch,
    fork,
    get_order,
    give_up,
    hides,
    identical_words,
    length,
    new_list,
    outlined,
    set_context,
    set_item,
    set_length,
    set_order,
    simplest,
    unnoticed,
    word_of,
    words_before,
)
from oddsmith.compiler.runtime.sequences import push

SORTABLE = 1  # In a list's order word: a snapshot may sort the list.
_KINDS = 16


class LazyCard:
    """A card that is yet to be drawn from `pool`. It is `shared` once it has an identity."""

    card: Any  # Set once the pool is None.

    def __init__(self, pool: Any, shared: int) -> None:
        self.pool, self.shared = pool, +shared
        self.is_dealt, self.reason = False, 0  # See `deal`.

    def _is_face_down(self) -> bool:
        return self.pool is not None

    def _is_glimpsed(self) -> bool:
        return self.shared == GLIMPSED


def refute(reason: int) -> None:
    """Stop the exploration, because the guess with this number was wrong."""
    if reason:
        set_context("objection", reason)
        give_up("a wrong guess")


def weigh(chance: float) -> None:
    """Give the probability of the branch that a `fork` just took."""
    if not chance > 0:
        set_context("weight", 0)
        give_up("an impossible outcome")
    set_context("weight", word_of(chance))


@outlined
@unnoticed
def pool_of(cards: Any) -> Any:
    """A pair of a card and its copies, for each kind that the rules can tell from the others."""
    pool = new_list(_KINDS)
    set_order(pool, SORTABLE)
    for place in range(length(cards)):
        card, position = simplest(fetch(cards, place)), 0
        while position < length(pool) and not can_stand_for(fetch(pool, position)[0], card):
            position += 1
        _add_at(pool, position, card)
    return pool


def _add_at(pool: Any, position: int, card: Any) -> None:
    """A new kind is put in order, as the cards may be copied before the next pause."""
    if position < length(pool):
        kind, copies = fetch(pool, position)
        set_item(pool, position, (kind, copies + 1))
        return
    push(pool, (card, 1))
    while position and words_before(card, fetch(pool, position - 1)[0]):
        set_item(pool, position, fetch(pool, position - 1))
        position -= 1
    set_item(pool, position, (card, 1))


def _size(pool: Any) -> int:
    size = position = 0
    while position < length(pool):
        size += fetch(pool, position)[1]
        position += 1
    return size


@outlined
@unnoticed
def draw(pool: Any) -> Any:
    refute(get_order(pool) >> 1)
    position = fork(length(pool))
    card, copies = fetch(pool, position)
    weigh(copies / _size(pool))
    if copies > 1:
        set_item(pool, position, (card, copies - 1))
        return card
    while position + 1 < length(pool):
        set_item(pool, position, fetch(pool, position + 1))
        position += 1
    set_length(pool, position)
    return card


@unnoticed
@by_type
def identified(items: Any, position: int, held: Any) -> Any:
    """The item at `position`, given an identity if it is lazy, so that its copies will agree."""
    if isinstance(held, LazyCard) and not held.shared:
        held = LazyCard(held.pool, True)
        set_item(items, position, held)
    return held


@unnoticed
@by_type
def revealed(items: Any, position: int, held: Any, is_glimpse: bool = False) -> Any:
    """The card that `held` is, drawn now if it is still lazy."""
    if not isinstance(held, LazyCard):
        return held
    cell = identified(items, position, held)
    if cell.pool is not None:
        cell.card = draw(_present(cell.pool))
        cell.pool = None
        if is_glimpse:
            cell.shared = GLIMPSED
    if not (get_order(items) & SORTABLE or (is_glimpse and cell._is_glimpsed())):
        set_item(items, position, cell.card)
    return cell.card


@by_type
def deal(held: Any, bottom: Any, reason: int) -> None:
    """Note that a cell has left its pile unseen.

    The guess, which the pile's `bottom` cell keeps, is that the rest need not be split from it.
    """
    if isinstance(held, LazyCard) and held.pool is not None:
        held.is_dealt = True
    if isinstance(bottom, LazyCard):
        bottom.reason = reason


@by_type
def _reason_of(held: Any) -> int:
    return held.reason if isinstance(held, LazyCard) else 0


@unnoticed
@by_type
def turn_up_dealt(items: Any) -> None:
    position = 0
    while type(items) is list and hides(items) and position < length(items):
        if _settle_if_dealt(items, position, fetch(items, position)):
            position += 1
        else:
            position = 0  # A draw pauses the trial, which can reorder the list.


@by_type
def _settle_if_dealt(items: Any, position: int, held: Any) -> bool:
    """Put the card in place of a dealt cell. Returns False if it had to be drawn first."""
    if not (isinstance(held, LazyCard) and held.is_dealt):
        return True
    if held.pool is None:
        set_item(items, position, held.card)
        return True
    held.card = draw(_present(held.pool))
    held.pool = None
    return False


@by_type
def _present(pool: Any) -> Any:
    if pool is None:
        give_up("a card with no pool")
    return pool


@by_type
def _source_of(held: Any) -> Any:
    return held.pool if isinstance(held, LazyCard) else None


def only_pool(items: Any) -> Any:
    return _present(_source_of(fetch(items, 0)))


def has_one_pool(items: Any) -> bool:
    """Whether all of a list is face down, and from one shuffle."""
    if not is_pile(items):
        return False
    position = 1
    while position < length(items) and _source_of(fetch(items, position)) is only_pool(items):
        position += 1
    return position == length(items)


def is_whole_pool(items: Any) -> bool:
    return has_one_pool(items) and length(items) == _size(only_pool(items))


@unnoticed
def retire(pool: Any, reason: int) -> Any:
    """Given a reason, guess that the pool is not drawn from again. It can still be counted."""
    if reason:
        set_order(pool, reason << 1 | SORTABLE)
    return pool


@unnoticed
def shuffle_part(items: Any, reason: int) -> None:
    """Shuffle some of a pool's cells again. Other lists that hold them must be done with."""
    pool, retired, position = only_pool(items), retire(new_list(0), reason), 0
    while position < length(items):
        _repoint(items, position, fetch(items, position), pool, LazyCard(retired, False))
        position += 1
    fill_lazily(items, length(items), pool)


def face_values(items: Any, may_split: bool = True) -> Any:
    """The cards of a list, in no particular order. Which cell holds which stays unknown."""
    cards = new_list(length(items))
    if hides(items):
        _turn_up_repeats(items)
        for pool in _own_pools(items, may_split):
            for position in range(length(pool)):
                card, copies = fetch(pool, position)
                while copies:
                    push(cards, card)
                    copies -= 1
    position = 0
    while position < length(items):
        _push_if_known(cards, fetch(items, position))
        position += 1
    return cards


@by_type
def _push_if_known(cards: Any, held: Any) -> None:
    if not isinstance(held, LazyCard):
        push(cards, held)
    elif held.pool is None:
        push(cards, held.card)


@outlined
@unnoticed
def _turn_up_repeats(items: Any) -> None:
    """A card that the list holds twice counts twice, so it must be known."""
    position = 0
    while position < length(items):
        held = fetch(items, position)
        earlier = 0 if _is_copied(fetch(items, position)) else position
        while earlier < position and not identical_words(fetch(items, earlier), held):
            earlier += 1
        if earlier < position:
            revealed(items, position, held)
            position = 0
        position += 1


@by_type
def _is_copied(held: Any) -> bool:
    return isinstance(held, LazyCard) and held.shared > 0 and held.pool is not None


@outlined
@unnoticed
def _own_pools(items: Any, may_split: bool) -> list[Any]:
    """Give the list's cells pools that no other cells draw from."""
    pools: list[Any] = []
    position = 0
    while position < length(items):
        pool = _source_of(fetch(items, position))
        position += 1
        if pool is not None and not any(pool is each for each in pools):
            push(pools, _split(items, _present(pool), may_split))
            position = 0  # A draw pauses the trial, which can reorder the list.
    return pools


def _split(items: Any, pool: Any, may_split: bool) -> Any:
    """A pool for just this list's cells, with their cards drawn from the one that they shared."""
    part, reason = new_list(length(pool)), _reason_of(fetch(items, 0))
    set_order(part, get_order(pool))
    unshared, count, position = LazyCard(part, False), 0, 0
    while position < length(items):
        count += _repoint(items, position, fetch(items, position), pool, unshared)
        position += 1
    if count == _size(pool):
        while length(part) < length(pool):
            push(part, fetch(pool, length(part)))
        return part
    refute(reason)
    if not may_split:
        give_up("shuffling a pile from which cards were taken unseen, in a model with choices")
    while count:
        card, position = draw(pool), 0
        while position < length(part) and not identical_words(fetch(part, position)[0], card):
            position += 1
        _add_at(part, position, card)
        count -= 1
    return part


@by_type
def _repoint(items: Any, position: int, held: Any, pool: Any, unshared: LazyCard) -> bool:
    if not (isinstance(held, LazyCard) and held.pool is pool):
        return False
    if held.shared:
        held.pool = unshared.pool
    else:
        set_item(items, position, unshared)
    return True


def fill_lazily(items: Any, count: int, pool: Any) -> Any:
    """Make `items` hold `count` cards of `pool`. It has room for them."""
    set_order(items, 0)
    cell, position = LazyCard(pool, False), 0
    while position < count:
        set_item(items, position, cell)
        position += 1
    set_length(items, count)
    return items
