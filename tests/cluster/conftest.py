"""A real scheduler and two workers, on loopback alone, in a folder that holds no model."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import pytest

# An idle Dask process otherwise spends its time watching itself.
QUIET = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "10s",
    "DASK_DISTRIBUTED__WORKER__MEMORY__MONITOR_INTERVAL": "10s",
    "DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES": "[]",
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
}


@dataclass
class Cluster:
    folder: Path
    address: str = ""
    processes: list[subprocess.Popen] = field(default_factory=list)

    @property
    def workers(self):
        return [each for each in self.processes[1:] if each.poll() is None]

    def start(self, *words):
        command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        with (self.folder / "log").open("a") as log:
            started = subprocess.Popen(command, cwd=self.folder, stderr=log, env=os.environ | QUIET)
        self.processes.append(started)

    def start_scheduler(self):
        card = self.folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", str(card))
        deadline = time.monotonic() + 60
        while not (card.exists() and card.read_text().endswith("}")):
            assert time.monotonic() < deadline, (self.folder / "log").read_text()
            time.sleep(0.05)
        self.address = json.loads(card.read_text())["address"]

    def ensure_workers(self, count):
        from distributed import Client

        for _ in range(count - len(self.workers)):
            self.start("worker", self.address, "--nthreads", "1", "--no-nanny")
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=60)

    def hosts(self):
        return [host for each in self.workers for host in psutil.Process(each.pid).children()]

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def bare_cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.start_scheduler()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def cluster(bare_cluster):
    bare_cluster.ensure_workers(2)
    return bare_cluster
