"""Finds deals that agree with all that a seat has seen, for information-set search.

The real game logs the facts that each seat is given (`transcript.py`). A supposed world
(`worlds.py`) fits if replaying the game in it, with the same picks, gives the seat the same facts.
So whatever follows from the rules is respected, as that a guess missed, with no model of them.

Few random worlds fit. One is found by local search, which changes a card or a roll at a time, most
often to a card that was missed, and keeps what fits no worse. From there a Metropolis chain wanders
among those that fit, and favours those in which the guide would have made the rivals' picks. With
no guide they are taken to be random. Neither ever reads the real deal.
"""

from typing import Any

from oddsmith.compiler.runtime.play import control, guide, misfits, transcript, worlds
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.records import Record, at
from oddsmith.compiler.runtime.primitives import length, outlined
from oddsmith.compiler.runtime.raw import WordPtr, plus

_MOST_REPAIRS, _REPAIRS_AFTER_A_FAILURE = 30_000, 2_000
_FIRST_STEPS = 40
_STEPS_A_DEAL = 10
_WEIGHED_PICKS, _GUIDED_PICKS = 60, 16
_DOUBT = 0.2  # The share of a rival's picks that are taken to be unlike the guide's.
_WORST = 1 << 20  # A misfit, at one decision.


class Dealer(Record):
    searches: int
    failures: int  # Searches that found no deal.
    # Of a game.
    has_failed: int  # One more than the last decision for which none was found, or 0.
    # Of a search.
    seat: int
    root: int
    fit: int  # `_WORST` for each decision that the world fits or has reached, less its misfit.
    weight: float  # How likely the rivals' picks are in it.
    tries: int
    tries_in_vain: int
    steps_left: int
    stride: int  # The most changes at a step.
    is_dealt: int  # Whether the chain has moved since the last simulation.
    # Of a pass.
    plays_on: int
    new_weight: float

    @property
    def fitted(self) -> WordPtr:
        """For each seat, how many decisions its world is known to fit."""
        return at(WordPtr, plus(self.address, Dealer.WORDS))

    @property
    def fits(self) -> bool:
        return self.fit == _WORST * (self.root + 1)


COUNTS = [misfits.END + Dealer.place_of(each) for each in ("searches", "failures")]
SIZE = misfits.END + Dealer.WORDS + control.MOST_SEATS


def _dealer() -> Dealer:
    return at(Dealer, plus(get(control.DEALS), misfits.END))


@outlined
def begin_game() -> None:
    if transcript.this_pass().is_needed:
        worlds.forget()
        _dealer().has_failed = 0
        for seat in range(control.MOST_SEATS):
            _dealer().fitted[seat] = 0


@outlined
def start(seat: int, number: int, seed: int) -> bool:
    """Returns whether to look for deals. It is no use after a failure, or if the log is full."""
    dealer = _dealer()
    if dealer.has_failed == number + 1:
        return False
    dealer.searches += 1
    if not transcript.is_logging():
        dealer.failures += 1
        return False
    worlds.take_up(seat, seed)
    dealer.seat, dealer.root, dealer.fit = seat, number, -_WORST
    dealer.tries = dealer.tries_in_vain = 0
    dealer.steps_left, dealer.stride, dealer.is_dealt = _FIRST_STEPS, 1, 1
    return True


@outlined
def begin_supposed_pass(wants_new_deal: bool) -> bool:
    """Returns False if no deal can be found."""
    dealer = _dealer()
    first = dealer.root + 1
    if dealer.fits and wants_new_deal and not dealer.is_dealt:
        dealer.is_dealt, dealer.steps_left = 1, _STEPS_A_DEAL
    dealer.plays_on = int(dealer.fits and not dealer.steps_left)
    if dealer.plays_on:
        dealer.is_dealt = 0
    elif dealer.fits:
        first = worlds.change(1 + int(worlds.chance() * dealer.stride), True)
    elif dealer.tries > (_REPAIRS_AFTER_A_FAILURE if dealer.has_failed else _MOST_REPAIRS):
        dealer.has_failed = dealer.root + 1
        dealer.failures += 1
        return False
    elif dealer.tries:
        first = _repair()
    dealer.new_weight = 1.0
    misfits.begin_pass()
    transcript.begin_supposed_pass(dealer.seat, min(first, dealer.fitted[dealer.seat]))
    worlds.begin_pass()
    return True


