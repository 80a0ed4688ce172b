"""Plant or sell: how do the ending and a catch-up rule change a small points game?

Two growers start with one tree each, and share 10 free plots and a deck of weather cards. On your
turn, draw a card: your crop is its number plus your trees. Then do one of three things. Plant a
tree, if a plot is free. Sell the crop, for a point a fruit. Or ship it, and draw again: on 2 or
more it pays double, less a fee of 1, and otherwise it sinks. Most points wins, then most trees.

ending    when the game ends: any of docs/endings.md but elimination and exhausted_moves
catch_up  extra fruit in the crop of a grower who began the month behind
bonus     points with which the second seat starts
scoring   "open": the totals are on the table. "secret": points are awarded in public, but the
          totals are hidden. "goals": that, and a secret card that pays 0 to 3 points a tree
memory    changes no rule. `knows_leader` is the chance that a grower who recalls this many turns
          can say who leads, when the last turn begins

    oddsmith sweep orchard.py --bots grower catch_up=0,2 \
        "ending=race(40), finish_round(race(40)), fixed_turns(12), through_the_deck(2)"
    oddsmith sweep orchard.py --bots grower catch_up=0,2 \
        "ending=total_points(80), variable_turns(9, 20%), unlimited(30), WINTER, LANDLORD"
    oddsmith sweep orchard.py --bots grower,calculator grower.trees=1..8
    oddsmith tune orchard.py --bots grower "ending=race(40)" bonus=0..10 --target first_wins=0.5

orchard_study.py measures what it is worth to know the score.
"""

import random
from typing import Any, Literal, NamedTuple

from oddsmith import Deck, choose, standings
from oddsmith.endings import Ending, Referee, dominance, fixed_turns, secondary

PLOTS = 12
WEATHER = [0, 1, 1, 2, 2, 3] * 2
GOALS = [0, 1, 2, 3]

YEAR = fixed_turns(12)
WINTER = secondary("frost")  # The fourth 0 has been drawn.
LANDLORD = dominance(2 / 3) | YEAR


class View(NamedTuple):
    """What a grower knows. Points are counted as theirs less their rival's."""

    month: int
    crop: int
    trees: int
    rival_trees: int
    lead: int | None  # None where the totals are hidden.
    awards: tuple[int, ...]  # Instead, what each turn so far has added to the lead.
    goal: int | None


def orchard(
    ending: Ending = YEAR,
    catch_up: int = 0,
    bonus: int = 0,
    scoring: Literal["open", "secret", "goals"] = "open",
    memory: int = 1000,
) -> dict[str, Any]:
    referee, weather = Referee(ending), Deck(WEATHER)
    points, trees, awards = [0, bonus], [1, 1], [-bonus]
    goals = [random.choice(GOALS) if scoring == "goals" else 0 for _ in range(2)]
    totals = [points[each] + goals[each] for each in range(2)]
    month = frosts = 0

    def draw() -> int:
        nonlocal frosts
        weather.discard(card := weather.draw())
        frosts += card == 0
        return card

    while True:
        month += 1
        aid = [catch_up if each < max(points) else 0 for each in points]
        for seat, sign in (0, 1), (1, -1):
            lead = points[seat] - points[1 - seat]
            crop = draw() + trees[seat] + aid[seat]
            goal = goals[seat] if scoring == "goals" else None
            view = View(month, crop, trees[seat], trees[1 - seat], lead, (), goal)
            if scoring != "open":
                view = view._replace(lead=None, awards=tuple(sign * each for each in awards))
            true_lead = totals[seat] - totals[1 - seat]

            options = ["plant", "sell", "ship"] if sum(trees) < PLOTS else ["sell", "ship"]
            move = choose(options, player=seat, sees=view, name="work")
            award = 0
            if move == "plant":
                trees[seat] += 1
            elif move == "sell":
                award = crop
            elif draw() >= 2:
                award = 2 * crop - 1
            points[seat] += award
            awards.append(sign * award)

            totals = [points[each] + goals[each] * trees[each] for each in range(2)]
            end = referee.after_turn(
                seat,
                points,
                deck=weather,
                shares=[each / PLOTS for each in trees],
                events={"frost": frosts >= 4},
                final_scores=totals,
                tie_break=trees,
            )
            if end or seat == 1:
                standings(totals)
            if end:
                return {
                    "winner": end.winner,
                    "ending": end.ending,
                    "first_wins": end.winner == 0,
                    "months": month,
                    "points": totals,
                    "trees": trees,
                    "knows_leader": agreement(reckoned_lead(view, memory), true_lead),
                }


def reckoned_lead(view: View, memory: int) -> float:
    """What is forgotten is taken to be level, and a hidden goal to be an average one."""
    recalled = view.awards[max(0, len(view.awards) - memory) :]
    lead = sum(recalled) if view.lead is None else view.lead
    if view.goal is None:
        return lead
    return lead + view.goal * view.trees - sum(GOALS) / len(GOALS) * view.rival_trees


def agreement(guess: float, lead: int) -> float | None:
    """None if no one leads. A grower who thinks it level tosses a coin."""
    return None if lead == 0 else 0.5 if guess == 0 else float(guess * lead > 0)


def grower(decision: Any, trees: int = 5) -> str:
    """Plants until it has this many trees, and then sells."""
    return "plant" if decision.sees.trees < trees and "plant" in decision.options else "sell"


def calculator(
    decision: Any, trees: int = 5, months: int = 12, endgame: int = 3, memory: int = 1000
) -> str:
    """A grower that, in the last `endgame` of `months`, ships if it expects to lose by selling."""
    view = decision.sees
    left = months - view.month
    if left >= endgame or grower(decision, trees) == "plant":
        return grower(decision, trees)
    usual = sum(WEATHER) / len(WEATHER)
    mine = view.crop + max(left, 0) * (view.trees + usual)
    theirs = (max(left, 0) + (decision.player == 0)) * (view.rival_trees + usual)
    return "ship" if reckoned_lead(view, memory) + mine - theirs < 0 else "sell"


def forgetful(decision: Any, memory: int = 2) -> str:
    """A calculator that keeps no count, and recalls only the last few turns."""
    return calculator(decision, memory=memory)
