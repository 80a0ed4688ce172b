import math
import random
import subprocess
import sys
from collections import Counter

import pytest
from agreement import assert_engines_agree
from scripts import ENGINES, write_model

from oddsmith import ModelError, dice, replay, roll, simulate, solve
from oddsmith.rules.rolling import table_of

pytestmark = pytest.mark.usefixtures("quick_builds")

WEAPONS = {"dagger": "1d4+1", "axe": "2d6ro1", "bow": "d8!", "fist": "1"}


def constant_rolls():
    return {
        "fair": roll("d20-3"),
        "kept": roll("4d6kh3"),
        "exploding": roll("2d6!"),
        "half": roll("d6/2"),
        "hit": roll("d20+5 >= 15"),
        "flat": roll(3),
    }


def varying_rolls(bonus=2):
    weapon = random.choice(list(WEAPONS))
    return roll(WEAPONS[weapon]), roll(f"{roll('d4')}d6+{bonus}")


def varying_fractions():
    return roll(f"d6/{random.randint(1, 2)}")


def test_the_engines_agree_trial_for_trial():
    assert_engines_agree(constant_rolls)
    assert_engines_agree(varying_rolls)
    assert_engines_agree(varying_fractions, may_defer=True)


def test_sampled_shares_match_the_exact_ones():
    def model():
        return roll("4d6kh3")

    trials = 400_000
    sampled = dict(simulate(model, trials=trials, engine="native")["value"].distribution)
    for value, chance in dice("4d6kh3")["4d6kh3"].distribution:
        assert abs(sampled[value] - chance) < 4.5 * math.sqrt(chance * (1 - chance) / trials)


@pytest.mark.parametrize("text", ["3d6", "d6!", "d{1,3,5}", "d6/4", "5d10>=8f1", "100d6"])
def test_the_alias_table_holds_the_distribution(text):
    table, areas = table_of(text), Counter()
    for column, cut in enumerate(table.cuts):
        areas[table.outcomes[2 * column]] += (cut - column) / len(table.cuts)
        areas[table.outcomes[2 * column + 1]] += (column + 1 - cut) / len(table.cuts)
    assert areas == pytest.approx(dict(dice(text)[text].distribution), abs=1e-14)
    assert not table.sides


def test_rolls_from_a_table_run_natively(tmp_path):
    (tmp_path / "weapons.csv").write_text("name,damage\nAxe,2d6\nDart,1d4\n")
    source = """
        from oddsmith import roll, table

        WEAPONS = table("weapons.csv")

        def volley():
            return sum(roll(weapon.damage) for weapon in WEAPONS)
    """
    found = simulate(str(write_model(tmp_path, source)), engine="native", trials=10_000)["value"]
    assert abs(found.mean - 9.5) < 4 * found.sd / 100


def test_rolls_are_solved():
    def ability():
        return roll("4d6kh3")

    def others():
        return {"exploding": roll("2d6!"), "half": roll("d6/2"), "fair": roll("d4-3")}

    def varying():
        return roll(f"{roll('d4')}d6") + roll(random.choice(list(WEAPONS.values())))

    assert solve(ability, fractions=True)["value"].fraction == "15869/1296"
    found = solve(others)
    assert [found[name].mean for name in found] == pytest.approx([8.4, 1.75, -0.5], abs=1e-12)
    weapon = (3.5 + 2 * (3.5 + 2.5 / 6) + 36 / 7 + 1) / 4
    assert solve(varying)["value"].mean == pytest.approx(8.75 + weapon, abs=1e-12)


def test_a_replay_lists_a_roll_as_one_draw():
    draws = replay(constant_rolls, 0).draws
    assert len(draws) == 6
    assert draws[1].call == "roll('4d6kh3')"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("text", ["'2d6+'", "f'{roll(2)}d6+'"])
def test_a_bad_roll_names_its_line(tmp_path, engine, text):
    path = write_model(tmp_path, f"from oddsmith import roll\ndef model():\n return roll({text})")
    with pytest.raises(ModelError, match=r"(?s)ends too soon.*game\.py:3"):
        simulate(str(path), engine=engine, trials=10)


def test_plain_python_follows_random_seed():
    script = """
import random, sys
from oddsmith import roll
assert "lark" not in sys.modules and "flint" not in sys.modules
for _ in range(2):
    random.seed(5)
    print([roll("3d6") for _ in range(20)])
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    first, second = ran.stdout.splitlines()
    assert first == second
    assert len(set(first.split())) > 3
