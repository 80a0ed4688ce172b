"""A full disk, little memory or a narrow encoding gives a message, and never a traceback."""

import errno
import io
import os
import runpy
import subprocess
import sys
from pathlib import Path

import altair as alt
import pytest

from oddsmith import InputError, OddsmithError
from oddsmith.cli.main import main
from oddsmith.files import write_atomically
from oddsmith.report import renderer
from oddsmith.report.theme import to_svg

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and RLIMIT_AS")
RISK = Path(__file__).parents[1] / "models" / "risk_plain.py"


def command(*words, megabytes=None, stdout=subprocess.PIPE):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_AS, [{megabytes} << 20] * 2); "
    code = limit * bool(megabytes) + "from oddsmith.cli.main import main; main()"
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    words = [sys.executable, "-c", code, *map(str, words)]
    ended = subprocess.run(
        words, stdout=stdout, stderr=subprocess.PIPE, text=True, env=environment, timeout=120
    )
    assert "Traceback" not in ended.stderr
    return ended


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    (path := tmp_path / "report.html").write_text("old")

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(InputError, match="Free some space"):
        write_atomically(path, b"new")
    assert path.read_text() == "old"


@on_linux
@pytest.mark.slow
def test_output_to_a_full_disk():
    with open("/dev/full", "w") as full:
        ended = command("dice", "2d6", stdout=full)
    assert ended.returncode == 1
    assert "Free some space" in ended.stderr


@on_linux
@pytest.mark.slow
@pytest.mark.parametrize("megabytes", [400, 700, 1000])
@pytest.mark.parametrize("words", [["run"], ["run", "--engine", "python"], ["solve"]], ids=" ".join)
def test_an_address_space_limit(words, megabytes):
    ended = command(*words, RISK, "attackers=3", "defenders=2", megabytes=megabytes)
    assert ended.returncode == 0 or (ended.returncode == 1 and "ulimit -v" in ended.stderr)


@on_linux
@pytest.mark.slow
def test_a_renderer_that_aborts_leaves_the_figures(tmp_path):
    ended = command("dice", "2d6", "--chart", tmp_path / "a.png", megabytes=2000)
    assert "2d6" in ended.stdout
    assert ended.returncode == 0 or "The charts cannot be drawn" in ended.stderr


def test_a_crash_of_the_renderer_is_an_error_and_the_next_chart_is_drawn(monkeypatch, tmp_path):
    chart = alt.Chart(alt.Data(values=[{"x": 1}])).mark_point().encode(x="x:Q")
    (file := tmp_path / "dying.py").write_text("import os\ndef serve(*_): os._exit(134)")
    with monkeypatch.context() as patch:
        patch.setattr(renderer, "_renderers", {})
        patch.setattr(renderer, "_serve", runpy.run_path(str(file))["serve"])
        with pytest.raises(OddsmithError, match="the renderer crashed"):
            to_svg(chart)
    assert to_svg(chart).startswith("<svg")


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_rules_and_bars_are_spelled_in_an_encoding_that_lacks_them(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(piped := io.BytesIO(), encoding))
    monkeypatch.setattr(sys, "argv", ["oddsmith", "dice", "2d6"])
    with pytest.raises(SystemExit):
        main()
    text = piped.getvalue().decode(encoding)
    assert "----" in text
    assert "#" in text
    assert not {"?", "\\"} & set(text)
