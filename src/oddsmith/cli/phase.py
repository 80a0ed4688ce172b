"""`oddsmith phase`."""

from typing import Annotated, Any

import typer

from oddsmith.cli import common

_LIMITS = "Limits of one trial"


def phase(
    model: common.Model,
    params: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[name=low..high]...", help="One or two ranges, and any fixed parameters."
        ),
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="The metric that shows the change.")
    ] = None,
    size: Annotated[
        str | None,
        typer.Option(
            metavar="NAME=A,B,C",
            help="The parameter that caps or scales a trial, as in limit=500,2000,8000.",
        ),
    ] = None,
    payoff: Annotated[
        str | None, typer.Option(metavar="NAME", help="The metric for a map's finite side.")
    ] = None,
    trials: Annotated[
        str | None, typer.Option(metavar="N", help="For each point of the first look.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Another seed gives other trials.")] = 0,
    bots: common.Bots = None,
    keep_state: common.KeepState = False,
    engine: common.Engine = "auto",
    threads: common.Threads = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    define: common.Defines = None,
    as_json: common.AsJson = False,
    report: common.Report = None,
    chart: common.Chart = None,
    max_seconds: Annotated[
        float | None, typer.Option(help="Its time, if not 10 s.", rich_help_panel=_LIMITS)
    ] = None,
    max_depth: Annotated[
        int | None, typer.Option(help="Calls within calls, if not 1000.", rich_help_panel=_LIMITS)
    ] = None,
    max_memory: Annotated[
        int | None, typer.Option(help="Its memory in MB, if not 512.", rich_help_panel=_LIMITS)
    ] = None,
) -> None:
    """Find where a model's behaviour changes in kind, over one or two parameters."""
    from oddsmith.analyses.phase import api

    common.check_destinations(report, chart)
    keywords = common.keywords(
        params,
        define,
        metric=metric,
        size=size,
        payoff=payoff,
        trials=common.count("--trials", trials),
        seed=seed,
        bots=bots,
        keep_state=keep_state,
        engine=engine,
        threads=threads,
        cluster=cluster,
        max_seconds=max_seconds,
        max_depth=max_depth,
        max_memory=max_memory,
    )
    result: Any = api.phase(model, **keywords)
    common.deliver(result, as_json, report, chart)
