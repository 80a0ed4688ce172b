"""Unchecked access to plain memory, for kernels and bots.

A kernel annotates its parameters with the classes here, to say what its arrays hold.
"""

from oddsmith.compiler.runtime.primitives import load, raw, store, typed_like, word_of

STIR = 0x2545F4914F6CDD1D


def word(address: int, index: int) -> int:
    return load(64, address, index)


def set_word(address: int, index: int, value: int) -> None:
    store(64, address, index, value)


def plus(address: int, words: int) -> int:
    """The address that lies so many words further on."""
    return raw("add", address, raw("shl", words, 3))


def as_float(bits: int) -> float:
    """The float that has these bits."""
    return typed_like(0.0, bits)  # type: ignore[no-any-return]


def stirred(mixed: int, value: int) -> int:
    """One multiply-and-xorshift step of a hash."""
    mixed = raw("mul", raw("xor", mixed, value), STIR)
    return raw("xor", mixed, raw("lshr", mixed, 29))


class WordPtr:
    """int64"""

    _fields = ("address",)
    address: int
    BITS = 64

    def __getitem__(self, index: int) -> int:
        return load(self.BITS, self.address, index)

    def __setitem__(self, index: int, value: int) -> None:
        store(self.BITS, self.address, index, value)


class IndexPtr(WordPtr):
    """int32, and never negative"""

    BITS = 32


class BytePtr(WordPtr):
    """uint8"""

    BITS = 8


class FloatPtr:
    """float64"""

    _fields = ("address",)
    address: int

    def __getitem__(self, index: int) -> float:
        return as_float(load(64, self.address, index))

    def __setitem__(self, index: int, value: float) -> None:
        store(64, self.address, index, word_of(value))
