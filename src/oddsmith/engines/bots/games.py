"""What happened in some games, as columns. Both engines give the same."""

from dataclasses import dataclass, field

from oddsmith.engines.arrays import Flags, Floats, Words
from oddsmith.engines.metrics.results import Metrics


@dataclass(frozen=True)
class Moves:
    """A row for each `choose`, in the order of play, even if it had only one option.

    Row i's options are `options[starts[i]:starts[i + 1]]`. Equal options have equal keys.
    """

    game: Words  # An index into the games.
    round: Words  # How many standings that game had marked by then.
    seat: Words
    name: Words  # An index into `names`.
    taken: Words  # An index into that row's options.
    starts: Words
    options: Words
    names: list[str]


@dataclass(frozen=True)
class Standings:
    """A row for each call of `standings`, in the order of play, and a column for each seat."""

    game: Words
    scores: Floats  # NaN for a seat that was given none.
    out: Flags


@dataclass(frozen=True)
class Games:
    """A row for each game. One that was cut off has no winners, moves or standings.

    A finished game with no winners is a draw, or else a co-operative game that was lost. With
    `payoffs`, the highest wins, and it is a draw if several seats all have the same.
    """

    trials: Words  # The numbers by which they can be replayed.
    finished: Flags
    winners: Flags  # A column for each seat.
    payoffs: Floats  # The game's own, or else 1 for a win, 0 for a loss and 1/seats for a draw.
    decisions: Words
    rounds: Words
    moves: Moves | None = None
    standings: Standings | None = None
    metrics: Metrics = field(default_factory=dict)  # The model's own, over these games.

    def __len__(self) -> int:
        return len(self.trials)
