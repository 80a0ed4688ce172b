"""Where a result is not what plain Python gives, a warning names the line."""

import math
import sys
import textwrap

import pytest
from scripts import ENGINES, MODELS, write_model

from oddsmith import simulate, solve, sweep
from oddsmith.engines.differences.seeds import lines_that_repeat_a_seed
from oddsmith.engines.differences.set_order import hangs_on_order
from oddsmith.engines.differences.syntax import SourceTree

pytestmark = pytest.mark.usefixtures("quick_builds")

MISLEADING = MODELS / "misleading.py"


def warnings(result):
    return [note for note in result.notes if note.startswith("Warning")]


def line_of(path, text):
    [line] = [at for at, each in enumerate(path.read_text().splitlines(), 1) if text in each]
    return line


def model_with(tmp_path, body, top=""):
    head = "import copy, itertools, random\nimport numpy as np\n" + textwrap.dedent(top)
    source = f"{head}\ndef model():\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
    (path := tmp_path / "game.py").write_text(source)
    return path


@pytest.mark.parametrize("engine", ["auto", "python"])
@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("takes_turns_to_start", "next(GAME_NUMBER)", "iterator"),
        ("copied_generator", "deepcopy(dice)", "copy of a random generator"),
        ("any_of_a_set", ".pop()", "order of a set"),
    ],
)
def test_the_misleading_models(name, text, cause, engine):
    [warning] = warnings(simulate(f"{MISLEADING}:{name}", trials=100, engine=engine))
    assert f"misleading.py:{line_of(MISLEADING, text)}:" in warning
    assert cause in warning


def test_an_iterator_that_is_carried_over_agrees_with_python():
    result = simulate(f"{MISLEADING}:takes_turns_to_start", trials=4000, keep_state=True)
    assert result["value"].mean == pytest.approx(0.5, abs=0.02)
    assert not warnings(result)


def test_solve_and_sweep_warn_too(tmp_path):
    source = """
        import random
        def model(sides=4):
            return {random.randint(1, sides) for _ in range(2)}.pop()
    """
    model = write_model(tmp_path, source)
    for result in (solve(model), sweep(model, {"sides": [3, 4]}, trials=100)):
        [warning] = warnings(result)
        assert "game.py:3:" in warning


LAZY = "cannot be restarted"
COPY, TWICE = "copy of a random", "used twice"
GENERATORS = [
    (
        "def unused():\n    return random.Random(1).random() - random.Random(1).random()",
        "return random.Random(42).random()  # here",
        "same draws in every call",
    ),
    ("TURN = itertools.cycle([0, 1])", "return next(TURN)  # here", "starts it again"),
    ("KEYS = iter({1: 2})", "return next(KEYS)  # here", "starts it again"),
    ("SIZES = map(abs, itertools.count())", "return next(SIZES)  # here", LAZY),
    ("SIZES = (x for x in itertools.count())", "return next(SIZES)  # here", LAZY),
    ("", "a = np.random.default_rng()\nreturn copy.deepcopy(a).random()  # here", COPY),
    ("", "a = random.Random()\nreturn copy.copy(a).random()  # here", COPY),
    ("", "a = random.Random()\na.setstate(a.getstate())  # here\nreturn a.random()", COPY),
    ("A = random.Random()\nB = copy.deepcopy(A)  # here", "return A.random() - B.random()", COPY),
    (
        "class Game:\n    def __init__(self):\n        self.dice = random.Random()",
        "return copy.deepcopy(Game()).dice.random()  # here",
        COPY,
    ),
    ("A = random.Random(5)\nB = random.Random(5)  # here", "return A.random() - B.random()", TWICE),
    (
        "def play(bonus, seed):\n    return random.Random(seed).random() + bonus",
        "luck = random.randrange(99)\na = play(0, luck)\nreturn play(1, luck) - a  # here",
        TWICE,
    ),
]


@pytest.mark.parametrize("engine", ["auto", "python"])
@pytest.mark.parametrize(("top", "body", "cause"), GENERATORS)
def test_iterators_and_generators(tmp_path, top, body, cause, engine):
    path = model_with(tmp_path, body, top)
    [warning] = warnings(simulate(f"{path}:model", trials=20, engine=engine))
    assert f"game.py:{line_of(path, '# here')}:" in warning
    assert cause in warning


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("DICE = Loaded()", "return DICE.uniform(0, 1)"),
        ("draw = Loaded().uniform", "return draw(0, 1)"),
        ("", "return Loaded().uniform(0, 1)"),
    ],
)
def test_a_subclass_of_random_draws_as_in_python(tmp_path, top, body):
    loaded = "class Loaded(random.Random):\n def random(self): return super().random() ** 2\n"
    result = simulate(f"{model_with(tmp_path, body, loaded + top)}:model", trials=2000)
    assert abs(result["value"].mean - 1 / 3) < 4 * math.sqrt(4 / 45 / 2000)


