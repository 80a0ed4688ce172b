"""`oddsmith solve`."""

from pathlib import Path
from typing import Annotated

import typer

from oddsmith.cli import common
from oddsmith.errors import InputError

_PLAY, _LIMITS = "Best play", "Limits"
_POLICY_NEEDS_A_GOAL = "--policy needs a goal. Add --maximize METRIC or --minimize METRIC."


def solve(
    model: common.Model,
    params: common.Params = None,
    maximize: Annotated[
        str | None,
        typer.Option(metavar="METRIC", help="Play for its highest mean.", rich_help_panel=_PLAY),
    ] = None,
    minimize: Annotated[
        str | None,
        typer.Option(metavar="METRIC", help="Play for its lowest mean.", rich_help_panel=_PLAY),
    ] = None,
    together: Annotated[
        bool, typer.Option("--together", help="All seats share the goal.", rich_help_panel=_PLAY)
    ] = False,
    opposed: Annotated[
        bool, typer.Option("--opposed", help="The others oppose seat 0.", rich_help_panel=_PLAY)
    ] = False,
    policy: Annotated[
        Path | None, typer.Option(help="Write every situation as .csv.", rich_help_panel=_PLAY)
    ] = None,
    fractions: Annotated[
        bool, typer.Option("--fractions", help="Also give each mean as a fraction.")
    ] = False,
    keep_state: common.KeepState = False,
    define: common.Defines = None,
    as_json: common.AsJson = False,
    report: common.Report = None,
    chart: common.Chart = None,
    max_states: Annotated[
        str | None,
        typer.Option(metavar="N", help="States, if not 10,000,000.", rich_help_panel=_LIMITS),
    ] = None,
    max_memory: Annotated[
        int | None, typer.Option(help="Memory in MB, if not 2048.", rich_help_panel=_LIMITS)
    ] = None,
    max_seconds: Annotated[
        float | None,
        typer.Option(help="Time from one roll to the next, if not 10 s.", rich_help_panel=_LIMITS),
    ] = None,
    max_depth: Annotated[
        int | None, typer.Option(help="Calls within calls, if not 1000.", rich_help_panel=_LIMITS)
    ] = None,
) -> None:
    """Work out a model's odds exactly, and its best play."""
    from oddsmith.analyses.shared.checks import checked_destination
    from oddsmith.analyses.solve import api
    from oddsmith.commands import command_text
    from oddsmith.engines.exact.failures import NeedsGoal

    common.check_destinations(report, chart)
    if policy:
        checked_destination(policy, ".csv")
    keywords = common.keywords(
        params,
        define,
        keep_state=keep_state,
        maximize=maximize,
        minimize=minimize,
        max_states=common.count("--max-states", max_states),
        max_memory=max_memory,
        max_seconds=max_seconds,
        max_depth=max_depth,
    )
    try:
        result = api.solve(
            model, together=together, opposed=opposed, fractions=fractions, **keywords
        )
    except NeedsGoal:
        if policy:
            raise InputError(_POLICY_NEEDS_A_GOAL) from None
        raise
    except api.Unsolved as error:
        words = ["oddsmith", "playtest" if error.hides else "run", model, *(params or [])]
        words += ["--bots", "learned"] * error.hides + ["--keep-state"] * keep_state
        shared = [("--define", each) for each in define or []]
        for flag, value in (*shared, ("--max-seconds", max_seconds), ("--max-depth", max_depth)):
            words += [] if value is None else [flag, str(value)]
        raise api.Unsolved(error.reason, command_text(words), error.hides) from None
    common.deliver(result, as_json, report, chart)
    common.write(policy, result.save_policy)
