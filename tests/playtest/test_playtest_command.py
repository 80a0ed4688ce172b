import json

import pytest
from scripts import write_model

import oddsmith


def test_json_keeps_the_contract(command):
    status, out, _ = command("points", "head_start=5", "--games", "3e2", "--json")
    found = json.loads(out)
    assert (status, found["engine"], found["games"]) == (0, "python", 300)
    assert {"compile", "train", "run"} <= set(found["seconds"])
    assert [set(each) for each in found["seats"]] == [{"bot", "win_rate", "ci95"}] * 2
    assert {"mean", "sd", "ci95", "distribution"} <= set(found["metrics"]["margin"])
    assert set(found["findings"][0]) == {"kind", "text", "flaw", "value", "ci95", "evidence"}


def test_each_section_is_printed_once_and_the_findings_follow(command, play):
    lines = command("points", "head_start=5", "--games", 300)[1].splitlines()
    findings = lines.index("Findings")
    assert lines[2] == "Who wins"
    assert lines[findings + 1].startswith("! Seat 0 has an advantage.")
    whole = repr(play("points", head_start=5, games=300)).splitlines()
    assert whole[3] == "Findings"
    assert sorted(filter(None, whole[2:])) == sorted(
        each for each in lines[1:] if each and not each.startswith("300 games, seed 0")
    )


def test_endings_are_compared_in_one_report(command, tmp_path):
    endings, page = "ending=race(10), fixed_turns(6)", tmp_path / "endings.html"
    _, out, _ = command("dash", endings, "--games", 400, "--json", "--report", page)
    found = json.loads(out)
    fired = [row["metrics"]["ending"]["distribution"] for row in found["rows"]]
    assert fired == [[["race", 1]], [["fixed_turns", 1]]]
    unfair = [each["params"] for each in found["findings"] if each["kind"] == "seat_advantage"]
    assert unfair == [{"ending": "race(10)"}]
    assert "The settings differ in length" in page.read_text(encoding="utf-8")


def test_a_replay_lists_each_move(command):
    status, out, _ = command("hands", "--bots", "rock,paper", "--replay", 3)
    title, first, second, verdict = out.splitlines()
    assert (status, title) == (0, "hands(rock_wins=1.0), game 3 of seed 0, bots rock v paper")
    assert first.startswith("  0. Seat 0 (rock), throw: rock")
    assert second.startswith("  1. Seat 1 (paper), throw: paper")
    assert verdict.startswith("Seat 1 wins.")


def test_a_human_plays_and_is_asked_again_after_a_slip(command):
    status, out, err = command("nim", "--bots", "human,human", "--json", typed="7\n2\na\nb\n")
    game = json.loads(out)
    assert [each["taken"] for each in game["events"]] == ["2", "1", "2"]
    assert (status, game["result"]) == (0, {"winner": 0})
    assert "'7' is not an option" in err
    assert "stones=3" in err


def test_a_human_is_not_shown_a_face_down_move(command):
    _, out, _ = command("hands", "--bots", "rock,human", typed="Paper\n")
    assert "Seat 0" not in out.partition("> ")[0]
    assert "Seat 1 wins." in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["hands", "--bots", "rock,rock,rock"], "3 bots were given, but the game has 2 seats"),
        (["hands", "--bots", "rok"], "Did you mean 'rock'?"),
        (["hands", "--strategies", "rock"], "Give 2 to 12 strategies"),
        (["hands", "--strategies", "rock,rock"], "given twice"),
        (["hands", "--bots", "human,rock"], "The input ended before the game did"),
        (["points", "--strategies", "rock,paper"], "no choose()"),
        (["points", "--games", "0"], "games must be a whole number from 1"),
        (["points", "rounds=1..40"], "compares up to 16"),
        (["points", "rounds=1,2", "--replay", "0"], "Give rounds a single value"),
        (["best", "scores=[1,2]"], "A game returns"),
    ],
)
def test_bad_input_names_the_remedy(command, words, message):
    status, _, err = command(*words)
    assert status == 2
    assert message in err


def test_a_game_that_fails_is_status_1(command, tmp_path):
    path = write_model(tmp_path, "def game():\n    return {'winner': 1 // 0}\n")
    status, _, err = command(path)
    assert status == 1
    assert "ZeroDivisionError" in err
    assert "`oddsmith run` with --bots random --replay 0" in err


def test_users_text_stays_text(tmp_path):
    source = r"""
    import random
    from oddsmith import choose

    def game():
        for seat in range(2):
            choose(["<b>x</b>", "[red]y\x1b[2J"], player=seat, name="</script>[/oops]")
        return {"winner": random.randrange(2)}

    def first(decision):
        return decision.options[0]
    """
    model = f"{write_model(tmp_path, source)}:game"
    result = oddsmith.playtest(model, bots="first", games=100, effort=0.01, engine="python")
    for text in (repr(result), repr(result.replay(0))):
        assert "[red]y\\x1b[2J" in text
        assert "[/oops]" in text
    result.save_report(tmp_path / "game.html")
    page = (tmp_path / "game.html").read_text(encoding="utf-8")
    for html in (page, result._repr_html_()):
        assert "&lt;b&gt;x&lt;/b&gt;" in html
        assert "<b>x" not in html
        assert "</script>[" not in html
