"""Every card of the gallery, from the click to its answer."""

import shutil

import pytest
from browsing import expect_prices, tab
from playwright.sync_api import expect

from oddsmith.catalogue.gallery import all_examples

pytestmark = pytest.mark.slow
CARDS = [each for each in all_examples().values() if each.commands]
PATIENCE = 600_000


@pytest.fixture(autouse=True)
def no_copy_is_left(studio):
    before = set(studio.root.iterdir())
    yield
    for path in set(studio.root.iterdir()) - before:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize("example", CARDS, ids=lambda each: each.name)
def test_a_card_runs_to_its_end(page, studio, example):
    page.goto(studio.address)
    page.locator(".gallery .card", has_text=example.question).click()
    if example.commands[0][0] == "economy":
        return expect_prices(page)
    expect(page.locator(".panel .export:visible, .problem:visible").first).to_be_visible(
        timeout=PATIENCE
    )
    expect(page.locator(".problem:visible")).to_have_count(0)
    expect(page.locator(".panel .report .oddsmith, .tile").first).to_be_visible()
    if example.name == "pig":  # The answer goes on sharpening once the study is done.
        expect(tab(page, "Answer").locator(".method")).to_contain_text(",000 trials")
