"""Vectors of float32 in raw memory, each given by its address, for the learned bot's network.

A term is one word: a float, whose lowest bits are replaced by the number of a row. Gradients are
summed as 32-bit integers, so their sum does not depend on which thread added what.
`backend/vector_code.py` has the code.
"""

from oddsmith.compiler.runtime.primitives import raw, vector, word_of
from oddsmith.compiler.runtime.raw import as_float, plus

WIDTH = 32
WORDS = WIDTH // 2
MOST_ROWS = 1 << 16
FIXED_POINT = 1 << 17


def row_at(rows: int, number: int) -> int:
    return plus(rows, raw("mul", number, WORDS))


def term(row: int, times: float) -> int:
    return raw("or", raw("and", word_of(times), -MOST_ROWS), row)


def clear(target: int) -> None:
    vector("clear", target)


def add(target: int, source: int, times: float = 1.0) -> None:
    vector("add", target, source, times)


def rectify(target: int) -> None:
    """A leaky ReLU, with a ceiling."""
    vector("rectify", target)


def where_active(target: int, source: int, times: float, units: int) -> None:
    """The way back through `rectify`, which gave `units`, for a multiple of `source`."""
    vector("where_active", target, source, times, units)


def dot(left: int, right: int) -> float:
    return as_float(vector("dot", left, right))


def gather(target: int, start: int, rows: int, terms: int, count: int) -> None:
    """`start`, plus each term's multiple of its row."""
    vector("gather", target, start, rows, terms, count)


def multiply(target: int, start: int, rows: int, inputs: int) -> None:
    """`start`, plus the product of `inputs` and a square matrix."""
    vector("multiply", target, start, rows, inputs)


def scatter(gradients: int, touched: int, terms: int, count: int, error: int) -> None:
    """Add up the gradient of `gather`'s rows, and set a byte for each of them."""
    vector("scatter", gradients, touched, terms, count, error)


def scatter_all(gradients: int, inputs: int, error: int) -> None:
    """Add up the gradient of `multiply`'s rows."""
    vector("scatter_all", gradients, inputs, error)


def collect(target: int, source: int) -> None:
    """Move one sum of gradients into another."""
    vector("collect", target, source)


def climb(
    weights: int, squares: int, gradient: int, rate: float, share: float, floor: float
) -> None:
    """A step of RMSProp, which clears the gradient. `floor` is added to its square."""
    vector("climb", weights, squares, gradient, rate, share, floor)
