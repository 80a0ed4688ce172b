"""Runs batches of games for a playtest, and estimates what they cost.

Batches are sized in steps, not seconds, so that a report is the same on any machine. A step is one
decision, option or score of a light game: some 100 ns of native code. Costs are estimated from a
pilot sample of random games, and are raised for rules or bots that the meter finds to be heavier.
"""

import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oddsmith.compiler.contract import Bot, BotKind
from oddsmith.engines.arrays import Floats
from oddsmith.engines.bots.game_runner import GameRunner
from oddsmith.engines.bots.games import Games
from oddsmith.engines.bots.lineup import built_in
from oddsmith.engines.bots.settings import BUILT_IN, setting
from oddsmith.engines.sample.cost import round_count
from oddsmith.engines.sample.job import Job
from oddsmith.errors import InputError, ModelError, OddsmithError
from oddsmith.notes import Note
from oddsmith.progress import Interrupted
from oddsmith.studies.playtest.evidence import MIN_GAMES

Lineup = tuple[Bot, ...]

MAX_MOVES = 10_000
MAIN_STEPS = 100_000_000
RANDOM, LEARNED = built_in("random"), built_in("learned")
SEARCHES = (built_in("search"), *(built_in("search", simulations=each) for each in (50, 12)))

_PILOT_GAMES, _SEARCH_PILOT_GAMES = 200, 4
_FIRST_SIDE_TRIAL, _TRIAL_STRIDE = 1 << 30, 1 << 24  # Far from the trials of the main games.
# The fixed cost of starting one game, and of one call into the engine.
_GAME_SETUP_STEPS, _CALL_SETUP_STEPS = 30, 60_000
# Each call with a `learned` bot must also load its policy.
_POLICY_LOAD_STEPS = 150_000
_CPYTHON_SLOWDOWN = 100
_SECONDS_A_STEP = 1e-7
# Training may spend this many steps in the game's own rules. Each step of a light game takes about
# so much of `learned.budget`.
_TRAINING_STEPS, _TRAINING_A_STEP = 60_000_000, 0.5
_USUAL_TRAINING, _LEAST_TRAINING = BUILT_IN["learned"]["budget"].default, 100_000
_GUIDED = 2  # The meter sees `search` without its guide.
_LEAST_WEIGHT = 0.25
_SIMULATED_STEP = 1 / 3  # What a step of a game costs a simulation, which starts partway through.
_LONGEST_SIMULATION = 2000
# With `search`, the move limit is a multiple of the longest pilot game, with a floor.
_SEARCH_CUT_OFF, _SHORTEST_CUT_OFF = 10, 240
_CUT_OFF_MARGIN = 1.25
# The games for which there must be time, to seat the first of `SEARCHES`, the second, and the last.
_GAMES_WANTED, _FEWEST_GAMES = (600, 150), 50


@dataclass(frozen=True)
class RunnerOptions:
    engine: str
    threads: int
    max_moves: int | None


@dataclass(frozen=True)
class GameBatch:
    lineup: Lineup
    games: Games


