"""Writes the Variables sheet: a named cell for each number that the formulas use."""

from typing import Any

from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from oddsmith.economy.settings import settings_of
from oddsmith.economy.spec import EconomySpec, TomlPath
from oddsmith.economy.workbook.names import DefinedNames
from oddsmith.economy.workbook.snapshot import SettingCell
from oddsmith.economy.workbook.styles import Role, Styles

SHEET = "Variables"
LABEL, NAME, VALUE = 0, 1, 2
LAST_COLUMN = 7


class VariablesSheet:
    """Written from the top down. `row` is the next free one."""

    def __init__(self, book: Any, styles: Styles, names: DefinedNames, spec: EconomySpec) -> None:
        self.book, self.styles, self.names = book, styles, names
        self.sheet = book.add_worksheet(SHEET)
        self.cells: dict[str, SettingCell] = {}
        self.results: list[str] = []  # Named cells that hold a formula and stand for no setting.
        self._settings = {setting.path: setting for setting in settings_of(spec)}
        self._write_head()
        self.row = 2
        if spec.variables:
            self.heading("Shared variables")
        self.shared = {
            name: self.setting(name, name, ("variables", name)) for name in spec.variables
        }

    def heading(self, text: str) -> None:
        self.row += 1
        for column in range(LAST_COLUMN + 1):
            self.sheet.write_blank(self.row, column, None, self.styles.heading)
        self.sheet.write_string(self.row, LABEL, text, self.styles.heading)
        self.row += 1

    def setting(self, label: str, name_hint: str, path: TomlPath, role: Role = Role.TYPED) -> str:
        """A row for a number of the economy file. Returns the name of its cell."""
        name = self.setting_cell(VALUE, name_hint, path)
        amount = self._settings[path].amount
        if amount is not None and amount.variable:
            label, role = f"{label} (= {amount.variable})", Role.RESULT
        self.end_row(label, name, role)
        return name

    def setting_cell(self, column: int, name_hint: str, path: TomlPath) -> str:
        setting = self._settings[path]
        assert setting.amount is not None
        value, variable = float(setting.amount), setting.amount.variable
        self.put(column, value, self.shared[variable] if variable else None)
        name = self.name_cells(name_hint, column)
        self.cells[setting.key] = SettingCell(name=name, value=value, variable=variable)
        return name

    def result(
        self, label: str, name_hint: str, value: float, formula: str | None, path: TomlPath = ()
    ) -> str:
        """A row for a number that is worked out. Typing over it sets `path`, if that can be set."""
        self.put(VALUE, value, formula)
        name = self.name_cells(name_hint, VALUE)
        if path in self._settings:
            self.cells[self._settings[path].key] = SettingCell(
                name=name, value=value, is_bound=True
            )
        elif formula:
            self.results.append(name)
        self.end_row(label, name, Role.RESULT)
        return name

    def put(self, column: int, value: float | str, formula: str | None, **look: str) -> None:
        if formula:
            self.sheet.write_formula(self.row, column, formula, self.styles.cell(**look), value)
        else:
            self.sheet.write_number(self.row, column, value)

    def end_row(self, label: str, name: str, role: Role) -> None:
        self.sheet.write_string(self.row, LABEL, label, self.styles.label(role))
        if name:
            self.sheet.write_string(self.row, NAME, name, self.styles.faint)
        self.row += 1

    def name_cells(self, name_hint: str, column: int, first_row: int | None = None) -> str:
        """Name the cell in this row, or those from `first_row` down to the row above."""
        if first_row is None:
            cells = xl_rowcol_to_cell(self.row, column, row_abs=True, col_abs=True)
        else:
            cells = xl_range_abs(first_row, column, self.row - 1, column)
        name = self.names.cell(name_hint)
        self.book.define_name(name, f"={SHEET}!{cells}")
        return name

    def _write_head(self) -> None:
        sheet, label = self.sheet, self.styles.label
        sheet.set_column(LABEL, NAME, 38)
        sheet.set_column(VALUE, LAST_COLUMN, 12)
        sheet.set_column(LAST_COLUMN + 1, LAST_COLUMN + 1, 2)
        sheet.write_string(0, LABEL, Role.TYPED.legend, label(Role.TYPED))
        sheet.write_string(0, NAME, Role.CURVE.legend, label(Role.CURVE))
        sheet.merge_range(0, VALUE, 0, VALUE + 2, Role.RESULT.legend, label(Role.RESULT))
        for column, title in enumerate(("Setting", "Name in formulas", "Value")):
            align = "right" if column == VALUE else "left"
            sheet.write_string(1, column, title, self.styles.cell(bold=True, align=align))
        sheet.freeze_panes(2, 0)
