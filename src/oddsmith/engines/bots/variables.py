"""In CPython, what a bot finds in `.sees` where the game gives none."""

import dataclasses
import reprlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import FrameType, ModuleType
from typing import Any

from oddsmith.engines.models.user_code import is_users
from oddsmith.rules.deck import Deck

Shuffle = tuple[Any, list[Any]]  # A list, and its order just after it was shuffled.
_SHORTEST_RUN = 3


class VisibleVariables(Mapping[str, Any]):
    """The model's variables, as `sees["score"]` or `sees.score`."""

    __slots__ = ("__dict__", "__shuffled")

    def __init__(
        self, frame: FrameType | None, outermost: FrameType, shuffled: list[Shuffle]
    ) -> None:
        self.__shuffled = shuffled
        while frame is not None and frame is not outermost:
            if is_users(frame.f_code.co_filename):
                for name, value in frame.f_locals.items():
                    if name.isidentifier():
                        vars(self).setdefault(name, value)
            frame = frame.f_back

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __repr__(self) -> str:
        return repr(vars(self))

    def shown(self) -> dict[str, str]:
        """For a human: short texts, which do not tell the order of a shuffled list."""
        writer = _Masking(self.__shuffled)
        return {
            name: writer.repr(value)
            for name, value in vars(self).items()
            if not isinstance(value, Callable | ModuleType | Iterator)  # type: ignore[arg-type]
        }


class _Masking(reprlib.Repr):
    def __init__(self, shuffled: list[Shuffle]) -> None:
        super().__init__()
        self._shuffled = shuffled
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = self.maxdeque = 24
        self.maxlevel, self.maxstring, self.maxother = 4, 60, 60

    def repr1(self, x: Any, level: int) -> str:
        if any(x is pile for pile, _ in self._shuffled):
            return f"<{len(x)} shuffled>"
        if type(x) in (list, tuple, deque) and any(
            _is_run(x, order) for _, order in self._shuffled
        ):
            # It may be a hand or the rest of the pile. Either way its order is best left out.
            return f"<in some order: {super().repr1(sorted(x, key=repr), level)}>"
        if hasattr(x, "_asdict"):
            fields = x._asdict()
        elif dataclasses.is_dataclass(x) and not isinstance(x, type):
            fields = {each.name: getattr(x, each.name) for each in dataclasses.fields(x)}
        elif repr(x) == object.__repr__(x) or _holds_lists(x):
            fields = getattr(x, "__dict__", {})
        else:
            return super().repr1(x, level)
        inside = (f"{name}={self.repr1(value, level - 1)}" for name, value in fields.items())
        return f"{type(x).__name__}({', '.join(inside) if level > 0 else '…'})"


def _is_run(cards: Sequence[Any], order: list[Any]) -> bool:
    """Whether these lay next to each other after the shuffle, allowing for a cut or a turn."""
    wanted, ring = [*map(id, cards)], [*map(id, order)] * 2
    return _SHORTEST_RUN <= len(wanted) <= len(order) and any(
        ring[start : start + len(wanted)] in (wanted, wanted[::-1]) for start in range(len(order))
    )


def _holds_lists(thing: Any) -> bool:
    """Its own repr might then show a shuffled one."""
    held = getattr(thing, "__dict__", {}).values()
    return not isinstance(thing, Deck) and any(isinstance(each, list) for each in held)
