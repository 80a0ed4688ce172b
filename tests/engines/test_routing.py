"""However a script reaches `random`, it draws from the trial's stream."""

import decimal
import random

import numpy as np
import pytest
from agreement import python_outcomes
from scripts import ENGINES, figures, write_model

from oddsmith import ModelError, simulate
from oddsmith.engines.load import load_model
from oddsmith.rules.stream import Stream

SPELLINGS = {
    "module": ("import random as r", "r.random()"),
    "from": ("from random import *", "random()"),
    "inside": ("", "__import__('random').random()"),
    "instance": ("import random\nrng = random.Random(5)", "rng.random()"),
    "bound": ("import random\ndraw = random.Random(5).random", "draw()"),
    "new instance": ("import random", "random.Random(5).random()"),
    "system": ("import random", "random.SystemRandom().random()"),
    "reseeded": ("import random", "random.seed(1) or random.random()"),
    "tuple": ("import random\nDICE = {'a': (1, random.random)}", "DICE['a'][1]()"),
    "partial": ("import random, functools\nd = functools.partial(random.uniform, 0, b=1)", "d()"),
    "default": ("import random\ndef d(draw=random.random): return draw()", "d()"),
    "closure": ("import random\nd = (lambda draw: lambda: draw())(random.random)", "d()"),
    "class": ("import random\nclass Die: roll = random.uniform", "Die().roll(0, 1)"),
    "numpy": ("import numpy as np", "np.random.rand()"),
    "numpy reseeded": ("from numpy.random import seed, sample", "seed(1) or sample()"),
    "generator": ("import numpy as np\nrngs = [np.random.default_rng()]", "rngs[0].random()"),
    "its method": ("import numpy as np\ndraw = np.random.default_rng(1).uniform", "draw()"),
    "new generator": ("from numpy.random import default_rng", "default_rng(3).random()"),
    "legacy": ("from numpy.random import RandomState", "RandomState(3).rand(20)[0]"),
    "cached": ("import random, functools\nd = functools.cache(lambda: random.random())", "d()"),
}


@pytest.mark.parametrize(("setup", "draw"), SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_draws_from_the_stream(tmp_path, setup, draw):
    model = load_model(write_model(tmp_path, f"{setup}\ndef model(): return {draw}"))
    drawn = [float(trial[0][3]) for trial in python_outcomes(model.function, trials=5, seed=9)]
    assert drawn == [Stream.of_trial(9, trial).unit() for trial in range(5)]


def test_everything_is_put_back_afterwards(tmp_path):
    source = "from random import randint\nS = {1}\ndef model(): return len(S | {randint(1, 6)})"
    function = load_model(write_model(tmp_path, source)).function

    def everything():
        spaces = vars(random), vars(random.Random), vars(np.random), function.__globals__
        return [id(value) for space in spaces for value in space.values()], function.__code__

    before = everything()
    python_outcomes(function)
    assert everything() == before


OTHER_CHANCE = {
    "vonmisesvariate": ("import random, math", "random.vonmisesvariate(0, 0) / math.tau"),
    "secrets": ("import secrets", "secrets.randbelow(10**6) / 10**6"),
    "numpy": ("import numpy as np", "np.random.rand(1, 1, 1)[0, 0, 0]"),
    "numpy reseeded": ("from numpy.random import seed, power", "seed(1) or power(1)"),
    "generator": ("import numpy as np\nrng = np.random.default_rng()", "rng.random(dtype='f')"),
    "new generator": ("from numpy.random import default_rng", "default_rng(3).power(1)"),
    "legacy": ("import numpy as np", "np.random.RandomState(3).power(1)"),
    "hidden": (
        "import random\ndraws = map(lambda f: f(), iter(lambda f=random.random: f, 0))",
        "next(draws)",
    ),
}


@pytest.mark.parametrize(("setup", "draw"), OTHER_CHANCE.values(), ids=OTHER_CHANCE)
def test_other_chance_varies_by_trial_and_repeats(tmp_path, setup, draw):
    path = write_model(tmp_path, f"{setup}\ndef model(): return {draw}")
    one, two = (simulate(path, trials=400, engine="python", threads=n) for n in (1, 2))
    assert figures(one) == figures(two)
    assert len(one["value"].distribution) > 390
    assert one["value"].mean == pytest.approx(0.5, abs=4 * (1 / 12 / 400) ** 0.5)


def test_numpys_state_rewinds_the_stream():
    def model():
        state, first = np.random.get_state(), np.random.rand()
        np.random.set_state(state)
        return np.random.rand() == first

    assert simulate(model, trials=5, engine="python", threads=1)["value"].mean == 1


@pytest.mark.parametrize("engine", ENGINES)
def test_the_precision_of_decimals_reaches_the_trials(tmp_path, engine):
    source = """
        from decimal import Decimal, getcontext
        getcontext().prec = 4
        def model(): return Decimal(1) / 3
    """
    with decimal.localcontext():
        result = simulate(write_model(tmp_path, source), trials=5, engine=engine)
    assert result["value"].mean == pytest.approx(0.3333, abs=1e-12)


def test_logs_are_hidden(tmp_path):
    log = tmp_path / "log.txt"
    source = f"""
        import logging
        logger = logging.Logger("game")
        logger.addHandler(logging.FileHandler({str(log)!r}, delay=True))
        def model(): return logger.error("hit") or 1
    """
    result = simulate(write_model(tmp_path, source), trials=5, engine="python", threads=1)
    assert not log.exists()
    assert any("prints is hidden" in note for note in result.notes)


def test_a_mixture_of_sees_is_refused(tmp_path):
    source = """
        from oddsmith import choose
        def model():
            first = choose([1, 2], sees=None)
            return first + choose([1, 2])
    """
    with pytest.raises(ModelError, match=r"(?s)every choose.*game.py:3.*game.py:4"):
        simulate(write_model(tmp_path, source), trials=10)
