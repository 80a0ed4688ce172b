"""What can be set in a script, and what the output points out about it."""

import pytest
from script_loops.checking import D6, assert_means, warnings_of
from scripts import write_model

from oddsmith import InputError
from oddsmith.engines.load import load_model

TWO_LOOPS = """
stay = switch = 0
for _ in range(5000):
    stay += random.randint(1, 3) == 1
for _ in range(5000):
    switch += random.randint(1, 3) != 1
"""


def test_several_loops_are_listed_with_their_commands(run):
    listing = r"(?s)2 loops.*run \S*game.py:4 .*stay.*run \S*game.py:6 .*switch"
    with pytest.raises(InputError, match=listing):
        run(TWO_LOOPS)
    assert_means(run(TWO_LOOPS, ":6"), {"switch": 2 / 3})
    with pytest.raises(InputError, match=r"(?s)game.py:3 starts no loop.*game.py:4"):
        run(TWO_LOOPS, ":3")


CONSTANTS = """
SIDES, BONUS, DICE, RUNS = 6, 1, 1, 5000
faces = list(range(1, DICE * 2))
def die():
    return random.randint(1, SIDES)
def greedy():
    return 0
def wary():
    return 100
def study(strategy, extra):
    total = 0
    for _ in range(RUNS):
        total += die() + BONUS + random.choice(faces) + strategy() + extra
    print(total / RUNS)
study(greedy, 0)
study(greedy, 5)
"""


def test_constants_and_arguments_are_parameters(run):
    result = run(CONSTANTS)
    assert list(result.params) == ["BONUS", "strategy", "extra", "SIDES", "DICE"]
    assert result.notes[1].endswith("game.py extra=0,5")
    changed = run(CONSTANTS, SIDES="2", BONUS="0", DICE="3", strategy="wary")
    assert_means(changed, {"total": 1.5 + 3 + 100})
    with pytest.raises(InputError, match=r"no parameter 'sides'. Did you mean 'SIDES'"):
        run(CONSTANTS, sides="2")
    with pytest.raises(InputError, match="no parameter 'RUNS'"):
        run(CONSTANTS, RUNS="2")


def test_what_the_trial_asks_for_must_be_given(run):
    source = "chance = float(input('Percent? '))\nchance = chance / 100\n"
    source += "hits = sum(random.random() < chance for _ in range(5000))"
    with pytest.raises(InputError, match=r"(?s)asks for chance as it runs.*game.py:2"):
        run(source)
    assert_means(run(source, chance="25"), {"hits": 0.25})


def test_a_trial_that_asks_the_player_is_refused(run):
    source = "wins = 0\nfor _ in range(5000):\n    wins += int(input()) == random.randint(1, 6)"
    with pytest.raises(InputError, match=r"(?s)asks the player.*game.py:4"):
        run(source)


BATTLE = "def battle(attackers=3):\n    return {'left': random.randint(0, attackers)}\n"


@pytest.mark.parametrize(
    "loop",
    [
        "results = [battle() for _ in range(10**9)]",
        "total = 0\nfor _ in range(10**9):\n    total += battle()['left']",
        "for _ in range(3):\n    print(battle())",
        "for n in range(1, 9):\n    print(n, battle(n))",
        "if __name__ == '__main__':\n    a, b = battle(), battle(5)\n    print(a, b)",
    ],
)
def test_a_function_whose_results_are_only_collected_is_the_model(run, loop):
    assert_means(run(BATTLE + loop), {"left": 1.5})
    assert_means(run(BATTLE + loop, attackers="8"), {"left": 4})


def test_the_scripts_arguments_fill_in_for_missing_defaults_and_are_pointed_out(run):
    loop = "results = [battle(8) for _ in range(5000)]"
    assert_means(run(BATTLE.replace("=3", "") + loop), {"left": 4})
    assert warnings_of(run(BATTLE + loop))[0].endswith("add attackers=8")


def test_a_function_with_a_loop_of_its_own_stays_the_model(run):
    source = "def dps(rounds=40):\n    dealt = 0\n    for _ in range(rounds):\n"
    source += "        dealt += random.randint(0, 2)\n    return dealt / rounds\nprint(dps())"
    assert_means(run(source), {"value": 1})
    estimate = source.replace("40", "5000")
    assert list(run(estimate)) == ["dealt"]
    assert list(run(estimate, rounds="10")) == ["value"]


def test_a_function_gets_what_main_sets_up_without_mains_loop(run):
    source = "def hit():\n    return random.choice(DECK)\ndef main():\n    global DECK\n"
    source += "    DECK = [2, 4]\n    print(sum(hit() + 1 for _ in range(10**10)))\nmain()"
    assert_means(run(source, ":hit"), {"value": 3})


def test_a_strategy_is_named_where_its_parameter_has_no_default(run):
    source = "def greedy():\n    return 7\ndef play(strategy):\n    return strategy()"
    assert_means(run(source, ":play", strategy="greedy"), {"value": 7})


def test_a_slow_line_that_must_run_is_named(run, monkeypatch, capsys):
    monkeypatch.setattr("oddsmith.engines.models.loading._SLOW_SECONDS", 0.05)
    source = "import threading\nTOP = threading.Event().wait(0.4) or 2\n"
    result = run(source + "rolls = [random.randint(0, TOP) for _ in range(5000)]")
    assert "game.py:3: TOP =" in capsys.readouterr().err
    assert "slow at game.py:3" in result.notes[-1]


