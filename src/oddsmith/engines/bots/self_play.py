"""Trains one policy of the `learned` bot, on as many threads as may be used.

Games are played in batches, each with the policy held still, and the policy is updated after each.
The batches' sizes depend only on counts, and their lessons add up alike however the games are
shared out. So the result is the same on any number of threads.
"""

import math
import queue
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.backend.workspace import reserved
from oddsmith.compiler.kernels import BoundKernel, kernel_address
from oddsmith.compiler.runtime import vectors
from oddsmith.compiler.runtime.play import control, learning, lessons, policy, scratch, survey
from oddsmith.compiler.runtime.play.policy import decayed
from oddsmith.compiler.runtime.play.updates import START, STUDY, update
from oddsmith.engines.arrays import Words
from oddsmith.engines.bots.policies import LearnedPolicy, Learning
from oddsmith.engines.sample import threads
from oddsmith.engines.sample.watchdog import POLL_SECONDS

if TYPE_CHECKING:
    from oddsmith.engines.bots.native import SeatedRunner

_FIRST_GAME = 1 << 50  # Far from the trials that it will play, whose dice it must not know.
_FEWEST_MOVES, _MOST_MOVES = 1000, 100_000  # Where a training game is cut off.
# A training ends when its decisions, its work or its chores have used up the budget. So a game with
# small decisions trains briefly, and a large one for longer, up to a limit.
_STEPS_A_DECISION, _STEPS_A_LOOK_UP, _WORK_A_STEP, _CHORES_A_STEP = 4, 0.5, 3000, 64
_BATCHES, _SMALLEST_BATCH, _MOST_GAMES = 3000, 200, 4096
_SURVEYED_DECISIONS, _SURVEYED_GAMES, _SURVEY_SHARE, _EVALUATION_SHARE = 5000, 50, 0.02, 0.01
_SETTLED_SHAPE = 1 << 40  # As a count of samples, it keeps a scale as it is.

_NOISE = 0.15  # The most that a new row's weights start at.
_RATE, _LAYER_RATE, _NODE_RATE, _SLOWING = 0.004, 0.001, 0.3, 2.0
_NODE_LIMIT = 6.0  # A node's step in a batch, over the bonus, which is what damps it.
_VISITS_TO_STAND_ALONE, _VISITS_A_BATCH = 1000, 4  # The network is the better guide to rarer views.
_FLOOR = 1e-4  # Added to a row's squared gradient for each decision, so that rare rows move less.
_EPSILON, _BONUS, _WIDE_BONUS, _FADING = 0.1, 0.3, 0.1, 3.6
_OPENINGS = 0.25  # Games that open at random reach the positions that a weak rival leads to.
_LEAST_VARIANCE = 0.05  # Of advantages, which vanish in a game that always ends in a draw.
# As shares of a training.
_AVERAGING_BEGINS, _MEAN_BEGINS, _AGE_OF_A_BASE = 0.5, 0.6, 0.6
_BATCHES_A_SNAPSHOT = 16

_KERNELS: tuple[Callable[..., Any], ...] = learning.think, update
_kernels_built = threading.Event()
_under_way: set[object] = set()  # Trainings, which share the threads.


@dataclass(frozen=True)
class Course:
    """All that a training depends on, beside the game."""

    budget: int
    seed: int
    base: LearnedPolicy | None = None


class _Counts(NamedTuple):
    games: int = 0
    work: int = 0
    chores: int = 0
    finished: int = 0
    decisions: int = 0
    looked_up: int = 0
    advantages: int = 0

    def plus(self, other: "_Counts") -> "_Counts":
        return _Counts(*map(sum, zip(self, other)))

    def share_of(self, budget: int) -> float:
        steps: float = (self.decisions - self.looked_up) * _STEPS_A_DECISION
        steps += self.looked_up * _STEPS_A_LOOK_UP
        return max(steps, self.work / _WORK_A_STEP, self.chores / _CHORES_A_STEP) / budget


