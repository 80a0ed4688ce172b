"""Many trials of a model, and one trial again."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Annotated, Any

from rich.console import RenderableType

from oddsmith.analyses.shared import checks, options
from oddsmith.analyses.shared.analysis import Analysis
from oddsmith.analyses.shared.budget import Budget, Sizing, budgeted
from oddsmith.analyses.shared.options import Option, count
from oddsmith.analyses.shared.result import Measured
from oddsmith.compiler.contract import Limits
from oddsmith.engines.bots.lineup import Bots
from oddsmith.engines.metrics.results import metrics_json
from oddsmith.engines.models.model import ModelSource
from oddsmith.engines.models.parameters import Define
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.replay import ReplayedTrial, replay_trial
from oddsmith.engines.sample.sampler import Sample, SamplingPlan, sample
from oddsmith.engines.sample.schedule import MOST_TRIALS
from oddsmith.engines.sample.totals import RunningEstimate
from oddsmith.errors import InputError
from oddsmith.report import live, terminal, wording
from oddsmith.report.blocks import ReportBlock
from oddsmith.report.progress import progress_bar
from oddsmith.report.text import printable


class Simulation(Measured):
    """The metrics of many trials. It draws itself in a notebook, and prints as a table.

    `result["win"].mean` is the chance of a win, and `result["lost"][2]` is index 2 of a series.
    """

    def __init__(self, job: Job, found: Sample) -> None:
        super().__init__(job, found.metrics, found.seconds, found.notes)
        self.trials, self.seed, self.engine = found.trials, job.seed, found.engine
        self.bots = [bot.name for bot in job.model.bots]
        self._history, self._chooses = found.history, found.chooses
        self._is_out_of_time = found.is_out_of_time

    def to_json(self) -> dict[str, Any]:
        return {
            "engine": self.engine,
            "trials": self.trials,
            "seed": self.seed,
            "bots": self.bots,
            "seconds": self.seconds,
            "metrics": metrics_json(self.metrics),
            "notes": self.notes,
            **self._requirements_json(),
            **self._extent_json(),
        }

    def _what_is_missing(self) -> str:
        return f"Its figures and intervals are those of the first {self.trials:,} trials."

    def _method(self) -> str:
        trials = f"{self.trials:,} trial{'s' * (self.trials != 1)}"
        bots = wording.bots_text(self.bots)
        engine = wording.ENGINE_NAMES[self.engine]
        return f"{self._long_run}{trials}, seed {self.seed}, {engine}{bots}"

    def _findings(self) -> Iterator[RenderableType]:
        if self.metrics:
            yield terminal.line("\n" + wording.first_sentence(self.metrics))

    def _sections(self) -> list[ReportBlock]:
        from oddsmith.report.metrics.sections import metric_blocks

        return metric_blocks(self.metrics, self._history)


class Replay:
    """One trial's `draws`, and its `result` as text, or the `error` that ended it."""

    def __init__(self, job: Job, trial: int, story: ReplayedTrial) -> None:
        self.trial, self.seed = trial, job.seed
        self.draws, self.result, self.error = story.draws, story.result, story.error
        self._draw_count = story.draw_count
        self._title = wording.call_text(job.model.name, job.params)

    def to_json(self) -> dict[str, Any]:
        return {
            "trial": self.trial,
            "seed": self.seed,
            "draws": [dataclasses.asdict(draw) for draw in self.draws],
            "result": self.result,
            "error": self.error,
        }

    def __repr__(self) -> str:
        lines = [f"{self._title}, trial {self.trial} of seed {self.seed}"]
        width = max((len(draw.place) for draw in self.draws), default=0)
        lines += [f"  {draw.place:{width}}  {draw.call} -> {draw.result}" for draw in self.draws]
        if unlisted := self._draw_count - len(self.draws):
            lines.append(f"  and {unlisted:,} more draws")
        if self.result is not None:
            lines.append(f"Returned {self.result}")
        if self.error:
            lines.append(self.error)
        return printable("\n".join(lines))


