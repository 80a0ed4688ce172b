import json
import os
import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest
from scripts import ENGINES, MODELS, write_model

from oddsmith.cli.main import main

RISK = str(MODELS / "risk_plain.py")
COMMAND = [sys.executable, "-c", "from oddsmith.cli.main import main; main()", "run"]


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["oddsmith", "run", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def test_json_is_alone_on_standard_output(run, tmp_path):
    source = "print('hello')\ndef model(n=1):\n print('trial')\n return {'n': n, 'log': [True]}"
    path = write_model(tmp_path, source)
    status, out, err = run(path, "n=4", "--trials", "1e2", "--json", "--define", "m=result['n']*2")
    found = json.loads(out)
    assert (status, found["trials"], found["seed"]) == (0, 100, 0)
    assert set(found["seconds"]) == {"compile", "run"}
    assert found["metrics"]["m"]["distribution"] == [[8, 1.0]]
    assert {"mean", "sd", "applies", "ci95"} <= set(found["metrics"]["log"]["series"][0])
    assert "hello" in err


def test_the_summary_the_report_and_the_chart(run, tmp_path):
    report, chart = tmp_path / "out.html", tmp_path / "out.png"
    status, out, _ = run(RISK, "defenders=0", "--trials", 500, "--report", report, "--chart", chart)
    assert status == 0
    assert "battle(attackers=30, defenders=0)" in out
    assert "win is true 100% of the time (95% interval: 99.24 to 100%)" in out
    assert report.read_text(encoding="utf-8").count("data-spec=") == 3
    assert chart.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([RISK, "atackers=3"], "Did you mean 'attackers'?"),
        ([RISK, "--trials", "many"], "whole number"),
        ([RISK, "--report", RISK], "End the name with .html"),
        ([RISK, "--chart", "no/such/folder.png"], "no folder"),
        ([RISK, "--replay", "-1"], "trial to replay"),
        (["missing.py"], "There is no file"),
    ],
)
def test_bad_arguments_exit_with_2(run, words, message):
    status, out, err = run(*words)
    assert (status, out) == (2, "")
    assert message in err


def test_a_failing_model_exits_with_1_and_its_text_stays_text(run, tmp_path):
    path = write_model(tmp_path, "def model():\n raise ValueError('\\x1b[2J')\n return 1")
    for words in ([], ["--replay", 0]):
        status, out, err = run(path, *words)
        assert status == 1
        assert "ValueError: \\x1b[2J" in out + err


def test_replay_as_json(run):
    status, out, _ = run(RISK, "attackers=1", "defenders=1", "--replay", 7, "--json")
    story = json.loads(out)
    attack, defence = (int(draw["result"]) for draw in story["draws"])
    assert status == 0
    assert f"'win': {attack > defence}" in story["result"]


def test_a_plain_run_imports_nothing_heavy_and_fits_any_encoding():
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "PYTHONPROFILEIMPORTTIME": "1"}
    words = [*COMMAND, RISK, "--trials", "10"]
    done = subprocess.run(words, env=environment, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"scipy", "altair", "vl_convert"}


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize("engine", ENGINES)
def test_ctrl_c_ends_a_stuck_run_and_its_workers(tmp_path, engine):
    path = write_model(tmp_path, "def model(n=0):\n while n >= 0: n = (n + 1) % 5\n return n")
    words = [*COMMAND, str(path), "--engine", engine, "--max-seconds", "999", "--threads", "1"]
    # A background job inherits an order to ignore the signal.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as command:
        try:
            family = [psutil.Process(command.pid)]
            while command.poll() is None and sum(each.cpu_times().user for each in family) < 1.5:
                time.sleep(0.05)
                family[1:] = family[0].children()
            command.send_signal(signal.SIGINT)
            _, err = command.communicate(timeout=20)
        finally:
            command.kill()
    assert (command.returncode, "Traceback" in err) == (130, False)
    assert not any(each.is_running() for each in family)
