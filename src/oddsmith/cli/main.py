"""The `oddsmith` command."""

import io
import sys

import typer

from oddsmith.cli import dice, economy, new, phase, playtest, run, solve, studio, sweep, tune
from oddsmith.errors import OddsmithError
from oddsmith.report.text import printable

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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal has the histograms' bars.
    try:
        app()
    except OddsmithError as error:
        print(printable(f"Error: {error}"), file=sys.stderr)
        sys.exit(error.exit_status)
