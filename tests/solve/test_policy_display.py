"""Best play as tables and charts, from decisions that are small enough to check by hand."""

import csv
import io
import json
import math
from enum import Enum
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pytest
from rich.console import Console, Group

from oddsmith.analyses.solve import text as solution
from oddsmith.engines.exact.answers import Answer, Decisions, HiddenPile, Question
from oddsmith.report.page import fragment_html
from oddsmith.report.policy.charts import policy_map
from oddsmith.report.policy.columns import column_of
from oddsmith.report.policy.export import decision_json, policy_csv, policy_json
from oddsmith.report.policy.table import Policy
from oddsmith.report.theme import to_svg

Suit = Enum("Suit", "HEARTS SPADES")
ASKED = Question("gold")
ANSWER = Answer({}, 1, 0.0, 0.0, None, [], {}, [])


def policy_of(situations, visits=None, name="move"):
    """From pairs: the variables, and the worth of each option."""
    states, offers = zip(*situations)
    worths = [list(offer.values()) for offer in offers]
    decisions = Decisions(
        name=name,
        place=None,
        variables={key: column_of([state[key] for state in states]) for key in states[0]},
        players=np.zeros(len(states), np.int64),
        options=column_of([list(offer) for offer in offers]),
        starts=np.cumsum([0, *map(len, worths)]),
        worth=np.array([each for row in worths for each in row], float),
        is_best=np.array([each == max(row) for row in worths for each in row]),
        taken=np.array([row.index(max(row)) for row in worths]),
        visits=np.array(visits or [1] * len(states), float),
    )
    return Policy(decisions)


def on_screen(policy, width=200):
    console = Console(width=width, color_system=None)
    with console.capture() as screen:
        console.print(Group(*solution.screen(ASKED, ANSWER, [policy])))
    return screen.get()


def csv_rows(*policies):
    return list(csv.DictReader(io.StringIO(policy_csv(policies).decode())))


def test_how_often_an_option_is_best_and_what_it_costs():
    offers = [
        {"sword": 5, "bow": 3, "stick": 1},
        {"sword": 2, "bow": 6, "stick": 5},
        {"sword": 4, "bow": 4},
        {"sword": 0, "bow": 9},
        {"stick": 0},  # Being the only option does not make it best.
    ]
    policy = policy_of([({"room": i}, offer) for i, offer in enumerate(offers)], [3, 1, 4, 0, 2])
    found = decision_json(policy)
    assert [list(each.values()) for each in found["options"]] == [
        ["sword", 4, 2, 7 / 8, 4, 9],
        ["bow", 4, 3, 5 / 8, 2, 2],
        ["stick", 2, 0, 0, (3 * 4 + 1) / 4, 4],
    ]
    assert found["never_best"] == ["stick"]
    assert "Never best: stick. The cost in gold is always at least 1." in on_screen(policy)


def test_variables_are_split_and_repeats_dropped():
    states = [
        {"scores": [a, b], "hero": {"hp": hp, "name": "Ada"}, "left": 9 - a, "hand": [0] * (a + b)}
        for a, b, hp in product(range(3), repeat=3)
    ]
    policy = policy_of([(state, {"go": 1, "stay": 0}) for state in states])
    assert list(policy.columns) == ["scores[0]", "scores[1]", "hero.hp", "hand"]
    assert "One option is always best: go." in on_screen(policy)


def test_a_number_is_shown_though_a_list_determines_it():
    hands = [[*range(5), card, other] for card, other in product(range(3), repeat=2)]
    policy = policy_of(
        [({"hand": hand, "total": sum(hand)}, {"hit": 12.5, "stand": sum(hand)}) for hand in hands]
    )
    assert (list(policy.columns), policy.deciders) == (["hand", "total"], ("total",))


def test_a_rule_in_one_variable_looks_past_ties():
    def offer(points, luck):
        return {"hold": points, "roll": 4.5} if luck else {"hold": 1, "roll": 1}

    cases = product(range(10), range(2))
    policy = policy_of([({"luck": luck, "points": p}, offer(p, luck)) for p, luck in cases])
    assert "Best play: roll when points is 0 to 4; hold when points is 5 to 9." in on_screen(policy)


