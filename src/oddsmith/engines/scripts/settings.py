"""Finds the other settings at which a script runs its loop, so that a note can suggest a sweep."""

import ast
import inspect
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

from oddsmith.engines.scripts import constants, syntax, updates
from oddsmith.engines.scripts.effects import ScriptProgram
from oddsmith.engines.scripts.reports import without_progress_bar
from oddsmith.engines.scripts.sites import LoopSite

_MOST_VALUES, _MOST_LISTED = 10_000, 40


def other_settings(
    calls: Sequence[LoopSite],
    parameters: Collection[str],
    namespace: dict[str, Any],
    program: ScriptProgram,
) -> tuple[list[dict[str, str]], bool]:
    """Each setting as it would be typed, and whether there are more that cannot be typed.

    `calls` are the routes by which the script reaches one loop. The model is made from the first.
    """
    site, ranges, has_more = calls[0], {}, False
    for loop, path in [*site.path.outer, (site.loop, site.path)]:
        match list(_of_loop(loop, path.setup, parameters, namespace, program)):
            case [(name, str(text))]:
                ranges[name] = text
            case [_, *_]:
                has_more = True
    others: list[dict[str, str]] = []
    for call in calls[1:]:
        names = [
            n for n in parameters if n in call.path.arguments and _code(call, n) != _code(site, n)
        ]
        changed = {name: typed for name in names if (typed := _given(call, name))}
        if len(changed) < len(names) or not changed:
            has_more = True
        elif changed not in others:
            others.append(changed)
    match list({name for each in others for name in each}):
        case [name] if not ranges and (first := _given(site, name)):
            return [{name: ",".join([first, *(each[name] for each in others)])}], has_more
    return [*filter(None, [ranges]), *others], has_more


def _assigned(site: LoopSite, name: str) -> tuple[ast.expr | None, Sequence[ast.stmt]]:
    setup = site.path.setup
    at = constants.last_binding(name, setup)
    return (None, ()) if at is None else (constants.assigned_value(setup[at], name), setup[:at])


def _code(site: LoopSite, name: str) -> str | None:
    value = _assigned(site, name)[0]
    return _given(site, name) or (ast.unparse(value) if value else None)


def _given(site: LoopSite, name: str) -> str | None:
    value, before = _assigned(site, name)
    known = value and constants.value_of(value, before)
    is_defined = isinstance(value, ast.Name) and any(
        isinstance(s, syntax.ScriptDefinition) and s.name == value.id for s in before
    )
    return value.id if is_defined else _typed(known)  # type: ignore[union-attr]


def _typed(value: Any) -> str | None:
    if inspect.isfunction(value) or inspect.isclass(value):
        return value.__name__ if value.__name__.isidentifier() else None
    value = value.item() if hasattr(value, "dtype") and not value.shape else value
    if isinstance(value, float):
        return f"{value:.12g}" if value % 1 else str(value)
    return str(value) if constants.is_scalar(value) and "," not in str(value) else None


def _of_loop(
    loop: syntax.LoopNode,
    before: Sequence[ast.stmt],
    parameters: Collection[str],
    namespace: dict[str, Any],
    program: ScriptProgram,
) -> Iterator[tuple[str, str | None]]:
    if isinstance(loop, ast.While):
        yield from _of_steps(loop, before, parameters)
        return
    names = syntax.bound_in([loop.target]) & set(parameters)
    values: dict[str, list[Any]] = defaultdict(list)
    iterable = without_progress_bar(loop.iter)
    if names and not program.draws(iterable):
        with suppress(Exception):  # Then the names are listed with no values.
            for item in islice(eval(ast.unparse(iterable), dict(namespace)), _MOST_VALUES):
                bound: dict[str, Any] = {"item": item}
                exec(f"{ast.unparse(loop.target)} = item", bound)
                for name in names:
                    values[name].append(bound[name])
    for name in sorted(names):
        if len(values[name]) != 1:
            yield name, _range_text(values[name])


def _of_steps(
    loop: ast.While, before: Sequence[ast.stmt], parameters: Collection[str]
) -> Iterator[tuple[str, str | None]]:
    """For `while chance <= 1: …; chance += 0.05`."""
    for update in filter(None, map(updates.update_of, loop.body)):
        if update.place in parameters and update.kind == "add":
            limits = getattr(loop.test, "comparators", ())
            parts = [syntax.expression(update.place, loop), update.amount, *limits]
            start, step, *ends = (constants.value_of(each, before) for each in parts)
            operators = [type(op) for op in getattr(loop.test, "ops", ())]
            rises = not update.subtracts and operators in ([ast.Lt], [ast.LtE])
            if rises and all(isinstance(each, int | float) for each in (start, step, *ends)):
                end = ends[0] - step * (operators == [ast.Lt])
                yield update.place, f"{_typed(start)}..{_typed(end)}:{_typed(step)}"
            else:
                yield update.place, None


def _range_text(values: list[Any]) -> str | None:
    texts = list(map(_typed, values))
    if not texts or None in texts:
        return None
    if len(values) > 4 and not isinstance(values[0], str | bool) and not callable(values[0]):
        steps = {_typed(high - low) for low, high in pairwise(values)}
        if len(steps) == 1 and values[0] < values[-1]:
            step = steps.pop()
            return f"{texts[0]}..{texts[-1]}" + f":{step}" * (step != "1")
    return ",".join(map(str, texts)) if len(texts) <= _MOST_LISTED else None
