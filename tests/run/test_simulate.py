import linecache
import math
import random
import sys
from collections import deque, namedtuple
from dataclasses import dataclass
from enum import Enum
from itertools import product
from pathlib import Path

import pytest
from agreement import assert_engines_agree
from pacing import slow_after
from scripts import ENGINES, MODELS, figures, write_model

import oddsmith
from oddsmith import InputError, ModelError, replay, simulate
from oddsmith.engines.load import load_model
from oddsmith.engines.sample import worker
from oddsmith.rules.stream import Stream

EXAMPLES = Path(oddsmith.__file__).parent / "examples"


def near(metric, exact):
    return abs(metric.mean - exact) <= 4 * metric.sd / math.sqrt(metric.count)


def die():
    return random.randint(1, 6)


RISK = {"win": 0.952906101161, "attackers": 13.252330357683, "defenders": 0.180492027292}
DECK = {"lost_mean": 6.555, "distinct": 3.323529}


@pytest.mark.parametrize(
    ("model", "params", "exact"),
    slow_after(
        3,
        [
            (MODELS / "risk_plain.py", {}, RISK),
            (
                MODELS / "risk_rounds.py",
                {"attackers": 10, "defenders": 10},
                {"win": 0.567592872135},
            ),
            (MODELS / "chutes.py", {}, {"value": 39.2251223082}),
            (MODELS / "lost_options.py", {}, DECK),
            (MODELS / "engines.py:laboratory", {"labs": 0.4}, {"coins": 15}),
            (
                MODELS / "engines.py:village_smithy",
                {"villages": 0.2, "smithies": 0.2},
                {"coins": 8.069},
            ),
            (EXAMPLES / "risk.py", {}, RISK),
            (EXAMPLES / "deck_size.py", {}, {"distinct": DECK["distinct"]}),
            (EXAMPLES / "card_order.py", {"copies": 1, "draws": 40}, {"in_order": 1 / 6}),
        ],
    ),
    ids=lambda value: value.name if isinstance(value, Path) else "",
)
def test_known_values_natively(model, params, exact):
    result = simulate(model, params, trials=200_000, engine="native")
    assert result.engine == "native"
    assert all(near(result[name], value) for name, value in exact.items())
    assert_engines_agree(load_model(model).function, params)


@pytest.mark.parametrize("model", ["pig.py:duel", "liars_die.py", "rerolls.py"])
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.usefixtures("quick_builds")
def test_decisions_are_random_and_the_output_says_so(model, engine):
    result = simulate(MODELS / model, trials=100, engine=engine)
    assert "Every decision was made at random" in result.notes[0]


def walk():
    steps = [random.gauss(0, 1) for _ in range(die())]
    return {"end": sum(steps), "steps": steps, "side": "left" if steps[0] < 0 else "right"}


@pytest.mark.parametrize(
    "size", [{"trials": 9001}, pytest.param({"precision": 0.05}, marks=pytest.mark.slow)]
)
def test_threads_and_engines_change_no_bit(size):
    first, *others = (
        figures(simulate(walk, engine=engine, threads=threads, **size))
        for engine, threads in product(ENGINES, (1, 2, 5))
    )
    assert all(other == first for other in others)
    assert figures(simulate(walk, seed=1, **size)) != first


def test_the_trials_are_those_of_the_stream():
    rolls = [1 + Stream.of_trial(5, trial).below(6) for trial in range(777)]
    result = simulate(die, trials=777, seed=5, engine="python")
    assert result["value"].distribution == [(face, rolls.count(face) / 777) for face in range(1, 7)]


def test_precision_stops_soon_after_it_is_reached():
    result = simulate(die, precision=0.008, engine="python")
    low, high = result["value"].ci95
    assert 0.008 / 1.15 < (high - low) / 2 <= 0.008


def test_a_precision_out_of_reach_is_refused_early():
    with pytest.raises(ModelError, match=r"about 1e\+19 trials"):
        simulate(die, precision=1e-9, engine="python")


class Fate(Enum):
    WON = 1


Pair = namedtuple("Pair", "left right")


@dataclass
class Report:
    pair: Pair
    fate: Fate


SHAPES = [
    (lambda: True, {"value": True}),
    (lambda: Fate.WON, {"value": "WON"}),
    (lambda: (1, "a", (2, 3)), {"0": 1, "1": "a", "2": [2, 3]}),
    (lambda: [1.5, 2.5], {"value": [1.5, 2.5]}),
    (lambda: {7: 1, 8: 2}, {"7": 1, "8": 2}),
    (lambda: {Fate.WON: deque([4])}, {"WON": [4]}),
    (lambda: Report(Pair(1, 2), Fate.WON), {"pair.left": 1, "pair.right": 2, "fate": "WON"}),
]


