"""Conversions between Python's numbers and the signed 64-bit words that the IR holds."""

import struct

# Integers stay within ±NARROW, unless the program is `wide`: see `ProgramIR`.
NARROW = 1 << 62
WIDE = 1 << 63


def signed(word: int) -> int:
    return (word + WIDE) % (2 * WIDE) - WIDE


def float_bits(number: float) -> int:
    return int(struct.unpack("q", struct.pack("d", number))[0])


def bits_float(word: int) -> float:
    return float(struct.unpack("d", struct.pack("q", word))[0])
