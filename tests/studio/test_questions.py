"""What the model's page asks, and how it words the answers."""

import json
import re
import shlex
from html import unescape

import altair as alt
import pytest
from typer.testing import CliRunner

from oddsmith.analyses import analysis_named
from oddsmith.catalogue.outline import Parameter, outline_of
from oddsmith.cli.main import command_line
from oddsmith.commands import command_text
from oddsmith.engines.metrics.results import Metric, Series
from oddsmith.errors import InputError
from oddsmith.report.metrics.comparison import change_text, comparison_chart
from oddsmith.report.metrics.tiles import MetricsSummary, details_html, tiles_html
from oddsmith.studio.folder import Folder
from oddsmith.studio.model.query import Query, read_settings, read_typed, split_words
from oddsmith.studio.tracks import track_around

GAME = """
import enum, random
from typing import Literal

class Race(enum.Enum):
    ORC = 1
    ELF = 2

def attack(bonus=2, name="Axe"):
    return {"hit": random.randint(1, 6) + bonus > 5, "weapon": name}

def hero(life, luck: float = 1, hard=False, race=Race.ELF, side: Literal["a", "b"] = "a",
         dice=(4, 6), cap: int | None = None, plan=attack):
    return 1

def careful(decision):
    return decision.options[0]
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "my game.py").write_text(GAME)
    monkeypatch.chdir(tmp_path)
    return Folder(tmp_path)


@pytest.mark.parametrize(
    "typed",
    [
        """run 'name=$(Big "Axe")' --trials 1e3 --seed=5 --define "miss=not result['hit']" """,
        "solve bonus = 3 --fractions --seed 5",
        "sweep bonus=0..2 --trials 500 --higher hit --fresh",
        "tune bonus=0..5 --target hit=0.5 --exact",
    ],
)
def test_the_command_that_is_shown_repeats_the_answer(folder, typed):
    command, *words = split_words(typed)
    options = analysis_named("run").options | analysis_named(command).options
    question = Query("run", "my game.py:attack").but(command, *read_typed(words, options))
    shown = shlex.split(command_text(question.words()))
    printed = json.loads(CliRunner().invoke(command_line(), [*shown, "--json"]).stdout)
    answer = json.loads(json.dumps(question.ask().to_json()))
    assert printed | {"seconds": 0} == answer | {"seconds": 0}


def test_a_bots_file_must_be_in_the_folder(folder):
    def seated(bots):
        return Query("run", "sub/game.py:game", {}, {"bots": [bots]}).within(folder)

    assert seated("random,bots.py:careful(limits=[1,2])")
    for bots in ("../bots.py:careful", f"search,{folder.root.parent}/bots.py:careful"):
        with pytest.raises(InputError, match="outside the studio's folder"):
            seated(bots)


def test_other_settings_cannot_write_a_file_or_reach_a_cluster():
    for words in (["--report", "x.html"], ["--cluster=tcp://127.0.0.1:1"]):
        with pytest.raises(InputError, match="cannot be given here"):
            read_settings(" ".join(words))


def test_each_kind_of_parameter_gets_its_control(folder):
    outline = outline_of("my game.py:hero")
    assert outline.bots == ("careful",)
    assert outline.parameters == (
        Parameter("life", "unknown", None),
        Parameter("luck", "number", "1"),
        Parameter("hard", "switch", "false"),
        Parameter("race", "choice", "ELF", ("ORC", "ELF")),
        Parameter("side", "choice", "a", ("a", "b")),
        Parameter("dice", "text", "(4, 6)"),
        Parameter("cap", "whole", "None"),
        Parameter("plan", "text", "attack"),
    )


@pytest.mark.parametrize("value", [0, 1, -3, 30, 1234, 10**9, 0.0, 0.5, 0.003, -0.25, 2.5, 1e6])
def test_a_slider_has_room_around_its_value(value):
    low, high, step = track_around(value, 10, is_whole=isinstance(value, int))
    assert low <= value < high
    assert 10 <= (high - low) / step <= 2000
    assert not isinstance(value, int) or step == int(step)


def chance(mean, margin=None):
    outcomes = [(False, 1 - mean), (True, mean)]
    if margin is None:
        return Metric("probability", mean, 0.5, outcomes, error_bound=1e-15)
    return Metric("probability", mean, 0.5, outcomes, 1.0, (mean - margin, mean + margin), 1000)


@pytest.mark.parametrize(
    ("now", "before", "text"),
    [
        (chance(0.55, 0.03), chance(0.5, 0.03), "was 50.0%: the gap may be chance"),
        (chance(0.55, 0.03), chance(0.5), "▲ 5 points from 50%"),
        (chance(0.4999), chance(0.5), "▼ 0.01 points from 50%"),
        (chance(1 / 3), chance(1 / 3), "was 33.33%: no change"),
        (chance(0.5), None, "nothing pinned to compare with"),
    ],
)
def test_a_change_is_claimed_only_beyond_both_margins(now, before, text):
    assert change_text(now, before) == text


def die(sides):
    faces = [(face, 1 / sides) for face in range(1, sides + 1)]
    return Metric("number", (sides + 1) / 2, 1.0, faces, error_bound=0.0)


def test_pinned_and_present_distributions_share_their_bars():
    (rows,) = comparison_chart("roll", die(6), die(4)).to_dict()["datasets"].values()
    bars = {(row["when"], round((row["from"] + row["to"]) / 2)): row["chance"] for row in rows}
    assert bars == {
        **{("pinned", face): 1 / 4 if face <= 4 else 0 for face in range(1, 7)},
        **{("now", face): 1 / 6 for face in range(1, 7)},
    }


def test_every_kind_of_metric_is_shown_with_its_names_as_text():
    tag = "<img src=x onerror='alert(1)'>"
    metrics = {
        tag: chance(0.25),
        "winner": Metric("number", 0.3, 0.5, [(0, 0.7), (1, 0.3)], error_bound=0.0),
        "loot": Metric("category", None, None, [(tag, 0.75), ("gem", 0.25)], error_bound=0.0),
        "rounds": Series([die(4), die(6)]),
        "never": Metric("number", None, None, [], 0.0, error_bound=0.0),
    }
    now = MetricsSummary("game()", "exact", metrics, [tag])
    for before in (None, now, now._replace(metrics=dict.fromkeys(metrics, die(8)))):
        tiles, details = tiles_html(now, before), details_html(now, before)
        assert "<img" not in tiles + details
        assert re.search(r"seat 0 wins</div><div[^>]*>70%", tiles)
        specs = re.findall(r"data-spec='([^']*)'", details)
        assert len(specs) == 4
        for spec in specs if before is now else ():
            alt.Root.validate(json.loads(unescape(spec)))
