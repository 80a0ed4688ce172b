import json
import os
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from scripts import ENGINES, write_model

from oddsmith import sweep
from oddsmith.engines import identity
from oddsmith.examples import risk
from oddsmith.files import cache_folder


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Saved sweeps are each test's own, but machine code is shared."""
    (code := cache_folder() / "code").mkdir(parents=True, exist_ok=True)
    (tmp_path / "cache").mkdir()
    with suppress(OSError):  # Windows may refuse a link.
        (tmp_path / "cache" / "code").symlink_to(code)
    monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "sweeps-2"


def means(result):
    return [row.metrics["value"].mean for row in result.rows]


def test_a_killed_sweep_resumes_to_the_same_result(cache):
    arguments = [risk.__file__, "attackers=11..40", "--trials", "30000", "--higher", "win"]
    command = [sys.executable, "-c", "from oddsmith.cli.main import main; main()", "sweep"]
    with subprocess.Popen([*command, *arguments, "--threads", "1"]) as killed:
        while sum(file.read_bytes().count(b"\n") for file in cache.glob("*")) < 3:
            assert killed.poll() is None
            time.sleep(0.002)
        killed.kill()
    (file,) = cache.iterdir()
    os.truncate(file, file.stat().st_size - 20)  # As if it had been in mid-write.
    resumed, whole, again = (
        sweep(risk.__file__, attackers="11..40", trials=30_000, higher="win", fresh=fresh)
        for fresh in (False, True, False)
    )
    assert 2 <= resumed.reused < 30
    assert (whole.reused, again.reused) == (0, 30)
    assert resumed.rows == whole.rows == again.rows
    for key in ("rows", "gaps", "trends", "notes", "engine"):
        assert json.dumps(resumed.to_json()[key]) == json.dumps(whole.to_json()[key])


GAME = """
    from pathlib import Path
    import helper
    from oddsmith import table

    BONUS = 1000
    DATA = int(Path(__file__).with_name("data.txt").read_text())
    CARDS = table("cards.csv")

    def game(x=0):
        return x + BONUS + DATA + CARDS[0].damage + helper.extra() + 10000
    """


@pytest.mark.parametrize("engine", ENGINES)
def test_a_changed_model_reuses_nothing(tmp_path, engine):
    model = write_model(tmp_path, GAME)
    write_model(tmp_path, "def extra():\n    return 100\n", "helper.py")
    (tmp_path / "data.txt").write_text("10")
    (tmp_path / "cards.csv").write_text("name,damage\nStrike,1\n")

    def swept():
        return sweep(model, x=[0, 1], trials=5, engine=engine, threads=1)

    assert means(swept()) == [11111, 11112]
    assert swept().reused == 2
    for name, old, new, expected in [
        ("cards.csv", "1", "2", 11112),
        ("data.txt", "10", "20", 11122),
        ("helper.py", "100", "200", 11222),
        ("game.py", "= 1000", "= 2000", 12222),
        ("game.py", "+ 10000", "+ 20000", 22222),
    ]:
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
        assert means(swept()) == [expected, expected + 1]


RULES = {"bonus": 1}


def notebook_game(x=0, y=0):
    return x + y + RULES["bonus"]


@pytest.mark.parametrize(
    "options", [{"trials": 5}, {"trials": 5, "engine": "python", "threads": 1}, {"exact": True}]
)
def test_a_changed_variable_or_argument_reuses_nothing(monkeypatch, options):
    assert [sweep(notebook_game, x=[0, 1], **options).reused for _ in range(2)] == [0, 2]
    assert means(sweep(notebook_game, x=[0, 1], y=5, **options)) == [6, 7]
    assert sweep(notebook_game, x=[0, 1], define={"z": "result"}, **options).reused == 0
    monkeypatch.setitem(RULES, "bonus", 3)
    assert means(sweep(notebook_game, x=[0, 1], **options)) == [3, 4]


def test_another_oddsmith_reuses_nothing(monkeypatch):
    assert [sweep(notebook_game, x=[0, 1], trials=5).reused for _ in range(2)] == [0, 2]
    monkeypatch.setattr(identity, "digest_of_code", lambda: "edited")
    assert sweep(notebook_game, x=[0, 1], trials=5).reused == 0


def test_other_trials_reuse_nothing():
    ways = [{"trials": 5}, {"trials": 6}, {"trials": 5, "seed": 1}, {"trials": 5}]
    assert [sweep(notebook_game, x=[0, 1], **way).reused for way in ways] == [0, 0, 0, 2]


@pytest.mark.parametrize(
    "reading",
    [
        "open(FILE).read()",
        "pathlib.Path(FILE).read_text()",
        "numpy.loadtxt(FILE)",
        "os.environ['N']",
    ],
)
def test_a_model_that_reads_as_it_runs_is_not_saved(tmp_path, monkeypatch, reading):
    data = tmp_path / "data.txt"
    source = f"import os, pathlib, numpy\nFILE = {str(data)!r}\n"
    model = write_model(tmp_path, f"{source}def game(x=0):\n    return x + int({reading})\n")
    for number in (1, 2):
        data.write_text(str(number))
        monkeypatch.setenv("N", str(number))
        result = sweep(model, x=[0, 1], trials=2, threads=1)
        assert means(result) == [number, number + 1]
    assert any("not saved" in note for note in result.notes)


def test_a_cache_that_cannot_be_written_loses_nothing(cache):
    cache.write_text("in the way")
    result = sweep(notebook_game, x=[0, 1], trials=5)
    assert means(result) == [1, 2]
    assert any("ODDSMITH_CACHE" in note for note in result.notes)
