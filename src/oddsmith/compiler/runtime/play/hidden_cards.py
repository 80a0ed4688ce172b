"""Keeps shuffled cards hidden from the bots, in a game whose players know everything else.

A shuffle takes the same draws as in a plain run, but first wraps each card in a `HiddenCard` cell,
which the rules reveal by reading it. A simulation must not know the real order, so it is given a
determinisation: the first time that it touches a pool, the cells still hidden swap their cards at
random. A designer's bot is shown decoys, made the same way, and reveals nothing.
"""

from collections import deque
from typing import Any

from oddsmith.compiler.runtime import piles, sequences
from oddsmith.compiler.runtime.lists import delete_at
from oddsmith.compiler.runtime.play import control, deals, transcript, worlds
from oddsmith.compiler.runtime.play.control import count_up, get
from oddsmith.compiler.runtime.play.records import at
from oddsmith.compiler.runtime.primitives import (
    by_type,
    fetch,
    get_context,
    has_hands,
    is_unclear,
    length,
    may_hide,
    new_list,
    outlined,
    set_context,
    set_item,
    set_length,
    steady_source,
    with_source,
)
from oddsmith.compiler.runtime.raw import stirred
from oddsmith.compiler.runtime.sequences import push
from oddsmith.rules import chance
from oddsmith.rules.stream import below

_LARGEST_POPULATION = 1 << 16
_PILE_READ_BY_BOT = (
    "has a bot read a face-down pile, in a game with hands. A bot may take its size. To count "
    "cards, take those that it has seen from the whole set."
)


class ShufflePool:
    """The cells of one shuffle."""

    def __init__(self, room: int) -> None:
        self.cells = new_list(room)
        self.serial, self.world = count_up(control.POOLS), get(control.DEAL_SEED)
        self.unseen = self.present = self.peek = self.digest = 0

    def add(self, cell: "HiddenCard") -> "HiddenCard":
        cell.pool = self
        push(self.cells, cell)
        self.unseen += 1
        return cell


class HiddenCard:
    pool: ShufflePool
    card: Any  # Set once it is seen.
    decoy: Any

    def __init__(self, held: Any) -> None:
        self.held = held  # A card, or a cell of an earlier shuffle that this one did not take in.
        self.is_seen = 0
        if has_hands():
            self.variable = 0  # In a supposed world, the address of what put it in its place.

    def _is_face_down(self) -> bool:
        return not self.is_seen

    def _is_glimpsed(self) -> bool:
        return self.is_seen == piles.GLIMPSED


def look(items: Any, position: int) -> Any:
    """Read a list's item, and reveal it."""
    return _face(fetch(items, position), True) if may_hide(items) else fetch(items, position)


def glimpse(items: Any, position: int) -> Any:
    was_hidden, card = piles.is_face_down(fetch(items, position)), look(items, position)
    _note_glimpse(fetch(items, position), was_hidden)
    return card


@by_type
def _note_glimpse(held: Any, was_hidden: bool) -> None:
    if isinstance(held, HiddenCard) and was_hidden and held.is_seen:
        held.is_seen = piles.GLIMPSED


def over_multiset(generator: Any) -> Any:
    return with_source(generator, as_multiset(steady_source(generator)))


def made_from(generator: Any) -> tuple[Any, bool]:
    """A comprehension over a list, and whether that turned up a face-down card."""
    source = steady_source(generator)
    is_pile, was_hidden = piles.is_pile(source), piles.count_face_down(source) > 0
    cards = _faces(source) if is_pile else [card for card in source]  # noqa: C416
    made = sequences.list_of(with_source(generator, cards))
    if is_pile:
        hide(made)
    return made, was_hidden and not is_pile


def remove(items: Any, value: Any) -> None:
    position = sequences.Sequence.index(as_multiset(items), value)
    look(items, position)
    delete_at(items, position)


@by_type
def shuffle(x: Any) -> None:
    if isinstance(x, list):
        _shuffle(x)
    elif isinstance(x, deque):
        _shuffle(x._items)  # type: ignore[attr-defined]
    else:
        chance.shuffle(x)


def sample(population: Any, count: int) -> Any:
    if not 0 <= count <= len(population):
        raise ValueError
    if len(population) > _LARGEST_POPULATION and not has_hands():
        cards = chance.deal(population, count)
        hide(cards)
        return cards
    cards = list(population)
    hide(cards)
    if has_hands() and transcript.is_supposing():
        _arrange(cards)
        return [fetch(cards, place) for place in range(count)]
    rolls = transcript.count_rolls() if has_hands() else 0
    places = chance.deal(range(length(cards)), count)
    if has_hands():
        transcript.unlog_rolls(rolls)
    return [fetch(cards, place) for place in places]


@by_type
def as_multiset(source: Any) -> Any:
    """For a count, a sum or a sort, which tells what a list holds but not in which order."""
    return _faces(source) if may_hide(source) else source


