import csv
import json

import openpyxl
import pytest
from bs4 import BeautifulSoup
from scripts import write_model
from typer.testing import CliRunner

from oddsmith import sweep
from oddsmith.cli.main import command_line

GAME = """
    import random

    def game(sides=6, label="a", bonus=0):
        roll = random.randint(1, sides) + bonus
        return {"sides": roll, "log": [roll, 2 * roll], "high": roll > 2}
    """
LABELS = ["=1+1", "<b>[red]x</b>"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    words = ["sweep", str(write_model(folder, GAME)), "sides=0..6:2", f"label={','.join(LABELS)}"]
    words += ["bonus=0", "--exact", "--json", "--higher", "high"]
    words += ["--lower", "log.mean", "--lower", "log.peak=2"]
    for flag, ending in {"csv": "csv", "xlsx": "xlsx", "report": "html", "chart": "svg"}.items():
        words += [f"--{flag}", str(folder / f"out.{ending}")]
    done = CliRunner().invoke(command_line(), words, catch_exceptions=False)
    (folder / "out.json").write_text(done.stdout)
    return folder


def test_json(folder):
    rows = json.loads((folder / "out.json").read_text())["rows"]
    assert rows[0].keys() == {"params", "error"}
    assert rows[7]["params"] == {"sides": 6, "label": LABELS[1], "bonus": 0}
    assert rows[7]["metrics"]["log"]["series"][1]["mean"] == pytest.approx(7)


def test_tables_keep_text_as_text(folder):
    with open(folder / "out.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (rows[6]["sides"], rows[6]["label"]) == ("6", "'=1+1")
    assert float(rows[6]["sides (result)"]) == pytest.approx(3.5)
    assert rows[0]["error"] and not rows[0]["high"]
    header, *cells = openpyxl.load_workbook(folder / "out.xlsx").active.rows
    row = {name.value: cell for name, cell in zip(header, cells[6])}
    assert (row["label"].value, row["label"].data_type) == ("=1+1", "s")
    assert row["log.mean"].value == pytest.approx(5.25)


def test_the_report_shows_each_trade_off_offline(folder):
    page = BeautifulSoup((folder / "out.html").read_text(encoding="utf-8"), "html.parser")
    assert not page.select("[src], link, b")
    assert LABELS[1] in page.table.get_text()
    specs = [json.loads(each["data-spec"]) for each in page.select(".chart")]
    titles = {" ".join(spec["title"]["text"]) for spec in specs}
    assert {f"Trade-off: log.{part} against high" for part in ("mean", "peak")} <= titles
    assert {"high by sides", "high by sides and label", "log.peak: mean ± sd"} <= titles
    for spec in specs:
        assert all(layer["encoding"][axis]["title"] for layer in spec["layer"][:1] for axis in "xy")
    assert "The best settings" in (folder / "out.svg").read_text(encoding="utf-8")


def test_data_frame_and_terminal(folder):
    result = sweep(folder / "game.py", sides=[0, 4], label=LABELS, exact=True)
    frame = result.to_frame("polars")
    assert frame["label"].to_list() == LABELS * 2
    assert frame["high"].to_list() == [None, None, 0.5, 0.5]
    assert LABELS[1] in repr(result)
    assert "2 of the 4 points failed" in repr(result)
