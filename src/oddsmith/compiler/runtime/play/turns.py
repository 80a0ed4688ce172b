"""A game with a bot in each seat. A trial can take many passes through the model.

The script holds the decisions so far, so a pass can always find its way back to the last one.
"""

from operator import index
from typing import Any

from oddsmith.compiler.contract import BadSeat, BotKind, Foul
from oddsmith.compiler.runtime.play import board, brain, events, learning, parts, search
from oddsmith.compiler.runtime.play.board import count_up, get, note_seats, put
from oddsmith.compiler.runtime.play.digests import joined, key_options, of_text
from oddsmith.compiler.runtime.play.outcomes import put_figures, read_outcome, seat_bit
from oddsmith.compiler.runtime.primitives import (
    ask_bot,
    get_context,
    give_up,
    is_watched,
    known_to_player,
    length,
    outlined,
    pack,
    raw,
    seats,
    set_context,
    view_of,
)
from oddsmith.compiler.runtime.raw import set_word, stirred, word
from oddsmith.compiler.runtime.sequences import find
from oddsmith.rules.decisions import Decision
from oddsmith.rules.stream import below

_RANDOM, _OWN, _LEARNED, _SEARCH, _HUMAN = (int(kind) for kind in BotKind)
_NOBODY = -1  # The script decides, or there is only one option.


def begin() -> bool:
    """Whether the model is to run in this pass."""
    count_up(board.PASSES)
    if get_context("again"):
        set_context("again", 0)
        set_context("recorded", get(board.FIRST_RECORD))
        if _is_training():
            return False
        if is_watched() and get(board.PHASE) == board.CUT_OFF:
            events.write_end(False)
            return False
    else:
        put(board.FIRST_RECORD, get_context("recorded"))
        put(board.SCRIPTED, get(board.PRESET))
        put(board.PHASE, board.PLAYING)
    for place in (board.DECISIONS, board.ROUNDS, board.SEATS, board.WORLD, board.PEEK, board.POOLS):
        put(place, 0)
    if is_watched() and get(board.FORK) >= 0:
        put(board.FORK_STREAM, get_context("stream"))
        set_context("stream", get(board.BASE_STREAM))
    return not _is_training() or learning.begin()


def end(result: Any) -> bool:
    """Whether this pass was the real game."""
    if is_watched() or seats(_SEARCH) or seats(_LEARNED):
        read_outcome(result)
    if _is_training():
        learning.end(True)
        return False
    if seats(_SEARCH) and get(board.PHASE) == board.SIMULATING:
        _end_simulation(True)
        return False
    put(board.SEATS_EVER, max(get(board.SEATS_EVER), get(board.SEATS)))
    if is_watched() and events.wants(events.ENDS):
        events.write_end(True)
    return True


def decide(options: Any, player: Any, sees: Any, name: str) -> int:
    count, seat, taken = length(options), int(index(player)), 0
    if get(board.PEEK):
        return below(count)  # A bot is trying out the rules for itself.
    number = count_up(board.DECISIONS)
    kind = _who_decides(number, seat, count)
    if kind == _RANDOM:
        taken = below(count)
    elif seats(_OWN) and kind == _OWN:
        put(board.PEEK, raw("or", stirred(get_context("stream"), number), 1))
        decision = pack(Decision, list(options), known_to_player(sees), seat, name)
        taken = find(options, ask_bot(get(board.LINEUP + seat), decision), 0, count)
        put(board.PEEK, 0)
        if taken < 0:
            raise Foul
    elif (seats(_SEARCH) or seats(_LEARNED)) and kind != _NOBODY:
        occasion = of_text(name)
        view = joined(joined(joined(occasion, seat), view_of(sees)), key_options(options))
        if seats(_SEARCH) and kind == _SEARCH:
            taken = search.descend(view, seat, count)
        elif seats(_LEARNED):
            brain.open_step(seat)
            parts.note(occasion, 0)
            parts.take_view_apart(sees, occasion)
            parts.repeat_for(seat)
            taken = _as_learned(view, seat, count, number)
    taken = _settled(number, taken)
    if is_watched() and events.wants(events.MOVES):
        key_options(options)
        events.write_move(seat, name, taken, count)
    return taken


