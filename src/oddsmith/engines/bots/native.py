"""A compiled game with bots in its seats, which runs trials as a plain compiled model does.

One build serves every lineup. The code reads who sits where, and finds each bot's memory, in a
control block: an array that `compiler/runtime/play/control.py` lays out and a runner fills in.
A script is a game's decisions so far, each with the state of the random stream after it.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from oddsmith.compiler.backend.workspace import reserved
from oddsmith.compiler.contract import Bot, BotKind, Cause, DecisionLog, Roster, Stop, TrialRecords
from oddsmith.compiler.ir.model import Notes
from oddsmith.compiler.ir.words import signed
from oddsmith.compiler.native import NativeRunner, Sampler
from oddsmith.compiler.runtime.play import (
    control,
    deals,
    memories,
    scratch,
    search,
    transcript,
    worlds,
)
from oddsmith.compiler.runtime.play.game import CHECKPOINT_WORDS
from oddsmith.engines.arrays import Words
from oddsmith.engines.bots import violations
from oddsmith.engines.bots.guides import guide_of, learners
from oddsmith.engines.bots.misdeals import Misdeals
from oddsmith.engines.bots.policies import LearnedPolicy
from oddsmith.engines.bots.python_driver import NO_LIMIT, WatchOptions
from oddsmith.engines.bots.settings import setting
from oddsmith.engines.bots.training import Stopped, Trainer
from oddsmith.engines.failures import Failure, TrialFailed, unclear
from oddsmith.engines.models.user_code import quoted
from oddsmith.engines.notes import GameNotes
from oddsmith.rules.stream import MASK, Stream


@dataclass(frozen=True)
class Fork:
    """Rollouts: each trial replays game `trial` to the script's end, then draws afresh."""

    trial: int
    script: DecisionLog


@dataclass(frozen=True, eq=False)
class SeatedGame:
    sampler: Sampler
    roster: Roster
    lineup: Sequence[Bot]
    watch: WatchOptions | None = None
    fork: Fork | None = None
    trainer: Trainer = field(default_factory=Trainer)
    misdeals: Misdeals = field(default_factory=Misdeals)

    @property
    def labels(self) -> list[str]:
        return self.sampler.labels

    @property
    def notes(self) -> Notes:
        warnings = self.trainer.warnings | self.misdeals.warnings
        return GameNotes(**vars(self.sampler.notes), warnings=warnings)

    def runner(self, arguments: Mapping[str, object]) -> "SeatedRunner":
        if False in self.notes.first_choice and BotKind.SEARCH in {b.kind for b in self.lineup}:
            raise violations.cannot_search(self.notes.first_choice[False])
        return SeatedRunner(self, arguments)

    @property
    def has_hands(self) -> bool:
        return self.sampler.notes.secrets is not None

    def fingerprint(self, arguments: Mapping[str, object]) -> str:
        return self.sampler.fingerprint(arguments)

    def metered(self) -> "SeatedGame":
        return replace(self, sampler=self.sampler.metered())

    def with_lineup(self, lineup: Sequence[Bot], watch: WatchOptions | None) -> "SeatedGame":
        """A built-in bot is only data, so one with other settings can join the roster here."""
        roster = replace(self.roster, bots=tuple(dict.fromkeys([*self.roster.bots, *lineup])))
        return replace(self, roster=roster, lineup=tuple(lineup), watch=watch)


