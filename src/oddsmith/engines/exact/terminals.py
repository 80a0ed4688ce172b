"""What the model returned at each terminal state, as a column for each metric or index."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.contract import KIND_BITS, NAME_SHIFT, FigureKind
from oddsmith.compiler.ir.channels import Channels
from oddsmith.compiler.runtime.channel_events import FIRST_MARK, MARK_SPACING, NEAR
from oddsmith.engines.arrays import Floats, Words
from oddsmith.engines.exact.graph import Graph
from oddsmith.engines.metrics.families import family_of
from oddsmith.engines.models.model import Model
from oddsmith.engines.sample.tally import ColumnName, check_width, pooled
from oddsmith.errors import ModelError

PLAIN = -1


@dataclass(frozen=True)
class TerminalColumn:
    """One column. Where there is a channel, the value adds to a counter or is a log's index."""

    nodes: Words
    kinds: Words
    values: Floats
    channels: Words
    is_count: bool = False  # A terminal that lacks it has 0.
    is_pooled: bool = False  # A terminal may have any number of figures.


def columns_of(graph: Graph, labels: list[str], model: Model) -> dict[ColumnName, TerminalColumn]:
    records, lists = pooled(graph.records, labels, model.pooled)
    keys, figures, ends = records.keys, records.figures, records.ends
    nodes = np.repeat(graph.terminals, np.diff(ends, prepend=0))
    numbers = np.where(np.abs(figures) < NEAR, figures.view(np.int64), figures)
    with np.errstate(invalid="ignore"):
        channels = np.rint((numbers - FIRST_MARK) / MARK_SPACING)
        offsets = numbers - FIRST_MARK - channels * MARK_SPACING
        marked = (channels >= 0) & (channels < 64) & (np.abs(offsets) < NEAR)
    values, channels = np.where(marked, offsets, figures), np.where(marked, channels, PLAIN)
    names = keys >> KIND_BITS
    order = np.argsort(names, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(names[order])) + 1) if len(keys) else []
    check_width(0 if model.counts else len(groups))
    columns = {}
    for rows in sorted(groups, key=lambda rows: int(rows[0])):
        key = int(keys[rows[0]])
        name = labels[key >> NAME_SHIFT], key % (1 << NAME_SHIFT) >> KIND_BITS
        is_pooled = name[0] in lists
        is_count = not (name[1] or is_pooled) and family_of(name[0], model.counts) is not None
        if not is_pooled and (np.diff(nodes[rows]) == 0).any():
            raise ModelError(f"Two metrics are named {name[0]!r}. Give one another name.")
        kinds = keys[rows] % (1 << KIND_BITS)
        parts = nodes[rows], kinds, values[rows], channels[rows].astype(np.int64)
        columns[name] = TerminalColumn(*parts, is_count, is_pooled)
    return columns


def misplaced_logs(columns: dict[ColumnName, TerminalColumn], channels: Channels) -> set[int]:
    """The logs whose entries do not each go to one column, as one kind."""
    homes: dict[tuple[int, int], set[tuple[ColumnName, int]]] = {}
    for name, figures in columns.items():
        logged = np.isin(figures.channels, list(channels.logs.values()))
        indices = figures.values[logged].astype(np.int64)
        parts = figures.channels[logged], indices, figures.kinds[logged]
        for channel, index, kind in np.unique(np.stack(parts, 1), axis=0).tolist():
            homes.setdefault((channel, index), set()).add((name, kind))
    return {channel for (channel, _), found in homes.items() if len(found) > 1}


def check_finite(name: str, values: Floats, remedy: str) -> None:
    if len(wild := values[~np.isfinite(values)]):
        raise ModelError(
            f"The model can give {wild[0]:g} for {name!r}, which cannot be averaged. {remedy}"
        )


def is_number(kinds: Words) -> NDArray[np.bool_]:
    return ~np.isin(kinds, (FigureKind.NONE, FigureKind.LABEL))