def mark_round(scores: Any, out: Any) -> None:
    if get(board.PEEK) or not (is_watched() or seats(_LEARNED)):
        return
    if get(board.ROUNDS) >= get(board.MOST_MOVES):
        _cut_off()
    count_up(board.ROUNDS)
    if is_watched() and get(board.ROUNDS) == get(board.REROLL):
        set_context("stream", raw("xor", get_context("stream"), board.OTHER_LUCK))
    put(board.SCORED, put_figures(board.SCORES, scores))
    gone = 0
    for seat in out:
        gone |= seat_bit(seat)
    if is_watched() and events.wants(events.MOVES):
        events.write_round(gone)


def _is_training() -> bool:
    return seats(_LEARNED) and get(board.TRAINING) != 0


def _as_learned(view: int, seat: int, count: int, number: int) -> int:
    if count > board.OPTION_ROOM:
        return below(count)
    known = get(board.BRAINS + get(board.LINEUP + seat))
    brain.weigh(known, view, count)
    if not _is_training():
        return brain.choice(known, number)
    if not learning.has_room():
        _cut_off()
    return learning.move(number)


def _who_decides(number: int, seat: int, count: int) -> int:
    if not raw("ult", seat, get(board.SEAT_LIMIT)):
        raise BadSeat
    note_seats(seat + 1)
    if number >= get(board.MOST_MOVES):
        put(board.DECISIONS, number)
        _cut_off()
    bot = get(board.LINEUP + seat)
    kind = get(board.KINDS + bot)
    if number < get(board.SCRIPTED):
        return kind if kind == _OWN else _NOBODY  # A designer's bot may keep notes.
    if seats(_SEARCH):
        if kind == _SEARCH and count > 1 and get(board.PHASE) == board.PLAYING:
            put(board.PHASE, board.SIMULATING)
            search.start(get(board.BRAINS + bot))
        if get(board.PHASE) == board.SIMULATING:
            return _who_simulates(number - get(board.SCRIPTED), count)
    if seats(_HUMAN) and kind == _HUMAN:
        put(board.PHASE, board.WAITING)
        give_up("a human's turn")
    return kind if count > 1 or kind in (_RANDOM, _OWN) else _NOBODY


def _who_simulates(depth: int, count: int) -> int:
    if depth == 0:
        search.branch_off()
    elif depth >= search.LONGEST_SIMULATION:
        _cut_off()
    return _SEARCH if count > 1 and search.is_in_tree() else _RANDOM


def _settled(number: int, taken: int) -> int:
    if number < get(board.SCRIPTED):
        is_fork = is_watched() and number == get(board.FORK)
        stream = get(board.FORK_STREAM) if is_fork else word(get(board.SCRIPT), 2 * number + 1)
        set_context("stream", stream)
        if is_fork:
            put(board.WORLD, raw("or", stirred(stream, 2), 1))
        return word(get(board.SCRIPT), 2 * number)
    if get(board.KEEPS_SCRIPT) and get(board.PHASE) == board.PLAYING:
        _add_to_script(taken)
    return taken


@outlined
def _add_to_script(taken: int) -> None:
    number = count_up(board.SCRIPTED)
    if number >= board.SCRIPT_ROOM:
        give_up("a game of so many decisions")
    set_word(get(board.SCRIPT), 2 * number, taken)
    set_word(get(board.SCRIPT), 2 * number + 1, get_context("stream"))


def _cut_off() -> None:
    if seats(_SEARCH) and get(board.PHASE) == board.SIMULATING:
        _end_simulation(False)
    else:
        if _is_training():
            learning.end(False)
        put(board.PHASE, board.CUT_OFF)
        set_context("again", 1)
    give_up("a game that goes on too long")


@outlined
def _end_simulation(finished: bool) -> None:
    if search.back_up(finished):
        _add_to_script(search.verdict())
        put(board.PHASE, board.PLAYING)
    set_context("again", 1)
