"""Edits cells of an .ods file in place, touching only their markup.

The format stores a run of equal rows or cells once, with a count, so an edit must first split the
run.
"""

import io
import zipfile
from collections.abc import Callable, Iterator, Mapping
from xml.dom import minidom

from oddsmith.tables.cells import RawCell, as_text
from oddsmith.tables.xlsx import CellAddress, repacked

_CONTENT = "content.xml"
_ROWS, _COLUMNS = "table:number-rows-repeated", "table:number-columns-repeated"
_FORMULA, _KIND = "table:formula", "office:value-type"


class Ods:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._document = minidom.parseString(zipfile.ZipFile(io.BytesIO(content)).read(_CONTENT))

    def formula_cells(self, sheet: str) -> set[CellAddress]:
        return self._cells_where(sheet, lambda cell: cell.hasAttribute(_FORMULA))

    def percent_cells(self, sheet: str) -> set[CellAddress]:
        return self._cells_where(sheet, lambda cell: cell.getAttribute(_KIND) == "percentage")

    def _cells_where(self, sheet: str, test: Callable[[minidom.Element], bool]) -> set[CellAddress]:
        return {
            (row, column)
            for rows, row_element in _runs(self._rows(sheet), _ROWS)
            for columns, cell in _runs(_cells(row_element), _COLUMNS)
            if test(cell)
            for row in rows
            for column in columns
        }

    def has_formulas(self) -> bool:
        return bool(self._formulas())

    def _formulas(self) -> list[minidom.Element]:
        cells = self._document.getElementsByTagName("table:table-cell")
        return [cell for cell in cells if cell.hasAttribute(_FORMULA)]

    def edited(self, sheet: str, cells: Mapping[CellAddress, RawCell]) -> tuple[bytes, bool]:
        """The file with new values in some cells, and whether formulas lost their stale results."""
        for (row, column), value in cells.items():
            row_element = self._single(self._rows(sheet), _ROWS, row)
            self._set(self._single(_cells(row_element), _COLUMNS, column), value)
        for cell in (formulas := self._formulas()):
            self._set(cell, "")
        return repacked(self._content, {_CONTENT: self._document.toxml("utf-8")}), bool(formulas)

    def _rows(self, sheet: str) -> list[minidom.Element]:
        tables = self._document.getElementsByTagName("table:table")
        table = next(each for each in tables if each.getAttribute("table:name") == sheet)
        return list(table.getElementsByTagName("table:table-row"))

    def _single(self, elements: list[minidom.Element], repeats: str, index: int) -> minidom.Element:
        """The row or cell at `index`, split from its run of equal ones, or added past the end."""
        span = range(0)
        for span, element in _runs(elements, repeats):
            if index in span:
                before, after = index - span.start, span.stop - index - 1
                parts = [(element, before), (element, 1), (element, after)]
                break
        else:
            blank = self._document.createElement(element.tagName)
            if repeats == _ROWS:
                blank.appendChild(self._document.createElement("table:table-cell"))
            parts = [(element, len(span)), (blank, index - span.stop), (blank, 1), (blank, 0)]
        parent, copies = element.parentNode, []
        assert isinstance(parent, minidom.Element)
        for model, count in parts:
            copies.append(copy := model.cloneNode(deep=True))
            assert copy
            copy.setAttribute(repeats, str(count))
            if count:
                parent.insertBefore(copy, element)
        parent.removeChild(element)
        assert copies[-2]
        return copies[-2]

    def _set(self, cell: minidom.Element, value: RawCell) -> None:
        kind = cell.getAttribute(_KIND)
        for name in list(cell.attributes.keys()):
            if name.endswith(("value", "value-type")):
                cell.removeAttribute(name)
        for child in list(cell.childNodes):
            if child.nodeName == "text:p":
                cell.removeChild(child)
        if isinstance(value, float):
            cell.setAttribute(_KIND, kind if kind in ("percentage", "currency") else "float")
            cell.setAttribute("office:value", repr(value))
        elif value:
            cell.setAttribute(_KIND, "string")
        for line in as_text(value).splitlines():
            paragraph = cell.appendChild(self._document.createElement("text:p"))
            paragraph.appendChild(self._document.createTextNode(line))


def _cells(row: minidom.Element) -> list[minidom.Element]:
    return [child for child in row.childNodes if isinstance(child, minidom.Element)]


def _runs(elements: list[minidom.Element], repeats: str) -> Iterator[tuple[range, minidom.Element]]:
    start = 0
    for element in elements:
        stop = start + int(element.getAttribute(repeats) or 1)
        yield range(start, stop), element
        start = stop
