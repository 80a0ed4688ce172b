"""In CPython, stops a designer's bot that reads a secret attribute, as compiled code does."""

import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from oddsmith.compiler.contract import BotViolation
from oddsmith.compiler.frontend.analysis.secrecy.findings import Cover, Secrets, read_by_bot
from oddsmith.engines.models.patches import patch
from oddsmith.engines.models.user_code import is_users


def guard_secret_fields(stack: ExitStack, secrets: Secrets, is_in_bot: Callable[[], bool]) -> None:
    hidden = defaultdict(set)
    for (cls, name), cover in secrets.fields.items():
        if cover is Cover.ALL and cls.__module__ != "builtins":
            hidden[cls].add(name)
    for cls, names in hidden.items():
        patch(stack, cls, "__getattribute__", _guarded(cls.__getattribute__, names, is_in_bot))


def _guarded(read: Any, names: set[str], is_in_bot: Callable[[], bool]) -> Any:
    def guarded(self: Any, name: str) -> Any:
        if name in names and is_in_bot() and is_users(sys._getframe(1).f_code.co_filename):
            raise BotViolation(read_by_bot(name))
        return read(self, name)

    return guarded
