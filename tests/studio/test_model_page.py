"""A designer's visit, in a real browser."""

import re
import time
from functools import cache
from itertools import product
from pathlib import Path

import pytest
from browsing import press, retype, tab
from playwright.sync_api import expect


@cache
def losses(red, white, ties_win):
    found = {}
    for dice in product(range(6), repeat=red + white):
        pairs = zip(sorted(dice[:red], reverse=True), sorted(dice[red:], reverse=True))
        wins = [attack + ties_win > defence for attack, defence in pairs]
        lost = wins.count(False), wins.count(True)
        found[lost] = found.get(lost, 0) + 6 ** -(red + white)
    return found


@cache
def chance_to_take(attackers, defenders, ties_win=False):
    if not attackers or not defenders:
        return float(attackers > 0)
    return sum(
        chance * chance_to_take(attackers - own, defenders - theirs, ties_win)
        for (own, theirs), chance in losses(min(attackers, 3), min(defenders, 2), ties_win).items()
    )


def expect_exact(page, call, chance):
    expect(page.locator(".call")).to_have_text(call)
    expect(page.locator(".behind, .answer .stale")).to_have_count(0)
    expect(page.locator(".tile .margin").first).to_have_text("exact")
    shown = float(page.locator(".tile .figure").first.inner_text().removesuffix("%"))
    assert shown == pytest.approx(100 * chance, abs=0.01)


def exported(page):
    with page.expect_download(timeout=60_000) as download:
        press(page, "Export report")
    return Path(download.value.path()).read_text()


def test_from_the_gallery_to_a_playtest(page, studio):
    file = studio.root / "risk.py"
    page.goto(studio.address)
    page.get_by_role("button", name="how often do 30 armies").click()
    expect_exact(page, "battle(attackers=30, defenders=20)", chance_to_take(30, 20))
    original = file.read_text()
    press(page, "Pin")

    slider = page.locator('[data-parameter="attackers"] .q-slider')
    slider.click(position={"x": slider.bounding_box()["width"] / 4, "y": 10})
    expect_exact(page, "battle(attackers=15, defenders=20)", chance_to_take(15, 20))
    expect(page.locator(".tile .change").first).to_have_text(re.compile(r"▼ .* from 95\.29"))
    expect(page.locator(".answer svg.marks", has_text="pinned")).to_have_count(3)
    expect(page.locator(".command:visible")).to_have_text(
        "oddsmith solve risk.py:battle attackers=15"
    )

    retype(page, "if attack > defence", "if attack >= defense:")
    expect(page.get_by_role("alert")).to_contain_text("NameError")
    expect(page.locator(".failing-line")).to_contain_text("if attack >= defense:")
    retype(page, "if attack >= defense", "if attack >= defence")
    expect(page.get_by_role("alert")).to_contain_text("is not valid Python")
    page.keyboard.type(":")
    expect_exact(page, "battle(attackers=15, defenders=20)", chance_to_take(15, 20, True))
    expect(page.locator(".failing-line")).to_have_count(0)
    expect(page.locator(".caveat:visible")).to_contain_text("Save first")
    assert f"win is true {100 * chance_to_take(15, 20, True):.4g}% of the" in exported(page)
    assert file.read_text() == original

    sweep = tab(page, "Sweep")
    sweep.get_by_label("attackers").fill("10..12")
    press(page, "Run the sweep")
    expect(sweep.locator("h1")).to_have_text("battle(attackers=10..12, defenders=20)")
    expect(sweep.locator("svg.marks").first).to_be_visible()
    for attackers, row in enumerate(sweep.locator("table").last.locator("tbody tr").all(), 10):
        chance = chance_to_take(attackers, 20, True)
        shown = float(re.search(r"([\d.]+)%", row.inner_text())[1]) / 100
        assert shown == pytest.approx(chance, abs=4 * (chance * (1 - chance) / 10_000) ** 0.5)
    assert attackers == 12
    assert "battle(attackers=10..12" in exported(page)

    retype(page, 'return {"win"', 'return {"winner": 0 if attackers else 1}')
    expect(sweep.get_by_text("have changed since this was run")).to_be_visible()
    playtest = tab(page, "Playtest")
    playtest.get_by_label("Games").fill("2000")
    press(page, "Run the playtest")
    expect(playtest.locator(".note").first).to_contain_text(re.compile("seat 0", re.IGNORECASE))

    page.locator(".cm-content").press("Control+s")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    assert "attack >= defence:" in file.read_text()
    page.get_by_role("link", name="oddsmith").click()
    expect(page.locator(".own .card", has_text="risk.py")).to_contain_text("30 armies")


