"""Trains the `learned` bot by self-play, once for each setting of a game.

The first thread to need a policy trains it, and the others wait. The learning rule itself is
compiled into the game: see `compiler/runtime/play/learning.py`.
"""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from oddsmith.compiler.backend.workspace import reserved
from oddsmith.compiler.contract import Bot, Stop
from oddsmith.compiler.ir.model import Box
from oddsmith.compiler.native import Sampler
from oddsmith.compiler.runtime.play import control, learning, policy, scratch
from oddsmith.engines.arrays import Words
from oddsmith.engines.bots import policies
from oddsmith.engines.bots.policies import LearnedPolicy, Learning
from oddsmith.engines.bots.settings import setting
from oddsmith.engines.identity import cache_key
from oddsmith.engines.sample.watchdog import POLL_SECONDS
from oddsmith.notes import Note, warning

if TYPE_CHECKING:
    from oddsmith.engines.bots.native import SeatedRunner

PlayGames = Callable[[int, int, int], None]  # The trials of a seed, from one number up to another.

_FIRST_GAME = 1 << 50  # Far from the trials that it will play, whose dice it must not know.
_GAMES_AT_ONCE = 256
_FEWEST_MOVES, _MOST_MOVES = 1000, 100_000  # Where a training game is cut off.
_TRAINING_TO_EVALUATION = 50  # The ratio of their budgets.
_TOO_UNFAMILIAR, _TOO_UNFINISHED = 0.25, 0.1
_KEPT_IN_MEMORY = 4


class Stopped(Exception):
    """Native code gave up a training game."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class Trainer:
    """Caches policies for all the runners of one compiled game."""

    def __init__(self, usual_budget: int | None = None) -> None:
        """`usual_budget` takes the place of the default for `learned.budget`."""
        self._defaults = {"learned.budget": usual_budget} if usual_budget else {}
        self._policies: dict[str, LearnedPolicy] = {}
        # A fingerprint takes longer than a batch of rollouts, and those all share their arguments.
        self._last_game: tuple[Mapping[str, Any], object] | None = None
        self._busy: dict[str, threading.Event] = {}
        self._lock = threading.Lock()
        self.seconds = 0.0
        self.warnings = frozenset[Note]()

    def policy_for(
        self, runner: "SeatedRunner", bot: Bot, arguments: Mapping[str, Any]
    ) -> LearnedPolicy:
        """Raises `Stopped`."""
        sampler, place = runner.game.sampler, runner.game.roster.bots.index(bot)
        train = partial(self_play, runner.control_block, place, runner.play_training_games)
        given = {**self._defaults, **arguments}
        budget, seed = (setting(bot, name, given) for name in ("budget", "seed"))
        if (last := self._last_game) is None or last[0] is not arguments:
            last = self._last_game = arguments, _game(sampler, arguments)
        key = cache_key(last[1], budget, seed)
        with self._locked(key, runner.check_interrupt):
            if not (found := self._policies.get(key)):
                found = self._loaded_or_trained(key, lambda: train(budget, seed))
            with self._lock:
                self._policies.pop(key, None)
                self._policies[key] = found
                for old in list(self._policies)[:-_KEPT_IN_MEMORY]:
                    del self._policies[old]
                note = _warning(found.learning, False in sampler.notes.first_choice)
                self.warnings = self.warnings | {note} if note else self.warnings
        return replace(found, learning=replace(found.learning, warning=note))

    def _loaded_or_trained(self, key: str, train: Callable[[], LearnedPolicy]) -> LearnedPolicy:
        started = time.perf_counter()
        if not (found := policies.load(key)):
            policies.save(key, found := train())
        with self._lock:
            self.seconds += time.perf_counter() - started
        return found

    @contextmanager
    def _locked(self, key: str, check_interrupt: Callable[[], None]) -> Iterator[None]:
        mine = threading.Event()
        while (held := self._busy.setdefault(key, mine)) is not mine:
            held.wait(POLL_SECONDS)
            check_interrupt()
        try:
            yield
        finally:
            del self._busy[key]
            mine.set()


def _game(sampler: Sampler, arguments: Mapping[str, Any]) -> object:
    """Bots' parameters make no difference to self-play, so they count as they were compiled."""
    own = dict(arguments)
    for name, root in sampler.program.arguments.items():
        if "." in name and isinstance(root.value, Box):
            own[name] = root.value.value
    return sampler.fingerprint(own)


def self_play(words: Words, place: int, play: PlayGames, budget: int, seed: int) -> LearnedPolicy:
    """Trains the bot at `place` in the roster, through the control block `words`.

    Raises `Stopped`.
    """
    table, counters, saved = reserved(8 * policy.SIZE), reserved(8 * scratch.SIZE), words.copy()
    words[control.SCRATCH] = counters.ctypes.data
    words[control.BOT_DATA + place] = table.ctypes.data
    words[control.LINEUP : control.LINEUP + control.MOST_SEATS] = place
    words[[control.DETAIL, control.KEEPS_SCRIPT, control.PRESET]], words[control.FORK] = 0, -1
    words[control.SEAT_LIMIT], words[control.REROLL] = control.MOST_SEATS, 0
    words[control.MOST_MOVES] = min(max(budget // 500, _FEWEST_MOVES), _MOST_MOVES)

    def spend(mode: int, steps: int) -> list[int]:
        first = _FIRST_GAME * mode
        words[control.TRAINING], counters[: scratch.TALLY] = mode, 0
        counters[scratch.BUDGET] = steps * learning.WORK_A_STEP
        while counters[scratch.WORK] < counters[scratch.BUDGET]:
            play(seed, first, first + _GAMES_AT_ONCE)
            first += _GAMES_AT_ONCE
        counts: list[int] = counters[: scratch.TALLY].tolist()
        return counts

    try:
        trained = spend(scratch.LEARNING, budget)
        table[policy.STALL_LIMIT] = 2 * trained[scratch.LONGEST] + 100
        tested = spend(scratch.EVALUATING, budget // _TRAINING_TO_EVALUATION + 1)
    finally:
        saved[control.PASSES] = words[control.PASSES]
        words[:] = saved
    unfamiliar = tested[scratch.UNFAMILIAR] / max(tested[scratch.SAMPLES], 1)
    unfinished = 1 - tested[scratch.FINISHED] / tested[scratch.GAMES]
    games, decisions = trained[scratch.GAMES], trained[scratch.SAMPLES]
    found = Learning(games, decisions, int(table[policy.VIEWS]), unfamiliar, unfinished)
    return LearnedPolicy(table[: policy.NODES + table[policy.USED]], found)


def _warning(found: Learning, gives_sees: bool) -> Note | None:
    """Its text has no figures, so that the points of a sweep can share one warning."""
    if found.unfinished > _TOO_UNFINISHED:
        return warning(
            "training_cut_off",
            "many of the games that `learned` played to train itself were cut off before "
            "they ended, so it may play badly.",
            "Give the game a limit on its rounds, or raise learned.budget to allow longer games.",
        )
    if found.unfamiliar <= _TOO_UNFAMILIAR:
        return None
    effect = (
        "It had hardly met the situation at over a quarter of its decisions, and there it goes by "
        "rules of thumb, so real players may do better."
    )
    if gives_sees:
        return warning(
            "views_too_fine",
            f"`sees` is too fine for `learned` to learn from. {effect}",
            "Leave out of `sees` what matters little, round its numbers, or raise learned.budget.",
        )
    return warning(
        "too_many_situations",
        f"the game has too many situations for `learned` to learn them. {effect}",
        "Give each choose() a `sees` with only what matters, raise learned.budget, or "
        "use `search`.",
    )
