"""Files that are no table, or too large a one."""

import zipfile

import openpyxl
import pytest

from oddsmith import InputError
from oddsmith.tables.limits import MOST_MEGABYTES, MOST_ROWS
from oddsmith.tables.table import read_table


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"\xef\xbb\xbf\r\n", "is empty"),
        ("a.csv", b"name,x\n", "no items below its header"),
        ("a.csv", b"name,x,X\na,1,2\n", "two columns are called 'X'"),
        ("a.csv", b"name,x\na,1\nb,1,500\n", "row 3 has 3 cells, but the header has 2"),
        ("a.csv", b'name,x\n"12" blade,1\n', "row 2: a cell's quotation marks"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\x00\x00", "not text"),
        ("a.xlsx", b"name,x\na,1\n", "not a workbook"),
        ("a.xlsx", b"PK\x03\x04cut short", "Cannot read .* as a workbook"),
        ("a.pdf", b"%PDF", "Give a .csv"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / name, ["x"])


def test_too_many_rows(tmp_path):
    (path := tmp_path / "a.csv").write_text("name,x\n" + "a,1\n" * (MOST_ROWS + 1))
    with pytest.raises(InputError, match="limit of 200,000 rows"):
        read_table(path)


def test_too_many_bytes(tmp_path):
    with (path := tmp_path / "a.csv").open("wb") as file:
        file.truncate(MOST_MEGABYTES * 10**6 + 1)
    with pytest.raises(InputError, match="limit of 50 MB"):
        read_table(path)


@pytest.mark.parametrize(
    ("cell", "limit"), [("B300000", "rows"), ("XFD9", "columns"), ("OK190000", "cells")]
)
def test_a_small_workbook_with_a_far_cell_is_refused_before_it_fills_the_memory(
    tmp_path, cell, limit
):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[cell] = "name", 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=rf"past the limit of [\d,]+ {limit}"):
        read_table(tmp_path / "a.xlsx")


def test_so_is_an_ods_file_of_one_cell_repeated(tmp_path):
    cell = '<table:table-cell table:number-columns-repeated="500" office:value-type="float"/>'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        row = f'<table:table-row table:number-rows-repeated="150000">{cell}</table:table-row>'
        archive.writestr("content.xml", f'<table:table table:name="a">{row}</table:table>')
    with pytest.raises(InputError, match="limit of 20,000,000 cells"):
        read_table(tmp_path / "a.ods")


def test_of_two_like_sheets_one_must_be_named(tmp_path):
    book = openpyxl.Workbook()
    for title, x in (("Old", 1), ("New", 2)):
        sheet = book.create_sheet(title)
        sheet.append(["name", "x"])
        sheet.append(["a", x])
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"several sheets.*'Old', 'New'"):
        read_table(path, ["x"])
    assert read_table(path, sheet="new").cells("x") == [2]
