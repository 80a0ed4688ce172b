"""What was written against a release, or stored by one, still works.

Each folder is named for a release's commit, and holds files as it wrote them. Never edit those.
"""

import json
import shutil
from pathlib import Path

import pytest
from economy.libreoffice import edit
from released.surface import surface

from oddsmith import price, pull_economy, sweep

RELEASES = [Path(__file__).with_name("4acfdec")]


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


@pytest.mark.usefixtures("quick_builds")
def test_every_function_argument_flag_and_key_is_still_there(stored, tmp_path):
    released = set((stored / "surface.txt").read_text().splitlines())
    assert sorted(released - surface(tmp_path)) == []


def test_an_economy_gives_the_same_prices_and_its_workbook_can_be_pulled(stored):
    shop, book = stored / "shop.toml", stored / "shop.xlsx"
    assert price(shop).tables == json.loads((stored / "prices.json").read_text())["tables"]
    assert not pull_economy(shop, book).changes
    changes = pull_economy(shop, edit(book, {"cost_max": 8000}, {})).changes
    assert changes == ["shop.toml, variables.cost_max: 5000 → 8000"]


def test_a_saved_sweep_is_not_misread(stored, monkeypatch):
    monkeypatch.setenv("ODDSMITH_CACHE", str(stored))
    found = sweep(stored / "die.py", sides=[4, 6], trials=1000, engine="python").to_json()
    for now, then in zip(found["rows"], json.loads((stored / "sweep.json").read_text())["rows"]):
        low, high = then["metrics"]["value"]["ci95"]
        assert low <= now["metrics"]["value"]["mean"] <= high
