"""Monte Carlo tree search, for any number of seats, each maximising its own payoff.

A simulation is a pass through the model, from the decision to the game's end. Its first move is
given by `halving.py`, in rounds: every option in a round meets the same deal, the same rolls and
the same luck in later choices. Below the root it selects by PUCT, and past the tree it plays by
`habits.py`. Results that involve no chance are proved, and a seat keeps its tree between moves.

A guide (`guide.py`) takes the habits' place: it gives the priors, and says what a position past the
tree is worth. Where hands are hidden, a node is an information set, keyed by its view alone, and
nothing is proved or kept. The guide then plays the rivals too, since a tree of their own would
learn the seat's hand, which every deal has in common.
"""

import math

from oddsmith.compiler.runtime.play import control, game, guide, habits, halving, tree
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.outcomes import payoff_of
from oddsmith.compiler.runtime.play.records import Record, at
from oddsmith.compiler.runtime.play.tree import Edge, Node, Outcome
from oddsmith.compiler.runtime.primitives import get_context, has_hands, outlined, raw, set_context
from oddsmith.compiler.runtime.raw import plus, stirred

MOST_SIMULATIONS = 1_000_000
LONGEST_SIMULATION = 2000  # decisions
JUDGED = -1  # In place of an option: the result is proved or estimated, so it can end here.

# For payoffs that are scaled to 0..1. A guide's priors are trusted more than the habits'.
_EXPLORATION = 1.5
_GUIDED_EXPLORATION = 0.5
_HOPE = 0.1  # What an unguided search adds to the node's mean, for an untried option.
_DOUBT = 0.05  # The share of a guide's prior that is spread evenly.
_TURNS = 1e-6  # Just enough for proved options that are as good to take turns.
_MOST_KEPT = 1 << 23  # words of old trees


class Search(Record):
    followed: int  # How many of the real game's decisions the kept trees have been told of.
    keepers: int  # A bit for each seat that has a tree.
    top: Edge  # What the root hangs from.
    root: Node
    root_stream: int
    low: float  # The range of the payoffs so far.
    high: float
    pays: int  # Whether the game has payoffs, to which no ceiling is known.
    # Of one simulation.
    seed: int
    steps: int
    last: Edge  # The edge that it last took, while it is in the tree.
    unjudged: int  # A bit for each seat that chose in the tree, and has no estimate since.
    judged: int  # A bit for each seat whose payoff is the guide's estimate.
    is_beyond: int  # Whether the guide has played on past the tree.
    known: Outcome  # Its result, if it has met a proved edge.


class Seat(Record):
    kept: Edge  # Where the real game stands in the seat's tree.
    usual: float  # Its mean payoff in recent simulations.
    samples: int
    payoff: float  # In this one.


class Step(Record):
    """One choice of a simulation."""

    seat: int
    habit: int
    node: Node  # Neither is set past the tree.
    edge: Edge
    is_sure: int  # Whether it was reached from the step before with no chance.


_SEARCH = tree.WORDS + habits.WORDS + guide.WORDS
_SEATS = _SEARCH + Search.WORDS
_STEPS = _SEATS + Seat.WORDS * control.MOST_SEATS
_HALVING = _STEPS + Step.WORDS * LONGEST_SIMULATION
MEMORY_WORDS = _HALVING + halving.WORDS


def _search() -> Search:
    return at(Search, plus(get(control.TREE), _SEARCH))


def _seat(seat: int) -> Seat:
    return at(Seat, plus(get(control.TREE), _SEATS + seat * Seat.WORDS))


def _step(number: int) -> Step:
    return at(Step, plus(get(control.TREE), _STEPS + number * Step.WORDS))


def _halving() -> halving.Halving:
    return at(halving.Halving, plus(get(control.TREE), _HALVING))


# The real game.


def begin_game() -> None:
    search = _search()
    search.followed = search.keepers = search.pays = 0
    search.low, search.high = math.inf, -math.inf
    habits.forget()
    guide.forget()


def follows(number: int) -> bool:
    """Whether `follow` must be told of this decision, once it is made in the real game."""
    if has_hands() or not get(control.KEEPS_SCRIPT) or not get(control.TREE):
        return False
    return number >= _search().followed


