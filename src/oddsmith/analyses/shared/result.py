"""What the results of `simulate` and `solve` share: they print, draw themselves and save."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rich.console import Console, ConsoleOptions, RenderableType

from oddsmith.analyses.shared import checks
from oddsmith.engines.metrics.results import Metrics
from oddsmith.engines.sample.job import Job
from oddsmith.errors import InputError, suggestion
from oddsmith.notes import Note
from oddsmith.report import terminal, wording
from oddsmith.report.text import printable

if TYPE_CHECKING:
    from oddsmith.report.page import ReportBlock
    from oddsmith.report.theme import Chart


class Measured(ABC):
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

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    def chart(self, metric: str | None = None) -> "Chart":
        """An Altair chart of one metric, or of everything."""
        from oddsmith.report.metrics.sections import metrics_chart

        leading = self._leading_charts() if metric is None else []
        return metrics_chart(self.metrics, printable(self._title), metric, leading)

    def save_chart(self, path: str | os.PathLike[str], metric: str | None = None) -> None:
        """Write `chart(metric)` as a .png or an .svg file."""
        from oddsmith.report.theme import save_chart

        save_chart(self.chart(metric), checks.checked_destination(path, ".png", ".svg"))

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the tables and the charts as one HTML file, which needs no network."""
        from oddsmith.report.page import save_page

        save_page(self._title, self._blocks(), checks.checked_destination(path, ".html", ".htm"))

    def __repr__(self) -> str:
        return terminal.as_text(self)

    def __rich_console__(self, _: Console, screen: ConsoleOptions) -> Iterator[RenderableType]:
        yield terminal.line(self._title, "bold")
        yield terminal.line(self._summary() + "\n", "dim")
        if self.metrics:
            yield terminal.metrics_table(self.metrics, screen.max_width)
        yield from self._findings()
        yield from map(terminal.note, self.notes)

    def _repr_html_(self) -> str:
        from oddsmith.report.page import fragment_html

        return fragment_html(self._title, self._blocks())

    def _summary(self) -> str:
        return f"{self._method()}, {sum(self.seconds.values()):.2f} s"

    def _blocks(self) -> "list[ReportBlock]":
        from oddsmith.report.page import Callout

        opening = [text for text in (self._question, f"{self._summary()}.") if text]
        return [*opening, *map(Callout, self.notes), *self._sections()]

    def _leading_charts(self) -> "list[Chart]":
        return []

    @abstractmethod
    def _method(self) -> str:
        """How the figures were found, in a few words."""

    @abstractmethod
    def _findings(self) -> Iterator[RenderableType]:
        """What a terminal shows below the table of metrics."""

    @abstractmethod
    def _sections(self) -> "list[ReportBlock]":
        """What a page shows below its opening."""
