import cProfile
import os
import pstats
import random
import sys

import pytest
from scripts import MODELS, write_model

from oddsmith import InputError, simulate
from oddsmith.engines.load import load_model


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("def d6(): return 1\ndef fight(): return d6()", "fight"),
        ("def fight(): return 1\ndef main(): print(fight())", "fight"),
        ("def walk(n=3): return n and walk(n - 1)", "walk"),
        ("def a(): return 1\ndef b(): return 2\nif __name__ == '__main__': print(b())", "b"),
        ("def heal(): return 1\nCARDS = [heal]\ndef turn(): return CARDS[0]()", "turn"),
        ("def other(): return 1\ndef game(): return 2", "game"),
        ("def _spare(): return 1\nattack = lambda: 2", "attack"),
        ("def score(): return 1\ndef hand():\n score = 2\n return score\nprint(score())", "score"),
    ],
)
def test_the_obvious_function(tmp_path, source, name):
    assert load_model(write_model(tmp_path, source)).name == name


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("print('hello')", "no function that returns a result"),
        ("def f(:\n  return 1", r"game.py:1 is not valid Python"),
        (
            "import nowhere\ndef f(): return 1",
            r"(?s)ModuleNotFoundError.*game.py:1: import nowhere",
        ),
        ("n = input()\ndef f(): return n", r"(?s)asks for n as it runs. Add n=.*game.py:1"),
        ("def f(): return 1\nraise SystemExit", "__main__"),
        ("def f(): return 1\0", "null bytes"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, source, message):
    with pytest.raises(InputError, match=message):
        load_model(write_model(tmp_path, source))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("pig.py", "solitaire, duel"),
        ("pig.py:dual", "Did you mean 'duel'"),
        ("pigs.py:duel", "Did you mean 'pig.py'"),
        ("", "Cannot read"),
    ],
)
def test_a_wrong_name_gets_a_suggestion(spec, message):
    with pytest.raises(InputError, match=message):
        load_model(MODELS / spec)


def test_prints_while_loading_go_to_standard_error(tmp_path, capsys):
    load_model(write_model(tmp_path, "print('welcome')\ndef f(): return 1"))
    assert capsys.readouterr() == ("", "welcome\n")


@pytest.mark.parametrize(
    "draw",
    [
        "import random\nBOARD = random.sample(range(999), 3)",
        "from random import random\nBOARD = [random()]",
        "from oddsmith import Deck\nBOARD = Deck(range(999)).deal(3)",
        "import numpy\nBOARD = list(numpy.random.rand(3))",
    ],
)
def test_a_draw_while_loading_is_warned_of_and_repeats(tmp_path, draw):
    path = write_model(tmp_path, f"{draw}\ndef f(): return BOARD[0]")
    state = random.getstate()
    first, second = (simulate(path, trials=5, engine="python", threads=1) for _ in range(2))
    assert first.notes[0].startswith("Warning: game.py")
    assert first["value"].mean == second["value"].mean
    assert random.getstate() == state


def test_seeding_while_loading_is_no_draw(tmp_path):
    model = load_model(write_model(tmp_path, "import random\nrandom.seed(1)\ndef f(): return 1"))
    assert (model.draws_on_loading, model.seeds_on_loading.line) == (None, 2)


def test_loading_leaves_a_profiler_running():
    with cProfile.Profile() as profiler:
        load_model(MODELS / "chutes.py").function()
    assert "turns_to_finish" in pstats.Stats(profiler).get_stats_profile().func_profiles


def test_each_load_sees_its_own_helper_as_it_is_now(tmp_path):
    found = []
    for folder, bonus in (("a", 1), ("b", 2), ("b", 3)):
        (tmp_path / folder).mkdir(exist_ok=True)
        helper = write_model(tmp_path / folder, f"BONUS = {bonus}", "shared_rules.py")
        os.utime(helper, (0, 0))
        source = "import shared_rules\ndef f(): return shared_rules.BONUS"
        found.append(load_model(write_model(tmp_path / folder, source)).function())
    assert found == [1, 2, 3]


@pytest.mark.parametrize("name", ["random.py", "my game.v2.py", "würfel.py"])
def test_any_file_name_will_do(tmp_path, name):
    source = "import random, dataclasses\n@dataclasses.dataclass\nclass A:\n x: 'int'\n"
    path = write_model(tmp_path, source + "def f(): return A(random.randint(4, 4)).x", name)
    assert load_model(f"{path}:f").function() == 4
    assert sys.modules["random"] is random
