"""Notes and errors carry fields, so that nothing has to read their words."""

import pickle

import pytest
from scripts import write_model

from oddsmith import ModelError, simulate, sweep
from oddsmith.studio.pages import figures_of, page_of

NOISY = """
    import random
    LUCK = random.random()
    def model(sides=4):
        print("rolling")
        return random.randint(1, sides) + LUCK
"""


def test_a_note_keeps_its_fields_when_it_is_sent_or_saved(tmp_path):
    model = write_model(tmp_path, NOISY)
    fresh, saved = (sweep(model, sides=[2, 3], trials=50) for _ in range(2))
    assert saved.reused == 2
    for notes in (fresh.notes, saved.notes, pickle.loads(pickle.dumps(fresh.notes))):
        drawn, printed = notes
        assert (drawn.kind, drawn.is_warning, drawn.place.line) == ("draw_on_loading", True, 2)
        assert (printed.kind, printed.is_warning) == ("prints_hidden", False)


def test_the_studio_advises_no_flag_that_it_refuses(tmp_path):
    result = simulate(write_model(tmp_path, NOISY), trials=50)
    assert "--replay" in repr(result)
    assert figures_of(result).notes[-1] == "What the model prints is hidden."
    assert "--replay" not in page_of(result).body


def test_an_error_gives_its_trial_and_its_line(tmp_path):
    with pytest.raises(ModelError) as raised:
        simulate(write_model(tmp_path, "def model():\n    return [][0]"), trials=5)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.trial, error.place.line, error.flag) == (0, 2, "--replay")
    assert str(error) == f"{error.fact}\n{error.remedy}" == str(raised.value)
