"""Reads information sets back as the model's own values, for the rows of a strategy."""

from typing import Any, NamedTuple

import numpy as np

from oddsmith.compiler.contract import Place
from oddsmith.engines.exact.answers import Situation
from oddsmith.engines.exact.explorer import Explorer
from oddsmith.engines.exact.hidden.occupancy import AnyArray, Occupancy
from oddsmith.engines.exact.hidden.sequences import SequenceForm
from oddsmith.engines.exact.variables import NAME, OPTIONS, ORDER, SEES, StateVariables


class Observation(NamedTuple):
    seat: int
    name: str
    place: Place | None
    sees: Any
    options: list[Any]
    order: list[int]  # For each of the view's edges, the position of its option.


class Views:
    def __init__(self, explorer: Explorer, occupancy: Occupancy) -> None:
        self._variables, self._occupancy = StateVariables(explorer), occupancy
        self._has_hands = explorer.machine.model.program.notes.secrets is not None

    def __getitem__(self, view: int) -> Observation:
        node, seat = int(self._occupancy.examples[view]), int(self._occupancy.seats[view])
        name, sees, *rest = self._variables.read(node, NAME, SEES, OPTIONS, ORDER)
        sees = _as_recalled(sees) if self._has_hands else sees
        return Observation(seat, name, self._occupancy.place_of(node), sees, *rest)


def _as_recalled(sees: dict[str, Any]) -> dict[str, Any]:
    """In a game with hands: without its empty parts, and with a lone hand as it is."""
    if len(sees["hand"]) == 1:
        sees["hand"] = sees["hand"][0]
    return {name: part for name, part in sees.items() if part != []}


def situations_of(
    views: Views, occupancy: Occupancy, mixes: AnyArray, worth: AnyArray | None
) -> list[Situation]:
    """Those that a side's own strategy allows, whatever the other side plays."""
    owners = np.repeat([-1, *occupancy.sides], np.diff(occupancy.cells))
    even = np.repeat(1 / np.diff(occupancy.cells), np.diff(occupancy.cells))
    allowed = [occupancy.visits(np.where(owners == side, mixes, even)) for side in (0, 1)]
    listed = np.flatnonzero(np.choose(occupancy.sides, allowed)).tolist()
    visits, found = occupancy.visits(mixes).tolist(), []
    for view in sorted(listed, key=lambda view: -float(f"{visits[view]:.12g}")):
        seen, times = views[view], visits[view]
        at = occupancy.cells[view + 1] + np.argsort(seen.order)
        figures = (worth[at] / times + 0.0).tolist() if times and worth is not None else None
        found.append(Situation(*seen[:5], mixes[at].astype(np.float64).tolist(), figures, times))
    return found


def total_worth(form: SequenceForm, mixes: AnyArray, payoffs: AnyArray) -> AnyArray:
    """Side 0's mean payoff after each option, times how often a game meets its view."""
    plans, totals = form.plans(mixes), np.zeros(len(mixes))
    for number, (side, plan) in enumerate(zip(form.sides, plans)):
        values = form.best_values(number, plans, payoffs)
        np.add.at(totals, side.cells, plan[side.parent_of] * (-values if number else values))
    return totals
