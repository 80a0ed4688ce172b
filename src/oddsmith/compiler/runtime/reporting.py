"""Stand-ins for what a script uses only to report: clocks, logs, the terminal and progress bars.

They do nothing, so a model that logs or times itself still compiles. One whose rules read the time
is refused.
"""

from collections.abc import Iterator
from typing import Any, NoReturn

from oddsmith.compiler.runtime.primitives import refuse

NOT_ONLY_PRINTED = "using the time for more than printing", "count turns instead"


def show(*shown: Any, **options: Any) -> Any:
    """Like `print`, a call of it is dropped, and its text is never put together."""


def write(text: Any) -> Any:
    """Dropped as well. What it returns, a count of characters, cannot be read."""


def ignore(*arguments: Any, **options: Any) -> None:
    pass


class Unknown:
    """The time, or anything that was worked out from it. It can only be kept and printed."""

    def _unknown(self, *others: Any, **options: Any) -> NoReturn:
        refuse(*NOT_ONLY_PRINTED)

    def _again(self, *others: Any, **options: Any) -> Any:
        return self

    def __truediv__(self, other: Any) -> Any:
        if not isinstance(other, Unknown) and other == 0:
            raise ZeroDivisionError
        return self

    __floordiv__ = __mod__ = __truediv__
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __rtruediv__ = _again
    __neg__ = __abs__ = __round__ = __int__ = __floor__ = __ceil__ = _again
    __str__ = __repr__ = __format__ = strftime = isoformat = timestamp = total_seconds = _again
    seconds = microseconds = days = hour = minute = second = microsecond = property(_again)
    ljust = rjust = center = _again
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __index__ = __float__ = _unknown
    _as_number = __len__ = __getitem__ = _unknown


UNKNOWN = Unknown()


def clock() -> Any:
    return UNKNOWN


def sleep(seconds: Any, /) -> None:
    if seconds < 0:
        raise ValueError


class Logger:
    debug = info = warning = error = exception = critical = log = staticmethod(show)
    setLevel = staticmethod(ignore)


class Terminal:
    write = staticmethod(write)
    flush = staticmethod(ignore)


def get_logger(name: Any = None) -> Any:
    return Logger


class ProgressBar:
    """`tqdm`."""

    update = close = refresh = set_description = set_postfix = staticmethod(ignore)
    write = staticmethod(show)

    def __init__(self, iterable: Any = None, *arguments: Any, **options: Any) -> None:
        self._source = iterable

    def __iter__(self) -> Iterator[Any]:
        yield from self._source

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *error: Any) -> None:
        pass


def trange(*bounds: Any, **options: Any) -> Any:
    return ProgressBar(range(*bounds))
