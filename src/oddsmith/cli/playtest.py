"""`oddsmith playtest`."""

import json
import re
import sys
from contextlib import nullcontext, redirect_stdout
from typing import Annotated

import typer

from oddsmith.cli import common

_LIMITS = "Limits of one game"
_HUMAN = re.compile(r"(^|,)\s*human\s*(,|$)", re.IGNORECASE)


def playtest(
    model: common.Model,
    params: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[name=value | name=a,b,c]...",
            help="The game's parameters. Several values, such as endings, are compared.",
        ),
    ] = None,
    bots: Annotated[
        str | None,
        typer.Option(
            metavar="BOT,…",
            help="For all, or one a seat: random, learned, search, human or file.py:function.",
        ),
    ] = None,
    strategies: Annotated[
        str | None, typer.Option(metavar="BOT,…", help="Bots to match against each other.")
    ] = None,
    games: Annotated[
        str | None, typer.Option(metavar="N", help="How many, if not as suits the bots' speed.")
    ] = None,
    effort: Annotated[
        float | None, typer.Option(metavar="X", help="Do X times the usual work.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Another seed gives other games.")] = 0,
    engine: common.Engine = "auto",
    threads: common.Threads = None,
    define: common.Defines = None,
    replay: Annotated[
        int | None, typer.Option(metavar="N", help="Show only game N, move by move.")
    ] = None,
    as_json: common.AsJson = False,
    report: common.Report = None,
    chart: common.Chart = None,
    max_moves: Annotated[
        str | None,
        typer.Option(
            metavar="N", help="Its decisions or rounds, if not 10,000.", rich_help_panel=_LIMITS
        ),
    ] = None,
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
    """Have bots play a game many times, and find its flaws."""
    from oddsmith.analyses.playtest import api

    common.check_destinations(report, chart)
    keywords = common.keywords(
        params,
        define,
        bots=bots,
        strategies=strategies,
        games=common.count("--games", games),
        effort=effort,
        seed=seed,
        engine=engine,
        threads=threads,
        max_moves=common.count("--max-moves", max_moves),
        max_seconds=max_seconds,
        max_depth=max_depth,
        max_memory=max_memory,
    )
    if replay is None and not _HUMAN.search(bots or ""):
        common.deliver(api.playtest(model, **keywords), as_json, report, chart)
        return
    with redirect_stdout(sys.stderr) if as_json else nullcontext():
        game = api.play_one(model, replay or 0, **keywords)
    print(json.dumps(game.to_json()) if as_json else game)
    if report or chart:
        print("A single game writes no report or chart.", file=sys.stderr)
