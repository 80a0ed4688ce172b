"""`oddsmith timeline` on an idle game, against the same file under plain CPython, and its memory.

Our time includes the pilot, the statistics and the findings. CPython only runs some of the players,
and keeps nothing.
"""

import multiprocessing
import resource
import runpy
import time
from concurrent.futures import ProcessPoolExecutor

from bench.sampling import MODELS, best_of
from oddsmith import timeline
from oddsmith.engines.models.parameters import Typed

FILE = MODELS / "idle.py"
MODEL = f"{FILE}:diary"
PLAYERS, DAYS, TARGET = 10_000, 365, 50
PLAYERS_IN_CPYTHON = 40


def cpython_seconds() -> float:
    diary = runpy.run_path(str(FILE))["diary"]
    started = time.perf_counter()
    for _ in range(PLAYERS_IN_CPYTHON):
        diary(days=DAYS)
    return (time.perf_counter() - started) * PLAYERS / PLAYERS_IN_CPYTHON


def our_seconds(threads: int | None) -> float:
    started = time.perf_counter()
    result = timeline(MODEL, days=DAYS, trials=PLAYERS, threads=threads, engine="native")
    return time.perf_counter() - started - result.seconds["compile"]


def peak_megabytes(players: int, days: int) -> float:
    timeline(MODEL, kind=Typed("casual"), days=days, trials=players, threads=1)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def run() -> None:
    for players, days in [(10_000, 365), (40_000, 365), (10_000, 730), (10_000, 1460)]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            peak = fresh.submit(peak_megabytes, players, days).result()
        print(f"{players:,} players over {days:,} days: at most {peak:,.0f} MB", flush=True)
    plain, *ours = best_of(cpython_seconds, lambda: our_seconds(1), lambda: our_seconds(None))
    for cores, seconds in zip(("one core", "all cores"), ours):
        print(
            f"{PLAYERS:,} players over {DAYS} days, {cores}: {seconds:.1f} s against {plain:.0f} s "
            f"for CPython, {plain / seconds:.0f}× (target: at least {TARGET}×)"
        )
