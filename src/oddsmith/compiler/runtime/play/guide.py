"""What `learned` makes of a decision, for a search that it guides.

`turns.decide` has it appraise the decision first, from the deciding seat's view alone.
"""

from oddsmith.compiler.runtime.play import control, policy, scratch
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.primitives import outlined, word_of
from oddsmith.compiler.runtime.raw import as_float


def follow_that_of(seat: int) -> None:
    control.put(control.GUIDE, get(control.GUIDES + get(control.LINEUP + seat)))


def is_there() -> bool:
    return get(control.GUIDE) != 0


def note_worth(payoff: float) -> None:
    control.put(control.WORTH, word_of(payoff))


def worth() -> float:
    """The payoff that the deciding seat can expect."""
    return as_float(get(control.WORTH))


def odds(position: int) -> float:
    """In proportion to the chance that it takes this option."""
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
