"""A command loads only what it needs, and reads its flags alike with and without Typer."""

import subprocess
import sys
from pathlib import Path

import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from oddsmith.analyses.shared.flags import well_formed, with_flags
from oddsmith.analyses.shared.options import Option

RISK = Path(__file__).parents[1] / "models" / "risk_plain.py"
HEAVY = {
    *("altair", "bs4", "cloudpickle", "distributed", "flint", "lark", "nicegui", "optuna"),
    *("pydantic", "python_calamine", "scipy", "tomlkit", "typer", "vl_convert", "xlsxwriter"),
    *("importlib.metadata", "oddsmith.economy", "oddsmith.studies", "oddsmith.studio"),
    "oddsmith.analyses.solve",
}
OPTIONS = {"seed": Option("", "N"), "max_depth": Option("", "N"), "json": Option("")}
WORDS = ["--seed", "--seed=3", "--seed=", "--max-depth", "--max_depth", "--json", "--json=1"]
WORDS += ["--se", "--", "-", "-5", "7", "", "a.py", "hand=4,5", "--seed=a=b"]


def test_a_plain_run_imports_no_heavy_library():
    script = (
        "import atexit, sys; from oddsmith.cli.main import main;"
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    words = [sys.executable, "-c", script, "run", RISK, "--trials", "100"]
    out = subprocess.run(words, capture_output=True, encoding="utf-8", check=True).stdout
    assert "100 trials" in out
    unneeded = HEAVY if sys.platform == "linux" else HEAVY - {"cloudpickle"}  # Others cannot fork.
    assert not unneeded & set(out.splitlines()[-1].split())


@pytest.fixture(scope="module")
def read_by_typer():
    found, app = [], typer.Typer()
    app.command()(with_flags(lambda _, *typed: found.append(typed), Option(""), OPTIONS))
    return lambda words: None if CliRunner().invoke(app, words).exit_code else found.pop()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(WORDS), max_size=5).filter(lambda it: well_formed(it, OPTIONS)))
def test_well_formed_words_mean_what_they_do_to_typer(read_by_typer, words):
    assert well_formed(words, OPTIONS) == read_by_typer(words)
