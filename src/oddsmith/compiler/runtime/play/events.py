"""Logs what happens in a game, for playtests: its moves, rounds, scores and end.

An event is a record with a negative key, among those of the metrics. The CPython engine writes the
same ones.
"""

from enum import IntEnum
from typing import Any

from oddsmith.compiler.runtime.play import control
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.primitives import raw, record, to_float, word_of
from oddsmith.compiler.runtime.raw import as_float, word


class Detail(IntEnum):
    NONE = 0
    ENDS = 1
    MOVES = 2


# A key is `~(payload << EVENT_BITS | event)`. The payload, and then the figure, of each event:
MOVE = 0  # name << SEAT_BITS | seat; the index taken
OPTION = 1  # its digest; nothing
ROUND = 2  # a bit for each seat that is out; nothing
SCORE = 3  # seat; score
PAYOFF = 4  # seat; payoff
LENGTH = 5  # seats; rounds
END = 6  # winners << 2 | is a draw << 1 | finished; decisions
EVENT_BITS, SEAT_BITS = 3, 6
KEY_MASK = (1 << 56) - 1

ENDS, MOVES = int(Detail.ENDS), int(Detail.MOVES)


def _write(event: int, payload: int, figure: Any) -> None:
    record(raw("xor", raw("or", raw("shl", payload, EVENT_BITS), event), -1), to_float(figure))


def wants(detail: int) -> bool:
    """Whether events of this detail are to be written. A search's simulations write none."""
    return get(control.DETAIL) >= detail and get(control.PHASE) != control.SIMULATING


def write_move(seat: int, name: str, taken: int, count: int) -> None:
    _write(MOVE, raw("or", raw("shl", word_of(name), SEAT_BITS), seat), taken)
    position = 0
    while position < count:
        _write(OPTION, raw("and", word(get(control.OPTION_KEYS), position), KEY_MASK), 0)
        position += 1


def write_round(out: int) -> None:
    _write(ROUND, out, 0)
    _write_each(SCORE, control.SCORES, get(control.SCORED))


def write_end(finished: bool) -> None:
    outcome = 0
    if finished:
        _write_each(PAYOFF, control.PAYOFFS, get(control.PAID))
        outcome = get(control.WINNERS) << 2 | get(control.IS_DRAW) << 1 | 1
    _write(LENGTH, get(control.SEATS), get(control.ROUNDS))
    _write(END, outcome, get(control.DECISIONS))


def _write_each(event: int, first: int, count: int) -> None:
    seat = 0
    while seat < count:
        _write(event, seat, as_float(get(first + seat)))
        seat += 1
