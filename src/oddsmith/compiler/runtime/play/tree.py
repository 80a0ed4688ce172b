"""The search tree, in plain memory. A node is a decision, with an edge for each of its options.

Chance may lead from one edge to many nodes. They hang from it as a digital search tree on their
keys, so there is no table to size or to clear.
"""

from oddsmith.compiler.runtime.play import control
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.records import Record, at
from oddsmith.compiler.runtime.primitives import outlined, raw
from oddsmith.compiler.runtime.raw import FloatPtr, plus, set_word, word

WORDS = 1 << 26


class Outcome(Record):
    """How a game is sure to end. A payoff for each seat follows."""

    seats: int

    @property
    def payoffs(self) -> FloatPtr:
        return at(FloatPtr, plus(self.address, Outcome.WORDS))

    def payoff_of(self, seat: int) -> float:
        return self.payoffs[seat] if seat < self.seats else 0.0

    def is_like(self, other: "Outcome") -> bool:
        seat = 0
        while seat < self.seats and self.payoffs[seat] == other.payoff_of(seat):
            seat += 1
        return seat == self.seats == other.seats


class Edge(Record):
    nodes: int  # The address of the first node that it has led to.
    visits: int
    total: float  # Of the payoffs of the seat that chose it.
    prior: float
    habit: int  # The option's place among the habits.
    outcome: Outcome  # Set once it is proved.


class Node(Record):
    """Its edges follow."""

    left: int
    right: int
    key: int
    count: int
    seat: int
    visits: int
    total: float

    def edge(self, option: int) -> Edge:
        return at(Edge, plus(self.address, Node.WORDS + option * Edge.WORDS))


class Pool(Record):
    """The head of the tree's memory."""

    used: int


def _pool() -> Pool:
    return at(Pool, get(control.TREE))


def words_used() -> int:
    return _pool().used


def clear() -> None:
    _pool().used = Pool.WORDS


def _allocate(words: int) -> int:
    """The address of so many zeroed words, or 0 if there is no room."""
    pool = _pool()
    if pool.used + words > WORDS:
        return 0
    address = plus(pool.address, pool.used)
    pool.used += words
    while words:
        words -= 1
        set_word(address, words, 0)
    return address


def new_edge() -> Edge:
    return at(Edge, _allocate(Edge.WORDS))


def new_outcome(seats: int) -> Outcome:
    outcome: Outcome = at(Outcome, _allocate(Outcome.WORDS + seats))
    if outcome:
        outcome.seats = seats
    return outcome


@outlined
def node_under(edge: Edge, key: int, count: int, adds: bool) -> Node:
    """The node with this key. A new one is added if it `adds` and there is room."""
    link, bits = edge.address, key  # An edge starts with its link, and a node with its two.
    while node := at(Node, word(link, 0)):
        if node.key == key and node.count == count:
            return node
        link, bits = plus(node.address, raw("and", bits, 1)), raw("lshr", bits, 1)
    node = at(Node, _allocate(Node.WORDS + count * Edge.WORDS) if adds else 0)
    if node:
        node.key, node.count = key, count
        set_word(link, 0, node.address)
    return node
