"""The learned bot's kernel: it weighs a decision, and draws the lessons from a training game.

It is an actor-critic policy gradient. After each game the trajectory is walked backwards. The
critic learns from λ-returns, and the policy from the advantage. Moves are explored ε-greedily, with
importance weights to correct for that. An entropy bonus, which fades as training goes on, is what
leads a game with hidden information to a mixed equilibrium and not round in circles.
"""

from oddsmith.compiler.ir.words import signed
from oddsmith.compiler.runtime.play import control, features, lessons, network, policy, scratch
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.lessons import setting
from oddsmith.compiler.runtime.play.policy import odds_of, total_odds
from oddsmith.compiler.runtime.play.scratch import (
    COUNT,
    KEY,
    LEARNING,
    LOGIT,
    NODE,
    POLICY,
    SEAT,
    STEP,
    TAKEN,
    TOP,
    VALUE,
    VIEW,
    WEIGHT,
    WORTH,
    add,
    address,
    at,
    keep,
    option_at,
    real,
    set_real,
    words_between,
)
from oddsmith.compiler.runtime.primitives import get_context, load, outlined, raw, truncated
from oddsmith.compiler.runtime.raw import plus, set_word, word
from oddsmith.rules.stream import GAMMA, WORD, below, unit

APPRAISE, DECIDE, BEGIN, END = range(4)  # The kernel's tasks.
NO_ROOM = -1  # A training game has too many decisions to keep.
ADVANTAGE_UNIT = 1 << 24

# Work is counted in about a nanosecond of a recent processor.
_WORK_A_DECISION, _WORK_A_STEP, _WORK_A_PART, _WORK_AN_OPTION = 100, 1000, 200, 30
_WORK_A_TERM, _WORK_A_TOKEN, _WORK_A_DRAW = 15, 20, 5
_DRAWS_AN_EVENT = 8
# The stream advances by GAMMA a draw, so its inverse turns a distance into a count of draws.
_DRAWS_A_STRIDE = signed(pow(GAMMA, -1, WORD))
# A softmax that is certain has no gradient, and could never change its mind. So it is pulled back.
_CERTAIN, _DOUBT = 1.003, 0.01
# The weight of what really came next, against the critic's estimate of it. A view that recurs
# enough to have a node may leave much out, so the critic is trusted less there than in a wide one.
_LAMBDA, _WIDE_LAMBDA, _PAYOFF_SHARE = 0.95, 0.5, 0.25
# In a wide view exploration never fades, or it would learn only how to play against itself.
_WIDE_EPSILON = 0.25
_CURIOUS_GAP = 6.0  # In logits.
_NEGLIGIBLE, _FURTHEST = 1e-3, 30.0


def think(task: int, first: int, second: int, third: int) -> int:
    """A decision comes with its occasion, its options' first token and its number in the game.

    The end of a game comes with whether it was finished.
    """
    if task == BEGIN:
        _begin()
    elif task == END:
        _end(first != 0)
    else:
        return _decide(task, first, second, third)
    return 0


def _begin() -> None:
    keep(scratch.LAST, 0)
    keep(scratch.ACTED, 0)
    keep(scratch.FIRST_STREAM, get_context("stream"))
    keep(scratch.JOURNAL_END, at(scratch.WRITTEN) + lessons.share())
    keep(scratch.OPENING, 0)
    control.put(control.SCORED, 0)
    if get(control.TRAINING) == LEARNING and unit() < setting(lessons.OPENINGS):
        keep(scratch.OPENING, 1 + truncated(unit() * setting(lessons.LONGEST_OPENING)))


def _decide(task: int, occasion: int, options: int, number: int) -> int:
    step, mode = at(STEP), get(control.TRAINING)
    if mode and task == DECIDE:
        add(
            scratch.WORK,
            _WORK_A_TOKEN * words_between(address(scratch.TOKENS), at(scratch.TOKEN)) // 4,
        )
        keep(scratch.ACTED, raw("or", at(scratch.ACTED), raw("shl", 1, word(step, SEAT))))
        if number < at(scratch.OPENING):
            return below(word(step, COUNT))
    set_word(step, NODE, node := policy.node_of(at(POLICY), word(step, VIEW), word(step, COUNT)))
    # The critic's use of the standings is worth the network's time.
    needs_network = mode == scratch.SURVEYING or (mode == LEARNING and get(control.SCORED) > 0)
    set_word(step, scratch.IS_LOOKED_UP, int(policy.stands_alone(node) and not needs_network))
    features.key_options(step)
    if word(step, scratch.IS_LOOKED_UP):
        set_real(step, WORTH, real(node, policy.ESTIMATE))
        set_word(step, VALUE, word(step, WORTH))
    else:
        _evaluate(step, occasion, options, mode)
    if mode:
        add(scratch.SAMPLES, 1)
        add(scratch.LOOKED_UP, word(step, scratch.IS_LOOKED_UP))
        add(scratch.WORK, _WORK_AN_OPTION * word(step, COUNT))
    if mode == scratch.SURVEYING:
        return below(word(step, COUNT))
    policy.weigh(step, mode == LEARNING)
    if task == APPRAISE:
        return 0
    return _move(step) if mode == LEARNING else policy.choice(at(POLICY), step, number)


