"""Best play in sentences and small tables, which a terminal or a page can lay out."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from oddsmith.engines.exact.goals import WINNING
from oddsmith.notes import listed
from oddsmith.report import wording
from oddsmith.report.blocks import ReportTable
from oddsmith.report.policy.columns import RowIndices, is_number, shown, value_text
from oddsmith.report.policy.table import OptionFigures, Policy
from oddsmith.report.wording import counted

_MOST_CLAUSES = 6
_LONGEST_CELL = 60


def option_parts(policy: Policy, goal: str, most: int) -> Iterator[str | ReportTable]:
    """The rule if there is a short one, the options' figures, and those that are never best."""
    if not policy.options:
        yield "There is never more than one option."
        return
    yield _rule(policy)
    options = policy.options
    if len(options) > most:
        options = sorted(options, key=lambda each: (-(each.best_in_play or 0), -each.best))[:most]
    header = ["Option", "Best in", "In real play", f"Cost in {clipped(goal)}", "At worst"]
    yield ReportTable(header, [_option_row(each) for each in options])
    if unlisted := len(policy.options) - len(options):
        yield f"Not shown: {counted(unlisted, 'more option')}, which the JSON lists."
    if never := [each for each in policy.options if not each.best]:
        least = cost_text(min(each.least_cost for each in never))
        yield f"Never best: {_names(never)}. The cost in {goal} is always at least {least}."
    tied = [each for each in policy.options if each.best and not each.best_alone]
    if tied and any(each.worst_cost for each in policy.options):
        yield f"Only ever tied for best: {_names(tied)}."


def legend(goal: str) -> str:
    figure = f"the {goal}" if goal == WINNING else f"the mean of {goal}"
    return (
        "Best in: of the situations that offer the option. In real play: the same, by how often "
        f"best play meets them. Cost: how much worse {figure} gets for a player who "
        "takes the option once where it is not best."
    )


def situation_parts(policy: Policy, most: int) -> Iterator[str | ReportTable]:
    """The situations with a real choice: all, or else the commonest."""
    choices = np.flatnonzero(policy.sizes > 1)
    if not len(choices):
        return
    if len(choices) <= most:
        yield "Each situation with a choice:"
        rows = policy.in_order()
        rows = rows[policy.sizes[rows] > 1]
    else:
        yield f"The {most} commonest situations with a choice:"
        rows = policy.commonest(most, choices)
    yield situation_table(policy, rows)


def situation_table(policy: Policy, rows: RowIndices) -> ReportTable:
    columns = [shown(column, rows, value_text) for column in policy.columns.values()]
    cells = [
        [*(clipped(column[place]) for column in columns), *_verdict(policy, row)]
        for place, row in enumerate(rows.tolist())
    ]
    header = [*policy.columns, "Best", "Next best", "Its cost", "Times a game"]
    return ReportTable(header, cells, len(columns) + 2)


def _option_row(option: OptionFigures) -> list[str]:
    return [
        clipped(option.label),
        f"{option.best:,} of {option.offered:,}",
        "not met" if option.best_in_play is None else wording.share(option.best_in_play),
        "" if option.cost is None else cost_text(option.cost),
        cost_text(option.worst_cost),
    ]


def _verdict(policy: Policy, row: int) -> list[str]:
    found, best = policy.decisions, policy.best_entries[row]
    others = [entry for entry in range(*found.starts[row : row + 2]) if entry != best]
    if not others:
        return [clipped(policy.labels[policy.taken[row]]), "", "", cost_text(found.visits[row])]
    runner_up = min(others, key=lambda entry: policy.costs[entry])
    return [
        *(clipped(policy.labels[policy.entries.codes[entry]]) for entry in (best, runner_up)),
        cost_text(policy.costs[runner_up]) if policy.costs[runner_up] else "a tie",
        cost_text(found.visits[row]),
    ]


def _rule(policy: Policy) -> str:
    if policy.decisions.is_best.all():
        return "The choice never matters: every option is as good as any other."
    if policy.deciders is None:
        if policy.decide(tuple(policy.variables)):
            return f"The best option depends on more than two of {listed(list(policy.columns))}."
        return "The best option also depends on something not listed, such as a loop's round."
    best = policy.common_best(policy.deciders, policy.rows)
    if not policy.deciders:
        return f"One option is always best: {clipped(policy.labels[best[0]])}."
    if len(policy.deciders) == 1:
        (name,) = policy.deciders
        column = policy.variables[name]
        by_value = np.zeros(len(column.values), np.int64)
        by_value[column.codes] = best
        runs = groupby(zip(by_value.tolist(), column.values), key=lambda pair: pair[0])
        spans = [(option, [value for _, value in run]) for option, run in runs]
        is_numeric = all(map(is_number, column.values))
        if len(spans if is_numeric else column.values) <= _MOST_CLAUSES:
            clauses = (
                f"{clipped(policy.labels[option])} when {name} is {_span(values, is_numeric)}"
                for option, values in spans
            )
            return f"Best play: {'; '.join(clauses)}."
    return f"The best option depends only on {' and '.join(policy.deciders)}."


def _span(values: list[Any], is_numeric: bool) -> str:
    if is_numeric and len(values) > 2:
        return f"{values[0]:.12g} to {values[-1]:.12g}"
    return " or ".join(clipped(value_text(value)) for value in values)


def _names(options: list[OptionFigures]) -> str:
    return listed([clipped(each.label) for each in options], most=12)


def cost_text(cost: float) -> str:
    return wording.number(cost, 3) if math.isfinite(cost) else "endless"


def clipped(text: str) -> str:
    half = _LONGEST_CELL // 2
    return text if len(text) <= _LONGEST_CELL else f"{text[:half]}…{text[-half:]}"
