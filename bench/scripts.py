"""The wait for a script's figures: `oddsmith run` against `python`, each as a whole command."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "tests" / "script_loops" / "examples"
# With the count of trials that each makes, so that both commands do the same work.
SCRIPTS = {
    "goblin.py": 5_000_000,
    "pity.py": 10_000_000,
    "prints_only.py": 3_000_000,
    "with_numpy.py": 1_000_000,
}
ROUNDS = 3


def seconds_of(*command: object) -> float:
    """With an empty cache, so that compiling counts."""
    with tempfile.TemporaryDirectory() as cache:
        started, variables = time.perf_counter(), os.environ | {"ODDSMITH_CACHE": cache}
        subprocess.run(list(map(str, command)), check=True, capture_output=True, env=variables)
        return time.perf_counter() - started


def run() -> None:
    oddsmith = Path(sys.executable).with_name("oddsmith")
    for name, trials in SCRIPTS.items():
        script = EXAMPLES / name
        commands = [
            (oddsmith, "run", script),
            (oddsmith, "run", script, "--trials", trials),
            (sys.executable, script),
        ]
        rounds = [[seconds_of(*each) for each in commands] for _ in range(ROUNDS)]
        first, ours, python = map(statistics.median, zip(*rounds))
        print(
            f"{name}: the first figures in {first:.2f} s. Its own {trials:,} trials in "
            f"{ours:.2f} s, {python / ours:.1f} times as fast as python"
        )
