"""Options as flags. The command line and the studio both read their words through this.

Typer takes longer to load than a small run takes in all. So well-formed words are read without it,
and it is left with the help and the errors.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from oddsmith.analyses.shared.options import Option, OptionTexts, flag_of
from oddsmith.errors import InputError


def well_formed(
    words: Sequence[str], options: Mapping[str, Option]
) -> tuple[list[str], OptionTexts] | None:
    """As `read_words`, or None at anything but a known flag with the value that it needs."""
    names, rest = {flag_of(name): name for name in options}, iter(words)
    operands, texts = list[str](), OptionTexts()
    for word in rest:
        flag, has_value, attached = word.partition("=")
        if not word.startswith("-"):
            operands.append(word)
        elif (name := names.get(flag)) is None or (has_value and not options[name].metavar):
            return None
        elif not options[name].metavar:
            texts[name] = []
        elif (value := attached if has_value else next(rest, None)) is None:
            return None
        else:
            texts.setdefault(name, []).append(value)
    return operands, {name: texts[name] for name in options if name in texts}


def with_bare_values(words: Sequence[str], options: Mapping[str, Option]) -> list[str]:
    """Typer has no flag whose value may be left out, so an empty one is written in."""
    bare = {flag_of(name) for name, each in options.items() if each.may_be_bare}

    def is_no_value(word: str) -> bool:
        return (
            word.startswith("-")
            or "=" in word
            or word.partition(".py")[2][:1] == ":"
            or word.endswith(".py")
        )

    following = [*words[1:], "-"]
    return [it + "=" * (it in bare and is_no_value(then)) for it, then in zip(words, following)]


def with_flags(
    run: Callable[[str, list[str], OptionTexts], None],
    operands: Option,
    options: Mapping[str, Option],
    takes_model: bool = False,
) -> Callable[..., None]:
    """A function in the form that Typer makes a command of. It passes what was typed to `run`."""
    import typer

    parameters = []

    def add(name: str, annotation: Any, info: Any) -> None:
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, kind, default=info, annotation=annotation))

    if takes_model:
        add("model", str, typer.Argument(metavar="MODEL", help="file.py, or file.py:function."))
    add("words", list[str], typer.Argument(None, metavar=operands.metavar, help=operands.help))
    for name, each in options.items():
        shown: Any = {"help": each.help, "metavar": each.metavar, "rich_help_panel": each.panel}
        kind, default = (list[str], None) if each.metavar else (bool, False)
        add(name, kind, typer.Option(default, flag_of(name), **shown))

    def command(model: str = "", words: Sequence[str] | None = None, **given: Any) -> None:
        texts = {name: [] if each is True else list(each) for name, each in given.items() if each}
        run(model, list(words or ()), texts)

    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def read_words(
    words: Sequence[str], options: Mapping[str, Option]
) -> tuple[list[str], OptionTexts]:
    """The words that are not flags, and the options, among those that follow a command's model."""
    if plain := well_formed(words, options):
        return plain
    import typer
    from typer.main import get_command

    usage_error: Any = typer.BadParameter.__base__  # Typer does not export it.
    found: list[tuple[list[str], OptionTexts]] = []
    app = typer.Typer(add_completion=False)
    command = with_flags(lambda _, *typed: found.append(typed), Option(""), options)
    app.command(add_help_option=False)(command)
    try:
        get_command(app).main(list(words), standalone_mode=False)
    except usage_error as error:
        raise InputError(f"That cannot be given here. {error.format_message()}") from None
    return found[0]
