"""The kernel that changes a policy after a batch of training games, while no thread plays.

The network takes one step of RMSProp. The nodes take a step of AdaGrad for each visit.
"""

from oddsmith.compiler.runtime import vectors
from oddsmith.compiler.runtime.play import lessons, policy, scratch
from oddsmith.compiler.runtime.play.scratch import real, set_real
from oddsmith.compiler.runtime.primitives import c_math, copy_words, load, raw, store
from oddsmith.compiler.runtime.raw import WordPtr, plus, set_word, stirred, word
from oddsmith.compiler.runtime.vectors import WIDTH, row_at

START, STUDY = range(2)  # The kernel's tasks.
_WANTS_FOR_A_ROW = 4
_LEAST_LOGIT = -6.0  # From which a node can still change its mind.
_CAUTION = 50  # As if a node's estimate had been right for so many visits.
_RECENT_PAYOFFS, _RECENT_STEPS, _RECENT_VISITS = 50_000, 200, 500


def update(known: int, lesson: int, scratches: WordPtr, threads: int, task: int) -> None:
    if task == START:
        policy.forget_visits(known)
    thread = 0
    while thread < threads:
        _read_journal(known, lesson, scratches[thread])
        thread += 1
    row = 1
    while row < word(known, policy.ROW_COUNT) and real(lesson, lessons.RATE):
        _move_row(known, lesson, scratches, threads, row)
        row += 1
    layer = policy.TO_CONTEXT
    while layer < policy.FIXED_ROWS:
        _transpose(
            row_at(plus(known, policy.TRANSPOSED), layer), row_at(plus(known, policy.ROWS), layer)
        )
        layer += WIDTH + 1


def _read_journal(known: int, lesson: int, own: int) -> None:
    entry = plus(own, scratch.JOURNAL)
    while entry < plus(own, scratch.JOURNAL + word(own, scratch.WRITTEN)):
        kind, words = word(entry, 0), 2
        if kind == lessons.VISIT:
            _visit(known, lesson, entry)
            words = lessons.VISIT_WORDS + lessons.OPTION_WORDS * word(entry, lessons.COUNT)
        elif kind == lessons.PAYOFF:
            _add_payoff(known, lesson, real(entry, 1))
        elif kind == lessons.GLIMPSE:
            _count_up(plus(lesson, lessons.VIEW_COUNTS), lessons.count_place(word(entry, 1)))
        else:
            _want_row(known, lesson, kind)
            words = 1
        entry = plus(entry, words)
    set_real(known, policy.SPREAD, c_math("sqrt", real(lesson, lessons.VARIANCE)))


def _count_up(counts: int, place: int) -> int:
    store(8, counts, place, count := min(load(8, counts, place) + 1, 255))
    return count


def _add_payoff(known: int, lesson: int, payoff: float) -> None:
    set_word(
        lesson, lessons.PAYOFFS, count := min(word(lesson, lessons.PAYOFFS) + 1, _RECENT_PAYOFFS)
    )
    gap, variance = payoff - real(known, policy.MEAN), real(lesson, lessons.VARIANCE)
    set_real(known, policy.MEAN, mean := real(known, policy.MEAN) + gap / count)
    set_real(lesson, lessons.VARIANCE, variance + (gap * (payoff - mean) - variance) / count)
    set_real(lesson, lessons.WORST, min(real(lesson, lessons.WORST), payoff))


def _want_row(known: int, lesson: int, slot: int) -> None:
    slots, row = plus(known, policy.SLOTS), word(known, policy.ROW_COUNT)
    is_due = _count_up(plus(lesson, lessons.WANTS), slot) >= _WANTS_FOR_A_ROW
    if is_due and row < vectors.MOST_ROWS and not load(16, slots, slot):
        store(16, slots, slot, row)
        set_word(known, policy.ROW_COUNT, row + 1)
        start = lessons.NOISE + raw("and", stirred(slot, 1), lessons.NOISE_WORDS - 1)
        copy_words(row_at(plus(known, policy.ROWS), row), plus(lesson, start), vectors.WORDS)


