"""The `oddsmith` command."""

import io
import os
import sys
from contextlib import suppress
from typing import NoReturn, TextIO

import typer

from oddsmith.cli import dice, economy, new, phase, playtest, run, solve, studio, sweep, tune
from oddsmith.errors import OddsmithError
from oddsmith.report.text import SPELL_OUT, printable
from oddsmith.shortages import shortage_behind, with_address_limit

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(studio.studio)
app.command()(new.new)
app.command()(run.run)
app.command()(solve.solve)
app.command()(sweep.sweep)
app.command()(tune.tune)
app.command()(phase.phase)
app.command()(playtest.playtest)
app.command()(dice.dice)
app.add_typer(economy.app, name="economy")


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from oddsmith.engines.remote.hosts import versions

        print("oddsmith {}, Python {}, NumPy {}".format(*versions()))
        raise typer.Exit


@app.callback()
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
            app()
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
