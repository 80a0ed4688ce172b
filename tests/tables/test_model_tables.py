"""`table()`: a model's cards from a file, with any cell open to an override."""

import subprocess
import sys

import pytest

from oddsmith import InputError, simulate, table

pytestmark = pytest.mark.usefixtures("quick_builds")

CARDS = """Name,Damage,Crit Chance,Dice,class,Rare,Text
Strike,6,5%,1d6+2,attack,no,Deal 6.
Heavy Blow,12,0,2d8,attack,yes,
Mech. Arm,3,25%,4d6kh3,skill,no,2 cards
"""


@pytest.fixture
def cards(tmp_path):
    (path := tmp_path / "cards.csv").write_text(CARDS)
    return path


def test_rows_are_named_tuples_with_one_type_a_column(cards):
    rows = table(cards)
    assert rows[0]._asdict() == {
        "name": "Strike",
        "damage": 6,
        "crit_chance": 0.05,
        "dice": "1d6+2",
        "class_": "attack",
        "rare": False,
        "text": "Deal 6.",
    }
    assert {tuple(map(type, row)) for row in rows} == {(str, int, float, str, str, bool, str)}
    assert rows[1].Damage == 12


@pytest.mark.parametrize("cell", ["", "—", "1O", "#REF!"])
def test_a_bad_cell_among_numbers_is_refused_unless_the_column_is_text(cards, cell):
    cards.write_text(CARDS.replace("Blow,12", f"Blow,{cell}"), "utf-8")
    with pytest.raises(ValueError, match=r"cards.csv, row 3, column 'Damage'"):
        _ = table(cards)[1].damage
    assert table(cards, text=["damage"])[1].damage == cell


def test_units_and_labelled_dice(cards):
    cards.write_text("name,cost,damage\nClub,1 SP,1d4 Bludgeoning\nAxe,2 GP,1d8 Slashing\n")
    with pytest.raises(ValueError, match="units="):
        _ = table(cards)[0].cost
    rows = table(cards, units={"cost": {"GP": 10, "SP": 1}})
    assert rows == [("Club", 1, 2.5), ("Axe", 20, 4.5)]


def test_plain_python_finds_the_table_beside_the_model_from_any_folder(cards):
    model = cards.with_name("model.py")
    model.write_text("from oddsmith import table\nprint(table('cards.csv')[1].damage)")
    done = subprocess.run([sys.executable, model], capture_output=True, text=True, check=True)
    assert done.stdout == "12\n"


MODEL = """
import random
from oddsmith import table

CARDS = table("cards.csv")
BEST = max(card.damage for card in CARDS)

def turn():
    card = random.choice(CARDS)
    return {
        "drawn": card.damage,
        "total": sum(each.Damage * (1 + each.crit_chance) for each in CARDS if not each.rare),
        "best": BEST,
    }
"""


@pytest.fixture
def model(cards):
    cards.with_name("model.py").write_text(MODEL)
    return cards.with_name("model.py")


@pytest.mark.parametrize(
    ("cells", "total", "best"),
    [
        ({}, 10.05, 12),
        ({"cards.Strike.damage": 20}, 24.75, 20),
        ({"cards.Strike.damage": "2.5"}, 6.375, 12),
        ({"Cards.mech. arm.Crit Chance": "100%"}, 12.3, 12),
        ({"cards.Heavy_Blow.rare": "no"}, 22.05, 12),
    ],
)
def test_any_cell_is_overridden_at_native_speed(model, cells, total, best):
    result = simulate(model, cells, trials=100, engine="native")
    assert (result["total"].mean, result["best"].mean) == pytest.approx((total, best))


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [
        ("cards.Strik.damage", 1, "no item 'Strik'. Did you mean 'Strike'"),
        ("cards.Strike.damag", 1, "no column 'damag'. Did you mean 'Damage'"),
        ("cards.Strike.damage", "lots", "must be a number"),
        ("cards.Strike.damage", "1d6", "must be a number"),
        ("cards.Strike.rare", "maybe", "must be true or false"),
        ("cards.damage", 1, "cards.ITEM.COLUMN"),
    ],
)
def test_a_bad_override_is_refused(model, cell, value, message):
    with pytest.raises(InputError, match=message):
        simulate(model, {cell: value}, trials=10)