def _share(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def simulate(
    model: ModelSource,
    /,
    params: options.Params = None,
    *,
    trials: Annotated[int | None, count("How many trials, if not 100,000.")] = None,
    precision: Annotated[
        float | None, Option("Run until every interval is within ±P.", "P", _share)
    ] = None,
    time: options.Time = None,
    bots: options.SeatedBots = None,
    keep_state: options.KeepState = False,
    seed: options.Seed = 0,
    engine: options.Engine = "auto",
    threads: options.Threads = None,
    cluster: options.Cluster = None,
    define: options.Defines = None,
    require: options.Require = None,
    max_seconds: options.MaxSeconds = Limits.seconds,
    max_depth: options.MaxDepth = Limits.depth,
    max_memory: options.MaxMemory = Limits.megabytes,
    **more_params: Any,
) -> Simulation:
    """Run a model many times, and measure what it returns.

        simulate(battle, attackers=10, defenders=8, trials=1_000_000)["win"].mean

    `model` is a function, or "file.py:function". Its parameters are keywords, or go in `params`
    if an option has the same name. `precision` runs until every 95% interval is within ± that
    much. `define` adds metrics, each a function of the result or an expression in `result`.
    `time`, such as "30s", runs for that long, or ends a run to a precision then.
    `bots` make the model's choices: one for all seats, or a list with one a seat.
    With `keep_state`, each trial goes on from the state that the last one left: a long run.
    `require`, such as "win=45%..55%", sets bounds, and the result's `passed` says if all hold.
    The limits apply to one trial, and `max_memory` is in MB. `cluster` is the address of a
    Dask scheduler, whose workers then run the trials, with the same result.
    """
    if trials is not None and precision is not None:
        raise InputError("Give either trials or precision, not both.")
    if trials is not None:
        trials = checks.whole_number("trials", trials, 1, MOST_TRIALS)
    if precision is not None:
        precision = checks.positive_number("precision", precision)
    checks.check_engine(engine)
    if cluster is not None:
        from oddsmith.engines.remote.cluster import checked_address

        cluster = checked_address(cluster)
    given, budget = budgeted(model, {**(params or {}), **more_params}, time, trials=trials)
    plan = SamplingPlan(trials, precision, engine, checks.thread_count(threads), cluster)
    limits = checks.checked_limits(max_seconds, max_depth, max_memory)
    job = checks.prepared_job(model, given, define, seed, limits, bots, keep_state)
    checks.refuse_humans(job.model)
    with progress_bar():
        if require is None:  # A run that starts in a moment does without those imports.
            return _simulated(job, plan, budget)
        from oddsmith.analyses.shared import requiring

        targets = requiring.read_requirements(require)
        result = _simulated(requiring.with_figures(job, [it.name for it in targets]), plan, budget)
    result._verdicts = requiring.verdicts_on(targets, result.metrics)
    return result


def _simulated(job: Job, plan: SamplingPlan, budget: Budget) -> Simulation:
    def run(plan: SamplingPlan) -> Simulation:
        return budget.result(partial(sample, job, plan, _tell), partial(Simulation, job))

    def run_so_many(trials: int) -> Simulation:
        return run(dataclasses.replace(plan, trials=trials))

    # A pooled metric's interval rests on blocks, which are sized by the count of trials.
    if budget.seconds and job.model.pooled:
        if plan.precision:
            raise InputError("For this script, give either precision or time, not both.")
        return budget.sized(Sizing("trials", run_so_many, Simulation._method, 10, MOST_TRIALS))
    result = run(dataclasses.replace(plan, deadline=budget.deadline))
    if not plan.precision:
        return budget.repeated_by(result, trials=result.trials)
    if not result._is_out_of_time:
        return result
    result._as_partial("The time ran out", f"It had not yet reached ±{plan.precision:g}.")
    return budget.repeated_by(result, "--precision and --time", trials=result.trials)


def _tell(name: str, latest: RunningEstimate) -> None:
    def words() -> str:
        if name == "winner":  # The mean of a seat's number would read as a win rate.
            return f"{latest.trials:,} games have been played."
        mean, interval = wording.estimate(latest.mean, latest.ci95, False)
        return f"{name} averages {mean} ({interval or 'always'}) over {latest.trials:,} trials."

    live.so_far(words)


def replay(
    model: ModelSource,
    trial: int,
    /,
    params: Mapping[str, Any] | None = None,
    *,
    bots: Bots | None = None,
    keep_state: bool = False,
    seed: int = 0,
    define: Mapping[str, str | Define] | None = None,
    max_seconds: float = Limits.seconds,
    max_depth: int = Limits.depth,
    max_memory: int = Limits.megabytes,
    **more_params: Any,
) -> Replay:
    """Run one trial of `simulate` again, in CPython, and list its draws.

    The model's prints show, and a `breakpoint()` in it stops.
    """
    trial = checks.whole_number("The trial to replay", trial, 0, MOST_TRIALS)
    limits = checks.checked_limits(max_seconds, max_depth, max_memory)
    given = {**(params or {}), **more_params}
    job = checks.prepared_job(model, given, define, seed, limits, bots, keep_state)
    checks.refuse_humans(job.model)
    return Replay(job, trial, replay_trial(job, trial))


def _command(
    model: str,
    keywords: dict[str, Any],
    *,
    replay: Annotated[int | None, count("Run only trial N, and list its draws.")] = None,
    show_model: Annotated[bool, Option("Print the model that a script is taken to be.")] = False,
) -> object:
    if show_model:
        from oddsmith.catalogue.outline import model_text

        return model_text(model, keywords["params"])
    if replay is None:
        return simulate(model, **keywords)
    return _replay(model, replay, **{k: v for k, v in keywords.items() if k not in _OF_MANY_TRIALS})


_replay = replay  # The flag hides the function's name.
_OF_MANY_TRIALS = ("trials", "precision", "time", "engine", "threads", "cluster", "require")
ANALYSIS = Analysis(simulate, command=_command)
