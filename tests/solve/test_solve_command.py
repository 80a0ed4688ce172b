import csv
import json
import shlex
import subprocess
import sys

import pytest
from scripts import MODELS, write_model

from oddsmith import InputError, ModelError, simulate, solve
from oddsmith.analyses.solve import api

PIG = f"{MODELS}/pig.py:solitaire"
CONTINUOUS = "import random\ndef model(name='', n=1):\n    return random.gauss(n, 1)\n"


def test_a_plain_solve_shows_its_digits_and_imports_nothing_heavy():
    script = (
        "import atexit, sys; from oddsmith.cli.main import main;"
        "atexit.register(lambda: print({'altair', 'scipy'} & set(sys.modules))); main()"
    )
    words = [sys.executable, "-c", script, "solve", MODELS / "risk_rounds.py"]
    out = subprocess.run(words, capture_output=True, encoding="utf-8", check=True).stdout
    assert "0.952906101161" in out
    assert "win is true 95.29% of the time." in out
    assert out.splitlines()[-1] == "set()"


def test_json_and_files(command, tmp_path, monkeypatch):
    monkeypatch.setattr(api, "POLICY_LIMIT", 50)
    report, chart, policy = (tmp_path / f"pig.{ending}" for ending in ("html", "svg", "csv"))
    files = ["--report", report, "--chart", chart, "--policy", policy]
    status, out, err = command("solve", PIG, "goal=40", "--minimize", "turns", "--json", *files)
    found = json.loads(out)
    assert (status, found["never_ends"], set(found["seconds"])) == (0, 0, {"compile", "run"})
    assert found["states"] > 0 <= found["error_bound"] < 1e-9
    rows = list(csv.DictReader(policy.read_text(encoding="utf-8").splitlines()))
    assert len(rows) == found["decisions"][0]["situations"]
    assert f"the 50 commonest of {len(rows)} situations" in found["notes"][-1] in err
    visits = sorted((float(row["times a game"]) for row in rows), reverse=True)
    assert [row["visits"] for row in found["policy"]] == pytest.approx(visits[:50])
    assert "Best option" in chart.read_text(encoding="utf-8")
    assert "In real play" in report.read_text(encoding="utf-8")


def test_the_command_offered_instead_runs(command, tmp_path):
    path = write_model(tmp_path, CONTINUOUS, "my game.py")
    words = [str(path), "name=it's $HOME; a", "--define", "big=result > 1"]
    status, _, err = command("solve", *words, "--max-states", "1e3")
    offered = shlex.split(err.splitlines()[-1])
    assert (status, offered) == (1, ["oddsmith", "run", *words])
    assert command(*offered[1:], "--trials", 10)[0] == 0


def test_the_call_offered_instead_runs(tmp_path):
    path = write_model(tmp_path, CONTINUOUS)
    with pytest.raises(ModelError, match="To sample it instead") as refusal:
        solve(path, n=3, define={"big": "result > 1"})
    result = eval(str(refusal.value).splitlines()[-1].strip(), {"simulate": simulate})
    assert (result.params["n"], list(result)) == (3, ["value", "big"])


def test_too_many_states(command):
    status, _, err = command("solve", PIG, "--minimize", "turns", "--max-states", 500)
    assert status == 1
    assert err.splitlines()[-1].strip() == shlex.join(["oddsmith", "run", PIG])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--maximize", "turns", "--minimize", "turns"], "not both"),
        (["--minimize", "turns", "--together", "--opposed"], "not both"),
        (["--max-states", "many"], "--max-states must be a whole number"),
        (["--max-states", "0"], "max-states must be a whole number from 1"),
        (["--minimize", "turns", "--policy", "pig.py"], "End the name with .csv"),
        (["--policy", "pig.csv"], "--policy needs a goal"),
        ([], "--maximize METRIC"),
    ],
)
def test_bad_arguments(command, words, message):
    status, out, err = command("solve", PIG, *words)
    assert (status, out) == (2, "")
    assert message in err


def test_a_chance_of_never_ending_is_said(tmp_path):
    source = """
        import random
        def model():
            die = random.randint(1, 4)
            while die == 1:
                random.randint(1, 2)
            return die
    """
    result = solve(write_model(tmp_path, source))
    assert result.to_json()["never_ends"] == pytest.approx(0.25)
    assert "The game never ends 25% of the time." in repr(result)
    assert "The game never ends 25% of the time." in result._repr_html_()
    with pytest.raises(InputError, match="no decision"):
        result.save_policy(tmp_path / "none.csv")
