"""The tests share one cluster, and run in order: it begins with no workers, and loses one last."""

import linecache
import os
import random
import re
import shutil
import socket
import sys
import time

import psutil
import pytest
from balance import bazaars
from scripts import write_model

from oddsmith import InputError, ModelError, balance, phase, simulate, sweep
from oddsmith.analyses.shared.checks import prepared_job
from oddsmith.compiler.contract import Limits
from oddsmith.engines.remote import cluster as engine
from oddsmith.engines.remote import hosts
from oddsmith.engines.remote.payload import payload_of
from oddsmith.engines.sample.sampler import SamplingPlan, sample
from oddsmith.examples import risk

DUEL = """
import json, os, random
from pathlib import Path
from oddsmith import table
from duel_rules import swing

BONUS = json.loads(Path(__file__).with_name("bonus" + ".js" + "on").read_text())
with open({armour!r}) as file:
    ARMOUR = int(file.read()) + int(os.environ.get("DUEL_HANDICAP", 0))
CARDS = table("cards.csv")

def duel(rounds=3):
    damage = sum(swing(random.choice(CARDS).damage) for _ in range(rounds)) + BONUS - ARMOUR
    huge = 7
    if random.random() < 0.002:
        huge = huge ** random.randint(30, 40) % 1000
    return {{"damage": damage, "huge": huge}}
"""
CELLS = """
    from enum import Enum
    from oddsmith import table

    CARDS = table("cards.csv")
    Mode = Enum("Mode", "EASY HARD")

    def game(mode=Mode.EASY, deck=CARDS * 2):
        return (10 if mode is Mode.HARD else 1) + 1000 // deck[2].damage
    """


def figures(result):
    return {key: value for key, value in result.to_json().items() if key != "seconds"}


def from_a_cell(source, name):
    file = f"<cell {name}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    namespace = {"__name__": "__main__"}
    exec(compile(source, file, "exec"), namespace)
    return namespace[name]


def coin():
    return from_a_cell("import random\ndef coin():\n    return random.random() < 0.5\n", "coin")


def test_a_missing_extra_an_absent_scheduler_and_an_empty_cluster_are_named(
    bare_cluster, monkeypatch
):
    monkeypatch.setattr(engine, "SECONDS_FOR_A_FIRST_WORKER", 0)
    if not bare_cluster.workers:
        with pytest.raises(InputError, match=r"has no workers.*dask worker tcp://127"):
            simulate(coin(), cluster=bare_cluster.address)
    monkeypatch.setattr(engine, "SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            simulate(coin(), cluster=f"127.0.0.1:{deaf.getsockname()[1]}")
    for nonsense in ("", "8786", "foo://127.0.0.1:1"):
        with pytest.raises(InputError, match="scheduler's address"):
            simulate(coin(), cluster=nonsense)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r'pip install "\.\[cluster\]"'):
        simulate(coin(), cluster=bare_cluster.address)


def test_other_code_or_another_numpy_is_refused(cluster, monkeypatch):
    ours, _, numpy = hosts.versions()
    monkeypatch.setattr(hosts, "version", lambda package: "99.0")
    with pytest.raises(InputError, match=f"has NumPy {numpy}, but this is 99.0"):
        simulate(coin(), cluster=cluster.address)
    monkeypatch.setattr(hosts, "edition", lambda: "0.1.0+edited")
    with pytest.raises(InputError, match=re.escape(f"oddsmith {ours}, but this is 0.1.0+edited")):
        simulate(coin(), cluster=cluster.address)


