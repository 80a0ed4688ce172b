"""Writes a game's values as one seat sees them, for a person who plays or reads a replay."""

import dataclasses
import reprlib
from collections import deque
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any

from oddsmith.compiler.frontend.analysis.secrecy.findings import Cover, Secrets
from oddsmith.engines.models.user_code import is_users
from oddsmith.rules.deck import Deck
from oddsmith.rules.hands import Hand
from oddsmith.rules.knowledge import cards_known

Shuffle = tuple[Any, list[Any]]  # A list, and its order just after it was shuffled.
_SHORTEST_RUN = 3
_DEEPEST = 6


class _Verbatim(str):
    """It is written with no quotes."""

    def __repr__(self) -> str:
        return str(self)


_UNKNOWN = _Verbatim("?")


class Sight(reprlib.Repr):
    def __init__(self, seat: int, shuffled: list[Shuffle], secrets: Secrets | None) -> None:
        super().__init__()
        self._seat, self._shuffled, self.secrets = seat, shuffled, secrets
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = self.maxdeque = 24
        self.maxlevel, self.maxstring, self.maxother = 5, 60, 60

    def covered(self, value: Any, cover: Cover) -> Any:
        if cover is Cover.CARDS and isinstance(value, list | deque):
            return _Verbatim(f"<{len(value)} shuffled>")
        return _UNKNOWN if cover else value

    def text(self, value: Any) -> str:
        return self.repr(value)

    def plain(self, value: Any, depth: int = 0) -> Any:
        """Nothing of the model's own classes, which the studio's server must not import."""
        value = self._masked(value)
        if isinstance(value, Enum):
            return value.name
        if value is None or isinstance(value, bool | int | float | str):
            return str(value) if isinstance(value, str) else value
        if depth > _DEEPEST:
            return "…"
        if (fields := value if isinstance(value, Mapping) else self._fields(value)) is not None:
            return {str(self.plain(it)): self.plain(held, depth + 1) for it, held in fields.items()}
        if isinstance(value, set | frozenset):
            value = sorted(value, key=repr)
        if isinstance(value, list | tuple | deque | range):
            return [self.plain(each, depth + 1) for each in value]
        return (
            self.plain(value.tolist(), depth + 1) if hasattr(value, "tolist") else self.text(value)
        )

    def repr1(self, x: Any, level: int) -> str:
        if isinstance(x := self._masked(x), _Verbatim):
            return x
        if isinstance(x, Enum) and self.secrets:
            return str(x.name)
        if (fields := self._fields(x)) is None or self._is_named_card(x, fields):
            return super().repr1(x, level)
        inside = (f"{name}={self.repr1(value, level - 1)}" for name, value in fields.items())
        return f"{type(x).__name__}({', '.join(inside) if level > 0 else '…'})"

    def _masked(self, x: Any) -> Any:
        if isinstance(x, Hand):
            known = cards_known(x, self._seat)
            return known + [_UNKNOWN] * (len(x) - len(known))
        if self.secrets:
            is_named = isinstance(x, dict) and any(self._cover(x, key) for key in x)
            return {key: self.covered(x[key], self._cover(x, key)) for key in x} if is_named else x
        if any(x is pile for pile, _ in self._shuffled):
            return self.covered(list(x), Cover.CARDS)
        if type(x) in (list, tuple, deque) and any(_is_run(x, it) for _, it in self._shuffled):
            # It may be a hand or the rest of the pile. Either way its order is best left out.
            return _Verbatim(f"<in some order: {super().repr1(sorted(x, key=repr), 3)}>")
        return x

    def _cover(self, owner: Any, name: Any) -> Cover:
        cls = dict if isinstance(owner, dict) else type(owner)
        return self.secrets.fields.get((cls, name), Cover.NONE) if self.secrets else Cover.NONE

    def _fields(self, x: Any) -> dict[str, Any] | None:
        """None for a value whose own text is safe to show."""
        if hasattr(x, "_asdict"):
            fields = x._asdict()
        elif dataclasses.is_dataclass(x) and not isinstance(x, type):
            fields = {each.name: getattr(x, each.name) for each in dataclasses.fields(x)}
        elif isinstance(x, Deck | Enum | Mapping) or not hasattr(x, "__dict__"):
            return None
        elif repr(x) == object.__repr__(x) or self._may_tell(x):
            fields = vars(x)
        else:
            return None
        return {name: self.covered(held, self._cover(x, name)) for name, held in fields.items()}

    def _is_named_card(self, x: Any, fields: dict[str, Any]) -> bool:
        """Whether the designer has written its repr, and it holds nothing that is hidden."""
        code = getattr(type(x).__repr__, "__code__", None)
        is_plain = all(
            type(it) in (int, float, bool, str) or isinstance(it, Enum) for it in fields.values()
        )
        return is_plain and code is not None and is_users(code.co_filename)

    def _may_tell(self, x: Any) -> bool:
        """Whether its own repr might show a shuffled list, or a secret."""
        return any(
            isinstance(held, list) or self._cover(x, name) or (self.secrets and _is_object(held))
            for name, held in vars(x).items()
        )


def _is_object(value: Any) -> bool:
    return isinstance(value, dict | tuple) or (
        hasattr(value, "__dict__") and not isinstance(value, Enum)
    )


def holds_a_hand(value: Any) -> bool:
    parts = vars(value).values() if hasattr(value, "__dict__") else ()
    inner = value if isinstance(value, tuple) else parts
    return isinstance(value, Hand) or any(isinstance(each, Hand) for each in inner)


def _is_run(cards: Sequence[Any], order: list[Any]) -> bool:
    """Whether these lay next to each other after the shuffle, allowing for a cut or a turn."""
    wanted, ring = [*map(id, cards)], [*map(id, order)] * 2
    return _SHORTEST_RUN <= len(wanted) <= len(order) and any(
        ring[start : start + len(wanted)] in (wanted, wanted[::-1]) for start in range(len(order))
    )
