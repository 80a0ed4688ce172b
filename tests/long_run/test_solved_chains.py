from fractions import Fraction

import pytest
from long_run import carrying
from pacing import slow_after
from scripts import write_model

from oddsmith import ModelError, simulate, solve, sweep
from oddsmith.engines.metrics.intervals import Z

# Each has its carried state in `s`. The rate is the long run's mean of what is returned.
WHOLE = {
    "two classes, one of them periodic": (
        """
        if s == 0: s = 1 if random.randrange(4) else 3
        elif s < 3: s = 3 - s
        return s
        """,
        Fraction(3, 4) * Fraction(3, 2) + Fraction(1, 4) * 3,
    ),
    "an inner loop that is counted": (
        """
        s, rolls = 1 - s, 1
        while random.randrange(2 + 4 * s): rolls += 1
        return rolls
        """,
        Fraction(4),
    ),
    "a count that is both returned and carried": (
        """
        s = s + 1 if s < 3 and random.randrange(2) else 0
        return s
        """,
        Fraction(11, 15),
    ),
    "a start that is seldom seen again": (
        """
        s += -1 if random.randrange(120) < s else 1
        return s
        """,
        Fraction(60),
    ),
    "a helper that is summarised": (
        """
        s = (s + two_dice()) % 5
        return s == 0
        """,
        Fraction(1, 5),
    ),
    "no state at all": ("return two_dice()", Fraction(7)),
}
ENDLESS = {
    "a streak": ("s = s + 1 if random.randrange(2) else 0\nreturn s", 1),
    "a streak that can stall": ("s = random.choice([0, s, s + 1])\nreturn s", 1),
    "a queue": ("s = max(0, s + random.choice([-1, -1, 1]))\nreturn s", 1),
    "an inner loop whose count is read": (
        "rolls = 1\nwhile random.randrange(2): rolls += 1\ns = (s + rolls) % 2\nreturn s * rolls",
        1,
    ),
    "a log": (
        "log = [s]\nwhile random.randrange(2): log.append(1)\ns = 1 - s\nreturn sum(log)",
        1.5,
    ),
}


def written(folder, body):
    lines = [line.removeprefix(" " * 8) for line in body.strip("\n").splitlines()]
    head = "import random\nfrom oddsmith import choose\ns = 0\n"
    dice = "def two_dice(): return random.randint(1, 6) + random.randint(1, 6)\n"
    return write_model(folder, head + dice + "\n    ".join(["def model():", "global s", *lines]))


def test_pity():
    found = solve(carrying.pity, keep_state=True, fractions=True)
    truth = Fraction(1, 50) / (1 - Fraction(49, 50) ** 10)
    assert Fraction(found["value"].fraction) == truth
    assert abs(Fraction(found["value"].mean) - truth) <= found.error_bound < 1e-12
    assert not found.notes and "long run" in repr(found)


@pytest.mark.parametrize("case", slow_after(2, WHOLE))
def test_finite_state(tmp_path, case):
    body, truth = WHOLE[case]
    found = solve(written(tmp_path, body), keep_state=True, fractions=True)
    assert abs(Fraction(found["value"].mean) - truth) <= found.error_bound < 1e-9
    assert Fraction(found["value"].fraction) == truth
    assert any("one of 2 ways" in note for note in found.notes) == ("two classes" in case)


@pytest.mark.parametrize("case", slow_after(1, ENDLESS))
def test_endless_state_with_a_thin_tail(tmp_path, case):
    body, truth = ENDLESS[case]
    found = solve(written(tmp_path, body), keep_state=True)
    assert abs(found["value"].mean - truth) <= found.error_bound < 1e-9


@pytest.mark.slow
def test_a_rare_way_out_is_taken_in_the_end(tmp_path):
    body = """
        if s < 0 or random.random() < 1e-16 * (s == 0): s = -1
        else: s = s + 1 if random.randrange(2) else 0
        return s < 0
    """
    found = solve(written(tmp_path, body), keep_state=True)
    assert abs(found["value"].mean - 1) <= found.error_bound < 1e-9


@pytest.mark.slow
def test_a_shoe():
    found = solve(carrying.pairs, keep_state=True)
    assert abs(found["pair"].mean - 3 / 15) <= found.error_bound < 1e-9


@pytest.mark.slow
def test_the_engines_agree_on_a_shoe_that_is_cut_short_by_its_cards(tmp_path):
    source = """
        import random
        shoe = []
        def model():
            if len(shoe) < 5:
                shoe[:] = [1, 1, 1, 2, 2, 2, 5, 5, 5]
                random.shuffle(shoe)
            hand = [shoe.pop()]
            while sum(hand) < 4:
                hand.append(shoe.pop())
            return {"total": sum(hand), "left": len(shoe)}
    """
    path = write_model(tmp_path, source)
    solved, sampled = solve(path, keep_state=True), simulate(path, keep_state=True)
    for name in solved:
        low, high = sampled[name].ci95
        assert abs(solved[name].mean - sampled[name].mean) < 4 * (high - low) / (2 * Z)


@pytest.mark.parametrize(
    ("body", "cause"),
    slow_after(
        1,
        [
            ("s = choose([0, 1])\nreturn s", "choices"),
            ("s += random.randrange(2)\nreturn s", r"its state large: s \("),
            ("s += random.choice([-1, 1])\nreturn s > 0", "must be finite"),
            ("s += random.random() < 1e-16\nreturn s", "must be finite"),
            ("s += 1\nwhile s == 3: random.randrange(2)\nreturn s", "may never end"),
        ],
    ),
)
def test_refusals(tmp_path, body, cause):
    with pytest.raises(ModelError, match=rf"(?s){cause}.*simulate\(.*keep_state=True\)"):
        solve(written(tmp_path, body), keep_state=True)


def test_an_exact_sweep():
    found = sweep(carrying.weather, starts=[0.01, 0.03], exact=True, keep_state=True)
    assert [row.metrics["rain"].mean for row in found.rows] == pytest.approx([0.25, 0.5])


@pytest.mark.parametrize(("model", "name"), [(carrying.pity, "misses"), (carrying.pairs, "shoe")])
def test_solve_warns_of_state_that_is_reset(model, name):
    (note,) = solve(model).notes
    assert note.startswith("Warning:") and f": {name}." in note and "--keep-state" in note


def test_a_list_that_is_only_like_a_changed_one_gets_no_warning(tmp_path):
    source = """
        import random
        START = [1, 2, 3]
        def model():
            cards = START if random.randrange(2) else [4]
            if cards is not START:
                cards.append(5)
            return len(cards)
    """
    assert not solve(write_model(tmp_path, source)).notes
