"""Reads the winners or the payoffs from what a game returned.

A result that cannot be read raises `BadResult`, and CPython runs the trial again to word the error.
"""

from numbers import Integral, Real
from typing import Any

from oddsmith.compiler.contract import BadResult
from oddsmith.compiler.runtime.numbers import is_finite
from oddsmith.compiler.runtime.play import control
from oddsmith.compiler.runtime.play.control import get, note_seats, put
from oddsmith.compiler.runtime.primitives import (
    Absent,
    by_type,
    declared_fields,
    raw,
    record_keys,
    to_float,
    word_of,
)
from oddsmith.compiler.runtime.raw import as_float


def read_outcome(result: Any) -> None:
    put(control.WINNERS, 0)
    put(control.IS_DRAW, 0)
    put(control.PAID, 0)
    if not (
        _read_winner(_entry(result, "winner"))
        or _read_winners(_entry(result, "winners"))
        or _read_payoffs(_entry(result, "payoffs"))
    ):
        raise BadResult


def as_payoffs(goal: Any) -> Any:
    """A result that pays every seat the same."""
    return {"payoffs": [_finite(goal)] * max(get(control.SEATS), 1)}


def payoff_of(seat: int) -> float:
    """What a bot in this seat maximises: its payoff, or 1 for a win and a share for a draw."""
    if get(control.PAID):
        if seat >= get(control.PAID):
            raise BadResult
        return as_float(get(control.PAYOFFS + seat))
    if get(control.IS_DRAW):
        return 1 / max(get(control.SEATS), 2)
    return to_float(get(control.WINNERS) >> seat & 1)


@by_type
def seat_bit(seat: Any) -> int:
    if isinstance(seat, bool) or not isinstance(seat, Integral):
        raise BadResult
    if not 0 <= int(seat) < control.MOST_SEATS:
        raise BadResult
    note_seats(int(seat) + 1)
    return raw("shl", 1, int(seat))


def put_figures(first: int, figures: Any) -> int:
    """Store a figure for each seat in the control block, from `first` on. Gives their count."""
    if isinstance(figures, dict):
        raise BadResult
    count = 0
    for figure in figures:
        if count == control.MOST_SEATS:
            raise BadResult
        put(first + count, word_of(_finite(figure)))
        count += 1
    note_seats(count)
    return count


@by_type
def _finite(figure: Any) -> float:
    if not isinstance(figure, Real):
        raise BadResult
    if not is_finite(to_float(figure)):
        raise BadResult
    return to_float(figure)


@by_type
def _entry(result: Any, name: str) -> Any:
    if not isinstance(result, dict):
        return getattr(result, name) if name in (declared_fields(result) or ()) else Absent
    if record_keys(result) is not None:
        return result[name] if name in record_keys(result) else Absent
    return result.get(name, Absent)


@by_type
def _read_winner(winner: Any) -> bool:
    if winner is None:
        put(control.IS_DRAW, 1)
    elif winner is not Absent:
        put(control.WINNERS, seat_bit(winner))
    return winner is not Absent


@by_type
def _read_winners(winners: Any) -> bool:
    if isinstance(winners, list | tuple):
        for seat in winners:
            put(control.WINNERS, get(control.WINNERS) | seat_bit(seat))
    elif winners is not Absent:
        raise BadResult
    return winners is not Absent


@by_type
def _read_payoffs(payoffs: Any) -> bool:
    if isinstance(payoffs, list | tuple):
        put(control.PAID, put_figures(control.PAYOFFS, payoffs))
    return get(control.PAID) > 0
