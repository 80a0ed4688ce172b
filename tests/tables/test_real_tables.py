"""Tables in the shapes that games ship them in, by `init` and by `table()`."""

import tomllib

import pytest
import xlsxwriter

from oddsmith import ModelError, init_economy, price, simulate, table

pytestmark = pytest.mark.usefixtures("quick_builds")

CODES = (
    "name\t_sort\tcode\tdam\tthrown\nAxe\t1\that\t3\t\nTwin\t2\t2ax\t5\t\n"
    "Expansion\t\t\t\t\nPick\t3\t9wp\t7\t6\nDart\t4\t7dr\t1\t\n"
)
COMMENTS = "name,id,dam,ammo\n#Rifles,,,\nAxe,a,3,12\n// a, b, c, d, e\n#Old,o,9,1\nPick,p,7,\n"
NUMBERED = "s,Faction,Card,dam\n1,Miners,Axe,3\n2,Miners,Pick,7\n"
TYPES = '"Name","dam","Flying"\n"string","int","boolean"\n"Axe",3,\n"Pick",7,"true"\n'
UNITS = "Item,SortOrder,dam\n,,hp/s\nAxe,20,3\nPick,10,7\n"


def written(folder, text):
    (path := folder / "items.txt").write_text(text)
    return path


@pytest.mark.parametrize("text", [CODES, COMMENTS, NUMBERED, TYPES, UNITS])
def test_the_items_and_factors_are_those_that_a_person_would_pick(tmp_path, text):
    path = written(tmp_path, text)
    economy = init_economy(path)
    spec = tomllib.loads(economy.read_text())["tables"]["items"]
    assert [each["column"] for each in spec["derive"]["price"]["factors"]] == ["dam"]
    items = {"Axe": 3, "Pick": 7} | ({"Twin": 5, "Dart": 1} if text == CODES else {})
    assert {row[spec["key"]]: row["dam"] for row in price(economy).tables["items"]} == items
    assert {getattr(row, spec["key"]): row.dam for row in table(path)} == items


def test_codes_are_text_and_ticks_are_bools(tmp_path):
    assert [row.code for row in table(written(tmp_path, CODES))] == ["hat", "2ax", "9wp", "7dr"]
    assert [row.flying for row in table(written(tmp_path, TYPES))] == [False, True]


def test_items_that_only_look_like_comments_or_units_stay(tmp_path):
    path = written(tmp_path, "name,cost\nWish,varies\n#1 Fan,2\nAxe,3\n")
    assert [row.name for row in table(path)] == ["Wish", "#1 Fan", "Axe"]


@pytest.mark.parametrize("engine", ["native", "python"])
def test_a_blank_is_an_error_only_where_it_is_used(tmp_path, engine):
    written(tmp_path, COMMENTS)
    (model := tmp_path / "game.py").write_text(
        "import random\nfrom oddsmith import table\nITEMS = table('items.txt')\n"
        "def shot(most=1):\n    item = ITEMS[random.randrange(most)]\n"
        "    return item.dam + (1 if item.ammo else 0)\n"
    )
    assert simulate(model, trials=50, engine=engine)["value"].mean == 4
    with pytest.raises(ModelError, match="row 6, column 'ammo'"):
        simulate(model, {"most": 2}, trials=50, engine=engine)


def test_a_formula_that_was_never_calculated_is_not_zero(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "items.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([("name", "dam", "dps"), ("Axe", 3, "=B2*2"), ("Pick", 7, 9)]):
            sheet.write_row(at, 0, row)
    axe, pick = table(path)
    assert (axe.dam, pick.dps) == (3, 9)
    with pytest.raises(ValueError, match=r"row 2, column 'dps'.*never calculated"):
        _ = axe.dps
