"""The sliders of one table's rules, and of the file's variables."""

from collections.abc import Callable
from functools import partial

from nicegui import ui

from oddsmith.economy.editing import TomlValue
from oddsmith.economy.spec import (
    Converted,
    Factor,
    Fit,
    Formula,
    PricedSpec,
    Simulated,
    TomlPath,
    Weighted,
    WeightedFactor,
)
from oddsmith.studio.economy.edits import value_at
from oddsmith.studio.economy.live import LiveEconomy
from oddsmith.studio.economy.saved import SavedEconomy
from oddsmith.studio.economy.structure import StructureTools
from oddsmith.studio.tracks import track_around
from oddsmith.tables.cells import printable

SetValue = Callable[[TomlPath, TomlValue], None]
_MOST_WEIGHT = 10
_GROWTH = {"linear": "Added per level", "power": "Power", "exponential": "Times per level"}


class NumberSlider(ui.element, default_classes="economy-dial"):
    """A slider, and a box for any number. A value beyond the slider's ends moves them."""

    def __init__(self, name: str, on_set: Callable[[float], None], least_top: float = 0) -> None:
        super().__init__()
        self._on_set, self._least_top, self._is_showing = on_set, least_top, False
        self._value: float | None = None
        with self:
            self.label = ui.element().classes("name")
            self.slider = ui.slider(min=0, max=0).props("dense thumb-size=14px track-size=3px")
            self._box = ui.number().props("dense outlined debounce=400 step=any hide-bottom-space")
        for control in (self.slider, self._box):
            control.props["aria-label"] = name
            control.on_value_change(lambda event: self._moved(event.value))
        self._box.on("blur", self._refill)

    def show(self, value: float, saved: float | None) -> None:
        self.classes(**{"add" if value != saved else "remove": "edited"})
        self.props["title"] = f"Saved: {saved:.15g}" if saved not in (None, value) else ""
        if value == self._value:
            return
        self._value, self._is_showing, ends = value, True, self.slider.props
        if not ends["min"] <= value <= ends["max"] or not ends["max"]:
            ends.update(zip(("min", "max", "step"), track_around(value, self._least_top)))
        self.slider.value = self._box.value = value
        self._is_showing = False

    def _moved(self, value: float | None) -> None:
        if value is not None and not self._is_showing:
            self._on_set(float(f"{value:.15g}"))

    def _refill(self) -> None:
        if self._box.value is None:
            self._box.value = self._value


