from enum import Enum
from typing import Literal

import pytest

from oddsmith import InputError
from oddsmith.engines.load import load_model
from oddsmith.engines.models.parameters import bind_arguments, bind_defines, split_assignments


class Race(Enum):
    ELF = 1
    ORC = 2


def greedy():
    return 1


def timid():
    return 0


def rules(
    armies=3,
    chance=0.5,
    hard=False,
    name="7",
    race=Race.ELF,
    dice=(6, 6),
    strategy=greedy,
    anything=None,
    limit: int | None = 5,
    rate: "float" = 1,
    mode: Literal["duel", "team"] = "duel",
    cards: list[str] | None = None,
):
    return armies


def bound(*words):
    return bind_arguments(load_model(rules), split_assignments(words))


@pytest.mark.parametrize(
    ("word", "value"),
    [
        ("armies=-12", -12),
        ("armies=1e6", 1_000_000),
        ("armies=9007199254740993", 2**53 + 1),
        ("chance=1", 1.0),
        ("chance=7%", 0.07),
        ("chance=1/8", 0.125),
        ("hard=Yes", True),
        ("hard=false", False),
        ("name=007", "007"),
        ("name=a=b", "a=b"),
        ("race=orc", Race.ORC),
        ("dice=4,8,12", (4, 8, 12)),
        ("dice=[20]", (20,)),
        ("strategy=timid", timid),
        ("anything=2.5", 2.5),
        ("anything=sword", "sword"),
        ("limit=none", None),
        ("rate=0.25", 0.25),
        ("mode=team", "team"),
        ("cards=ace,2", ["ace", "2"]),
    ],
)
def test_a_value_is_read_by_its_parameters_type(word, value):
    found = bound(word)[word.partition("=")[0]]
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["army=3"], "Did you mean 'armies'"),
        (["armies=2.5"], "whole number"),
        (["armies=1e999999999"], "whole number"),
        (["armies=inf"], "whole number"),
        (["chance=nan"], "a number"),
        (["chance=0,5"], "a number"),
        (["hard=maybe"], "true or false"),
        (["race=troll"], "one of ELF, ORC"),
        (["mode=solo"], "one of duel, team"),
        (["strategy=bold"], "name of a function"),
        (["armies"], "name=value"),
        (["armies=1", "armies=2"], "twice"),
    ],
)
def test_a_bad_value_says_what_is_expected(words, message):
    with pytest.raises(InputError, match=message):
        bound(*words)


def test_a_parameter_with_no_default_must_be_given():
    with pytest.raises(InputError, match="needs a value for sides"):
        bind_arguments(load_model(lambda sides: sides), {})


def test_a_define_sees_the_result_and_the_models_names():
    defines = bind_defines(load_model(rules), {"x": "sum(r > greedy() for r in result)"})
    assert defines["x"]([1, 2, 3]) == 2


@pytest.mark.parametrize(
    ("expression", "message"), [("result >", "not a Python expression"), ("hp > 0", r"result\['hp")]
)
def test_a_bad_define_is_refused_before_any_trial(expression, message):
    with pytest.raises(InputError, match=message):
        bind_defines(load_model(rules), {"x": expression})
