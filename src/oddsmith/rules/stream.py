"""The random stream: SplitMix64 (Steele, Lea and Flood, 2014), keyed by seed and trial.

Each trial has a stream of its own, so results do not depend on how trials are shared among threads.
Native code computes the same words, so both engines agree trial for trial.
"""

import random

GAMMA = 0x9E3779B97F4A7C15
MIX_1 = 0xBF58476D1CE4E5B9
MIX_2 = 0x94D049BB133111EB
WORD = 1 << 64
MASK = WORD - 1
# A draw below this is never rejected, which biases it by under one part in 2 ** 44. The word's high
# bits decide it, so it also leaves out the last step of `mix`, which only stirs the low ones.
SMALL_BOUND = 1 << 20


def mix(word: int) -> int:
    word = mix_high_bits(word)
    return word ^ (word >> 31)


def mix_high_bits(word: int) -> int:
    word = (word ^ (word >> 30)) * MIX_1 & MASK
    return (word ^ (word >> 27)) * MIX_2 & MASK


def seed_key(seed: int) -> int:
    return mix((seed + GAMMA) & MASK)


class Stream:
    def __init__(self, state: int) -> None:
        self.state = state

    @classmethod
    def of_trial(cls, seed: int, trial: int) -> "Stream":
        return cls(mix((seed_key(seed) + trial * GAMMA) & MASK))

    def word(self) -> int:
        self.state = state = (self.state + GAMMA) & MASK
        return mix(state)

    def below(self, bound: int) -> int:
        """Lemire's multiply-and-reject draw."""
        if bound <= SMALL_BOUND:
            self.state = state = (self.state + GAMMA) & MASK
            return mix_high_bits(state) * bound >> 64
        if bound > MASK:
            return self._below_wide(bound)
        product = self.word() * bound
        if product & MASK < bound:
            while product & MASK < WORD % bound:
                product = self.word() * bound
        return product >> 64

    def unit(self) -> float:
        return (self.word() >> 11) * 2.0**-53

    def _below_wide(self, bound: int) -> int:
        bits = bound.bit_length()
        while True:
            drawn = sum(self.word() << shift for shift in range(0, bits, 64)) % (1 << bits)
            if drawn < bound:
                return drawn


# The running trial's stream. Under plain `python` there is none, and `random` itself serves.
active: Stream | None = None
_plain_below, _plain_unit = random.randrange, random.random


def below(bound: int) -> int:
    """One of 0 .. bound - 1, each as likely. The bound is positive."""
    return active.below(bound) if active else _plain_below(bound)


def unit() -> float:
    """A float from 0 up to, but not including, 1."""
    return active.unit() if active else _plain_unit()