class RuleSliders:
    """A number that the file gives by a variable's name moves that variable."""

    def __init__(
        self,
        live: LiveEconomy,
        saved: SavedEconomy,
        table: str,
        set_value: SetValue,
        choose_curve: Callable[[TomlPath], None],
    ) -> None:
        self._live, self._spec, self._set, self._choose = live, saved.spec, set_value, choose_curve
        self._dials: list[tuple[TomlPath, NumberSlider]] = []
        self._shares: list[list[tuple[TomlPath, ui.label]]] = []
        self._curves: dict[TomlPath, ui.element] = {}
        self._tools = StructureTools(live, saved.sheets[table])
        rules = saved.spec.tables[table]
        for name, rule in rules.derive.items():
            self._rule(name, ("tables", table, "derive", name), rule)
        for name, fit in rules.fit.items():
            self._rule(f"{name}_fair", ("tables", table, "fit", name), fit)
        with self._section("Columns", ""):
            self._tools.add_column_tools()
        if saved.spec.variables:
            with self._section("Variables", "shared by every table"):
                for name in saved.spec.variables:
                    self._dial(name, ("variables", name))

    @property
    def curve_places(self) -> list[TomlPath]:
        return list(self._curves)

    def show(self, chosen_curve: TomlPath | None) -> None:
        for path, dial in self._dials:
            dial.show(self._number(path), _as_number(value_at(self._spec, path)))
        for group in self._shares:
            total = sum(self._number(path) for path, _ in group)
            for path, label in group:
                label.set_text(f"{self._number(path) / total:.0%}" if total > 0 else "")
        for path, button in self._curves.items():
            button.classes(**{"add" if path == chosen_curve else "remove": "chosen"})

    def _number(self, path: TomlPath) -> float:
        return _as_number(self._live.edits.value(self._spec, path))

    def _rule(self, name: str, path: TomlPath, rule: PricedSpec | Simulated) -> None:
        match rule:
            case Weighted():
                with self._section(name, "a weighted average"):
                    self._shares.append([])
                    for index, weighted in enumerate(rule.factors):
                        self._factor(weighted, (*path, "factors", index))
                    self._tools.add_factor_tools(path, rule.factors)
                    ui.separator()
                    low, high = rule.range
                    self._dial("Lowest", (*path, "range", 0), abs(high) / 2)
                    self._dial("Highest", (*path, "range", 1), abs(low))
                    self._extras(rule, path)
            case Converted():
                with self._section(
                    name, f"{'grows with' if rule.growth else 'follows'} {rule.column}"
                ):
                    self._curve_button(rule.column, path)
                    self._growth(rule, (*path, "growth"))
                    self._extras(rule, path)
            case Formula():
                with self._section(name, "a formula"):
                    ui.label(printable(rule.formula.text)).classes("quiet")
                    self._extras(rule, path)
            case Fit():
                with self._section(name, f"fitted to {path[-1]}"):
                    for index, factor in enumerate(rule.factors):
                        self._factor(factor, (*path, "factors", index))
                    self._tools.add_factor_tools(path, rule.factors)
                    self._dial("Tolerance", (*path, "tolerance"), 1)
                    self._extras(rule, path)
            case Simulated():
                given = "".join(f", {key} = {value!r}" for key, value in rule.params.items())
                with self._section(name, "simulated"):
                    about = f"{rule.trials:,} trials of {rule.model} for each item{given}."
                    if rule.balance:
                        about = f"Each item's worth in {rule.model}{given}."
                    ui.label(printable(about)).classes("quiet")

    def _section(self, title: str, kind: str) -> ui.element:
        with ui.element("section") as section, ui.element("h2"):
            ui.label(printable(title))
            ui.label(printable(kind)).classes("quiet")
        return section

    def _factor(self, factor: Factor, path: TomlPath) -> None:
        if isinstance(factor, WeightedFactor):
            name = f"Weight of {factor.column}"
            weight, dial = self._bare_dial(name, (*path, "weight"), _MOST_WEIGHT)
            with dial.label:
                self._curve_button(factor.column, path)
                self._variable_tag(weight)
            with dial:
                self._shares[-1].append((weight, ui.label().classes("share")))
        else:
            self._curve_button(factor.column, path)
        if factor.range:
            low, high = factor.range
            self._dial(f"{factor.column} from", (*path, "range", 0), abs(high))
            self._dial(f"{factor.column} to", (*path, "range", 1), abs(low))

    def _growth(self, rule: Converted, path: TomlPath) -> None:
        for key, given in rule.growth or ():
            if isinstance(given, str):
                ui.label(printable(f"Each item starts at its {given}.")).classes("quiet")
            elif given is not None:
                self._dial(_GROWTH.get(key, "At level 1"), (*path, key))

    def _extras(self, rule: PricedSpec, path: TomlPath) -> None:
        if getattr(rule, "round", None):
            self._dial("Round to", (*path, "round")).slider.classes("invisible")
        if rule.income_per_hour:
            self._dial("Income an hour", (*path, "income_per_hour"))
        if rule.lifetime_income:
            self._dial("Lifetime income", (*path, "lifetime_income"))

    def _curve_button(self, column: str, path: TomlPath) -> None:
        with ui.element("button").classes("economy-curve-link") as self._curves[path]:
            ui.icon("timeline")
            ui.label(printable(column))
        self._curves[path].props["title"] = f"Show the curve of {column}"
        self._curves[path].on("click", lambda: self._choose(path))

    def _dial(self, name: str, path: TomlPath, least_top: float = 0) -> NumberSlider:
        target, dial = self._bare_dial(name, path, least_top)
        with dial.label:
            ui.label(printable(name)).props["title"] = name
            if target != path:
                self._variable_tag(target)
        return dial

    def _bare_dial(
        self, name: str, path: TomlPath, least_top: float
    ) -> tuple[TomlPath, NumberSlider]:
        if isinstance(variable := value_at(self._spec, path), str):
            path = ("variables", variable)
        dial = NumberSlider(name, partial(self._set, path), least_top)
        self._dials.append((path, dial))
        return path, dial

    def _variable_tag(self, path: TomlPath) -> None:
        if path[0] == "variables":
            ui.label(printable(f"= {path[1]}")).classes("variable")


def _as_number(value: TomlValue) -> float:
    assert isinstance(value, int | float)
    return value
