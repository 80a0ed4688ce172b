"""`Referee`, which applies an ending to one game, and says when it is over and who has won.

CPython runs this file and the compiler compiles it.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from oddsmith.rules.deck import Deck
from oddsmith.rules.endings import Alternative, Condition, Ending, Pattern, check_ending
from oddsmith.rules.stream import unit


class End(NamedTuple):
    """How a game ended. A model can return it as it is."""

    winner: int | None  # None is a draw.
    ending: str


class _Facts(NamedTuple):
    seat: int | None
    scores: Sequence[float]
    out: Collection[int] | None
    shares: Sequence[float] | None
    deck: Deck[Any] | None
    events: Mapping[str, object] | None
    stuck: Collection[int] | None


class Referee:
    """Follows one game, and says when it is over and who has won.

    Make one as the game starts, and ask it after each turn:

        if end := referee.after_turn(seat, scores, tie_break=money):
            return {"winner": end.winner, "ending": end.ending}
    """

    def __init__(self, ending: Ending) -> None:
        check_ending(ending, "Referee()")
        self._alternatives = ending._alternatives
        self._played: list[bool] = []
        self._triggered = -1  # The alternative that waits for the round to finish.
        self._is_over = self._is_time_up = False
        # Rounds are counted no further than the ending needs, which keeps `solve`'s states finite.
        self._rounds, self._most_rounds = 0, 0.0
        self._safe, self._rise = 0.0, 0.0
        self._minds_rounds = False
        for alternative in self._alternatives:
            self._minds_rounds |= alternative.finishes_round
            for each in alternative.conditions:
                if each.pattern is Pattern.TURNS:
                    self._most_rounds = max(self._most_rounds, each.amount)
                elif each.pattern is Pattern.VARIABLE:
                    self._safe, self._rise = each.amount, each.rise
        self._minds_rounds |= self._most_rounds + self._rise > 0

    def after_turn(
        self,
        seat: int | None,
        scores: Sequence[float],
        *,
        out: Collection[int] | None = None,
        shares: Sequence[float] | None = None,
        deck: Deck[Any] | None = None,
        events: Mapping[str, object] | None = None,
        stuck: Collection[int] | None = None,
        final_scores: Sequence[float] | None = None,
        tie_break: Sequence[Any] | None = None,
    ) -> End | None:
        """The end of the game if `seat`'s turn has brought it about, or else None.

        A round is over when every seat that is not `out` has had a turn. The highest of `scores`
        wins, or of `final_scores` if the two differ, and then the highest of `tie_break`.
        """
        if self._is_over:
            raise ValueError("the game is already over. Return when the referee gives an end")
        self._check_seats(seat, scores, out, stuck)
        _check_length(shares, "shares", len(scores))
        _check_length(final_scores, "final_scores", len(scores))
        _check_length(tie_break, "tie_break", len(scores))
        facts = _Facts(seat, scores, out, shares, deck, events, stuck)
        is_round_over = self._minds_rounds and self._count_turn(seat, out)
        fired = -1
        for index, alternative in enumerate(self._alternatives):
            holds = self._all_hold(alternative, facts)
            if holds and alternative.finishes_round and self._triggered < 0:
                self._triggered = index
            if alternative.finishes_round:
                holds = is_round_over and self._triggered == index
            if holds and fired < 0:
                fired = index
        if fired < 0:
            return None
        self._is_over = True
        left = [each for each in range(len(scores)) if _is_in(each, out)]
        alternative = self._alternatives[fired]
        if any(each.pattern is Pattern.DOMINANCE for each in alternative.conditions):
            left = _highest(left, shares)
        left = _highest(left, scores if final_scores is None else final_scores)
        left = _highest(left, tie_break)
        return End(left[0] if len(left) == 1 else None, alternative.label)

    def after_round(self, scores: Sequence[float], **facts: Any) -> End | None:
        """As `after_turn`, for a game in which all play at once or that only ends with a round."""
        return self.after_turn(None, scores, **facts)

    def _check_seats(
        self,
        seat: int | None,
        scores: Sequence[float],
        out: Collection[int] | None,
        stuck: Collection[int] | None,
    ) -> None:
        if not isinstance(seat, int | None) and hasattr(seat, "__len__"):
            raise TypeError("after_turn() needs the seat first, as in after_turn(seat, scores)")
        if isinstance(scores, int | float | dict | set) or not len(scores):
            raise TypeError("the referee needs scores as a list, with a number for each seat")
        if not self._played:
            self._played = [False] * len(scores)
        _check_length(scores, "scores", len(self._played))
        if seat is not None and not 0 <= seat < len(scores):
            raise ValueError(f"there is no seat {seat}. Seats count from 0 to {len(scores) - 1}")
        _check_listed(out, "out", len(scores))
        _check_listed(stuck, "stuck", len(scores))

    def _count_turn(self, seat: int | None, out: Collection[int] | None) -> bool:
        """Count a seat's turn. Returns whether it was the last of its round."""
        played = self._played
        if seat is not None:
            if played[seat]:
                raise ValueError(
                    f"seat {seat} has a second turn before the round is over. Tell the referee of "
                    "each seat's turn once a round, even if it is skipped or has extra moves, and "
                    "give the seats that have left as out=[…]"
                )
            played[seat] = True
            for other in range(len(played)):
                if not played[other] and _is_in(other, out):
                    return False
        for other in range(len(played)):
            played[other] = False
        is_chancy = self._rise > 0 and not self._is_time_up
        if is_chancy or self._rounds < self._most_rounds:
            self._rounds += 1
        if is_chancy and self._rounds > self._safe:
            self._is_time_up = unit() < (self._rounds - self._safe) * self._rise
        return True

    def _all_hold(self, alternative: Alternative, facts: _Facts) -> bool:
        holds = True
        for each in alternative.conditions:
            # All are tried, so that a fact that is missing shows on the first turn.
            holds = self._holds(each, facts) and holds
        return holds

    def _holds(self, condition: Condition, facts: _Facts) -> bool:
        pattern, amount = condition.pattern, condition.amount
        _, scores, out, shares, deck, events, _ = facts
        if pattern is Pattern.RACE:
            return any(scores[each] >= amount for each in range(len(scores)) if _is_in(each, out))
        if pattern is Pattern.TOTAL:
            return sum(scores) >= amount
        if pattern is Pattern.TURNS:
            return self._rounds >= amount
        if pattern is Pattern.VARIABLE:
            return self._is_time_up
        if pattern is Pattern.SECONDARY:
            if not isinstance(events, dict) or condition.event not in events:
                name = repr(condition.event)
                raise ValueError(f"secondary({name}) needs events={{{name}: …}} at the referee")
            return bool(events[condition.event])
        if pattern is Pattern.ELIMINATION:
            if out is None:
                raise ValueError("elimination() needs out=[seats that are out] at the referee")
            left = sum(each not in out for each in range(len(scores)))
            return left < min(2, len(scores))
        if pattern is Pattern.DOMINANCE:
            if shares is None or min(shares) < 0 or max(shares) > 1:
                raise ValueError("dominance() needs shares=[0 to 1 for each seat] at the referee")
            return any(shares[each] >= amount for each in range(len(scores)) if _is_in(each, out))
        if pattern is Pattern.DECK:
            if not isinstance(deck, Deck):
                raise ValueError("through_the_deck() needs deck=a Deck at the referee")
            return deck.reshuffles + (len(deck) == 0) >= amount
        return _is_stuck(pattern, facts)


