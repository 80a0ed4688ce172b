"""How well each option has done for a seat in this game's simulations, wherever it was taken.

This is move-average sampling (MAST). Simulations favour the options that have done well, which
makes them far more like real play than random moves are. It needs no training.
"""

from oddsmith.compiler.runtime.play import control, game, tree
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.records import Record, at
from oddsmith.compiler.runtime.primitives import outlined, raw
from oddsmith.compiler.runtime.raw import plus, stirred

_SLOT_BITS = 14
# How strongly an option is favoured for its gain. At 30, an engine builder is played better, but
# Connect Four far worse: its simulations become too alike.
_SHARPNESS = 12.0
_DOUBT = 30.0  # A new option counts as having been used this often, for no gain.
_MEMORY = 1000  # Uses, beyond which the older ones fade.


class Habit(Record):
    key: int
    uses: int
    gain: float  # The mean payoff above the usual, as a share of the payoffs' range.
    weight: float


class Table(Record):
    games: int  # Part of every key, so that an earlier game's habits count as empty slots.
    owner: int  # The seat that is thinking. Each has habits of its own, for itself and its rivals.


WORDS = Table.WORDS + (Habit.WORDS << _SLOT_BITS)


def _table() -> Table:
    return at(Table, plus(get(control.TREE), tree.WORDS))


def _at(slot: int) -> Habit:
    return at(Habit, plus(_table().address, raw("add", Table.WORDS, raw("mul", slot, Habit.WORDS))))


def forget() -> None:
    _table().games += 1


def think_as(seat: int) -> None:
    _table().owner = seat


def slot_of(seat: int, position: int) -> int:
    """Of an option of this decision. It drives out any other option that had the slot."""
    table = _table()
    key = stirred(game.option_key(position), raw("add", raw("shl", table.owner, 5), seat))
    slot = raw("lshr", key, 64 - _SLOT_BITS)
    habit, key = _at(slot), raw("add", key, table.games)
    if habit.key != key:
        habit.key, habit.uses, habit.gain, habit.weight = key, 0, 0.0, 1.0
    return slot


def weight_of(slot: int) -> float:
    return _at(slot).weight


@outlined
def drawn(seat: int, count: int, luck: float) -> int:
    """An option, with odds by its weight. `luck` is uniform in [0, 1)."""
    total, position = 0.0, 0
    while position < count:
        total += weight_of(slot_of(seat, position))
        position += 1
    left = luck * total
    while position > 1 and (left := left - weight_of(slot_of(seat, position - 1))) >= 0:
        position -= 1
    return position - 1


def reinforce(slot: int, gain: float) -> None:
    habit = _at(slot)
    habit.uses = min(habit.uses + 1, _MEMORY)
    habit.gain += (gain - habit.gain) / (habit.uses + _DOUBT)
    # Close to exp(sharpness * gain), but quick, and never so small as to rule an option out.
    root = max(0.6, 1 + _SHARPNESS / 8 * habit.gain)
    root *= root
    root *= root
    habit.weight = root * root
