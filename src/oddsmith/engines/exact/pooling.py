"""Two kinds of column that scripts give: dicts of counts, and lists whose items are pooled.

A key that a dict of counts lacks is 0. A pooled mean is the expected sum over the expected length.
"""

import math
from dataclasses import replace

import numpy as np

from oddsmith.compiler.contract import FigureKind
from oddsmith.engines.exact.flow import Flow
from oddsmith.engines.exact.graph import Graph
from oddsmith.engines.exact.measuring import BoundedMetric
from oddsmith.engines.exact.terminals import PLAIN, TerminalColumn
from oddsmith.engines.sample.tally import ColumnName, check_width

_NEGLIGIBLE = 1e-17


def with_zeros(figures: TerminalColumn, graph: Graph) -> TerminalColumn:
    """A key of a dict of counts, with 0 at each terminal that lacks it."""
    kept = figures.kinds != FigureKind.NONE
    missing = np.setdiff1d(graph.terminals, figures.nodes[kept], assume_unique=True)
    kind = FigureKind.BOOL if (figures.kinds[kept] == FigureKind.BOOL).all() else FigureKind.INT
    nodes = np.concatenate((figures.nodes[kept], missing))
    order = nodes.argsort()
    parts = (figures.kinds, kind), (figures.values, 0.0), (figures.channels, PLAIN)
    filled = (np.concatenate((old[kept], np.full(len(missing), new))) for old, new in parts)
    return TerminalColumn(nodes[order], *(each[order] for each in filled))  # type: ignore[arg-type]


def counted(
    columns: dict[ColumnName, TerminalColumn], flow: Flow
) -> dict[ColumnName, TerminalColumn]:
    """Where the keys have no end, those too rare to show in any figure are left out."""
    least = _NEGLIGIBLE if len(flow.graph.unknown) else 0.0
    kept = {
        name: figures
        for name, figures in columns.items()
        if not figures.is_count or flow.visits[figures.nodes].sum() > least
    }
    check_width(len(kept))
    return {name: with_zeros(f, flow.graph) if f.is_count else f for name, f in kept.items()}


def pooled(measured: BoundedMetric, figures: TerminalColumn, flow: Flow) -> BoundedMetric:
    """It was measured over all items. It applies to the plays that have one."""
    nodes, items = np.unique(figures.nodes[figures.kinds != FigureKind.NONE], return_counts=True)
    applies = math.fsum(flow.visits[nodes])
    is_whole = abs(applies - 1) <= math.fsum(flow.errors[nodes]) + flow.unexplored + 1e-15
    metric = replace(measured.metric, applies=1.0 if is_whole else applies)
    # An unexplored play may have as many items as any other.
    return replace(
        measured, metric=metric, shortfall=measured.shortfall * int(items.max(initial=1))
    )
