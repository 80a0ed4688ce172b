"""A factor that is a model's metric, against chances worked out by hand."""

import openpyxl
import pytest

from economy.libreoffice import edit, shown_rows
from oddsmith import InputError, ModelError, price

pytestmark = pytest.mark.usefixtures("quick_builds")

MODEL = """
import random

def strike(to_hit: int, kind: str, armour: int = 10):
    total = random.randint(1, 20) + to_hit + (5 if kind == "magic" else 0)
    return {"hit": total > armour, "rolls": [total], "ratio": 1 / to_hit}
"""
ITEMS = "name,To Hit,kind\nClub,+1,plain\nSword,5,plain\nWand,5,magic\nTwin,5,plain\n"
RULES = """derive.cost = { range = [0, 100], factors = ["chance"] }
derive.chance = { model = "strike.py", metric = "hit", params = { armour = 15 } }"""


@pytest.fixture
def arena(economy, tmp_path):
    (tmp_path / "strike.py").write_text(MODEL)
    return economy


def test_items_are_priced_by_their_simulated_chance(arena):
    path = arena(ITEMS, RULES)
    rows = price(path).tables["items"]
    assert [row["chance"] for row in rows] == pytest.approx([0.3, 0.5, 0.75, 0.5], abs=0.02)
    assert [row["cost"] for row in rows] == pytest.approx([0, 44.4, 100, 44.4], abs=4)
    assert price(path, threads=1).tables["items"] == rows
    assert price(path, seed=1).tables["items"] != rows


PICK = """
import random
from oddsmith import choose, table

def pick():
    card = choose([None, *table("items.csv")[:3]])
    return {"gold": (card.gold if card else 0) + random.randint(0, 9)}

def passes(decision):
    return None
"""
WORTH = """derive.cost = { formula = "10 * worth" }
derive.worth.model = "pick.py:pick"
derive.worth.balance = { bots = "passes", maximize = "gold", effort = 0.02 }"""


@pytest.mark.slow
def test_an_items_worth_in_play_is_a_column(economy, tmp_path):
    (tmp_path / "pick.py").write_text(PICK)
    result = price(economy(cards := "name,gold\nMine,7\nFarm,2\nDebt,-3\n", WORTH))
    assert [row["cost"] for row in result.tables["items"]] == pytest.approx([70, 20, -30])
    result.save_workbook(tmp_path / "book.xlsx")
    assert "worth: state" in [
        it.value for it in openpyxl.load_workbook(tmp_path / "book.xlsx")["items"][1]
    ]
    with pytest.raises(InputError, match="never offered or dealt Mint"):
        price(economy(f"{cards}Mint,9\n", WORTH))
    with pytest.raises(InputError, match="Remove trials"):
        price(economy(cards, f"{WORTH}\nderive.worth.trials = 5"))


def test_too_few_trials_get_a_warning(arena):
    [warning] = price(arena(ITEMS, RULES.replace("params", "trials = 30, params"))).warnings
    assert "chance may set the price of Club" in warning


@pytest.mark.parametrize(
    ("items", "rules", "error", "message"),
    [
        (
            ITEMS,
            RULES.replace('"hit"', '"hits"'),
            InputError,
            "no metric 'hits'. Did you mean 'hit'",
        ),
        (ITEMS, RULES.replace('"hit"', '"rolls"'), InputError, "rolls has no mean"),
        (
            ITEMS,
            RULES.replace("strike.py", "stroke.py"),
            InputError,
            "derive.chance: There is no file",
        ),
        ("name,x\na,1\n", RULES, InputError, "no column is named like a parameter"),
        (ITEMS.replace("+1", ""), RULES, InputError, "row 2, column 'To Hit': the cell is empty"),
        (ITEMS.replace("+1", "0"), RULES, ModelError, "(?s)for Club: .*ZeroDivisionError"),
    ],
)
def test_a_fault_names_its_place(arena, items, rules, error, message):
    with pytest.raises(error, match=message):
        price(arena(items, rules))


@pytest.mark.slow
def test_the_workbook_says_when_a_simulated_figure_is_stale(arena, libreoffice, tmp_path):
    prices = price(arena(ITEMS, RULES))
    prices.save_workbook(book := tmp_path / "book.xlsx")
    assert openpyxl.load_workbook(book)["items"]["D2"].value == prices.tables["items"][0]["chance"]
    edit(book, cells={("items", "Club", "To Hit"): 2, ("items", "Wand", "kind"): "plain"})
    states = [row["chance: state"] for row in shown_rows(libreoffice.convert([book])[0], "items")]
    assert states == ["STALE: pull", "simulated", "STALE: pull", "simulated"]


def test_the_sample_arena(shop):
    prices = price(shop.with_name("arena.toml"))
    costs = {row["name"]: row["cost"] for row in prices.tables["weapons"]}
    assert (min(costs, key=costs.get), prices.warnings) == ("Cudgel", [])
