import pytest

from oddsmith import InputError, endings, simulate, sweep
from oddsmith.endings import (
    Ending,
    Referee,
    dominance,
    elimination,
    exhausted_moves,
    finish_round,
    fixed_turns,
    race,
    secondary,
    variable_turns,
)
from oddsmith.engines.load import load_model
from oddsmith.engines.models.parameters import Typed, bind_arguments
from oddsmith.studies.ranges import split_varied

SHORT = endings.fixed_turns(2)


def count_up(ending=SHORT, other: Ending | None = None):
    referee, score = Referee(ending), 1
    while not (end := referee.after_round([score])):
        score += 1
    return {"score": score, "ending": end.ending}


def read(text, name="ending"):
    return bind_arguments(load_model(count_up), {name: Typed(text)})[name]


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        (" race(30)|fixed_turns(turns=12) ", race(30) | fixed_turns(12)),
        ("endings.race(1) & (elimination | SHORT)", race(1) & (elimination() | SHORT)),
        ("finish_round(race(2.5) | dominance(60%))", finish_round(race(2.5) | dominance(0.6))),
        ("variable_turns(8, 1/6)", variable_turns(8, 1 / 6)),
        (
            "secondary(piles) | secondary('50%, or so')",
            secondary("piles") | secondary("50%, or so"),
        ),
        ("exhausted_moves(next)", exhausted_moves("next")),
    ],
)
def test_text_is_read_and_so_is_its_label(text, ending):
    assert read(text) == read(repr(ending)) == read(text, "other") == ending


def test_an_optional_ending():
    assert read("none", "other") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rase(30)", "Did you mean 'race'"),
        ("race", r"Write it as race\(goal\)"),
        ("race(-1)", "above 0"),
        ("race(1/0)", "Write it as in"),
        ("race(30", "Write it as in"),
        ("race(1) or race(2)", "Combine endings with"),
        ("race(1), race(2)", "compare them with sweep"),
        ("finish_round(3)", "Write it as in"),
        ("print(1)", "no ending 'print'"),
        ("race(len('abc'))", "Write it as in"),
        ("race(1).__class__", "Write it as in"),
        ("&".join(["(race(1)|race(2))"] * 40), "at most 64 ways"),
        ("race(1)|" * 1000, "longer than"),
    ],
    ids=lambda each: each[:20],
)
def test_bad_text(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (Typed("race(3), variable_turns(1, 0.5)"), [race(3), variable_turns(1, 0.5)]),
        ("race(10..30:10) | SHORT", [race(goal) | SHORT for goal in (10, 20, 30)]),
        ("dominance(50%..60%:10%)", [dominance(0.5), dominance(0.6)]),
        (["race(1..2)", SHORT, "fixed_turns(2)"], [race(1), race(2), SHORT]),
    ],
)
def test_several_endings(given, expected):
    assert (
        list(split_varied(load_model(count_up), {"ending": given})[1]["ending"].items) == expected
    )


def test_one_ending_as_text_from_python():
    result = simulate(count_up, ending="race(5) | fixed_turns(7)", trials=3, engine="python")
    assert result["score"].mean == 5
    assert "ending=race(5) | fixed_turns(7)" in repr(result)


def test_a_sweep_labels_and_saves_each_ending():
    def swept(*each):
        return sweep(count_up, ending=list(each), trials=3, engine="python", threads=1)

    rows = swept("race(5)", race(9) | fixed_turns(7)).to_json()["rows"]
    assert [row["params"] for row in rows] == [
        {"ending": "race(5)"},
        {"ending": "race(9) | fixed_turns(7)"},
    ]
    assert [row["metrics"]["ending"]["distribution"] for row in rows] == [
        [["race", 1.0]],
        [["fixed_turns", 1.0]],
    ]
    again = swept(race(5), "race(6) | fixed_turns(7)")
    assert again.reused == 1
    assert [row.metrics["score"].mean for row in again.rows] == [5, 6]