def tree_of(tmp_path, body):
    return SourceTree(str(model_with(tmp_path, body)))


@pytest.mark.parametrize(
    ("body", "repeats"),
    [
        ("random.seed(1); np.random.seed(1)", False),
        ("a, b = random.Random(1), random.Random(2)", False),
        ("a, b = random.Random(None), random.Random(None)", False),
        ("for i in range(9): random.seed(i)", False),
        ("hands = [random.Random(random.random()) for _ in range(2)]", False),
        ("hands = [random.Random(luck) for _ in range(2)]", True),
        ("a, b = np.random.default_rng(luck), np.random.default_rng(seed=luck)", True),
        ("random.seed(luck); first = play(); random.seed(luck)", True),
    ],
)
def test_which_seeds_repeat(tmp_path, body, repeats):
    assert lines_that_repeat_a_seed(tree_of(tmp_path, body), "model") == [5] * repeats


# Each reads the set `s` on its first line.
READS = [
    "return s.pop()",
    "return next(iter(s))",
    "return list(s)[0]",
    "return [x * 2 for x in s][:2]",
    "a, b, *c = s\nreturn a",
    "return max(s, key=lambda x: x % 2)",
    "return sum(i * x for i, x in enumerate(s))",
    "xs = list(s)\nreturn xs.pop()",
    "for x in s:\n    if x > 1:\n        return x",
    "for x in s:\n    if x > 1:\n        break\nreturn x",
    "for x in s:\n    last = x\nreturn last",
    "for x in s:\n    if t < 3:\n        t += x\nreturn t",
    "for x in s:\n    out.append(x)\nreturn out[0]",
    "return sum(s) + max(s) + len(list(s))",
    "return sorted(s)[0]",
    "return [x * 2 for x in sorted(s)][0]",
    "return any(x > 3 for x in s)",
    "return sum([x * 2 for x in s if x > 1])",
    "return 3 in list(s)",
    "xs = list(s)\nxs.sort()\nreturn xs[0]",
    "for x in s:\n    half = x // 2\n    t += half\nreturn t",
    "for x in s:\n    t = max(t, x)\nreturn t",
    "for x in s:\n    if x > 3:\n        return True\nreturn False",
    "for x in s:\n    if x > 3:\n        t = 1\n        break\nreturn t",
    "for x in s:\n    out.append(x)\nreturn sum(out)",
]


@pytest.mark.parametrize("body", READS)
def test_a_read_of_a_set_is_flagged_if_reversing_it_changes_the_result(tmp_path, body):
    scope = {}
    exec(f"def read(s, t, out):\n{textwrap.indent(body, '    ')}", scope)
    differs = scope["read"]([1, 2, 3, 4], 0, []) != scope["read"]([4, 3, 2, 1], 0, [])
    assert hangs_on_order(tree_of(tmp_path, body), 5) == differs


@pytest.mark.parametrize("engine", ENGINES)
def test_fair_draws_and_flood_fills_get_no_warning(tmp_path, engine):
    body = """
        cards = list({1, 2, random.randint(1, 6)})
        random.shuffle(cards)
        seen, edge = set(), {random.choice(list({0, 1}))}
        while edge:
            seen.add(cell := edge.pop())
            edge |= {cell + 1, 3} - seen - {5}
        return cards[0] + len(seen)
    """
    assert not warnings(simulate(f"{model_with(tmp_path, body)}:model", trials=20, engine=engine))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_helper_that_the_function_imports_is_read_again(tmp_path, monkeypatch, engine):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    source = """
        def model(extra=0):
            import late_helper
            return late_helper.bonus() + extra
    """
    model = write_model(tmp_path, source)
    for bonus in (1, 2):
        (tmp_path / "late_helper.py").write_text(f"def bonus():\n    return {bonus}\n")
        assert simulate(model, trials=10, engine=engine)["value"].mean == bonus
        swept = sweep(model, {"extra": [0, 1]}, trials=10, engine=engine)
        assert swept.to_json()["rows"][0]["metrics"]["value"]["mean"] == bonus
