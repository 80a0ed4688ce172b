"""The arguments and the output that the commands on a model share."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oddsmith.errors import InputError

if TYPE_CHECKING:
    from oddsmith.analyses.shared.result import Measured

Model = Annotated[str, typer.Argument(metavar="MODEL", help="file.py, or file.py:function.")]
Params = Annotated[
    list[str] | None, typer.Argument(metavar="[name=value]...", help="The model's parameters.")
]
Defines = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=EXPRESSION", help='Add a metric, as in "big=result > 10".'),
]
Bots = Annotated[
    str | None,
    typer.Option(
        metavar="BOT,…",
        help="For all seats, or one a seat: random, learned, search or file.py:function.",
    ),
]
KeepState = Annotated[
    bool, typer.Option("--keep-state", help="Carry state from each trial to the next: a long run.")
]
Engine = Annotated[str, typer.Option(help="auto, native or python.")]
Threads = Annotated[int | None, typer.Option(help="How many cores, if not all.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]
Report = Annotated[Path | None, typer.Option(help="Write an HTML report.")]
Chart = Annotated[Path | None, typer.Option(help="Write the charts as .png or .svg.")]


def keywords(params: list[str] | None, define: list[str] | None, **options: Any) -> dict[str, Any]:
    """For an analysis's function. An option that is None is left to its default."""
    from oddsmith.engines.models.parameters import split_assignments

    return {
        "params": split_assignments(params or []),
        "define": split_assignments(define or [], example='"win=result[0] > 0"'),
        **{name: value for name, value in options.items() if value is not None},
    }


def count(flag: str, text: str | None) -> int | None:
    from oddsmith.engines.models.parameters import read_whole_number

    try:
        return None if text is None else read_whole_number(text)
    except (ValueError, ArithmeticError):
        raise InputError(
            f"{flag} must be a whole number, such as 1000000 or 1e6, not {text!r}."
        ) from None


def check_destinations(report: Path | None, chart: Path | None) -> None:
    from oddsmith.analyses.shared.checks import checked_destination

    if report:
        checked_destination(report, ".html", ".htm")
    if chart:
        checked_destination(chart, ".png", ".svg")


def deliver(result: "Measured", as_json: bool, report: Path | None, chart: Path | None) -> None:
    from oddsmith.report.terminal import show
    from oddsmith.report.text import printable

    if as_json:
        found = result.to_json()
        print(json.dumps(found, allow_nan=False))
        for note in found["notes"]:
            print(printable(note), file=sys.stderr)
    else:
        show(result)
    write(report, result.save_report)
    write(chart, result.save_chart)


def write(path: Path | None, save: Callable[[Path], None]) -> None:
    if path:
        save(path)
        print(f"Wrote {path}", file=sys.stderr)
