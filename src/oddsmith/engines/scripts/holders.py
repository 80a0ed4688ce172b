"""Searches the loaded heap for objects that keep a tally in an attribute, such as each player's
`wins`.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from numbers import Number
from typing import Any

from oddsmith.engines.cpython.reach import is_users_class
from oddsmith.engines.scripts import constants

_MOST_HOLDERS, _MOST_VISITS = 32, 5000


def holders_of(
    attribute: str, roots: Mapping[str, Any], is_on_class: bool
) -> Iterator[tuple[str, Any]]:
    """Breadth first from `roots`. Yields each object with an expression that reaches it.

    `is_on_class` says that the script updates the class itself, as in `Game.wins += 1`.
    """
    pending, seen, found = deque(roots.items()), set[int](), 0
    while pending and len(seen) < _MOST_VISITS and found < _MOST_HOLDERS:
        code, value = pending.popleft()
        if id(value) not in seen and not constants.is_scalar(value):
            seen.add(id(value))
            pending += _parts(code, value)
            if _keeps(value, attribute, is_on_class):
                found += 1
                yield code, value


def _keeps(value: Any, attribute: str, is_on_class: bool) -> bool:
    is_class = isinstance(value, type)
    if not is_users_class(value if is_class else type(value)) or not hasattr(value, attribute):
        return False
    is_own = attribute in getattr(value, "__dict__", [attribute])
    # `self.wins += 1` gives the object a number of its own, where `append` changes the class's.
    is_shared = is_on_class or not isinstance(getattr(value, attribute), Number)
    return is_own and is_shared if is_class else is_own or not is_shared


def _parts(code: str, value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, list | tuple | deque):
        return [(f"{code}[{at}]", part) for at, part in enumerate(value)]
    if isinstance(value, dict):
        return [
            (f"{code}[{key!r}]", part) for key, part in value.items() if constants.is_scalar(key)
        ]
    held = getattr(value, "__dict__", {}) if is_users_class(type(value)) else {}
    return [(f"{code}.{name}", part) for name, part in held.items()]
