"""The pricing method, against values worked out by hand and by SciPy."""

import math

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.stats import rankdata

from oddsmith import InputError, price


def column(path, name="cost"):
    return [row[name] for row in price(path).tables["items"]]


def table_of(values, name="x"):
    return f"name,{name}\n" + "".join(f"item {at},{value}\n" for at, value in enumerate(values))


def one_factor(settings=""):
    return f'derive.cost = {{ range = [0, 1], factors = [{{ column = "x" {settings} }}] }}'


def test_weighted_average_in_a_range(economy):
    path = economy(
        "name,damage,space\nKnife,10,1\nAxe,40,3\nMaul,110,5\n",
        """[tables.items.derive.cost]
        range = [10, "cost_max"]
        round = 1
        factors = [
          { column = "damage", weight = "heavy", curve.points = [[0, 0], [0.5, 0.7], [1, 1]] },
          { column = "space", weight = 1, invert = true },
        ]""",
        variables="cost_max = 610\nheavy = 5",
    )
    # The Axe: damage 0.3 → 0.42, space 0.5, so 10 + 600 * (5 * 0.42 + 0.5) / 6.
    assert price(path).tables["items"] == [
        {"name": "Knife", "damage": 10, "space": 1, "cost": 110},
        {"name": "Axe", "damage": 40, "space": 3, "cost": 270},
        {"name": "Maul", "damage": 110, "space": 5, "cost": 510},
    ]


@pytest.mark.parametrize(
    ("values", "factor", "expected"),
    [
        ([1, 10, 1000], ', scale = "log"', [0, 1 / 3, 1]),
        ([5, 1, 5, 900], ', scale = "rank"', [0.5, 0, 0.5, 1]),
        ([0, 5, 10], ", curve = { power = 2 }", [0, 0.25, 1]),
        ([0, 5, 10], ", curve = { power = 2 }, invert = true", [1, 0.75, 0]),
        ([0, 1, 4], ", curve = { polynomial = [0, 0, 3, -2] }", [0, 5 / 32, 1]),
        # Hermite's cubic, with tangents 1.8 and 0.84 at the ends of the first segment.
        ([0, 1, 4], ", curve = { spline = [[0, 0], [0.5, 0.7], [1, 1]] }", [0, 0.41, 1]),
        ([0, 5, 10], ", curve = { points = [[0.25, 0.2], [0.75, 0.6]] }", [0.2, 0.4, 0.6]),
        ([-5, 5, 30], ", range = [0, 20]", [0, 0.25, 1]),
        ([0, 10, 100], ', scale = "log", range = [1, 100]', [0, 0.5, 1]),
        ([7, 7], "", [0.5, 0.5]),
    ],
)
def test_scales_and_curves(economy, values, factor, expected):
    assert column(economy(table_of(values), one_factor(factor))) == pytest.approx(expected)


@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.integers(1, 12), min_size=2, max_size=30).filter(lambda xs: len(set(xs)) > 1))
def test_ranks_share_ties_as_scipy_does(economy, values):
    ranks = rankdata(values)
    expected = (ranks - ranks.min()) / (ranks.max() - ranks.min())
    assert column(economy(table_of(values), one_factor(', scale = "rank"'))) == pytest.approx(
        expected
    )


def test_seconds_to_gems(economy):
    rule = """[tables.items.derive.cost]
        column = "x"
        round = 1
        curve.points = [[60, 1], [3600, 20], [86400, 260], [604800, 1000]]"""
    seconds = [10, 60, 3600, 14_400, 86_400, 604_800, 604_800 + 518_400]
    assert column(economy(table_of(seconds), rule)) == [1, 1, 20, 51, 260, 1000, 1740]


def test_resources_to_gems_round_halves_up(economy):
    rule = """[tables.items.derive.cost]
        column = "x"
        round = 1
        curve.points = [[100, 1], [1e3, 5], [1e4, 25], [1e5, 125], [1e6, 600], [1e7, 3000]]"""
    assert column(economy(table_of([213, 1675, 34_567, 1_001_875]), rule)) == [2, 7, 52, 601]


@pytest.mark.parametrize(
    ("value", "multiple", "expected"),
    [
        (25, 10, 30),
        (0.15, 0.1, 0.2),
        (1.005, 0.01, 1.01),
        (-2.5, 1, -2),
        (1234567.005, 0.01, 1234567.01),
    ],
)
def test_a_half_goes_up_whatever_floats_make_of_it(economy, value, multiple, expected):
    rule = f"""derive.cost = {{ range = [{value}, 2e7], round = {multiple}, factors = ["x"] }}"""
    assert column(economy(table_of([0, 1]), rule))[0] == expected


@pytest.mark.parametrize(
    ("growth", "expected"),
    [
        ("start = 100, linear = 50", [100, 150, 250]),
        ("start = 100, power = 2", [100, 400, 1600]),
        ("start = 100, exponential = 1.5", [100, 150, 337.5]),
        ('start = "base", exponential = 2', [10, 40, 240]),
    ],
)
def test_growth_by_level(economy, growth, expected):
    rule = f'derive.cost = {{ column = "level", growth = {{ {growth} }} }}'
    assert column(economy("level,base\n1,10\n2,20\n4,30\n", rule)) == expected


