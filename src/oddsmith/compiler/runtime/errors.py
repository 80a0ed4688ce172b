"""Exception objects, `sys.exit` and `contextlib.suppress`.

`Error` supplies the methods of `BaseException`. Only CPython knows the wording of a built-in error,
so a trial that reads one is left to it.
"""

from typing import Any, NoReturn

from oddsmith.compiler.runtime.primitives import give_up, pack

MESSAGE = "the message of a built-in exception"


class Error:
    def __init__(self, *args: Any) -> None:
        self.args = args
        if isinstance(self, StopIteration):
            self.value = args[0] if args else None

    def __str__(self) -> str:
        if isinstance(self, (OSError, SyntaxError, ImportError, UnicodeError)):
            give_up(MESSAGE)
        if len(self.args) != 1:
            return str(self.args) if self.args else ""
        return repr(self.args[0]) if isinstance(self, KeyError) else str(self.args[0])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join([repr(each) for each in self.args])})"


def leave(code: Any = None) -> NoReturn:
    """`sys.exit`."""
    raise SystemExit


def suppress(*kinds: Any) -> Any:
    return pack(Suppressor, kinds)


class Suppressor:
    _fields = ("kinds",)
    kinds: Any

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool:
        return kind is not None and issubclass(kind, self.kinds)
