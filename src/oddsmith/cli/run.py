"""`oddsmith run`."""

import json
import sys
from contextlib import nullcontext, redirect_stdout
from typing import Annotated

import typer

from oddsmith.cli import common

_LIMITS = "Limits of one trial"


def run(
    model: common.Model,
    params: common.Params = None,
    trials: Annotated[
        str | None, typer.Option(metavar="N", help="How many trials, if not 100,000.")
    ] = None,
    precision: Annotated[
        float | None, typer.Option(metavar="P", help="Run until every interval is within ±P.")
    ] = None,
    bots: common.Bots = None,
    keep_state: common.KeepState = False,
    seed: Annotated[int, typer.Option(help="Another seed gives other trials.")] = 0,
    engine: common.Engine = "auto",
    threads: common.Threads = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    define: common.Defines = None,
    replay: Annotated[
        int | None, typer.Option(metavar="N", help="Run only trial N, and list its draws.")
    ] = None,
    show_model: Annotated[
        bool, typer.Option("--show-model", help="Print the model that a script is taken to be.")
    ] = False,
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
    """Run a model many times, and measure what it returns."""
    from oddsmith.analyses.run import api

    limits = {"max_seconds": max_seconds, "max_depth": max_depth, "max_memory": max_memory}
    shared = common.keywords(params, define, seed=seed, bots=bots, keep_state=keep_state, **limits)
    if show_model:
        from oddsmith.catalogue.outline import model_text

        print(model_text(model, shared["params"]), end="")
        return
    if replay is not None:
        with redirect_stdout(sys.stderr) if as_json else nullcontext():
            story = api.replay(model, replay, **shared)
        print(json.dumps(story.to_json()) if as_json else story)
        if report or chart:
            print("A replay writes no report or chart.", file=sys.stderr)
        raise typer.Exit(1 if story.error else 0)

    common.check_destinations(report, chart)
    shared |= {"trials": common.count("--trials", trials), "precision": precision, "engine": engine}
    result = api.simulate(model, threads=threads, cluster=cluster, **shared)
    common.deliver(result, as_json, report, chart)
