"""The Timeline tab follows the sliders, among them those of an economy file's weights."""

import pytest
from playwright.sync_api import expect
from scripts import write_model

SHOP = """
[variables]
top = 900

[tables.items]
source = "items.csv"
derive.cost.formula = "top * damage / 10"
"""
SAVER = """
    from oddsmith import table

    [AXE] = table("shop.toml")

    def saver(wage=50):
        return [{"day": d, "gold": wage * d, "axe": wage * d >= AXE.cost} for d in range(1, 31)]
"""


@pytest.mark.slow
def test_it_follows_the_sliders(studio, page, place):
    (place / "items.csv").write_text("name,damage\nAxe,10\n")
    (place / "shop.toml").write_text(SHOP)
    page.goto(studio.address_of(write_model(place, SAVER)))
    expect(page.get_by_label("shop.top", exact=True)).to_have_value("900", timeout=60_000)
    page.get_by_role("tab", name="Timeline").click()
    page.get_by_role("button", name="Show the timeline").click()
    day = page.locator('[data-tab="Timeline"] tr', has_text="axe").locator("td").nth(1)
    expect(day).to_have_text("18", timeout=60_000)
    page.locator(".controls").get_by_label("shop.top", exact=True).fill("500")
    expect(day).to_have_text("10", timeout=60_000)
    page.locator(".controls").get_by_label("wage", exact=True).fill("100")
    expect(day).to_have_text("5", timeout=60_000)
    expect(page.locator(".command")).to_contain_text("wage=100 shop.top=500")


@pytest.mark.slow
def test_the_rpg_opens_from_the_gallery_with_its_shop(studio, page):
    page.goto(studio.address)
    page.get_by_role("button", name="reach each level of an RPG").click()
    expect(page.get_by_text("KEEN: level 12 is a wall.")).to_be_visible(timeout=120_000)
    expect(page.get_by_label("rpg_shop.damage.weight slider")).to_be_visible()
    page.goto(studio.address + "economy?file=rpg_shop.toml")
    expect(page.get_by_text("physical + fire + frost").first).to_be_visible(timeout=60_000)
    for path in studio.root.glob("rpg_*"):
        path.unlink()
