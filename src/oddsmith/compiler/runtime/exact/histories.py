"""Each seat's history in a game with hands, as part of the exact engine's state.

A history is a digest of the facts of `runtime/histories.py`. Seats forget nothing, so it is all
that an information set needs. A diary of the events, as plain values, is for the strategy's table.
"""

from typing import Any

from oddsmith.compiler.runtime import histories
from oddsmith.compiler.runtime.digests import joined
from oddsmith.compiler.runtime.primitives import Primitive, by_type, length, outlined, raw
from oddsmith.compiler.runtime.sequences import push
from oddsmith.rules.hands import EVERYBODY, Hand

# The compiler's: lists that each trial starts with empty.
digests_so_far = Primitive("digests_so_far")  # The public one, and then one a seat.
diary = Primitive("diary")

_HAND, _SHOWN, _MOVE, _DECISION = range(4)


def never() -> bool:
    return False


@outlined
def note(seats: int, fact: int) -> None:
    so_far = digests_so_far()
    while length(so_far) < (1 if seats == EVERYBODY else 1 + seats.bit_length()):
        push(so_far, 0)
    if seats == EVERYBODY:
        so_far[0] = joined(so_far[0], fact)
        return
    while seats:
        seat = raw("trailing_zeros", seats)
        so_far[1 + seat] = joined(joined(so_far[1 + seat], so_far[0]), fact)
        seats &= seats - 1


@by_type
def tell(seats: int, value: Any) -> None:
    histories.tell(seats, value)
    if isinstance(value, Hand) and seats == value._seats:
        entries = diary()
        for position in range(len(entries) - 1, -1, -1):  # Only the end of a deal is kept.
            if entries[position][1] == _DECISION:
                break
            if entries[position][0] == seats and entries[position][1] == _HAND:
                entries[position] = 0, _HAND, None
        push(entries, (seats, _HAND, _as_it_is(value)))
    else:
        push(diary(), (seats, _SHOWN, _as_it_is(value)))


@by_type
def _as_it_is(value: Any) -> Any:
    return [_copied(each) for each in value] if isinstance(value, list) else value


@by_type
def _copied(value: Any) -> Any:
    return [each for each in value] if isinstance(value, list) else value  # noqa: C416


def tell_pick(pick: Any, player: Any, is_secret: bool) -> None:
    histories.tell_pick(pick, player, is_secret)
    push(diary(), (1 << int(player) if is_secret else EVERYBODY, _MOVE, pick))


def view_of(seat: int, name: str, options: Any) -> tuple[list[int], int]:
    """The options' positions, which are the same throughout an information set, and its digest."""
    histories.tell_options(seat, name, options)
    push(diary(), (0, _DECISION, None))
    return list(range(len(options))), joined(digests_so_far()[0], digests_so_far()[1 + seat])


def recalled(seat: int) -> tuple[list[Any], list[Any], list[Any]]:
    """Its hands, what it was shown, and the moves that it saw."""
    return _entries(seat, _HAND), _entries(seat, _SHOWN), _entries(seat, _MOVE)


def _entries(seat: int, wanted: int) -> list[Any]:
    return [value for seats, kind, value in diary() if kind == wanted and seats >> seat & 1]
