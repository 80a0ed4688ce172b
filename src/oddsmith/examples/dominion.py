"""In Dominion, does an engine beat Big Money, or is a Smithy or two all that you need?

Each of 2 to 4 `players` starts with 7 Coppers and 3 Estates, and draws five cards a turn. Play one
action, and any more that it allows. Then buy one card with the coins in your hand, and discard
everything. The game ends when the Provinces or any three piles are gone. Most points wins, and
equal points go to the player who had fewer turns.

    oddsmith playtest dominion.py --strategies big_money,smithy,engine
    oddsmith run dominion.py --bots smithy,big_money
    oddsmith sweep dominion.py --bots smithy,big_money smithy.most=0..4
"""

from typing import Any, NamedTuple

from oddsmith import Deck, choose, standings
from oddsmith.endings import Ending, Referee, secondary


class Card(NamedTuple):
    cost: int
    piles: tuple[int, int, int]  # The supply for two, three and four players.
    coins: int = 0
    points: int = 0
    cards: int = 0
    actions: int = 0


CARDS = {
    "Copper": Card(0, (46, 39, 32), coins=1),
    "Silver": Card(3, (40, 40, 40), coins=2),
    "Gold": Card(6, (30, 30, 30), coins=3),
    "Estate": Card(2, (8, 12, 12), points=1),
    "Duchy": Card(5, (8, 12, 12), points=3),
    "Province": Card(8, (8, 12, 12), points=6),
    "Curse": Card(0, (10, 20, 30), points=-1),
    "Village": Card(3, (10, 10, 10), cards=1, actions=2),
    "Smithy": Card(4, (10, 10, 10), cards=3),
    "Laboratory": Card(5, (10, 10, 10), cards=2, actions=1),
}
ACTIONS = [name for name, card in CARDS.items() if card.cards or card.actions]
NOTHING = "nothing"
USUAL = secondary("provinces") | secondary("piles")


class View(NamedTuple):
    coins: int  # In hand.
    actions: int  # Left to play.
    provinces: int  # Left in the supply.
    owned: tuple[int, ...]  # How many the player has of each of ACTIONS.


class Player:
    def __init__(self, seat: int) -> None:
        self.seat, self.points, self.turns = seat, 3, 0
        self.owned = (0,) * len(ACTIONS)
        self.deck = Deck(["Copper"] * 7 + ["Estate"] * 3)
        self.hand = self.deck.deal(5)

    def take_turn(self, supply: dict[str, int]) -> None:
        self.turns += 1
        played, actions = [], 1
        while actions and (playable := [name for name in ACTIONS if name in self.hand]):
            name = self.decide("play", playable, self.view(actions, supply))
            if name == NOTHING:
                break
            self.hand.remove(name)
            played.append(name)
            self.hand += self.deck.deal(CARDS[name].cards)
            actions += CARDS[name].actions - 1

        view = self.view(0, supply)
        on_sale = [name for name, card in CARDS.items() if card.cost <= view.coins and supply[name]]
        if (name := self.decide("buy", on_sale, view)) != NOTHING:
            supply[name] -= 1
            self.deck.discard(name)
            self.points += CARDS[name].points
            if name in ACTIONS:
                self.owned = tuple(n + (each == name) for each, n in zip(ACTIONS, self.owned))
        self.deck.discard(*played, *self.hand)
        self.hand = self.deck.deal(5)

    def view(self, actions: int, supply: dict[str, int]) -> View:
        coins = sum(CARDS[name].coins for name in self.hand)
        return View(coins, actions, supply["Province"], self.owned)

    def decide(self, name: str, cards: list[str], view: View) -> str:
        return choose([*cards, NOTHING], player=self.seat, sees=view, name=name)


def dominion(players: int = 2, ending: Ending = USUAL) -> dict[str, Any]:
    if not 2 <= players <= 4:
        raise ValueError("Dominion is for 2 to 4 players")
    referee, table = Referee(ending), [Player(seat) for seat in range(players)]
    supply = {name: card.piles[players - 2] for name, card in CARDS.items()}
    while True:
        for player in table:
            player.take_turn(supply)
            points, turns = [each.points for each in table], [each.turns for each in table]
            empty = sum(left == 0 for left in supply.values())
            events = {"provinces": supply["Province"] == 0, "piles": empty >= 3}
            fewer_turns = [-each for each in turns]
            end = referee.after_turn(player.seat, points, events=events, tie_break=fewer_turns)
            if end or player is table[-1]:
                standings(points)
            if end:
                turns_each = sum(turns) / players
                return {"winner": end.winner, "ending": end.ending, "turns": turns_each}


def first_of(decision: Any, *wishes: str) -> str:
    return next((name for name in wishes if name in decision.options), NOTHING)


def owned(decision: Any, name: str) -> int:
    return int(decision.sees.owned[ACTIONS.index(name)])


def big_money(decision: Any) -> str:
    """Buys a Province at 8, a Gold at 6 and a Silver at 3."""
    return first_of(decision, "Province", "Gold", "Silver")


def smithy(decision: Any, most: int = 10) -> str:
    """Big Money that buys a Smithy at exactly 4, up to `most` of them."""
    is_wanted = decision.sees.coins == 4 and owned(decision, "Smithy") < most
    if "Smithy" in decision.options and (decision.name == "play" or is_wanted):
        return "Smithy"
    return big_money(decision)


def engine(decision: Any, smithies: int = 2) -> str:
    """Draws its deck with Laboratories, and with `smithies` that Villages let it play."""
    if decision.name == "play":
        return first_of(decision, "Village", "Laboratory", "Smithy")
    have = owned(decision, "Smithy")
    if decision.sees.coins == 4 and have < smithies and have <= owned(decision, "Village") + 1:
        return first_of(decision, "Smithy", "Silver")
    cheap = "Village" if owned(decision, "Village") < have - 1 else "Silver"
    return first_of(decision, "Province", "Gold", "Laboratory", cheap, "Silver")
