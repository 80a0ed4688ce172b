"""The state behind an economy's page: its unsaved edits, and the prices that they give.

Prices are worked out again in a worker after each edit, and whenever a file changes on disk.
"""

import asyncio
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from weakref import WeakSet

from oddsmith.economy.editing import TomlValue
from oddsmith.economy.results import PricedEconomy, PricedTable
from oddsmith.economy.spec import TomlPath
from oddsmith.errors import InputError, OddsmithError
from oddsmith.progress import Progress
from oddsmith.studio.economy import drafting, jobs
from oddsmith.studio.economy.drafting import Draft
from oddsmith.studio.economy.edits import UnsavedEdits
from oddsmith.studio.economy.history import History, State
from oddsmith.studio.economy.rebasing import rebased
from oddsmith.studio.economy.saved import SavedEconomy, SheetId, load
from oddsmith.studio.folder import Folder, stamp_of
from oddsmith.studio.kept import DRAFT, keep, kept
from oddsmith.studio.worker import Cancelled, StudioWorker
from oddsmith.tables.table import listed
from oddsmith.tables.xlsx import CellAddress

_PATIENCE = 1.0  # Seconds that a pricing may run on for, once it is out of date.
_SECONDS_TO_CHECK_A_SAVE = 3.0
_pages: "WeakSet[LiveEconomy]" = WeakSet()


@dataclass(frozen=True, eq=False)
class PricedView:
    economy: PricedEconomy
    rows: dict[str, list[int | None]]  # For each table's items, what the page calls their rows.

    def table(self, name: str) -> PricedTable | None:
        return next((table for table in self.economy.tables if table.name == name), None)


