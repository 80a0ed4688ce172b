"""Reads an .xlsx file's XML for what calamine leaves out (names and formulas), and edits cells in
place.
"""

import io
import re
import zipfile
from collections.abc import Callable, Mapping
from xml.dom import minidom
from xml.etree import ElementTree

from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from oddsmith.tables.cells import RawCell

CellAddress = tuple[int, int]  # A row and a column, counted from 0.

_FORMULA = re.compile(rb"<(\w+:)?f[ >]")
_RESULT = re.compile(rb"</f><v>([^<]*)</v>")
_PERCENT_FORMATS = {"9", "10"}  # The built-in 0% and 0.00%.
_WORKBOOK = "xl/workbook.xml"
_ONE_CELL = re.compile(r"'?(?P<sheet>.+?)'?!(?P<cell>\$?[A-Z]+\$?\d+)")


def is_xlsx(content: bytes) -> bool:
    archive = io.BytesIO(content)
    return zipfile.is_zipfile(archive) and _WORKBOOK in zipfile.ZipFile(archive).namelist()


def repacked(content: bytes, parts: Mapping[str, bytes]) -> bytes:
    """A zip archive with some parts replaced, and the others exactly as they were."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for part in old.infolist():
            new.writestr(part, parts.get(part.filename) or old.read(part))
    return result.getvalue()


class Xlsx:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._book = ElementTree.fromstring(self._archive.read(_WORKBOOK))
        links = ElementTree.fromstring(self._archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        self._parts = {
            sheet.get("name"): "xl/" + targets[link].removeprefix("/xl/")
            for sheet in self._book.iterfind(".//{*}sheet")
            for attribute, link in sheet.items()
            if attribute.endswith("}id")
        }

    def named_cells(self) -> dict[str, tuple[str, CellAddress]]:
        """The sheet and the address of each name that stands for one cell."""
        return {
            name.get("name", ""): (found["sheet"], xl_cell_to_rowcol(found["cell"]))
            for name in self._book.iterfind(".//{*}definedName")
            if (found := _ONE_CELL.fullmatch(name.text or "")) and not name.get("localSheetId")
        }

    def formula_cells(self, sheet: str) -> set[CellAddress]:
        return self._cells_where(sheet, lambda cell: any(each.tag[-2:] == "}f" for each in cell))

    def _cells_where(
        self, sheet: str, test: Callable[[ElementTree.Element], bool]
    ) -> set[CellAddress]:
        found: set[CellAddress] = set()
        for _, element in ElementTree.iterparse(self._archive.open(self._parts[sheet])):
            if element.tag.endswith("}row"):
                cells = filter(test, element)
                found.update(xl_cell_to_rowcol(cell.get("r", "")) for cell in cells)
                element.clear()
        return found

    def uncalculated_cells(self, sheet: str) -> set[CellAddress]:
        """A script that cannot calculate stores 0 with every formula, and asks for a fresh pass."""
        settings = self._book.find("{*}calcPr")
        if settings is None or settings.get("fullCalcOnLoad") not in ("1", "true"):
            return set()
        results = set(_RESULT.findall(self._archive.read(self._parts[sheet])))
        return self.formula_cells(sheet) if results == {b"0"} else set()

    def percent_cells(self, sheet: str) -> set[CellAddress]:
        if "xl/styles.xml" not in self._archive.namelist():
            return set()
        styles = ElementTree.fromstring(self._archive.read("xl/styles.xml"))
        formats = _PERCENT_FORMATS | {
            each.get("numFmtId")
            for each in styles.iterfind("{*}numFmts/{*}numFmt")
            if "%" in re.sub(r'"[^"]*"|\\.', "", each.get("formatCode", ""))
        }
        kinds = styles.iterfind("{*}cellXfs/{*}xf")
        wanted = {str(at) for at, kind in enumerate(kinds) if kind.get("numFmtId") in formats}
        if not wanted:
            return set()
        return self._cells_where(sheet, lambda cell: cell.get("s") in wanted)

    def has_formulas(self) -> bool:
        return any(_FORMULA.search(self._archive.read(part)) for part in self._parts.values())

    def edited(self, sheet: str, cells: Mapping[CellAddress, RawCell]) -> tuple[bytes, bool]:
        """The file with new values in some cells, and whether formulas lost their stale results.

        Only the sheets' own markup is touched, so that charts, pictures and styles all stay.
        """
        parts, has_formulas = {}, False
        for name, part in self._parts.items():
            markup = self._archive.read(part)
            if name != sheet and not _FORMULA.search(markup):
                continue
            document = minidom.parseString(markup)
            if name == sheet:
                _set_cells(document, cells)
            for formula in document.getElementsByTagNameNS("*", "f"):
                cell = formula.parentNode
                assert isinstance(cell, minidom.Element)
                for result in cell.getElementsByTagNameNS("*", "v"):
                    cell.removeChild(result)
                    has_formulas = True
            parts[part] = document.toxml("utf-8", standalone=True)
        return repacked(self._content, parts), has_formulas


def _set_cells(document: minidom.Document, cells: Mapping[CellAddress, RawCell]) -> None:
    [data] = document.getElementsByTagNameNS("*", "sheetData")
    prefix = data.tagName.removesuffix("sheetData")

    def new(parent: minidom.Element, tag: str) -> minidom.Element:
        return parent.appendChild(document.createElementNS(data.namespaceURI, prefix + tag))

    rows = {int(row.getAttribute("r")) - 1: row for row in data.getElementsByTagNameNS("*", "row")}
    for (row_index, column), value in cells.items():
        if row_index not in rows:
            row = rows[row_index] = new(data, "row")
            row.setAttribute("r", str(row_index + 1))
            _move_before(data, row, rows, row_index)
        row = rows[row_index]
        present = {
            xl_cell_to_rowcol(cell.getAttribute("r"))[1]: cell
            for cell in row.getElementsByTagNameNS("*", "c")
        }
        cell = new(row, "c")
        cell.setAttribute("r", xl_rowcol_to_cell(row_index, column))
        _move_before(row, cell, present, column)
        if column in present:
            cell.setAttribute("s", row.removeChild(present[column]).getAttribute("s") or "0")
        if isinstance(value, float):
            new(cell, "v").appendChild(document.createTextNode(repr(value)))
        elif value:
            cell.setAttribute("t", "inlineStr")
            new(new(cell, "is"), "t").appendChild(document.createTextNode(value))
    for extent in document.getElementsByTagNameNS("*", "dimension"):  # Optional, and now stale.
        assert extent.parentNode
        extent.parentNode.removeChild(extent)


def _move_before(
    parent: minidom.Element,
    child: minidom.Element,
    siblings: Mapping[int, minidom.Element],
    at: int,
) -> None:
    """Rows and cells must stand in order."""
    if later := [index for index in siblings if index > at]:
        parent.insertBefore(child, siblings[min(later)])
