"""Games with bots: seats, findings and items."""

import pytest
from manual.reader import run_command
from scripts import write_model

from oddsmith import compare

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_builds")]

DRAFT = """
    import random
    from oddsmith import choose, table

    CARDS = table("cards.csv")

    def draft():
        scores = [{start}, 0]
        for turn in range(4):
            offer = random.sample(CARDS, 2)
            card = choose(offer, player=turn % 2{sees})
            scores[turn % 2] += card.points + random.randint(1, 6)
        return {{"winner": None if scores[0] == scores[1] else int(scores[1] > scores[0])}}
"""


def edition(folder, start=0, axe=2, sees=""):
    folder.mkdir()
    (folder / "cards.csv").write_text(f"name,points\nAxe,{axe}\nBow,2\nClub,2\nDart,2\nEpee,2\n")
    return write_model(folder, DRAFT.format(start=start, sees=sees))


def test_a_seats_advantage_comes_and_goes(tmp_path):
    fair, unfair = edition(tmp_path / "fair"), edition(tmp_path / "unfair", start=3)
    for versions, bots, change in (
        ((fair, unfair), None, "came"),
        ((unfair, fair), "random", "went"),
    ):
        result = compare(*versions, bots=bots, trials=2000)
        assert result.bots == [bots or "search"] and f"{bots or 'search'} bots" in repr(result)
        assert result["winner[0]"]["clear"]
        assert [it["change"] for it in result.findings if it["kind"] == "seat_advantage"] == [
            change
        ]


def test_a_game_with_trained_bots_does_not_differ_from_itself(tmp_path):
    game = edition(tmp_path / "one", axe=4, sees=", sees=turn")
    result = compare(game, game, {"learned.budget": 100_000}, trials=4000)
    assert result.bots == ["learned"]
    assert not any(each["gap"] for each in result.figures)
    assert {each["change"] for each in result.findings} <= {"stayed"}


def test_the_item_that_was_changed_is_the_one_that_moved(tmp_path):
    old, new = edition(tmp_path / "old"), edition(tmp_path / "new", axe=6)
    words = [
        "oddsmith",
        "compare",
        str(old),
        "--items",
        str(new),
        "--trials",
        "20000",
        "--bots",
        "random",
    ]
    status, printed = run_command(words)
    assert status == 0 and "The worth of Axe rose" in printed, printed
    assert "The worth of Bow rose" not in printed
