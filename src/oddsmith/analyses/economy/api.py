"""Prices from a designer's own tables."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from oddsmith.analyses.economy.simulating import simulator_with
from oddsmith.analyses.economy.text import as_json, as_text
from oddsmith.analyses.shared.checks import checked_destination
from oddsmith.analyses.shared.result import Report
from oddsmith.economy.export import engine_files
from oddsmith.economy.pricing import price_economy
from oddsmith.economy.pull.plan import Pull, plan_pull, refuse_to_lose_edits
from oddsmith.economy.results import PricedEconomy
from oddsmith.economy.starter import starter_text
from oddsmith.errors import InputError
from oddsmith.files import write_atomically
from oddsmith.report.blocks import ReportBlock
from oddsmith.tables.cells import Entry
from oddsmith.tables.table import read_table


class Prices(Report):
    """A priced economy. It draws itself in a notebook, and prints as a summary."""

    def __init__(self, economy: PricedEconomy) -> None:
        self._economy, self._title = economy, f"The economy of {economy.path.name}"

    @property
    def tables(self) -> dict[str, list[dict[str, Entry]]]:
        """Each table's items: the source's columns, then the derived ones."""
        return {table.name: table.rows for table in self._economy.tables}

    @property
    def warnings(self) -> list[str]:
        """Likely mistakes in the economy, each with its items and a remedy."""
        return list(self._economy.warnings)

    @property
    def notes(self) -> list[str]:
        """What was assumed, or left out, in reading the tables."""
        return list(self._economy.notes)

    def to_json(self) -> dict[str, Any]:
        return as_json(self._economy)

    def save_workbook(self, path: str | Path, *, force: bool = False) -> None:
        """Write an .xlsx file of live formulas. `force` discards edits that were never pulled."""
        from oddsmith.economy.workbook.book import workbook_bytes

        path = checked_destination(self._destination(Path(path)), ".xlsx")
        if not force:
            refuse_to_lose_edits(self._economy.path, path)
        write_atomically(path, workbook_bytes(self._economy))

    def export(self, folder: str | Path) -> list[Path]:
        """Write each table as CSV and as JSON for a game engine. Returns the files."""
        files = {
            self._destination(Path(folder, name)): content
            for name, content in engine_files(self._economy).items()
        }
        with suppress(OSError):  # Writing then fails, and says why.
            Path(folder).mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            write_atomically(path, content)
        return list(files)

    def __repr__(self) -> str:
        return as_text(self._economy)

    def _blocks(self) -> list[ReportBlock]:
        from oddsmith.analyses.economy.page import economy_blocks

        return economy_blocks(self._economy)

    def _destination(self, path: Path) -> Path:
        if path.exists() and any(
            each.exists() and path.samefile(each) for each in self._economy.sources
        ):
            raise InputError(
                f"{path} is a source of this economy. Write to another name or folder."
            )
        return path


def price(file: str | Path, *, seed: int = 0, threads: int | None = None) -> Prices:
    """Work out every price of an economy file, and check the economy for mistakes.

    `price("shop.toml").tables["weapons"][0]` is `{"name": "Axe", "damage": 40, "cost": 1210}`.
    `seed` and `threads` matter only to columns that are simulated.
    """
    return Prices(price_economy(Path(file), simulator_with(seed, threads)))


def init_economy(
    table: str | Path, *, out: str | Path | None = None, sheet: str | None = None
) -> Path:
    """Write a starting economy file for a table, beside it unless `out` is given."""
    table = Path(table)
    items = read_table(table, sheet=sheet)
    path = Path(out) if out else table.with_suffix(".toml")
    if path.exists():
        raise InputError(f"{path} exists already. Delete it, or give another name with --out.")
    source = Path(os.path.relpath(table.parent.resolve() / table.name, path.parent.resolve()))
    write_atomically(path, starter_text(items, source.as_posix()).encode())
    return path


def pull_economy(file: str | Path, workbook: str | Path, *, force: bool = False) -> Pull:
    """Find the edits of a workbook. Look at `.changes`, then `.apply()` them to the sources.

    Where a source has changed too, it is kept, unless `force` is given.
    """
    return plan_pull(Path(file), Path(workbook), force=force)