def test_an_error_names_the_scripts_own_line(run):
    with pytest.raises(Exception, match=r"(?s)ZeroDivisionError.*game.py:5: +total \+= 6 // x"):
        run("total = 0\nfor _ in range(5000):\n    x = random.randint(0, 1)\n    total += 6 // x")


@pytest.mark.parametrize(
    "line", ["print 'wins', wins", "print wins", "x = 0777", "if 1 <> 2: pass"]
)
def test_python_2_is_named(run, line):
    with pytest.raises(InputError, match=r"game.py:2 is written for Python 2"):
        run(line)


ROLLS = D6 + "rolls = []\nfor _ in range(5000):\n    rolls.append(d6() + 1)\n"


@pytest.mark.parametrize(
    "later", ["for i in range(5000): rolls[i] -= 2", "rolls = [r for r in rolls if r > 3]"]
)
def test_results_that_the_script_goes_on_to_change_are_pointed_out(run, later):
    [warning] = warnings_of(run(f"{ROLLS}{later}\nprint(sum(rolls) / len(rolls))", trials=10))
    assert "rolls is measured as the loop collects it" in warning
    assert "game.py:7" in warning


def test_sorting_the_results_changes_nothing(run):
    result = run(ROLLS + "rolls.sort()\nprint(len([r for r in rolls if r > 5]) / 5000)")
    assert_means(result, {"rolls": 4.5, "r > 5": 1 / 3})
    assert not warnings_of(result)


def test_a_later_figure_of_an_array_that_is_filled_in(run):
    source = "import numpy as np\nTOP = 4\ncosts = np.zeros(5000)\nfor i in range(5000):\n"
    source += "    costs[i] += random.randint(1, 6)\nprint((costs > TOP).mean())"
    assert_means(run(source, TOP="3"), {"costs": 3.5, "costs > TOP": 0.5})


def test_a_running_mean_of_a_list_that_is_filled_in_drops_away(run):
    source = "rolls, means = [0] * 5000, []\nfor i in range(5000):\n"
    source += "    rolls[i] = random.randint(1, 6)\n    means.append(sum(rolls) / (i + 1))"
    assert_means(run(source), {"rolls": 3.5})


HAUL = "def haul(rooms{}):\n    return sum(random.randint(1, 2) for _ in range(rooms))\n"
HAUL += "gold = [haul(2) for _ in range(5000)]\n"


def test_later_figures_of_a_collected_function(run):
    later = "rich = sum(g == 4 for g in gold)\nprint(rich)"
    assert_means(run(HAUL.format("") + later), {"gold": 3, "rich": 0.25})
    assert_means(run(HAUL.format("") + later, rooms="4"), {"value": 6})
    by_default = run(HAUL.format("=2") + later)
    assert_means(by_default, {"value": 3})
    assert "work out rich" in by_default.notes[-1]
    assert_means(run(HAUL.format("=2") + later, ":4"), {"gold": 3, "rich": 0.25})


def test_a_line_that_is_named_gives_its_own_arguments(run):
    assert_means(run(HAUL.format("=9"), ":4"), {"value": 3})


def test_the_printed_model_has_the_scripts_arguments(run, tmp_path):
    text = load_model(write_model(tmp_path, "import random\n" + HAUL.format(""))).text()
    assert_means(run(text), {"value": 3})


def test_a_second_run_after_a_constant_has_changed_is_pointed_out(run):
    source = (
        "TOP = 2\ndef mean():\n    return sum(random.randint(0, TOP) for _ in range(5000)) / 5000\n"
    )
    source += "print(mean())\nTOP = 8\nprint(mean())"
    assert run(source, trials=10).notes[-1].endswith("game.py:7")
    assert_means(run(source, ":7"), {"value": 4})


@pytest.mark.parametrize(
    "setup, use, name",
    [
        ("ODDS = {'rare': 0.9}", "ODDS['rare']", "ODDS.rare"),
        ("ODDS = {}\nODDS[3] = 0.9", "ODDS[3]", "ODDS.3"),
        ("import numpy as np\nODDS = np.array([0.9, 0.9])", "ODDS[1]", "ODDS.1"),
        ("class Box:\n    pass\nbox = Box()\nbox.odds = 0.9", "box.odds", "box.odds"),
    ],
)
def test_an_entry_is_set_after_a_dot(run, tmp_path, setup, use, name):
    source = f"{setup}\nwins = sum(random.random() < {use} for _ in range(5000))"
    assert_means(run(source, **{name: "0.25"}), {"wins": 0.25})
    text = load_model(tmp_path / "game.py", {name: 0.25}).text()
    assert_means(run(text), {"wins": 0.25})
    with pytest.raises(InputError, match="has no such entry"):
        run(source, **{name + "0": "0.25"})


def test_a_function_that_needs_arguments_and_is_called_once_is_run_as_the_script_runs_it(run):
    source = "def best(n):\n    return max(random.randint(0, 1) for _ in range(n))\nprint(best(2))"
    assert_means(run(source), {"value": 0.75})
    assert_means(run(source, n="1"), {"value": 0.5})
