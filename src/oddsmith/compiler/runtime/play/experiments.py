"""Plays a game again with one thing changed, to find what an item is worth.

Each trial has a row, which names an earlier game by its stream, gives its moves up to some point,
and says what to change: a seat takes an item, leaves it, may never take it, or is dealt it. Bots
draw from a stream of their own here, so that both games of a pair meet the same rolls.
`engines/bots/experiments.py` does the same in CPython.
"""

from enum import Enum, IntEnum
from operator import index
from typing import Any

from oddsmith.compiler.runtime.digests import of_text
from oddsmith.compiler.runtime.play import control, transcript
from oddsmith.compiler.runtime.play.control import count_up, get, put
from oddsmith.compiler.runtime.play.hidden_cards import HiddenCard
from oddsmith.compiler.runtime.play.records import Record, at
from oddsmith.compiler.runtime.primitives import (
    by_type,
    fetch,
    get_context,
    get_field,
    has_hands,
    is_on_heap,
    length,
    outlined,
    peek,
    set_context,
    set_item,
    stored_fields,
)
from oddsmith.compiler.runtime.raw import plus, set_word, stirred, word
from oddsmith.rules import chance


class Change(IntEnum):
    NONE = 0
    TAKE = 1  # At the first decision after the given moves.
    LEAVE = 2
    BAN = 3  # For `seat`, from there on.
    DEAL = 4  # At `position` of the game's `deal`th shuffle or draw of items.


_TAKE, _LEAVE, _BAN, _DEAL = (int(each) for each in list(Change)[1:])
NO_ITEM, DEEPEST = -1, 3


class Row(Record):
    stream: int
    change: int
    item: int
    seat: int
    deal: int
    position: int
    first_move: int  # An index into the moves.
    move_count: int


class Plan(Record):
    names: int  # The address of a hash table of pairs: a name's digest, and its item.
    mask: int
    rows: int  # Or 0, for games as they come.
    moves: int
    row: Row  # This trial's.


def _plan() -> Plan:
    return at(Plan, get(control.EXPERIMENT))


def is_on() -> bool:
    return not get(control.TRAINING) and not get(control.DECOY_SEED)


def begin_pass(is_first: bool) -> None:
    plan = _plan()
    if get(control.TRAINING) or not plan.rows:
        plan.row = at(Row, 0)
        return
    plan.row = row = at(Row, plus(plan.rows, get_context("trial") * Row.WORDS))
    set_context("stream", row.stream)
    if is_first:
        for number in range(row.move_count):
            set_word(get(control.SCRIPT), 2 * number, word(plan.moves, row.first_move + number))
        put(control.SCRIPTED, row.move_count)


# Items.


@outlined
@by_type
def item_in(value: Any, depth: int) -> int:
    """The first item that a card or an option names, or `NO_ITEM`."""
    if isinstance(value, HiddenCard):
        return item_in(value.card if value.is_seen else value.held, depth)
    if isinstance(value, Enum):
        return _named(value.name)
    if isinstance(value, str):
        return _named(value)
    if isinstance(value, list | dict | set | frozenset) or depth == DEEPEST:
        return NO_ITEM
    if isinstance(value, tuple):
        for part in value:
            if (found := item_in(part, depth + 1)) >= 0:
                return found
    elif is_on_heap(value):
        if (found := item_in(getattr(value, "name", type(value).__name__), DEEPEST)) >= 0:
            return found
        for name in stored_fields(value):
            if (found := item_in(get_field(value, name), depth + 1)) >= 0:
                return found
    return NO_ITEM


@outlined
def _named(name: str) -> int:
    plan, key = _plan(), of_text(name)
    slot = key & plan.mask
    while word(plan.names, 2 * slot) not in (0, key):
        slot = slot + 1 & plan.mask
    return word(plan.names, 2 * slot + 1) if word(plan.names, 2 * slot) else NO_ITEM


def key_by_item(options: Any) -> None:
    """So the log of a move has each option's item, counted from 1."""
    for position in range(min(length(options), control.MOST_OPTIONS)):
        set_word(get(control.OPTION_KEYS), position, item_in(fetch(options, position), 0) + 1)


# Decisions.


def allowed(options: Any, player: Any) -> list[int]:
    """The positions of the options that are left, or none if all are."""
    kept: list[int] = []
    row, number = _plan().row, get(control.DECISIONS)
    if not (is_on() and row) or number < row.move_count or row.change == _DEAL:
        return kept
    if index(player) == row.seat if row.change == _BAN else number == row.move_count:
        for position in range(length(options)):
            if (item_in(fetch(options, position), 0) == row.item) == (row.change == _TAKE):
                kept.append(position)
    return kept


def lend_stream() -> int:
    """Give the bot a stream of its own, and return the game's."""
    stream = get_context("stream")
    if is_on() and get(control.PHASE) == control.PLAYING:
        set_context("stream", stirred(stirred(stream, get(control.DECISIONS)), 1))
    return stream


def take_back(stream: int) -> None:
    if is_on() and get(control.PHASE) == control.PLAYING:
        set_context("stream", stream)


# Deals. Two cards swap places beforehand, so that the same draws bring the wanted one.


@by_type
def rig_shuffle(cards: Any) -> Any:
    if isinstance(cards, list) and _is_due(cards):
        stream, order = get_context("stream"), list(range(length(cards)))
        rolls = transcript.count_rolls() if has_hands() else 0
        chance.shuffle(order)
        _swap_in(cards, order, stream, rolls)
    return cards


@by_type
def rigged_sample(cards: Any, count: Any) -> Any:
    if not isinstance(cards, list | tuple):
        return cards
    copied = list(cards)
    if _is_due(copied):
        stream, rolls = get_context("stream"), transcript.count_rolls() if has_hands() else 0
        _swap_in(copied, chance.deal(range(length(copied)), index(count)), stream, rolls)
    return copied


@by_type
def rigged_choice(cards: Any) -> Any:
    row = _plan().row
    if not (isinstance(cards, list | tuple) and row and row.change == _DEAL):
        return cards
    copied = list(cards)
    if _is_due(copied):
        stream, rolls = get_context("stream"), transcript.count_rolls() if has_hands() else 0
        _swap_in(copied, [chance.randbelow(length(copied))], stream, rolls)
    return copied


@outlined
def _is_due(cards: Any) -> bool:
    row = _plan().row
    if not (is_on() and row and row.change == _DEAL) or get(control.DEALS_MADE) > row.deal:
        return False
    if has_hands() and transcript.is_supposing():
        return False
    for position in range(length(cards)):
        if item_in(fetch(cards, position), 0) >= 0:
            return count_up(control.DEALS_MADE) == row.deal
    return False


@outlined
def _swap_in(cards: Any, order: list[int], stream: int, rolls: int) -> None:
    """Any copy of the item is as likely to be the one, which leaves the rest of the deal fair."""
    row = _plan().row
    set_context("stream", stream)
    if has_hands():
        transcript.unlog_rolls(rolls)
    copies = [it for it in range(length(cards)) if item_in(fetch(cards, it), 0) == row.item]
    if copies and row.position < len(order):
        one, other = order[row.position], copies[(stirred(stream, 5) & 0xFFFFFF) % len(copies)]
        card = peek(cards, one)
        set_item(cards, one, peek(cards, other))
        set_item(cards, other, card)
