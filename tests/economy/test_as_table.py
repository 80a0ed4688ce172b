"""A model reads an economy file with `table`, and the file's numbers are its parameters."""

import pytest
from scripts import write_model

from oddsmith import InputError, OddsmithError, price, simulate, sweep, table, timeline
from oddsmith.catalogue.outline import outline_of

ITEMS = "name,damage,speed\nAxe,10,1\nBow,6,3\nClub,2,2\n"
RULES = """
[tables.items.derive.cost]
range = [100, "top"]
factors = [{ column = "damage", weight = 3 }, "speed"]
"""
SAVER = """
    from oddsmith import table

    ITEMS = table("economy.toml")

    def saver():
        return [
            {"day": day, "affords": {item.name: 50 * day >= item.cost for item in ITEMS}}
            for day in range(1, 31)
        ]
"""
PRICES = """
    from oddsmith import table

    def prices():
        return {item.name: item.cost for item in table("economy.toml")}
"""


@pytest.fixture
def path(economy):
    return economy(ITEMS, RULES, "top = 900")


def test_a_weight_moves_the_day_on_which_an_item_is_afforded(path):
    model = write_model(path.parent, SAVER)
    result = timeline(model, {"economy.damage.weight": [3, 1]}, trials=1, engine="python")
    days = [{k: it.time.mean for k, it in row.milestones.items()} for row in result.rows]
    # The costs are 700, 600 and 200, and then 500, 700 and 300.
    assert [list(each.values()) for each in days] == [[14, 12, 4], [10, 14, 6]]
    shown = {each.name: each.default for each in outline_of(str(model)).parameters}
    assert shown == {
        "economy.top": "900",
        "economy.damage.weight": "3",
        "economy.speed.weight": "1",
    }


@pytest.mark.parametrize(
    ("params", "axe"),
    [
        ({"economy.top": 500}, 400),
        ({"economy.variables.top": "500"}, 400),
        ({"economy.items.cost.speed.weight": 3}, 500),
        ({"economy.Axe.speed": 3}, 900),
        ({"economy.Axe.cost": 5}, 5),
    ],
)
def test_its_numbers_are_parameters(path, params, axe):
    before, model = path.read_bytes(), write_model(path.parent, PRICES)
    assert simulate(model, params, trials=1, engine="python")["Axe"].mean == axe
    assert path.read_bytes() == before


def test_a_variable_is_swept_natively(path):
    result = sweep(write_model(path.parent, PRICES), {"economy.top": "500,900"}, trials=2)
    assert result.engine == "native"
    assert [row.metrics["Axe"].mean for row in result.rows] == [400, 700]


@pytest.mark.parametrize(
    ("params", "told"),
    [
        ({"economy.tpo": 1}, "no variable, weight or item's cell.*economy.top"),
        ({"economy.cost.weight": 1}, "could be any of economy.damage.weight, economy.speed.weight"),
        ({"economy.damage.weight": -1}, "cannot be negative"),
        ({"economy.top": "high"}, "must be a number"),
    ],
)
def test_a_bad_parameter_is_refused(path, params, told):
    with pytest.raises(OddsmithError, match=told):
        simulate(write_model(path.parent, SAVER), params, trials=1, engine="python")


def test_one_of_several_tables_is_named(shop):
    with pytest.raises(InputError, match='sheet="weapons"'):
        table(shop)
    costs = [each["cost"] for each in price(shop).tables["weapons"]]
    assert [each.cost for each in table(shop, sheet="weapons")] == costs


@pytest.mark.slow
def test_a_simulated_column_is_priced_too(economy):
    path = economy(ITEMS, 'derive.cost = { model = "hit.py", trials = 2 }')
    write_model(path.parent, "def hit(damage):\n    return 2 * damage", "hit.py")
    model = write_model(path.parent, SAVER.replace("50 * day", "day"))
    [row] = timeline(model, trials=1, engine="python").rows
    assert row.milestones["affords.Axe"].time.mean == 20
    write_model(path.parent, SAVER.replace("saver()", "hit(damage)"), "hit.py")
    with pytest.raises(OddsmithError, match="each needs the other"):
        timeline(model, trials=1, engine="python")
