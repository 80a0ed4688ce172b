"""One branch or term for each card of a large set."""

import pytest
from agreement import assert_engines_agree
from pacing import slow_after
from solving import solved

from oddsmith.engines.load import load_model


def _branches(count):
    middle = "".join(f"    elif card == {n}:\n        cost = {n % 5}\n" for n in range(1, count))
    return f"    if card in {{0}}:\n        cost = 0\n{middle}    return cost\n"


def _joined(count, term, between, last=""):
    return f"    return {between.join(term.format(n, n % 5) for n in range(count))}{last}\n"


CHAINS = {
    "elif": _branches,
    "sum": lambda count: _joined(count, "(card == {}) * {}", " + "),
    "or": lambda count: _joined(count, "card == {} and {}", " or ", " or 0"),
    "conditional": lambda count: _joined(count, "{1} if card == {0} else", " ", " 0"),
}


@pytest.mark.usefixtures("quick_builds")
@pytest.mark.parametrize(
    ("chain", "count"), slow_after(1, [("elif", 200), *((name, 1000) for name in CHAINS)])
)
def test_a_long_chain_runs_and_is_solved(tmp_path, chain, count):
    path = tmp_path / "costs.py"
    start = f"import random\ndef cost():\n    card = random.randrange({count})\n"
    path.write_text(start + CHAINS[chain](count))
    assert_engines_agree(load_model(str(path)).function, trials=30)
    assert solved(str(path)).metrics["value"].mean == pytest.approx(2)