def test_another_editor_an_endless_loop_and_a_conflict(page, studio, place):
    def source(result):
        return f"\ufeffdef game(size):\r\n    # Ærø\r\n    return {result}\r\n".encode()

    file, figure = place / "game.py", page.locator(".tile .figure")
    file.write_bytes(source("size"))
    page.goto(studio.address_of(file))
    expect(page.get_by_role("alert")).to_contain_text("needs a value for size")
    page.get_by_label("size", exact=True).first.fill("4")
    expect(figure).to_have_text("4")

    endless = b"N = open(__file__ + '.stuck', 'w')\nwhile True: N = N\n"
    file.write_bytes(endless + source("size + N")[3:])
    expect(page.locator(".cm-content")).to_contain_text("while True")
    deadline = time.monotonic() + 60
    while not (place / "game.py.stuck").exists():
        assert time.monotonic() < deadline
        page.wait_for_timeout(50)
    press(page, "Cancel")
    expect(page.get_by_role("alert")).to_contain_text("Cancelled")
    file.write_bytes(source("size * 2"))
    expect(figure).to_have_text("8")

    retype(page, "return", "return size * 3")
    expect(figure).to_have_text("12")
    file.write_bytes(source("size * 5"))
    page.reload()
    expect(page.locator(".cm-content")).to_contain_text("size * 3")
    press(page, "Save")
    expect(page.get_by_text("so it was not saved")).to_be_visible()
    press(page, "Save mine as a copy")
    expect(page.locator(".place")).to_contain_text("game_2.py")
    assert file.read_bytes() == source("size * 5")
    assert (place / "game_2.py").read_bytes() == source("size * 3")


def test_dice_are_compared_as_they_are_typed(page, studio):
    page.goto(f"{studio.address}dice")
    page.get_by_role("textbox").fill("2d6\n\n1d12")
    expect(page.locator(".command")).to_have_text("oddsmith dice 2d6 1d12")
    expect(page.locator("tbody").first).to_contain_text(
        re.compile(r"2d6\s*7.*1d12\s*6\.5", re.DOTALL)
    )
    expect(page.locator("svg.marks")).to_have_count(3)
    page.get_by_role("textbox").fill("2d<b>")
    expect(page.get_by_role("alert")).to_contain_text("2d<b>")
    expect(page.locator(".report.stale")).to_be_visible()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("title", "action", "fields", "finding"),
    [
        ("Best play", "Solve", {}, "hit is true 50%"),
        ("Tune", "Find the setting", {"Targets": "hit=0.25"}, r"chance=0\.2[45]"),
        ("Phase", "Find the tipping point", {"Trials a point": "200"}, "hit"),
    ],
)
def test_the_other_studies_run(page, studio, place, title, action, fields, finding):
    file = place / "game.py"
    file.write_text(
        "import random\ndef game(chance=0.5):\n    return {'hit': random.random() < chance}"
    )
    page.goto(studio.address_of(file))
    expect(page.locator(".tile")).to_be_visible()
    panel = tab(page, title)
    for label, text in fields.items():
        panel.get_by_label(label).fill(text)
    press(page, action)
    expect(panel.locator(".report")).to_contain_text(re.compile(finding))
    expect(panel.locator(".command")).to_contain_text("game.py:game")


@pytest.mark.slow
def test_the_answer_follows_a_helper_a_table_and_a_cell(page, studio, place):
    file, figure = place / "a #1 & b.py", page.locator(".tile .figure")
    (place / "cards.csv").write_text("name,damage\nStrike,6\n")
    (place / "perks.py").write_text("BONUS = 1")
    file.write_text(
        "import perks, oddsmith\nCARDS = oddsmith.table('cards.csv')\n"
        "def hit(hard=False):\n    return CARDS[0].damage + perks.BONUS + hard"
    )
    page.goto(studio.address_of(file))
    expect(figure).to_have_text("7")
    (place / "perks.py").write_text("BONUS = 30")
    expect(figure).to_have_text("36")
    (place / "cards.csv").write_text("name,damage\nStrike,70\n")
    expect(figure).to_have_text("100")
    page.get_by_label("More settings").fill("cards.Strike.damage=2")
    page.get_by_role("switch").click()
    expect(figure).to_have_text("33")


SCRIPT = """\
import random

NEED = 5
sides = int(input("Sides? "))


def die():
    return random.randint(1, sides)


hits = 0
for _ in range(10**9):
    hits += die() + die() >= NEED
print(hits)
"""


def test_a_script_is_listed_and_gets_sliders(page, studio, place):
    (place / "to_hit.py").write_text(SCRIPT)
    page.goto(studio.address)
    page.get_by_text("to_hit.py").click()
    expect(page.locator(".answer")).to_contain_text("asks for sides")
    page.locator('[data-parameter="sides"] input').fill("4")
    expect_exact(page, "to_hit(NEED=5, sides=4)", 10 / 16)
    page.locator('[data-parameter="NEED"] input').fill("8")
    expect_exact(page, "to_hit(NEED=8, sides=4)", 1 / 16)


@pytest.mark.slow
def test_any_situation_of_best_play_is_looked_up_or_downloaded(page, studio, place):
    file = place / "game.py"
    file.write_text(
        '"""oddsmith solve game.py --maximize score"""\n'
        "import random\nfrom oddsmith import choose\n"
        "def game():\n    die = random.randint(1, 60)\n"
        "    return {'score': die if choose(['keep', 'swap']) == 'keep' else 30.5}"
    )
    page.goto(studio.address_of(file))
    expect(page.locator(".tile")).to_be_visible()
    panel = tab(page, "Best play")
    press(page, "Solve")
    panel.get_by_role("textbox", name="die").fill("59")
    press(page, "Look up")
    expect(panel.locator(".report")).to_contain_text("1 situation with die = 59")
    expect(panel.locator(".command")).to_contain_text("--at die=59")
    with page.expect_download() as download:
        press(page, "Download policy")
    assert len(download.value.path().read_text().splitlines()) == 61
