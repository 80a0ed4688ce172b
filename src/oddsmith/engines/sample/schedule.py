"""Hands out trials to threads, adds their tallies up in trial order, and decides when to stop.

Results must not depend on threads or timing, though floating-point sums depend on their order. So
there are two units. A chunk is what a thread takes: its size follows the clock, and its tally is
exact counts. A block is what the statistics advance by: its bounds depend only on the model's
results. No chunk crosses the end of a block, and blocks are added in order. In a long run, a chain
is both a block and a chunk.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from oddsmith.engines.chains import chain_of
from oddsmith.engines.failures import TrialFailed
from oddsmith.engines.models.model import Model
from oddsmith.engines.sample.batches import Batcher, Batches, of_chains
from oddsmith.engines.sample.tally import EventRecords, Tally
from oddsmith.engines.sample.totals import Marks, RunningEstimate, Totals
from oddsmith.errors import ModelError

MOST_TRIALS = 10**11
_SMALLEST_BLOCK = 64
# Few enough figures to stay in the processor's cache, yet enough trials for each call of NumPy.
_USUAL_FIGURES, _USUAL_TRIALS, _MOST_FIGURES = 2**16, 2048, 2**21
_CHUNK_SECONDS, _SECONDS_A_COLUMN = 0.05, 0.0005
# An sd from fewer trials than this is too unsure to stop on, or to give up on.
_FEWEST_TO_STOP, _FEWEST_TO_GIVE_UP = 1000, 10_000
_COARSENESS_OF_A_POINT = 8  # A study holds thousands of distributions at once.
_MORE_IF_UNTAKEN = 10
_TRIALS_TO_LOOK_AT = 16
# An interval that comes from the spread between blocks needs many of them.
_BLOCKS_TO_POOL, _GROWTH_TO_POOL, _FEWEST_CHAINS_TO_STOP = 64, 24, 32


@dataclass
class _Block:
    stop: int
    tallied_to: int
    tally: Tally = field(default_factory=Tally)


def _fitting_trials(like: Tally) -> int:
    """The size for a block of trials that return as many figures as these."""
    width = max(1, math.ceil(like.figures / like.trials))
    return min(max(_USUAL_FIGURES // width, _USUAL_TRIALS), _MOST_FIGURES // width)


class Schedule:
    """Runs `trials` trials, or else goes on until every mean is known to ± `precision`."""

    is_traced = False  # Whether tallies must keep each trial's own figures.

    def __init__(
        self, trials: int | None, precision: float | None, threads: int, model: Model | None = None
    ) -> None:
        self._is_chained = bool(model and model.keeps_state)
        self._pools = bool(model and model.pooled)
        self._small_block = min(
            _SMALLEST_BLOCK, (trials or _FEWEST_TO_STOP) // _BLOCKS_TO_POOL or 1
        )
        self.totals = Totals()
        self.marks: Marks = ()
        # A run to a precision makes at least this many trials if a mean could hang on a rare
        # outcome, and more if there is a sign of one.
        self.min_trials = self.min_trials_if_rare = 0
        self._has_met_outlier = False
        # By `time.monotonic`. The trials handed out by then are all finished, or the long ones
        # would be missed. The result is thus that of a run that had asked for so many.
        self.deadline = math.inf
        self.is_out_of_time = False
        self.done = 0
        self.expected = trials
        self.error: Exception | None = None
        self.ended = threading.Event()
        self._precision = precision
        self._end = trials or MOST_TRIALS
        self._most_open_blocks = 2 * threads
        self._changed = threading.Condition()
        self._blocks: deque[_Block] = deque()
        self._waiting: dict[int, Tally | Exception] = {}
        self._next = 0
        self._chunk_size = 1
        self._block_size: int | None = None

    @property
    def untaken(self) -> int:
        return 0 if self._is_drained() else self._end - self._next

    def begin(self, count_figures: Callable[[range], int], before: "Schedule | None") -> None:
        """Called by the first thread to take part, with the schedule that it served last."""

    def take(self, wait: bool = True) -> range | None:
        """The next trials to run. None if there are no more, or none yet and `wait` is false."""
        with self._changed:
            self._changed.wait_for(lambda: not wait or self._is_drained() or self._can_open_chunk())
            if self._is_drained() or not self._can_open_chunk():
                return None
            if not self._blocks or self._blocks[-1].stop == self._next:
                size = len(chain_of(self._next)) if self._is_chained else self._next_block_size()
                self._blocks.append(_Block(min(self._next + size, self._end), self._next))
            chunk = range(self._next, self._blocks[-1].stop)
            chunk = chunk if self._is_chained else chunk[: self._chunk_size]
            self._next = chunk.stop
            return chunk

    def deliver(self, chunk: range, outcome: Tally | Exception, seconds: float) -> None:
        """An error counts once all earlier trials are in, so that the first one is reported."""
        with self._changed:
            self._waiting[chunk.start] = outcome
            if isinstance(outcome, Tally):
                self.done += len(chunk)
                self._fit_chunk_size(outcome, seconds)
                self._heed_deadline()
            else:
                self._end = min(self._end, self._next)
            try:
                self._add_what_is_ready()
            except Exception as error:
                self.error = error
                self.end()
            self._changed.notify_all()

    def end(self) -> None:
        with self._changed:
            self.ended.set()
            self._changed.notify_all()

    def end_early(self) -> None:
        """Keeps the trials that are in so far, with no gap before them."""
        with self._changed:
            self.end()
            if self._blocks and (begun := self._blocks.popleft().tally).trials:
                self._keep(begun)
            self.totals.checkpoint()

    def latest_estimate(self) -> tuple[str, RunningEstimate] | None:
        """Of the first metric that has a mean."""
        with self._changed:
            return next(((name, each[-1]) for name, each in self.totals.history.items()), None)

    def raise_any_error(self) -> None:
        if isinstance(self.error, TrialFailed):
            failure = self.error.failure
            if not failure.can_be_replayed:
                raise ModelError(str(failure), place=failure.place)
            option = ", keep_state=True" * self._is_chained
            raise ModelError(
                str(failure),
                f"To watch it again, add --replay {failure.trial}, "
                f"or in Python call replay(model, {failure.trial}{option}).",
                place=failure.place,
                trial=failure.trial,
                flag="--replay",
            )
        if self.error:
            raise self.error

    def _heed_deadline(self) -> None:
        if not self._is_drained() and time.monotonic() > self.deadline:
            self._end = self._blocks[-1].stop = self._next
            self.is_out_of_time = True

    def _next_block_size(self) -> int:
        """Blocks grow slowly, so that the estimate can be watched as it settles."""
        if self._pools:
            return max(self._small_block, min(self._next // _GROWTH_TO_POOL, self._block_size or 0))
        return max(_SMALLEST_BLOCK, min(self._next // 4, self._block_size or 0))

    def _fit_chunk_size(self, last: Tally, seconds: float) -> None:
        # Each column costs time however few the trials, so wide results need longer chunks.
        wanted = _CHUNK_SECONDS + _SECONDS_A_COLUMN * len(last.columns)
        by_clock = int(last.trials * wanted / max(seconds, 1e-6))
        self._chunk_size = max(1, min(by_clock, 8 * self._chunk_size, 2 * _fitting_trials(last)))

    def _is_drained(self) -> bool:
        return self.ended.is_set() or self._next >= self._end

    def _can_open_chunk(self) -> bool:
        """Only a few blocks may be open at once, and the first one sizes the rest."""
        if not self._blocks or self._next < self._blocks[-1].stop:
            return True
        return self._block_size is not None and len(self._blocks) < self._most_open_blocks

    def _add_what_is_ready(self) -> None:
        while not self.ended.is_set() and self._blocks:
            block = self._blocks[0]
            outcome = self._waiting.pop(block.tallied_to, None)
            if outcome is None:
                return
            if isinstance(outcome, Exception):
                raise outcome
            block.tallied_to += outcome.trials
            block.tally.include(outcome)
            if block.tallied_to == block.stop:
                self._add_block(self._blocks.popleft().tally)

    def _add_block(self, tally: Tally) -> None:
        if self._block_size is None:
            self._block_size = _fitting_trials(tally)
        self._keep(tally)
        if self.totals.trials == self._end or self._is_precise():
            self.is_out_of_time &= self.totals.trials == self._end
            self.totals.checkpoint()
            self.end()

    def _keep(self, tally: Tally) -> None:
        self.totals.add(tally)

    def _is_precise(self) -> bool:
        """The stopping rule. It also estimates how many trials the run will take."""
        if self._precision is None or self.totals.trials < _FEWEST_TO_STOP:
            return False
        if self._is_chained and self.totals.blocks < _FEWEST_CHAINS_TO_STOP:
            return False
        # Stopping as soon as an outlier is diluted would pick just the runs that look too sure.
        self._has_met_outlier |= self.totals.rests_on_an_outlier()
        shortfall = self.totals.shortfall(self._precision)
        if shortfall is None:
            is_rare = self._has_met_outlier or self.totals.has_constant_number()
            self.expected = self.min_trials_if_rare if is_rare else self.min_trials
            self.expected *= _MORE_IF_UNTAKEN if self.totals.untaken(self.marks) else 1
            return self.totals.trials >= self.expected or not self.totals.has_unbounded_mean()
        name, needed = shortfall
        if needed > MOST_TRIALS and self.totals.trials >= _FEWEST_TO_GIVE_UP:
            raise ModelError(
                f"Knowing {name!r} to ±{self._precision:g} would take about {needed:.0e} trials, "
                f"and the most is {MOST_TRIALS:.0e}. Ask for a coarser precision."
            )
        self.expected = int(min(needed, MOST_TRIALS))
        return False


class PointSchedule(Schedule):
    """For one of a study's many short runs: few blocks, and chunks sized by the run before."""

    is_traced = True

    def __init__(self, trials: range, threads: int, model: Model) -> None:
        super().__init__(len(trials), None, threads, model)
        self.totals = Totals(_COARSENESS_OF_A_POINT)
        self._batcher = Batcher(trials)
        self.trials = trials
        self._next, self._end = trials.start, trials.stop

    @property
    def batches(self) -> Batches:
        if self._is_chained:
            return of_chains(*self.totals.by_chain())
        return self._batcher.batches

    def begin(self, count_figures: Callable[[range], int], before: Schedule | None) -> None:
        """Sizes the blocks by the first few trials. No chunk is handed out until then."""
        self._chunk_size, first = before._chunk_size if before else 1, Tally(1)
        try:
            if len(self.trials) > _SMALLEST_BLOCK and not self._is_chained:
                first = Tally(_TRIALS_TO_LOOK_AT, count_figures(self.trials[:_TRIALS_TO_LOOK_AT]))
        except Exception as error:
            self.error = error
            self.end()
        with self._changed:
            self._block_size = _fitting_trials(first)
            self._changed.notify_all()

    def _can_open_chunk(self) -> bool:
        return self._block_size is not None and super()._can_open_chunk()

    def _next_block_size(self) -> int:
        size = max(_SMALLEST_BLOCK, self._block_size or 0)
        return min(size, math.ceil(len(self.trials) / _BLOCKS_TO_POOL)) if self._pools else size

    def _add_block(self, tally: Tally) -> None:
        if not self._is_chained:
            self._batcher.add(tally)
        self.totals.add(tally, keeps_history=False)
        if self.totals.trials == len(self.trials):
            self.end()


class GameSchedule(Schedule):
    """For watched games, whose events it keeps."""

    def __init__(self, trials: range, threads: int) -> None:
        super().__init__(len(trials), None, threads)
        self.events: list[EventRecords] = []
        self._next, self._end = trials.start, trials.stop

    def _add_block(self, tally: Tally) -> None:
        self._block_size = self._block_size or _fitting_trials(tally)
        self._keep(tally)
        if self.totals.trials == self.expected:
            self.end()

    def _keep(self, tally: Tally) -> None:
        self.events += tally.events
        self.totals.add(tally, keeps_history=False)
