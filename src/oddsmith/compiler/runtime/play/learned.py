"""The learned bot's turn, in play and in training: all that `turns` and `search` need of it.

A game only outlines a decision. The rest is done by the kernel `learning.think`.
"""

from typing import Any

from oddsmith.compiler.runtime.play import control, learning, outline, policy, scratch
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.outcomes import payoff_of
from oddsmith.compiler.runtime.play.scratch import POLICY, STEP, address, at, keep, real
from oddsmith.compiler.runtime.primitives import call_kernel, outlined, raw
from oddsmith.compiler.runtime.raw import set_word, word
from oddsmith.rules.stream import below

NO_ROOM = learning.NO_ROOM
_HUGE = 1e100  # The square of a payoff must be finite.


def begin_training_game() -> bool:
    """Returns whether the game is to be played."""
    keep(POLICY, get(control.BOT_DATA + get(control.LINEUP)))
    _think(learning.BEGIN, 0, 0, 0)
    return True


@outlined
def end_training_game(finished: bool) -> None:
    seat = 0
    while finished and raw("lshr", at(scratch.ACTED), seat):
        if raw("lshr", at(scratch.ACTED), seat) & 1:
            scratch.set_real(
                address(scratch.PAYOFF), seat, max(min(payoff_of(seat), _HUGE), -_HUGE)
            )
        seat += 1
    _think(learning.END, int(finished), 0, 0)


def decide(options: Any, sees: Any, occasion: int, view: int, seat: int, number: int) -> int:
    """The index of the option taken, or `NO_ROOM`."""
    if len(options) > control.MOST_OPTIONS:
        return below(len(options))
    known = get(control.BOT_DATA + get(control.LINEUP + seat))
    return _think(learning.DECIDE, occasion, _outlined(known, options, sees, view, seat), number)


def appraise(known: int, options: Any, sees: Any, occasion: int, view: int, seat: int) -> float:
    """The seat's expected payoff, by the policy at the address `known`. It draws nothing."""
    _think(learning.APPRAISE, occasion, _outlined(known, options, sees, view, seat), 0)
    return real(known, policy.MEAN) + real(known, policy.SPREAD) * real(at(STEP), scratch.WORTH)


def _outlined(known: int, options: Any, sees: Any, view: int, seat: int) -> int:
    """Returns the address of the options' first token."""
    _open_step(known, view, seat, len(options))
    outline.take_view_apart(sees)
    first = at(scratch.TOKEN)
    outline.of_options(options)
    return first


@outlined
def _open_step(known: int, view: int, seat: int, count: int) -> None:
    if get(control.TRAINING) != scratch.LEARNING or not at(scratch.LAST):
        keep(scratch.TOP, address(scratch.TRAJECTORY))
        keep(scratch.PARTS_TOP, address(scratch.PART_TAPE))
    keep(POLICY, known)
    keep(STEP, step := raw("and", at(scratch.TOP) + 63, -64))
    set_word(step, scratch.VIEW, view)
    set_word(step, scratch.SEAT, seat)
    set_word(step, scratch.COUNT, count)
    outline.begin()


@outlined
def _think(task: int, first: int, second: int, third: int) -> int:
    return call_kernel(word(at(POLICY), policy.KERNEL), task, first, second, third)
