"""A person plays against bots in the studio, and is sent only what their seat knows."""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from browsing import press, retype, tab
from playwright.sync_api import expect

import oddsmith
from oddsmith import InputError
from oddsmith.analyses.playtest.sitting import Sitting
from oddsmith.engines.bots.native import SeatedRunner
from oddsmith.studio.model.seen import seen_html

NOUGHTS = """\
from oddsmith import choose

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]

def noughts():
    board = [["."] * 3 for _ in range(3)]
    for turn in range(9):
        free = [at for at in range(9) if board[at // 3][at % 3] == "."]
        at = choose(free, player=turn % 2, name="square")
        board[at // 3][at % 3] = "XO"[turn % 2]
        if any(all(board[i // 3][i % 3] == "XO"[turn % 2] for i in line) for line in LINES):
            return {"winner": turn % 2}
    return {"winner": None}

def lowest(decision):
    return decision.options[0]
"""
RACE = """\
import random
from oddsmith import choose

def race(goal=25):
    totals = [0, 0]
    while True:
        for seat in range(2):
            sides = choose([4, 6, 12], player=seat)
            die = random.randint(1, sides)
            totals[seat] += die if die < 8 else 0
            if totals[seat] >= goal:
                return {"winner": seat}
"""
WITH_SEES = """\
import random
from oddsmith import choose, standings

def duel():
    cards = ["Ant", "Bee"], ["Yak" + "kin", "Zebu" + "kin"]
    held = [random.choice(each) for each in cards]
    plan = choose(["Fei" + "nt", "Lun" + "ge"], player=1, sees=held[1])
    standings([0, 4000 + 321])
    call = choose(["<b>high</b>", "low"], sees={"mine": held[0], "<i>pot</i>": [1, 2]})
    return {"payoffs": [2, -2] if call == "low" else [0, 0], "theirs": held[1], "plan": plan}
"""
# Its words are put together as it runs, since the editor sends the page the source.
WITH_HANDS = """\
from oddsmith import Deck, Hand, choose, show

MINE, THEIRS = ([f"{kind}{n}card" for n in range(4)] for kind in ("my", "their"))
PLANS = [f"plan{n}pick" for n in range(3)]

def bluff():
    mine, theirs = Deck(MINE), Deck(THEIRS)
    hands = [Hand(0, mine.deal(2)), Hand(1, theirs.deal(2))]
    plan = choose(PLANS, player=1, name="plan", secret=True)
    show(hands[0], to=1)
    choose(["wait", "stall"], name="first")
    choose(["peek", "glance"], name="second")
    show(hands[1], to=0)
    show(plan)
    choose(["fold", "call"], name="third")
    return {"winner": 0 if plan == PLANS[0] else 1}
"""


def written(folder, source):
    (path := folder / "game.py").write_text(source)
    return path


def sit_down(page, studio, place, source):
    page.goto(studio.address_of(written(place, source)))
    panel = tab(page, "Play")
    expect(panel.locator(".turn")).to_be_visible()
    return panel


def pick(page, label, value):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=value, exact=True).click()


def move(panel, label):
    expect(panel.locator(".play")).to_have_attribute("aria-busy", "false")
    count = panel.locator(".log li").count()
    panel.locator(".options").get_by_role("button", name=label, exact=True).click()
    expect(panel.locator(".log li")).not_to_have_count(count)


def traffic_of(page):
    """All that the studio sends, but for its fixed scripts and styles."""
    sent = []
    page.on("websocket", lambda it: it.on("framereceived", lambda frame: sent.append(str(frame))))
    page.on(
        "requestfinished",
        lambda it: (
            it.resource_type in ("document", "xhr", "fetch") and sent.append(it.response().text())
        ),
    )
    return sent


@pytest.mark.slow
def test_a_game_is_played_undone_reloaded_and_won(page, studio, place):
    panel = sit_down(page, studio, place, NOUGHTS)
    pick(page, "Seat 1", "lowest")
    expect(page).to_have_url(re.compile("lowest"))
    move(panel, "4")
    move(panel, "8")
    expect(panel.locator(".board td")).to_have_text(list("OO..X...X"))
    press(page, "Undo")
    expect(panel.locator(".board td")).to_have_text(list("O...X...."))
    move(panel, "2")
    page.reload()
    expect(panel.locator(".board td")).to_have_text(list("OOX.X...."))
    expect(panel.locator(".log li").first).to_have_text("Seat 1 (lowest), square: 1")
    move(panel, "6")
    expect(panel.locator(".turn")).to_have_text("You win.")
    expect(panel.locator(".board td")).to_have_text(list("OOX.X.X.."))
    press(page, "New game")
    expect(panel.locator(".options button")).to_have_count(9)
    pick(page, "Your seat", "1")
    expect(panel.locator(".options button")).to_have_count(8)
    view = json.loads(parse_qs(urlsplit(page.url).query)["view"][0])
    assert view["played"]["seat"] == 1


@pytest.mark.slow
def test_an_edit_keeps_the_moves_that_the_new_rules_allow(page, studio, place):
    panel = sit_down(page, studio, place, RACE)
    move(panel, "6")
    move(panel, "12")
    retype(page, "sides = choose", "sides = choose([4, 6, 8], player=seat)")
    expect(panel.locator(".notice")).to_contain_text("gone back")
    expect(panel.locator(".log li")).to_have_count(2)
    expect(panel.locator(".options button")).to_have_text(["4", "6", "8"])


