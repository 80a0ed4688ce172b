"""Decodes the events that either engine records for watched games, into `Games`.

An event is a record with a negative key. `compiler/runtime/play/events.py` defines the encoding.
"""

from collections.abc import Sequence

import numpy as np

from oddsmith.compiler.runtime.play import events
from oddsmith.engines.arrays import Flags, Floats, Words
from oddsmith.engines.bots.games import Games, Moves, Standings
from oddsmith.engines.metrics.results import Metrics
from oddsmith.engines.sample.tally import EventRecords


class EventLog:
    def __init__(self, pieces: Sequence[EventRecords]) -> None:
        words = ~np.concatenate([each.keys for each in pieces])
        self._kinds = (words & (1 << events.EVENT_BITS) - 1).astype(np.uint8)
        self._payloads = words >> events.EVENT_BITS
        self._figures = np.concatenate([each.figures for each in pieces])
        self._pieces = pieces
        self._ends = self._places(events.END)

    @property
    def seats(self) -> int:
        return int(self._payloads[self._places(events.LENGTH)].max())

    def games(self, trials: range, seats: int, detail: bool, metrics: Metrics) -> Games:
        outcomes = self._payloads[self._ends]
        finished, is_draw = (outcomes & 1).astype(bool), (outcomes & 2).astype(bool)
        winners = _flags(outcomes >> 2, seats)
        payoffs = winners + is_draw[:, None] / seats
        if len(paid := self._places(events.PAYOFF)):
            given = np.full(payoffs.shape, -np.inf)
            given[self._ends.searchsorted(paid), self._payloads[paid]] = self._figures[paid]
            rows = np.isfinite(given).any(axis=1)
            highest = given[rows] == given[rows].max(axis=1, keepdims=True)
            winners[rows] = highest & ~(highest.all(axis=1, keepdims=True) & (seats > 1))
            payoffs[rows] = np.where(np.isfinite(given[rows]), given[rows], 0.0)
        return Games(
            trials=np.arange(trials.start, trials.stop),
            finished=finished,
            winners=winners,
            payoffs=payoffs,
            decisions=self._figures[self._ends].astype(np.int64),
            rounds=self._figures[self._places(events.LENGTH)].astype(np.int64),
            moves=self._moves() if detail else None,
            standings=self._standings(seats) if detail else None,
            metrics=metrics,
        )

    def _places(self, event: int) -> Words:
        return np.flatnonzero(self._kinds == event)

    def _moves(self) -> Moves:
        places, options, rounds = map(self._places, (events.MOVE, events.OPTION, events.ROUND))
        game = self._ends.searchsorted(places)
        rounds_before_game = np.concatenate(([0], rounds.searchsorted(self._ends)))
        names, name = self._names(places)
        return Moves(
            game=game,
            round=rounds.searchsorted(places) - rounds_before_game[game],
            seat=self._payloads[places] & (1 << events.SEAT_BITS) - 1,
            name=name,
            taken=self._figures[places].astype(np.int64),
            starts=np.append(options.searchsorted(places), len(options)),
            options=self._payloads[options],
            names=names,
        )

    def _names(self, places: Words) -> tuple[list[str], Words]:
        """Each engine and process numbers its strings in its own way."""
        names = sorted({text for piece in self._pieces for text in piece.names.values()})
        position = {text: number for number, text in enumerate(names)}
        labels, first = self._payloads[places] >> events.SEAT_BITS, 0
        bounds = places.searchsorted(np.cumsum([len(piece.keys) for piece in self._pieces]))
        for piece, last in zip(self._pieces, bounds):
            known = sorted(piece.names)
            numbers = np.array([position[piece.names[each]] for each in known], np.int64)
            labels[first:last] = numbers[np.searchsorted(known, labels[first:last])]
            first = last
        return names, labels

    def _standings(self, seats: int) -> Standings:
        rounds, scored = self._places(events.ROUND), self._places(events.SCORE)
        scores: Floats = np.full((len(rounds), seats), np.nan)
        scores[rounds.searchsorted(scored) - 1, self._payloads[scored]] = self._figures[scored]
        return Standings(
            self._ends.searchsorted(rounds), scores, _flags(self._payloads[rounds], seats)
        )


def _flags(masks: Words, seats: int) -> Flags:
    return (masks[:, None] >> np.arange(seats) & 1).astype(bool)
