"""Write a game's rules once, as plain Python, and ask anything of them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oddsmith import analyses, endings
from oddsmith.errors import InputError, ModelError, OddsmithError
from oddsmith.rules.decisions import choose, standings
from oddsmith.rules.deck import Deck
from oddsmith.rules.hands import Hand, show
from oddsmith.rules.rolling import roll
from oddsmith.rules.table import READERS as _READERS
from oddsmith.rules.table import table

if TYPE_CHECKING:
    from oddsmith.analyses.balance.api import balance
    from oddsmith.analyses.compare.api import compare
    from oddsmith.analyses.dice.api import dice
    from oddsmith.analyses.economy.api import init_economy, price, pull_economy
    from oddsmith.analyses.phase.api import phase
    from oddsmith.analyses.playtest.api import playtest
    from oddsmith.analyses.run.api import replay, simulate
    from oddsmith.analyses.solve.api import solve
    from oddsmith.analyses.sweep.api import sweep
    from oddsmith.analyses.timeline.api import timeline
    from oddsmith.analyses.tune.api import tune

# Loaded on first use, so that a model's `from oddsmith import choose` costs nothing.
_FOLDERS = {
    **dict.fromkeys(["init_economy", "price", "pull_economy"], "economy"),
    **{function: folder for folder, function in analyses.REGISTERED.items()},
    "replay": "run",
}

__all__ = [
    "Deck",
    "Hand",
    "InputError",
    "ModelError",
    "OddsmithError",
    "balance",
    "choose",
    "compare",
    "dice",
    "endings",
    "init_economy",
    "phase",
    "playtest",
    "price",
    "pull_economy",
    "replay",
    "roll",
    "show",
    "simulate",
    "solve",
    "standings",
    "sweep",
    "table",
    "timeline",
    "tune",
]


def _read_economy(*arguments: Any) -> Any:
    return import_module("oddsmith.analyses.economy.as_table").read_economy(*arguments)


_READERS[".toml"] = _read_economy


def __getattr__(name: str) -> Any:
    if name not in _FOLDERS:
        raise AttributeError(f"module 'oddsmith' has no attribute {name!r}")
    return getattr(import_module(f"oddsmith.analyses.{_FOLDERS[name]}.api"), name)
