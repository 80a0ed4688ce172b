"""Best play as JSON and as CSV."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from oddsmith.report.policy.columns import RowIndices, is_number, shown, value_json, value_text
from oddsmith.report.policy.table import SEAT, Policy
from oddsmith.tables.cells import guarded

_MOST_COST_COLUMNS = 32
_ROWS_AT_ONCE = 50_000


def decision_json(policy: Policy) -> dict[str, Any]:
    figures = ("option", "offered", "best", "best_in_play", "cost", "worst_cost")
    return _heading(policy) | {
        "situations": len(policy.rows),
        "options": [
            {name: value_json(getattr(option, name)) for name in figures}
            for option in policy.options
        ],
        "never_best": [value_json(each.option) for each in policy.options if not each.best],
    }


def policy_json(policies: Sequence[Policy], most: int) -> list[dict[str, Any]]:
    """The `most` situations that best play meets most often, commonest first."""
    if not policies:
        return []
    leading = [policy.commonest(most) for policy in policies]
    visits = np.concatenate([each.decisions.visits[rows] for each, rows in zip(policies, leading)])
    owners = np.repeat(np.arange(len(policies)), [len(rows) for rows in leading])
    owners = owners[np.argsort(-visits, kind="stable")[:most]]
    counts = np.bincount(owners, minlength=len(policies))
    rows = [json_rows(each, rows[:count]) for each, rows, count in zip(policies, leading, counts)]
    return [next(rows[owner]) for owner in owners]


def policy_csv(policies: Sequence[Policy]) -> bytes:
    """Every situation of every decision, in the order of its variables."""
    names = list(dict.fromkeys(name for each in policies for name in each.columns if name != SEAT))
    labels = list(dict.fromkeys(label for each in policies for label in each.labels))
    is_wide = len(labels) <= _MOST_COST_COLUMNS
    costs = [f"cost of {label}" for label in labels] if is_wide else ["costs of the options"]
    # Our headings have a space, so that no variable can have the same.
    header = ["decision name", "decision place", SEAT, *names, "best option", "its worth"]
    content = io.BytesIO()
    text = io.TextIOWrapper(content, encoding="utf-8", errors="replace", newline="")
    writer = csv.writer(text)
    writer.writerow(map(guarded, [*header, "times a game", *costs]))
    for policy in policies:
        order = policy.in_order()
        for start in range(0, len(order), _ROWS_AT_ONCE):
            rows = order[start : start + _ROWS_AT_ONCE]
            cost_cells = _cost_columns(policy, rows, labels) if is_wide else [_costs(policy, rows)]
            writer.writerows(zip(*_situation_columns(policy, rows, names), *cost_cells))
    text.flush()
    return content.getvalue()


def _heading(policy: Policy) -> dict[str, Any]:
    place = policy.decisions.place
    return {"decision": policy.decisions.name, "place": place and str(place)}


def json_rows(policy: Policy, rows: RowIndices) -> Iterator[dict[str, Any]]:
    found, heading = policy.decisions, _heading(policy)
    variables = {name: shown(column, rows, value_json) for name, column in found.variables.items()}
    for place, (row, offer) in enumerate(zip(rows, shown(found.options, rows, value_json))):
        entries = slice(found.starts[row], found.starts[row + 1])
        figures = zip(offer, found.worth[entries].tolist(), policy.costs[entries].tolist())
        yield heading | {
            "player": int(found.players[row]),
            "state": {name: values[place] for name, values in variables.items()},
            "best": offer[found.taken[row]],
            "visits": value_json(float(found.visits[row])),
            "options": [
                {"option": option, "worth": value_json(worth), "cost": value_json(cost)}
                for option, worth, cost in figures
            ],
        }


def csv_cell(value: Any) -> Any:
    return value if is_number(value) else guarded(value_text(value))


def _situation_columns(policy: Policy, rows: RowIndices, names: list[str]) -> Iterator[list[Any]]:
    found = policy.decisions
    for text in (found.name, str(found.place or "")):
        yield [text and csv_cell(text)] * len(rows)
    yield found.players[rows].tolist()
    for name in names:
        column = policy.variables.get(name)
        yield shown(column, rows, csv_cell) if column else [""] * len(rows)
    labels = [guarded(label) for label in policy.labels]
    yield [labels[code] for code in policy.taken[rows].tolist()]
    yield _figures(found.worth[policy.best_entries[rows]])
    yield _figures(found.visits[rows])


def _cost_columns(policy: Policy, rows: RowIndices, labels: list[str]) -> list[list[Any]]:
    entries, places = policy.entries_of(rows)
    columns = np.array([labels.index(label) for label in policy.labels])
    cells = np.full((len(labels), len(rows)), "", object)
    cells[columns[policy.entries.codes[entries]], places] = _figures(policy.costs[entries])
    return list(cells.tolist())


def _costs(policy: Policy, rows: RowIndices) -> list[str]:
    entries, _ = policy.entries_of(rows)
    pairs = zip(policy.entries.codes[entries].tolist(), _figures(policy.costs[entries]))
    texts = (f"{policy.labels[code]}: {cost}" for code, cost in pairs)
    return [guarded("; ".join(next(texts) for _ in range(size))) for size in policy.sizes[rows]]


def _figures(values: Any) -> list[str]:
    return [f"{value:.12g}".replace("-inf", "'-inf") for value in values.tolist()]
