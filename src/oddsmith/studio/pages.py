"""A result's report in parts, for a page that lays it out itself."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from oddsmith.analyses.run.api import Simulation
from oddsmith.analyses.shared.result import Measured, Result
from oddsmith.report.metrics.tiles import MetricsSummary
from oddsmith.report.page import body_html, document_html


class TablePatch(NamedTuple):
    table: Path
    before: bytes
    after: bytes
    changes: tuple[str, ...]  # In words.


class Page(NamedTuple):
    title: str
    body: str  # HTML, in which all of the user's text is escaped.
    settings: Mapping[str, str] = {}  # What the result advises, for the controls.
    patch: TablePatch | None = None  # Or for a table.

    def document(self) -> bytes:
        """What `save_report` writes."""
        return document_html(self.title, self.body).encode(errors="replace")


def page_of(result: Result) -> Page:
    result.notes = [each.without_flags() for each in result.notes]
    return Page(result._title, body_html(result._title, result._blocks()))


def figures_of(result: Measured) -> MetricsSummary:
    notes = [each.without_flags() for each in result.notes]
    return MetricsSummary(result._title, result._method(), result.metrics, notes)


def makes_choices(result: Simulation) -> bool:
    return result._chooses
