import gc

import pytest
from scripts import ENGINES, figures, write_model

from oddsmith import ModelError, replay, simulate
from oddsmith.engines.load import load_model
from oddsmith.rules.stream import Stream

pytestmark = pytest.mark.usefixtures("quick_builds")


def failure(tmp_path, source, **options):
    with pytest.raises(ModelError) as raised:
        simulate(write_model(tmp_path, source), **options)
    return str(raised.value)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("engine", ENGINES)
def test_an_exception_gives_its_type_its_line_and_the_first_trial(tmp_path, engine, threads):
    source = """
        import random
        def share(n):
            return 10 // n
        def model():
            return share(random.randrange(3000))
    """
    first = next(trial for trial in range(10**6) if not Stream.of_trial(0, trial).below(3000))
    message = failure(tmp_path, source, engine=engine, threads=threads)
    assert message.startswith(f"Trial {first} raised ZeroDivisionError")
    assert "game.py:3: return 10 // n" in message
    assert f"--replay {first}" in message
    assert "ZeroDivisionError" in replay(tmp_path / "game.py", first).error


ENDLESS = "def model():\n n = 0\n while n >= 0: n = (n + 1) % 5\n return n"
RECURSIVE = "import random\ndef model(n=0):\n return model(n + 1) + random.randint(1, 2)"
GROWING = "def model():\n log = []\n while len(log) >= 0: log.append([0] * 999)\n return 1"
LIMITS = [
    (ENDLESS, {"max_seconds": 0.2}, "after 0.2 s"),
    (RECURSIVE, {}, "1,000 calls deep"),
    (GROWING, {"max_memory": 30}, "30 MB"),
]


@pytest.mark.parametrize(("source", "limit", "message"), LIMITS, ids=["time", "depth", "memory"])
@pytest.mark.parametrize("engine", [*ENGINES, "replay"])
def test_a_runaway_trial_stops_at_its_limit(tmp_path, engine, source, limit, message):
    if engine == "replay":
        gc.collect()  # Or a finaliser of an earlier test's may swallow the limit's error.
        found = replay(write_model(tmp_path, source), 0, **limit).error
    else:
        found = failure(tmp_path, source, engine=engine, **limit)
    assert found.startswith("Trial 0 ")
    assert message in found
    assert "--max-" in found
    assert "game.py:" in found


@pytest.mark.parametrize("engine", ENGINES)
def test_the_depth_limit_can_be_raised(tmp_path, engine):
    path = write_model(tmp_path, "def model(n=20_000): return n and 1 + model(n - 1)")
    assert simulate(path, trials=2, max_depth=30_000, engine=engine)["value"].mean == 20_000


def test_the_time_limit_is_for_one_trial_not_the_run(tmp_path):
    path = write_model(tmp_path, "import time\ndef model(): return time.sleep(0.03) or 1")
    assert simulate(path, trials=25, threads=1, max_seconds=0.5, engine="python").trials == 25


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return sum(__import__('itertools').repeat(0))", "still running"),
        ("while True:\n  try: return model()[0]\n  except BaseException: pass", "still running"),
        ("__import__('os')._exit(3)", "status 3"),
        ("raise SystemExit", "raised SystemExit"),
        ("return input()", "EOFError"),
    ],
)
def test_nothing_that_a_model_does_hangs_the_run(tmp_path, body, message):
    source = f"def model():\n {body}\n return 1"
    assert message in failure(tmp_path, source, engine="python", max_seconds=0.2, threads=1)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("{'hand': {1, 2}}", "'hand' is a set"),
        ("[[1], [2]]", "holds a list"),
        ("math.inf", "gives inf for 'value'"),
        ("{'a': 1, 'b': math.nan}", "gives nan for 'b'"),
        ("10**400", "too large"),
        ("{1: 1, '1': 2}", "Two metrics are named '1'"),
        ("[1] if random.random() < 0.5 else 1", "a list in some trials"),
        ("[0] * 20_000", "more than 10,000 figures"),
    ],
)
@pytest.mark.parametrize("engine", ["python", "auto"])
def test_a_result_that_cannot_be_measured(tmp_path, engine, result, message):
    source = f"import math, random\ndef model(): return {result}"
    assert message in failure(tmp_path, source, engine=engine, trials=20, threads=1)


def test_what_does_not_compile_runs_in_cpython_with_one_line(tmp_path):
    source = "import zlib\ndef model():\n return zlib.crc32(b'a') > 0"
    result = simulate(write_model(tmp_path, source), trials=10)
    assert (result.engine, result["value"].mean) == ("python", 1)
    assert result.notes[0].startswith("game.py:3: ")
    assert "game.py:3: " in failure(tmp_path, source, engine="native")


OVERFLOWING = """
    import random
    def model(one_in):
        big = 3 ** (200 if random.randrange(one_in) == 0 else 2)
        return big % 7
"""


@pytest.mark.parametrize(("one_in", "engine"), [(500, "native"), (2, "python")])
def test_trials_beyond_native_code_run_in_cpython(tmp_path, one_in, engine):
    path = write_model(tmp_path, OVERFLOWING)
    result = simulate(path, one_in=one_in, trials=4000)
    assert figures(result) == figures(simulate(path, one_in=one_in, trials=4000, engine="python"))
    assert result.engine == engine
    assert "game.py:3" in result.notes[0]
    assert "needs CPython" in failure(tmp_path, OVERFLOWING, one_in=one_in, engine="native")


def test_a_miscompiled_model_is_caught_by_cpython(tmp_path, monkeypatch):
    from oddsmith.compiler import native

    compile_sampler = native.compile_sampler
    wrong = write_model(tmp_path, "def model(): return 2", "wrong.py")
    monkeypatch.setattr(
        native,
        "compile_sampler",
        lambda _, *rest: compile_sampler(load_model(wrong).function, *rest),
    )
    result = simulate(write_model(tmp_path, "def model(): return 1"), trials=100)
    assert (result.engine, result["value"].mean) == ("python", 1)
    assert "disagree" in result.notes[0]