class SeatedRunner(NativeRunner):
    def __init__(self, game: SeatedGame, arguments: Mapping[str, Any]) -> None:
        self.game, self._control = game, np.zeros(control.SIZE, np.int64)
        super().__init__(game.sampler, arguments, self._control.ctypes.data)
        words, lineup, roster = self._control, game.lineup, game.roster.bots
        kinds = {bot.kind for bot in lineup}
        self._is_scripted = bool(kinds - {BotKind.RANDOM, BotKind.OWN}) or (
            game.notes.hides_cards and BotKind.OWN in kinds
        )
        self._script = reserved(16 * control.MOST_DECISIONS)
        self._keys = reserved(8 * control.MOST_OPTIONS)
        self._tree = reserved(8 * search.MEMORY_WORDS * (BotKind.SEARCH in kinds))
        self._checkpoint = reserved(8 * CHECKPOINT_WORDS * (BotKind.SEARCH in kinds))
        self._scratch = reserved(8 * scratch.SIZE * bool(kinds & {*violations.NATIVE_KINDS}))
        self._roster = roster
        self._waiting_trial: int | None = None  # The trial that waits for a training.
        words[control.SCRIPT] = self._script.ctypes.data
        words[control.TREE] = self._tree.ctypes.data * (BotKind.SEARCH in kinds)
        words[control.CHECKPOINT] = self._checkpoint.ctypes.data
        words[control.OPTION_KEYS] = self._keys.ctypes.data
        words[control.SCRATCH] = self._scratch.ctypes.data
        words[control.SEAT_LIMIT] = len(lineup) if len(lineup) > 1 else control.MOST_SEATS
        words[control.MOST_MOVES] = game.watch.most_moves if game.watch else NO_LIMIT
        words[control.DETAIL] = game.watch.detail if game.watch else 0
        words[control.REROLL] = game.watch.reroll if game.watch else 0
        words[control.KEEPS_SCRIPT] = BotKind.SEARCH in kinds
        words[control.FORK] = len(game.fork.script) - 1 if game.fork else -1
        for seat in range(control.MOST_SEATS):
            words[control.LINEUP + seat] = roster.index(lineup[seat % len(lineup)])
        if game.has_hands:
            self._make_room_for_hands(kinds)
        if game.watch and game.watch.experiment:
            self._plan = game.watch.experiment.laid_out()
            words[control.EXPERIMENT] = self._plan[0].ctypes.data
        self._preset(game.fork.script if game.fork else [])
        self._configure_bots(arguments)

    def _make_room_for_hands(self, kinds: set[BotKind]) -> None:
        self._memories, self._deals, self._worlds = (
            reserved(8 * each.SIZE) for each in (memories, deals, worlds)
        )
        self._memories[memories.IS_KEPT] = not kinds.isdisjoint(violations.NATIVE_KINDS)
        self._deals[transcript.IS_NEEDED] = BotKind.SEARCH in kinds
        self._control[[control.MEMORIES, control.DEALS, control.WORLDS]] = [
            each.ctypes.data for each in (self._memories, self._deals, self._worlds)
        ]

    def use(self, arguments: Mapping[str, Any]) -> None:
        super().use(arguments)
        self._configure_bots(arguments)

    @property
    def control_block(self) -> Words:
        return self._control

    @property
    def current_trial(self) -> int:
        return super().current_trial if self._waiting_trial is None else self._waiting_trial

    @property
    def progress(self) -> Hashable:
        return self.current_trial, int(self._control[control.PASSES])

    def run(self, seed: int, start: int, stop: int) -> TrialRecords:
        if self._untrained and (reason := self._train(start)):
            return TrialRecords(np.empty(0, np.int64), np.empty(0), np.empty(0, np.int64), reason)
        if fork := self.game.fork:
            self._control[control.BASE_STREAM] = signed(Stream.of_trial(seed, fork.trial).state)
        records = super().run(seed, start, stop)
        notes = self.game.sampler.notes
        notes.seats = max(notes.seats, int(self._control[control.SEATS_EVER]))
        if self.game.has_hands:
            self.game.misdeals.count(*self._deals[deals.COUNTS].tolist())
            self._deals[deals.COUNTS] = 0
        return records

    def policy(self, bot: Bot) -> LearnedPolicy:
        self.run(0, 0, 0)
        return self._policies[bot]

    def script(self, seed: int, trial: int) -> DecisionLog | None:
        return self.script_after([], seed, trial) if self._is_scripted else None

    def script_after(self, begun: DecisionLog, seed: int, trial: int) -> DecisionLog:
        """As far as native code gets: to the end, a human's turn, or an error."""
        with self._scripting(begun):
            stop = self.run(seed, trial, trial + 1).stop
        if stop and stop.cause is Cause.UNCLEAR:
            raise unclear(stop)
        if stop and self._control[control.PHASE] == control.SIMULATING:
            raise self._unreplayable(trial, stop, "search", "a line of play that `search` tried")
        pairs = self._script[: 2 * self._control[control.SCRIPTED]].reshape(-1, 2).tolist()
        return [(taken, state & MASK) for taken, state in pairs]

    @contextmanager
    def _scripting(self, begun: DecisionLog) -> Iterator[None]:
        keeps, self._control[control.KEEPS_SCRIPT] = self._control[control.KEEPS_SCRIPT], 1
        self._preset(begun)
        try:
            yield
        finally:
            self._control[control.KEEPS_SCRIPT], self._control[control.PRESET] = keeps, 0

    def _preset(self, script: DecisionLog) -> None:
        self._script[: 2 * len(script)] = [signed(word) for pair in script for word in pair]
        self._control[control.PRESET] = len(script)

    def _configure_bots(self, arguments: Mapping[str, Any]) -> None:
        """Training waits for the first trial, where it is watched and can be interrupted."""
        self._policies: dict[Bot, LearnedPolicy] = {}
        game, words = self.game, self._control
        self._untrained = learners(game.lineup, arguments, game.has_hands)
        # A guide needs a place in the roster to be trained. Those of earlier arguments give it up.
        roster = tuple(dict.fromkeys([*self._roster, *self._untrained]))
        self.game = replace(game, roster=replace(game.roster, bots=roster))
        words[control.KINDS : control.KINDS + len(roster)] = [bot.kind for bot in roster]
        words[control.GUIDES : control.GUIDES + control.MOST_BOTS] = 0
        for bot in set(game.lineup):
            if bot.kind is BotKind.SEARCH:
                words[control.BOT_DATA + roster.index(bot)] = setting(bot, "simulations", arguments)

    def _train(self, trial: int) -> Stop | None:
        game, self._waiting_trial = self.game, trial
        try:
            for bot in self._untrained:
                place = game.roster.bots.index(bot)
                self._policies[bot] = game.trainer.policy_for(self, bot, self._arguments)
                self._control[control.BOT_DATA + place] = self._policies[bot].words.ctypes.data
        except Stopped as stopped:
            if stopped.stop.cause not in (Cause.RAISED, Cause.BEYOND):
                return stopped.stop
            where = "a game that `learned` played to train itself"
            raise self._unreplayable(trial, stopped.stop, "learned", where) from None
        finally:
            self._waiting_trial = None
        self._untrained = []
        for bot in game.lineup:
            if guide := guide_of(bot, self._arguments, game.has_hands):
                place = control.GUIDES + game.roster.bots.index(bot)
                self._control[place] = self._policies[guide].words.ctypes.data
        return None

    def play_training_games(self, seed: int, start: int, stop: int) -> None:
        if reason := super().run(seed, start, stop).stop:
            raise Stopped(reason)
        self.check_interrupt()

    def check_interrupt(self) -> None:
        """Native code checks only in loops, and a game may have none. Also resets the clock."""
        self._control[control.PASSES] += 1
        if self._space.context["interrupt"]:
            self._space.context["interrupt"] = 0
            raise Stopped(Stop(Cause.INTERRUPTED, "an interruption", None))

    def _unreplayable(self, trial: int, stop: Stop, bot: str, where: str) -> Exception:
        """The error for a game that a bot played internally, which CPython cannot run again."""
        if stop.what == "BadResult":
            return violations.not_a_game(f"`{bot}` cannot tell who won, or who leads")
        if stop.what == "BadSeat":
            return violations.no_seat(self.game.lineup, "a further seat", stop.place)
        if stop.cause is Cause.RAISED:
            what = f"raised {stop.what} in {where}. To meet it in a game that can be replayed, "
            what += "try --bots random."
        else:
            what = f"needs CPython, for {stop.what}, in {where}."
        return TrialFailed(
            Failure(trial, what + quoted(stop.place), stop.place, can_be_replayed=False)
        )
