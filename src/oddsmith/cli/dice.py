"""`oddsmith dice`."""

import json
import sys
from typing import Annotated

import typer

from oddsmith.cli import common


def dice(
    rolls: Annotated[
        list[str], typer.Argument(metavar="ROLL...", help='Each in quotes, as in "4d6kh3" "3d6+2".')
    ],
    view: Annotated[
        str | None, typer.Option(help="exactly, at-least or at-most, if not all three.")
    ] = None,
    fractions: Annotated[bool, typer.Option("--fractions", help="Give exact fractions.")] = False,
    as_json: common.AsJson = False,
    report: common.Report = None,
    chart: common.Chart = None,
) -> None:
    """Give the exact odds of rolls in dice notation, side by side."""
    from oddsmith.analyses.dice.api import dice as odds_of
    from oddsmith.report import terminal

    common.check_destinations(report, chart)
    result = odds_of(*rolls, view=view, fractions=fractions)
    if as_json:
        print(json.dumps(result.to_json(), allow_nan=False))
        for note in result.notes:
            print(terminal.note(note).plain, file=sys.stderr)
    else:
        terminal.show(result)
    common.write(report, result.save_report)
    common.write(chart, result.save_chart)
