"""Rolls as people type them, against every way that the dice can fall."""

import re
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

from oddsmith import InputError, dice, roll
from oddsmith.rules.rolling import table_of


def every_way(sides, result):
    ways = list(product(*(range(1, each + 1) for each in sides)))
    return {value: count / len(ways) for value, count in Counter(map(result, ways)).items()}


def best_three(shown):
    return sum(shown) - min(shown)


@pytest.mark.parametrize(
    ("text", "sides", "result"),
    [
        ("[highest 3 of 4d6]+2", [6] * 4, lambda d: best_three(d) + 2),
        ('output [lowest 1 of 2d20] named "low"', [20, 20], min),
        ("output [middle 1 of 3d6]", [6] * 3, lambda d: sorted(d)[1]),
        ("output 2@3d6", [6] * 3, lambda d: sorted(d)[1]),
        ("[highest of d4 and [absolute d6-4]]", [4, 6], lambda d: max(d[0], abs(d[1] - 4))),
        ("output [count {1, 5..6} in 3d6]", [6] * 3, lambda d: sum(n in (1, 5, 6) for n in d)),
        (
            "output [explode d4]",
            [4] * 3,
            lambda d: d[0] + (d[0] == 4) * (d[1] + (d[1] == 4) * d[2]),
        ),
        ("output 2d6>5", [6, 6], lambda d: int(sum(d) > 5)),
        ("4d6-L", [6] * 4, best_three),
        ("4d6 drop lowest", [6] * 4, best_three),
        ("4d6, keep the best three + 1", [6] * 4, lambda d: best_three(d) + 1),
        ("2W6+1", [6, 6], lambda d: sum(d) + 1),
        ("1d20 adv", [20, 20], max),
        ("1d20+1d4 with disadvantage", [20, 20, 4], lambda d: min(d[:2]) + d[2]),
        ("2d6 fire + 1d8 slashing", [6, 6, 8], sum),
        ("/gmroll 1d20+5 to hit the orc", [20], lambda d: d[0] + 5),
        ("d4 reroll 1s once", [4, 4], lambda d: d[d[0] == 1]),
        ("3d6 cs>=5 hits", [6] * 3, lambda d: sum(n >= 5 for n in d)),
        ("[[1d4+1]] to hit", [4], lambda d: d[0] + 1),
        ("2d6 kh [keep lowest]", [6, 6], max),
    ],
)
def test_a_roll_is_read_as_its_writer_means_it(text, sides, result):
    table = table_of(text)
    assert dict(zip(table.values, table.chances)) == pytest.approx(every_way(sides, result))


@pytest.mark.parametrize(("ending", "result"), [("", sum), ("kh2", lambda d: sum(sorted(d)[-2:]))])
def test_foundrys_limit_on_explosions_holds_for_the_whole_pool(ending, result):
    def thrown(stream):
        size = 3
        for at, face in enumerate(stream):
            size += at < size < 5 and face >= 3
        return result(stream[:size])

    text = f"3d4x2>=3{ending}"
    assert dict(dice(text)[text].distribution) == pytest.approx(every_way([4] * 5, thrown))


@pytest.mark.parametrize(
    ("text", "means"),
    [
        ("d66", [Fraction(77, 2), Fraction(67, 2)]),
        ("1d20cs>19+5", [15.5, 5.05]),
        ("2d6>=7", [7 / 12, 0]),
    ],
)
def test_an_ambiguous_roll_gets_the_text_of_each_reading(text, means):
    with pytest.raises(ValueError, match="write") as caught:
        roll(text)
    offered = re.findall(r"(?:write|sign:) (.+?)\.(?:\s|$)", str(caught.value))
    tables = map(table_of, offered)
    assert [sum(v * p for v, p in zip(t.values, t.chances)) for t in tables] == pytest.approx(means)
    guessed = dice(text)
    assert guessed[text].mean == pytest.approx(means[0])
    assert guessed.notes


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("1d20+[STR]+2", "stands where a number"),
        ("[sort 4d6]+2", "stands where a number"),
        ("2d6 halved", "2d6 [halved]"),
        ("2d6 reroll 1s", "2d6ro1"),
        ("d20+5 vs AC 15", "d20+5 >= 15"),
        ("2d6 adv", "{2d6,2d6}kh1"),
        ("output d6/2", "floor(d6/2)"),
        ("4d6rr2<3", "rr<3"),
    ],
)
def test_what_is_not_read_is_never_passed_over(text, advice):
    with pytest.raises(InputError, match=re.escape(advice)):
        dice(text)


def test_every_comparison_is_in_the_sentence():
    told = " ".join(repr(dice("d4 >= 2", "d4 >= 3", "d6 >= 6")).split())
    assert all(f"is true {share} of" in told for share in ("75%", "50%", "16.67%"))
