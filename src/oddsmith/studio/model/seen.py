"""Lays out what a seat knows: a list of lists as a grid, and records as small tables."""

from html import escape
from typing import Any

from oddsmith.report.text import printable

_MOST_ITEMS = 400
_LONG = 12  # A table with more rows goes last.
_SQUARE_CHARACTERS = 3  # Cells as short as this are the squares of a board.
_MOST_PIECES = 4  # So many kinds of piece get a colour each.
_BOARD = '<table class="board">'
_EMPTY = (None, "", " ", ".")


def seen_html(seen: Any) -> str:
    """Single values come first, on one line, then any board, and then the rest."""
    if not isinstance(seen, dict):
        return "" if seen is None else _box("", seen)
    facts = "".join(_box(name, it) for name, it in seen.items() if _is_single(it))
    boxes = [_box(name, it) for name, it in seen.items() if not _is_single(it)]
    parts = "".join(sorted(boxes, key=lambda box: (_BOARD not in box, box.count("<tr>") > _LONG)))
    return f'<div class="facts">{facts}</div><div class="parts">{parts}</div>'


def _box(name: str, value: Any) -> str:
    return (
        f'<div class="known" data-name="{_text(name)}"><div class="name">{_text(name)}</div>'
        f'<div class="held">{_html(value)}</div></div>'
    )


def _html(value: Any) -> str:
    if _is_single(value):
        return _text(value)
    if not value:
        return '<span class="quiet">empty</span>'
    if len(value) > _MOST_ITEMS:
        first = list(value.items() if isinstance(value, dict) else value)[:_MOST_ITEMS]
        return f"{_html(type(value)(first))} and {len(value) - _MOST_ITEMS:,} more"
    rows = dict(value if isinstance(value, dict) else enumerate(value))
    if columns := _shared_fields(list(rows.values())):
        cells = {
            name: [row[each] for each in columns] if isinstance(row, dict) else [row]
            for name, row in rows.items()
        }
        return _table(cells, columns)
    if isinstance(value, list) and all(map(_is_single, value)):
        return _chips(value)
    if isinstance(value, list) and all(isinstance(row, list) for row in value):
        return _grid(value)
    if all(map(_is_single, rows.values())) and len(rows) <= 12:
        return _table({"": list(rows.values())}, list(rows))
    return _table({name: [each] for name, each in rows.items()}, [])


def _shared_fields(rows: list[Any]) -> list[Any]:
    """Of records that are alike. Some of them may be single values, as an unknown card is."""
    records = [row for row in rows if not _is_single(row)]
    if len(records) < min(2, len(rows)) and not all(row == "?" or row in records for row in rows):
        return []
    is_alike = all(isinstance(row, dict) and row.keys() == records[0].keys() for row in records)
    if not records or not is_alike:
        return []
    # Tables within a row of a table would run off the page.
    return (
        []
        if any(_holds_records(it) for row in records for it in row.values())
        else list(records[0])
    )


def _holds_records(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and not all(map(_is_single, value)))


def _chips(items: list[Any]) -> str:
    if len(items) > 8 and all(each == "?" for each in items):
        return f'<span class="chip unknown">{len(items)} unknown</span>'
    chips = (f'<span class="chip{" unknown" * (it == "?")}">{_text(it)}</span>' for it in items)
    return f'<div class="chips">{"".join(chips)}</div>'


def _grid(rows: list[list[Any]]) -> str:
    cells, width = [cell for row in rows for cell in row], max(map(len, rows))
    is_board = (
        all(len(row) == width for row in rows)
        and 1 < width <= _MOST_ITEMS
        and all(_is_single(it) and len(_word(it)) <= _SQUARE_CHARACTERS for it in cells)
        and "?" not in cells
    )
    if not is_board:
        return _table({at: [row] for at, row in enumerate(rows)}, [])
    # The commonest value is the empty square, if it looks like one.
    usual = max(dict.fromkeys(cells), key=cells.count)
    blank = [*_EMPTY, *([usual] if usual in (0, -1) else [])]
    pieces = sorted({_word(cell) for cell in cells if cell not in blank})

    def square(cell: Any) -> str:
        if cell in blank:
            return f'<td class="blank">{"" if cell is None else _text(cell)}</td>'
        colour = f"piece-{_colour(_word(cell), pieces)}" * (len(pieces) <= _MOST_PIECES)
        return f'<td class="{colour}">{_text(cell)}</td>'

    head = "".join(f"<th>{at}</th>" for at in range(width))
    body = "".join(
        f"<tr><th>{at}</th>{''.join(map(square, row))}</tr>" for at, row in enumerate(rows)
    )
    return f"{_BOARD}<tr><th></th>{head}</tr>{body}</table>"


def _colour(piece: str, pieces: list[str]) -> int:
    """By the piece alone where it can be, so that it stays as others come onto the board."""
    own = {each: sum(map(ord, each)) % _MOST_PIECES for each in pieces}
    return own[piece] if len(set(own.values())) == len(own) else pieces.index(piece)


def _table(rows: dict[Any, list[Any]], columns: list[Any]) -> str:
    def line(name: Any, cells: list[Any]) -> str:
        span = f' colspan="{len(columns)}"' * (len(cells) < len(columns))
        return f"<tr>{heading(name)}{''.join(f'<td{span}>{_html(it)}</td>' for it in cells)}</tr>"

    def heading(name: Any) -> str:
        return f"<th>{_text(name)}</th>" * (list(rows) != [""])

    head = f"<tr>{heading('')}{''.join(f'<th>{_text(each)}</th>' for each in columns)}</tr>"
    return f"<table>{head * bool(columns)}{''.join(map(line, rows, rows.values()))}</table>"


def _is_single(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _word(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "–" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def _text(value: Any) -> str:
    return escape(printable(_word(value)))
