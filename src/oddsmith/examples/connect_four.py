"""In Connect Four, what is it worth to go first, and does more thought keep winning more?

Two players take turns to drop a disc into one of seven columns, where it falls to the lowest free
of six rows. Four of your own discs in a line win: across, upright or slanting. A full board with no
such line is a draw.

    oddsmith playtest connect_four.py
    oddsmith run connect_four.py --bots search,blocker --trials 200
"""

import random
from typing import Any

from oddsmith import choose

EMPTY, DISCS = ".", "XO"
DIRECTIONS = [(1, 0), (0, 1), (1, 1), (1, -1)]

Board = list[list[str]]  # Its rows, from the top.


def connect_four(columns: int = 7, rows: int = 6, line: int = 4) -> dict[str, Any]:
    board = [[EMPTY] * columns for _ in range(rows)]
    for turn in range(columns * rows):
        seat = turn % 2
        free = [column for column in range(columns) if board[0][column] == EMPTY]
        column = choose(free, player=seat, name="column")
        row = landing_row(board, column)
        board[row][column] = DISCS[seat]
        if makes_line(board, row, column, DISCS[seat], line):
            return {"winner": seat, "discs": turn + 1}
    return {"winner": None, "discs": columns * rows}


def landing_row(board: Board, column: int) -> int:
    row = len(board) - 1
    while board[row][column] != EMPTY:
        row -= 1
    return row


def makes_line(board: Board, row: int, column: int, disc: str, line: int) -> bool:
    """Whether a disc in this place is one of so many in a line."""
    for down, right in DIRECTIONS:
        ahead = discs_beyond(board, row, column, down, right, disc)
        behind = discs_beyond(board, row, column, -down, -right, disc)
        if behind + 1 + ahead >= line:
            return True
    return False


def discs_beyond(board: Board, row: int, column: int, down: int, right: int, disc: str) -> int:
    """How many of these discs follow a place, in one direction and without a gap."""
    count, row, column = 0, row + down, column + right
    while 0 <= row < len(board) and 0 <= column < len(board[row]) and board[row][column] == disc:
        count, row, column = count + 1, row + down, column + right
    return count


def blocker(decision: Any) -> int:
    """Completes its own line if it can, or else blocks its rival's, or else plays at random."""
    board, line = decision.sees["board"], decision.sees["line"]
    for disc in DISCS[decision.player], DISCS[1 - decision.player]:
        for column in decision.options:
            if makes_line(board, landing_row(board, column), column, disc, line):
                return int(column)
    return int(random.choice(decision.options))
