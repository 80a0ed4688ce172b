"""The `oddsmith` command."""

import gc
import io
import os
import sys
from collections.abc import Callable, Container
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn, TextIO

from oddsmith import analyses
from oddsmith.errors import OddsmithError
from oddsmith.report.text import SPELL_OUT, printable
from oddsmith.shortages import shortage_behind, with_address_limit

if TYPE_CHECKING:
    import typer

# Imports and the compiler make many objects that stay. Python's default is to look every 700.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_INTERRUPTED = 130


def command_line(wanted: Container[str] = analyses.REGISTERED) -> "typer.Typer":
    """Only the `wanted` analyses are imported. The rest are just listed, which is quick."""
    import typer

    from oddsmith.cli import economy, new, root, studio

    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(root.oddsmith)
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


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Or NumPy's idle threads would spin for their first 0.1 s, on the cores that we need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    for stream in (sys.stdout, sys.stderr):
        _fit_encoding(stream)
    try:
        try:
            _run(sys.argv[1:])
        finally:
            gc.freeze()  # Or the exit would take every module apart, object by object.
            with suppress(BrokenPipeError):
                sys.stdout.flush()  # A full disk may show only now.
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:
        _drop_unwritable_output()
        sys.exit(1)
    except OddsmithError as error:
        _fail(with_address_limit(str(error)), error.exit_status)
    except Exception as error:
        if not (shortage := shortage_behind(error)):
            raise
        _fail(shortage, 1)


def _run(words: list[str]) -> None:
    if words and words[0] in analyses.REGISTERED:
        from oddsmith.analyses.shared.flags import with_bare_values
        from oddsmith.cli.analysis_command import ready_to_run

        analysis = analyses.analysis_named(words[0])
        if (completed := with_bare_values(words, analysis.flags)) != words:
            sys.argv[1:] = words = completed  # Typer reads them from there.
        if command := ready_to_run(analysis, words[1:]):
            command()
            sys.exit(0)
    command_line(words[:2])()


def _fit_encoding(stream: TextIO) -> None:
    """What the stream's encoding lacks is spelled in ASCII, so that any reader can decode it."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors=SPELL_OUT)


def _drop_unwritable_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:  # Or Python would try again as it exits, and report that.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, status: int) -> NoReturn:
    _drop_unwritable_output()
    print(printable(f"Error: {message}"), file=sys.stderr)
    sys.exit(status)
