"""The options that `sweep`, `tune` and `phase` share, checked and turned into a study."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from oddsmith.analyses.shared import checks
from oddsmith.compiler.contract import Limits
from oddsmith.engines.bots.lineup import Bots, with_bots
from oddsmith.engines.bots.settings import file_of
from oddsmith.engines.exact.answers import Question
from oddsmith.engines.load import load_model
from oddsmith.engines.models.model import LogUse, ModelSource
from oddsmith.engines.models.parameters import Define, bind_arguments, bind_defines
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.log_figures import read_figure
from oddsmith.errors import InputError
from oddsmith.report.wording import ENGINE_NAMES, LONG_RUN, bots_text
from oddsmith.studies.points import Evaluator
from oddsmith.studies.ranges import Varied, examples_of, first_setting, split_varied
from oddsmith.studies.settings import StudyMethod


@dataclass(frozen=True)
class Study:
    job: Job  # At the first setting of what varies.
    method: StudyMethod
    varied: dict[str, Varied]
    given: tuple[str, ...]  # The parameters that the user named.

    @property
    def fixed(self) -> dict[str, Any]:
        return {name: value for name, value in self.job.params.items() if name not in self.varied}

    def evaluator(self) -> Evaluator:
        examples = {name: examples_of(each) for name, each in self.varied.items()}
        return Evaluator(self.job, examples, self.method, self.given)


def study_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of an analysis's own arguments that go to `prepared_study` as they are."""
    return {
        name: arguments[name] for name in prepared_study.__kwdefaults__ or () if name in arguments
    }


def prepared_study(
    model: ModelSource,
    params: Mapping[str, Any],
    log: LogUse | None = None,
    *,
    exact: bool = False,
    maximize: str | None = None,
    minimize: str | None = None,
    together: bool = False,
    opposed: bool = False,
    bots: Bots | None = None,
    keep_state: bool = False,
    engine: str = "auto",
    threads: int | None = None,
    cluster: str | None = None,
    define: Mapping[str, str | Define] | None = None,
    seed: int = 0,
    max_states: int = Question.max_states,
    max_seconds: float = Limits.seconds,
    max_depth: int = Limits.depth,
    max_memory: int | None = None,
) -> Study:
    """`params` holds both the fixed parameters and those that vary."""
    if max_memory is None:
        max_memory = Question.megabytes if exact else Limits.megabytes
    limits = checks.checked_limits(max_seconds, max_depth, max_memory)
    question = checks.question(maximize, minimize, together, opposed, max_states, limits)
    if not exact and (question.goal or question.seats):
        raise InputError(
            "--maximize, --minimize, --together and --opposed say how the players choose under "
            "best play, which needs --exact. Add it, or leave them out."
        )
    checks.check_engine(engine)
    if not isinstance(cluster, str | None):
        raise InputError(f"cluster is a scheduler's address, not {cluster!r}.")
    if exact and bots is not None:
        raise InputError("--exact finds best play, so it takes no --bots. Leave one of them out.")
    for name in log.figures if log else ():
        read_figure(name)
    threads = checks.thread_count(threads)
    seed = checks.checked_seed(seed)
    checks.check_define(define)
    loaded = checks.with_state(load_model(model, first_setting(params)), keep_state, bots)
    loaded = with_bots(replace(loaded, log=log or LogUse()), bots)
    checks.refuse_humans(loaded)
    names = ",".join(bot.name for bot in loaded.bots) or None
    method = StudyMethod(question if exact else None, names, engine, threads, cluster)
    fixed, varied = split_varied(loaded, params)
    first = {name: examples_of(each)[0] for name, each in varied.items()}
    arguments = bind_arguments(loaded, fixed | first)
    if any(file_of(bot, "save", arguments) for bot in loaded.bots):
        raise InputError(
            "learned.save keeps one training, and this command has one for each point. "
            "Save it with `run`, and give it here as learned.start."
        )
    job = Job(loaded, arguments, bind_defines(loaded, define or {}), seed, limits)
    return Study(job, method, varied, tuple(params))


def method_text(study: Study, trials: int | None, engine: str) -> str:
    """How the figures were found, for the line under a title. It names the bots."""
    long_run = LONG_RUN * study.job.model.keeps_state
    if question := study.method.exact:
        wish = "highest" if question.maximize else "lowest"
        play = f", with best play for the {wish} {question.goal}" if question.goal else ""
        return f"{long_run}solved exactly{play}"
    count = f"{trials:,} trial{'s' * (trials != 1)} a point, " if trials else ""
    bots = bots_text([bot.name for bot in study.job.model.bots])
    return f"{long_run}{count}seed {study.job.seed}, {ENGINE_NAMES.get(engine, engine)}{bots}"