def _visit(known: int, lesson: int, entry: int) -> None:
    view, count = word(entry, lessons.VIEW), word(entry, lessons.COUNT)
    options = plus(entry, lessons.VISIT_WORDS)
    node = word(entry, lessons.NODE) or policy.node_of(known, view, count)
    if not node:
        store(8, plus(lesson, lessons.VIEW_COUNTS), lessons.count_place(view), 0)
        if not (node := policy.add_node(known, view, count, options, lessons.OPTION_WORDS)):
            return
    set_real(node, policy.VISITS, visits := real(node, policy.VISITS) + 1)
    pace = 1 / (visits + _CAUTION)
    correction = real(node, policy.CORRECTION) + pace * real(entry, lessons.ERROR)
    set_real(node, policy.CORRECTION, correction)
    gap = real(entry, lessons.OUTCOME) - real(node, policy.ESTIMATE)
    pace = max(3 / (visits + 2), 1 / _RECENT_VISITS)
    set_real(node, policy.ESTIMATE, real(node, policy.ESTIMATE) + pace * gap)
    is_averaging, rate = word(lesson, lessons.IS_AVERAGING), real(lesson, lessons.NODE_RATE)
    set_real(node, policy.AVERAGED_VISITS, real(node, policy.AVERAGED_VISITS) + is_averaging)
    takes_over = visits >= real(lesson, lessons.TAKEOVER) and not policy.stands_alone(node)
    set_word(node, policy.STANDS_ALONE, word(node, policy.STANDS_ALONE) | takes_over)
    # A batch's visits all have one policy's gradient. Too long a step on it would spiral outwards.
    limit = real(lesson, lessons.NODE_LIMIT) / visits
    while count:
        count -= 1
        option = plus(options, lessons.OPTION_WORDS * count)
        own = policy.own_weight(node, count, word(option, lessons.KEY))
        gradient = real(option, lessons.GRADIENT)
        set_real(own, policy.SQUARES, squares := real(own, policy.SQUARES) + gradient * gradient)
        weight = max(real(option, lessons.LOGIT), _LEAST_LOGIT) if takes_over else real(own, 0)
        set_real(own, 0, weight + gradient * min(rate / c_math("sqrt", squares + 10), limit))
        if is_averaging:  # Policies circle an equilibrium, so their average is nearer to it.
            total = real(own, policy.POLICY_SUM) + real(option, lessons.CHANCE)
            set_real(own, policy.POLICY_SUM, total)


def _move_row(known: int, lesson: int, scratches: WordPtr, threads: int, row: int) -> None:
    total, thread, is_touched = row_at(plus(scratches[0], scratch.GRADIENTS), row), 0, False
    while thread < threads:
        touched = plus(scratches[thread], scratch.TOUCHED)
        if row < policy.FIXED_ROWS or load(8, touched, row):
            store(8, touched, row, 0)
            is_touched = True
            if thread:
                vectors.collect(total, row_at(plus(scratches[thread], scratch.GRADIENTS), row))
        thread += 1
    if is_touched:
        steps = min(word(lesson, lessons.STEPS + row) + 1, _RECENT_STEPS)
        set_word(lesson, lessons.STEPS + row, steps)
        weights, squares = (
            row_at(plus(known, policy.ROWS), row),
            row_at(plus(lesson, lessons.SQUARES), row),
        )
        rate = real(lesson, lessons.LAYER_RATE if row < policy.FIXED_ROWS else lessons.RATE)
        vectors.climb(weights, squares, total, rate, 1 / steps, real(lesson, lessons.FLOOR))


def _transpose(target: int, source: int) -> None:
    place = 0
    while place < WIDTH * WIDTH:
        store(32, target, place % WIDTH * WIDTH + place // WIDTH, load(32, source, place))
        place += 1
