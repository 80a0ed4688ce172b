"""Tabulates the best strategy: for each `choose`, its situations and each option's worth."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oddsmith.compiler.contract import Place
from oddsmith.engines.arrays import Floats, Words
from oddsmith.engines.exact.answers import CodedColumn, Decisions, HiddenPile
from oddsmith.engines.exact.chain import MarkovChain
from oddsmith.engines.exact.explorer import Explorer
from oddsmith.engines.exact.flow import Flow
from oddsmith.engines.exact.goals import Strategy
from oddsmith.engines.exact.graph import Graph, edges_from
from oddsmith.engines.exact.variables import NAME, OPTIONS, StateVariables

_TIED = 1e-11
# Near what was left unexplored, the worth of an option is not known.
_LIKELY_ENOUGH = 1e9
_MOST_PILES = 2000
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Situations(NamedTuple):
    """The nodes at which one decision is made, and their variables."""

    name: str
    place: Place | None
    nodes: Words
    columns: dict[str, CodedColumn]
    is_whole: bool  # No variable had too many values to be listed.


def situations_at(explorer: Explorer, graph: Graph, nodes: Words) -> list[Situations]:
    """This needs no strategy, so it can be done while that is being found."""
    if not len(nodes):
        return []
    variables, pauses = StateVariables(explorer), explorer.machine.model.pauses
    prints = variables.fingerprints(nodes)
    names = variables.column(NAME, nodes, prints.pop(NAME), is_needed=True)
    assert names
    layouts, found = graph.details[nodes] & 0xFFFFFFFF, []
    places = {n: pauses[n].instruction.place for n in np.flatnonzero(np.bincount(layouts)).tolist()}
    for place in dict.fromkeys(places.values()):
        here = np.isin(layouts, [number for number in places if places[number] == place])
        for code in np.flatnonzero(np.bincount(names.codes[here])).tolist():
            rows = np.flatnonzero(here & (names.codes == code))
            part = rows if len(rows) < len(nodes) else slice(None)
            columns = _columns(variables, nodes[part], {n: p[part] for n, p in prints.items()})
            found.append(Situations(names.values[code], place, nodes[part], *columns))
    return found


def known_choices(flow: Flow, strategy: Strategy) -> Words:
    """Those that are far enough from the unexplored states."""
    nodes = flow.graph.choices
    if not len(flow.graph.unknown):
        return nodes
    met = np.maximum(flow.visits, _visits_over_ties(flow, strategy))
    return np.compress(
        met[nodes] > _LIKELY_ENOUGH * max(flow.unexplored, strategy.uncertainty), nodes
    )


def decisions_of(found: Situations, flow: Flow, strategy: Strategy) -> Decisions:
    graph, nodes, columns = flow.graph, found.nodes, dict(found.columns)
    options = columns.pop(OPTIONS)
    constants = {name: each.values[0] for name, each in columns.items() if len(each.values) == 1}
    columns = {name: each for name, each in columns.items() if name not in constants}
    edges, starts = edges_from(graph.first, nodes)
    worth, sizes = strategy.worth(graph, edges), np.diff(starts)
    taken = strategy.play.picks[nodes] - graph.first[nodes]
    best = np.repeat(worth[starts[:-1] + taken], sizes)
    noise = strategy.noise(graph.targets[edges])
    noise += np.repeat(noise[starts[:-1] + taken], sizes)
    is_best = np.isclose(worth, best, rtol=_TIED, atol=noise)
    figures = starts, worth, is_best, taken.astype(np.int64), flow.visits[nodes]
    table = Decisions(
        found.name, found.place, columns, graph.players(nodes), options, *figures, constants
    )
    return _merged(table, noise) if found.is_whole else table


def _visits_over_ties(flow: Flow, strategy: Strategy) -> Floats:
    """With equally good options shared out, since a player may take any of them."""
    graph = flow.graph
    edges, starts = edges_from(graph.first, graph.choices)
    worth, sizes = strategy.worth(graph, edges), np.diff(starts)
    best = np.repeat(strategy.worth(graph, strategy.play.picks[graph.choices]), sizes)
    is_tied = np.isclose(worth, best, rtol=_TIED, atol=0)
    ties = np.add.reduceat(is_tied.astype(float), starts[:-1])
    if ties.max() == 1:
        return flow.visits
    weights = graph.weights.copy()
    weights[edges] = is_tied / np.repeat(ties.clip(min=1), sizes)
    chain = MarkovChain(graph.first, graph.targets, weights)
    visits = chain.visits(chain.from_start())
    # Ties that lead on to unexplored states may be an effect of the cut.
    return np.where(visits > _LIKELY_ENOUGH * visits[graph.unknown].sum(), visits, 0.0)


def _merged(table: Decisions, noise: Floats) -> Decisions:
    """States that only the engine can tell apart, such as by whether a count has begun, are one
    situation."""
    keys = table.players.astype(np.uint64)
    for column in (table.options, *table.variables.values()):
        keys = (keys ^ keys >> np.uint64(29)) * _SPREAD + column.codes.astype(np.uint64)
    ordered = np.sort(keys)
    if (ordered[1:] != ordered[:-1]).all():
        return table
    _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
    rows, twins = np.arange(len(keys)), firsts[group]
    for column in (table.options, *table.variables.values()):
        twins = np.where(column.codes == column.codes[twins], twins, rows)
    theirs = table.worth[edges_from(table.starts, twins)[0]]
    is_alike = np.isclose(table.worth, theirs, rtol=_TIED, atol=noise)
    is_alike = np.logical_and.reduceat(is_alike, table.starts[:-1])
    is_alike &= (table.taken == table.taken[twins]) & (table.players == table.players[twins])
    twins = np.where(is_alike, twins, rows)
    kept = np.flatnonzero(twins == rows)
    entries, starts = edges_from(table.starts, kept)
    return replace(
        table,
        variables={n: CodedColumn(c.codes[kept], c.values) for n, c in table.variables.items()},
        players=table.players[kept],
        options=CodedColumn(table.options.codes[kept], table.options.values),
        starts=starts,
        worth=table.worth[entries],
        is_best=table.is_best[entries],
        taken=table.taken[kept],
        visits=np.bincount(twins, table.visits, len(rows))[kept].astype(np.float64),
    )


def _columns(
    variables: StateVariables, nodes: Words, prints: dict[str, Words]
) -> tuple[dict[str, CodedColumn], bool]:
    """Also whether no variable had too many values to be listed."""
    columns, is_whole = {}, True
    for name, numbers in prints.items():
        if _is_implied_pile(variables, nodes, name, prints):
            continue
        if numbers.min() != numbers.max():
            column = variables.column(name, nodes, numbers, is_needed=name == OPTIONS)
        elif numbers[0] or name == OPTIONS:
            same = np.broadcast_to(np.int64(0), len(nodes))
            column = CodedColumn(same, variables.read(int(nodes[0]), name))
        else:
            continue
        is_whole &= column is not None
        if column and (name == OPTIONS or column.values != [None]):
            columns[name] = column
    return columns, is_whole


def _is_implied_pile(
    variables: StateVariables, nodes: Words, name: str, prints: dict[str, Words]
) -> bool:
    """Whether this is a shoe that is slow to list, and is just what the other variables leave."""
    if len(nodes) <= _MOST_PILES or not prints[name][-1] or name.startswith(" "):
        return False
    if not isinstance(variables.read(int(nodes[-1]), name)[0], HiddenPile):
        return False
    keys = np.zeros(len(nodes), np.uint64)
    for each in (numbers for other, numbers in prints.items() if other != name):
        keys = (keys ^ keys >> np.uint64(29)) * _SPREAD + each.view(np.uint64)
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    is_implied = (prints[name][firsts][groups] == prints[name]).all()
    return bool(is_implied) and len(np.unique(prints[name])) > _MOST_PILES
