"""Detects options that lose at once, which rules offer so that a player can be forced into them.

Good bots never take such an option, and that is no flaw. The test uses random play, in which the
opponents blunder too: an option that is merely bad then wins sometimes, or at least lets its player
move again.
"""

import numpy as np

from oddsmith.engines.bots.games import Games
from oddsmith.studies.playtest.evidence import MIN_GAMES


def times_fatal(games: Games, is_shared: bool, decision: str, key: int) -> int:
    """How often the option was taken, if its player always lost with no further move. Else 0."""
    moves = games.moves
    if moves is None or decision not in moves.names:
        return 0
    asked = (moves.name == moves.names.index(decision)) & games.finished[moves.game]
    taken = asked & (moves.options[moves.starts[:-1] + moves.taken] == key)
    wins = games.winners[moves.game, moves.seat]
    lost = ~wins & (games.winners[moves.game].any(axis=1) | is_shared)
    last = np.zeros(games.winners.shape, np.int64)
    np.maximum.at(last, (moves.game, moves.seat), np.arange(len(moves.game)))
    is_last = last[moves.game, moves.seat] == np.arange(len(moves.game))
    # In a game that is hardly ever won, every last move would look fatal.
    if taken.sum() < MIN_GAMES or (wins & asked).sum() < MIN_GAMES:
        return 0
    return int(taken.sum()) if (lost & is_last)[taken].all() else 0
