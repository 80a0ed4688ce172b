import random

import pytest

from oddsmith import choose, playtest


def toss(edge=0.0):
    choose(["heads", "tails"], player=0)
    return {"winner": int(random.random() > 0.5 + edge)}


@pytest.mark.parametrize(("edge", "is_even"), [(0.0, True), (0.3, False)])
def test_a_report_says_who_played_and_whether_the_seats_are_even(edge, is_even):
    blocks = playtest(toss, {"edge": edge}, bots="random", games=2000)._blocks()
    text = " ".join(each for each in blocks if isinstance(each, str))
    assert "The player random picks any option" in text
    assert ("The seats are about even" in text) == is_even
