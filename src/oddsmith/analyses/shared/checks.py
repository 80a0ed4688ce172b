"""Checks of the options that analyses share, made before any work begins."""

import math
import os
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from oddsmith.compiler.contract import BotKind, Limits
from oddsmith.engines.bots.lineup import Bots, with_bots
from oddsmith.engines.exact.answers import Question
from oddsmith.engines.load import load_model
from oddsmith.engines.models.model import Model, ModelSource
from oddsmith.engines.models.parameters import Define, bind_arguments, bind_defines
from oddsmith.engines.sample.job import Job
from oddsmith.errors import InputError, suggestion

MOST_THREADS = 256
MOST_DEPTH = 100_000
MOST_STATES = 2**31 - 1
_ENGINES = ("auto", "native", "python")
MOST_EFFORT = 1000


def whole_number(option: str, value: object, low: int, high: int) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(
            f"{option} must be a whole number from {low:,} to {high:,}, not {value!r}."
        )
    return int(value)


def positive_number(option: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{option} must be a number above 0, not {value!r}.")
    return float(value)


def texts(option: str, value: object) -> list[str]:
    """For an option that takes one text or several."""
    given = [value] if isinstance(value, str) else [] if value is None else value
    if not isinstance(given, list | tuple) or not all(isinstance(each, str) for each in given):
        raise InputError(f"{option} is a text or a list of them, not {value!r}.")
    return list(dict.fromkeys(each.strip() for each in given))


def thread_count(threads: int | None) -> int:
    if threads is not None:
        return whole_number("threads", threads, 1, MOST_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


def checked_seed(seed: int) -> int:
    return whole_number("seed", seed, -(2**63), 2**64 - 1)


def checked_effort(effort: float) -> float:
    if positive_number("effort", effort) > MOST_EFFORT:
        raise InputError(f"effort must be at most {MOST_EFFORT:,}, not {effort!r}.")
    return effort


def check_define(define: object) -> None:
    if not isinstance(define, Mapping | None):
        raise InputError('define must be a dict, such as {"win": "result[0] > 0"}.')


def check_engine(engine: str) -> None:
    if engine not in _ENGINES:
        raise InputError(f"There is no engine {engine!r}. {suggestion(str(engine), _ENGINES)}")


def checked_limits(max_seconds: float, max_depth: int, max_memory: int) -> Limits:
    return Limits(
        seconds=positive_number("max-seconds", max_seconds),
        depth=whole_number("max-depth", max_depth, 1, MOST_DEPTH),
        megabytes=whole_number("max-memory (in MB)", max_memory, 1, 2**20),
    )


def question(
    maximize: str | None,
    minimize: str | None,
    together: bool,
    opposed: bool,
    max_states: int,
    limits: Limits,
) -> Question:
    if maximize is not None and minimize is not None:
        raise InputError("Give either maximize or minimize, not both.")
    goal = maximize if minimize is None else minimize
    if not isinstance(goal, str | None):
        raise InputError(f'A goal is the name of a metric, as in maximize="win", not {goal!r}.')
    if together and opposed:
        raise InputError("Give either together or opposed, not both.")
    return Question(
        goal=goal,
        maximize=minimize is None,
        seats="together" if together else "opposed" if opposed else None,
        max_states=whole_number("max-states", max_states, 1, MOST_STATES),
        megabytes=limits.megabytes,
    )


def prepared_job(
    source: ModelSource,
    params: Mapping[str, Any],
    define: Mapping[str, str | Define] | None,
    seed: int,
    limits: Limits,
    bots: Bots | None = None,
    keep_state: bool = False,
) -> Job:
    seed = checked_seed(seed)
    check_define(define)
    model = with_bots(with_state(load_model(source, params), keep_state, bots), bots)
    return Job(
        model, bind_arguments(model, params), bind_defines(model, define or {}), seed, limits
    )


def with_state(model: Model, keep_state: bool, bots: Bots | None) -> Model:
    if not isinstance(keep_state, bool):
        raise InputError(f"keep_state must be True or False, not {keep_state!r}.")
    model = replace(model, keeps_state=True) if keep_state else model
    if model.keeps_state and bots not in (None, "random", ["random"], ("random",)):
        raise InputError(
            "Bots cannot play a long run, in which state carries over from one trial to the "
            "next. Leave out --bots, or have each trial set up its own game."
        )
    return model


def refuse_humans(model: Model) -> None:
    if any(bot.kind is BotKind.HUMAN for bot in model.bots):
        raise InputError("A human plays one game at a time. Use `oddsmith playtest` for that.")


def checked_destination(path: str | os.PathLike[str], *endings: str) -> Path:
    """Insisting on the ending also keeps a slip from overwriting the model."""
    path = Path(path)
    if path.suffix.lower() not in endings:
        raise InputError(f"Cannot write {path}. End the name with {' or '.join(endings)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    return path
