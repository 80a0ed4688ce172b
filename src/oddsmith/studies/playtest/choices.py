"""Counts decisions: how many a game has, their branching factor, and each option's pick rate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddsmith.compiler.contract import BotKind
from oddsmith.engines.arrays import Flags, Words
from oddsmith.engines.bots.games import Games, Moves
from oddsmith.studies.playtest.budget import GameBatch
from oddsmith.studies.playtest.evidence import MIN_GAMES, Estimate, mean_of, ratio_of, score_of

_MOST_OPTIONS = 400  # Of one decision. The rest are those that are offered least.


@dataclass(frozen=True)
class DecisionLoad:
    """Decisions a game and a round, and options a decision, over all seats. Forced moves are left
    out.
    """

    a_game: Estimate
    a_round: Estimate | None
    options: Estimate


@dataclass(frozen=True)
class DecisionLoads:
    """The load over all decisions, and for each named decision."""

    load: DecisionLoad
    by_name: dict[str, DecisionLoad]
    forced: float  # The share of all decisions that had only one option.


@dataclass(frozen=True)
class Position:
    """One decision in a recorded game."""

    play: GameBatch
    row: int  # Of its moves.

    @property
    def moves(self) -> Moves:
        assert self.play.games.moves
        return self.play.games.moves

    @property
    def options(self) -> list[int]:
        starts = self.moves.starts
        return [int(each) for each in self.moves.options[starts[self.row] : starts[self.row + 1]]]


@dataclass(frozen=True, eq=False)
class Usage:
    """The pick rate of one option of one decision, counted only where there was an alternative."""

    decision: str
    key: int
    rate: Estimate  # The share of the offers that were taken up.
    by_bot: dict[str, float]
    by_chance: float  # What the rate would be at random.
    offers: int
    plays: Sequence[GameBatch]
    where: Words  # For each offer, its play, its row, and whether it was taken.

    def positions(self, count: int, taken: bool, rng: np.random.Generator) -> list[Position]:
        """A random sample of the positions at which it was taken, or else of those where it was
        not.
        """
        found = self.where[self.where[:, 2] == taken]
        picked = rng.choice(len(found), min(count, len(found)), replace=False)
        return [Position(self.plays[play], row) for play, row, _ in found[picked].tolist()]


def loads_of(games: Games) -> DecisionLoads | None:
    moves = games.moves
    if moves is None or not (real := np.diff(moves.starts) > 1).any():
        return None

    def load(rows: Flags) -> DecisionLoad:
        counts = np.bincount(moves.game[rows], minlength=len(games))
        options = np.bincount(moves.game[rows], np.diff(moves.starts)[rows], len(games))
        a_round = ratio_of(counts, games.rounds) if games.rounds.any() else None
        return DecisionLoad(mean_of(counts), a_round, ratio_of(options, counts))

    counts = np.bincount(moves.name[real])
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][:_MOST_OPTIONS]
    by_name = {moves.names[each]: load(real & (moves.name == each)) for each in commonest}
    return DecisionLoads(load(real), by_name, 1 - float(real.mean()))


def usage_of(plays: Sequence[GameBatch]) -> dict[str, list[Usage]]:
    """The options of each decision, the highest pick rate first. `random`'s moves are left out.

    Offers within one game are correlated, so the interval treats each game as a cluster.
    """
    bots = list(dict.fromkeys(bot.name for play in plays for bot in play.lineup))
    names = sorted({name for play in plays if play.games.moves for name in play.games.moves.names})
    parts = [_offers(play, at, names, bots) for at, play in enumerate(plays)]
    if not parts or not (offers := np.concatenate(parts, axis=1)).size:
        return {}
    offers = offers[:, np.lexsort((offers[1], offers[0]))]
    bounds = np.flatnonzero(np.diff(offers[:2], axis=1).any(axis=0)) + 1
    starts, stops = np.append(0, bounds), np.append(bounds, offers.shape[1])
    found: dict[str, list[Usage]] = {}
    for at in np.argsort(starts - stops, kind="stable"):
        if stops[at] - starts[at] < MIN_GAMES:
            break
        name, key, play, row, taken, game, bot, count = offers[:, starts[at] : stops[at]]
        if len(found.get(names[name[0]], ())) == _MOST_OPTIONS:
            continue
        games = np.unique(play << 32 | game, return_inverse=True)[1]
        if games.max() + 1 >= MIN_GAMES:
            usage = Usage(
                names[name[0]],
                int(key[0]),
                score_of(np.bincount(games, taken), np.bincount(games)),
                {bots[each]: float(taken[bot == each].mean()) for each in np.unique(bot)},
                float((1 / count).mean()),
                len(taken),
                plays,
                np.column_stack([play, row, taken]),
            )
            found.setdefault(usage.decision, []).append(usage)
    return {name: sorted(each, key=lambda it: -it.rate.value) for name, each in found.items()}


def _offers(play: GameBatch, number: int, names: list[str], bots: list[str]) -> Words:
    """A column for each option that was offered to a bot other than `random`.

    The rows are decision, option key, batch, move, whether it was taken, game, bot and the number
    of options.
    """
    moves = play.games.moves
    assert moves
    counts, seat = np.diff(moves.starts), moves.seat % len(play.lineup)
    is_good = np.array([each.kind is not BotKind.RANDOM for each in play.lineup])
    row = np.repeat(np.arange(len(counts)), counts)
    places = np.flatnonzero(((counts > 1) & is_good[seat])[row])
    row = row[places]
    return np.stack(
        [
            np.array([names.index(each) for each in moves.names], np.int64)[moves.name[row]],
            moves.options[places],
            np.full(len(row), number),
            row,
            places == moves.starts[row] + moves.taken[row],
            moves.game[row],
            np.array([bots.index(each.name) for each in play.lineup])[seat[row]],
            counts[row],
        ]
    )
