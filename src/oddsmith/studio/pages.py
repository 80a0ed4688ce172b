"""A result's report in parts, for a page that lays it out itself."""

from typing import Any, NamedTuple

from oddsmith.analyses.run.api import Simulation
from oddsmith.analyses.shared.result import Measured
from oddsmith.report.metrics.tiles import MetricsSummary
from oddsmith.report.page import body_html, document_html


class Page(NamedTuple):
    title: str
    body: str  # HTML, in which all of the user's text is escaped.

    def document(self) -> bytes:
        """What `save_report` writes."""
        return document_html(self.title, self.body).encode(errors="replace")


def page_of(result: Any) -> Page:
    """For the result of an analysis of a model, or of dice."""
    return Page(result._title, body_html(result._title, result._blocks()))


def figures_of(result: Measured) -> MetricsSummary:
    return MetricsSummary(result._title, result._method(), result.metrics, result.notes)


def makes_choices(result: Simulation) -> bool:
    return result._chooses
