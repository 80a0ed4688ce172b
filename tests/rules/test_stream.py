import math
from collections import Counter

import pytest
from scipy import stats

from oddsmith.rules.stream import MASK, SMALL_BOUND, Stream

# The first outputs of the reference splitmix64.c.
KNOWN_ANSWERS = {
    0: [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F],
    1234567: [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
        4593380528125082431,
        16408922859458223821,
    ],
}


class Scripted(Stream):
    def __init__(self, words):
        self.words = list(words)

    def word(self):
        return self.words.pop(0)


@pytest.mark.parametrize(("state", "words"), KNOWN_ANSWERS.items())
def test_known_answers(state, words):
    stream = Stream(state)
    assert [stream.word() for _ in words] == words


@pytest.mark.parametrize("bound", [3 << 62, 3 << 63, 3 << 130])
def test_a_huge_bound_has_no_bias(bound):
    # A remainder would favour the lowest third, and a bare product the multiples of three.
    stream, draws = Stream(1), 20_000
    values = [stream.below(bound) for _ in range(draws)]
    error = math.sqrt(2 / 9 / draws)
    assert max(values) < bound
    assert sum(v < bound // 3 for v in values) / draws == pytest.approx(1 / 3, abs=4 * error)
    assert sum(v % 3 == 0 for v in values) / draws == pytest.approx(1 / 3, abs=4 * error)


def test_a_word_that_would_bias_a_large_draw_is_rejected():
    assert Scripted([0, MASK]).below(3 * SMALL_BOUND) == 3 * SMALL_BOUND - 1


def test_a_small_draw_goes_by_the_high_bits_of_the_word():
    words, draws = Stream(5), Stream(5)
    assert all(draws.below(6) == words.word() * 6 >> 64 for _ in range(10_000))


def test_unit_stays_below_one():
    assert Scripted([0]).unit() == 0
    assert Scripted([MASK]).unit() == 1 - 2**-53


@pytest.mark.parametrize("neighbour", [(0, 1), (1, 0)], ids=["next trial", "next seed"])
def test_neighbouring_streams_are_independent(neighbour):
    seed, step = neighbour
    pairs = Counter(
        (Stream.of_trial(0, trial).below(6), Stream.of_trial(seed, trial + step).below(6))
        for trial in range(0, 40_000, 2)
    )
    assert len(pairs) == 36
    assert stats.chisquare(list(pairs.values())).pvalue > 1e-4
