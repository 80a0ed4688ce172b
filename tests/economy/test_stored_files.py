"""version_1 holds files as a release wrote them. Never write them again."""

import shutil
from pathlib import Path

import openpyxl

from economy.libreoffice import edit
from oddsmith import price, pull_economy


def test_an_economy_and_a_workbook_of_version_1_open_whole(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "shop")
    shop, book = folder / "shop.toml", folder / "shop.xlsx"
    columns = openpyxl.load_workbook(book, data_only=True)["weapons"].iter_cols(values_only=True)
    costs = next(entries for title, *entries in columns if title == "cost")
    assert [item["cost"] for item in price(shop).tables["weapons"]] == costs
    assert not pull_economy(shop, book).changes

    edited = edit(book, {"cost_max": 8000}, {("weapons", "Épée", "crit"): 0.35})
    assert sorted(pull_economy(shop, edited).changes) == [
        "shop.toml, variables.cost_max: 5000 → 8000",
        "weapons.csv, row 7, crit of Épée: 20% → 35%",
    ]