def build_kernels(check_interrupt: Callable[[], None]) -> None:
    """The first time takes seconds, which must not count against a trial's limit."""
    if not _kernels_built.is_set():
        building = threads.start_on_deep_stack(lambda: [*map(kernel_address, _KERNELS)])
        while not wait([building], POLL_SECONDS).done:
            check_interrupt()
        building.result()
        _kernels_built.set()


def self_play(
    runner: "SeatedRunner", arguments: Mapping[str, Any], place: int, course: Course
) -> LearnedPolicy:
    """Trains the bot at `place` in the roster. Raises `Stopped`."""
    with ExitStack() as stack:
        _under_way.add(stack)
        stack.callback(_under_way.discard, stack)
        return _Training(runner, arguments, place, course, stack).run()


class _Training:
    def __init__(
        self,
        runner: "SeatedRunner",
        arguments: Mapping[str, Any],
        place: int,
        course: Course,
        stack: ExitStack,
    ) -> None:
        self._runner, self._arguments, self._place = runner, arguments, place
        self._course, self._stack = course, stack
        self._policy, self._lesson = reserved(8 * policy.SIZE), reserved(8 * lessons.SIZE)
        self._settings = self._lesson[: lessons.NOISE].view(np.float64)
        self._scratches = np.zeros(threads.allowed(), np.int64)
        addresses = self._policy.ctypes.data, self._lesson.ctypes.data
        self._update = BoundKernel(update, *addresses, self._scratches)
        self._players: list[_Player] = []
        self._longest = self._batches = 0
        notes = runner.game.sampler.notes
        self._calls_for_bluffs = False in notes.first_choice or notes.secrets is not None

    def run(self) -> LearnedPolicy:
        self._start()
        self._survey()
        trained = self._learn()
        self._policy[policy.STALL_LIMIT] = 2 * self._longest + 100
        tested = _Counts()
        while tested.share_of(self._course.budget) < _EVALUATION_SHARE:
            games = self._games_for(trained, _EVALUATION_SHARE / 2)
            tested = tested.plus(self._batch(scratch.EVALUATING, tested.games, games))
        views, unfinished = int(self._policy[policy.VIEWS]), 1 - tested.finished / tested.games
        found = Learning(trained.games, trained.decisions, views, unfinished)
        return LearnedPolicy(self._policy[: policy.NODES + self._policy[policy.USED]], found)

    def _start(self) -> None:
        words, chance = self._policy, np.random.default_rng(self._course.seed)

        def fill(place: Words, size: float) -> None:
            floats = place.view(np.float32)
            floats[:] = size * (2 * chance.random(floats.shape) - 1)

        fill(self._lesson[lessons.NOISE : lessons.WANTS], _NOISE)
        if base := self._course.base:
            words[: len(base.words)] = base.words
            samples = self._shapes()[:, survey.SAMPLES]
            samples[samples > 0] = _SETTLED_SHAPE
        else:
            rows = words[policy.ROWS : policy.INDEX].reshape(-1, vectors.WORDS)
            fill(rows[1 : policy.FIXED_ROWS], math.sqrt(3 / vectors.WIDTH))
            fill(rows[policy.JUDGE_ROW : policy.CRITIC_ROW + 1], 0.05)
            fill(rows[policy.TO_GAINS : policy.TO_GAINS + vectors.WIDTH], 0.02)
            words[policy.ROW_COUNT] = policy.FIXED_ROWS
        words[policy.KERNEL] = kernel_address(learning.think)
        self._update.run(0, START)

    def _shapes(self) -> Words:
        return self._policy[policy.SHAPES : policy.SLOTS].reshape(-1, policy.SHAPE_WORDS)

    def _survey(self) -> None:
        """Random games, on one thread. The first few only show how many seats there are."""
        seats, self._policy[policy.SEATS] = self._policy[policy.SEATS], 0
        done = self._batch(scratch.SURVEYING, 0, 2)
        if seats != self._policy[policy.SEATS]:
            self._shapes()[:] = self._policy[[policy.SHAPE_COUNT, policy.RESOURCE_COUNT]] = 0
        while True:
            done = done.plus(self._batch(scratch.SURVEYING, done.games, done.games // 2))
            is_enough = done.decisions >= _SURVEYED_DECISIONS and done.games >= _SURVEYED_GAMES
            if (
                is_enough
                or done.games > _MOST_GAMES
                or done.share_of(self._course.budget) > _SURVEY_SHARE
            ):
                return

    def _learn(self) -> _Counts:
        budget, done, variance = self._course.budget, _Counts(), 1.0
        recent = _Counts(1, decisions=1)
        # Self-play circles an equilibrium, so the network ends as the mean of its later selves.
        mean = np.zeros((vectors.MOST_ROWS, vectors.WIDTH), np.float32)
        snapshots = np.zeros((vectors.MOST_ROWS, 1), np.float32)
        while (progress := done.share_of(budget)) < 1:
            share = max(1 / _BATCHES, _SMALLEST_BATCH / budget)
            games = self._games_for(recent, share) if done.games else 2
            self._schedule(progress, recent.decisions / recent.games, games, variance)
            batch = self._batch(scratch.LEARNING, done.games, games)
            done = done.plus(batch)
            if progress > _MEAN_BEGINS and self._batches % _BATCHES_A_SNAPSHOT == 0:
                weights = self._weights()
                snapshots[: len(weights)] += 1
                mean[: len(weights)] += (weights - mean[: len(weights)]) / snapshots[: len(weights)]
            if not done.decisions and done.games > _MOST_GAMES:
                break  # The game never offers a choice.
            recent = _Counts(*(old * 9 // 10 + 10 * new for old, new in zip(recent, batch)))
            variance = recent.advantages / learning.ADVANTAGE_UNIT / max(recent.decisions, 1)
        kept = np.count_nonzero(snapshots)
        self._weights()[:kept] = mean[:kept]
        return done

    def _weights(self) -> NDArray[np.float32]:
        rows = self._policy[policy.ROWS : policy.INDEX].view(np.float32).reshape(-1, vectors.WIDTH)
        return rows[: self._policy[policy.ROW_COUNT]]

    def _games_for(self, like: _Counts, share: float) -> int:
        """How many games make this share of the budget."""
        games = like.games * share / like.share_of(self._course.budget)
        return min(2 * math.ceil(games / 2), _MOST_GAMES)

    def _schedule(self, progress: float, length: float, games: int, variance: float) -> None:
        """A training that goes on from another starts with little exploration."""
        settings = self._settings
        age = _AGE_OF_A_BASE + (1 - _AGE_OF_A_BASE) * progress if self._course.base else progress
        fading, pace = decayed(_FADING * age), min(_SLOWING * (1.02 - age), 1.0)
        self._lesson[lessons.IS_AVERAGING] = progress > _AVERAGING_BEGINS
        settings[lessons.OPENINGS], settings[lessons.LONGEST_OPENING] = _OPENINGS, length
        settings[lessons.EPSILON] = _EPSILON * fading
        settings[lessons.BONUS] = _BONUS * fading
        settings[lessons.WIDE_BONUS] = _WIDE_BONUS * fading
        settings[lessons.SCALE] = 1 / math.sqrt(variance + _LEAST_VARIANCE)
        settings[lessons.RATE], settings[lessons.LAYER_RATE] = _RATE * pace, _LAYER_RATE * pace
        settings[lessons.NODE_RATE] = _NODE_RATE * pace
        self._batches += 1
        settings[lessons.NODE_LIMIT] = _NODE_LIMIT * settings[lessons.BONUS] * self._batches
        takeover = max(_VISITS_TO_STAND_ALONE, _VISITS_A_BATCH * self._batches)
        settings[lessons.TAKEOVER] = takeover if self._calls_for_bluffs else math.inf
        settings[lessons.FLOOR] = _FLOOR * (length * games + 1)

    def _batch(self, mode: int, first: int, games: int) -> _Counts:
        count = len(self._scratches) // len(_under_way) if mode != scratch.SURVEYING else 1
        count = max(min(count, games), 1)
        while len(self._players) < count:
            self._add_player()
        players, first = self._players[:count], first + _FIRST_GAME * mode
        self._lesson[lessons.SHARE] = scratch.JOURNAL_WORDS // games
        edges = [first + games * each // count for each in range(count + 1)]
        for player, start, stop in reversed([*zip(players, edges, edges[1:])]):
            player.play(mode, self._course.seed, start, stop)
        for player in players[1:]:
            player.wait(self._runner)
        if mode != scratch.EVALUATING:
            self._update.run(count, STUDY)
        total = _Counts(games)
        for player in players:
            *sums, _, longest = player.scratch[: scratch.LESSON].tolist()
            total, self._longest = total.plus(_Counts(0, *sums)), max(self._longest, longest)
            player.scratch[: scratch.LESSON] = 0
        return total

    def _add_player(self) -> None:
        is_helper = bool(self._players)
        runner = self._runner.game.runner(self._arguments) if is_helper else self._runner
        player = _Player(runner)
        most_moves = min(max(self._course.budget // 500, _FEWEST_MOVES), _MOST_MOVES)
        self._stack.enter_context(player.seated(self._place, self._policy, most_moves))
        if is_helper:
            self._stack.enter_context(player.on_own_thread())
        player.scratch[scratch.LESSON] = self._lesson.ctypes.data
        self._scratches[len(self._players)] = player.scratch.ctypes.data
        self._players.append(player)


class _Player:
    """Plays its share of each batch."""

    def __init__(self, runner: "SeatedRunner") -> None:
        self._runner, self.scratch = runner, reserved(8 * scratch.SIZE)
        self._orders: queue.SimpleQueue[tuple[int, int, int] | None] | None = None
        self._outcomes: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

    @contextmanager
    def seated(self, place: int, known: Words, most_moves: int) -> Iterator[None]:
        """Gives the bot at `place` every seat, for the time being."""
        words = self._runner.control_block
        saved = words.copy()
        words[control.SCRATCH] = self.scratch.ctypes.data
        words[control.BOT_DATA + place] = known.ctypes.data
        words[control.LINEUP : control.LINEUP + control.MOST_SEATS] = place
        words[[control.DETAIL, control.KEEPS_SCRIPT, control.PRESET]], words[control.FORK] = 0, -1
        words[control.SEAT_LIMIT], words[control.REROLL] = control.MOST_SEATS, 0
        words[control.MOST_MOVES] = most_moves
        try:
            yield
        finally:
            saved[control.PASSES] = words[control.PASSES]
            words[:] = saved

    @contextmanager
    def on_own_thread(self) -> Iterator[None]:
        orders = self._orders = queue.SimpleQueue()

        def serve() -> None:
            while order := orders.get():
                try:
                    self._runner.play_training_games(*order)
                    self._outcomes.put(None)
                except BaseException as error:
                    self._outcomes.put(error)

        thread = threads.start_on_deep_stack(serve)
        try:
            yield
        finally:
            orders.put(None)
            self._runner.interrupt()
            thread.result()  # It must not outlive the memory that it uses.

    def play(self, mode: int, seed: int, start: int, stop: int) -> None:
        self._runner.control_block[control.TRAINING] = mode
        if self._orders:
            self._orders.put((seed, start, stop))
        else:
            self._runner.play_training_games(seed, start, stop)

    def wait(self, watched: "SeatedRunner") -> None:
        """The watchdog sees only the first runner, which therefore shows this one's progress."""
        before = int(watched.control_block[control.PASSES])
        while True:
            with suppress(queue.Empty):
                if error := self._outcomes.get(timeout=POLL_SECONDS):
                    raise error
                return
            watched.check_interrupt()
            watched.control_block[control.PASSES] = (
                before + self._runner.control_block[control.PASSES]
            )
