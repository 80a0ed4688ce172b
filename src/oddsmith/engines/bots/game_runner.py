"""Compiles a game once for a playtest, and plays batches of games with any lineup of its bots."""

import reprlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from typing import Any, cast

import numpy as np

from oddsmith import progress
from oddsmith.compiler.contract import Bot, DecisionLog, Roster
from oddsmith.compiler.runtime.play.events import Detail
from oddsmith.engines.arrays import Floats
from oddsmith.engines.bots.event_log import EventLog
from oddsmith.engines.bots.games import Games
from oddsmith.engines.bots.guides import learners
from oddsmith.engines.bots.lineup import built_in
from oddsmith.engines.bots.native import Fork, SeatedGame
from oddsmith.engines.bots.policies import LearnedPolicy, Learning
from oddsmith.engines.bots.python_driver import GameObserver, WatchOptions
from oddsmith.engines.bots.settings import setting
from oddsmith.engines.bots.sight import Sight, holds_a_hand
from oddsmith.engines.bots.training import Trainer
from oddsmith.engines.notes import Observations, model_notes
from oddsmith.engines.sample.backend import Run, ThreadBackend
from oddsmith.engines.sample.cost import metered_cost
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.programs import NativeUse, native_or_notes, without_native
from oddsmith.engines.sample.schedule import GameSchedule
from oddsmith.errors import ModelError
from oddsmith.notes import Note
from oddsmith.progress import Progress
from oddsmith.rules.decisions import Decision
from oddsmith.rules.hands import MOST_SEATS

_PROBE_GAMES = 64
_ROLLOUTS_FROM = 1 << 40  # Their trial numbers, far from those of any game.
_MOST_REPLAYS = 200
_RANDOM = built_in("random")

_short = reprlib.Repr()
_short.maxstring = _short.maxother = 60


def label_of(option: Any) -> str:
    name = option if isinstance(option, Enum) else getattr(option, "name", option)
    if isinstance(name, Enum | str):
        return name.name if isinstance(name, Enum) else name
    if holds_a_hand(option):
        return Sight(MOST_SEATS, [], None).text(option)
    if (parts := _parts_of(option)) and any(map(_is_named, parts)):
        kind = "" if type(option) is tuple else type(option).__name__
        return f"{kind}({', '.join(map(label_of, parts))})"
    return getattr(option, "__name__", None) or _short.repr(option)


def _parts_of(option: Any) -> list[Any]:
    """Of a move such as `Take(gems)`, with a lone tuple spread out."""
    if is_dataclass(option) and not isinstance(option, type):
        parts = [getattr(option, each.name) for each in fields(option) if each.repr]
    else:
        parts = list(option) if isinstance(option, tuple) else []
    return list(parts[0]) if len(parts) == 1 and type(parts[0]) is tuple else parts


def _is_named(part: Any) -> bool:
    """Whether it has a short name, where its repr would be long."""
    return isinstance(getattr(part, "name", None), str | Enum)


