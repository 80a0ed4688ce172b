"""Results. Each supplies its sections, and is written here as text, HTML, a picture or a notebook.

Charts and pages are imported only when they are asked for, because Altair is slow to import.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from rich.console import Console, ConsoleOptions, RenderableType

from oddsmith.analyses.shared.checks import checked_destination
from oddsmith.engines.metrics.results import Metrics
from oddsmith.engines.sample.job import Job
from oddsmith.errors import InputError, suggestion
from oddsmith.notes import Note, warning
from oddsmith.report import terminal, wording
from oddsmith.report.blocks import Callout, Heading, ReportBlock
from oddsmith.report.text import printable

if TYPE_CHECKING:
    from oddsmith.analyses.shared.requiring import Verdict
    from oddsmith.report.theme import Chart

REPORT_ENDINGS, CHART_ENDINGS = (".html", ".htm"), (".png", ".svg")


class Report(ABC):
    """A title and blocks, which make an HTML file or a notebook's output."""

    _title: str

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the findings, tables and charts as one HTML file, which needs no network."""
        from oddsmith.report.page import save_page

        path = checked_destination(self._destination(Path(path)), *REPORT_ENDINGS)
        save_page(self._title, self._blocks(), path)

    def _repr_html_(self) -> str:
        from oddsmith.report.page import fragment_html

        return fragment_html(self._title, self._blocks())

    def _destination(self, path: Path) -> Path:
        return path

    @abstractmethod
    def _blocks(self) -> Sequence[ReportBlock]: ...


class Result(Report):
    """What an analysis returns. It needs only a `_title`, `_sections` and `to_json`."""

    notes: Sequence[Note] = ()
    partial = False  # The work was stopped before it was done.
    # After a time budget: the options that give this very result, in place of `time`.
    repeat: Mapping[str, float] = MappingProxyType({})
    _question = ""  # What the model's docstring asks.
    _verdicts: Sequence["Verdict"] = ()  # On what `require` asked for.

    @property
    def passed(self) -> bool:
        """Whether every requirement was met."""
        return all(each.is_met for each in self._verdicts)

    def chart(self, metric: str | None = None) -> "Chart":
        """An Altair chart of one metric, or of everything."""
        return self._whole_chart() if metric is None else self._metric_chart(metric)

    def save_chart(self, path: str | os.PathLike[str], metric: str | None = None) -> None:
        """Write `chart(metric)` as a .png or an .svg file."""
        from oddsmith.report.theme import save_chart

        save_chart(self.chart(metric), checked_destination(path, *CHART_ENDINGS))

    def __repr__(self) -> str:
        return terminal.as_text(self)

    def __rich_console__(self, _: Console, screen: ConsoleOptions) -> Iterator[RenderableType]:
        if summary := self._summary():
            yield terminal.line(self._title, "bold")
            yield terminal.line(summary + "\n", "dim")
        yield from self._brief(screen.max_width)
        yield from map(terminal.note, self.notes)
        yield from terminal.laid_out(self._requirements())

    def _requirements(self) -> list[ReportBlock]:
        lines = [it.text if it.is_met else Callout(it.text) for it in self._verdicts]
        return [Heading("Requirements"), *lines] if lines else []

    def _requirements_json(self) -> dict[str, Any]:
        verdicts = [each.to_json() for each in self._verdicts]
        return {"requirements": verdicts, "passed": self.passed} if verdicts else {}

    def _as_partial(self, cause: str, missing: str = "") -> Self:
        fact = f"{cause}, so this result is partial. {missing or self._what_is_missing()}".rstrip()
        self.partial, self._title = True, f"{self._title}, partial"
        self.notes = [warning("partial", fact), *self.notes]
        return self

    def _what_is_missing(self) -> str:
        """A sentence for a partial result."""
        return ""

    def _extent_json(self) -> dict[str, Any]:
        """For `to_json`: how far the work got."""
        return {"partial": self.partial} | ({"repeat": dict(self.repeat)} if self.repeat else {})

    def _blocks(self) -> Sequence[ReportBlock]:
        summary = self._summary()
        opening = filter(None, (self._question, summary and f"{summary}.", self._verdict()))
        verdicts = (it.text if it.is_met else Callout(it.text) for it in self._verdicts)
        return [*opening, *verdicts, *map(Callout, self.notes), *self._sections()]

    @abstractmethod
    def _sections(self) -> Sequence[ReportBlock]:
        """What a page shows below its opening."""

    def _summary(self) -> str:
        """How the figures were found, for the line under the title."""
        return ""

    def _verdict(self) -> str:
        """A sentence that a page shows even ahead of the notes."""
        return ""

    def _brief(self, width: int) -> Iterable[RenderableType]:
        """What a terminal shows. A result whose sections are long gives less."""
        return terminal.laid_out(self._sections())

    def _whole_chart(self) -> "Chart":
        from oddsmith.report.theme import Chart, side_by_side

        charts = [each for each in self._sections() if isinstance(each, Chart)]
        return side_by_side(charts, printable(self._title), "")

    def _metric_chart(self, metric: str) -> "Chart":
        raise InputError(f"There is no chart of {metric!r} alone. Leave the metric out.")


class Measured(Result):
    """A result that leads with the metrics of one setting of a model."""

    notes: list[Note]

    def __init__(
        self, job: Job, metrics: Metrics, seconds: dict[str, float], notes: list[Note]
    ) -> None:
        self.metrics, self.params = metrics, job.params
        self.seconds, self.notes = seconds, notes
        self._title = wording.call_text(job.model.name, job.params)
        self._question = wording.question_text(job.model.question, job.params)
        self._long_run = wording.LONG_RUN * job.model.keeps_state

    def __getitem__(self, name: str) -> Any:
        if name not in self.metrics:
            raise InputError(f"There is no metric {name!r}. {suggestion(str(name), self.metrics)}")
        return self.metrics[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def _summary(self) -> str:
        return f"{self._method()}, {sum(self.seconds.values()):.2f} s"

    def _brief(self, width: int) -> Iterator[RenderableType]:
        if self.metrics:
            yield terminal.metrics_table(self.metrics, width)
        yield from self._findings()

    def _whole_chart(self, *leading: "Chart") -> "Chart":
        from oddsmith.report.metrics.sections import metrics_chart

        return metrics_chart(self.metrics, printable(self._title), None, leading)

    def _metric_chart(self, metric: str) -> "Chart":
        from oddsmith.report.metrics.sections import metrics_chart

        return metrics_chart(self.metrics, printable(self._title), metric)

    @abstractmethod
    def _method(self) -> str:
        """How the figures were found, in a few words."""

    @abstractmethod
    def _findings(self) -> Iterator[RenderableType]:
        """What a terminal shows below the table of metrics."""
