"""Cells as designers type them."""

import csv
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsmith.tables.cells import Unreadable, terms_of
from oddsmith.tables.columns import Fault, Notation, read_numbers
from oddsmith.tables.editing import CellWriter
from oddsmith.tables.table import read_table

COINS = Notation(units={"GP": 1, "SP": 0.1, "CP": 0.01})


@pytest.fixture
def read(tmp_path):
    def numbers(cells, spelling=None, delimiter=","):
        with (path := tmp_path / "items.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(
                [("name", "x"), *(("a", x) for x in cells)]
            )
        return read_numbers(read_table(path), "x", spelling)

    return numbers


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,500 GP", 1500),
        ("1/4 lb.", 0.25),
        ("1 1/2", 1.5),
        ("58½", 58.5),
        ("58½ lb.", 58.5),
        ("⅓", 1 / 3),
        ("15%", 0.15),
        ("12,5 %", 0.125),
        ("1d8 Slashing", 4.5),
        ("2d6 + 3", 10),
        ("d20-1", 9.5),
        ("1d8 Slashing + 1d6 Fire", 8),
        ("+2", 2),
        ("−3", -3),
        ("$1,234.50", 1234.5),
        ("1.234,5 €", 1234.5),
        ("1\u202f234\u202f567", 1_234_567),
        ("1'200", 1200),
        ("1.5E+03", 1500),
        (".5", 0.5),
        ("１．５", 1.5),
        ("TRUE", 1),
    ],
)
def test_a_cell(read, cell, value):
    assert read([cell]).values == [value]


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        *((cell, Fault.MISSING) for cell in ["", "—", "-", "n/a", "?", "NaN"]),
        *(
            (cell, Fault.UNREADABLE)
            for cell in ["Varies", "#DIV/0!", "#N/A", "=B2*2", "inf", "1e999"]
        ),
        *(
            (cell, Fault.UNREADABLE)
            for cell in ["10-20", "20/60", "1/0", "4d6kh3", "3d6!", "1,2,3"]
        ),
        *(
            (cell, Fault.UNREADABLE)
            for cell in ["04-Jan", "2024-01-04", "1:30", "11 + Dex modifier"]
        ),
    ],
)
def test_what_is_no_number_is_never_0(read, cell, fault):
    numbers = read(["7", cell])
    assert math.isnan(numbers.values[1])
    assert {at: each.fault for at, each in numbers.problems.items()} == {1: fault}


def test_coins(read):
    cells = ["1,500 GP", "2 SP", "5cp", "1 GP 5 SP", "3"]
    assert read(cells, COINS).values == [1500, 0.2, 0.05, 1.5, 3]


@pytest.mark.parametrize(
    ("cells", "spelling"),
    [(["2 SP", "5 GP"], None), (["2 PP"], COINS), (["15%", "20"], None), (["1.5k", "900"], None)],
)
def test_units_are_never_mixed_unasked(read, cells, spelling):
    assert read(cells, spelling).problems[0].fault == Fault.UNITS


def test_a_columns_cells_settle_its_decimal_mark(read):
    assert read(["1,500", "2,5"]).values == [1.5, 2.5]
    assert read(["1,500", "2.5"]).values == [1500, 2.5]
    assert read(["1.500", "2,5"], delimiter=";").values == [1500, 2.5]


def test_a_mark_that_nothing_settles_is_refused_or_noted(read):
    assert read(["1.500", "2"], delimiter=";").problems[0].reason == "could be 1.5 or 1500"
    assert read(["1.500", "2"], Notation(decimal=","), delimiter=";").values == [1500, 2]
    assert "'1,500' was read as 1500" in read(["1,500", "2"]).notes[0]


@settings(deadline=None, derandomize=True)
@given(st.decimals(-(10**9), 10**9, places=2))
def test_pythons_own_formatting_is_read_back_with_either_mark(number):
    english = f"{number:,}"
    assert terms_of(english)[0].by_mark == {".": number}
    assert terms_of(english.translate(str.maketrans(",.", ".,")))[0].by_mark == {",": number}


@settings(deadline=None, derandomize=True)
@given(st.text("0123456789.,/ d%+-eE½$'²٣k", max_size=12))
def test_any_text_is_a_number_or_has_a_reason(text):
    try:
        terms = terms_of(text)
    except Unreadable as reason:
        assert str(reason)
    else:
        assert all(math.isfinite(amount) for term in terms for amount in term.by_mark.values())


def test_a_bare_number_takes_the_first_of_a_cells_units(tmp_path):
    (path := tmp_path / "a.csv").write_text("name,time,cost\na,3d 12h,1 GP 8 SP\n")
    table = read_table(path)
    assert CellWriter(table, "time", Notation(), True).typed("4", "3d 12h") == "4d"
    coins = Notation(units={"GP": 1, "SP": 0.1})
    assert CellWriter(table, "cost", coins, True).cell(2.5, "1 GP 8 SP") == "2.5 GP"
