"""In CPython, what a bot finds in `.sees` where the game gives none."""

import copy
from collections.abc import Callable, Iterator, Mapping
from types import FrameType, ModuleType
from typing import Any

from oddsmith.compiler.contract import BotViolation
from oddsmith.compiler.frontend.analysis.secrecy.findings import Cover, read_by_bot
from oddsmith.engines.bots.sight import Sight, holds_a_hand
from oddsmith.engines.models.user_code import is_users


class VisibleVariables(Mapping[str, Any]):
    """The model's variables, as `sees["score"]` or `sees.score`.

    A variable may have a method's name, so the engine calls the methods through the class.
    """

    __slots__ = ("__covers", "__dict__", "__frames", "__sight")

    def __init__(self, frame: FrameType | None, outermost: FrameType, sight: Sight) -> None:
        self.__sight, self.__frames = sight, list[tuple[FrameType, int]]()
        while frame is not None and frame is not outermost:
            if is_users(frame.f_code.co_filename):
                self.__frames.append((frame, frame.f_lineno))
            frame = frame.f_back
        self.__read()

    def __read(self) -> None:
        self.__covers, secrets = dict[str, Cover](), self.__sight.secrets
        for frame, line in self.__frames:
            for name, value in frame.f_locals.items():
                if name.isidentifier() and name not in self.__covers:
                    file = frame.f_code.co_filename
                    cover = secrets.cover_of(file, line, name) if secrets else Cover.NONE
                    self.__covers[name] = cover
                    if cover is not Cover.ALL:
                        vars(self)[name] = value

    def __getitem__(self, name: str) -> Any:
        if self.__covers.get(name) is Cover.ALL:
            raise BotViolation(read_by_bot(name))
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __repr__(self) -> str:
        return repr(vars(self))

    def shown(self) -> dict[str, str]:
        """For a human: short texts of what the seat knows. An object is written out only once."""
        data, places = dict(self.__data()), dict[int, str]()
        outermost_first = list(reversed(data.items()))
        parts = (pair for name, value in outermost_first for pair in _parts_of(name, value))
        for place, value in (*parts, *outermost_first):
            if holds_a_hand(value) or any(_parts_of(place, value)):
                places.setdefault(id(value), place)
        return {
            name: self.__sight.text(it) if places.get(id(it), name) == name else places[id(it)]
            for name, it in data.items()
        }

    def seen(self) -> dict[str, Any]:
        """The same, as lists, dicts, strings and numbers."""
        return {name: self.__sight.plain(value) for name, value in self.__data()}

    def latest(self) -> "VisibleVariables":
        """The same seat's view as the game now stands.

        With hands, a variable may since have taken a secret, so only objects are followed.
        """
        twin = copy.copy(self)
        if not self.__sight.secrets:
            twin.__read()
        return twin

    def __data(self) -> Iterator[tuple[str, Any]]:
        for name, value in vars(self).items():
            if name != "_" and not isinstance(value, Callable | ModuleType | Iterator):  # type: ignore[arg-type]
                yield name, self.__sight.covered(value, self.__covers[name])


def _parts_of(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The hands, or their holders, in a list or in an object's lists, each with its place."""
    fields = {f"{name}.{key}": held for key, held in getattr(value, "__dict__", {}).items()}
    for place, held in ({name: value} | fields).items():
        for at, item in enumerate(held if type(held) is list else ()):
            if holds_a_hand(item):
                yield f"{place}[{at}]", item
