"""Hiding the shuffled cards from bots must change nothing in a game."""

import os
from pathlib import Path

import pytest
from agreement import outcomes, python_outcomes
from hypothesis import HealthCheck, Phase, assume, given, settings
from programs import programs

from oddsmith.analyses.shared.checks import prepared_job
from oddsmith.compiler.contract import Cause, Limits, Roster, Unsupported
from oddsmith.compiler.frontend.core import inference
from oddsmith.engines.sample.threads import run_on_deep_stack

SCRIPTS = Path(__file__).parents[1] / "designer_scripts"
# For a long round: PROGRAMS=2000 pytest tests/bots -k generated
PROGRAMS = int(os.environ.get("PROGRAMS", "0"))


class AlwaysHiding(inference.GameFacts):
    def __init__(self, roster):
        super().__init__(roster)
        self.hides_cards.set(True)


def assert_plays_as_in_cpython(model, trials):
    job = prepared_job(model, {}, None, 1, Limits(), "random")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inference, "GameFacts", AlwaysHiding)
        game = job.compiled(roster=Roster(job.model.bots))
    natives = run_on_deep_stack(lambda: outcomes(game.runner(job.arguments), game, 1, trials))
    for native, python in zip(natives, python_outcomes(job.model.function, trials=trials)):
        if isinstance(native, list):
            assert native == python
        else:
            assert native.cause in (Cause.BEYOND, Cause.UNCLEAR) or not isinstance(python, list)
    return natives


@pytest.mark.parametrize("name", ["blackjack", "deckbuilder_buys", "opening_hand", "war"])
@pytest.mark.slow
def test_designer_scripts(name):
    natives = assert_plays_as_in_cpython(f"{SCRIPTS}/{name}.py:model", 50)
    assert all(isinstance(each, list) for each in natives)


@settings(
    max_examples=PROGRAMS or 3,
    derandomize=not PROGRAMS,
    database=None,
    phases=[Phase.generate],
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(source=programs(12 if PROGRAMS else 6))
@pytest.mark.slow
def test_generated_programs(tmp_path_factory, source):
    assume("shuffle" in source or "sample" in source)
    path = tmp_path_factory.mktemp("program") / "generated.py"
    path.write_text(source, encoding="utf-8")
    try:
        assert_plays_as_in_cpython(f"{path}:model", 30)
    except Unsupported:
        with pytest.raises(Unsupported):
            prepared_job(f"{path}:model", {}, None, 1, Limits()).compiled()
