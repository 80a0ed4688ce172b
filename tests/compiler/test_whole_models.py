"""Whole models run natively, unchanged, and agree with CPython trial for trial."""

import os
from pathlib import Path

import pytest
from agreement import assert_engines_agree
from hypothesis import HealthCheck, given, settings
from pacing import slow_among
from programs import programs

from oddsmith.engines.load import load_model

TESTS = Path(__file__).parents[1]
MODELS = [
    "chutes.py:turns_to_finish",
    "engines.py:laboratory",
    "engines.py:village_smithy",
    "gems.py:gems",
    "idle.py:month",
    "liars_die.py:one_round",
    "lost_options.py:cycle",
    "love_letter.py:love_letter",
    "pig.py:solitaire",
    "pig.py:duel",
    "rerolls.py:sixes_and_fives",
    "risk_plain.py:battle",
    "risk_rounds.py:battle",
]
SCRIPTS = sorted(path.name for path in (TESTS / "designer_scripts").glob("[a-z]*.py"))

# For a long round: PROGRAMS=2000 pytest tests/compiler -k generated
PROGRAMS = int(os.environ.get("PROGRAMS", "0"))


@pytest.mark.usefixtures("either_optimiser")
@pytest.mark.parametrize("name", MODELS)
def test_reference_models(name):
    assert_engines_agree(load_model(f"{TESTS}/models/{name}").function)


@pytest.mark.usefixtures("either_optimiser")
@pytest.mark.parametrize("name", slow_among(SCRIPTS, "cribbage_show.py", "loot_run.py"))
def test_designer_scripts(name):
    assert_engines_agree(load_model(f"{TESTS}/designer_scripts/{name}:model").function, trials=100)


@settings(
    max_examples=PROGRAMS or 6,
    derandomize=not PROGRAMS,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(source=programs(16 if PROGRAMS else 6))
def test_generated_programs(tmp_path_factory, source):
    path = tmp_path_factory.mktemp("program") / "generated.py"
    path.write_text(source, encoding="utf-8")
    assert_engines_agree(load_model(f"{path}:model").function, trials=40, may_defer=True)