def _repair() -> int:
    """Most often, swap a card that was missed for one that was not expected."""
    first = _WORST
    if misfits.wanted().count and misfits.unwanted().count and worlds.chance() < 0.7:
        first = worlds.exchange(misfits.unwanted().any(), misfits.wanted().any())
    more = (first == _WORST) + (worlds.chance() < 0.2) + (worlds.chance() < 0.03)
    return min(first, worlds.change(more, False))


def is_repairing() -> bool:
    return not _dealer().fits


@outlined
def reach(number: int) -> bool:
    """Come to a decision of the replay. Returns whether the pass is to go on."""
    is_compared = number >= transcript.this_pass().first_compared
    if is_compared and (misfit := misfits.at_decision(number)):
        _judge(_WORST * (number + 1) - min(misfit, _WORST - 2))
        return False
    if number == _dealer().root:
        if not _dealer().plays_on:
            _judge(_WORST * (number + 1))
            return False
        transcript.stop()
    transcript.pass_decision(number)
    worlds.pass_decision()
    return True


def end_too_soon() -> None:
    _judge(_WORST * get(control.DECISIONS) + 1)


def pick(options: Any, seat: int, number: int, hint: int) -> int:
    """The position of the option that was taken, or -1 if this world does not offer it."""
    count, real = length(options), transcript.decision(number)
    if real.is_secret and seat != _dealer().seat:
        return worlds.secret_pick(options)
    if not (hint < count and worlds.key_of(options, hint) == real.pick):
        hint = 0
        while hint < count and worlds.key_of(options, hint) != real.pick:
            hint += 1
    if hint < count:
        if count > 1 and _is_weighed(seat, number, _WEIGHED_PICKS):
            is_guided = guide.is_there() and asks_guide(seat, number)
            chance = guide.chance_of(hint, count, _DOUBT) if is_guided else 1 / count
            _dealer().new_weight *= chance
        return hint
    misfits.lacked().add(real.pick)
    for position in range(count):
        misfits.had().add(worlds.key_of(options, position))
    _judge(_WORST * (number + 1))
    return -1


def asks_guide(seat: int, number: int) -> bool:
    """Whether this pass needs to know how likely the guide would be to make this pick."""
    return _is_weighed(seat, number, _GUIDED_PICKS)


def _is_weighed(seat: int, number: int, most_ago: int) -> bool:
    dealer = _dealer()
    is_told = seat != dealer.seat and not transcript.decision(number).is_secret
    return is_told and number > dealer.root - most_ago and not dealer.plays_on


@outlined
def _judge(fit: int) -> None:
    """Keep or undo the change that this pass tried."""
    dealer = _dealer()
    transcript.stop()
    is_step = dealer.fits
    is_kept = _keeps_step(dealer, fit) if is_step else _keeps_repair(dealer, fit)
    worlds.settle(is_kept, is_step)
    if is_kept:
        misfits.keep_clues()
        dealer.fit, dealer.weight = fit, dealer.new_weight
        dealer.fitted[dealer.seat] = fit // _WORST


def _keeps_step(dealer: Dealer, fit: int) -> bool:
    is_kept = worlds.chance() * dealer.weight <= dealer.new_weight and fit == dealer.fit
    dealer.steps_left = max(dealer.steps_left - 1, 0)
    dealer.stride = max(min(dealer.stride + (1 if is_kept else -1), 16), 2)
    return is_kept


def _keeps_repair(dealer: Dealer, fit: int) -> bool:
    """A worse world is kept if the search is stuck."""
    dealer.tries += 1
    dealer.tries_in_vain = 0 if fit > dealer.fit else dealer.tries_in_vain + 1
    if dealer.tries_in_vain > 1000 + 30 * worlds.count_used():
        dealer.tries_in_vain = 0
        return True
    return fit >= dealer.fit
