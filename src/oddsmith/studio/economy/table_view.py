"""One table's part of the page: its sliders, beside its items and curve or its charts."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from nicegui import background_tasks, ui

from oddsmith.economy.editing import TomlValue
from oddsmith.economy.spec import EconomySpec, TomlPath
from oddsmith.errors import InputError, OddsmithError
from oddsmith.studio.economy import jobs
from oddsmith.studio.economy.curve_pane import CurvePane
from oddsmith.studio.economy.drafting import edited_spec
from oddsmith.studio.economy.findings import WarningsPane, warnings_of
from oddsmith.studio.economy.grid import Edit, ItemGrid
from oddsmith.studio.economy.live import LiveEconomy, PricedView
from oddsmith.studio.economy.saved import SavedEconomy
from oddsmith.studio.economy.sliders import RuleSliders
from oddsmith.studio.report_view import ErrorLabel, ReportView
from oddsmith.studio.worker import Cancelled, StudioWorker

_PATIENCE = 3.0


class TableView(ui.element, default_classes="economy-table"):
    def __init__(
        self, live: LiveEconomy, name: str, edit: Edit, chart_worker: StudioWorker
    ) -> None:
        super().__init__()
        assert live.saved
        self.name, self._live, self._edit, self._chart_worker = name, live, edit, chart_worker
        self.on_curve_chosen: Callable[[], object] = lambda: None
        self._saved: SavedEconomy | None = None
        self._spec: EconomySpec
        self._dials: RuleSliders
        self._curve: TomlPath | None = None
        self._charted: PricedView | None = None
        with self:
            self._side = ui.element("aside").classes("economy-side")
            with ui.element().classes("economy-work") as self._work:
                self._grid = ItemGrid(live, live.saved.sheets[name], edit)
                with ui.element().classes("economy-lower"):
                    self._pane, self._findings = CurvePane(self._set), WarningsPane()
            with ui.element().classes("economy-charts") as self._charts:
                self._chart_problem, self._report = ErrorLabel(), ReportView()
        self._charts.visible = False

    def show(self, *, with_charts: bool) -> None:
        live = self._live
        assert live.saved
        if live.saved is not self._saved:
            self._build_dials(live.saved)
        self._work.visible, self._charts.visible = not with_charts, with_charts
        self._dials.show(self._curve)
        self._grid.show(live.saved.sheets[self.name])
        self._findings.show(self.name, live.priced, live.baseline)
        self._pane.visible = self._curve is not None
        if self._curve:
            with suppress(InputError):  # The page shows why. The curve stays as it last was.
                self._spec = edited_spec(live.saved, live.edits)
            table = live.priced.table(self.name) if live.priced else None
            self._pane.show(self._curve, live.saved.spec, self._spec, live.edits, table)
        if with_charts and live.priced and live.priced is not self._charted:
            self._charted = live.priced
            self._report.mark_stale()
            background_tasks.create(self._draw_charts(live.priced))

    def _build_dials(self, saved: SavedEconomy) -> None:
        self._saved = saved
        self._spec = saved.spec
        with self._side.clear():
            self._dials = RuleSliders(self._live, saved, self.name, self._set, self._choose_curve)
        if self._curve not in (places := self._dials.curve_places):
            self._curve = places[0] if places else None

    def _set(self, path: TomlPath, value: TomlValue) -> None:
        saved = self._saved
        assert saved
        self._edit(lambda edits: edits.with_setting(saved.spec, path, value))

    def _choose_curve(self, path: TomlPath) -> None:
        self._curve = path
        self.on_curve_chosen()
        self._live.on_change()

    async def _draw_charts(self, priced: PricedView) -> None:
        tables = [table for table in priced.economy.tables if table.name == self.name]
        part = replace(
            priced.economy, tables=tables, warnings=warnings_of(self.name, priced.economy)
        )
        try:
            body = await self._chart_worker.run(jobs.report_body, part, patience=_PATIENCE)
        except Cancelled:
            return
        except OddsmithError as error:
            self._chart_problem.tell(error)
            return
        self._chart_problem.tell(None)
        self._report.show(body)
        if priced is not self._charted:
            self._report.mark_stale()