@outlined
def follow(view: int, count: int, taken: int, number: int) -> None:
    """Move each seat's place in its tree along with the real game."""
    search, seat = _search(), 0
    search.followed = number + 1
    while search.keepers >> seat:
        if search.keepers >> seat & 1:
            if node := tree.node_under(_seat(seat).kept, _key_of(view), count, False):
                _seat(seat).kept = node.edge(taken)
            else:
                search.keepers ^= 1 << seat
        seat += 1


def needs_view() -> bool:
    is_in_tree = get(control.PHASE) == control.PLAYING or bool(_search().last)
    return has_hands() or (game.had_chance() and is_in_tree)


def _key_of(view: int) -> int:
    return view if has_hands() or game.had_chance() else 0


# One search.


@outlined
def start(view: int, seat: int, count: int, simulations: int) -> None:
    search, thinker = _search(), _seat(seat)
    if not search.keepers or tree.words_used() > _MOST_KEPT:
        tree.clear()
        search.keepers = 0
    if not search.keepers >> seat & 1:
        thinker.kept = tree.new_edge()
        search.keepers |= int(not has_hands()) << seat
    habits.think_as(seat)
    search.top, search.root_stream = thinker.kept, get_context("stream")
    search.root = _node_under(search.top, view, seat, min(count, control.MOST_OPTIONS))
    search.seed = stirred(stirred(search.root_stream, get(control.SCRIPTED)), 1)
    _halving().start(search.root, simulations, search.seed)
    each = 0
    while each < control.MOST_SEATS:
        _seat(each).samples = 0
        each += 1


def starts_round() -> bool:
    """Whether the next simulation is the first of a round, and so has a new deal."""
    return _halving().turn == 0


def round_seed() -> int:
    """The same for all the simulations of a round, and unrelated to the real game's future."""
    mixed = stirred(stirred(_search().root_stream, get(control.SCRIPTED)), _halving().rounds)
    return stirred(mixed, 1)


@outlined
def best_option() -> int:
    """The stream goes back to where the search began."""
    set_context("stream", _search().root_stream)
    return _halving().winner(_spread())


def _spread() -> float:
    search = _search()
    return search.high - search.low if search.high > search.low else 1.0


# One simulation.


@outlined
def choose(view: int, seat: int, count: int, depth: int) -> int:
    """The option to take so many decisions after the root, or `JUDGED`."""
    search, node = _search(), _search().root
    if depth == 0:
        search.seed, search.steps, search.known = round_seed(), 0, at(Outcome, 0)
        search.unjudged = search.judged = search.is_beyond = 0
        game.deal_afresh(search.seed)
    elif has_hands() and guide.is_there() and seat != node.seat:
        return guide.drawn(count, _luck(depth))
    elif search.last:
        node = _node_under(search.top if has_hands() else search.last, view, seat, count)
    else:
        node = at(Node, 0)
    if not node and guide.is_there():
        search.last, search.is_beyond = at(Edge, 0), 1
        return _past_the_tree(seat, count, depth)
    step, luck = _step(search.steps), _luck(depth)
    step.seat, step.node, step.is_sure = seat, node, int(not game.had_chance())
    search.steps += 1
    if not node:
        taken = habits.drawn(seat, count, luck)
        step.habit, search.last = habits.slot_of(seat, taken), at(Edge, 0)
        return taken
    if depth == 0:
        taken = _halving().option()
    elif node.visits:
        taken = _most_promising(node)
    else:
        taken = guide.drawn(count, luck) if guide.is_there() else habits.drawn(seat, count, luck)
    step.edge = edge = node.edge(taken)
    step.habit, search.known = edge.habit, edge.outcome
    search.last = edge if edge.visits else at(Edge, 0)
    search.unjudged |= 1 << seat
    return JUDGED if edge.outcome else taken


def _past_the_tree(seat: int, count: int, depth: int) -> int:
    """The guide plays on, until it has said what each seat's next position is worth."""
    search = _search()
    if search.unjudged >> seat & 1:
        search.unjudged ^= 1 << seat
        search.judged |= 1 << seat
        _seat(seat).payoff = guide.worth()
    return guide.drawn(count, _luck(depth)) if search.unjudged else JUDGED


def _luck(depth: int) -> float:
    """Apart from the game's stream, so that the options of a round keep the same rolls."""
    return raw("lshr", stirred(stirred(_search().seed, depth), 3), 11) * 2.0**-53


