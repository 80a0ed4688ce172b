"""Plays a game as it comes, and then again with one item taken, left, banned or dealt."""

from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from oddsmith import progress
from oddsmith.compiler.contract import BotKind
from oddsmith.compiler.ir.words import signed
from oddsmith.compiler.runtime.play.events import Detail
from oddsmith.compiler.runtime.play.experiments import Change
from oddsmith.engines.arrays import Flags, Floats, Words
from oddsmith.engines.bots.event_log import EventLog
from oddsmith.engines.bots.experiments import ROW, Experiment
from oddsmith.engines.bots.games import Games
from oddsmith.engines.bots.lineup import built_in
from oddsmith.engines.bots.native import SeatedGame
from oddsmith.engines.bots.policies import LearnedPolicy
from oddsmith.engines.bots.python_driver import WatchOptions
from oddsmith.engines.notes import Observations, model_notes
from oddsmith.engines.sample.backend import Backend, Run
from oddsmith.engines.sample.cost import metered_cost
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.programs import NativeUse, native_or_notes
from oddsmith.engines.sample.schedule import GameSchedule
from oddsmith.errors import InputError, ModelError
from oddsmith.notes import Note
from oddsmith.progress import Progress
from oddsmith.rules.stream import Stream
from oddsmith.studies.balance.items import Items

_MOST_MOVES, _PILOT_GAMES = 10_000, 64
_SECONDS_A_GAME = 2e-6  # For its records.
_LEARNED_SECONDS_A_DECISION, _LEARNED_SECONDS_AN_OPTION = 5e-6, 1e-6
_CPYTHON_SECONDS_AN_OPTION = 2e-5


@dataclass
class PlayContext:
    """What all the versions of one game share."""

    backend: Backend
    local: Backend  # For training.
    engine: str
    seconds: dict[str, float]
    played: int = 0
    next_trial: int = 0


class Offers(NamedTuple):
    """A row for each seat and item of a game: its first chance to take it, and what it did."""

    game: Words
    seat: Words
    item: Words
    move: Words  # The number of that decision.
    is_taken: Flags  # There and then.
    taken_at: Words  # The move at which it first took it, or -1.
    offers: Words  # At how many decisions it could.
    takes: Words
    later_move: Words  # The middle one of those.
    is_taken_later: Flags

    def where(self, kept: Flags) -> "Offers":
        return Offers(*(each[kept] for each in self))  # type: ignore[arg-type]


