"""What an economy's page has its worker process do: pricing, the report and the workbook."""

import hashlib
import io
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from oddsmith import files
from oddsmith.analyses.economy.api import Prices, price, pull_economy
from oddsmith.analyses.economy.page import economy_blocks
from oddsmith.economy.export import engine_files
from oddsmith.economy.pull.plan import Pull
from oddsmith.economy.results import PricedEconomy
from oddsmith.economy.simulated import SimulatedValue, SimulationCache, caching
from oddsmith.errors import OddsmithError
from oddsmith.report.page import body_html
from oddsmith.studio.economy.saved import SheetId
from oddsmith.tables.columns import BadCells
from oddsmith.tables.xlsx import CellAddress

_MOST_REMEMBERED = 50_000
_known: dict[str, SimulatedValue] = {}  # So that an edit simulates only the items that it changes.


@dataclass
class PricingOutcome:
    economy: PricedEconomy | None = None
    problem: str = ""
    bad_cells: dict[SheetId, dict[CellAddress, str]] = field(default_factory=dict)
    model_files: set[Path] = field(default_factory=set)
    read_from_disk: set[Path] = field(default_factory=set)  # By a model, which so sees no draft.


def priced(path: Path, contents: dict[Path, bytes]) -> PricingOutcome:
    if len(_known) > _MOST_REMEMBERED:
        _known.clear()
    outcome = PricingOutcome()
    memory = SimulationCache(_known, outcome.model_files, outcome.read_from_disk)
    with caching(memory), files.drafts(contents):
        try:
            outcome.economy = price(path)._economy
        except OddsmithError as error:
            outcome.problem = str(error)
            if isinstance(error, BadCells):
                outcome.bad_cells[error.source[0].resolve(), error.source[1]] = error.reasons
    return outcome


def report_body(economy: PricedEconomy) -> str:
    return body_html("", economy_blocks(economy))


def workbook(economy: PricedEconomy) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        Prices(economy).save_workbook(path := Path(folder, "economy.xlsx"))
        return path.read_bytes()


def report(economy: PricedEconomy) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        Prices(economy).save_report(path := Path(folder, "economy.html"))
        return path.read_bytes()


def engine_archive(economy: PricedEconomy) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in engine_files(economy).items():
            archive.writestr(name, content)
    return packed.getvalue()


def planned_pull(path: Path, content: bytes) -> Pull:
    """Always from the same place, since what was pulled before is remembered by the book's path."""
    book = files.cache_folder() / "dropped" / hashlib.sha256(bytes(path)).hexdigest() / "book.xlsx"
    with suppress(OSError):  # Writing then fails, and says why.
        book.parent.mkdir(parents=True, exist_ok=True)
    files.write_atomically(book, content)
    try:
        return pull_economy(path, book)
    finally:
        book.unlink()