class GameRunner:
    """A lineup is a bot a seat, or a single one for all."""

    def __init__(
        self, job: Job, roster: Sequence[Bot], engine: str, threads: int, max_moves: int
    ) -> None:
        self._job, self._threads, self._most_moves = job, threads, max_moves
        self._required, self._observed = engine == "native", Observations()
        self._roster = Roster(
            tuple(dict.fromkeys([_RANDOM, *roster, *learners(roster, job.arguments)])),
            is_watched=True,
        )
        self.seconds = {"compile": 0.0, "train": 0.0, "run": 0.0}
        with progress.timed(self.seconds, "compile"):
            native, self._notes = native_or_notes(self._seated([_RANDOM]), engine, self._roster)
        self._game = cast(SeatedGame, native.program) if native else None
        with progress.timed(self.seconds, "compile"):
            self._metered = self._game.metered() if self._game else None
        self.training_budget = setting(built_in("learned"), "budget", {})
        self.seats, self.played = 1, 0
        self._learnings: dict[Bot, Learning] = {}
        self.play([_RANDOM], range(_PROBE_GAMES))  # Finds how many seats the game has.

    @property
    def engine(self) -> str:
        return "native" if self._game else "python"

    @property
    def chooses(self) -> bool:
        return bool(self._observed.decisions or (self._game and self._game.notes.chooses))

    @property
    def is_open(self) -> bool:
        """Whether the game gives no `sees`."""
        compiled = self._game.notes.first_choice if self._game else {}
        return True not in self._observed.decisions and False not in compiled

    @property
    def has_hands(self) -> bool:
        return bool(self._game and self._game.has_hands)

    @property
    def notes(self) -> list[Note]:
        if self._game:
            self._observed.include(Observations.in_code(self._game.notes))
        return list(dict.fromkeys([*self._notes, *model_notes(self._job.model, self._observed)]))

    def cost(self, lineup: Sequence[Bot], max_moves: int) -> float:
        """The nominal seconds of a native game, for bots that need no training."""
        assert self._metered
        game = self._metered.with_lineup(lineup, WatchOptions(Detail.ENDS, max_moves, 0))
        return metered_cost(game, self._job.arguments, self._job.seed)

    def train_for(self, budget: int, base: LearnedPolicy | None = None) -> None:
        """Sets the budget of the `learned` bots that are given none, and where they start from."""
        self.training_budget, self._learnings = budget, {}
        if self._game:
            self._game = replace(self._game, trainer=Trainer(budget, base))

    def learners(self, lineup: Sequence[Bot]) -> list[Bot]:
        """The `learned` bots that play in this lineup, or guide those that do."""
        return learners(lineup, self._job.arguments, self.has_hands)

    def learning(self, bot: Bot) -> Learning:
        """How the training of a `learned` bot went. It is trained now if it has not been."""
        if bot not in self._learnings:
            job = self._seated([bot])
            game = self._game or self._compiled(job)
            assert game
            game = game.with_lineup([bot], job.watch)
            run = Run(job, GameSchedule(range(1), 1), NativeUse(game, True, 0, False))
            with progress.timed(self.seconds, "train"):
                self._run(run, self._threads)
                run.schedule.raise_any_error()
                self._learnings[bot] = game.runner(job.arguments).policy(bot).learning
        return self._learnings[bot]

    def policy(self, bot: Bot) -> LearnedPolicy:
        """What a `learned` bot knows, for another training to start from."""
        game = self._compiled(job := self._seated([bot]))
        assert game
        return game.runner(job.arguments).policy(bot)

    def play(
        self, lineup: Sequence[Bot], trials: range, detail: bool = False, reroll: int = 0
    ) -> Games:
        """With `reroll`, each game goes as usual for that many rounds, and then has other luck."""
        job = self._seated(lineup, Detail.MOVES if detail else Detail.ENDS, reroll)
        return self._play(job, self._compiled(job), trials)

    def cut_off_after(self, max_moves: int) -> None:
        self._most_moves = max_moves

    def what_if(
        self, lineup: Sequence[Bot], trial: int, move: int, rollouts: int, then: Sequence[Bot] = ()
    ) -> Floats:
        """The payoffs of `continuations`, by option, rollout and seat."""
        played = self.continuations(lineup, trial, move, rollouts, then)
        return np.stack([each.payoffs for each in played])

    def continuations(
        self, lineup: Sequence[Bot], trial: int, move: int, rollouts: int, then: Sequence[Bot] = ()
    ) -> list[Games]:
        """For each option of one move of a game, so many games that go on from taking it.

        The lineup `then`, if given, plays on from there.
        """
        job = self._seated(lineup, Detail.MOVES)
        if (game := self._compiled(job)) is None:
            raise ModelError("Trying out other moves needs a game that compiles.")
        with progress.timed(self.seconds, "run"):
            script = game.runner(job.arguments).script_after([], job.seed, trial)[:move]
        moves = self._play(job, game, range(trial, trial + 1)).moves
        assert moves
        count = int(moves.starts[move + 1] - moves.starts[move])
        first = _ROLLOUTS_FROM + (trial * self._most_moves + move) * rollouts % _ROLLOUTS_FROM
        job, found = self._seated(then or lineup), []
        for option in range(count):
            fork = Fork(trial, [*script, (option, 0)])
            forked = replace(game.with_lineup(job.model.bots, job.watch), fork=fork)
            found.append(self._play(job, forked, range(first, first + rollouts)))
        return found

    def option_labels(
        self, lineup: Sequence[Bot], games: Games, keys: Collection[int], decision: str
    ) -> dict[int, str]:
        """Found by watching games in which the options were on offer.

        Equal options have equal keys, so another decision's 1 may be this one's `IntEnum` member.
        """
        moves, labels = games.moves, dict[int, str]()
        assert moves
        is_own = np.repeat(moves.name == moves.names.index(decision), np.diff(moves.starts))
        for _ in range(_MOST_REPLAYS):
            wanted = [key for key in keys if key not in labels]
            if not len(places := np.flatnonzero(is_own & np.isin(moves.options, wanted))):
                break
            game = moves.game[moves.starts.searchsorted(places[0], side="right") - 1]
            offered = self._options_on_offer(lineup, int(games.trials[game]))
            first = moves.starts[moves.game.searchsorted(game)]
            for place, label in zip(range(first, len(is_own)), offered):
                if is_own[place]:
                    labels.setdefault(int(moves.options[place]), label)
            labels.setdefault(int(moves.options[places[0]]), "an option")
        return {int(key): labels.get(key, "an option") for key in keys}

    def watch(
        self,
        lineup: Sequence[Bot],
        trial: int,
        on_move: Callable[[Decision, int], None],
        on_standings: Callable[[list[float], list[int]], None],
        ask: Callable[[Decision], int] | None = None,
    ) -> Any:
        """One game in CPython, in this process. The result is None if it was cut off."""
        return self.observe(lineup, trial, GameObserver(on_move, on_standings, ask), silent=False)

    def _options_on_offer(self, lineup: Sequence[Bot], trial: int) -> list[str]:
        offered: list[str] = []
        observer = GameObserver(lambda decision, _: offered.extend(map(label_of, decision.options)))
        self.observe(lineup, trial, observer, silent=True)
        return offered

    def observe(
        self, lineup: Sequence[Bot], trial: int, observer: GameObserver, silent: bool
    ) -> Any:
        job, results = self._seated(lineup), list[Any]()
        if game := self._compiled(job):
            runner = game.runner(job.arguments)

            def extend(script: DecisionLog) -> DecisionLog:
                if (key := tuple(script)) not in observer.known:
                    observer.known[key] = runner.script_after(script, job.seed, trial)
                return list(observer.known[key])

            observer = replace(observer, extend=extend)
        with job.in_python(silent) as python:
            assert python.referee
            python.seed_every_generator()
            python.referee.observer, python.on_result = observer, results.append
            python.run(job.seed, trial, trial + 1)
        if python.failure:
            raise ModelError(str(python.failure))
        return next(iter(results), None)

    def _seated(self, lineup: Sequence[Bot], detail: Detail = Detail.ENDS, reroll: int = 0) -> Job:
        model = replace(self._job.model, bots=tuple(lineup))
        return replace(self._job, model=model, watch=WatchOptions(detail, self._most_moves, reroll))

    def _compiled(self, job: Job) -> SeatedGame | None:
        if self._game:
            for bot in self.learners(job.model.bots):
                self.learning(bot)
            return self._game.with_lineup(job.model.bots, job.watch)
        without_native(job, "auto", next(iter(self._notes), None))  # It refuses some bots.
        return None

    def _play(self, job: Job, game: SeatedGame | None, trials: range) -> Games:
        assert job.watch
        required = self._required or bool(game and game.fork)  # CPython cannot fork a game.
        native = NativeUse(game, required, trials.start) if game else None
        schedule = GameSchedule(trials, self._threads)
        has_moves = job.watch.detail is Detail.MOVES

        def played() -> Games:
            record, done = EventLog(schedule.events), trials[: schedule.totals.trials]
            self.seats = max(self.seats, record.seats)
            return record.games(done, self.seats, has_moves, schedule.totals.metrics())

        with progress.timed(self.seconds, "run"):
            try:
                self._observed.include(self._run(Run(job, schedule, native), self._threads))
            except KeyboardInterrupt:
                schedule.end_early()
                if schedule.totals.trials:
                    raise progress.Interrupted(played) from None
                raise
            self._observed.refuse_mixed_sees()
            schedule.raise_any_error()
            if native:
                self._notes += native.deferral_notes()[: len(self._notes) < 2]
            return played()

    def _run(self, run: Run, threads: int) -> Observations:
        with progress.translated(lambda now: Progress(self.played + now.done, None, "games")):
            ThreadBackend(threads).run(run)
        self.played += run.schedule.done
        progress.report(self.played, None, "games")
        return run.observed
