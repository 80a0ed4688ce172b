"""Warns when a game goes on after its last `standings()`, so that a round may be uncounted."""

from oddsmith.notes import Note, warning
from oddsmith.rules import stream
from oddsmith.studies.playtest.budget import BudgetedRunner, GameBatch
from oddsmith.studies.playtest.outcomes import Contest
from oddsmith.studies.playtest.rounds import NOBODY, rounds_of


def last_round_notes(runner: BudgetedRunner, play: GameBatch, contest: Contest) -> list[Note]:
    """A warning only: the designer alone knows whether the rest is a round or final scoring."""
    if not (_decides_afterwards(play) or _rolls_afterwards(runner, play, contest)):
        return []
    return [
        warning(
            "last_round",
            "play goes on after the last standings(), and that part is not counted as a "
            "round. If it is one, games are a round longer than reported, and the figures on "
            "the lead are off too.",
            "Call standings() just before the game returns as well.",
        )
    ]


def _decides_afterwards(play: GameBatch) -> bool:
    games, moves = play.games, play.games.moves
    if moves is None or not games.rounds.any():
        return False
    return bool((games.finished[moves.game] & (moves.round == games.rounds[moves.game])).any())


def _rolls_afterwards(runner: BudgetedRunner, play: GameBatch, contest: Contest) -> bool:
    """Whether the random stream moves after the last standings, in a game whose last leader lost.

    A late draw may only refill a hand, so it counts only where it could have changed the winner.
    """
    games = play.games
    if runner.game_runner.chooses or contest.is_shared or not (rounds := rounds_of(games, contest)):
        return False
    last = rounds.rows_at(rounds.counts)
    upsets = (rounds.leader[last] != NOBODY) & ~rounds.leader_wins[last]
    if not upsets.any():
        return False
    trial = games.trials[games.finished & (games.rounds > 0)][upsets.argmax()]
    marks: list[tuple[stream.Stream, int]] = []

    def mark(*_: object) -> None:
        assert stream.active
        marks.append((stream.active, stream.active.state))

    runner.game_runner.watch(runner.prepare(play.lineup), int(trial), lambda *_: None, mark)
    chance, state = marks[-1]
    return chance.state != state