class PairedGames:
    def __init__(
        self, job: Job, items: Items, context: PlayContext, training: tuple[object, ...] = ()
    ) -> None:
        self.items, self._context, self._observed = items, context, Observations()
        self.seconds = context.seconds
        watch = WatchOptions(Detail.ENDS, _MOST_MOVES, 0, Experiment(items.in_game), training)
        self.job = replace(job, watch=watch)
        roster = self.job.roster
        assert roster
        roster = replace(roster, bots=tuple(dict.fromkeys([built_in("random"), *roster.bots])))
        with progress.timed(context.seconds, "compile"):
            native, self._notes = native_or_notes(self.job, context.engine, roster)
            self._game = cast(SeatedGame, native.program) if native else None
            self._metered = self._game.metered() if self._game else None
        self.seats = 1
        self.pilot = self._play(self.seated("random"), range(_PILOT_GAMES), Detail.MOVES)
        if len(job.model.bots) not in (1, self.seats):
            raise InputError(
                f"{len(job.model.bots)} bots were given, but the game has {self.seats} seats.",
                "Give one a seat, or one name for all.",
            )

    @property
    def is_native(self) -> bool:
        return self._game is not None

    @property
    def notes(self) -> list[Note]:
        if self._game:
            self._observed.include(Observations.in_code(self._game.notes))
        found = model_notes(self.job.model, self._observed)
        return list(dict.fromkeys([*self._notes, *found, *sorted(self._observed.warnings)]))

    def seated(self, *names: str) -> Job:
        """The job with other bots. An empty name is the usual one."""
        usual = self.job.model.bots
        bots = [built_in(it) if it else usual[at % len(usual)] for at, it in enumerate(names)]
        return replace(self.job, model=replace(self.job.model, bots=tuple(bots)))

    def train(self) -> LearnedPolicy | None:
        learners = [each for each in self.job.model.bots if each.kind is BotKind.LEARNED]
        if not (learners and self._game):
            return None
        with progress.timed(self._context.seconds, "train"):
            self._play(self.job, range(1), Detail.ENDS, is_local=True)
            return self._game.runner(self.job.arguments).policy(learners[0])

    def seconds_a_game(self) -> float:
        """From counts, so that the work is the same on any machine."""
        assert self.pilot.moves
        bots, moves = self.job.model.bots, self.pilot.moves
        decisions, options = (len(each) / len(self.pilot) for each in (moves.taken, moves.options))
        if not self._metered:
            return (options + 20) * _CPYTHON_SECONDS_AN_OPTION
        untrained = [built_in("random") if it.kind is BotKind.LEARNED else it for it in bots]
        metered = self._metered.with_lineup(untrained, self.job.watch)
        thought = decisions * _LEARNED_SECONDS_A_DECISION + options * _LEARNED_SECONDS_AN_OPTION
        learners = sum(each.kind is BotKind.LEARNED for each in bots) / len(bots)
        rules = metered_cost(metered, self.job.arguments, self.job.seed)
        return _SECONDS_A_GAME + rules + learners * thought

    def fresh(self, count: int, job: Job | None = None) -> Games:
        first, self._context.next_trial = self._context.next_trial, self._context.next_trial + count
        detail = Detail.ENDS if job or self.items.places else Detail.MOVES
        return self._play(job or self.job, range(first, first + count), detail)

    def again(self, games: Games, game: Words, change: Words | Change, **columns: Words) -> Floats:
        """What the seat of each row gains by its change, or NaN if either game never ended."""
        rows = np.zeros(len(game), ROW)
        if not len(rows):
            return np.zeros(0)
        used, back = np.unique(game, return_inverse=True)
        seed, moves = self.job.seed, games.moves
        starts = [signed(Stream.of_trial(seed, each).state) for each in games.trials[used].tolist()]
        rows["stream"], rows["change"] = np.array(starts)[back], change
        for name, values in columns.items():
            rows[name] = values
        experiment = Experiment(self.items.in_game, rows)
        if moves:
            rows["first_move"] = moves.game.searchsorted(game)
            experiment = replace(experiment, moves=moves.taken)
        assert self.job.watch
        job = replace(self.job, watch=replace(self.job.watch, experiment=experiment))
        changed, seat = self._play(job, range(len(rows)), Detail.ENDS), rows["seat"]
        gain = changed.payoffs[np.arange(len(rows)), seat] - games.payoffs[game, seat]
        return np.where(changed.finished & games.finished[game], gain, np.nan)

    def _play(self, job: Job, trials: range, detail: Detail, is_local: bool = False) -> Games:
        assert job.watch
        context, job = self._context, replace(job, watch=replace(job.watch, detail=detail))
        game = self._game and self._game.with_lineup(job.model.bots, job.watch)
        native = NativeUse(game, context.engine == "native", trials.start) if game else None
        backend = context.local if is_local else context.backend
        run = Run(job, schedule := GameSchedule(trials, backend.threads), native)
        with progress.translated(lambda now: Progress(context.played + now.done, None, "games")):
            backend.run(run)
        context.played += schedule.done
        self._observed.include(run.observed)
        self._observed.refuse_mixed_sees()
        try:
            schedule.raise_any_error()
        except ModelError as error:  # Its trial is not one that `run --replay` would play.
            error.trial, error.remedy = None, _HOW_TO_MEET_IT
            raise
        if native:
            self._notes += native.deferral_notes()[: len(self._notes) < 2]
        log = EventLog(schedule.events)
        self.seats = max(self.seats, log.seats)
        return log.games(trials, self.seats, detail is Detail.MOVES, {})


_HOW_TO_MEET_IT = (
    "It may have come from an item that a seat was made to take or to leave. A bot of your own "
    "must cope with any list of options."
)


def offers_in(games: Games, items: Items, seats: int) -> Offers:
    """An offer is a decision at which the seat can take the item, and can also do without it."""
    moves = games.moves
    assert moves
    sizes = np.diff(moves.starts)
    move, item = np.repeat(np.arange(len(sizes)), sizes), moves.options - 1
    wanted = item >= 0
    if items.decision is not None:
        wanted &= np.array([name == items.decision for name in moves.names])[moves.name][move]
    pairs, options = np.unique(move[wanted] * len(items) + item[wanted], return_counts=True)
    move, item = np.divmod(pairs[options < sizes[pairs // len(items)]], len(items))
    is_taken = moves.options[moves.starts[move] + moves.taken[move]] == item + 1
    key = (moves.game[move] * seats + moves.seat[move]) * len(items) + item
    _, first, back, offers = np.unique(key, True, True, True)
    game = moves.game[move[first]]
    number, taken_at = move - moves.game.searchsorted(moves.game[move]), np.full(len(first), -1)
    taken_at[back[is_taken][::-1]] = number[is_taken][::-1]  # The earliest is written last.
    takes = np.bincount(back[is_taken], minlength=len(first))
    seat = moves.seat[move[first]]
    middle = np.argsort(back, kind="stable")[np.cumsum(offers) - offers + offers // 2]
    opening = game, seat, item[first], number[first], is_taken[first]
    return Offers(*opening, taken_at, offers, takes, number[middle], is_taken[middle])
