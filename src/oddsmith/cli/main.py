"""The `oddsmith` command."""

import io
import os
import sys
from collections.abc import Callable, Container
from contextlib import suppress
from typing import NoReturn, TextIO

import typer

from oddsmith import analyses
from oddsmith.cli import economy, new, studio
from oddsmith.errors import OddsmithError
from oddsmith.report.text import SPELL_OUT, printable
from oddsmith.shortages import shortage_behind, with_address_limit


def command_line(wanted: Container[str] = analyses.REGISTERED) -> typer.Typer:
    """Only the `wanted` analyses are imported. The rest are just listed, which is quick."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(oddsmith)
    app.command()(studio.studio)
    app.command()(new.new)
    for name in analyses.REGISTERED:
        app.command(name, help=analyses.summary_of(name))(_command(name, name in wanted))
    app.add_typer(economy.app, name="economy")
    return app


def _command(name: str, is_wanted: bool) -> Callable[..., None]:
    if not is_wanted:
        return lambda: None
    from oddsmith.cli.analysis_command import command_of

    return command_of(analyses.analysis_named(name))


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from oddsmith.engines.remote.hosts import versions

        print("oddsmith {}, Python {}, NumPy {}".format(*versions()))
        raise typer.Exit


def oddsmith(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Write a game's rules once, as plain Python, and ask anything of them."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        _fit_encoding(stream)
    try:
        try:
            command_line(sys.argv[1:3])()
        finally:
            with suppress(BrokenPipeError):
                sys.stdout.flush()  # A full disk may show only now.
    except OddsmithError as error:
        _fail(with_address_limit(str(error)), error.exit_status)
    except Exception as error:
        if not (shortage := shortage_behind(error)):
            raise
        _fail(shortage, 1)


def _fit_encoding(stream: TextIO) -> None:
    """What the stream's encoding lacks is spelled in ASCII, so that any reader can decode it."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors=SPELL_OUT)


def _fail(message: str, status: int) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:  # Or Python would try again as it exits, and report that.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    print(printable(f"Error: {message}"), file=sys.stderr)
    sys.exit(status)
