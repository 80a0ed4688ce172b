"""Scripts whose passes hand state on to the next."""

import pytest
from script_loops.checking import assert_means, warnings_of
from scripts import write_model

from oddsmith.engines.load import load_model

CARRIED = {
    "a place on the board": (
        "place = on_go = 0\nfor _ in range(5000):\n    place = (place + random.randint(1, 2)) % 4\n"
        "    on_go += place == 0",
        "place",
        {"on_go": 0.25},
    ),
    "a pity counter in an object": (
        "class Banner:\n    misses = 0\n    def pull(self):\n"
        "        hit = self.misses == 1 or random.random() < 0.5\n"
        "        self.misses = 0 if hit else 1\n        return hit\n"
        "banner = Banner()\nrares = sum(banner.pull() for _ in range(5000))",
        "banner",
        {"rares": 2 / 3},
    ),
    "who starts alternates": (
        "wins = 0\nfor game in range(5000):\n"
        "    wins += random.random() < (0.9 if game % 2 else 0.5)",
        "game",
        {"wins": 0.7},
    ),
    "an iterator": (
        "import itertools\nturns = itertools.cycle([0, 10])\ntotal = 0\nfor _ in range(5000):\n"
        "    total += next(turns) + random.randint(0, 2)",
        "turns",
        {"total": 6},
    ),
    "a purse that the rules read": (
        "purse = 0\nfor _ in range(5000):\n"
        "    purse += random.choice([1, 3] if purse >= 0 else [0])\n"
        "print(purse)",
        "purse",
        {"purse": 2},
    ),
}


@pytest.mark.parametrize("name", CARRIED)
def test_state_that_carries_over(run, name):
    source, state, means = CARRIED[name]
    result = run(source, trials=600)
    assert f"It carries {state} from pass to pass" in result.notes[0]
    assert_means(result, means)


def test_a_rare_change_counts_as_state(tmp_path):
    source = "import random\nbag = [0]\ntotal = 0\nfor _ in range(5000):\n    total += len(bag)\n"
    source += "    if random.random() < 1e-9:\n        bag.append(1)"
    assert load_model(write_model(tmp_path, source)).keeps_state


def test_a_short_run_with_state_offers_the_whole_run(run):
    source = "seen, new = set(), 0\nfor _ in range(30):\n    card = random.randint(1, 30)\n"
    source += "    new += card not in seen\n    seen.add(card)\nprint(new)"
    assert warnings_of(run(source, trials=100))[0].endswith("game.py:__main__")
    assert_means(run(source, ":__main__"), {"new": 30 * (1 - (29 / 30) ** 30)})


def test_a_stock_that_only_runs_down_is_played_from_start_to_end(run):
    source = "left, sold = 30, 0\nfor _ in range(1200):\n    if left and random.random() < 0.5:\n"
    source += "        left -= 1\n        sold += 1\nprint(sold / 1200)"
    assert_means(run(source, trials=20), {"value": 30 / 1200})


def test_a_running_total_that_the_rules_read_offers_the_whole_run(run):
    source = "queue = served = 0\nfor _ in range(5000):\n    queue += random.random() < 0.2\n"
    source += "    if queue and random.random() < 0.6:\n        queue -= 1\n        served += 1\n"
    assert "game.py:__main__" in warnings_of(run(source + "print(served)", trials=100))[0]
