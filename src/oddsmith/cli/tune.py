"""`oddsmith tune`."""

from typing import Annotated

import typer

from oddsmith.cli import common

_EXACT, _LIMITS = "Exact odds and best play", "Limits"


def tune(
    model: common.Model,
    params: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[name=low..high | name=a,b,c | name=value]...",
            help="The parameters that may change, and those that are fixed.",
        ),
    ] = None,
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC=VALUE", help='A mean to reach: win=0.75, "win>=0.75" or turns=8..12.'
        ),
    ] = None,
    trials: Annotated[
        str | None, typer.Option(metavar="N", help="To check the answer on, if not 100,000.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Another seed gives other trials.")] = 0,
    bots: common.Bots = None,
    keep_state: common.KeepState = False,
    engine: common.Engine = "auto",
    threads: common.Threads = None,
    define: common.Defines = None,
    as_json: common.AsJson = False,
    report: common.Report = None,
    chart: common.Chart = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Solve each setting.", rich_help_panel=_EXACT)
    ] = False,
    maximize: Annotated[
        str | None,
        typer.Option(metavar="METRIC", help="What seat 0 wants high.", rich_help_panel=_EXACT),
    ] = None,
    minimize: Annotated[
        str | None,
        typer.Option(metavar="METRIC", help="What seat 0 wants low.", rich_help_panel=_EXACT),
    ] = None,
    together: Annotated[
        bool, typer.Option("--together", help="All seats share the goal.", rich_help_panel=_EXACT)
    ] = False,
    opposed: Annotated[
        bool, typer.Option("--opposed", help="The others oppose it.", rich_help_panel=_EXACT)
    ] = False,
    max_states: Annotated[
        str | None,
        typer.Option(metavar="N", help="Of one solve, if not 1e7.", rich_help_panel=_LIMITS),
    ] = None,
    max_seconds: Annotated[
        float | None, typer.Option(help="Of one trial, if not 10 s.", rich_help_panel=_LIMITS)
    ] = None,
    max_depth: Annotated[
        int | None, typer.Option(help="Calls within calls, if not 1000.", rich_help_panel=_LIMITS)
    ] = None,
    max_memory: Annotated[
        int | None, typer.Option(help="Of one trial or solve, in MB.", rich_help_panel=_LIMITS)
    ] = None,
) -> None:
    """Find the parameters at which a model reaches your targets."""
    from oddsmith.analyses.tune import api

    common.check_destinations(report, chart)
    keywords = common.keywords(
        params,
        define,
        target=target or [],
        trials=common.count("--trials", trials),
        exact=exact,
        maximize=maximize,
        minimize=minimize,
        together=together,
        opposed=opposed,
        bots=bots,
        keep_state=keep_state,
        seed=seed,
        engine=engine,
        threads=threads,
        max_states=common.count("--max-states", max_states),
        max_seconds=max_seconds,
        max_depth=max_depth,
        max_memory=max_memory,
    )
    common.deliver(api.tune(model, **keywords), as_json, report, chart)
