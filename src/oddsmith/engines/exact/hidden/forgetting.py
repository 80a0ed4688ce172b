"""Explains imperfect recall: finds a decision whose `sees` cannot tell two pasts apart."""

from collections.abc import Sequence
from enum import Enum
from reprlib import Repr
from typing import Any

import numpy as np

from oddsmith.engines.exact.failures import NoEquilibrium
from oddsmith.engines.exact.hidden.mixes import mixes_of
from oddsmith.engines.exact.hidden.occupancy import AnyArray
from oddsmith.engines.exact.hidden.sequences import SequenceForm
from oddsmith.engines.exact.hidden.situations import Observation, Views
from oddsmith.engines.models.user_code import quoted
from oddsmith.notes import Note, warning

_MOST_MOVES_TOLD = 4
_DIFFERENT = 1e-9
_FORGETS = "`sees` forgets what a player knew or did (imperfect recall)."


class Forgetting:
    """With the `plans` of sides that remember, it picks two pasts after which those differ."""

    def __init__(self, views: Views, form: SequenceForm, plans: Sequence[AnyArray] = ()) -> None:
        occupancy = form.occupancy
        number, spots = (_conflict(form, plans) if plans else None) or _first_repeat(form)
        side = form.sides[number]
        pasts = [side.history(side.parents[spot]) for spot in spots]
        self._evidence = _evidence(views, views[side.views[spots[0]]], pasts)
        self._seats = np.unique(occupancy.seats[occupancy.sides == number]).tolist()

    def refusal(self) -> NoEquilibrium:
        return self._error(
            "That may change the game's value. Put all that the player has seen and chosen in "
            "`sees`, as a list that grows."
        )

    def too_large(self, error: NoEquilibrium) -> NoEquilibrium:
        return self._error(f"If it is remembered: {error}")

    def notes(self) -> list[Note]:
        if len(self._seats) > 1:
            fact = f"{self._team()} would gain nothing by sharing all that they see and choose."
            return [Note("team", fact)]
        return [
            warning(
                "forgetting",
                f"{_FORGETS}{self._evidence}\nThe value stands, since a player who remembered "
                "everything would gain nothing.",
            )
        ]

    def _team(self) -> str:
        return f"Seats {', '.join(map(str, self._seats))}"

    def _error(self, then: str) -> NoEquilibrium:
        if len(self._seats) == 1:
            return NoEquilibrium(f"{_FORGETS}{self._evidence}\n{then}")
        return NoEquilibrium(
            f"{self._team()} play as a team, and one of them does not see what the team has seen "
            f"or chosen. Such a team is only solved if that costs it nothing.{self._evidence}"
        )


def _first_repeat(form: SequenceForm) -> tuple[int, list[int]]:
    number = int(not len(form.sides[0].repeated_spots()))
    views, spots = form.sides[number].views, form.sides[number].repeated_spots()
    return number, spots[views[spots] == views[spots[0]]][:2].tolist()


def _conflict(form: SequenceForm, plans: Sequence[AnyArray]) -> tuple[int, list[int]] | None:
    """The earliest view that is played differently after two pasts, at best two that games meet."""
    mixes = mixes_of(form, plans, by_reach=True)
    for only_met in (True, False):
        for number, (side, plan) in enumerate(zip(form.sides, plans)):
            own = plan[side.parent_of]
            counts = own * (form.reach(number, plans) if only_met else 1) > 0
            excess = np.where(counts, plan / np.where(counts, own, 1) - mixes[side.cells], 0)
            for sequence in np.flatnonzero(np.abs(excess) > _DIFFERENT)[:1]:
                alike = np.flatnonzero(counts & (side.cells == side.cells[sequence]))
                extremes = alike[[excess[alike].argmin(), excess[alike].argmax()]]
                if extremes[0] != extremes[1]:
                    return number, sorted(side.spot_of[extremes].tolist())
    return None


def _evidence(views: Views, seen: Observation, pasts: list[list[tuple[int, int]]]) -> str:
    shared = next(
        (n for n, (one, other) in enumerate(zip(*pasts)) if one != other), min(map(len, pasts))
    )
    told = [[(views[each], edge) for each, edge in moves[shared:]] for moves in pasts]
    stories = [_story(moves, bool(shared), in_full=False) for moves in told]
    if stories[0] == stories[1]:
        stories = [_story(moves, bool(shared), in_full=True) for moves in told]
    there = f"In {seen.name!r}," if seen.name else "There"
    return (
        f"{quoted(seen.place)}\n{there} seat {seen.seat} sees {_text(seen.sees)} after either of "
        f"these{', which begin alike' * bool(shared)}:\n  - {stories[0]}\n  - {stories[1]}"
    )


def _story(moves: list[tuple[Observation, int]], has_begun: bool, in_full: bool) -> str:
    clauses = [
        f"seat {view.seat} saw {_text(view.sees, in_full)}"
        + f" in {view.name!r}" * bool(view.name)
        + f" and took {_text(view.options[view.order[edge]], in_full)}"
        + f" of {_text(view.options, in_full)}" * in_full
        for view, edge in moves[:_MOST_MOVES_TOLD]
    ]
    clauses += ["more"] * (len(moves) > _MOST_MOVES_TOLD)
    return ", then ".join(clauses) or f"no {'further' if has_begun else 'earlier'} decision"


class _Short(Repr):
    def repr1(self, x: Any, level: int) -> str:
        return x.name if isinstance(x, Enum) else super().repr1(x, level)


def _text(value: Any, in_full: bool = False) -> str:
    short = _Short()
    short.maxlist = short.maxtuple = short.maxdict = short.maxset = 100 if in_full else 12
    short.maxstring = 60
    return short.repr(value)
