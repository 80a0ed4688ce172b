"""Trains the learned bot by self-play, with an actor-critic policy gradient.

After each game the trajectory is walked backwards. The critic learns from λ-returns, and the policy
from the advantage, by AdaGrad. Moves are explored ε-greedily, with importance weights to correct
for that. An entropy bonus, which fades as training goes on, is what leads a game with hidden
information to a mixed equilibrium and not round in circles.

The critic only judges moves after a game, so it may use the standings, which a player may not know.
The budget is counted in work and not in seconds, so that a training is the same on any machine.
"""

from oddsmith.compiler.ir.words import signed
from oddsmith.compiler.runtime.digests import joined
from oddsmith.compiler.runtime.play import control, policy, scratch
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.features import rounded
from oddsmith.compiler.runtime.play.outcomes import payoff_of
from oddsmith.compiler.runtime.play.policy import (
    decayed,
    odds_of,
    own_weight,
    sum_of,
    total_odds,
    weight_of,
)
from oddsmith.compiler.runtime.play.scratch import (
    COUNT,
    FEATURES,
    HEAD,
    KEY,
    LEARNING,
    LOGIT,
    NODE,
    SEAT,
    STANDING,
    STANDING_KEYS,
    TAKEN,
    TOP,
    VALUE,
    VIEW,
    WEIGHT,
    add,
    at,
    keep,
    option_at,
    real,
    set_real,
)
from oddsmith.compiler.runtime.primitives import c_math, get_context, load, outlined, raw, store
from oddsmith.compiler.runtime.raw import as_float, plus, set_word, word
from oddsmith.rules.stream import GAMMA, WORD, below, unit

# Work is counted in weights read, and so many of them are one step of the budget.
WORK_A_STEP = 64
_WORK_A_DECISION, _WORK_A_DRAW, _WORK_AN_ITEM = 40, 1, 2
# The stream advances by GAMMA a draw, so its inverse turns a distance into a count of draws.
_DRAWS_A_STRIDE = signed(pow(GAMMA, -1, WORD))

_FAMILIAR = 20  # visits
_VISITS_FOR_A_NODE = 3
_LAMBDA = 0.9  # The weight of what really came next, against the critic's estimate of it.
_PAYOFF_SHARE = 0.15  # The payoff's own share, for a move whose effect the critic cannot see.
_FIRST_BONUS, _FIRST_EPSILON, _FADING = 0.3, 0.1, 3.0
_RATE, _CRITIC_RATE, _NODE_RATE = 0.3, 0.01, 0.005
# Some games open with random moves, to reach the positions that a weak rival leads to. That biases
# what a seat infers from the moves so far, so it stops part of the way through training.
_OPENINGS, _OPENINGS_END = 0.2, 0.6
_AVERAGING_BEGINS = 0.5
_NEGLIGIBLE, _HUGE = 1e-4, 1e100  # The square of a payoff must be finite.


