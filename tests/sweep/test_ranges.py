from enum import Enum
from fractions import Fraction

import numpy as np
import pytest

from oddsmith import InputError, sweep
from oddsmith.engines.load import load_model
from oddsmith.engines.models.parameters import Typed
from oddsmith.studies.grid import grid_of
from oddsmith.studies.ranges import Span, ValueList, split_varied


class Suit(Enum):
    HEARTS = 1
    SPADES = 2


def game(
    bare,
    copies=3,
    labs=0.5,
    dice=(6, 6),
    name="a",
    suit=Suit.HEARTS,
    wild=False,
    hands: list[list[int]] | None = None,
    odds=Fraction(1, 2),
):
    return copies


def varied(name, value):
    return split_varied(load_model(game), {name: value})[1].get(name)


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("copies=2..7", Span(2, 7, True)),
        ("copies=-2..2:2", ValueList((-2, 0, 2))),
        ("copies=4,5,4", ValueList((4, 5))),
        ("copies=1..3,10", ValueList((1, 2, 3, 10))),
        ("labs=0..1", Span(0.0, 1.0, False)),
        ("labs=0..0.3:0.1", ValueList((0.0, 0.1, 0.2, 0.3))),
        ("labs=10%..30%:10%", ValueList((0.1, 0.2, 0.3))),
        ("labs=1,1/2", ValueList((1.0, 0.5))),
        ("bare=1..3", Span(1, 3, True)),
        ("bare=0..1:0.5", ValueList((0.0, 0.5, 1.0))),
        ("name=2d6,3d6", ValueList(("2d6", "3d6"))),
        ("name='a,b',c", ValueList(("a,b", "c"))),
        ("suit=hearts,spades", ValueList((Suit.HEARTS, Suit.SPADES))),
        ("wild=no,yes", ValueList((False, True))),
        ("dice=[6,6],[8,4]", ValueList(((6, 6), (8, 4)))),
        ("odds=0..1/3:1/3", ValueList((Fraction(0), Fraction(1, 3)))),
        ("cards.Strike.damage=1..5", Span(1, 5, True)),
        ("cards.Strike.roll=1d6,1d8", ValueList(("1d6", "1d8"))),
        ("copies=4", None),
        ("dice=6,8,10", None),
        ("dice=[6,8]", None),
        ("hands=[1,2],[3,4]", None),
    ],
)
def test_typed_ranges(word, expected):
    name, text = word.split("=")
    assert repr(varied(name, Typed(text))) == repr(expected)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("copies", [4, 5], ValueList((4, 5))),
        ("copies", range(2, 8), ValueList(range(2, 8))),
        ("copies", "2..7", Span(2, 7, True)),
        ("labs", np.linspace(0, 1, 3), ValueList((0.0, 0.5, 1.0))),
        ("dice", [(6, 6), (8, 4)], ValueList(((6, 6), (8, 4)))),
        ("dice", [6, 8], None),
        ("hands", [[1, 2], [3]], None),
        ("name", "a,b", None),
    ],
)
def test_python_ranges(name, value, expected):
    assert repr(varied(name, value)) == repr(expected)


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("copies=7..2", "backwards"),
        ("copies=2..", "Write a range as"),
        ("copies=0..1:0.5", "whole number"),
        ("labs=0..1:0", "above 0"),
        ("labs=0..1:1e-9", "1,000,000,001 values"),
        ("suit=hearts,cups", "one of HEARTS, SPADES"),
    ],
)
def test_bad_ranges(word, message):
    name, text = word.split("=")
    with pytest.raises(InputError, match=message):
        varied(name, Typed(text))


def test_a_span_with_no_step():
    axes = grid_of({"share": Span(0.0, 1.0, False), "cost": Span(1.0, 3.0, False)}, 1).axes
    assert axes == {"share": [each / 10 for each in range(11)], "cost": [1.0, 2.0, 3.0]}


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"bare": "1..1000", "copies": "1..1000"}, "1,000,000 points"),
        ({"bare": "1..1e30"}, f"{10**30:,} points"),
        ({"bare": "1..1000", "trials": 10**9}, "1,000,000,000,000 trials"),
    ],
)
def test_a_grid_too_large_is_refused_with_its_size(options, size):
    with pytest.raises(InputError, match=size):
        sweep(game, **options)
