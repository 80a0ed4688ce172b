"""Finds the situations in which some variables have given values."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from oddsmith.engines.exact.answers import CodedColumn, Equilibrium
from oddsmith.engines.models.parameters import Typed
from oddsmith.errors import InputError, suggestion
from oddsmith.notes import listed
from oddsmith.report import wording
from oddsmith.report.blocks import ReportTable
from oddsmith.report.policy import text
from oddsmith.report.policy.columns import RowIndices, is_number, shown, value_json, value_text
from oddsmith.report.policy.table import SEAT, Policy

SEES = "sees"
_LONGEST_TEXT, _MOST_EXAMPLES = 10_000, 6


def value_of(name: str, given: Any) -> Any:
    """Typed text is read as a Python literal, or else taken for a string."""
    if not isinstance(given, Typed):
        return given
    try:
        return ast.literal_eval(given[:_LONGEST_TEXT])
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if given[:1] in "[({":
            raise InputError(
                f"Cannot read {name}={given}. Write a value as in Python, with its strings in "
                "quotes, such as [1, 2, 5] or ['K', 'A']."
            ) from None
        return str(given)


def variables_of(policy: Policy) -> dict[str, CodedColumn]:
    """Whole and in parts, and also those that never vary."""
    found = policy.decisions
    same = np.broadcast_to(np.int64(0), len(policy.rows))
    fixed = found.constants | {SEAT: int(found.players[0])}
    constants = {name: CodedColumn(same, [value]) for name, value in fixed.items()}
    return constants | found.variables | policy.variables


def matching_rows(
    policies: Sequence[Policy], at: Mapping[str, Any], alike: Sequence[Sequence[Any]]
) -> dict[Policy, RowIndices]:
    """Commonest first. `alike` has the classes of cards that the policy shows by their first."""
    columns = {policy: variables_of(policy) for policy in policies}
    _check_names(at, [name for each in columns.values() for name in each])
    able = {policy: each for policy, each in columns.items() if at.keys() <= each.keys()}
    if not able:
        raise InputError(f"No one decision has {listed(list(at))}. Leave one of them out.")
    found = {policy: np.ones(len(policy.rows), bool) for policy in able}
    for name, value in at.items():
        masks = {p: _is_wanted(each[name].values, value, alike) for p, each in able.items()}
        if not any(mask.any() for mask in masks.values()):
            raise _never(name, value, [v for each in able.values() for v in each[name].values])
        for policy, mask in masks.items():
            found[policy] &= mask[able[policy][name].codes]
    rows = {policy: np.flatnonzero(mask) for policy, mask in found.items() if mask.any()}
    if not rows:
        raise _never_together(at)
    return {policy: policy.commonest(len(each), each) for policy, each in rows.items()}


def matching_mixes(found: Equilibrium, at: Mapping[str, Any]) -> Equilibrium:
    _check_names(at, [SEES, SEAT])
    kept = np.ones(len(found.situations), bool)
    for name, value in at.items():
        held = [each.sees if name == SEES else each.player for each in found.situations]
        if not (mask := _is_wanted(held, value, ())).any():
            raise _never(name, value, held)
        kept &= mask
    if not kept.any():
        raise _never_together(at)
    return replace(found, situations=[each for each, k in zip(found.situations, kept) if k])


def described(at: Mapping[str, Any]) -> str:
    return listed([f"{name} = {text.clipped(value_text(each, True))}" for name, each in at.items()])


def parts(policy: Policy, rows: RowIndices, goal: str, most: int) -> Iterator[str | ReportTable]:
    """Every option of one situation, or the best two of each of several."""
    if len(rows) > 1:
        if len(rows) > most:
            yield f"These are the {most} commonest. Name more variables to see the others."
        yield text.situation_table(policy, rows[:most])
        return
    found, [row] = policy.decisions, rows.tolist()
    state = {name: shown(each, rows, lambda v: v)[0] for name, each in found.variables.items()}
    met = f"Best play meets it {wording.number(found.visits[row], 3)} times a game."
    yield (f"The situation is {described(state)}. " if state else "") + (
        met if found.visits[row] else "It comes up only after a mistake."
    )
    cells = [
        [
            text.clipped(policy.labels[policy.entries.codes[entry]]),
            wording.number(found.worth[entry], 6) if np.isfinite(found.worth[entry]) else "endless",
            "best" if found.is_best[entry] else text.cost_text(policy.costs[entry]),
        ]
        for entry in sorted(range(*found.starts[row : row + 2]), key=policy.costs.__getitem__)
    ]
    yield ReportTable(["Option", f"Worth in {text.clipped(goal)}", "Cost"], cells)


def _check_names(at: Mapping[str, Any], known: Sequence[str]) -> None:
    for name in at:
        if name not in known:
            raise InputError(
                f"No decision has a variable {name!r}. A policy has only those that the rules read "
                f"again after the choice. {suggestion(name, dict.fromkeys(known))}"
            )


def _is_wanted(values: Sequence[Any], wanted: Any, alike: Sequence[Sequence[Any]]) -> Any:
    held, wanted = [value_json(each) for each in values], value_json(wanted)
    firsts = {value_json(each): value_json(cards[0]) for cards in alike for each in cards}

    def as_shown(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: as_shown(each) for key, each in value.items()}
        return list(map(as_shown, value)) if isinstance(value, list) else firsts.get(value, value)

    def unordered(value: Any) -> Any:
        return tuple(sorted(map(repr, value))) if isinstance(value, list) else repr(value)

    if wanted not in held and not is_number(wanted):
        wanted = as_shown(wanted)
    if wanted not in held and len(set(map(unordered, held))) == len(set(map(repr, held))):
        # No two values differ only in order, as with a hand whose order the engine has forgotten.
        return np.array([unordered(each) == unordered(wanted) for each in held])
    return np.array([each == wanted for each in held])


def _never(name: str, wanted: Any, values: list[Any]) -> InputError:
    if all(map(is_number, values)) and len(set(values)) > _MOST_EXAMPLES:
        known = f"It runs from {min(values):.12g} to {max(values):.12g}"
    else:
        examples = dict.fromkeys(text.clipped(value_text(each, True)) for each in values)
        known = f"Its values are {listed(list(examples), most=_MOST_EXAMPLES)}"
    return InputError(f"No decision is made with {described({name: wanted})}. {known}.")


def _never_together(at: Mapping[str, Any]) -> InputError:
    return InputError(
        f"No decision is made with {described(at)} together. Leave one out to see what comes up."
    )