@outlined
def _faces(items: Any) -> Any:
    _count_present(items)
    faces, apart, position = new_list(length(items)), ShufflePool(0), 0
    while position < length(items):
        push(faces, _face(fetch(items, position), False))
        _set_apart(fetch(items, position), apart)
        position += 1
    return faces


@by_type
def _set_apart(held: Any, apart: ShufflePool) -> None:
    """Cards that are known to be in this list cannot swap with others outside it."""
    if isinstance(held, HiddenCard) and not (held.is_seen or get(control.DECOY_SEED)):
        pool = held.pool
        if pool is not apart and pool.present != pool.unseen:
            pool.present, pool.unseen, pool.digest = pool.present - 1, pool.unseen - 1, 0
            apart.add(held)


@outlined
def _shuffle(items: Any) -> None:
    hide(items)
    if has_hands() and transcript.is_supposing():
        _arrange(items)
        return
    last = length(items) - 1
    while last > 0:
        other, held = below(last + 1), fetch(items, last)
        set_item(items, last, fetch(items, other))
        set_item(items, other, held)
        last -= 1


def _arrange(cells: Any) -> None:
    """Put them in the order that a supposed world gives."""
    if length(cells):
        draw, before = worlds.next_draw(length(cells)), sequences.list_of(cells)
        for position in range(length(cells)):
            variable = draw.variable(position)
            if deals.is_repairing():
                variable.label = _key_within(fetch(before, position))
            set_item(cells, position, _placed(fetch(before, variable.value), variable.address))


@by_type
def _key_within(held: Any) -> int:
    return worlds.key_of([held.held], 0) if isinstance(held, HiddenCard) else 0


@by_type
def _placed(held: Any, variable: int) -> Any:
    if isinstance(held, HiddenCard):
        held.variable = variable
    return held


def hide(items: Any) -> None:
    if get(control.DECOY_SEED):
        return  # A bot knows how it shuffled a list of its own.
    _count_present(items)
    pool, position = ShufflePool(length(items)), 0
    while position < length(items):
        set_item(items, position, pool.add(HiddenCard(_content(fetch(items, position)))))
        position += 1


def _count_present(items: Any) -> None:
    """Set each pool's `present` to how many of its hidden cells this list holds."""
    for step in (0, 1):
        position = 0
        while position < length(items):
            _note_present(fetch(items, position), step)
            position += 1


@by_type
def _note_present(held: Any, step: int) -> None:
    if isinstance(held, HiddenCard) and not held.is_seen:
        held.pool.present = held.pool.present + 1 if step else 0


@by_type
def _content(held: Any) -> Any:
    """What a new cell should hold.

    An old cell is unwrapped if its whole pool is being reshuffled.
    """
    if not isinstance(held, HiddenCard):
        return held
    if held.is_seen:
        return held.card
    return held.held if held.pool.present == held.pool.unseen else held


@by_type
def _face(held: Any, turns_up: bool) -> Any:
    if not isinstance(held, HiddenCard):
        return held
    return held.card if held.is_seen else _turn(held, turns_up)


@outlined
def _turn(cell: HiddenCard, turns_up: bool) -> Any:
    """The card in a hidden cell: a decoy, or this deal's card, which is revealed if `turns_up`."""
    count_up(control.TURNED)
    pool = cell.pool
    if has_hands():
        # The cards that are left would tell a bot which ones its rivals hold.
        is_unclear(get(control.DECOY_SEED) != 0, _PILE_READ_BY_BOT)
        if cell.variable and transcript.is_supposing():
            worlds.note_use(at(worlds.Variable, cell.variable))
    if pool.world != get(control.DEAL_SEED):
        pool.world, pool.peek = get(control.DEAL_SEED), 0
        _determinise(pool, pool.world, False)
    if get(control.DECOY_SEED):
        if pool.peek != get(control.DECOY_SEED):
            pool.peek = get(control.DECOY_SEED)
            _determinise(pool, pool.peek, True)
        return _face(cell.decoy, False)
    card = _face(cell.held, turns_up)
    if turns_up:
        cell.card, cell.is_seen = card, piles.SEEN
        pool.unseen, pool.digest = pool.unseen - 1, 0
    return card


@outlined
def _determinise(pool: ShufflePool, seed: int, as_decoys: bool) -> None:
    """Permute a pool's hidden cards, by Fisher and Yates's method.

    It has a stream of its own, so that the trial's draws do not depend on when this happens.
    """
    cells, trials_stream, count, position = pool.cells, get_context("stream"), 0, 0
    set_context("stream", stirred(stirred(seed, pool.serial), 1))
    while position < length(cells):
        cell = fetch(cells, position)
        if cell.pool is pool and not cell.is_seen:
            set_item(cells, count, cell)
            cell.decoy = cell.held
            other = fetch(cells, below(count + 1))
            cell.decoy, other.decoy = other.decoy, cell.decoy
            count += 1
        position += 1
    set_length(cells, count)
    while count and not as_decoys:
        count -= 1
        fetch(cells, count).held = fetch(cells, count).decoy
    set_context("stream", trials_stream)
