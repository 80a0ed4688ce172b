"""Tables in the shapes that games ship them in, by `init` and by `table()`."""

import tomllib

import pytest
import xlsxwriter

from oddsmith import InputError, ModelError, init_economy, price, simulate, table
from oddsmith.economy.starter import omissions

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


def picked(folder, text):
    """The key, the factors and the fitted prices of a first economy file, which must also run."""
    economy = init_economy(written(folder, text))
    spec = tomllib.loads(economy.read_text())["tables"]["items"]
    (rule,) = spec["derive"].values()
    assert price(economy).tables["items"]
    return spec["key"], [each["column"] for each in rule["factors"]], list(spec.get("fit", []))


GROUPED = ",Damage,,Range,\n,Min,Max,Min,Max\nAxe,1,6,0,1\nBow,2,4,3,9\nDart,1,2,2,5\n"
ANY_CASE = {
    "grouped headers": (GROUPED, ("name", ["Damage Min", "Damage Max", "Range Min", "Range Max"])),
    "an amount is no name": ("Kind,wear\nAxe,54\nAxe,63\nBow,41\n", ("Kind", ["wear"])),
    "names that start with digits": ("Kind,Round,dam\nGun,9mm,4\nGun,.45,6\n", ("Round", ["dam"])),
    "multipliers": ("name,crit\nAxe,x3\nBow,×1.5\n", ("name", ["crit"])),
    "a price in parts": (
        "name,points,cost_wood,cost_ore\nInn,1,2,0\nMine,3,1,4\n",
        ("name", ["points"]),
    ),
    "a second price": ("name,dam,price,sell price\nAxe,3,8,4\nBow,5,12,6\n", ("name", ["dam"])),
    "many keywords": (
        "name,dam,rush,guard\nAxe,3,True,False\nBow,5,False,True\n",
        ("name", ["dam"]),
    ),
    "one keyword": ("name,dam,rush\nAxe,3,True\nBow,5,False\n", ("name", ["dam", "rush"])),
    "levels as headers": ("Class,1,5,10\nMage,4,9,20\nMonk,6,8,15\n", ("Class", ["1", "5", "10"])),
}


@pytest.mark.parametrize(("text", "expected"), ANY_CASE.values(), ids=list(ANY_CASE))
def test_the_key_and_the_factors(tmp_path, text, expected):
    assert picked(tmp_path, text)[:2] == expected


def test_groups_name_the_fields_of_a_row(tmp_path):
    bow = table(written(tmp_path, GROUPED))[1]
    assert (bow.name, bow.damage_max, bow.range_max) == ("Bow", 4, 9)


def test_a_price_is_known_without_a_space_in_its_header(tmp_path):
    text = "name,baseprice,dam\nAxe,20,3\nBow,35,5\nDart,8,1\nPick,50,6\n"
    assert picked(tmp_path, text) == ("name", ["dam"], ["baseprice"])


def test_where_every_column_has_gaps_they_count_as_nothing_and_no_item_is_lost(tmp_path):
    text = "name,dam,burn,chill,stun\nAxe,,1,2,3\nBow,4,,1,2\nDart,3,4,,1\nPick,2,3,4,\n"
    economy = init_economy(written(tmp_path, text))
    assert [row["dam"] for row in price(economy).tables["items"]] == [0, 4, 3, 2]
    assert omissions(economy.read_text()) == [
        "Counted as 0: the empty cells of 'dam', 'burn', 'chill' and 'stun'."
    ]


@pytest.mark.parametrize("read", [table, init_economy])
def test_the_first_item_is_never_taken_for_the_header(tmp_path, read):
    path = written(tmp_path, "Axe,E,4,100,0,500\nBow,D,6,90,5,900\nDart,E,2,95,0,50\n")
    with pytest.raises(InputError, match="no row of headers: row 1, 'Axe'"):
        read(path)
