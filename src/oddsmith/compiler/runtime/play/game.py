"""What `search` can do with a game: save and restore it, deal it afresh, and read its options.

The game calls the bot, so a move is played by returning its index from `turns.decide`, and the
payoffs are in `outcomes.py` once a pass has ended.

A saved game is the live registers, the arena byte for byte, and the control block's words for the
pass. It goes back to the same addresses, so no pointer has to be followed. Where it cannot be
saved, as inside a recursive function, a pass replays the script from the top.
"""

from oddsmith.compiler.ir.checkpoints import REGISTER_WORDS
from oddsmith.compiler.runtime.play import control
from oddsmith.compiler.runtime.play.control import get, put
from oddsmith.compiler.runtime.play.records import Record, at
from oddsmith.compiler.runtime.primitives import (
    copy_words,
    get_context,
    raw,
    resume,
    save_registers,
    set_context,
)
from oddsmith.compiler.runtime.raw import plus, stirred, word


class Checkpoint(Record):
    stream: int
    recorded: int
    arena_words: int


_REGISTERS = Checkpoint.WORDS
_PASS = _REGISTERS + REGISTER_WORDS
_PASS_WORDS = control.PASSES - control.DECISIONS
_ARENA = _PASS + _PASS_WORDS
_MOST_ARENA_WORDS = 1 << 22
CHECKPOINT_WORDS = _ARENA + _MOST_ARENA_WORDS


def save() -> None:
    """If it can, it sets `IS_SAVED`. It then returns again after each `restore`."""
    saved, arena = _checkpoint(), get_context("arena")
    saved.stream, saved.recorded = get_context("stream"), get_context("recorded")
    saved.arena_words = get_context("top") - arena + 7 >> 3
    put(control.IS_SAVED, 0)
    if saved.arena_words <= _MOST_ARENA_WORDS:
        copy_words(plus(saved.address, _PASS), _words_of_pass(), _PASS_WORDS)
        copy_words(plus(saved.address, _ARENA), arena, saved.arena_words)
        put(control.IS_SAVED, int(save_registers(plus(saved.address, _REGISTERS))))


def restore() -> None:
    saved, arena = _checkpoint(), get_context("arena")
    set_context("stream", saved.stream)
    set_context("recorded", saved.recorded)
    set_context("top", plus(arena, saved.arena_words))
    copy_words(_words_of_pass(), plus(saved.address, _PASS), _PASS_WORDS)
    copy_words(arena, plus(saved.address, _ARENA), saved.arena_words)
    resume(plus(saved.address, _REGISTERS))


def deal_afresh(seed: int) -> None:
    """Give the rest of this pass its own rolls, and its own order of the face-down cards."""
    set_context("stream", seed)
    put(control.DEAL_SEED, raw("or", stirred(seed, 2), 1))


def option_key(position: int) -> int:
    """The digest of an option of this decision, once `views.key_options` has listed them."""
    return word(get(control.OPTION_KEYS), min(position, control.MOST_OPTIONS - 1))


def had_chance() -> bool:
    """Whether the rules have drawn, or read a face-down card, since the last real choice."""
    return get(control.HAD_CHANCE) != 0


def note_chance() -> None:
    """Called as a decision begins, since a bot's own draws are not the game's."""
    drew = int(get_context("stream") != get(control.LAST_STREAM))
    put(control.HAD_CHANCE, get(control.HAD_CHANCE) | get(control.TURNED) | drew)


def note_decision(count: int) -> None:
    put(control.LAST_STREAM, get_context("stream"))
    put(control.TURNED, 0)
    if count > 1:
        put(control.HAD_CHANCE, 0)


def _checkpoint() -> Checkpoint:
    return at(Checkpoint, get(control.CHECKPOINT))


def _words_of_pass() -> int:
    return plus(get_context("control"), control.DECISIONS)
