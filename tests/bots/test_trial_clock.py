"""A trial's time limit counts the processor's time, yet a blocked trial ends."""

import time

import pytest

from oddsmith import ModelError, replay, simulate
from oddsmith.engines.sample import watchdog


@pytest.mark.parametrize(
    ("cores", "counted"), [(1, 60), (0.1, 6), (4, 60), (0, 60), (0.001, 60)], ids=str
)
def test_a_minute_counts_for_the_share_of_a_core_that_it_had(monkeypatch, cores, counted):
    now = 0.0
    monkeypatch.setattr(watchdog, "time", type("Time", (), {"monotonic": lambda: now}))
    clock = watchdog.TrialClock(lambda: cores * now)
    for step in range(242):
        now = step / 4
        seconds = clock.look("trial")
    assert seconds == pytest.approx(counted)
    assert clock.look("next trial") == 0


def test_a_thread_is_not_charged_for_its_waits():
    clock = watchdog.TrialClock()
    clock.follow_this_thread()
    for _ in range(5):
        time.sleep(0.02)
        seconds = clock.look("trial")
    assert seconds < 0.02


def test_a_trial_that_is_kept_waiting_is_not_overdue(tmp_path):
    (path := tmp_path / "game.py").write_text(
        "from threading import Event\ndef model(): return Event().wait(0.4)"
    )
    assert simulate(path, trials=1, max_seconds=0.2, engine="python").trials == 1


def test_a_trial_that_blocks_for_ever_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(watchdog, "_WINDOW", 0.1)
    (path := tmp_path / "game.py").write_text(
        "from threading import Event\ndef model(): return Event().wait()"
    )
    with pytest.raises(ModelError, match="still running"):
        simulate(path, trials=1, max_seconds=0.05, engine="python")
    assert "still running" in replay(path, 0, max_seconds=0.05).error
