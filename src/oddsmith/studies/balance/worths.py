"""Measures each item's worth, in rounds that go more and more to the doubtful ones.

A chosen item is measured where a seat can first take it: the game in which it does, less the game
in which it makes its best other move. One of the two has been played already. A dealt item is put
in place of one of the seat's first cards.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from oddsmith import progress
from oddsmith.compiler.runtime.play.experiments import Change
from oddsmith.engines.arrays import Flags, Floats, Words
from oddsmith.engines.bots.games import Games
from oddsmith.studies.balance.pairs import Offers, PairedGames, offers_in

_MOST_OPTIONS_AT_ONCE, _MOST_GAMES_AT_ONCE, _FEWEST_GAMES = 3_000_000, 40_000, 50
_BAN_SHARE, _LATER_SHARE = 0.2, 0.25
_FEWEST_SAMPLES, _GAMES_TO_TURN_UP = 30, 20_000


class Means:
    """One an item. Samples from one game hang together, so the errors are over games."""

    def __init__(self, items: int) -> None:
        self._sums = np.zeros((5, items))

    def add(self, game: Words, item: Words, values: Floats) -> None:
        items, known = self._sums.shape[1], ~np.isnan(values)
        cluster, back = np.unique(game[known] * items + item[known], return_inverse=True)
        count, total = np.bincount(back), np.bincount(back, values[known])
        for row, each in enumerate((count, total, count * count, count * total, total * total)):
            self._sums[row] += np.bincount(cluster % items, each, items)

    @property
    def counts(self) -> Floats:
        return self._sums[0]  # type: ignore[no-any-return]

    @property
    def values(self) -> Floats:
        return np.where(self.counts > 0, self._sums[1] / np.maximum(self.counts, 1), np.nan)

    def errors(self, spread: float) -> Floats:
        """One more sample of this `spread` is counted, so that a run of ties is no certainty."""
        count, _, squares, products, totals = self._sums
        mean = np.nan_to_num(self.values)
        scatter = np.maximum(totals - 2 * mean * products + mean**2 * squares, 0) + spread**2
        return np.where(count >= _FEWEST_SAMPLES, np.sqrt(scatter) / np.maximum(count, 1), np.inf)


@dataclass
class Evidence:
    worth: Means
    held: Means  # The payoff of seats that had it.
    taken: Means  # The share of offers.
    when: Means  # The share of the game that had passed, where it was first taken.
    banned: Means  # What a seat that took it loses if it may not.
    takers: Floats
    games: int = 0
    seats: int = 1
    unfinished: int = 0
    spread: float = 0.0  # Of payoffs.
    # For pairs of items: each sample's item and gain, and the items that its seat had by then.
    samples: list[tuple[Words, Floats, Words, Words]] = field(default_factory=list)

    @classmethod
    def none_yet(cls, items: int) -> "Evidence":
        worth, held, taken, when, banned = (Means(items) for _ in range(5))
        return cls(worth, held, taken, when, banned, np.zeros(items))

    @property
    def errors(self) -> Floats:
        return self.worth.errors(self.spread)


class Measurement:
    """`seconds` are nominal, for one core."""

    def __init__(self, games: PairedGames, in_full: bool) -> None:
        self._games, self._in_full = games, in_full
        self.evidence = Evidence.none_yet(len(games.items))
        self._rng, self._cost = np.random.default_rng(games.job.seed), games.seconds_a_game()
        self._pairs_a_game = np.full(len(games.items), min(1.0, 10 / len(games.items)))
        self.spent = 0.0

    def play(self, seconds: float, wanted: Flags, most_samples: float) -> None:
        """Stops sooner once the `wanted` items have that many samples."""
        evidence, pilot, end = self.evidence, self._games.pilot, self.spent + seconds
        options = len(pilot.moves.options) / len(pilot) if pilot.moves else 0
        most = min(_MOST_OPTIONS_AT_ONCE / (options + 1), _MOST_GAMES_AT_ONCE)
        while self.spent < end:
            counts = evidence.worth.counts
            is_offered = (counts > 0) | (evidence.games < _GAMES_TO_TURN_UP)
            if not (wanted := wanted & is_offered & (counts < most_samples)).any():
                break
            rates = self._pairs_a_game[wanted]
            needed = (most_samples - counts[wanted]) / np.maximum(rates, 1e-9)
            count = min((end - self.spent) / self._cost / (1 + rates.sum()), most, needed.max())
            if not evidence.games:
                count /= 8  # The rates are only guesses.
            with progress.timed(self._games.seconds, "run"):
                self._batch(max(int(count), _FEWEST_GAMES), wanted)

    def _batch(self, count: int, wanted: Flags) -> None:
        evidence, games = self.evidence, self._games.fresh(count)
        replayed = (self._dealt if self._games.items.places else self._chosen)(games, wanted)
        self.spent += self._cost * (count + replayed)
        evidence.games, evidence.seats = evidence.games + count, self._games.seats
        evidence.unfinished += int((~games.finished).sum())
        if not evidence.spread and games.finished.any():
            evidence.spread = float(games.payoffs[games.finished].std())

    def _dealt(self, games: Games, wanted: Flags) -> int:
        items, places = np.flatnonzero(wanted), np.array(self._games.items.places)
        each = min(len(items), 8)
        game = np.repeat(np.arange(len(games)), each)
        item = items[(self._rng.integers(len(items)) + np.arange(len(game))) % len(items)]
        seats = np.bincount(places[:, 2])
        odds = 1 / seats[places[:, 2]]  # Each seat as often as another.
        place = places[self._rng.choice(len(places), len(games), p=odds / odds.sum())][game]
        deal, position, seat = place.T
        gain = self._games.again(
            games, game, Change.DEAL, item=item, seat=seat, deal=deal, position=position
        )
        self._pairs_a_game[:] = each / len(items)
        self.evidence.worth.add(game, item, gain)
        self.evidence.held.add(game, item, gain + games.payoffs[game, seat])
        return len(game)

    def _chosen(self, games: Games, wanted: Flags) -> int:
        found = offers_in(games, self._games.items, self._games.seats)
        self._describe(games, found)
        self._pairs_a_game = np.bincount(found.item, minlength=len(wanted)) / len(games)
        tried = found.where(wanted[found.item])
        self.evidence.worth.add(tried.game, tried.item, self._gains(games, tried, found))
        if not self._in_full:
            return len(tried.game)
        # A seat may hold nothing yet at its first chance, which would tell nothing of pairs.
        later = tried.where((tried.offers > 1) & (self._rng.random(len(tried.game)) < _LATER_SHARE))
        self._gains(
            games, later._replace(move=later.later_move, is_taken=later.is_taken_later), found
        )
        return len(tried.game) + len(later.game) + self._ban(games, found, wanted)

    def _gains(self, games: Games, tried: Offers, found: Offers) -> Floats:
        change = np.where(tried.is_taken, Change.LEAVE, Change.TAKE)
        columns = {"item": tried.item, "seat": tried.seat, "move_count": tried.move}
        gain = self._games.again(games, tried.game, change, **columns)
        gain = np.where(tried.is_taken, -gain, gain)
        if self._in_full:
            held = _held_before(tried, found, self._games.seats)
            self.evidence.samples.append((tried.item, gain, *held))
        return gain

    def _describe(self, games: Games, found: Offers) -> None:
        evidence, took = self.evidence, found.taken_at >= 0
        game, item = found.game[took], found.item[took]
        evidence.held.add(game, item, games.payoffs[game, found.seat[took]])
        evidence.when.add(game, item, found.taken_at[took] / games.decisions[game])
        evidence.takers += np.bincount(item, minlength=len(evidence.takers))
        each = np.repeat(np.arange(len(took)), found.offers)
        share = (found.takes / found.offers)[each]
        evidence.taken.add(found.game[each], found.item[each], share)

    def _ban(self, games: Games, found: Offers, wanted: Flags) -> int:
        """Restricted play. A seat that never took the item would have played just the same."""
        tried = (found.taken_at >= 0) & wanted[found.item]
        tried &= self._rng.random(len(tried)) < _BAN_SHARE
        game, item = found.game[tried], found.item[tried]
        columns = {"item": item, "seat": found.seat[tried], "move_count": found.taken_at[tried]}
        self.evidence.banned.add(game, item, -self._games.again(games, game, Change.BAN, **columns))
        return len(game)


def _held_before(tried: Offers, found: Offers, seats: int) -> tuple[Words, Words]:
    """Pairs of a sample's index and an item that its seat had taken by then."""
    took = found.where(found.taken_at >= 0)
    holder, asker = took.game * seats + took.seat, tried.game * seats + tried.seat
    first = holder.searchsorted(asker)
    counts = holder.searchsorted(asker, side="right") - first
    sample = np.repeat(np.arange(len(asker)), counts)
    row = first[sample] + np.arange(len(sample)) - np.repeat(np.cumsum(counts) - counts, counts)
    is_earlier = took.taken_at[row] < tried.move[sample]
    return sample[is_earlier].astype(np.int32), took.item[row][is_earlier].astype(np.int16)


def in_rounds(
    measurement: Measurement, seconds: float, most_samples: float, doubtful: Callable[[], Flags]
) -> None:
    """The first round is for every item."""
    wanted, end = np.ones(len(measurement.evidence.takers), bool), measurement.spent + seconds
    for share, samples in ((0.35, 1 / 8), (0.3, 1 / 4), (0.5, 1 / 2), (1.0, 1.0)):
        measurement.play(share * (end - measurement.spent), wanted, samples * most_samples)
        wanted = doubtful()