def begin() -> bool:
    """Start a training game. Returns whether there is budget left for it."""
    keep(TOP, plus(get(control.SCRATCH), scratch.TRAJECTORY))
    keep(scratch.LAST, 0)
    keep(scratch.LOOKED_AT, 0)
    keep(scratch.FIRST_STREAM, get_context("stream"))
    control.put(control.SCORED, 0)
    keep(scratch.OPENING, 0)
    if get(control.TRAINING) == LEARNING and _progress() < _OPENINGS_END and unit() < _OPENINGS:
        keep(scratch.OPENING, 1 + below(at(scratch.SAMPLES) // (at(scratch.GAMES) + 1) + 1))
    return at(scratch.WORK) < at(scratch.BUDGET)


def has_room() -> bool:
    return at(TOP) < plus(get(control.SCRATCH), scratch.TRAJECTORY_END)


def _trained_policy() -> int:
    return get(control.BOT_DATA + get(control.LINEUP))


def _progress() -> float:
    return at(scratch.WORK) / at(scratch.BUDGET)


@outlined
def move(number: int) -> int:
    """Choose for the current step, and add it to the trajectory."""
    step, weights = at(TOP), _trained_policy()
    if number < at(scratch.OPENING):
        add(scratch.WORK, _work_of(step))
        return below(word(step, COUNT))
    set_word(step, scratch.PREVIOUS, at(scratch.LAST))
    taken = _explored(step) if get(control.TRAINING) == LEARNING else policy.choice(weights, number)
    set_word(step, TAKEN, taken)
    _note_standing(step)
    set_real(step, VALUE, _expected(weights, step))
    keep(scratch.LAST, step)
    keep(TOP, option_at(step, word(step, COUNT)))
    return taken


def _work_of(step: int) -> int:
    return (word(step, FEATURES) + 1) * (word(step, COUNT) + 1)


def _explored(step: int) -> int:
    """Draw from the policy, or at random with chance ε, and note the move's importance weight."""
    count, epsilon = word(step, COUNT), _FIRST_EPSILON * decayed(_FADING * _progress())
    taken = below(count) if unit() < epsilon else policy.drawn(step, 0.0)
    chance = odds_of(step, taken) / total_odds(step, 0.0)
    set_real(step, WEIGHT, chance / (chance * (1 - epsilon) + epsilon / count))
    return taken


def _note_standing(step: int) -> None:
    """The critic's own features: the seat's lead, its lead by round, its score by the total."""
    seat, other, own, best, total = word(step, SEAT), 0, 0.0, -1e300, 0.0
    while other < get(control.SCORED):
        score = as_float(get(control.SCORES + other))
        own, best = (score, best) if other == seat else (own, max(best, score))
        total += score
        other += 1
    lead = rounded(own - best)
    _note_pair(step, 0, lead, 0)
    _note_pair(step, 1, lead, rounded(get(control.ROUNDS)))
    _note_pair(step, 2, rounded(own), rounded(total))


def _note_pair(step: int, place: int, one: int, another: int) -> None:
    set_word(step, STANDING + place, joined(joined(joined(place, word(step, SEAT)), one), another))


def _expected(weights: int, step: int) -> float:
    value = sum_of(weights, plus(step, STANDING), STANDING_KEYS + word(step, FEATURES), 0)
    return value + real(word(step, NODE), policy.EXPECTED) if word(step, NODE) else value


@outlined
def end(finished: bool) -> None:
    """Learn from a game, last step first. One that was cut off pays every seat the worst so far."""
    step, seat, weights = at(scratch.LAST), 0, _trained_policy()
    while seat < control.MOST_SEATS:
        keep(scratch.IS_MET + seat, 0)
        seat += 1
    while step:
        if get(control.TRAINING) == LEARNING:
            _learn_from(weights, step, _outcome_for(word(step, SEAT), finished))
        else:
            node = word(step, NODE)
            add(scratch.UNFAMILIAR, not node or real(node, policy.VISITS) < _FAMILIAR)
        add(scratch.SAMPLES, 1)
        add(scratch.WORK, _work_of(step))
        step = word(step, scratch.PREVIOUS)
    draws = raw("mul", raw("sub", get_context("stream"), at(scratch.FIRST_STREAM)), _DRAWS_A_STRIDE)
    add(scratch.WORK, _WORK_A_DECISION * (get(control.DECISIONS) + get(control.ROUNDS) + 1))
    add(scratch.WORK, _WORK_A_DRAW * draws + _WORK_AN_ITEM * at(scratch.LOOKED_AT))
    add(scratch.GAMES, 1)
    if finished:
        add(scratch.FINISHED, 1)
        keep(scratch.LONGEST, max(at(scratch.LONGEST), get(control.DECISIONS)))


def _outcome_for(seat: int, finished: bool) -> float:
    """The λ-return after this seat's step, which for its last step is its payoff."""
    here = get(control.SCRATCH)
    if not at(scratch.IS_MET + seat):
        keep(scratch.IS_MET + seat, 1)
        set_real(here, scratch.PAYOFF + seat, _centred_payoff(seat, finished))
        keep(scratch.RETURN + seat, at(scratch.PAYOFF + seat))
    return real(here, scratch.RETURN + seat)


def _centred_payoff(seat: int, finished: bool) -> float:
    """The payoff less the seat's mean, so adding a constant to all payoffs changes nothing."""
    here = get(control.SCRATCH)
    payoff = max(min(payoff_of(seat), _HUGE), -_HUGE) if finished else real(here, scratch.WORST)
    set_real(here, scratch.WORST, min(real(here, scratch.WORST), payoff))
    add(scratch.GAMES_PLAYED + seat, 1)
    mean = real(here, scratch.MEAN_PAYOFF + seat)
    mean += (payoff - mean) / at(scratch.GAMES_PLAYED + seat)
    set_real(here, scratch.MEAN_PAYOFF + seat, mean)
    return payoff - mean


def _learn_from(weights: int, step: int, outcome: float) -> None:
    here, weight = get(control.SCRATCH), real(step, WEIGHT)
    advantage = outcome - real(step, VALUE)
    lambda_return = real(step, VALUE) + min(weight, 1.0) * _LAMBDA * advantage
    set_real(here, scratch.RETURN + word(step, SEAT), lambda_return)
    if not word(step, NODE):
        set_word(step, NODE, _node_if_common(weights, step))
    _update_critic(weights, step, min(weight, 1.0) * (outcome - _expected(weights, step)))
    advantage += _PAYOFF_SHARE * (real(here, scratch.PAYOFF + word(step, SEAT)) - outcome)
    variance = real(here, scratch.ADVANTAGE_VARIANCE)
    variance += (advantage * advantage - variance) / min(at(scratch.SAMPLES) + 1, 20_000)
    set_real(here, scratch.ADVANTAGE_VARIANCE, variance)
    if variance > 0:
        _update_policy(weights, step, weight * advantage / c_math("sqrt", variance))


def _node_if_common(weights: int, step: int) -> int:
    """A view gets a node only after a few visits, or rare views would soon take all the room."""
    if node := policy.node_of(weights, step):
        return node
    counts = plus(get(control.SCRATCH), scratch.VIEW_COUNTS)
    place = raw("and", word(step, VIEW), (1 << scratch.VIEW_COUNT_BITS) - 1)
    if load(8, counts, place) < _VISITS_FOR_A_NODE:
        store(8, counts, place, load(8, counts, place) + 1)
        return 0
    store(8, counts, place, 0)
    return policy.add_node(weights, step)


def _update_critic(weights: int, step: int, error: float) -> None:
    count, node = STANDING_KEYS + word(step, FEATURES), word(step, NODE)
    share = error / (count + 1)
    while count:
        count = raw("sub", count, 1)
        pair = weight_of(weights, word(plus(step, STANDING), count), 0)
        _move_towards(pair, share, 8.0, _CRITIC_RATE)
    if node:
        _move_towards(plus(node, policy.EXPECTED), error / 4, 2.0, _NODE_RATE)


def _move_towards(pair: int, error: float, speed: float, least: float) -> None:
    """Move a weight by a rate that falls with its visits, down to `least`."""
    visits = real(pair, 1) + 1
    set_real(pair, 1, visits)
    set_real(pair, 0, real(pair, 0) + error * max(speed / (visits + speed), least))


def _update_policy(weights: int, step: int, advantage: float) -> None:
    node, total, mean, position = word(step, NODE), total_odds(step, 0.0), 0.0, 0
    while position < word(step, COUNT):
        mean += odds_of(step, position) / total * real(option_at(step, position), LOGIT)
        position += 1
    progress = _progress()
    bonus, pace = _FIRST_BONUS * decayed(_FADING * progress), min(2.1 - 2 * progress, 1.0)
    rate = pace * _RATE / c_math("sqrt", word(step, FEATURES) + 0.0)
    while position:
        position -= 1
        option, chance = option_at(step, position), odds_of(step, position) / total
        gradient = -chance * (advantage + bonus * (real(option, LOGIT) - mean))
        gradient += advantage if position == word(step, TAKEN) else 0.0
        if abs(gradient) > _NEGLIGIBLE:
            key, part = word(option, KEY), word(step, FEATURES)
            while part:
                part = raw("sub", part, 1)
                _adagrad_step(weight_of(weights, word(plus(step, HEAD), part), key), gradient, rate)
            if node:
                _adagrad_step(own_weight(node, position, key), gradient, pace * _RATE)
    if node and progress > _AVERAGING_BEGINS:
        _add_to_average(step, node, total)


def _add_to_average(step: int, node: int, total: float) -> None:
    """Policies circle an equilibrium, so their average is nearer to it than the last one is."""
    position = word(step, COUNT)
    set_real(node, policy.AVERAGED_VISITS, real(node, policy.AVERAGED_VISITS) + 1)
    while position:
        position -= 1
        own = own_weight(node, position, word(option_at(step, position), KEY))
        set_real(
            own, policy.POLICY_SUM, real(own, policy.POLICY_SUM) + odds_of(step, position) / total
        )


def _adagrad_step(pair: int, gradient: float, rate: float) -> None:
    """AdaGrad: the step shrinks with the sum of the weight's squared gradients so far."""
    squares = real(pair, 1) + gradient * gradient
    set_real(pair, 1, squares)
    set_real(pair, 0, real(pair, 0) + rate * gradient / c_math("sqrt", squares + 1))
