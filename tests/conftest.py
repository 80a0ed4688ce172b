import ctypes
import gc
import math
import os
import platform
from functools import partial

import pytest
from pacing import slow_after

from oddsmith.compiler import native
from oddsmith.compiler.backend import tiers
from oddsmith.report import live

# Left alone, the garbage collector spends its time on what the imports and earlier tests keep.
gc.set_threshold(20_000)


@pytest.fixture(autouse=True, scope="module")
def small_heap():
    """Most runs fork, which takes longer the more memory this process holds."""
    gc.collect()
    gc.freeze()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Empty at the start of a run, and shared by its processes."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ODDSMITH_CACHE", str(folder / "cache"))
        yield


@pytest.fixture(autouse=True)
def no_news(monkeypatch):
    """Lines that start with "So far" come by the clock, so a busy machine would add some."""
    monkeypatch.setattr(live, "SECONDS_BEFORE_NEWS", math.inf)


@pytest.fixture(params=slow_after(1, ["unoptimised", "optimised"]))
def either_optimiser(request, monkeypatch):
    _optimise_at_once(monkeypatch, request.param == "optimised")


@pytest.fixture
def quick_builds(request, monkeypatch):
    """For models that take longer to optimise than to run. `make test-all` optimises them too."""
    _optimise_at_once(monkeypatch, request.config.getoption("markexpr") != "not slow")


def _optimise_at_once(monkeypatch, is_wanted):
    monkeypatch.setattr(tiers, "SMALL_TEXT", math.inf if is_wanted else 0)
    monkeypatch.setattr(tiers, "_recent", tiers._recent.__wrapped__)
    if not is_wanted:
        monkeypatch.setattr(native, "MachineCode", partial(native.MachineCode, quickly=True))
