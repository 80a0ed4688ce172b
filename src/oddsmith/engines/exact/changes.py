"""Which loaded state a model changes, so that `solve` can warn that every play starts afresh."""

import threading
from contextlib import closing, suppress
from dataclasses import replace
from weakref import WeakKeyDictionary

from oddsmith.compiler.branching import Branching
from oddsmith.compiler.ir.model import Box
from oddsmith.engines.failures import TrialFailed
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.trial_runner import TrialRunner
from oddsmith.errors import OddsmithError

_TRIALS, _SECONDS = 200, 0.25  # A play that can be solved may still never end.
_seen: WeakKeyDictionary[Branching, set[str]] = WeakKeyDictionary()  # A sweep asks at each point.


def changed_state(job: Job, model: Branching) -> set[str]:
    """The code shows which variables are set, but only which kinds of object may be changed."""
    roots = [root for root in model.module.layouts.volatile_roots if root.name]
    arguments = list(model.program.arguments.values())
    rebound = {r.name for r in roots if isinstance(r.value, Box) and r not in arguments}
    if len(rebound) < len(roots) and model not in _seen:
        job = replace(job, limits=replace(job.limits, seconds=_SECONDS))
        with closing(TrialRunner(job, None, threading.Event())) as trial_runner:
            with suppress(TrialFailed, OddsmithError):
                trial_runner.run(range(1))
                trial_runner.run(range(1, _TRIALS))
            _seen[model] = trial_runner.observed.changes_state
    return rebound | _seen.get(model, set())
