"""`oddsmith run` against the same files under plain CPython, Numba and hand-tuned C.

Our times include the statistics. The peers only run the trials.
"""

import os
import runpy
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from oddsmith import simulate
from oddsmith.analyses.shared.checks import prepared_job
from oddsmith.compiler.contract import Limits

HERE = Path(__file__).parent
MODELS = HERE.parent / "tests" / "models"
RISK = "risk_plain.py:battle"
WITHOUT_CHOICES = [
    RISK,
    "risk_rounds.py:battle",
    "chutes.py:turns_to_finish",
    "lost_options.py:cycle",
    "engines.py:laboratory",
    "engines.py:village_smithy",
]
PAIRS = 5
ROUNDS, SECONDS_A_ROUND = 3, 0.5
MILLION = 1_000_000


def cpython_seconds(model: Path) -> float:
    file, name = str(model).rsplit(":", 1)
    function = runpy.run_path(file)[name]
    trials, started = 0, time.perf_counter()
    while (seconds := time.perf_counter() - started) < SECONDS_A_ROUND:
        for _ in range(10):
            function()
        trials += 10
    return seconds / trials


def our_seconds(model: Path, threads: int = 1) -> float:
    """In the optimised build, over a second or more. That includes the check against CPython."""
    prepared_job(model, {}, None, 0, Limits()).compiled().code.wait()
    trials = 20_000
    while True:
        seconds = simulate(model, trials=trials, threads=threads, engine="native").seconds["run"]
        if seconds >= 2 * SECONDS_A_ROUND:
            return seconds / trials
        trials = int(trials * 3 * SECONDS_A_ROUND / seconds)


def best_of(*measures: Callable[[], float]) -> list[float]:
    """The measures take turns, so that a busy moment does not fall on only one of them."""
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds)]


def median_pair(first: Callable[[], float], second: Callable[[], float]) -> tuple[float, float]:
    """For a ratio near 1, which a drift in the machine's speed would swamp in `best_of`."""
    pairs = [(first(), second()) for _ in range(PAIRS)]
    return sorted(pairs, key=lambda pair: pair[1] / pair[0])[PAIRS // 2]


@contextmanager
def built(compiler: str, name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, name)
        build = [compiler, "-O2", "-march=native", HERE / f"{name}.c", "-o", program]
        subprocess.run(build, check=True)
        yield program


def numba_seconds() -> float:
    import numba

    battle = runpy.run_path(str(MODELS / "risk_plain.py"))["battle"]
    battle.__globals__["d6"] = numba.njit(battle.__globals__["d6"])
    compiled = numba.njit(battle)

    @numba.njit
    def armies_left(trials):
        return sum([compiled(30, 20)["attackers"] for _ in range(trials)])

    def timed(trials: int = 20_000) -> float:
        started = time.perf_counter()
        armies_left(trials)
        return (time.perf_counter() - started) / trials

    armies_left(1)
    return best_of(timed)[0]


def cold_command(trials: int) -> tuple[float, int]:
    """The seconds and the peak memory of the whole command, with nothing cached."""
    # A child's peak starts from its parent's, so a small process stands in between.
    measure = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(time.perf_counter() - started,"
        " resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [Path(sys.executable).with_name("oddsmith"), "run", MODELS / RISK]
    with tempfile.TemporaryDirectory() as cache:
        seconds, peak = subprocess.check_output(
            [sys.executable, "-c", measure, *command, "--trials", str(trials)],
            env=os.environ | {"ODDSMITH_CACHE": cache},
        ).split()
    return float(seconds), int(peak)


def show(what: str, ratio: float, detail: str = "", *, least: float = 0, most: float = 0) -> None:
    verdict = ""
    if least or most:
        holds = ratio >= least if least else ratio <= most
        goal = f"at least {least:g}×" if least else f"at most {most:g}×"
        verdict = f"[{goal}: {'holds' if holds else 'MISSED'}]"
    print(f"{what:44}{ratio:8.2f}×  {' '.join(filter(None, (detail, verdict)))}", flush=True)


def run() -> None:
    print("One core, against CPython")
    times = {}
    for model in WITHOUT_CHOICES:
        theirs, ours = times[model] = best_of(
            partial(cpython_seconds, MODELS / model), partial(our_seconds, MODELS / model)
        )
        detail = f"{ours * 1e9:,.0f} ns against {theirs * 1e9:,.0f} ns a trial"
        show(f"  {model}", theirs / ours, detail, least=120 if model == RISK else 0)
    speedups = [theirs / ours for theirs, ours in times.values()]
    show("  geometric mean", statistics.geometric_mean(speedups), least=50)

    print("The Risk battle")
    (cpython, ours), battle = times[RISK], partial(our_seconds, MODELS / RISK)
    if compiler := shutil.which("cc"):
        with built(compiler, "risk_tuned") as program:
            in_c, beside = median_pair(
                lambda: float(subprocess.check_output([program]).split()[0]), battle
            )
        detail = f"{beside * 1e9:.0f} ns against {in_c * 1e9:.0f} ns"
        show("  our time over that of tuned C", beside / in_c, detail, most=1.5)
    else:
        print("  tuned C: skipped, for want of a C compiler")
    numba = numba_seconds()
    show(
        "  against Numba, on the same code", numba / ours, f"(it is {cpython / numba:.1f}× CPython)"
    )
    one, two = median_pair(battle, partial(battle, threads=2))
    show("  two threads against one", one / two, least=1.7)
    seconds, peak = min(cold_command(MILLION) for _ in range(ROUNDS))
    detail = f"{seconds:.2f} s against {cpython * MILLION:.0f} s at CPython's rate"
    show("  whole command, cold, a million battles", cpython * MILLION / seconds, detail, least=120)
    show(
        "  peak memory, ten million over one million",
        cold_command(10 * MILLION)[1] / peak,
        most=1.05,
    )
