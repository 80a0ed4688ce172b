"""Trains the `learned` bot by self-play, once for each setting of a game.

The first thread to need a policy trains it, and the others wait. See `self_play.py` for the
training itself.
"""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oddsmith.compiler.contract import Bot, Stop
from oddsmith.compiler.ir.model import Box
from oddsmith.compiler.native import Sampler
from oddsmith.engines.bots import policies
from oddsmith.engines.bots.policies import LearnedPolicy, Learning
from oddsmith.engines.bots.self_play import Course, build_kernels, self_play
from oddsmith.engines.bots.settings import BUILT_IN, file_of, setting
from oddsmith.engines.identity import cache_key
from oddsmith.engines.sample.watchdog import POLL_SECONDS
from oddsmith.errors import InputError
from oddsmith.notes import Note, warning

if TYPE_CHECKING:
    from oddsmith.engines.bots.native import SeatedRunner

_TOO_UNFINISHED = 0.1
_KEPT_IN_MEMORY = 4
_FRESH_TO_FURTHER = 10  # The ratio of the usual budgets, without and with `learned.start`.


class Stopped(Exception):
    """Native code gave up a training game."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class Trainer:
    """Caches policies for all the runners of one compiled game."""

    def __init__(self, usual_budget: int | None = None, base: LearnedPolicy | None = None) -> None:
        """These take the place of the default for `learned.budget`, and of a blank start.

        A `base` is any policy that a trainer gave, for this game or for one much like it.
        """
        self._usual_budget, self._base = usual_budget, base
        self._starts: dict[Path, LearnedPolicy] = {}
        self._saved: set[Path] = set()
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
        course = self._course(bot, arguments)
        if (last := self._last_game) is None or last[0] is not arguments:
            last = self._last_game = arguments, _game(sampler, arguments)
        key = cache_key(last[1], course.budget, course.seed, course.base and course.base.digest)
        with self._locked(key, runner.check_interrupt):
            if not (found := self._policies.get(key)):
                found = self._loaded_or_trained(
                    key,
                    partial(self_play, runner, arguments, place, course),
                    runner.check_interrupt,
                )
            if (path := file_of(bot, "save", arguments)) and path not in self._saved:
                policies.write_file(path, found)
                self._saved.add(path)
            with self._lock:
                self._policies.pop(key, None)
                self._policies[key] = found
                for old in list(self._policies)[:-_KEPT_IN_MEMORY]:
                    del self._policies[old]
                note = _warning(found.learning)
                self.warnings = self.warnings | {note} if note else self.warnings
        return replace(found, learning=replace(found.learning, warning=note))

    def _course(self, bot: Bot, arguments: Mapping[str, Any]) -> Course:
        base, usual = self._base, self._usual_budget or BUILT_IN["learned"]["budget"].default
        if path := file_of(bot, "start", arguments):
            if (saved := file_of(bot, "save", arguments)) and saved.resolve() == path.resolve():
                raise InputError(
                    "learned.save would write over learned.start, so the command could not be "
                    "repeated. Name another file."
                )
            with self._lock:
                base = self._starts[path] = self._starts.get(path) or policies.read_file(path)
            usual = usual // _FRESH_TO_FURTHER + 1
        given = {"learned.budget": usual, **arguments}
        return Course(setting(bot, "budget", given), setting(bot, "seed", given), base)

    def _loaded_or_trained(
        self, key: str, train: Callable[[], LearnedPolicy], check_interrupt: Callable[[], None]
    ) -> LearnedPolicy:
        started = time.perf_counter()
        build_kernels(check_interrupt)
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


def _warning(found: Learning) -> Note | None:
    """Its text has no figures, so that the points of a sweep can share one warning."""
    if found.unfinished > _TOO_UNFINISHED:
        return warning(
            "training_cut_off",
            "many of the games that `learned` played to train itself were cut off before "
            "they ended, so it may play badly.",
            "Give the game a limit on its rounds, or raise learned.budget to allow longer games.",
        )
    return None