def test_a_derived_column_feeds_one_that_is_written_before_it(economy):
    rules = """derive.cost = { range = [0, 100], factors = [{ column = "power", scale = "log" }] }
        derive.power = { range = [1, 9], factors = ["x"] }"""
    assert column(economy(table_of([0, 1, 4]), rules)) == pytest.approx([0, 50, 100])


def test_noise_in_a_constant_derived_column_is_not_stretched_into_prices(economy):
    rules = """derive.flat = { range = [0, 0.7], factors = [
          { column = "x", weight = 0.1 }, { column = "x", weight = 0.1, invert = true } ] }
        derive.cost = { range = [0, 10], factors = ["flat"] }"""
    assert column(economy(table_of(range(30)), rules)) == [5] * 30


def test_a_cycle_is_named(economy):
    rules = """derive.a = { range = [0, 1], factors = ["b"] }
        derive.b = { range = [0, 1], factors = ["x", "c"] }
        derive.c = { range = [0, 1], factors = ["b"] }"""
    with pytest.raises(InputError, match="cycle: b → c → b"):
        price(economy(table_of([1, 2]), rules))


def test_prices_as_play_time(economy):
    rule = 'derive.cost = { range = [50, 1000], income_per_hour = 400, factors = ["x"] }'
    prices = price(economy(table_of([1, 2]), rule))
    assert [row["cost_hours"] for row in prices.tables["items"]] == [0.125, 2.5]
    assert "from 8 min (item 0) to 2 h 30 min (item 1) of play" in str(prices)


def test_a_price_that_the_source_has_is_kept_beside_the_new_one(economy):
    rows = price(economy("name,x,Cost\na,1,7\nb,2,9\n", one_factor())).tables["items"]
    assert rows[0] == {"name": "a", "x": 1, "cost_before": 7, "cost": 0}


def test_rows_are_chosen_by_column_section_name_and_gap(economy):
    table = (
        "name,kind,x\nLand,,\na,foot,1\nb,foot,—\nc,horse,2\nd,foot,3\ne,foot,5\nSea,,\nf,foot,9\n"
    )
    rules = """where = { kind = "Foot", section = "Land" }
        skip = ["e"]
        columns.x.missing = "skip"\n"""
    prices = price(economy(table, rules + one_factor()))
    assert [row["name"] for row in prices.tables["items"]] == ["a", "d"]
    assert "items: left out, having no x: b." in prices.notes


def test_words_and_gaps_stand_for_the_numbers_given(economy):
    rules = "columns.x = { missing = 0, values = { Rare = 4, common = 1 } }\n" + one_factor()
    assert column(economy(table_of(["rare", "Common", "—"]), rules), "x") == [4, 1, 0]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (one_factor().replace('"x"', '"xx"'), "has no column 'xx'. Did you mean 'x'"),
        (
            one_factor(", wieght = 1"),
            r"factors\[1\]: 'wieght' is no setting here. Did you mean 'weight'",
        ),
        (one_factor(', weight = "heavy"'), r"weight: 'heavy' is not under \[variables\]"),
        (one_factor(", weight = -1"), "cannot be negative.*invert = true"),
        (one_factor(', weight = "2"'), "without quotation marks"),
        (one_factor(", weight = 0"), "every weight is 0"),
        (one_factor(", weight = nan"), "nan is not a number"),
        (one_factor(', scale = "sqrt"'), "should be 'linear', 'log' or 'rank'"),
        (one_factor(', scale = "log"'), r"no place for 0 or less, which x is for item 0 \(0\)"),
        (one_factor(", curve = { points = [[1, 0], [0, 1]] }"), "by rising x"),
        (one_factor(", curve = { points = [[0, 0], [1]] }"), r"points\[2\]: give a pair"),
        (one_factor(", curve = { power = 2, polynomial = [1] }"), "exactly one of"),
        ('derive.cost = { factors = ["x"] }', "derive.cost: 'range' is missing"),
        (
            'derive.cost = { column = "x", growth = { start = 1, exponential = 9 } }',
            "too large.*item 1",
        ),
        ("derive.cost = {", "economy.toml is not valid TOML.*line 5"),
    ],
)
def test_a_bad_economy_file_is_told_where_and_why(economy, rules, message):
    with pytest.raises(InputError, match=message):
        price(economy(table_of([0, 5000]), rules))


def test_the_sample_shop(shop):
    tables = price(shop).tables
    share = math.log(9 / 2.5) / math.log(45 / 2.5)
    damage = 0.2 * share + 1.12 * share**2 - 0.64 * share**3  # The spline's first cubic.
    axe = 10 + 4990 * (6 * damage + 2 * 0.3 + 0.4**2 + 0.6) / 10
    assert tables["weapons"][6]["cost"] == round(axe, -1) == 1450
    assert [row["gems"] for row in tables["upgrades"]] == [1, 4, 15, 39, 103, 200, 492, 1250]
