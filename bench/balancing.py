"""`oddsmith balance` on gems.py, and on generated games in which each item's true worth is known.

The baseline is the win rate when held, from the same games and through the same test.
"""

import runpy
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from bench.sampling import MODELS
from oddsmith import balance
from oddsmith.analyses.balance.api import Balance
from oddsmith.studies.balance.peers import judged_by

written = runpy.run_path(str(MODELS.parent / "balance" / "bazaars.py"))["written"]
# For each number of items: the games with a tenth of them wrong, and the games with none.
GAMES = {20: (6, 24), 60: (2, 10), 200: (1, 6)}
EFFORT = 0.1


def flagged(result: Balance) -> dict[str, dict[str, str]]:
    data = result._figures.data
    evidence, judgement, costs = data.first
    held = evidence.held
    baseline = judged_by(held.values, held.errors(evidence.spread), costs, evidence.spread)
    return {
        method: {
            name: str(verdict)
            for name, verdict in zip(data.items.names, each.verdicts)
            if verdict in ("strong", "weak")
        }
        for method, each in (("worth", judgement), ("win rate when held", baseline))
    }


def generated(items: int) -> float:
    """Prints the scores, and returns the median time for a game with mistakes."""
    wrong, sound = GAMES[items]
    scores: dict[str, Counter[str]] = {}
    seconds = []
    for seed in range(wrong + sound):
        with tempfile.TemporaryDirectory() as folder:
            model, planted = written(Path(folder), items, items // 10 * (seed < wrong), seed)
            started = time.perf_counter()
            result = balance(model, bots="bargains", effort=EFFORT, seed=seed)
            seconds.append(time.perf_counter() - started)
        for method, found in flagged(result).items():
            score = scores.setdefault(method, Counter())
            score["trophy"] += found.pop("Trophy", "") == "strong"  # It is weak, in truth.
            score["found"] += sum(found.get(name) == it for name, it in planted.items())
            score["alarms"] += bool(found and not planted)
    for method, score in scores.items():
        print(
            f"{items} items, {method}: {score['found']} of {wrong * (items // 10)} mistakes found "
            f"(target: 90%), an alarm in {score['alarms']} of {sound} sound games (target: 5%), "
            f"the trophy strong in {score['trophy']} of {wrong + sound} (target: none)",
            flush=True,
        )
    return float(np.median(seconds[:wrong]))


def run() -> None:
    times = {items: generated(items) for items in GAMES}
    print(f"200 items take {times[200] / times[20]:.1f} times as long as 20 (target: at most 10)")
    started = time.perf_counter()
    result = balance(MODELS / "gems.py", cost="red+green+blue+white")
    print(f"gems.py: {time.perf_counter() - started:.0f} s (target: at most 120)")
    print(*(each["text"] for each in result.findings), sep="\n")
