"""In Pig, when should you hold, to reach the goal in the fewest turns?

Roll a die as often as you dare, adding up the points. Hold, and they join your score. Roll a 1, and
they are lost. The first to reach the goal wins, and `duel` shows what going first is worth.

    oddsmith solve pig.py:alone --minimize turns --chart hold.png
    oddsmith solve pig.py:duel --maximize first_wins
"""

import random

from oddsmith import choose


def take_turn(needed: int, player: int) -> int:
    """The points that a turn adds to the score."""
    points = 0
    while (die := random.randint(1, 6)) != 1:
        points += die
        if points >= needed or choose(["roll", "hold"], player=player, name="move") == "hold":
            return points
    return 0


def alone(goal: int = 100) -> dict[str, int]:
    """One player, who wants to reach the goal in few turns."""
    score = turns = 0
    while score < goal:
        turns += 1
        score += take_turn(goal - score, player=0)
    return {"turns": turns}


def duel(goal: int = 100) -> dict[str, int]:
    """Two players take turns."""
    scores, player = [0, 0], 0
    while True:
        scores[player] += take_turn(goal - scores[player], player)
        if scores[player] >= goal:
            return {"first_wins": player == 0, "winner": player}
        player = 1 - player