@pytest.mark.slow
def test_with_sees_nothing_else_reaches_the_browser(page, studio, place):
    sent = traffic_of(page)
    source = WITH_SEES.replace(', "theirs": held[1], "plan": plan', "")  # Answer would list them.
    panel = sit_down(page, studio, place, source)
    expect(panel.locator('[data-name="mine"] .held')).to_have_text(re.compile("Ant|Bee"))
    expect(panel.locator(".options button")).to_have_text(["<b>high</b>", "low"])
    expect(panel.locator(".seen")).to_contain_text("<i>pot</i>")
    move(panel, "low")
    expect(panel.locator(".turn")).to_contain_text("You: 2. Seat 1")
    everything = page.content() + "".join(sent)
    assert "Your move" in everything
    assert not re.search(r"Yakkin|Zebukin|Feint|Lunge|\b4,?321\b", everything)


@pytest.mark.slow
def test_a_rivals_hand_and_secret_pick_are_sent_only_once_they_are_shown(page, studio, place):
    def words(pattern):
        return set(re.findall(pattern, page.content() + page.url + "".join(sent)))

    sent = traffic_of(page)
    panel = sit_down(page, studio, place, WITH_HANDS)
    move(panel, "wait")
    page.reload()
    expect(panel.locator(".turn")).to_have_text("Your move: second")
    expect(panel.locator(".log li").last).to_contain_text("plan: a secret pick")
    expect(panel.locator('[data-name="hands"] .unknown')).to_have_count(2)
    assert len(words(r"my\dcard")) == 2
    assert not words(r"their\dcard|plan\dpick")
    move(panel, "peek")
    expect(panel.locator(".log")).to_contain_text("Shown to you")
    assert (len(words(r"their\dcard")), len(words(r"plan\dpick"))) == (2, 1)


@pytest.mark.slow
def test_a_game_that_ends_shows_no_more_than_was_shown(tmp_path, quick_builds):
    source = WITH_HANDS.replace("    show(hands[1], to=0)\n    show(plan)\n", "")
    sitting = Sitting(written(tmp_path, source), {}, {1: "random"})
    position = sitting.position(0, 5, ["wait", "peek", "call"])
    assert position.outcome
    assert position.seen["hands"][1] == ["?", "?"]
    assert not re.search(r"their\dcard|plan\dpick", repr(position))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["perudo", "love_letter", "boomtown", "connect_four"])
def test_an_example_is_played_to_its_end(name):
    path, moves = Path(oddsmith.__file__).parent / "examples" / f"{name}.py", []
    sitting = Sitting(path, {}, dict.fromkeys(range(4), "random"))
    while (position := sitting.position(0, 1, moves)).options:
        assert "<table" in seen_html(position.seen)
        moves.append(position.options[0])
    assert position.outcome
    assert position.moves == moves != []


@pytest.mark.slow
def test_a_result_tells_only_who_won(tmp_path, quick_builds):
    position = Sitting(written(tmp_path, WITH_SEES), {}, {1: "random"}).position(0, 3, ["low"])
    assert position.outcome == {"payoffs": [2, -2]}
    assert not re.search("Yakkin|Zebukin|Feint|Lunge|4321", repr(position))


@pytest.mark.slow
def test_it_is_the_game_that_the_terminal_plays_and_no_search_is_repeated(tmp_path, monkeypatch):
    path, asked, script_after = written(tmp_path, RACE), [], SeatedRunner.script_after

    def counted(runner, begun, *rest):
        asked.append(tuple(begun))
        return script_after(runner, begun, *rest)

    monkeypatch.setattr(SeatedRunner, "script_after", counted)
    sitting, moves = Sitting(path, {}, {}), []
    while (position := sitting.position(1, 7, moves)).options:
        moves.append("6")
    assert len(moves) > 2
    assert len(asked) == len(set(asked))
    command = [Path(sys.executable).with_name("oddsmith"), "playtest", path, "--replay", "7"]
    printed = subprocess.check_output(
        [*command, "--bots", "search,human"], input="6\n" * len(moves), text=True
    )
    played = re.findall(r"Seat (\d) \(\w+\): (\d+)", printed)
    assert played == [(str(each.seat), each.text) for each in position.events]
    assert f"Seat {position.outcome['winner']} wins" in printed


@pytest.mark.parametrize(
    ("source", "rivals", "message"),
    [
        ("def game():\n    return {'winner': 0}\n", {}, "makes no decisions"),
        (RACE, {1: "human"}, "One person plays"),
        (RACE, {1: "serch"}, "no bot 'serch'"),
    ],
)
def test_what_cannot_be_played_says_why(tmp_path, quick_builds, source, rivals, message):
    with pytest.raises(InputError, match=message):
        Sitting(written(tmp_path, source), {}, rivals)


def test_records_make_a_table_in_which_an_unknown_card_has_a_row():
    html = seen_html({"market": [{"name": "<Mine>", "cost": 2}, "?", {"name": "Inn", "cost": 3}]})
    rows = [re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row) for row in html.split("<tr>")[1:]]
    assert rows == [["", "name", "cost"], ["0", "&lt;Mine&gt;", "2"], ["1", "?"], ["2", "Inn", "3"]]
