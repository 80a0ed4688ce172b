"""The economy page in a browser."""

import tomllib

import openpyxl
import pytest
from browsing import cell, cost, download, expect_prices, press, save, type_in
from playwright.sync_api import expect

import oddsmith


def factors(shop):
    return tomllib.loads(shop.read_text())["tables"]["weapons"]["derive"]["cost"]["factors"]


def test_slide_type_drag_save_and_download(page, studio, shop, tmp_path):
    table = shop.with_name("weapons.csv")
    cells = table.read_text()
    page.set_viewport_size({"width": 1440, "height": 900})
    page.goto(studio.address_of(shop))
    expect_prices(page)

    def drag_the_middle_point():
        box = page.locator(".point").nth(1).bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x, y - 50, steps=3)
        page.mouse.up()

    for action in (
        page.get_by_role("slider", name="Weight of speed").click,
        lambda: type_in(page, 6, 4, "35"),
        drag_the_middle_point,
    ):
        before = cost(page, 6).inner_text()
        action()
        expect(cost(page, 6)).not_to_have_text(before)
        expect_prices(page)
    expect(cell(page, 6, "output-0-cost")).to_contain_text("▲")
    height = float(page.get_by_label("y", exact=True).input_value())
    assert table.read_text() == cells

    save(page)
    assert table.read_text() == cells.replace("2,20%", "2,35%")
    damage, speed, *_ = factors(shop)
    assert damage["curve"] == {"spline": [[0, 0], [0.5, height], [1, 1]]}
    assert height > 0.4
    assert speed["weight"] == pytest.approx(5, abs=0.2)
    assert "# The first few points of damage matter less than the last." in shop.read_text()
    costs = [item["cost"] for item in oddsmith.price(shop).tables["weapons"]]
    for row, each in enumerate(costs, 1):
        expect(cost(page, row)).to_have_text(f"{each:,}")

    book = download(page, "Download workbook", tmp_path / "shop.xlsx")
    columns = openpyxl.load_workbook(book, data_only=True)["weapons"].iter_cols(values_only=True)
    values = {title: entries for title, *entries in columns}
    assert (values["cost"], values["crit"][5]) == (costs, 0.35)


@pytest.mark.slow
def test_points_by_keyboard_a_bad_cell_and_a_conflict(page, studio, shop, tmp_path):
    table = shop.with_name("weapons.csv")
    page.goto(studio.address_of(shop))
    expect_prices(page)
    press(page, "speed")
    press(page, "Power")
    expect(page.get_by_role("spinbutton", name="Power")).to_have_value("2")
    press(page, "None")
    expect(page.get_by_text("No curve")).to_be_visible()
    press(page, "Turn into points")
    expect(page.locator(".point")).to_have_count(3)
    press(page, "Add point")
    expect(page.locator(".point:focus")).to_have_count(1)
    for key in ("Shift+ArrowUp", "ArrowLeft", "Tab", "Delete"):
        page.keyboard.press(key)
    type_in(page, 1, 0, "<b>Knife</b>")
    expect(cell(page, 1, "typed-0")).to_have_text("<b>Knife</b>")

    type_in(page, 3, 3, "fast")
    expect_prices(page, "stale")
    expect(page.locator(".economy > .problem")).to_contain_text("'fast' is not a number")
    expect(page.locator(".ag-cell.bad .text")).to_have_text("fast")
    type_in(page, 3, 3, "1.2")
    expect_prices(page)
    press(page, "Revert")
    expect(cell(page, 1, "typed-0")).to_have_text("Rusty Knife")
    press(page, "Undo")
    report = download(page, "Export report", tmp_path / "shop.html").read_text()
    assert "&lt;b&gt;Knife" in report
    assert "edits not yet saved" in report

    table.write_text(table.read_text().replace("Sling", "Catapult"))
    press(page, "Add my edits to theirs")
    expect(cell(page, 2, "typed-0")).to_have_text("Catapult")
    save(page)
    assert factors(shop)[1]["curve"] == {"spline": [[0, 0], [0.24, 0.35], [1, 1]]}
    table.write_text(table.read_text().replace("Cudgel", "Stick"))
    expect(cell(page, 3, "typed-0")).to_have_text("Stick")
    press(page, "Charts")
    expect(page.locator(".report svg").first).to_contain_text("<b>Knife</b>")


@pytest.mark.slow
def test_an_endless_model_is_cancelled_and_mended(page, studio, shop):
    model = shop.with_name("duel.py")
    good = model.read_text()
    model.write_text(f"{good}\nwhile True:\n    pass\n")
    page.goto(studio.address_of(shop.with_name("arena.toml")))
    press(page, "Cancel")
    expect(page.get_by_role("button", name="Price again")).to_be_visible()
    model.write_text(good)
    expect_prices(page)
    [first, *_] = oddsmith.price(shop.with_name("arena.toml")).tables["weapons"]
    expect(cost(page, 1)).to_have_text(f"{first['cost']:,}")