def test_offers_tell_situations_apart():
    policy = policy_of([({}, {"a": 1, "b": 0}), ({}, {"a": 1, "c": 2})])
    rows = csv_rows(policy)
    assert [(row["on offer"], row["best option"], row["cost of b"]) for row in rows] == [
        ("['a', 'b']", "a", "1"),
        ("['a', 'c']", "c", ""),
    ]


@pytest.mark.parametrize("depth", [1, 3])
def test_each_cell_of_the_map_has_its_best_option(depth):
    cases = list(product(range(8), range(9), range(depth)))
    policy = policy_of(
        [({"x": x, "y": y, "z": z}, {"up": y, "down": x + z + 0.5}) for x, y, z in cases],
        [2] + [1] * (len(cases) - 1),
    )
    chart = policy_map(policy).to_dict()
    cells = {
        (round(each["x"] + 0.5), y): each["best"]
        for each in chart.get("data", {}).get("values") or next(iter(chart["datasets"].values()))
        for y in range(round(each["y"] + 0.5), round(each["y2"] + 0.5))
    }
    assert cells == {(x, y): "up" if y > x else "down" for x, y in product(range(8), range(9))}
    assert ("where z is 0" in chart["title"]["subtitle"][0]) == (depth > 1)


def test_a_models_text_stays_text():
    texts = ["=1+1", "\t=2", "[bold]<script>\x1b", '"]+x']
    situations = [({"card": each}, {text: text == each for text in texts}) for each in texts]
    policy = policy_of(situations, name="@name")
    cells = [cell for row in csv_rows(policy) for pair in row.items() for cell in pair]
    assert "'=1+1" in cells
    assert not any(cell.startswith(("=", "@", "\t", "+", "-")) for cell in cells)
    assert "[bold]<script>" in on_screen(policy)
    assert "\x1b" not in on_screen(policy)
    assert "<script>" not in fragment_html("", solution.sections(ASKED, ANSWER, [policy]))
    drawn = ElementTree.fromstring(to_svg(policy_map(policy)))
    assert list(drawn.itertext()).count('"]+x') == 2  # On the axis and in the legend.


def test_any_value_and_an_endless_cost_are_valid_json():
    states = [
        {"suit": Suit.HEARTS, "seen": {2, 1}, "pile": HiddenPile(3, [7], [1, 2])},
        {"suit": None, "seen": set(), "pile": []},
    ]
    offer = {1: 0, "1": -math.inf, (1, Suit.SPADES): -1}
    policy = policy_of([(state, offer) for state in states], [math.inf, 1])
    first, _ = json.loads(json.dumps(policy_json([policy], 9), allow_nan=False))
    pile = {"count": 3, "face_up": [7], "pool": [1, 2]}
    assert first["state"] == {"suit": "HEARTS", "seen": [1, 2], "pile": pile}
    assert [each["cost"] for each in first["options"]] == [0, None, 1]
    assert decision_json(policy)["options"][1]["worst_cost"] is None
    assert policy.labels == ["1", "'1'", "(1, SPADES)"]
    assert "endless" in on_screen(policy)


def test_several_decisions_share_one_file():
    bid = policy_of(
        [({"n": n}, {i: -abs(i - n) for i in range(40)}) for n in (7, 3)], [1, 5], "bid"
    )
    buy = policy_of([({"coins": n}, {"yes": n, "no": 1.5}) for n in (1, 2)], [2, 0], "buy")
    rows = csv_rows(bid, buy)
    assert [(row["n"], row["coins"], row["best option"]) for row in rows] == [
        ("3", "", "3"),
        ("7", "", "7"),
        ("", "1", "no"),
        ("", "2", "yes"),
    ]
    assert rows[2]["costs of the options"] == "yes: 0.5; no: 0"
    assert [row["best"] for row in policy_json([bid, buy], 3)] == [3, "no", 7]


def test_a_narrow_terminal_cuts_no_figure():
    policy = policy_of([({"gold in hand": n}, {"buy": n, "save": 0}) for n in (123456, 654321)])
    assert "654,321" in on_screen(policy, 40)
    assert "…" not in on_screen(policy, 40)