def test_the_cluster_listens_on_loopback_alone(cluster):
    sockets = [each for p in cluster.processes for each in psutil.Process(p.pid).net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.slow
def test_balance_gives_the_local_result(cluster, tmp_path):
    model, _ = bazaars.written(tmp_path, 16, 1, seed=1)
    local = balance(model, effort=0.03)
    assert local.patch
    assert figures(balance(model, effort=0.03, cluster=cluster.address)) == figures(local)


def test_workers_compile_a_model_whose_files_are_gone(cluster, tmp_path, monkeypatch):
    folder = tmp_path / "game"
    folder.mkdir()
    (folder / "duel.py").write_text(DUEL.format(armour=str(folder / "armour")))
    (folder / "duel_rules.py").write_text(
        "import random\ndef swing(most):\n    return random.uniform(0, most)\n"
    )
    (folder / "cards.csv").write_text("name,damage\nStrike,3\nBash,8\n")
    (folder / "bonus.json").write_text("5")
    (folder / "armour").write_text("2")
    monkeypatch.setenv("DUEL_HANDICAP", "1")
    params, define = {"cards.Bash.damage": 9}, {"big": "result['damage'] > 3 * BONUS"}
    job = prepared_job(folder / "duel.py", params, define, 4, Limits())
    local = sample(job, SamplingPlan(20_000, None, "auto", 1))
    payload_of(job)
    shutil.rmtree(folder)
    remote = sample(job, SamplingPlan(20_000, None, "auto", 1, cluster.address))
    assert remote.engine == "native", (local.notes, remote.notes)
    assert "of the trials ran there" in remote.notes[0]
    assert (remote.metrics, remote.history, remote.notes) == (
        local.metrics,
        local.history,
        local.notes,
    )
    # The workers keep the model, but not what an earlier run met in it.
    assert sample(job, SamplingPlan(2, None, "auto", 1, cluster.address)).notes == []


@pytest.mark.slow
def test_a_notebook_function_runs_natively_and_in_cpython_to_the_same_precision(cluster):
    model = from_a_cell(
        "import random\nSIDES = 8\ndef hit():\n    return random.gauss(SIDES, 1)\n", "hit"
    )
    for kind in ("native", "python"):
        options = {"precision": 0.04, "engine": kind}
        remote = simulate(model, cluster=cluster.address, **options)
        assert figures(remote) == figures(simulate(model, **options))


def test_bots_travel_with_the_game(cluster, tmp_path):
    (tmp_path / "stakes.py").write_text(
        "import random\nfrom oddsmith import choose\n"
        "def stakes():\n"
        "    bids = [choose([2, 4, 6], player=seat) for seat in range(3)]\n"
        "    return {'payoffs': [bid * (random.randint(1, 6) >= bid) for bid in bids]}\n"
    )
    (tmp_path / "styles.py").write_text(
        "def steady(decision, pick=0):\n    return decision.options[pick]\n"
    )
    bots = [f"{tmp_path / 'styles.py'}:steady", "random", "random"]
    options = {"bots": bots, "params": {"steady.pick": 2}, "trials": 300}
    remote = simulate(tmp_path / "stakes.py", cluster=cluster.address, **options)
    assert figures(remote) == figures(simulate(tmp_path / "stakes.py", **options))
    assert {value for value, _ in remote["payoffs"][0].distribution} == {0, 6}


@pytest.mark.slow
def test_phase_finds_the_local_result_to_the_bit(cluster):
    def majority(support=0.5, voters=9):
        return 2 * sum(random.random() < support for _ in range(voters)) > voters

    study = {"support": "0..1", "size": "voters=5,15,45", "trials": 200}
    remote, local = phase(majority, cluster=cluster.address, **study), phase(majority, **study)
    assert remote.critical == local.critical != []
    assert remote.to_json()["rows"] == local.to_json()["rows"]


def test_workers_vary_a_cell_and_the_defaults_made_from_it(cluster, tmp_path):
    (tmp_path / "cards.csv").write_text("name,damage\nStrike,6\nBash,8\n")
    params = {"mode": "EASY,HARD", "cards.Strike.damage": "0..2"}
    rows = sweep(write_model(tmp_path, CELLS), params, trials=9, cluster=cluster.address).rows
    means = [row.metrics and row.metrics["value"].mean for row in rows]
    assert means == [None, 1001, 501, None, 1010, 510]


def test_the_first_trial_to_fail_is_the_one_reported(cluster):
    model = from_a_cell("import random\ndef odd():\n    return 1 / random.randrange(900)\n", "odd")
    with pytest.raises(ModelError, match="ZeroDivisionError") as local:
        simulate(model)
    with pytest.raises(ModelError) as remote:
        simulate(model, cluster=cluster.address)
    assert str(remote.value) == str(local.value)


def test_an_interruption_stops_trials_that_have_begun(cluster, monkeypatch):
    model = from_a_cell("def stuck():\n    while True:\n        pass\n", "stuck")
    before, begun = set(cluster.hosts()), []

    def interrupt_once_begun(batch):
        time.sleep(0.05)
        begun.extend(set(cluster.hosts()) - before)
        if begun:
            raise KeyboardInterrupt

    monkeypatch.setattr(engine._Batch, "next_finished", interrupt_once_begun)
    with pytest.raises(KeyboardInterrupt):
        simulate(model, cluster=cluster.address, max_seconds=600)
    _, alive = psutil.wait_procs(begun, timeout=30)
    assert not alive
    assert len(cluster.hosts()) <= len(cluster.workers)


def test_a_worker_killed_in_mid_sweep_changes_no_bit(cluster, monkeypatch):
    from distributed import Client

    grid = {"attackers": range(20, 30), "defenders": range(18, 22), "trials": 20_000, "fresh": True}
    spread, victim, killed_after = engine.spread, cluster.workers[0], []

    def with_a_death(*arguments):
        with Client(cluster.address, set_as_default=False) as client:
            addresses = {pid: address for address, pid in client.run(os.getpid).items()}
            for count, found in enumerate(spread(*arguments)):
                if count >= 5 and not killed_after and client.processing()[addresses[victim.pid]]:
                    victim.kill()
                    killed_after.append(count)
                yield found

    monkeypatch.setattr(engine, "spread", with_a_death)
    remote = sweep(risk.__file__, cluster=cluster.address, **grid)
    assert killed_after[0] < 30
    assert victim.wait(10) != 0
    assert len(remote.rows) == 40
    assert figures(remote) == figures(sweep(risk.__file__, **grid))
