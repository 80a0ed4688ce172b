"""A designer's bot's `.sees` where the game gives none: the model's variables, by name."""

from typing import Any

from oddsmith.compiler.runtime.primitives import Absent, by_type, refuse, variable


class Secret:
    """Stands in for a variable that no player knows."""


class VariablesInRegisters:
    """A subclass for each decision holds, in registers, the ones that some bot asks for."""

    _fields: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Any:
        return _present(variable(self, name, Absent))

    def __contains__(self, name: str) -> bool:
        return variable(self, name, Absent) is not Absent

    def get(self, name: str, default: Any = None) -> Any:
        return variable(self, name, default)

    def _whole(self, *_: Any) -> Any:
        refuse("using all of `.sees` at once", 'read each variable by name, as in sees["score"]')

    __iter__ = __len__ = __eq__ = __repr__ = __str__ = keys = values = items = copy = _whole


@by_type
def _present(value: Any) -> Any:
    if value is Absent:
        raise KeyError
    return value
