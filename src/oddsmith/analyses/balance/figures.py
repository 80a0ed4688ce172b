"""A study of balance as the figures that its sentences, tables, charts and JSON all show."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.engines.arrays import Floats
from oddsmith.engines.metrics.intervals import Z
from oddsmith.studies.balance.peers import loss_if_banned
from oddsmith.studies.balance.study import BalanceData, Measured


def figure(value: float) -> float | None:
    if not np.isfinite(value):
        return None
    return int(value) if float(value).is_integer() else float(f"{value:.6g}")


def interval(value: float, error: float) -> list[float | None] | None:
    return [figure(value - Z * error), figure(value + Z * error)] if np.isfinite(error) else None


@dataclass(frozen=True)
class Figures:
    data: BalanceData
    goal: str | None
    is_minimized: bool
    is_chance: bool  # Whether a payoff is a chance to win.

    @property
    def bots(self) -> list[str]:
        return self.data.bots

    @cached_property
    def order(self) -> list[int]:
        """Strongest for its cost first, and last those that could not be measured."""
        gaps = np.where(
            np.isfinite(self.data.first.evidence.errors), self.data.first.judgement.gaps, -np.inf
        )
        return np.argsort(-gaps, kind="stable").tolist()  # type: ignore[no-any-return]

    @property
    def fair_costs(self) -> Floats:
        return self.data.prices.fair if self.data.prices else np.full(len(self.data.items), np.nan)

    def items_json(self) -> list[dict[str, Any]]:
        evidence, judgement, costs = self.data.first
        sign, spread = -1 if self.is_minimized else 1, evidence.spread
        held, held_errors = sign * evidence.held.values, evidence.held.errors(spread)
        taken, taken_errors = evidence.taken.values, evidence.taken.errors(0.5)
        when, when_errors = evidence.when.values, evidence.when.errors(0.3)
        banned, banned_errors = loss_if_banned(evidence)
        worth, errors = evidence.worth.values, evidence.errors
        return [
            {
                "name": self.data.items.names[item],
                "verdict": str(judgement.verdicts[item]),
                "worth": {
                    "value": figure(worth[item]),
                    "ci95": interval(worth[item], errors[item]),
                },
                "over_peers": figure(judgement.gaps[item]),
                "taken": figure(taken[item]),
                "taken_ci95": interval(taken[item], taken_errors[item]),
                "when": figure(when[item]),
                "when_ci95": interval(when[item], when_errors[item]),
                "wins_when_held": figure(held[item]),
                "wins_when_held_ci95": interval(held[item], held_errors[item]),
                "if_banned": {
                    "value": figure(-banned[item]),
                    "ci95": interval(-banned[item], banned_errors[item]),
                },
                "cost": None if costs is None else figure(costs[item]),
                "fair_cost": figure(round(self.fair_costs[item], 2)),
            }
            for item in self.order
        ]

    def patch_json(self) -> list[dict[str, Any]]:
        names = self.data.items.names
        return [
            {"item": names[item], "column": column, "from": figure(old), "to": figure(new)}
            for item, column, old, new in (self.data.prices.patch if self.data.prices else ())
        ]

    def more_json(self) -> dict[str, Any]:
        data, names = self.data, self.data.items.names
        rates = data.prices.rates if data.prices else {}
        return {
            "measured": "dealt" if data.items.places else "taken",
            "pairs": [
                {
                    "items": [names[it] for it in pair],
                    "value": figure(value),
                    "ci95": interval(value, error),
                }
                for pair, value, error in data.synergies
            ],
            "exchange_rates": {
                name: {"value": figure(each.value), "ci95": interval(*each)}
                for name, each in rates.items()
            },
            "after_patch": data.patched and self._after(data.patched),
        }

    def _after(self, patched: Measured) -> list[dict[str, Any]]:
        worth, errors = patched.evidence.worth.values, patched.evidence.errors
        return [
            {
                "name": self.data.items.names[item],
                "verdict": str(patched.judgement.verdicts[item]),
                "worth": {
                    "value": figure(worth[item]),
                    "ci95": interval(worth[item], errors[item]),
                },
            }
            for item in self.order
        ]