class LiveEconomy:
    """`on_change` is called whenever there is something new to show."""

    def __init__(self, folder: Folder, path: Path, worker: StudioWorker) -> None:
        self.folder, self.path, self._worker = folder, path, worker
        self.on_change: Callable[[], None] = lambda: None
        self.on_progress: Callable[[Progress], None] = lambda progress: None
        self.saved: SavedEconomy | None = None
        self.edits = UnsavedEdits()
        self.history = History()
        self.priced: PricedView | None = None  # The last that succeeded.
        self.baseline: PricedView | None = None  # What the saved files give.
        self.problem = ""
        self.bad_cells: dict[SheetId, dict[CellAddress, str]] = {}
        self.conflicts: list[Path] = []  # Changed on disk, under unsaved edits.
        self.is_current = self.is_busy = self.is_cancelled = self.is_unloadable = False
        self.saved_fails = False
        self._version = 0
        self._task: asyncio.Task[None] | None = None
        self._stamps: dict[Path, object] = {}

    def open(self) -> None:
        self.history = next((p.history for p in _pages if p.path == self.path), self.history)
        _pages.add(self)
        if draft := kept(self.path, DRAFT):
            documents, content, edits = draft
            with suppress(InputError):  # A link may lead elsewhere by now.
                self._adopt(State(load(self.folder, self.path, set(), documents, content), edits))
                return
        self.reload()

    def close(self) -> None:
        _pages.discard(self)
        self.cancel()

    def change(self, edits: UnsavedEdits) -> None:
        self.history.record(State(self._loaded(), self.edits), edits)
        self._take(State(self._loaded(), edits))

    def undo(self, *, back: bool = True) -> None:
        if self.saved and (state := self.history.step(State(self.saved, self.edits), back=back)):
            self._take(state)

    def written(self, path: TomlPath) -> Any:
        """A part of the edited economy file, as plain data. None if it is absent."""
        part: Any = tomllib.loads(drafting.edited_text(self._loaded(), self.edits))
        for step in path:
            part = part and part.get(step)
        return part

    def restructure(self, values: dict[TomlPath, TomlValue]) -> None:
        """For edits that add or remove settings. The sliders are then built on the new text."""
        old, edits = self._loaded(), self.edits
        content = drafting.rewritten(old, edits, values)
        new = load(self.folder, self.path, set(), old.documents, content)
        self.history.record(State(old, edits), edits)
        count = edits.rewritten + len(edits.settings) + 1
        self._take(State(new, UnsavedEdits({}, edits.sheets, count)))

    def _take(self, state: State) -> None:
        """Every page that has this economy open shows the same edits."""
        saved, edits = state
        keep(
            self.path, DRAFT, (saved.documents, saved.contents[self.path], edits) if edits else None
        )
        is_outdated = saved.is_rewritten or any(each.changed_on_disk() for each in saved.documents)
        if is_outdated and not edits:
            self.edits = edits
            self.reload()
            return
        for page in [each for each in _pages if each.path == self.path]:
            page.history = self.history
            page._adopt(state)

    def _adopt(self, state: State) -> None:
        if (new := state.saved) is not self.saved:
            if not (self.saved and new.is_rewritten):
                self.baseline, self.saved_fails = None, False
            self.bad_cells, self.is_unloadable = {}, False
            self.priced = self.priced and _found_by_name(self.priced.economy, new)
            self._watch(set(new.contents))
        self.saved, self.edits = state
        self.conflicts = self._changed_on_disk()
        self.price()

    def price(self) -> None:
        self._version += 1
        self.is_current, self.is_cancelled, self.is_busy = False, False, True
        self._worker.supersede()
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._keep_pricing())
        self.on_change()

    def cancel(self) -> None:
        self.is_cancelled = True
        self._worker.cancel()

    async def settled(self) -> None:
        while self._task and not self._task.done():
            await asyncio.wait([self._task])

    def reload(self) -> list[str]:
        """Unsaved edits are carried over. Returns the places that changed on disk as well."""
        watched: set[Path] = set()
        try:
            new = load(self.folder, self.path, watched)
        except InputError as error:
            if self.edits:
                raise
            self.conflicts, self.is_unloadable = [], True
            self._version += 1
            self.cancel()
            self.problem, self.is_current, self.bad_cells = str(error), False, {}
            self.on_change()
            return []
        finally:
            self._watch(watched)
        edits, clashes = rebased(self.edits, self.saved or new, new)
        if self.saved and self.edits:
            self.history.record(State(self.saved, self.edits), edits)
        self._take(State(new, edits))
        return clashes

    def look_at_disk(self) -> None:
        moved = {path for path, stamp in self._stamps.items() if stamp_of(path) != stamp}
        if not moved:
            return
        self._stamps |= {path: stamp_of(path) for path in moved}
        if self.saved is None or self.is_unloadable or (self._changed_on_disk() and not self.edits):
            self.reload()
            return
        if moved - set(self.saved.contents):  # A model.
            self.baseline, self.saved_fails = None, False
            self.price()
        self._note_conflicts()

    async def save(self) -> list[Path]:
        # Pricing is what finds a bad cell, but a slow model must not hold a save back.
        patience = _SECONDS_TO_CHECK_A_SAVE if self._loaded().simulates else None
        with suppress(TimeoutError):
            await asyncio.wait_for(self.settled(), patience)
        # Nothing is awaited from here on, so no edit can fall between the draft and the reload.
        draft = drafting.draft_of(self._loaded(), self.edits)
        self._note_conflicts()
        # Files that were at fault already may be saved half mended.
        if self.problem and not self.is_busy and not self.saved_fails:
            raise InputError("Nothing was saved. First mend what the message names.")
        written = drafting.save(self._loaded(), draft)
        self.edits, self.history = UnsavedEdits(), History()
        self.reload()
        return written

    def check_paths(self) -> None:
        load(self.folder, self.path, set())

    def save_copies(self) -> list[Path]:
        return drafting.save_copies(self._loaded(), drafting.draft_of(self._loaded(), self.edits))

    async def present(self) -> PricedEconomy:
        """The prices of what the page shows now, for a file that leaves it."""
        if self.is_cancelled and not self.is_unloadable:
            self.price()
        await self.settled()
        if not (self.is_current and self.priced):
            raise InputError("There are no prices for the page as it is now. See the message.")
        if not self.edits:
            return self.priced.economy
        if self.edits.rewritten:
            raise InputError("Save first: the factors or columns have changed.")
        if not self.baseline:
            raise InputError("Save first: the saved files give no prices to tell your edits by.")
        return replace(self.priced.economy, saved=self.baseline.economy)

    def _loaded(self) -> SavedEconomy:
        assert self.saved
        return self.saved

    def _watch(self, paths: set[Path]) -> None:
        self._stamps |= {path: stamp_of(path) for path in paths - set(self._stamps)}

    def _changed_on_disk(self) -> list[Path]:
        return [each.path for each in self._loaded().documents if each.changed_on_disk()]

    def _note_conflicts(self) -> None:
        self.conflicts = self._changed_on_disk()
        self.on_change()

    async def _keep_pricing(self) -> None:
        done = None
        try:
            while done != self._version and not self.is_cancelled:
                done = self._version
                with suppress(Cancelled):
                    await self._price_once(done)
                    continue
                self.is_cancelled |= done == self._version
        finally:
            self.is_busy = False
            self.on_change()

    async def _price_once(self, version: int) -> None:
        saved, edits = self._loaded(), self.edits
        draft, outcome = await self._outcome(saved, edits, version)
        if saved is not self.saved or self.is_unloadable:
            return
        is_latest = version == self._version
        if outcome.economy:
            self.priced = _found_by_row(outcome.economy, saved, draft)
        if is_latest:
            self.problem, self.is_current = outcome.problem, outcome.economy is not None
            self.bad_cells = {
                key: {(draft.row(key, row), at): why for (row, at), why in cells.items()}
                for key, cells in outcome.bad_cells.items()
            }
        if edits:
            self.on_change()
            if not is_latest or self.baseline or self.saved_fails:
                return
            if saved.is_rewritten:  # Its text is no longer the saved file's.
                return
            draft, outcome = await self._outcome(saved, UnsavedEdits(), version)
        if saved is self.saved and is_latest:
            self.saved_fails = outcome.economy is None
            if outcome.economy:
                self.baseline = _found_by_row(outcome.economy, saved, draft)

    async def _run(self, draft: Draft, version: int) -> jobs.PricingOutcome:
        if self.is_cancelled:
            raise Cancelled
        if version != self._version:  # Out of date already, so it is stopped if it proves slow.
            asyncio.get_running_loop().call_soon(self._worker.supersede)
        return await self._worker.run(
            jobs.priced, self.path, draft.contents, on_progress=self.on_progress, patience=_PATIENCE
        )

    async def _outcome(
        self, saved: SavedEconomy, edits: UnsavedEdits, version: int
    ) -> tuple[Draft, jobs.PricingOutcome]:
        draft = Draft(saved.contents, {})
        try:
            draft = await asyncio.to_thread(drafting.draft_of, saved, edits)
            outcome = await self._run(draft, version)
        except OddsmithError as error:
            return draft, jobs.PricingOutcome(problem=str(error))
        self._watch(outcome.model_files)
        unseen = [
            path.name
            for path in outcome.read_from_disk & set(draft.contents)
            if draft.contents[path] != saved.contents[path]
        ]
        if unseen and outcome.economy:
            outcome.economy.warnings.append(
                f"A model opens {listed(unseen)} by itself, so it does not see your unsaved "
                "edits. Save, or have it read the file with table()."
            )
        return draft, outcome


def _found_by_row(economy: PricedEconomy, saved: SavedEconomy, draft: Draft) -> PricedView:
    rows: dict[str, list[int | None]] = {}
    for table in economy.tables:
        key = saved.sheets[table.name].id
        rows[table.name] = [draft.row(key, number - 1) for number in table.source.row_numbers]
    return PricedView(economy, rows)


def _found_by_name(economy: PricedEconomy, saved: SavedEconomy) -> PricedView:
    """Old prices beside the rows of files that have been loaded anew."""
    tables = [table for table in economy.tables if table.name in saved.sheets]
    rows = {t.name: list(map(saved.sheets[t.name].rows_by_label.get, t.labels)) for t in tables}
    return PricedView(replace(economy, tables=tables), rows)
