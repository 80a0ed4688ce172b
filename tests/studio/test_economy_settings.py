"""Sliders and curves, as the page draws them and as the economy file gets them."""

import shutil
import tomllib
from pathlib import Path

import pytest

import oddsmith
from oddsmith.studio.economy import curve_data, jobs
from oddsmith.studio.economy.drafting import draft_of, save
from oddsmith.studio.economy.edits import UnsavedEdits, part_at
from oddsmith.studio.economy.saved import load
from oddsmith.studio.folder import Folder

EXAMPLES = Path(oddsmith.__file__).parent / "examples" / "economy"
X = ("tables", "items", "derive", "cost", "factors", 0)


@pytest.fixture
def loaded(tmp_path):
    def write(factors):
        folder = Folder(tmp_path)
        folder.inside("items.csv").write_text("name,x,y\na,0,10\nb,5,0\nc,10,5\n")
        head = '[tables.items]\nsource = "items.csv"\n[tables.items.derive.cost]\nrange = [0, 100]'
        (path := folder.inside("shop.toml")).write_text(f"{head}\n{factors}\n")
        return load(folder, path, set())

    return write


def test_saving_the_shop_changes_only_what_was_edited(tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path.resolve() / "shop")
    expected = {path: path.read_bytes() for path in folder.glob("*.*")}
    saved = load(Folder(folder), folder / "shop.toml", set())
    factors, edits = ("tables", "weapons", "derive", "cost", "factors"), UnsavedEdits()
    for path, value in [
        (("variables", "cost_max"), 8000.0),
        ((*factors, 0, "curve"), {"spline": [[0.0, 0.0], [0.2, 0.1], [0.5, 0.4], [1.0, 1.0]]}),
        ((*factors, 1, "weight"), 2.5),
    ]:
        edits = edits.with_setting(saved.spec, path, value)
    save(saved, draft_of(saved, edits.with_typed(saved.sheets["weapons"], 6, 4, "35")))
    for name, old, new in [
        ("shop.toml", b"cost_max = 5000", b"cost_max = 8000"),
        ("shop.toml", b"[0.5, 0.3]", b"[0.2, 0.1], [0.5, 0.4]"),
        ("shop.toml", b'"speed", weight = 2 ', b'"speed", weight = 2.5 '),
        ("weapons.csv", b"2,20%", b"2,35%"),
    ]:
        expected[folder / name] = expected[folder / name].replace(old, new)
    assert {path: path.read_bytes() for path in folder.glob("*.*")} == expected


LAYOUTS = [
    'factors = ["x", "y"]  # kept',
    'factors = [\n  # kept\n  { column = "x", curve = { power = 2 } },\n  "y",\n]',
    'factors = [{ curve = { power = 2 }, column = "x" }, "y"]  # kept',
    'factors = [{ column = "x", curve.power = 2, weight = 1 }, "y"]  # kept',
    '[[tables.items.derive.cost.factors]]\ncolumn = "x"  # kept\ncurve.power = 2\nweight = 1',
    '[[tables.items.derive.cost.factors]]\ncolumn = "x"  # kept\n'
    "[tables.items.derive.cost.factors.curve]\npoints = [\n  [0, 0],\n  [1, 1],\n]",
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("curve", [None, {"points": [[0.0, 0.0], [0.5, 0.9], [1.0, 1.0]]}])
def test_a_curve_is_replaced_however_the_file_is_laid_out(loaded, layout, curve):
    saved = loaded(layout)
    edits = UnsavedEdits().with_setting(saved.spec, (*X, "curve"), curve)
    save(saved, draft_of(saved, edits.with_setting(saved.spec, (*X, "invert"), True)))
    text = saved.path.read_text()
    factor = tomllib.loads(text)["tables"]["items"]["derive"]["cost"]["factors"][0]
    assert (factor["column"], factor.get("curve"), factor["invert"]) == ("x", curve, True)
    assert "# kept" in text


def test_an_inverted_curve_is_drawn_as_it_counts_and_keeps_its_variables(loaded):
    factor = '{ column = "x", invert = true, curve = { points = [[0, 0], ["knee", 0.3], [1, 1]] } }'
    saved = loaded(f"factors = [{factor}]\n[variables]\nknee = 0.5")
    spec, table = part_at(saved.spec, X), jobs.priced(saved.path, {}).economy.tables[0]
    picture = curve_data.factor_picture(spec, spec, table, X)
    assert picture["dots"] == [(0, 1, "a"), (0.5, 0.7, "b"), (1, 0, "c")]
    assert picture["x"]["ticks"][2] == (0.5, "5")
    picture["points"][1]["y"] = 0.9
    points = curve_data.written_points(picture["points"], is_inverted=True)
    assert points == [[0, 0], ["knee", 0.1], [1, 1]]


@pytest.mark.parametrize("curve", ["{ power = 2 }", "{ polynomial = [0, 0, 1] }"])
def test_a_formula_turns_into_points_that_lie_on_it(loaded, curve):
    saved = loaded(f'factors = [{{ column = "x", curve = {curve} }}]')
    points = curve_data.as_kind(part_at(saved.spec, X).curve, "spline")["spline"]
    assert points == [[0, 0], [0.2, 0.04], [0.4, 0.16], [0.6, 0.36], [0.8, 0.64], [1, 1]]
