"""Verdicts, fair costs and the patch, on games with planted mistakes."""

import csv
from pathlib import Path

import pytest
from balance import bazaars

from oddsmith import InputError, balance
from oddsmith.examples import dominion

MODELS = Path(__file__).parents[1] / "models"


def flagged(items):
    return {it["name"]: it["verdict"] for it in items if it["verdict"] in ("strong", "weak")}


@pytest.mark.slow
def test_planted_mistakes_are_found_priced_and_patched(tmp_path):
    model, planted = bazaars.written(tmp_path, 20, 4, seed=1)
    source, out = tmp_path / "wares.csv", tmp_path / "patched.csv"
    source.write_bytes(before := source.read_bytes().replace(b",", b";").replace(b"\n", b"\r\n"))
    result = balance(model, bots="bargains", patch=out, effort=0.3)
    assert flagged(result.items) == planted
    assert result["Trophy"]["wins_when_held"] > 0.8
    for row in csv.DictReader(before.decode().splitlines(), delimiter=";"):
        if row["name"] in planted:
            assert result[row["name"]]["fair_cost"] == pytest.approx(int(row["value"]), abs=1.5)
    low, high = result.to_json()["exchange_rates"]["value"]["ci95"]
    assert 2 * low - high < 1 < 2 * high - low
    assert source.read_bytes() == before
    changed = set(out.read_bytes().split(b"\r\n")) - set(before.split(b"\r\n"))
    assert {line.split(b";")[0].decode() for line in changed} == set(planted)
    result.save_report(tmp_path / "report.html")
    assert "After the patch" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_patch_never_writes_over_its_table(tmp_path):
    model, _ = bazaars.written(tmp_path, 20, 0, seed=1)
    with pytest.raises(InputError, match="never writes over"):
        balance(model, patch=tmp_path / "wares.csv")
    with pytest.raises(InputError, match=r"End the name with \.csv"):
        balance(model, patch=tmp_path / "wares.xlsx")


@pytest.mark.slow
def test_gems(tmp_path):
    result = balance(MODELS / "gems.py", cost="red+green+blue+white", patch=tmp_path / "out.csv")
    assert flagged(result.items) == {"Red2b": "strong", "Blue1b": "weak"}
    assert result["Red2b"]["fair_cost"] == pytest.approx(7, abs=1.5)
    assert result["Blue1b"]["fair_cost"] == pytest.approx(3, abs=1.5)
    assert not {"Red2b", "Blue1b"} & flagged(result.to_json()["after_patch"]).keys()


@pytest.mark.slow
def test_love_letters_cards_are_ranked_by_being_dealt():
    result = balance(MODELS / "love_letter.py", bots="counter", effort=0.2)
    names = [each["name"] for each in result.items]
    assert result.to_json()["measured"] == "dealt"
    assert (len(names), names[0]) == (8, "PRINCESS")


@pytest.mark.slow
def test_a_cheap_smithy_is_found(tmp_path):
    text, usual = (
        Path(dominion.__file__).read_text(encoding="utf-8"),
        "Card(4, (10, 10, 10), cards=3)",
    )
    assert usual in text
    (file := tmp_path / "game.py").write_text(text.replace(usual, "Card(2, (10, 10, 10), cards=4)"))
    assert balance(f"{file}:dominion", effort=0.4)["Smithy"]["verdict"] == "strong"