@pytest.mark.parametrize(("model", "expected"), SHAPES)
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.usefixtures("quick_builds")
def test_what_is_returned_names_the_metrics(model, expected, engine):
    def only_value(metric):
        if hasattr(metric, "series"):
            return [only_value(each) for each in metric.series]
        return metric.distribution[0][0]

    metrics = simulate(model, trials=3, engine=engine, threads=1).metrics
    assert repr({name: only_value(metric) for name, metric in metrics.items()}) == repr(expected)


@pytest.mark.parametrize("engine", ENGINES)
def test_defines_add_metrics(engine):
    define = {"six": "result == 6", "half": lambda result: result / 2}
    result = simulate(die, define=define, trials=3000, engine=engine)
    assert list(result) == ["value", "six", "half"]
    assert result["six"].mean == result["value"].distribution[-1][1]
    assert result["half"].mean == result["value"].mean / 2


def from_a_cell(source, monkeypatch):
    """As IPython runs a cell: its text is in `linecache` and nowhere else."""
    monkeypatch.setitem(linecache.cache, "<cell-1>", (0, None, source.splitlines(True), "<cell-1>"))
    cell = {"__name__": "__main__"}
    exec(compile(source, "<cell-1>", "exec"), cell)
    return cell["model"]


CELL = """from random import randint
SIDES = 6
def model():
    return next(iter({str(randint(1, SIDES)) for _ in range(3)}))
"""


@pytest.mark.parametrize("engine", ENGINES)
def test_a_function_from_a_notebook(monkeypatch, engine):
    model = from_a_cell(CELL, monkeypatch)
    model.__globals__["SIDES"] = 2
    lowest = dict(simulate(model, trials=4000, engine=engine)["value"].distribution)
    assert lowest["2"] == pytest.approx(1 / 8, abs=4 * math.sqrt(7 / 64 / 4000))


@pytest.mark.parametrize("origin", ["cell", "file", "module"])
def test_spawned_workers_agree_with_forked_ones(origin, monkeypatch, tmp_path):
    model = write_model(tmp_path, CELL, "spawned_rules.py")
    if origin == "cell":
        model = from_a_cell(CELL, monkeypatch)
    elif origin == "module":
        model = load_model(model).function
        monkeypatch.setattr(sys.modules["spawned_rules"], "SIDES", 20)
    options = {"trials": 300, "engine": "python", "threads": 1, "define": {"n": "SIDES"}}
    usual = figures(simulate(model, **options))
    monkeypatch.setattr(worker, "START_METHOD", "spawn")
    assert figures(simulate(model, **options)) == usual


@pytest.mark.parametrize("engine", ENGINES)
def test_seeds_and_prints_get_notes(tmp_path, capfd, engine):
    source = """
        import random
        def model():
            random.seed(1)
            print("rolling")
            return random.randint(1, 6)
    """
    result = simulate(write_model(tmp_path, source), trials=200, engine=engine)
    assert len(result["value"].distribution) == 6
    assert result.notes[0].startswith("game.py:3: random.seed")
    assert "prints is hidden" in result.notes[1]
    assert capfd.readouterr() == ("", "")


def test_a_replay_lists_the_draws_of_that_trial(tmp_path, capsys):
    source = """
        import random
        def model():
            cards = [1, 2]
            roll = random.randint(1, 100)
            random.shuffle(cards)
            print("rolled")
            return roll
    """
    roll = 1 + Stream.of_trial(3, 41).below(100)
    story = replay(write_model(tmp_path, source), 41, seed=3)
    assert [(draw.place, draw.call) for draw in story.draws] == [
        ("game.py:4", "randint(1, 100)"),
        ("game.py:5", "shuffle([1, 2])"),
    ]
    assert story.draws[0].result == story.result == str(roll)
    assert capsys.readouterr().out == "rolled\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": 0}, "trials must be"),
        ({"trials": 10**12}, "trials must be"),
        ({"trials": 5, "precision": 0.1}, "not both"),
        ({"precision": math.nan}, "above 0"),
        ({"threads": 0}, "threads must be"),
        ({"engine": "nativ"}, "Did you mean 'native'"),
        ({"seed": 2**64}, "seed must be"),
        ({"max_depth": 10**9}, "max-depth must be"),
        ({"sides": 8}, "no parameter 'sides'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        simulate(die, **options)