def _is_stuck(pattern: Pattern, facts: _Facts) -> bool:
    stuck, seats = facts.stuck, len(facts.scores)
    if stuck is None:
        raise ValueError("exhausted_moves() needs stuck=[seats with no legal move] at the referee")
    first = 0 if facts.seat is None else facts.seat + 1
    for step in range(seats):
        seat = (first + step) % seats
        if _is_in(seat, facts.out):
            if seat not in stuck:
                return False
            if pattern is Pattern.NEXT_STUCK:
                break
    return True


def _is_in(seat: int, out: Collection[int] | None) -> bool:
    return out is None or seat not in out


def _highest(seats: list[int], figures: Sequence[Any] | None) -> list[int]:
    if figures is None or not seats:
        return seats
    best = max(figures[seat] for seat in seats)
    return [seat for seat in seats if figures[seat] == best]


def _check_length(figures: Sequence[Any] | None, name: str, seats: int) -> None:
    if figures is not None and (isinstance(figures, int | float | set) or len(figures) != seats):
        raise ValueError(f"{name} must be a list with an item for each of the {seats} seats")


def _check_listed(listed: Collection[int] | None, name: str, seats: int) -> None:
    if listed is not None and (
        not isinstance(listed, list | tuple | set | frozenset | range)
        or any(isinstance(each, bool) or not 0 <= each < seats for each in listed)
    ):
        raise ValueError(f"{name} must be a list of seats from 0 to {seats - 1}, as in [0]")
