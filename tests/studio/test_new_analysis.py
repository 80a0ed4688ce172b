"""A folder and one line give an analysis a function, a command, a report and a tab."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect
from studio.conftest import serving

import oddsmith

DIE = "import random\ndef die(sides=4):\n    return random.randint(1, sides)\n"


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """Served by a copy of the package that has the toy analysis."""
    home = tmp_path_factory.mktemp("extended")
    analyses = shutil.copytree(Path(oddsmith.__file__).parent, home / "src/oddsmith") / "analyses"
    shutil.copytree(Path(__file__).with_name("toy"), analyses / "toy")
    registry, last = analyses / "__init__.py", '    "dice": "dice",\n'
    registry.write_text(registry.read_text().replace(last, last + '    "toy": "exceedance",\n'))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(home / "src"), prepend=os.pathsep)
        with serving(home) as running:
            (running.root / "die.py").write_text(DIE)
            yield running


def python(studio, code, *words):
    command = [sys.executable, "-c", code, *words]
    return subprocess.check_output(command, cwd=studio.root, encoding="utf-8")


def test_it_has_a_function(studio):
    printed = python(studio, "import oddsmith; print(oddsmith.exceedance('die.py', limit=2))")
    assert "50% pass it" in printed


def test_it_has_a_command_and_a_report(studio):
    main = "from oddsmith.cli.main import main; main()"
    assert "Count how often" in python(studio, main, "--help")
    words = "toy die.py sides=2 --limit 2 --json --report toy.html --chart toy.svg"
    assert json.loads(python(studio, main, *words.split())) == {"share": 0}
    assert "<td>0% pass it</td>" in (studio.root / "toy.html").read_text(encoding="utf-8")
    assert (studio.root / "toy.svg").read_text(encoding="utf-8").startswith("<svg")


def test_it_has_a_tab(studio, page):
    page.goto(studio.address_of(studio.root / "die.py"))
    page.get_by_role("tab", name="Tail").click()
    page.get_by_label("Limit").fill("3")
    page.get_by_role("button", name="Count them").click()
    expect(page.get_by_text("25% pass it")).to_be_visible()
    expect(page.locator(".command")).to_have_text("oddsmith toy die.py:die --limit 3")


@pytest.mark.parametrize("route", ["", "dice", "model?file=die.py", "economy?file=shop.toml"])
def test_the_released_routes_answer(studio, page, route):
    shutil.copytree(
        Path(oddsmith.__file__).parent / "examples/economy", studio.root, dirs_exist_ok=True
    )
    assert page.goto(studio.address + route).ok
    assert page.request.get(studio.address + "vega.js").ok
