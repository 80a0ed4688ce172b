"""Reads which bot sits where, from `--bots random,rules.py:cautious(limit=20)` or from Python."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from oddsmith.compiler.contract import Bot, BotKind
from oddsmith.compiler.runtime.play.control import MOST_SEATS
from oddsmith.engines.bots import settings
from oddsmith.engines.load import load_beside
from oddsmith.engines.models.model import Model
from oddsmith.engines.models.parameters import read_value, split_assignments
from oddsmith.errors import InputError, suggestion

BotSource: TypeAlias = str | os.PathLike[str] | Callable[..., Any]
Bots: TypeAlias = BotSource | Sequence[BotSource]

_LONGEST = 10_000  # characters


def built_in(name: str, **given: Any) -> Bot:
    chosen = {each: settings.checked(name, each, value) for each, value in given.items()}
    shown = _name(name, chosen)
    return Bot(shown, BotKind[name.upper()], name, None, chosen, shown)


def with_bots(model: Model, bots: Bots | None) -> Model:
    """One bot is for every seat. Several are a bot a seat, in order."""
    if bots is None:
        return model
    sources = list(_sources(bots))
    if not 1 <= len(sources) <= MOST_SEATS:
        raise InputError(
            f"Give one bot for all seats, or one a seat for up to {MOST_SEATS}, as in "
            "--bots random,search."
        )
    seated: list[Bot] = []
    for source in sources:
        model, bot = _load(model, source)
        seated.append(_told_apart(bot, seated))
    return replace(model, bots=tuple(seated))


def sources_of(model: Model) -> list[BotSource] | None:
    """What gives the same bots to another load of the model."""
    return [bot.source for bot in model.bots] or None


def _sources(bots: Bots) -> Iterator[BotSource]:
    if isinstance(bots, str):
        yield from split_bots(bots)
    elif callable(bots) or isinstance(bots, os.PathLike):
        yield bots
    elif isinstance(bots, list | tuple):
        yield from (each.strip() if isinstance(each, str) else each for each in bots)
    else:
        raise InputError(f"bots is a name, a function or a list of them, not {bots!r}.")


def split_bots(text: str) -> list[str]:
    """At the commas that are outside brackets."""
    if len(text) > _LONGEST:
        raise InputError(f"The bots take more than {_LONGEST:,} characters. Name fewer.")
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def _load(model: Model, source: BotSource) -> tuple[Model, Bot]:
    if isinstance(source, partial) and not source.args:
        return model, _own(source.func, source.keywords, source)
    if callable(source):
        return model, _own(source, {}, source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A bot is a name or a function, not {source!r}. Do not call it.")
    text = os.fspath(source)
    head, bracket, inside = text.rpartition(":")[2].partition("(")
    if bracket and not inside.endswith(")"):
        raise InputError(f"The bot {text!r} lacks its closing bracket.")
    typed = split_assignments(split_bots(inside[:-1]), example="cautious(limit=20)")
    file, name = text.rpartition(":")[0], head.strip()
    if not file and name.casefold() in settings.BUILT_IN:
        bot = built_in(name.casefold())
        return model, built_in(bot.family, **_read(model, bot, typed))
    model, namespace, found_at = _namespace(model, file)
    if not callable(function := namespace.get(name)) or inspect.isclass(function):
        raise _no_such_bot(name, file, namespace)
    given = _read(model, _own(function, {}, None, name), typed)
    again = f"{found_at}:" * bool(found_at) + text.rpartition(":")[2]
    return model, _own(function, given, again if model.file else partial(function, **given), name)


def _namespace(model: Model, file: str) -> tuple[Model, dict[str, Any], str]:
    """Also gives the file's path from the model's folder, which holds on other machines too."""
    if not file:
        return model, model.namespace, ""
    path = Path(file)
    if model.file and not path.exists() and (model.file.parent / path).exists():
        path = model.file.parent / path
    model, namespace = load_beside(model, path)
    return model, namespace, os.path.relpath(path, model.file.parent) if model.file else file


def _no_such_bot(name: str, file: str, namespace: dict[str, Any]) -> InputError:
    if name.endswith(".py"):
        return InputError(f"Name the bot's function too, as in {name}:function.")
    own = [
        each
        for each, value in namespace.items()
        if inspect.isfunction(value) and value.__globals__ is namespace and _could_be_a_bot(value)
    ]
    if file:
        return InputError(f"{file} has no function {name!r}. {suggestion(name, own)}")
    return InputError(f"There is no bot {name!r}. {suggestion(name, [*settings.BUILT_IN, *own])}")


def _could_be_a_bot(function: Callable[..., Any]) -> bool:
    parameters = list(inspect.signature(function).parameters.values())
    return [each.default is each.empty for each in parameters[:2]] in ([True], [True, False])


def _read(model: Model, bot: Bot, typed: Mapping[str, str]) -> dict[str, Any]:
    alone = replace(model, bots=(bot,))
    return {name: read_value(alone, f"{bot.family}.{name}", text) for name, text in typed.items()}


def _own(
    function: Callable[..., Any], given: Mapping[str, Any], source: Any, family: str = ""
) -> Bot:
    family = family or getattr(function, "__name__", type(function).__name__).strip("<>")
    return Bot(_name(family, given), BotKind.OWN, family, function, dict(given), source)


def _told_apart(bot: Bot, others: list[Bot]) -> Bot:
    """Two functions may have one name, as lambdas do."""
    namesakes = [each for each in others if each.name.partition(" #")[0] == bot.name]
    for other in namesakes:
        if other.function is bot.function and other.kind is bot.kind:
            return other
    return replace(bot, name=f"{bot.name} #{len(set(namesakes)) + 1}") if namesakes else bot


def _name(family: str, given: Mapping[str, Any]) -> str:
    shown = ", ".join(
        f"{name}={getattr(v, '__name__', None) or repr(v)}" for name, v in given.items()
    )
    return f"{family}({shown})" if given else family
