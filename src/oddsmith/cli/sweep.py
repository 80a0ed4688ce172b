"""`oddsmith sweep`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from oddsmith.cli import common

_GOALS, _PLAY, _LIMITS = "Goals", "How players choose", "Limits"


def _goal(text: str) -> Any:
    return typer.Option(metavar="METRIC[=WEIGHT]", help=text, rich_help_panel=_GOALS)


def sweep(
    model: common.Model,
    params: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[name=values]...", help="As in copies=2..7 hand_size=4,5 labs=0..1:0.05."
        ),
    ] = None,
    trials: Annotated[
        str | None, typer.Option(metavar="N", help="Trials at each point, if not 10,000.")
    ] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Solve each point.")] = False,
    lower: Annotated[
        list[str] | None, _goal("Less is better. For a list: NAME.mean, NAME.peak.")
    ] = None,
    higher: Annotated[list[str] | None, _goal("More is better.")] = None,
    maximize: Annotated[
        str | None,
        typer.Option(
            metavar="METRIC", help="Best play for its highest mean.", rich_help_panel=_PLAY
        ),
    ] = None,
    minimize: Annotated[
        str | None,
        typer.Option(
            metavar="METRIC", help="Best play for its lowest mean.", rich_help_panel=_PLAY
        ),
    ] = None,
    together: Annotated[
        bool, typer.Option("--together", help="All seats share the goal.", rich_help_panel=_PLAY)
    ] = False,
    opposed: Annotated[
        bool, typer.Option("--opposed", help="The others oppose seat 0.", rich_help_panel=_PLAY)
    ] = False,
    bots: common.Bots = None,
    keep_state: common.KeepState = False,
    seed: Annotated[int, typer.Option(help="Another seed gives other trials.")] = 0,
    engine: common.Engine = "auto",
    threads: common.Threads = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use a Dask scheduler's workers.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Use no saved points.")] = False,
    define: common.Defines = None,
    as_json: common.AsJson = False,
    report: common.Report = None,
    chart: common.Chart = None,
    csv: Annotated[Path | None, typer.Option(help="Write the table as .csv.")] = None,
    xlsx: Annotated[Path | None, typer.Option(help="Write the table as .xlsx.")] = None,
    max_states: Annotated[
        str | None,
        typer.Option(metavar="N", help="States, if not 10,000,000.", rich_help_panel=_LIMITS),
    ] = None,
    max_seconds: Annotated[
        float | None, typer.Option(help="A trial's time, if not 10 s.", rich_help_panel=_LIMITS)
    ] = None,
    max_depth: Annotated[
        int | None, typer.Option(help="Calls within calls, if not 1000.", rich_help_panel=_LIMITS)
    ] = None,
    max_memory: Annotated[
        int | None,
        typer.Option(help="MB, if not 512 a trial or 2048 a solve.", rich_help_panel=_LIMITS),
    ] = None,
) -> None:
    """Measure a model at every combination of several values."""
    from oddsmith.analyses.shared.checks import checked_destination
    from oddsmith.analyses.sweep import api

    common.check_destinations(report, chart)
    for path, ending in ((csv, ".csv"), (xlsx, ".xlsx")):
        if path:
            checked_destination(path, ending)
    keywords = common.keywords(
        params,
        define,
        trials=common.count("--trials", trials),
        exact=exact,
        lower=lower,
        higher=higher,
        maximize=maximize,
        minimize=minimize,
        together=together,
        opposed=opposed,
        bots=bots,
        keep_state=keep_state,
        seed=seed,
        engine=engine,
        threads=threads,
        cluster=cluster,
        fresh=fresh,
        max_states=common.count("--max-states", max_states),
        max_seconds=max_seconds,
        max_depth=max_depth,
        max_memory=max_memory,
    )
    result: Any = api.sweep(model, **keywords)
    common.deliver(result, as_json, report, chart)
    common.write(csv, result.save_table)
    common.write(xlsx, result.save_table)
