"""A draw pile and its discard. CPython runs this file and the compiler compiles it."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from oddsmith.rules.chance import shuffle

CardT = TypeVar("CardT")


class Deck(Generic[CardT]):
    """A shuffled draw pile, refilled from the discard when it runs out.

    A Dominion player starts with `deck = Deck(["Copper"] * 7 + ["Estate"] * 3)`, takes
    `hand = deck.deal(5)`, and ends the turn with `deck.discard(*hand)`.
    """

    def __init__(self, cards: Iterable[CardT]) -> None:
        self._pile = list(cards)
        self.discards: list[CardT] = []
        self.reshuffles = 0
        shuffle(self._pile)

    def __len__(self) -> int:
        """How many cards are left in the draw pile."""
        return len(self._pile)

    def __repr__(self) -> str:
        return f"<Deck: {len(self._pile)} to draw, {len(self.discards)} discarded>"

    def draw(self) -> CardT:
        """The top card."""
        if not self._pile:
            if not self.discards:
                raise IndexError("no card is left in the deck or its discard")
            self.reshuffle()
        return self._pile.pop()

    def deal(self, n: int) -> list[CardT]:
        """The top `n` cards, or all that are left in the pile and the discard."""
        if n < 0:
            raise ValueError(f"cannot deal {n} cards")
        return [self.draw() for _ in range(min(n, len(self._pile) + len(self.discards)))]

    def discard(self, *cards: CardT) -> None:
        self.discards.extend(cards)

    def reshuffle(self) -> None:
        """Shuffle the discard and the rest of the pile together."""
        self._pile.extend(self.discards)
        self.discards.clear()
        self.reshuffles += 1
        shuffle(self._pile)