@outlined
def _node_under(edge: Edge, view: int, seat: int, count: int) -> Node:
    node = tree.node_under(edge, _key_of(view), count, True)
    if node and not node.visits:
        node.seat, total, option = seat, 0.0, 0
        while option < count:
            edge = node.edge(option)
            edge.habit = habits.slot_of(seat, option)
            edge.prior = guide.odds(option) if guide.is_there() else habits.weight_of(edge.habit)
            total += edge.prior
            option += 1
        doubt = _DOUBT if guide.is_there() else 0.0
        while option:
            option -= 1
            edge = node.edge(option)
            edge.prior = (1 - doubt) * edge.prior / total + doubt / count
    return node


def _most_promising(node: Node) -> int:
    """By PUCT."""
    spread = _spread()
    reach = (
        (_GUIDED_EXPLORATION if guide.is_there() else _EXPLORATION)
        * spread
        * math.sqrt(node.visits)
    )
    untried = node.total / node.visits + (0.0 if guide.is_there() else _HOPE) * spread
    best, record, option = 0, -math.inf, 0
    while option < node.count:
        edge = node.edge(option)
        if edge.outcome:
            bound = edge.outcome.payoff_of(node.seat) + _TURNS * spread / (1 + edge.visits)
        else:
            mean = edge.total / edge.visits if edge.visits else untried
            bound = mean + reach * edge.prior / (1 + edge.visits)
        if bound > record:
            best, record = option, bound
        option += 1
    return best


@outlined
def back_up(finished: bool) -> bool:
    """Learn from a simulation's payoffs, and return whether it was the last.

    One that never ended counts as the worst so far.
    """
    search, paid, number = _search(), 0, _search().steps
    if finished and not (has_hands() or search.is_beyond):
        _prove()
    while number:
        number -= 1
        step = _step(number)
        seat = _seat(step.seat)
        if not paid >> step.seat & 1:
            paid |= 1 << step.seat
            _pay(seat, _payoff_of(step.seat) if finished else min(search.low, 0.0))
        habits.reinforce(step.habit, (seat.payoff - seat.usual) / _spread())
        if node := step.node:
            node.visits += 1
            node.total += seat.payoff
            step.edge.visits += 1
            step.edge.total += seat.payoff
    return _halving().advance(_spread(), _ceiling())


def _payoff_of(seat: int) -> float:
    known = _search().known
    if _search().judged >> seat & 1:
        return _seat(seat).payoff
    return known.payoff_of(seat) if known else payoff_of(seat)


def _pay(seat: Seat, payoff: float) -> None:
    search = _search()
    search.low, search.high = min(search.low, payoff), max(search.high, payoff)
    seat.samples += 1
    seat.payoff = payoff
    seat.usual = payoff if seat.samples == 1 else seat.usual + (payoff - seat.usual) / seat.samples


def _ceiling() -> float:
    return math.inf if _search().pays else 1.0


def _prove() -> None:
    """Mark the edges whose outcome is now certain, from the end of the simulation upwards."""
    search, number = _search(), _search().steps - 1
    if not search.known:
        search.pays |= get(control.PAID)
        game.note_chance()
        if game.had_chance() or not _step(number).node:
            return
        _step(number).edge.outcome = _final_outcome()
    while number and _step(number).is_sure and (outcome := _outcome_of(_step(number).node)):
        number -= 1
        _step(number).edge.outcome = outcome


def _final_outcome() -> Outcome:
    seats = get(control.PAID) or get(control.SEATS)
    outcome = tree.new_outcome(seats)
    while outcome and seats:
        seats -= 1
        outcome.payoffs[seats] = payoff_of(seats)
    return outcome


def _outcome_of(node: Node) -> Outcome:
    """What best play gives, if that is certain. It is not if the seat can pick who else wins."""
    best: Outcome = at(Outcome, 0)
    record, is_open, is_tied, option = -math.inf, False, False, 0
    while option < node.count:
        if not (outcome := node.edge(option).outcome):
            is_open = True
        elif outcome.payoff_of(node.seat) > record:
            best, record, is_tied = outcome, outcome.payoff_of(node.seat), False
        elif outcome.payoff_of(node.seat) == record and not outcome.is_like(best):
            is_tied = True
        option += 1
    return at(Outcome, 0) if is_tied or (is_open and record < _ceiling()) else best
