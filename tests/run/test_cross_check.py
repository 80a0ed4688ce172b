"""A model is given another's machine code, as if the compiler had gone wrong."""

import pytest
from scripts import figures, write_model

from oddsmith import simulate, sweep
from oddsmith.compiler import native
from oddsmith.engines.load import load_model
from oddsmith.engines.sample import cross_check, trial_runner

pytestmark = pytest.mark.usefixtures("quick_builds")

ROLL = "import random\ndef model(sides=2): return random.randint(1, sides) {}"


@pytest.fixture(autouse=True)
def time_enough(monkeypatch):
    monkeypatch.setattr(cross_check, "_FIRST_SECONDS", 600)
    monkeypatch.setattr(trial_runner, "_CHEAP_TO_CHECK", 600)


@pytest.fixture
def never_natively_a_one(tmp_path, monkeypatch):
    compile_sampler = native.compile_sampler
    wrong = load_model(write_model(tmp_path, ROLL.format("== 0"), "wrong.py")).function
    monkeypatch.setattr(native, "compile_sampler", lambda _, *rest: compile_sampler(wrong, *rest))
    path = write_model(tmp_path, ROLL.format("== 1"))
    assert simulate(path, sides=8, trials=1, engine="python")["value"].mean == 0
    return path


def test_a_rare_fault_is_caught(never_natively_a_one):
    result = simulate(never_natively_a_one, sides=1000, trials=20_000, threads=1)
    assert result.engine == "python"
    assert "disagree" in result.notes[0]
    assert result["value"].mean == pytest.approx(1 / 1000, abs=0.0008)


def test_a_study_catches_a_fault_past_its_first_trial(never_natively_a_one):
    result = sweep(never_natively_a_one, sides=[8, 9], trials=4000, threads=1)
    assert any("disagree" in note for note in result.notes)


def test_how_much_is_checked_leaves_no_mark(tmp_path, monkeypatch):
    path = write_model(tmp_path, ROLL.format("* [random.random()]"))
    checked = simulate(path, sides=5, trials=3000, threads=1)
    monkeypatch.setattr(cross_check, "_FIRST_SECONDS", -600)
    unchecked = simulate(path, sides=5, trials=3000, threads=3)
    assert checked.engine == unchecked.engine == "native"
    assert (figures(checked), checked.notes) == (figures(unchecked), unchecked.notes)
