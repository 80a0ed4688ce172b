"""The learned bot's turn, in play and in training: all that `turns` needs of it."""

from typing import Any

from oddsmith.compiler.runtime.play import control, features, learning, policy, scratch
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.raw import word
from oddsmith.rules.stream import below

NO_ROOM = -1  # A training game has too many decisions to keep.


def begin_training_game() -> bool:
    """Returns whether the game is to be played."""
    return learning.begin()


def end_training_game(finished: bool) -> None:
    learning.end(finished)


def decide(options: Any, sees: Any, occasion: int, view: int, seat: int, number: int) -> int:
    """The index of the option taken, or `NO_ROOM`."""
    count = len(options)
    policy.open_step(seat)
    features.note(occasion, 0)
    features.take_view_apart(sees, occasion)
    features.repeat_for(seat)
    if count > control.MOST_OPTIONS:
        return below(count)
    known = get(control.BOT_DATA + get(control.LINEUP + seat))
    policy.weigh(known, view, count)
    if not get(control.TRAINING):
        return policy.choice(known, number)
    return learning.move(number) if learning.has_room() else NO_ROOM


def appraise(known: int, options: Any, sees: Any, occasion: int, view: int, seat: int) -> float:
    """The seat's expected payoff, by the policy at the address `known`. It draws nothing."""
    policy.open_step(seat)
    features.note(occasion, 0)
    features.take_view_apart(sees, occasion)
    features.repeat_for(seat)
    policy.weigh(known, view, len(options))
    step = scratch.at(scratch.TOP)
    return 0.5 + policy.sum_of(known, step + 8 * scratch.HEAD, word(step, scratch.FEATURES), 0)


def prior(position: int) -> float:
    """The chance that the bot takes an option of the decision that was last appraised."""
    step = scratch.at(scratch.TOP)
    return policy.odds_of(step, position) / policy.total_odds(step, 0.0)


def drawn() -> int:
    """An option of the decision that was last appraised, as the bot would choose it."""
    return policy.drawn(scratch.at(scratch.TOP), 0.2)