class BudgetedRunner:
    """A `GameRunner` with a cost model, which also hands out unused trial numbers."""

    def __init__(self, job: Job, setup: RunnerOptions) -> None:
        self.job, self._setup = job, setup
        limit = setup.max_moves or MAX_MOVES
        with _replayable([RANDOM]):
            self.game_runner = GameRunner(job, job.model.bots, setup.engine, setup.threads, limit)
        self.seated: set[Bot] = set()
        self._next, self._costs = _FIRST_SIDE_TRIAL, dict[Lineup, float]()
        few = self._at_random(_PILOT_GAMES // 10, detail=True)
        assert few.moves
        self._decision_steps = 1 + len(few.moves.options) / max(1, len(few.moves.taken))
        is_costly = self.size(few) > MAX_MOVES or not self.is_native
        self.pilot = few if is_costly else self._at_random(_PILOT_GAMES)
        self._weights: dict[Lineup, float] = {}
        self._after_pilot, self.effort = (self._next, self.game_runner.seats), 1.0
        self.ready_at = time.perf_counter()

    def restart(self, effort: float) -> None:
        """Forgets all but the code and the pilot, and sizes training and search to an effort."""
        (self._next, self.game_runner.seats), self.effort = self._after_pilot, effort
        self.seated, self._costs = set(), {}
        budget = _USUAL_TRAINING * effort
        if LEARNED.kind in {bot.kind for bot in self.job.model.bots} and self.is_native:
            weight = max(self._weight((RANDOM,)), _LEAST_WEIGHT)
            budget = min(budget, effort * _TRAINING_A_STEP * _TRAINING_STEPS / weight)
        self.game_runner.train_for(round_count(budget, _LEAST_TRAINING, _USUAL_TRAINING))

    def shortened_training(self, bots: Sequence[Bot]) -> int | None:
        """The `learned.budget` of these bots, if we chose it and it is less than usual."""
        budget, arguments = self.game_runner.training_budget, self.job.arguments
        unset = (b for b in bots if "budget" not in {*b.settings, *b.own_among(arguments)})
        is_ours = any(bot.kind is BotKind.LEARNED for bot in unset)
        return budget if is_ours and budget < _USUAL_TRAINING else None

    def training_warning(self, bot: Bot) -> Note | None:
        if bot.kind is not BotKind.LEARNED or bot not in self.seated:
            return None
        try:
            return self.game_runner.learning(bot).warning
        except OddsmithError:  # Its training failed, which a note has said.
            return None

    @property
    def training_budget(self) -> int:
        return self.game_runner.training_budget

    @property
    def has_secrets(self) -> bool:
        """Whether one seat can know what another does not."""
        return self.game_runner.has_hands or not self.game_runner.is_open

    @property
    def is_native(self) -> bool:
        return self.game_runner.engine == "native"

    def seating(self, bots: Sequence[Bot]) -> Lineup:
        """One bot a seat, from either a full list or a single bot for all."""
        seats = self.game_runner.seats
        if len(bots) not in (1, seats):
            raise InputError(
                f"{len(bots)} bots were given, but the game has {seats} seat{'s' * (seats != 1)}. "
                "Give one a seat, or one name for all. To compare bots, use --strategies."
            )
        return tuple(bots) * (seats // len(bots))

    def expert(self) -> Bot:
        """The strongest built-in bot that can play, and that leaves time for enough games."""
        if not self.game_runner.chooses or not self.is_native:
            return RANDOM
        # With hands, `search` goes by `learned`, and gains a few points for 1,000 times the work.
        if (bot := LEARNED if self.has_secrets else SEARCHES[0]) not in self.job.model.bots:
            return RANDOM
        if bot == LEARNED:
            return LEARNED
        if SEARCHES[0].own_among(self.job.arguments):
            return SEARCHES[0]
        counts = [MAIN_STEPS / self._cost(self.seating([each]), self.pilot) for each in SEARCHES]
        # Less effort plays fewer games with the same bot, for as long as there are enough.
        wanted = [each / max(1, self.effort) for each in _GAMES_WANTED]
        wanted = [max(each, _FEWEST_GAMES / self.effort) for each in (*wanted, 0)]
        return next((bot for bot, n, least in zip(SEARCHES, counts, wanted) if n >= least), RANDOM)

    def new_trials(self, count: int) -> range:
        """Trials that no other part of the study has played, so that samples are independent."""
        self._next += _TRIAL_STRIDE
        return range(self._next, self._next + count)

    def max_moves(self, lineup: Lineup) -> int:
        """An endless game costs `search` the square of its length, so it is cut off sooner."""
        if self._setup.max_moves or not _searches(lineup) or not self.pilot.finished.any():
            return self._setup.max_moves or MAX_MOVES
        longest = np.maximum(self.pilot.decisions, self.pilot.rounds)[self.pilot.finished].max()
        return min(MAX_MOVES, max(_SHORTEST_CUT_OFF, _SEARCH_CUT_OFF * int(longest)))

    def cut_off(self, lineup: Lineup) -> int:
        """The move limit that the engine is given, which for `search` is later than `max_moves`.

        `search` sees the limit coming, and would end a stalemate just to beat it. A game that ends
        between the two limits therefore counts as unfinished.
        """
        return int(self.max_moves(lineup) * (_CUT_OFF_MARGIN if _searches(lineup) else 1))

    def play(self, lineup: Lineup, trials: range, detail: bool = False, reroll: int = 0) -> Games:
        """After Ctrl-C, raises `Interrupted` with the games so far, if there are any."""
        try:
            with _replayable(self.prepare(lineup), self.shortened_training(lineup)):
                games = self.game_runner.play(self.prepare(lineup), trials, detail, reroll)
        except Interrupted as stop:
            inner = stop
            raise Interrupted(lambda: self._within_limit(lineup, inner.partial)) from None
        return self._within_limit(lineup, games)

    def _within_limit(self, lineup: Lineup, games: Games) -> Games:
        in_time = np.maximum(games.decisions, games.rounds) <= self.max_moves(lineup)
        if (in_time | ~games.finished).all():
            return games
        winners = games.winners & in_time[:, None]
        return replace(games, finished=games.finished & in_time, winners=winners)

    def sample(self, lineup: Lineup, steps: float, most: int, detail: bool = False) -> Games:
        """Plays as many fresh games as `steps` pays for, up to `most`."""
        count = round_count(steps / self.cost(lineup), MIN_GAMES, most)
        return self.play(lineup, self.new_trials(count), detail)

    def prepare(self, lineup: Lineup) -> Lineup:
        """Sets the engine's move limit, and returns the lineup in the form that it takes.

        A uniform lineup is passed as one bot, which then also fills seats that the pilot never saw.
        """
        self.game_runner.cut_off_after(self.cut_off(lineup))
        self.seated.update(lineup, self.game_runner.learners(lineup))
        return lineup if len(set(lineup)) > 1 else lineup[:1]

    def what_if(self, lineup: Lineup, trial: int, move: int, rollouts: int) -> Floats:
        """Payoffs by option, rollout and seat, when each option of one move is forced.

        Rollouts of a `search` game are random, as in that bot's own simulations.
        """
        then = [RANDOM] if _searches(lineup) else []
        with _replayable([]):
            return self.game_runner.what_if(self.prepare(lineup), trial, move, rollouts, then)

    def continuations(
        self, lineup: Lineup, trial: int, move: int, count: int, then: Lineup
    ) -> list[Games]:
        with _replayable([]):
            following, played = self.prepare(then), self.prepare(lineup)
            return self.game_runner.continuations(played, trial, move, count, following)

    def option_taken(self, lineup: Lineup, trial: int, move: int) -> int:
        """Its place among the options. Their labels would not tell, as two may be alike."""
        moves = self.play(lineup, range(trial, trial + 1), detail=True).moves
        if moves is None or move >= len(moves.taken):
            raise InputError(f"Game {trial} never finished, so its moves cannot be tried out.")
        return int(moves.taken[move])

    def what_if_cost(self, lineup: Lineup, options: float) -> tuple[float, float]:
        """The steps for each position, and for each of its rollouts."""
        then = self.seating([RANDOM]) if _searches(lineup) else lineup
        loads_policy = any(each.kind is BotKind.LEARNED for each in lineup)
        call_steps = _CALL_SETUP_STEPS + _POLICY_LOAD_STEPS * loads_policy
        return 2 * self.cost(lineup) + (options + 2) * call_steps, options * self.cost(then)

    def cost(self, lineup: Lineup) -> float:
        """The steps in one game of this lineup, measured on a small sample and cached."""
        if lineup not in self._costs:
            count = _SEARCH_PILOT_GAMES if _searches(lineup) else max(2, len(self.pilot) // 4)
            is_random = set(lineup) == {RANDOM}
            few = self.pilot if is_random else self.play(lineup, self.new_trials(count))
            self._costs[lineup] = self._cost(lineup, few)
        return self._costs[lineup]

    def guessed_cost(self, lineup: Lineup) -> float:
        """As `cost`, but with no games played: it assumes that they are as long as random ones."""
        return self._cost(lineup, self.pilot)

    def size(self, games: Games) -> float:
        """The mean steps in one of these games, leaving out the bots' search."""
        moves = games.decisions * self._decision_steps + games.rounds * self.game_runner.seats
        return _GAME_SETUP_STEPS + float(moves.mean())

    def _at_random(self, count: int, detail: bool = False) -> Games:
        with _replayable([RANDOM]):
            return self.game_runner.play([RANDOM], self.new_trials(count), detail)

    def _weight(self, lineup: Lineup) -> float:
        """What a step of this game really costs, with the designer's own bots but no others."""
        own = tuple(bot if bot.kind is BotKind.OWN else RANDOM for bot in lineup)
        own = own if len(set(own)) > 1 else own[:1]
        if own not in self._weights:
            cost = self.game_runner.cost(own, self._setup.max_moves or MAX_MOVES)
            self._weights[own] = cost / _SECONDS_A_STEP / self.size(self.pilot)
        return self._weights[own]

    @cached_property
    def _metered_search(self) -> float:
        """The steps that a game of `search` takes for each one of its `simulations`."""
        bot = SEARCHES[-1]
        seconds = self.game_runner.cost([bot], self.cut_off((bot,)))
        return seconds / _SECONDS_A_STEP / setting(bot, "simulations", {})

    def _cost(self, lineup: Lineup, like: Games) -> float:
        weight = self._weight(lineup) if self.is_native else _CPYTHON_SLOWDOWN
        steps = self.size(like) * max(1, weight)
        if searchers := [each for each in lineup if each.kind is BotKind.SEARCH]:
            total = sum(setting(each, "simulations", self.job.arguments) for each in searchers)
            decisions = like.decisions.clip(0, self.cut_off(lineup))
            played_on = float(self.pilot.decisions.clip(0, _LONGEST_SIMULATION).mean())
            simulation = _GAME_SETUP_STEPS + (decisions + played_on) / 2 * self._decision_steps
            weight = _SIMULATED_STEP * max(_LEAST_WEIGHT, self._weight((RANDOM,)))
            # The meter misses some of a very long game, or one that only better players drag out.
            each = max(weight * float((decisions * simulation).mean()), self._metered_search)
            each *= _GUIDED if self.game_runner.learners(searchers) else 1
            steps += each * total / len(lineup)
        return steps


@contextmanager
def _replayable(lineup: Sequence[Bot], training: int | None = None) -> Iterator[None]:
    """Rewrites a failed game's remedy into the `oddsmith run` flags that replay it.

    The game may belong to a side study, whose bots differ from those that the user gave.
    """
    try:
        yield
    except ModelError as error:
        if error.trial is None:
            raise
        if not lineup:
            error.remedy, error.trial = "It happened while other options were tried out.", None
            raise
        bots = shlex.quote(
            ",".join(b.source if isinstance(b.source, str) else b.name for b in lineup)
        )
        flags = f"learned.budget={training} " * bool(training)
        flags += f"--bots {bots} --replay {error.trial}"
        error.remedy, error.trial = f"To watch it again, use `oddsmith run` with {flags}", None
        raise


def _searches(lineup: Lineup) -> bool:
    return any(each.kind is BotKind.SEARCH for each in lineup)
