"""The options of `playtest`, checked and turned into a job for each setting."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from oddsmith.analyses.shared import checks
from oddsmith.compiler.contract import BotKind, Limits
from oddsmith.engines.bots.lineup import Bots, sources_of, with_bots
from oddsmith.engines.load import load_model
from oddsmith.engines.models.model import Model, ModelSource
from oddsmith.engines.models.parameters import Define, bind_arguments, bind_defines
from oddsmith.engines.sample.job import Job
from oddsmith.errors import InputError
from oddsmith.studies.grid import grid_of
from oddsmith.studies.playtest.budget import LEARNED, SEARCHES, Lineup, RunnerOptions
from oddsmith.studies.playtest.plan import PlaytestPlan
from oddsmith.studies.ranges import first_setting, split_varied
from oddsmith.studies.variants import changes_among

MOST_GAMES, MOST_SETTINGS, MOST_STRATEGIES = 20_000_000, 16, 12
_MOST_MOVES = 10_000_000


@dataclass(frozen=True)
class Variant:
    params: dict[str, Any]  # Those that vary.
    job: Job
    plan: PlaytestPlan


def checked_setup(engine: str, threads: int | None, max_moves: int | None) -> RunnerOptions:
    checks.check_engine(engine)
    if max_moves is not None:
        max_moves = checks.whole_number("max-moves", max_moves, 1, _MOST_MOVES)
    return RunnerOptions(engine, checks.thread_count(threads), max_moves)


def variants_of(
    source: ModelSource,
    params: Mapping[str, Any],
    bots: Bots | None,
    strategies: Bots | None,
    games: int | None,
    effort: float | None,
    define: Mapping[str, str | Define] | None,
    seed: int,
    limits: Limits,
) -> list[Variant]:
    seed = checks.checked_seed(seed)
    if games is not None:
        games = checks.whole_number("games", games, 1, MOST_GAMES)
    if effort is not None:
        checks.checked_effort(effort)
    checks.check_define(define)
    loaded = load_model(source, first_setting(params))
    if loaded.keeps_state:
        raise InputError(
            "Bots cannot play a long run, in which state carries over from one game to the next. "
            "Put one game in a function that sets it up afresh, and name that."
        )
    model, seated, rivals = _with_every_bot(loaded, bots, strategies)
    fixed, points = _points(model, params)
    variants = []
    for at, point in enumerate(points):
        if changes := changes_among(point, model):
            loaded = load_model(source, first_setting(params) | changes)
            model, seated, rivals = _with_every_bot(loaded, bots, strategies)
            point = _points(model, params)[1][at]  # Its values belong to this load of the file.
        arguments = bind_arguments(model, fixed | point)
        plan = PlaytestPlan(seated, rivals, games, effort, len(points))
        needed = model if plan.wants_expert else replace(model, bots=(*seated, *rivals))
        job = Job(needed, arguments, bind_defines(model, define or {}), seed, limits)
        variants.append(Variant(point, job, plan))
    return variants


def _with_every_bot(
    model: Model, bots: Bots | None, strategies: Bots | None
) -> tuple[Model, Lineup, Lineup]:
    """The model also gets the default bots, so that their parameters can be set."""
    seated, rivals = (sources_of(with_bots(model, each)) or [] for each in (bots, strategies))
    if strategies is not None and not 2 <= len(rivals) <= MOST_STRATEGIES:
        raise InputError(
            f"Give 2 to {MOST_STRATEGIES} strategies to compare, as in --strategies cautious,bold."
        )
    model = with_bots(model, [*seated, *rivals, LEARNED.name, SEARCHES[0].name])
    lineup, others = model.bots[: len(seated)], model.bots[len(seated) : -2]
    if len(set(others)) < len(others):
        twice = next(each.name for each in others if others.count(each) > 1)
        raise InputError(f"The strategy {twice} is given twice. Name each once.")
    if any(each.kind is BotKind.HUMAN for each in others):
        raise InputError("A human cannot be a strategy. To play, use --bots human,search.")
    return model, lineup, others


def _points(model: Model, params: Mapping[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    fixed, varied = split_varied(model, params)
    points = grid_of(varied, None).points() if varied else [{}]
    if len(points) > MOST_SETTINGS:
        raise InputError(
            f"That makes {len(points):,} settings, and one playtest compares up to "
            f"{MOST_SETTINGS}. Give fewer values, or narrow them down with sweep and --bots."
        )
    return fixed, points