def _evaluate(step: int, occasion: int, options: int, mode: int) -> None:
    features.read(step, occasion, options)
    if mode:
        features.of_standing(step)
        add(scratch.WORK, _work_of(step))
    network.forward(step)
    if mode == LEARNING:
        correction = real(word(step, NODE), policy.CORRECTION) if word(step, NODE) else 0.0
        set_real(step, VALUE, real(step, WORTH) + network.critics_share(step) + correction)


def _work_of(step: int) -> int:
    part, terms = (
        word(step, scratch.PARTS),
        words_between(option_at(step, word(step, COUNT)), at(TOP)),
    )
    work = _WORK_A_STEP
    while part < word(step, scratch.PARTS_END):
        work, terms = work + _WORK_A_PART, terms + word(part, scratch.FACTS)
        part = plus(part, scratch.PART_WORDS)
    return work + _WORK_A_TERM * terms


def _move(step: int) -> int:
    """Draw from the policy, or at random with chance ε, and add the step to the trajectory."""
    if at(TOP) > address(scratch.TRAJECTORY_END) or at(scratch.PARTS_TOP) > address(
        scratch.PART_TAPE_END
    ):
        return NO_ROOM
    epsilon = setting(lessons.EPSILON) if word(step, NODE) else _WIDE_EPSILON
    taken = policy.drawn(step, 0.0)
    is_exploring, position, curiosity = unit() < epsilon, 0, 0.0
    while position < word(step, COUNT):
        curiosity += (own := _curiosity(step, position))
        if is_exploring and unit() * curiosity < own:
            taken = position
        position += 1
    chance = odds_of(step, taken) / total_odds(step, 0.0)
    explored = epsilon * _curiosity(step, taken) / curiosity
    set_real(step, WEIGHT, chance / (chance * (1 - epsilon) + explored))
    set_word(step, TAKEN, taken)
    set_word(step, scratch.PREVIOUS, at(scratch.LAST))
    keep(scratch.LAST, step)
    return taken


def _curiosity(step: int, position: int) -> float:
    """The odds of exploring an option. They fall slowly, so that few such moves are absurd.

    A lone pass is as worth trying as a hundred bids together.
    """
    gap = real(option_at(step, position), LOGIT) / _CURIOUS_GAP
    return 1 / (1 + gap * gap) / word(option_at(step, position), scratch.PEERS)


@outlined
def _end(finished: bool) -> None:
    """Learn from a game, last step first. One that was cut off pays every seat the worst so far."""
    step, seat, known = at(scratch.LAST), 0, at(POLICY)
    while raw("lshr", at(scratch.ACTED), seat):
        if raw("lshr", at(scratch.ACTED), seat) & 1:
            _settle(
                seat, real(address(scratch.PAYOFF), seat) if finished else setting(lessons.WORST)
            )
        seat += 1
    while step:
        _learn_from(step)
        step = word(step, scratch.PREVIOUS)
    draws = raw("mul", raw("sub", get_context("stream"), at(scratch.FIRST_STREAM)), _DRAWS_A_STRIDE)
    events = get(control.DECISIONS) + get(control.ROUNDS) + 1
    add(scratch.WORK, _WORK_A_DECISION * events + _WORK_A_DRAW * draws)
    add(scratch.CHORES, _DRAWS_AN_EVENT * events + draws)
    if finished:
        add(scratch.FINISHED, 1)
        keep(scratch.LONGEST, max(at(scratch.LONGEST), get(control.DECISIONS)))
    if get(control.TRAINING) == scratch.SURVEYING:
        set_word(known, policy.SEATS, max(word(known, policy.SEATS), get(control.SEATS)))


