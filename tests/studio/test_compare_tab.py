"""The Compare tab sets the model as it is now against its saved files, another file or git."""

import pytest
from compare.repositories import commit
from playwright.sync_api import expect
from scripts import write_model

RULES = """
    import random
    from oddsmith import table

    [AXE] = table("weapons.csv")

    def swing():
        return {"damage": random.randint(1, 6) + AXE.bonus}"""


@pytest.mark.slow
def test_each_kind_of_old_version(studio, page, place):
    (place / "weapons.csv").write_text("name,bonus\nAxe,1\n")
    model = write_model(place, RULES)
    commit(place)
    (place / "weapons.csv").write_text("name,bonus\nAxe,3\n")
    write_model(place, RULES.replace("AXE.bonus", "10"), "draft.py")
    page.goto(studio.address_of(model))
    page.get_by_role("tab", name="Compare").click()
    tab = page.locator('[data-tab="Compare"]')
    button = tab.get_by_role("button", name="Compare", exact=True)
    change = tab.locator("tr", has_text="damage").locator("td").nth(3)

    def choose(box, option):
        tab.get_by_label(box).click()
        page.get_by_role("option", name=option).click()

    expect(page.locator(".command").first).to_be_attached()
    button.click()
    expect(tab.get_by_text("There are no unsaved edits")).to_be_visible()

    page.locator(".cm-content").click()
    page.keyboard.press("Control+End")
    page.keyboard.press("ArrowLeft")
    page.keyboard.type(" + 2")
    expect(page.get_by_role("button", name="Revert")).to_be_visible()
    expect(page.locator(".cm-content")).to_contain_text("bonus + 2}")
    page.wait_for_timeout(1000)
    button.click()
    expect(change).to_contain_text("+2.0")
    expect(tab.locator(".caveat")).to_contain_text("cannot read unsaved edits")
    assert "+ 2" not in model.read_text()

    choose("Compare with", "A git revision")
    button.click()
    expect(change).to_contain_text("+4.0")
    expect(tab.locator(".command")).to_contain_text("--against HEAD")

    choose("Compare with", "Another file")
    choose("Old file", "draft.py")
    button.click()
    expect(change).to_contain_text("-5.0")
