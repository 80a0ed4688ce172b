"""How often phase finds a transition in a smooth curve. Add -s to see the counts."""

import math
from itertools import product
from pathlib import Path

import pytest

from oddsmith import phase

pytestmark = pytest.mark.slow

CURVES = Path(__file__).parent / "smooth_curves.py"
SMOOTH = ("slope", "s_curve", "drifting", "hill", "score")
# The sizes, and how soon and how fast a curve settles.
APPROACHES = [
    ([3, 6, 12], {"lag": 2.0, "power": 1.0}),
    ([3, 6, 12], {"lag": 2.0, "power": 0.5}),
    ([4, 8, 16], {"lag": 2.0, "power": 2.0}),
    ([4, 16, 64], {"lag": 3.0, "power": 1.0}),
]
CENTRES = (0.42, 0.55)
RATE = 0.05


def searches(curves):
    for seed, (curve, (sizes, params), centre) in enumerate(product(curves, APPROACHES, CENTRES)):
        options = {"size": {"n": sizes}, "trials": 500, "seed": 100 + seed, "threads": 1}
        found = phase(f"{CURVES}:{curve}", params, x="0..1", centre=centre, **options)
        yield (curve, sizes, params, centre), found.critical


def at_most(rate, count):
    return rate * count + 3 * math.sqrt(count * rate * (1 - rate))


def test_smooth_curves_have_no_transition():
    results = list(searches(SMOOTH))
    wrong = [(case, critical) for case, critical in results if critical]
    print(f"Of {len(results)} smooth curves: {len(wrong)} with a transition", *wrong, sep="\n")
    assert len(wrong) <= at_most(RATE, len(results))


def test_a_curve_that_sharpens_has_one():
    held = [
        len(critical) == 1 and abs(critical[0].params["x"] - centre) <= critical[0].error
        for (*_, centre), critical in searches(["sharpening"])
    ]
    print(f"Of {len(held)} transitions: {sum(held)} found, within the stated error")
    assert held.count(False) <= at_most(RATE, len(held))