def _settle(seat: int, payoff: float) -> None:
    """Payoffs are standardised, so that their unit and their origin change nothing."""
    if entry := lessons.entry(2):
        set_word(entry, 0, lessons.PAYOFF)
        set_real(entry, 1, payoff)
    gap, spread = payoff - real(at(POLICY), policy.MEAN), real(at(POLICY), policy.SPREAD)
    score = max(min(gap / spread, _FURTHEST), -_FURTHEST) if spread > 0 else 0.0
    set_real(address(scratch.PAYOFF), seat, score)
    set_real(address(scratch.RETURN), seat, score)


def _learn_from(step: int) -> None:
    seat, node, value = word(step, SEAT), word(step, NODE), real(step, VALUE)
    outcome, trust = real(address(scratch.RETURN), seat), min(real(step, WEIGHT), 1.0)
    set_real(
        address(scratch.RETURN),
        seat,
        value + trust * (_LAMBDA if node else _WIDE_LAMBDA) * (outcome - value),
    )
    # The payoff has a share of its own, for a move whose effect the critic cannot see.
    unforeseen = real(address(scratch.PAYOFF), seat) - outcome
    advantage = outcome - value + (_PAYOFF_SHARE * unforeseen if node else 0.0)
    add(scratch.ADVANTAGES, truncated(min(advantage * advantage, 1e4) * ADVANTAGE_UNIT))
    entry = _visit(step, value + trust * (outcome - value), trust * (outcome - value))
    if not word(step, scratch.IS_LOOKED_UP):
        network.begin_backward()
    _raise_logits(step, real(step, WEIGHT) * advantage * setting(lessons.SCALE), entry)
    if not word(step, scratch.IS_LOOKED_UP):
        critics = value - real(node, policy.CORRECTION) if node else value
        worth_error, value_error = outcome - real(step, WORTH), outcome - critics
        network.end_backward(step, trust * worth_error, trust * value_error)


def _visit(step: int, outcome: float, error: float) -> int:
    """The journal's entry for a view that has a node or is due one, or else 0.

    A view gets a node only after a few visits, or rare views would soon take all the room.
    """
    if at(scratch.OPENING) and word(at(scratch.LESSON), lessons.IS_AVERAGING):
        return 0  # Random moves bias what a seat infers, which the nodes are to put right.
    counts, view = plus(at(scratch.LESSON), lessons.VIEW_COUNTS), word(step, VIEW)
    if (
        not word(step, NODE)
        and load(8, counts, lessons.count_place(view)) < lessons.VISITS_FOR_A_NODE
    ):
        if entry := lessons.entry(2):
            set_word(entry, 0, lessons.GLIMPSE)
            set_word(entry, 1, view)
        return 0
    if entry := lessons.entry(lessons.VISIT_WORDS + lessons.OPTION_WORDS * word(step, COUNT)):
        set_word(entry, 0, lessons.VISIT)
        set_word(entry, lessons.VIEW, view)
        set_word(entry, lessons.COUNT, word(step, COUNT))
        set_word(entry, lessons.NODE, word(step, NODE))
        set_real(entry, lessons.OUTCOME, outcome)
        set_real(entry, lessons.ERROR, error)
    return entry


def _raise_logits(step: int, advantage: float, entry: int) -> None:
    total, mean, position = total_odds(step, 0.0), 0.0, 0
    while position < word(step, COUNT):
        mean += odds_of(step, position) / total * real(option_at(step, position), LOGIT)
        position += 1
    node = word(step, NODE)
    bonus = setting(lessons.BONUS if node else lessons.WIDE_BONUS)
    doubt = _DOUBT if total < _CERTAIN else 0.0
    best, raised = 0, 0.0
    while position:
        position -= 1
        option, chance = option_at(step, position), odds_of(step, position) / total
        gradient = -chance * (advantage + bonus * (real(option, LOGIT) - mean))
        gradient += advantage if position == word(step, TAKEN) else 0.0
        gradient += doubt * (1 / word(step, COUNT) - chance)
        if not best and real(option, LOGIT) == 0:
            best = option
        elif abs(gradient) > _NEGLIGIBLE and not policy.stands_alone(node):
            network.raise_logit(step, option, gradient)
            raised += gradient
        if entry:
            own = plus(entry, lessons.VISIT_WORDS + lessons.OPTION_WORDS * position)
            set_word(own, lessons.KEY, word(option, KEY))
            set_real(own, lessons.GRADIENT, gradient)
            set_real(own, lessons.CHANCE, chance)
            set_real(own, lessons.LOGIT, real(option, LOGIT))
    if raised:  # With some left out they must still sum to 0, or all logits would drift.
        network.raise_logit(step, best, -raised)
