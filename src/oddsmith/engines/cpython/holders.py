"""Adapters for the mutable objects that hold a model's state, to read and restore each alike."""

from collections import OrderedDict, deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from operator import is_
from typing import Any

import numpy as np

_UNSET = object()


def identical(these: Sequence[Any], those: Sequence[Any]) -> bool:
    """Equality will not do: 1 equals True, and an equal list is another list."""
    return len(these) == len(those) and all(map(is_, these, those))


class Holder:
    """`views` follow the contents as they change, so one pass can check many holders."""

    views: tuple[Collection[Any], ...] = ()

    def __init__(self, name: str, thing: Any) -> None:
        self.name, self.thing = name, thing

    def read(self) -> list[Any]:
        return [item for view in self.views for item in view]

    def size(self) -> int:
        """How many items there are to look at."""
        return len(self.read())

    def write(self, contents: list[Any]) -> None:
        raise NotImplementedError

    def differs(self, saved: list[Any]) -> bool:
        return not identical(self.read(), saved)

    def changed_names(self, saved: list[Any]) -> list[str]:
        return [self.name]


class ListHolder(Holder):
    def __init__(self, name: str, thing: list[Any] | deque[Any]) -> None:
        super().__init__(name, thing)
        self.views = (thing,)

    def write(self, contents: list[Any]) -> None:
        base: Any = list if isinstance(self.thing, list) else deque
        base.clear(self.thing)
        base.extend(self.thing, contents)


class SetHolder(Holder):
    def size(self) -> int:
        return len(self.thing)

    def read(self) -> list[Any]:
        return [set(self.thing)]

    def write(self, contents: list[Any]) -> None:
        self.thing.clear()
        self.thing.update(contents[0])

    def differs(self, saved: list[Any]) -> bool:
        return bool(self.thing != saved[0])


class ArrayHolder(Holder):
    """A NumPy array, an `array.array` or a bytearray."""

    def read(self) -> list[Any]:
        is_numpy = isinstance(self.thing, np.ndarray)
        return [self.thing.copy() if is_numpy else self.thing[:], self._as_bytes()]

    def size(self) -> int:
        return len(self._as_bytes()) // 100

    def _as_bytes(self) -> bytes:
        return bytes(self.thing) if isinstance(self.thing, bytearray) else self.thing.tobytes()

    def write(self, contents: list[Any]) -> None:
        self.thing[... if isinstance(self.thing, np.ndarray) else slice(None)] = contents[0]

    def differs(self, saved: list[Any]) -> bool:
        return bool(self._as_bytes() != saved[1])


class DictHolder(Holder):
    """A dict. Its contents are its keys and then its values."""

    def __init__(self, name: str, thing: Any) -> None:
        super().__init__(name, thing)
        self.views = (thing.keys(), thing.values())

    def write(self, contents: list[Any]) -> None:
        base: Any = OrderedDict if isinstance(self.thing, OrderedDict) else dict
        base.clear(self.thing)
        for key, value in _as_dict(contents).items():
            base.__setitem__(self.thing, key, value)


class NamespaceHolder(DictHolder):
    """A module's globals, or a class's attributes. These must never be empty, even briefly."""

    def __init__(self, name: str, owner: dict[str, Any] | type) -> None:
        super().__init__(name, vars(owner) if isinstance(owner, type) else owner)
        self._owner = owner

    def write(self, contents: list[Any]) -> None:
        wanted = _as_dict(contents)
        for name in self._differing(wanted):
            self.set(name, wanted.get(name, _UNSET))

    def set(self, name: str, value: Any) -> None:
        if isinstance(self._owner, type):
            _set_attribute(type, self._owner, name, value)
        elif value is _UNSET:
            del self._owner[name]
        else:
            self._owner[name] = value

    def changed_names(self, saved: list[Any]) -> list[str]:
        names = self._differing(_as_dict(saved))
        return [self.name + name for name in names if not name.startswith("__")]

    def _differing(self, wanted: dict[str, Any]) -> list[str]:
        names = dict.fromkeys([*wanted, *self.thing])
        return [n for n in names if self.thing.get(n, _UNSET) is not wanted.get(n, _UNSET)]


class SlotsHolder(Holder):
    """Attributes that are in no dict: slots, a closure's cell, a function's defaults."""

    def __init__(self, name: str, thing: Any, attributes: list[str]) -> None:
        super().__init__(name, thing)
        self._attributes = attributes

    def read(self) -> list[Any]:
        return list(self._values())

    def write(self, contents: list[Any]) -> None:
        for attribute, now, value in zip(self._attributes, self.read(), contents):
            if now is not value:
                _set_attribute(object, self.thing, attribute, value)

    def _values(self) -> Iterator[Any]:
        for attribute in self._attributes:
            value = _UNSET
            with suppress(AttributeError, ValueError):
                value = object.__getattribute__(self.thing, attribute)  # It fills no cached slot.
            yield value


def _as_dict(contents: list[Any]) -> dict[Any, Any]:
    half = len(contents) // 2
    return dict(zip(contents[:half], contents[half:]))


def _set_attribute(base: Any, thing: Any, name: str, value: Any) -> None:
    """Through the base class, because frozen dataclasses and enums refuse."""
    if value is _UNSET:
        base.__delattr__(thing, name)
    else:
        base.__setattr__(thing, name, value)
