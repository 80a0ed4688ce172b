"""Whole scripts, unedited, against values that were worked out independently."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from pacing import slow_after

from oddsmith import simulate, solve, sweep

pytestmark = pytest.mark.usefixtures("quick_builds")

EXAMPLES = Path(__file__).parent / "examples"
VALUES = [
    ("goblin.py", {"kills": 121 / 240, "damage_seen": 5.5}),
    ("pity.py", {"rares": 0.109333115868}),
    ("siege.py", {"value": 0.571510553765}),
    ("prints_only.py", {"wins": 161 / 216, "ties": 25 / 216}),
    ("with_numpy.py", {"value": 116 / 15}),
    ("each_setting.py", {"keeps": 0.824670824671}),
]


def oddsmith(*words):
    command = [sys.executable, "-c", "from oddsmith.cli.main import main; main()", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(("name", "values"), VALUES)
def test_run(name, values):
    result = simulate(EXAMPLES / name, engine="native")
    assert list(result) == list(values)
    for metric, value in values.items():
        low, high = result[metric].ci95
        assert result[metric].mean == pytest.approx(value, abs=high - low)  # Four standard errors.
    assert "matplotlib" not in sys.modules
    assert not [note for note in result.notes if note.startswith("Warning")]


@pytest.mark.parametrize(("name", "values"), slow_after(3, VALUES))
def test_solve(name, values):
    result = solve(EXAMPLES / name)
    assert {each: result[each].mean for each in result} == pytest.approx(values, abs=1e-11)


def test_a_constant_is_swept():
    def kills(armour):
        return (26 - armour) / 20 * 33 / 36

    rows = sweep(EXAMPLES / "goblin.py", ARMOUR="10..20", exact=True).to_json()["rows"]
    found = {row["params"]["ARMOUR"]: row["metrics"]["kills"]["mean"] for row in rows}
    assert found == pytest.approx({armour: kills(armour) for armour in range(10, 21)})


def test_the_sweep_that_a_note_suggests_gives_the_scripts_other_settings():
    path = EXAMPLES / "each_setting.py"
    [command] = [note for note in simulate(path, trials=10).notes if "oddsmith sweep" in note]
    assert command.endswith(f"{path} lands=15,16,17")
    rows = sweep(path, lands="15,16,17", exact=True).to_json()["rows"]
    assert [row["metrics"]["keeps"]["mean"] for row in rows] == pytest.approx(
        [0.824670824671, 0.855002370792, 0.878491446912]
    )


def test_a_function_of_a_script_loads_without_the_scripts_own_run():
    result = simulate(EXAMPLES / "siege.py:storm", soldiers=1, walls=1, trials=10, engine="python")
    assert list(result) == ["0", "1"]
    reset = simulate(EXAMPLES / "pity.py:pull", trials=1000, engine="python")
    assert any(each.startswith("Warning") and "misses" in each for each in reset.notes)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, _ in VALUES])
def test_the_shown_model_can_be_saved_and_run(tmp_path, name):
    saved = tmp_path / "saved.py"
    saved.write_text(oddsmith("run", EXAMPLES / name, "--show-model"))
    first, again = (
        json.loads(oddsmith("run", each, "--json")) for each in (EXAMPLES / name, saved)
    )
    assert again["metrics"] == first["metrics"]
    assert again["engine"] == "native"
    subprocess.run([sys.executable, saved], check=True, capture_output=True)
