"""The curve editor, with the choices of scale and kind above it."""

import json
from typing import Any

from nicegui import ui
from nicegui.events import GenericEventArguments

from oddsmith.economy.editing import TomlValue
from oddsmith.economy.results import PricedTable, figure
from oddsmith.economy.spec import MOST_POINTS, Converted, EconomySpec, Factor, TomlPath, dotted
from oddsmith.studio.economy import curve_data
from oddsmith.studio.economy.curve_data import kind_of
from oddsmith.studio.economy.edits import UnsavedEdits, part_at, value_at
from oddsmith.studio.economy.sliders import NumberSlider, SetValue
from oddsmith.studio.frame import button
from oddsmith.tables.cells import printable

_KINDS = {"none": "None", "points": "Straight", "spline": "Smooth", "power": "Power"}
_SCALES = {"linear": "Linear", "log": "Log", "rank": "Rank"}
_TOGGLE = "dense no-caps unelevated"


class CurveEditor(ui.element, component="curve.js", default_classes="economy-curve"):
    pass


class CurvePane(ui.element, default_classes="economy-curve-pane"):
    def __init__(self, set_value: SetValue) -> None:
        super().__init__()
        self._set, self._is_showing, self._last_move = set_value, False, 0
        self._path: TomlPath = ()
        with self:
            with ui.element().classes("economy-bar"):
                self._title = ui.label().classes("title")
                with ui.element().classes("choices") as self._choices:
                    self._scale = ui.toggle(_SCALES).props(f"{_TOGGLE} aria-label=Scale")
                    self._kind = ui.toggle(dict(_KINDS)).props(f"{_TOGGLE} aria-label=Curve")
                    self._invert = ui.checkbox("Less is better").props("dense size=xs")
            with CurveEditor() as self._editor:
                self._about = ui.label().classes("quiet")
                self._power = NumberSlider("Power", self._set_power, least_top=4)
                self._to_points = button("Turn into points", "timeline").props("dense")
        self._editor.props["mostPoints"] = MOST_POINTS
        self._editor.on("moved", self._moved, throttle=0.04)
        self._scale.on_value_change(lambda event: self._choose("scale", event.value))
        self._invert.on_value_change(lambda event: self._choose("invert", event.value))
        self._kind.on_value_change(lambda event: self._choose_kind(event.value))
        self._to_points.on_click(lambda: self._choose_kind("spline"))

    def show(
        self,
        path: TomlPath,
        saved: EconomySpec,
        spec: EconomySpec,
        edits: UnsavedEdits,
        table: PricedTable | None,
    ) -> None:
        """`spec` is the last that was valid, so the choices come from `edits`."""
        self._path, self._saved, self._spec = path, saved, spec
        self._part = now = part_at(spec, path)
        self._is_showing = True
        if isinstance(now, Factor):
            picture = curve_data.factor_picture(now, part_at(saved, path), table, path)
            self._scale.value = edits.value(saved, (*path, "scale"))
            self._invert.value = now.invert
            self._show_kind(now)
        else:
            picture = curve_data.converted_picture(now, part_at(saved, path), table, path)
            self._about.set_text("Its sliders shape this curve." if now.growth else "")
            self._power.visible = self._to_points.visible = False
        self._is_showing = False
        self._choices.visible = isinstance(now, Factor)
        self._title.set_text(printable(now.column))
        picture |= {"place": dotted(path), "lastMove": self._last_move}
        self._editor.props["picture"] = json.dumps(picture)

    def _show_kind(self, factor: Factor) -> None:
        curve, saved = factor.curve, part_at(self._saved, self._path).curve
        kinds = _KINDS | ({"polynomial": "Polynomial"} if saved and saved.polynomial else {})
        if kinds != self._kind.options:
            self._kind.set_options(kinds)
        self._kind.value = kind = kind_of(curve)
        self._power.visible = kind == "power"
        self._to_points.visible = kind not in ("points", "spline")
        about = "No curve: it counts in proportion." * (curve is None)
        if curve and curve.power:
            self._power.show(float(curve.power), saved and saved.power)
            about = f"Power = {curve.power.variable}" if curve.power.variable else "Power"
        elif curve and curve.polynomial:
            terms = (
                (each.variable or figure(each)) + " x" * (power > 0) + f"^{power}" * (power > 1)
                for power, each in enumerate(curve.polynomial)
            )
            about = " + ".join(terms).replace("+ -", "- ")
        self._about.set_text(printable(about))

    def _choose(self, key: str, value: TomlValue) -> None:
        if not self._is_showing:
            self._set((*self._path, key), value)

    def _choose_kind(self, kind: str) -> None:
        curve, path = self._part.curve, (*self._path, "curve")
        keeps_points = {kind, kind_of(curve)} <= {"points", "spline"}
        if kind == kind_of(part_at(self._saved, path)) and not keeps_points:
            self._choose("curve", value_at(self._saved, path))
        elif kind != kind_of(curve):
            self._choose("curve", curve_data.as_kind(curve, kind))

    def _set_power(self, power: float) -> None:
        if variable := self._part.curve.power.variable:
            self._set(("variables", variable), power)
        else:
            self._choose("curve", {"power": power})

    def _moved(self, event: GenericEventArguments) -> None:
        move: dict[str, Any] = event.args
        self._last_move, part = move["number"], self._part
        is_converted = isinstance(part, Converted)
        kind = "points" if is_converted else kind_of(part.curve)
        if move["place"] == dotted(self._path) and kind in ("points", "spline"):
            is_inverted = not is_converted and part.invert
            points = curve_data.written_points(move["points"], is_inverted=is_inverted)
            self._choose("curve", {kind: points})
