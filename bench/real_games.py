"""Games written with classes, enums and counters: the wait for a first answer, and the rate.

The wait is a whole command, against the time that plain CPython needs for 15,000 Risk battles.
"""

import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from bench import _card_classes
from bench.sampling import (
    MODELS,
    PAIRS,
    RISK,
    best_of,
    built,
    cpython_seconds,
    our_seconds,
    show,
)
from oddsmith import simulate

# Each with an edit of one line.
EDITS = {
    "love_letter.py:love_letter": ("range(3)]", "range(2)]"),
    "gems.py:gems": ("bank[g] >= 4", "bank[g] >= 3"),
    "idle.py:month": ("10 + 4 * level", "10 + 5 * level"),
}
BATTLES, TRIALS, CARDS = 15_000, 1000, 200
COLOURS = ["red", "green", "blue", "white"]


def command_seconds(model: Path, cache: Path) -> float:
    command = [Path(sys.executable).with_name("oddsmith"), "run", model, "--trials", str(TRIALS)]
    started = time.perf_counter()
    subprocess.run(
        command, check=True, capture_output=True, env=os.environ | {"ODDSMITH_CACHE": cache}
    )
    return time.perf_counter() - started


def waits(model: str, text: str, edit: tuple[str, str]) -> tuple[float, float, float]:
    """The seconds of the battles, of a run with an empty cache, and of one after the edit."""
    assert edit[0] in text
    with tempfile.TemporaryDirectory() as name:
        folder, times = Path(name), [BATTLES * cpython_seconds(MODELS / RISK)]
        shutil.copy(MODELS / "gems.csv", folder)
        for version in (text, text.replace(*edit)):
            (folder / model.partition(":")[0]).write_text(version)
            times.append(command_seconds(folder / model, folder / "cache"))
    return times[0], times[1], times[2]


def show_waits(model: str, text: str, edit: tuple[str, str], most: float) -> None:
    rounds = [waits(model, text, edit) for _ in range(PAIRS)]
    battles, *ours = map(statistics.median, zip(*rounds))
    for what, seconds in zip(("cold", "edited"), ours):
        detail = f"{seconds:.2f} s against {battles:.2f} s"
        show(f"  {model}, {what}", seconds / battles, detail, most=most)


def show_gems_in_c(compiler: str) -> None:
    with (MODELS / "gems.csv").open() as file:
        rows = [
            [row["tier"], str(COLOURS.index(row["bonus"])), row["points"], *map(row.get, COLOURS)]
            for row in csv.DictReader(file)
        ]
    cards, model = "\n".join(map(" ".join, rows)), MODELS / "gems.py:gems"
    with built(compiler, "gems_tuned") as program:

        def play() -> list[float]:
            return [*map(float, subprocess.check_output([program], input=cards, text=True).split())]

        theirs, ours = best_of(lambda: play()[0], partial(our_seconds, model))
        rounds = play()[1]
    low, high = simulate(model)["rounds"].ci95
    assert abs(rounds - (low + high) / 2) < 1.5 * (high - low), "They do not play the same game."
    detail = f"{ours * 1e6:.1f} µs against {theirs * 1e6:.2f} µs a game"
    show("  gems.py, our time over that of tuned C", ours / theirs, detail)


def run() -> None:
    print(f"The whole command for {TRIALS:,} trials, over CPython's time for {BATTLES:,} battles")
    for model, edit in EDITS.items():
        show_waits(model, (MODELS / model.partition(":")[0]).read_text(), edit, most=1)
    show_waits(
        f"cards_{CARDS}.py:duel", _card_classes.source(CARDS), ("min(30,", "min(35,"), most=2
    )

    print("One core, against CPython")
    speedups = []
    for model in EDITS:
        path = MODELS / model
        theirs, ours = best_of(partial(cpython_seconds, path), partial(our_seconds, path))
        speedups.append(theirs / ours)
        detail = f"{ours * 1e6:,.1f} µs against {theirs * 1e6:,.0f} µs a trial"
        show(f"  {model}", theirs / ours, detail, least=60)
    show("  geometric mean", statistics.geometric_mean(speedups), least=100)
    if compiler := shutil.which("cc"):
        show_gems_in_c(compiler)
