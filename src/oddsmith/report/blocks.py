"""The parts that a report is made of, which a page and a terminal each lay out their own way.

A plain string is a paragraph. A chart is a part too, and a terminal leaves it out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:  # Altair is slow to import.
    from oddsmith.report.theme import Chart


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Callout:
    """A warning or a caveat, set apart from the text."""

    text: str
    lead: str = ""  # Comes first, in bold.


@dataclass(frozen=True)
class ReportTable:
    """Columns after the first `text_columns` hold figures, and align right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1


ReportBlock: TypeAlias = "str | Heading | Callout | ReportTable | Chart"
