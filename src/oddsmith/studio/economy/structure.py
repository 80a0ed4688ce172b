"""Adds and removes a table's factors and columns, and asks about cells that cannot be read."""

from collections.abc import Callable, Sequence
from functools import partial

from nicegui import ui

from oddsmith.economy.editing import TomlValue
from oddsmith.economy.spec import Factor, TomlPath
from oddsmith.economy.starter import known_rates
from oddsmith.errors import InputError
from oddsmith.studio.dialogs import dialog
from oddsmith.studio.economy.live import LiveEconomy
from oddsmith.studio.economy.saved import Sheet
from oddsmith.studio.frame import button
from oddsmith.tables.cells import fold, printable
from oddsmith.tables.columns import Fault, Notation, NumberColumn, read_numbers
from oddsmith.tables.table import listed

_MOST_QUESTIONS = 12
Changes = dict[TomlPath, TomlValue]


class StructureTools:
    def __init__(self, live: LiveEconomy, sheet: Sheet) -> None:
        self._live, self._sheet = live, sheet
        self._table: TomlPath = ("tables", sheet.name)

    def add_factor_tools(self, rule: TomlPath, factors: Sequence[Factor]) -> None:
        used = {fold(each.column) for each in factors} | {fold(str(rule[-1]))}
        unused = [each for each in self._amounts() if fold(each) not in used]
        with ui.element().classes("line economy-tools"):
            _menu("Add a factor", "add", unused, partial(self._add_factor, rule))
            names = [each.column for each in factors]
            _menu("Remove", "remove", names, partial(self._remove_factor, rule, names))
        if unused:
            ui.label(printable(f"Not among the factors: {listed(unused, 8)}.")).classes("quiet")

    def add_column_tools(self) -> None:
        with ui.element().classes("line economy-tools"):
            button("Add a formula", "add").props("dense").on_click(self._ask_formula)
            _menu("Remove a result", "remove", list(self._sheet.spec.derive), self._remove_result)
            _menu("Units and gaps", "rule", self._amounts(), partial(self._ask_about, also={}))

    def _amounts(self) -> list[str]:
        return [each for each in self._sheet.table.headers if each in self._sheet.numeric]

    def _apply(self, changes: Changes) -> None:
        try:
            self._live.restructure(changes)
        except InputError as error:
            ui.notify(printable(str(error)), type="negative", multi_line=True, close_button="OK")

    def _add_factor(self, rule: TomlPath, header: str) -> None:
        factors = self._live.written((*rule, "factors"))
        added: Changes = {(*rule, "factors"): [*factors, {"column": header}]}
        if self._read(header, self._sheet.notation(header)).problems:
            self._ask_about(header, added)
        else:
            self._apply(added)

    def _remove_factor(self, rule: TomlPath, names: list[str], name: str) -> None:
        factors = self._live.written((*rule, "factors"))
        del factors[names.index(name)]
        self._apply({(*rule, "factors"): factors})

    def _remove_result(self, name: str) -> None:
        self._apply({(*self._table, "derive", name): None})

    def _ask_formula(self) -> None:
        def add() -> None:
            rules = self._live.written((*self._table, "derive")) or {}
            if (title := name.value.strip()) in rules:
                raise InputError(f"There is a result called {title} already. Give another name.")
            rules[title] = {"formula": formula.value}
            self._live.restructure({(*self._table, "derive"): rules})

        with dialog("A column that is worked out", "Add", add):
            name = ui.input("Name").props("dense outlined stack-label autofocus")
            formula = ui.input("Formula", placeholder="damage * speed")
            formula.props("dense outlined stack-label")

    def _read(self, header: str, notation: Notation) -> NumberColumn:
        return read_numbers(self._sheet.table, header, notation)

    def _ask_about(self, header: str, also: Changes) -> None:
        """A box for what each odd cell, unit or gap of the column counts as."""
        table, path = self._sheet.table, (*self._table, "columns")
        columns = self._live.written(path) or {}
        key = next((each for each in columns if fold(each) == fold(header)), header)
        settings = columns.setdefault(key, {})
        numbers = self._read(header, Notation(self._sheet.spec.decimal))
        texts, items = table.texts(header), table.texts(self._sheet.key)
        rows = {f: [at for at, p in numbers.problems.items() if p.fault == f] for f in Fault}
        units = [unit for unit in numbers.units if unit] if rows[Fault.UNITS] else []
        words = dict.fromkeys(texts[at] for at in rows[Fault.UNREADABLE] + rows[Fault.AMBIGUOUS])
        boxes: dict[tuple[str, str], ui.number] = {}

        def accept() -> None:
            for (kind, text), box in boxes.items():
                if box.value is not None:
                    settings.setdefault(kind, {})[text] = float(box.value)
            if gaps and (skips.value or fill.value is not None):
                settings["missing"] = "skip" if skips.value else float(fill.value or 0)
            self._live.restructure(also | ({path: columns} if settings else {}))

        def ask(label: str, value: object) -> ui.number:
            number = value if isinstance(value, int | float) else None
            return ui.number(printable(label), value=number).props("dense outlined stack-label")

        with dialog(f"How to read {header}", "Apply", accept):
            if gaps := rows[Fault.MISSING]:
                whose = listed(f"{items[at]} ({texts[at] or 'empty'})" for at in gaps)
                ui.label(printable(f"There is no {header} for {whose}."))
                fill = ask("Count it as", settings.get("missing", 0))
                skips = ui.checkbox(
                    "Leave those items out", value=settings.get("missing") == "skip"
                )
            rates = known_rates(units) | settings.get("units", {})
            for unit in units[:_MOST_QUESTIONS]:
                boxes["units", unit] = ask(f"1 {unit} counts as", rates.get(unit))
            for word in list(words)[:_MOST_QUESTIONS]:
                known = settings.get("values", {}).get(word)
                boxes["values", word] = ask(f"“{word}” counts as", known)
            if not numbers.problems:
                ui.label("Every cell of this column reads as a number.")


def _menu(text: str, icon: str, choices: list[str], choose: Callable[[str], None]) -> None:
    if choices:
        with button(text, icon).props("dense"), ui.menu():
            for choice in choices:
                ui.menu_item(printable(choice), partial(choose, choice))
