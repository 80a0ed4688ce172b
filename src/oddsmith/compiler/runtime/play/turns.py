"""Runs a game with a bot in each seat, by sending each decision to the bot that owns it.

A trial can take many passes through the model: one for each simulation of a search, and last the
real game. The script logs each real decision, with the stream's state after it. The invariant is
that replaying the script from the top reaches the same state, so a pass can always get back to the
decision that is being searched. Where that state was saved, a pass starts from the copy instead.
"""

from operator import index
from typing import Any, NoReturn

from oddsmith.compiler.contract import BadSeat, BotKind, BotViolation
from oddsmith.compiler.runtime.digests import joined, of_text
from oddsmith.compiler.runtime.play import (
    control,
    deals,
    events,
    experiments,
    game,
    guide,
    learned,
    memories,
    search,
    transcript,
)
from oddsmith.compiler.runtime.play.control import count_up, get, note_seats, put
from oddsmith.compiler.runtime.play.outcomes import put_figures, read_outcome, seat_bit
from oddsmith.compiler.runtime.play.views import key_options
from oddsmith.compiler.runtime.primitives import (
    ask_bot,
    get_context,
    give_up,
    has_hands,
    is_experiment,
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
from oddsmith.rules.stream import below, unit

_RANDOM, _OWN, _LEARNED, _SEARCH, _HUMAN = (int(kind) for kind in BotKind)
_NOBODY = -1  # The script decides, or there is only one option.
_SUPPOSED = -2  # It is a past decision, replayed in a supposed world.


def begin() -> bool:
    """Start a pass. Returns whether the model is to run in it."""
    count_up(control.PASSES)
    is_first = not get_context("again")
    if not is_first:
        set_context("again", 0)
        set_context("recorded", get(control.FIRST_RECORD))
        if _is_training():
            return False
        if is_watched() and get(control.PHASE) == control.CUT_OFF:
            events.write_end(False)
            return False
        if seats(_SEARCH) and get(control.IS_SAVED):
            game.restore()
    else:
        put(control.FIRST_RECORD, get_context("recorded"))
        put(control.SCRIPTED, get(control.PRESET))
        put(control.PHASE, control.PLAYING)
        put(control.IS_SAVED, 0)
        if seats(_SEARCH) and get(control.TREE):
            search.begin_game()
        if has_hands():
            deals.begin_game()
    if has_hands():
        _begin_with_hands()
    for place in (
        control.DECISIONS,
        control.ROUNDS,
        control.SEATS,
        control.DEAL_SEED,
        control.DECOY_SEED,
        control.POOLS,
        control.DEALS_MADE,
        control.TURNED,
        control.LAST_STREAM,
        control.HAD_CHANCE,
    ):
        put(place, 0)
    if is_watched() and get(control.FORK) >= 0:
        put(control.FORK_STREAM, get_context("stream"))
        set_context("stream", get(control.BASE_STREAM))
    if is_experiment():
        experiments.begin_pass(is_first)
    return not _is_training() or learned.begin_training_game()


def end(result: Any) -> bool:
    """End a pass. Returns whether it was the real game, whose result is to be recorded."""
    if has_hands() and transcript.is_supposing():
        deals.end_too_soon()
        set_context("again", 1)
        return False
    if is_watched() or seats(_SEARCH) or _learns():
        read_outcome(result)
    if _is_training():
        learned.end_training_game(True)
        return False
    if seats(_SEARCH) and get(control.PHASE) == control.SIMULATING:
        _end_simulation(True)
        return False
    put(control.SEATS_EVER, max(get(control.SEATS_EVER), get(control.SEATS)))
    if is_watched() and events.wants(events.ENDS):
        events.write_end(True)
    return True


def decide(options: Any, player: Any, sees: Any, name: str) -> int:
    """The index of the option that the seat's bot takes."""
    count, seat, taken = length(options), int(index(player)), 0
    if get(control.DECOY_SEED):
        return below(count)  # A bot is trying out the rules for itself.
    if has_hands() and seats(_SEARCH):
        memories.take_in_decision(options, seat, name)
    number = count_up(control.DECISIONS)
    is_past = has_hands() and seats(_SEARCH) and _is_supposed(seat, number)
    kind = _SUPPOSED if is_past else _who_decides(number, seat, count)
    is_guided = seats(_SEARCH) and _learns() and _needs_guide(kind, seat, count, number)
    occasion = view = 0
    if seats(_SEARCH):
        game.note_chance()
    is_followed = seats(_SEARCH) and count > 1 and search.follows(number)
    if (seats(_SEARCH) or _learns()) and (is_guided or _needs_view(kind, is_followed)):
        occasion = of_text(name)
        view = joined(joined(joined(occasion, seat), view_of(sees)), key_options(options))
        view = joined(view, memories.history_of(seat)) if has_hands() else view
    if seats(_SEARCH) and _learns() and is_guided and not guide.recalls(view, count):
        worth = learned.appraise(get(control.GUIDE), options, sees, occasion, view, seat)
        guide.note_appraisal(worth, count)
    if has_hands() and seats(_SEARCH) and is_past:
        return _as_supposed(options, seat, number)
    if kind == _RANDOM:
        taken = below(count)
    elif seats(_OWN) and kind == _OWN:
        put(control.DECOY_SEED, raw("or", stirred(get_context("stream"), number), 1))
        decision = pack(Decision, list(options), known_to_player(sees), seat, name)
        if has_hands():
            memories.veil(decision, seat)
        answer = ask_bot(get(control.LINEUP + seat), decision)
        if has_hands():
            memories.unveil()
        taken = find(options, answer, 0, count)
        put(control.DECOY_SEED, 0)
        if taken < 0:
            raise BotViolation
    elif seats(_SEARCH) and kind == _SEARCH:
        taken = _as_search(options, view, seat, number)
    elif _learns() and kind == _LEARNED:
        taken = learned.decide(options, sees, occasion, view, seat, number)
        if taken == learned.NO_ROOM:
            _cut_off()
    taken = _settled(number, taken)
    if has_hands() and seats(_SEARCH):
        transcript.log_pick(options, number, taken)
    if seats(_SEARCH):
        if is_followed and get(control.PHASE) == control.PLAYING:
            search.follow(view, count, taken, number)
        game.note_decision(count)
    if is_watched() and events.wants(events.MOVES):
        (experiments.key_by_item if is_experiment() else key_options)(options)
        events.write_move(seat, name, taken, count)
    return taken


def decide_in_experiment(options: Any, player: Any, sees: Any, name: str) -> int:
    kept, stream = experiments.allowed(options, player), experiments.lend_stream()
    put(control.IS_FORCED, int(len(kept) == 1))
    taken = decide([options[each] for each in kept] if kept else options, player, sees, name)
    experiments.take_back(stream)
    return kept[taken] if kept else taken


def mark_round(scores: Any, out: Any) -> None:
    if get(control.DECOY_SEED) or not (is_watched() or _learns()):
        return
    if get(control.ROUNDS) >= get(control.MOST_MOVES):
        _cut_off()
    count_up(control.ROUNDS)
    if is_watched() and get(control.ROUNDS) == get(control.REROLL):
        set_context("stream", raw("xor", get_context("stream"), control.REROLL_MASK))
    put(control.SCORED, put_figures(control.SCORES, scores))
    gone = 0
    for seat in out:
        gone |= seat_bit(seat)
    if is_watched() and events.wants(events.MOVES):
        events.write_round(gone)


def _begin_with_hands() -> None:
    """A search never plays on from the real game, but replays it in a supposed world."""
    memories.begin()
    is_simulating = seats(_SEARCH) and get(control.PHASE) == control.SIMULATING
    if not (is_simulating and deals.begin_supposed_pass(search.starts_round())):
        put(control.PHASE, control.PLAYING)
        transcript.begin_real_pass(not _is_training())


def _is_supposed(seat: int, number: int) -> bool:
    """Whether this decision comes before the root, in a supposed world that fits so far."""
    transcript.log_decision(number)
    if not transcript.is_supposing():
        return False
    note_seats(seat + 1)
    if not deals.reach(number):
        _pass_again()
    return transcript.is_supposing()


def _as_supposed(options: Any, seat: int, number: int) -> int:
    """The option that was taken in the real game."""
    if (taken := deals.pick(options, seat, number, word(get(control.SCRIPT), 2 * number))) < 0:
        _pass_again()
    return taken


def _needs_guide(kind: int, seat: int, count: int, number: int) -> bool:
    if kind == _SEARCH and get(control.PHASE) == control.PLAYING:
        guide.follow_that_of(seat)
    elif has_hands() and kind == _SUPPOSED:
        if not deals.asks_guide(seat, number):
            return False
    elif kind != _SEARCH or number == get(control.SCRIPTED):
        return False
    return guide.is_there() and 1 < count <= control.MOST_OPTIONS


def _pass_again() -> NoReturn:
    set_context("again", 1)
    give_up("a pass that is over")


def _learns() -> bool:
    """Whether the build holds `learned`, which with hands may be there only to guide `search`."""
    return seats(_LEARNED) or (seats(_SEARCH) and has_hands())


def _is_training() -> bool:
    return _learns() and get(control.TRAINING) != 0


def _who_decides(number: int, seat: int, count: int) -> int:
    """The kind of bot that takes this decision."""
    if not raw("ult", seat, get(control.SEAT_LIMIT)):
        raise BadSeat
    note_seats(seat + 1)
    if number >= get(control.MOST_MOVES):
        put(control.DECISIONS, number)
        _cut_off()
    bot = get(control.LINEUP + seat)
    kind = get(control.KINDS + bot)
    if is_experiment() and get(control.IS_FORCED):
        return _NOBODY
    if number < get(control.SCRIPTED):
        return kind if kind == _OWN else _NOBODY  # A designer's bot may keep notes.
    if seats(_SEARCH) and get(control.PHASE) == control.SIMULATING:
        if number - get(control.SCRIPTED) >= search.LONGEST_SIMULATION:
            _cut_off()
        return _SEARCH if count > 1 else _NOBODY
    if seats(_HUMAN) and kind == _HUMAN:
        put(control.PHASE, control.WAITING)
        give_up("a human's turn")
    return kind if count > 1 or kind in (_RANDOM, _OWN) else _NOBODY


def _needs_view(kind: int, is_followed: bool) -> bool:
    """A view is costly. `search` needs none where the choices so far tell what it must be."""
    if seats(_SEARCH) and (kind == _SEARCH or is_followed) and search.needs_view():
        return True
    return _learns() and kind == _LEARNED


def _as_search(options: Any, view: int, seat: int, number: int) -> int:
    """A real decision starts a search, and this pass goes on as its first simulation."""
    key_options(options)
    if get(control.PHASE) == control.PLAYING:
        if has_hands() and not deals.start(seat, number, stirred(get_context("stream"), 3)):
            count = length(options)
            return guide.drawn(count, unit()) if guide.is_there() else below(count)
        simulations = get(control.BOT_DATA + get(control.LINEUP + seat))
        search.start(view, seat, length(options), simulations)
        put(control.PHASE, control.SIMULATING)
        if has_hands():
            _pass_again()
        game.save()  # Later passes come in here.
        if get(control.PHASE) == control.PLAYING:
            return 0  # The search is over, and the script has its choice.
    taken = search.choose(view, seat, length(options), number - get(control.SCRIPTED))
    if taken == search.JUDGED:
        _end_simulation(True)
        give_up("a simulation whose result is known")
    return taken


def _settled(number: int, taken: int) -> int:
    """The option that stands: the script's while replaying, or else `taken`, which is logged."""
    if number < get(control.SCRIPTED):
        is_fork = is_watched() and number == get(control.FORK)
        stream = get(control.FORK_STREAM) if is_fork else word(get(control.SCRIPT), 2 * number + 1)
        set_context("stream", stream)
        if is_fork:
            put(control.DEAL_SEED, raw("or", stirred(stream, 2), 1))
        return word(get(control.SCRIPT), 2 * number)
    if get(control.KEEPS_SCRIPT) and get(control.PHASE) == control.PLAYING:
        _add_to_script(taken)
    return taken


@outlined
def _add_to_script(taken: int) -> None:
    number = count_up(control.SCRIPTED)
    if number >= control.MOST_DECISIONS:
        give_up("a game of so many decisions")
    set_word(get(control.SCRIPT), 2 * number, taken)
    set_word(get(control.SCRIPT), 2 * number + 1, get_context("stream"))


def _cut_off() -> None:
    """Abandon a game or a simulation that has gone on too long."""
    if seats(_SEARCH) and get(control.PHASE) == control.SIMULATING:
        _end_simulation(False)
    else:
        if _is_training():
            learned.end_training_game(False)
        put(control.PHASE, control.CUT_OFF)
        set_context("again", 1)
    give_up("a game that goes on too long")


@outlined
def _end_simulation(finished: bool) -> None:
    if search.back_up(finished):
        _add_to_script(search.best_option())
        put(control.PHASE, control.PLAYING)
    set_context("again", 1)
