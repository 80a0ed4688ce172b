"""Records with named fields in plain memory, for what a bot keeps from one pass to the next."""

from typing import Any, ClassVar, TypeVar

from oddsmith.compiler.runtime.primitives import pack, word_of
from oddsmith.compiler.runtime.raw import as_float, set_word, word

T = TypeVar("T")


class Record:
    """A subclass has a word for each field that it annotates: an int, a float or a record.

    A value of it is only an address, held in a register. With an address of 0 it is false.
    """

    _fields = ("address",)
    address: int
    WORDS: ClassVar[int]

    def __init_subclass__(cls) -> None:
        cls.WORDS = len(cls.__annotations__)
        for place, (name, kind) in enumerate(cls.__annotations__.items()):
            setattr(cls, name, _field(place, cls if kind == cls.__name__ else kind))

    @classmethod
    def place_of(cls, name: str) -> int:
        """A field's word, for the driver."""
        return list(cls.__annotations__).index(name)

    def __bool__(self) -> bool:
        return self.address != 0


def at(kind: type[T], address: int) -> T:
    """The record, or the array of `runtime/raw.py`, that is at this address."""
    return pack(kind, address)  # type: ignore[no-any-return]


def _field(place: int, kind: Any) -> property:
    def read_int(self: Record) -> int:
        return word(self.address, place)

    def read_float(self: Record) -> float:
        return as_float(word(self.address, place))

    def read_record(self: Record) -> Any:
        return pack(kind, word(self.address, place))

    def write_int(self: Record, value: int) -> None:
        set_word(self.address, place, word_of(value))

    def write_float(self: Record, value: float) -> None:
        set_word(self.address, place, word_of(float(value)))

    def write_record(self: Record, value: Record) -> None:
        set_word(self.address, place, value.address)

    if kind in (int, float):
        return property(read_int, write_int) if kind is int else property(read_float, write_float)
    return property(read_record, write_record)
