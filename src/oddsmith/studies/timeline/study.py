"""Runs a timeline: a pilot at every setting, and then all the players."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, Protocol

from oddsmith.compiler.contract import Bot
from oddsmith.engines.sample.backend import Run
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.log_figures import Condition, check_fields
from oddsmith.engines.sample.log_tables import LogTable
from oddsmith.engines.sample.schedule import PointSchedule
from oddsmith.engines.sample.tally import Tally
from oddsmith.errors import ModelError, suggestion
from oddsmith.notes import Note, warning
from oddsmith.progress import Progress, translated
from oddsmith.studies.points import Evaluator, ParamValues
from oddsmith.studies.settings import Point, StudyMethod
from oddsmith.studies.timeline.builder import CourseBuilder
from oddsmith.studies.timeline.clock import attendance_of
from oddsmith.studies.timeline.course import Course
from oddsmith.studies.timeline.layout import Layout, Logs, layout_of, table_of, times_of

_PILOT, _LARGEST_BLOCK = 100, 512
_CACHE_SHARE = 5  # Of a usual block, so that one field's figures stay in the processor's cache.


class _LogReader(Protocol):
    def add(self, logs: Logs) -> None: ...
    def finished(self) -> Any: ...


class _Pilot:
    def __init__(self) -> None:
        self._logs: list[tuple[int, Mapping[str, LogTable]]] = []

    def add(self, logs: Logs) -> None:
        self._logs += logs

    def finished(self) -> Logs:
        return self._logs


class _LogSchedule(PointSchedule):
    """Hands each block's logs to a reader, in trial order."""

    reader: _LogReader

    def _next_block_size(self) -> int:
        return min(max(1, (self._block_size or 0) // _CACHE_SHARE), _LARGEST_BLOCK)

    def _add_block(self, tally: Tally) -> None:
        self.reader.add(tally.logs)
        super()._add_block(tally)


class _LogEvaluator(Evaluator):
    seats = 0  # How many have made a decision.

    def read(
        self, points: Sequence[ParamValues], trials: int, reader: Callable[[int], _LogReader]
    ) -> list[tuple[Point, Any]]:
        """Each point, with what the reader for its index made of the logs."""
        self._reader, self._read = reader, dict[int, Any]()
        found = self.evaluate(points, trials)
        for point in found:
            if point.error:
                where = " ".join(f"{k}={getattr(v, 'name', v)}" for k, v in point.params.items())
                raise ModelError(f"At {where}: {point.error}" if where else point.error)
        return [(point, self._read[index]) for index, point in enumerate(found)]

    def _schedule(self, index: int, job: Job, trials: range) -> PointSchedule:
        schedule = _LogSchedule(trials, self.method.threads, job.model)
        schedule.reader = self._reader(index)
        return schedule

    def _refuse_unplayed_choices(self, run: Run) -> None:
        """As in `run`, choices are left to chance, with a note."""

    def _point(self, run: Any) -> Point:
        point = super()._point(run)
        self.seats = max(self.seats, run.observed.seats)
        if not point.error:
            self._read[run.index] = run.schedule.reader.finished()
        return replace(point, notes=tuple(it for it in point.notes if it.kind != "no_result"))


@dataclass(frozen=True)
class TimelineData:
    layout: Layout
    courses: list[Course]
    points: list[Point]
    seconds: dict[str, float]
    notes: list[Note]


def follow(
    job: Job,
    method: StudyMethod,
    examples: Mapping[str, Sequence[Any]],
    given: Collection[str],
    points: Sequence[ParamValues],
    trials: int,
    x: str | None,
    milestones: Mapping[str, Condition],
) -> TimelineData:
    """The job must keep its series. Bots in a game for one player are compared, like settings."""
    with ExitStack() as stack:
        made: list[_LogEvaluator] = []

        def piloted(job: Job, points: Sequence[ParamValues]) -> list[Logs]:
            own = {name: examples[name] for name in points[0]}
            made.append(stack.enter_context(_LogEvaluator(job, own, method, given)))
            with translated(lambda _: Progress(0, None, "trials")):
                found = made[-1].read(points, min(trials, _PILOT), lambda _: _Pilot())
            return [logs for _, logs in found]

        pilots, bots = piloted(job, points), list(dict.fromkeys(job.model.bots))
        runs: list[tuple[_LogEvaluator, Sequence[ParamValues], ParamValues]]
        runs = [(made[0], points, {})]
        if len(bots) > 1 and made[0].seats == 1:
            pilots, runs = [], []
            for bot in bots:
                own = [*{repr(it): it for it in (_for(bot, bots, it) for it in points)}.values()]
                alone = replace(job.model, bots=(bot,))
                pilots += piloted(
                    replace(job, model=alone, arguments=_for(bot, bots, job.arguments)), own
                )
                runs.append((made[-1], own, {"bots": bot.name}))
        layout = layout_of(pilots, x)
        tables = [table_of(each, layout.log) for each in pilots]
        attendances = [attendance_of(it, times_of(it, layout.time)) for it in tables]
        found: list[tuple[Point, Course]] = []

        def builder(index: int) -> CourseBuilder:
            return CourseBuilder(layout, milestones, attendances[len(found) + index])

        def overall(now: Progress) -> Progress:
            return Progress(len(found) * trials + now.done, len(pilots) * trials, "trials")

        for evaluator, own_points, seated in runs:
            with translated(overall):
                read = evaluator.read(own_points, trials, builder)
            for point, course in read:
                course.params, course.others = seated | point.params, point.metrics or {}
            found += read
    notes = _checked(layout, milestones, [course for _, course in found])
    seconds = {part: sum(each.seconds[part] for each in made) for part in ("compile", "run")}
    return TimelineData(layout, [it for _, it in found], [it for it, _ in found], seconds, notes)


def _for(bot: Bot, bots: Sequence[Bot], params: Mapping[str, Any]) -> ParamValues:
    """Without the parameters of the other bots."""
    others = tuple(f"{each.family}." for each in bots if each.family != bot.family)
    return {name: value for name, value in params.items() if not name.startswith(others)}


def _checked(
    layout: Layout, milestones: Mapping[str, Condition], courses: Sequence[Course]
) -> list[Note]:
    """Only now, as a rare field may not turn up in the pilot."""
    fields = {name for each in courses for name in (*each.quantities, *each.words)}
    known = fields | {layout.prefix + name for name in fields}
    for text, condition in milestones.items():
        check_fields(text, [each.field for each in condition], known)
    notes = []
    for test in (each for condition in milestones.values() for each in condition):
        name = test.field.removeprefix(layout.prefix)
        words = {word.casefold(): word for it in courses for word in it.words.get(name, ())}
        if words and test.text.casefold() not in words:
            hint = suggestion(test.text, words.values())
            notes.append(warning("unseen_word", f"{name} is never {test.text!r}.", hint))
    return notes
