"""Runs the taint analysis to its fixed point, for a model that may have secrets."""

import ast
import itertools
import linecache
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from types import FunctionType, ModuleType
from typing import Any

from oddsmith.compiler.frontend.analysis.secrecy.calls import Calls
from oddsmith.compiler.frontend.analysis.secrecy.facts import Facts, Function, Known
from oddsmith.compiler.frontend.analysis.secrecy.findings import Secrets
from oddsmith.compiler.frontend.analysis.secrecy.flow import Arguments, Frame
from oddsmith.compiler.frontend.analysis.secrecy.loaded import is_users, is_users_class
from oddsmith.compiler.frontend.analysis.source import is_library, is_runtime
from oddsmith.compiler.nesting import deep_recursion
from oddsmith.errors import InputError
from oddsmith.rules.hands import Hand, show

_MENTION = re.compile(r"\bsecret\s*=|oddsmith\b.*\b(Hand|show)\b")
_PLAIN = (int, float, str, type(None))
_MOST_PASSES = 2000
_START = ast.Call(ast.Name("the model"), [], [])


def secrets_of(model: Callable[..., Any], arguments: Mapping[str, object]) -> Secrets | None:
    """None for a model that has no decision, or no hand, `show` or secret pick."""
    if not any(map(_mentions_secrets, _namespaces(model))):
        return None
    objects = [(name, Known(it)) for name, it in arguments.items() if not isinstance(it, _PLAIN)]
    return _analysed(model, tuple(each for each in objects if "." not in each[0]))


@lru_cache(maxsize=8)
@deep_recursion()
def _analysed(model: Callable[..., Any], given: tuple[tuple[str, Known], ...]) -> Secrets | None:
    arguments = {name: each.thing for name, each in given}
    facts, assumed, passes = Facts(), None, itertools.count()
    while assumed != facts.settled():
        facts.begin_round()
        analysis, assumed = Calls(facts), facts.settled()
        while _one_pass(analysis, model, arguments) and assumed == facts.settled():
            if next(passes) == _MOST_PASSES:
                raise RuntimeError("the search for secrets did not settle")
    if facts.gives_sees and facts.first_hand:
        raise InputError(
            f"The game has a Hand, at {facts.first_hand}, and gives `sees`, at {facts.gives_sees}.",
            "Leave `sees` out: what a player knows follows from the hands.",
            place=facts.gives_sees,
        )
    if facts.gives_sees or not (facts.has_secrets and facts.deciding):
        return None
    found = facts.conclude(analysis.heap, analysis.last)
    if found.unclear:
        what, place = found.unclear
        raise InputError(f"This line {what}\n  {place}: {place.source}", place=place)
    return found


def _one_pass(analysis: Calls, model: Callable[..., Any], arguments: Mapping[str, object]) -> bool:
    """Returns whether it found more."""
    analysis.heap.has_grown = False
    callee = analysis.loaded(model)
    named = {name: analysis.loaded(each) for name, each in arguments.items()}
    for function in (each for each in callee if type(each) is Function):
        analysis.frame = Frame(function, (), {})
        analysis.enter(function, Arguments([], named), (_START,))
    analysis.shown.held.clear()
    return analysis.heap.has_grown


def _namespaces(model: Any) -> Iterator[dict[str, Any]]:
    """The globals of the model's file, and of the designer's other files that it uses."""
    ahead, met = [model], set()
    while ahead:
        thing = ahead.pop()
        if isinstance(thing, type) and is_users_class(thing):
            ahead += [each for each in vars(thing).values() if is_users(each)]
        elif isinstance(thing, ModuleType | FunctionType):
            names = vars(thing) if isinstance(thing, ModuleType) else thing.__globals__
            file = names.get("__file__") or "<frozen>"
            is_own = is_users(thing) or not (is_library(file) or is_runtime(file))
            if is_own and id(names) not in met and names.get("__name__") != "oddsmith":
                met.add(id(names))
                ahead += names.values()
                yield names
        elif inner := getattr(thing, "func", None) if thing is model else None:
            ahead.append(inner)


def _mentions_secrets(names: dict[str, Any]) -> bool:
    files = {each.__code__.co_filename for each in names.values() if is_users(each)}
    return any(each is Hand or each is show for each in names.values()) or any(
        _MENTION.search("".join(linecache.getlines(file))) for file in files
    )
