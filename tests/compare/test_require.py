"""`require`: a verdict in the text, the JSON and the exit status."""

import json

import pytest
from compare import editions
from manual.reader import run_command

from oddsmith import InputError, compare, playtest, simulate

pytestmark = pytest.mark.usefixtures("quick_builds")


def verdicts(model, *bounds, **options):
    found = simulate(model, require=bounds, trials=2000, **options).to_json()["requirements"]
    return [(each["met"], each["sure"]) for each in found]


def test_each_kind_of_bound_and_figure():
    bounds = {"hit=45%..55%": True, "gold>=8": False, "loot[gem]<=0.25": True, "rolls[1]<=3": False}
    bounds |= {"winner[draw]=10%..1/4": True, "winner[5]>=1%": False, "winner[7]<=1%": True}
    assert verdicts(editions.raid, *bounds) == [(met, True) for met in bounds.values()]
    assert verdicts(editions.slow_career, "day(level>=3)=5..7", "level(day=8)>=5") == [
        (True, True),
        (False, True),
    ]
    assert verdicts(editions.raid, "prize>=1", need=7) == [(False, True)]  # It never applies.


def test_an_interval_that_crosses_the_bound_is_owned_up_to():
    rate = simulate(editions.raid, trials=2000)["hit"].mean
    for bound, is_met in ((rate - 0.001, True), (rate + 0.001, False)):
        result = simulate(editions.raid, trials=2000, require={"hit": (bound, None)})
        assert result.passed == is_met and not result.to_json()["requirements"][0]["sure"]
        assert "a larger sample may reverse this" in repr(result)


@pytest.mark.parametrize(
    ("bound", "message"),
    [
        ("hit>0.5", "Write >= or <=: --require"),
        ("hits>=0.5", "Did you mean 'hit'"),
        ("hit=45..55", "is a chance"),
        ("loot[gems]<=0.1", "never came up"),
        ("winner=0.4..0.6", r"winner\[0\]"),
        ("rolls>=2", "is a list"),
    ],
)
def test_a_bound_that_could_pass_by_mistake_is_refused(bound, message):
    with pytest.raises(InputError, match=message):
        simulate(editions.raid, trials=200, require=bound)


def test_compare_judges_the_new_version():
    versions = editions.raid_before, editions.raid_after
    assert compare(*versions, exact=True, require="hit=2/3").passed
    assert not compare(*versions, trials=2000, require="hit=45%..55%").passed


@pytest.mark.parametrize(
    "command", ["run", "playtest", pytest.param("compare", marks=pytest.mark.slow)]
)
def test_a_miss_gives_status_1(command):
    model = [f"{editions.__file__}:even_teams"] * (1 + (command == "compare"))
    words = [
        "oddsmith",
        command,
        *model,
        "--games" if command == "playtest" else "--trials",
        "2000",
    ]
    status, printed = run_command([*words, "--require", "winners[0]=40%..50%"])
    assert status == 0 and "Met: winners[0] must be from 40% to 50%" in printed
    status, printed = run_command([*words, "--require", "winners[1]>=60%", "--json"])
    assert status == 1 and json.loads(printed.splitlines()[0])["passed"] is False


@pytest.mark.slow
def test_a_playtest_judges_each_setting():
    bounds = ["winner[0]=45%..55%", "gold(day=2)<=2.6"]
    result = playtest(editions.logged_duel, edge=[0.5, 0.3], games=4000, require=bounds)
    assert [each["met"] for each in result.to_json()["requirements"]] == [True, True, False, False]
    assert "Missed with edge=0.3: winner[0]" in repr(result) and result.rows[0].passed
