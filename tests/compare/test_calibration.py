"""Over many seeds, intervals hold the true gap, and noise alone is seldom called a change."""

import math
from collections import Counter
from dataclasses import replace

import pytest
from compare import editions
from compare.test_gaps import TRUTH

from oddsmith.analyses.shared.checks import prepared_job
from oddsmith.compiler.contract import Limits
from oddsmith.engines.sample.programs import native_or_notes
from oddsmith.studies.compare import measuring
from oddsmith.studies.compare.gaps import gaps_between
from oddsmith.studies.settings import StudyMethod

SEEDS, TRIALS = 200, 1000


def measured(model, monkeypatch):
    """For each seed, from one compilation."""
    job = prepared_job(model, {}, None, 0, Limits())
    compiled = native_or_notes(job, "native")[0]
    compiled.cross_checks = False
    monkeypatch.setattr(measuring, "native_or_notes", lambda *_: (compiled, []))
    seconds = Counter()
    return [
        measuring.sampled(replace(job, seed=seed), TRIALS, StudyMethod(), seconds)
        for seed in range(SEEDS)
    ]


@pytest.mark.slow
def test_intervals_cover_and_false_alarms_are_rare(monkeypatch):
    old, new, reshuffled = (
        measured(each, monkeypatch)
        for each in (editions.raid_before, editions.raid_after, editions.raid_reshuffled)
    )
    covered, moved = Counter(), [name for name, gap in TRUTH.items() if abs(gap) > 1e-12]
    for gap in (it for pair in zip(old, new) for it in gaps_between(*pair)):
        if (name := gap.figure.name) in TRUTH:
            covered[name] += gap.ci95[0] <= TRUTH[name] <= gap.ci95[1]
    error = math.sqrt(0.05 * 0.95 / SEEDS)
    assert min(covered[name] for name in TRUTH) / SEEDS > 0.95 - 3 * error
    noisy = [name for name in moved if name != "rolls[1]"]  # That one moves by 1 in every trial.
    assert sum(covered[name] for name in noisy) / len(noisy) / SEEDS < 0.95 + 2 * error
    alarms = sum(any(it.is_clear for it in gaps_between(*pair)) for pair in zip(old, reshuffled))
    assert alarms / SEEDS <= 0.05
