"""What `learned` makes of a decision, for a search that it guides.

`turns.decide` has it appraise the decision first, from the deciding seat's view alone. Replays and
simulations meet the same views again and again, so a game's appraisals are cached.
"""

from oddsmith.compiler.runtime.play import control, game, habits, policy, scratch, tree
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.records import Record, at
from oddsmith.compiler.runtime.primitives import outlined, raw
from oddsmith.compiler.runtime.raw import FloatPtr, plus, stirred

_SLOT_BITS, _MOST_CACHED = 13, 29  # options


class Appraisal(Record):
    """The options' odds follow, unless there are too many."""

    key: int
    worth: float
    is_cached: int

    @property
    def odds(self) -> FloatPtr:
        return at(FloatPtr, plus(self.address, Appraisal.WORDS))


class Cache(Record):
    games: int  # Part of every key, so that an earlier game's appraisals count as empty slots.
    last: Appraisal


_SLOT_WORDS = Appraisal.WORDS + _MOST_CACHED
WORDS = Cache.WORDS + (_SLOT_WORDS << _SLOT_BITS)


def _cache() -> Cache:
    return at(Cache, plus(get(control.TREE), tree.WORDS + habits.WORDS))


def forget() -> None:
    _cache().games += 1


def follow_that_of(seat: int) -> None:
    control.put(control.GUIDE, get(control.GUIDES + get(control.LINEUP + seat)))


def is_there() -> bool:
    return get(control.GUIDE) != 0


@outlined
def recalls(view: int, count: int) -> bool:
    """Whether this decision has been appraised. If not, `note_appraisal` must come next."""
    cache, position = _cache(), 0
    while position < min(count, _MOST_CACHED):  # A view leaves out the options' order.
        view, position = stirred(view, game.option_key(position)), position + 1
    slot = raw("lshr", view, 64 - _SLOT_BITS)
    cache.last = last = at(Appraisal, plus(cache.address, Cache.WORDS + slot * _SLOT_WORDS))
    key = stirred(stirred(view, get(control.GUIDE)), cache.games)
    is_known, last.key = last.key == key and last.is_cached != 0, key
    last.is_cached = int(is_known)
    return is_known


@outlined
def note_appraisal(worth: float, count: int) -> None:
    last = _cache().last
    last.worth, last.is_cached = worth, int(count <= _MOST_CACHED)
    while count and last.is_cached:
        count -= 1
        last.odds[count] = policy.odds_of(scratch.at(scratch.STEP), count)


def worth() -> float:
    """The payoff that the deciding seat can expect."""
    return _cache().last.worth


def odds(position: int) -> float:
    """In proportion to the chance that it takes this option."""
    if (last := _cache().last).is_cached:
        return last.odds[position]
    return policy.odds_of(scratch.at(scratch.STEP), position)


@outlined
def total_odds(count: int) -> float:
    total = 0.0
    while count:
        count -= 1
        total += odds(count)
    return total


def chance_of(position: int, count: int, doubt: float) -> float:
    """With a share `doubt` of its choices made at random."""
    return (1 - doubt) * odds(position) / total_odds(count) + doubt / count


@outlined
def drawn(count: int, luck: float) -> int:
    """An option, by its odds. `luck` is uniform in [0, 1)."""
    left = luck * total_odds(count)
    while count > 1 and (left := left - odds(count - 1)) >= 0:
        count -= 1
    return count - 1
