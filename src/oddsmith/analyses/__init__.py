"""The questions that can be asked of a model, with a folder for each.

A folder's docstring is its command's summary, and its `api.py` defines `ANALYSIS`. Nothing here
imports them, so that a command loads only its own.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oddsmith.analyses.shared.analysis import Analysis

# For each folder, which is also a command, its public function. The studio's tabs keep this order.
REGISTERED = {
    "run": "simulate",
    "solve": "solve",
    "sweep": "sweep",
    "tune": "tune",
    "phase": "phase",
    "playtest": "playtest",
    "balance": "balance",
    "timeline": "timeline",
    "compare": "compare",
    "dice": "dice",
}


def summary_of(command: str) -> str:
    return import_module(f"{__name__}.{command}").__doc__ or ""


def analysis_named(command: str) -> "Analysis":
    found: Analysis = import_module(f"{__name__}.{command}.api").ANALYSIS
    return found
