import asyncio
import os
from contextlib import suppress

import psutil
import pytest

from oddsmith.errors import ModelError
from oddsmith.studio.model import tasks
from oddsmith.studio.model.query import Query
from oddsmith.studio.worker import Cancelled, StudioWorker, prepare_workers

SOUND = "def model():\n    return 7\n"
ENDLESS = {
    "natively": "import random\ndef model():\n    while random.random() < 2: pass\n    return 1",
    "in_cpython": "def model():\n    eval('1')\n    while True: pass\n    return 1",
    "while_loading": "N = open('loading', 'w')\nwhile N: N = N\ndef model():\n    return N",
}


@pytest.fixture
def worker(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONSAFEPATH", "")
    prepare_workers()
    worker = StudioWorker(tmp_path)
    yield worker
    worker.cancel()


def asking(folder, source):
    options = {"trials": ["10"], "max_seconds": ["1e6"]}
    return Query("run", "game.py", {}, options, {folder / "game.py": source.encode()})


async def stuck(worker, folder, source):
    """A run that is well under way, and its processes."""
    process, reports = psutil.Process(await worker.run(os.getpid)), []
    run = asyncio.create_task(
        worker.run(tasks.sample, asking(folder, source), on_progress=reports.append)
    )
    while len(reports) < 2 and not (folder / "loading").exists():
        assert not run.done(), run.result()
        await asyncio.sleep(0.02)
    return run, [process, *process.children()]


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("way", ENDLESS)
def test_an_endless_model_can_be_cancelled(worker, tmp_path, way):
    async def story():
        run, processes = await stuck(worker, tmp_path, ENDLESS[way])
        worker.cancel()
        with pytest.raises(Cancelled):
            await run
        while any(map(is_running, processes)):
            await asyncio.sleep(0.02)
        return await worker.run(tasks.sample, asking(tmp_path, SOUND))

    assert asyncio.run(asyncio.wait_for(story(), 60)).figures.metrics["value"].mean == 7


@pytest.mark.parametrize("way", ["natively", "while_loading"])
def test_a_newer_run_takes_an_endless_ones_place(worker, tmp_path, way):
    async def story():
        run, _ = await stuck(worker, tmp_path, ENDLESS[way])
        skipped = asyncio.create_task(worker.run(os.mkdir, "skipped"))
        newest = asyncio.create_task(worker.run(tasks.sample, asking(tmp_path, SOUND)))
        return await asyncio.gather(run, skipped, newest, return_exceptions=True)

    first, second, third = asyncio.run(asyncio.wait_for(story(), 60))
    assert type(first) is type(second) is Cancelled
    assert not (tmp_path / "skipped").exists()
    assert third.figures.metrics["value"].mean == 7


def test_a_crash_costs_one_result(worker, tmp_path):
    crash = "import os\nN = os._exit(3)\ndef model():\n    return N"

    async def story():
        with pytest.raises(ModelError, match="ended its Python process, with status 3"):
            await worker.run(tasks.sample, asking(tmp_path, crash))
        return await worker.run(tasks.sample, asking(tmp_path, SOUND))

    assert asyncio.run(story()).figures.metrics["value"].mean == 7
