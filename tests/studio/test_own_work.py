"""A designer's own files in a browser: starting them, and losing none of the work."""

import csv
import io
import zipfile

import openpyxl
import pytest
from browsing import cell, download, expect_prices, press, retype, save, tab, type_in
from playwright.sync_api import expect

import oddsmith

pytestmark = pytest.mark.slow

ATTACK = """\
import random

def attack(bonus=5):
    die = random.randint(1, 20)
    print("rolled", die)
    return {"hit": die + bonus >= 16}
"""


def drop(page, name, content):
    page.evaluate(
        """([name, bytes]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
            const event = new DragEvent("drop", { dataTransfer, bubbles: true });
            document.body.dispatchEvent(event);
        }""",
        [name, list(content)],
    )


def choose(page, menu, item):
    page.get_by_role("button", name=menu, exact=True).first.click()
    page.locator(".q-menu").get_by_text(item, exact=True).click()


def expect_to_fit(page, selector):
    """At a phone's width, each is whole, and wide enough to read."""
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function(
        """selector => document.documentElement.scrollWidth <= 390 &&
            [...document.querySelectorAll(selector)].every(each => {
                const box = each.getBoundingClientRect();
                return box.right <= 390 && box.width > 150;
            })""",
        arg=selector,
    )
    page.set_viewport_size({"width": 1366, "height": 768})


def test_a_card_game_from_nothing_to_exported_prices(page, studio, tmp_path):
    page.goto(studio.address)
    press(page, "New")
    page.get_by_text("A card game, with its table").click()
    page.get_by_label("File name").fill("my duel")
    press(page, "Create")
    retype(page, "def duel(", "def duel(life=18, offered=3):")
    press(page, "Rename")
    page.get_by_label("File name").fill("skirmish")
    press(page, "Rename it")
    expect(page.locator(".place")).to_have_text("skirmish.py")
    expect(page.locator(".call")).to_have_text("duel(life=18, offered=3)")
    press(page, "Save")
    playtest = tab(page, "Playtest")
    playtest.get_by_label("Games").fill("500")
    playtest.locator(".form .q-btn").first.click()
    expect(playtest.locator(".chart svg.marks").first).to_be_visible(timeout=180_000)
    expect_to_fit(page, ".chart svg.marks, .command")
    report = download(page, "Export report", tmp_path / "report.html").read_text()
    assert "life=18" in (studio.root / "skirmish.py").read_text()

    balance, table = tab(page, "Balance"), studio.root / "my duel.csv"
    before = table.read_text()
    balance.get_by_label("Effort").fill("0.2")
    press(page, "Weigh the items")
    expect(balance).to_contain_text("Fireball is too cheap", timeout=180_000)
    press(page, "Apply the patch")
    page.reload()
    expect(page.locator(".patch")).to_contain_text("Fireball cost 2 → 4")
    expect_to_fit(page, ".patch .grows")
    assert table.read_text() == before
    page.locator(".patch").get_by_role("button", name="Compare").click()
    expect(page.locator('[data-tab="Compare"]')).to_contain_text("turns", timeout=180_000)
    press(page, "Save the table")
    expect(page.locator(".patch")).to_be_hidden()
    assert table.read_text() == before.replace("Fireball,2", "Fireball,4")

    page.goto(studio.address)
    page.get_by_role("button", name="my duel.csv").click()
    expect_prices(page)
    expect_to_fit(page, ".economy-grid, .economy-side, .command")
    with zipfile.ZipFile(download(page, "Export prices", tmp_path / "prices.zip")) as archive:
        rows = list(csv.DictReader(io.StringIO(archive.read("my_duel.csv").decode())))
    prices = oddsmith.price(studio.root / "my duel.toml").tables["my duel"]
    assert [float(row["suggested_price"]) for row in rows] == [p["suggested_price"] for p in prices]
    for name in ("skirmish.py", "my duel.csv", "my duel.toml"):
        (studio.root / name).unlink()

    page.goto("about:blank")
    page.set_content(report)
    expect(page.locator(".chart svg.marks").first).to_be_visible()
    expect_to_fit(page, ".chart svg.marks")


def test_a_dropped_table_gets_a_factor_and_an_edited_workbook(page, studio, tmp_path):
    page.goto(studio.address)
    page.wait_for_function("window.did_handshake")
    drop(
        page, "arms.csv", "name,dam,Weight\nstring,int,int\nAxe,3,4\nSling,1,—\nPike,5,8\n".encode()
    )
    page.get_by_role("button", name="arms.csv").click()
    expect_prices(page)
    choose(page, "Add a factor", "Weight")
    expect(page.locator(".asking")).to_contain_text("no Weight for Sling (—)")
    page.get_by_label("Count it as").fill("2")
    press(page, "Apply")
    expect(page.get_by_role("button", name="Weight", exact=True)).to_be_visible()
    choose(page, "Remove", "dam")
    expect(cell(page, 2, "output-0-price").locator(".value")).to_have_text("340")
    save(page)
    book = openpyxl.load_workbook(download(page, "Download workbook", tmp_path / "book.xlsx"))
    [name] = [each for row in book["arms"].iter_rows() for each in row if each.value == "Pike"]
    next(each for each in book["arms"][name.row] if each.value == 8).value = 14
    book.save(edited := io.BytesIO())
    drop(page, "book.xlsx", edited.getvalue())
    press(page, "Write them")
    expect(cell(page, 2, "output-0-price").locator(".value")).to_have_text("175")
    assert "Pike,5,14" in (studio.root / "arms.csv").read_text("utf-8")
    press(page, "Add a formula")
    page.get_by_label("Name", exact=True).fill("double")
    page.get_by_label("Formula").fill("2 * dam")
    press(page, "Add")
    expect(cell(page, 2, "output-0-double").locator(".value")).to_have_text("6.00")
    choose(page, "Remove a result", "price")
    expect(cell(page, 2, "output-0-price")).to_have_count(0)
    save(page)
    assert "price" not in oddsmith.price(studio.root / "arms.toml").tables["arms"][0]
    for name in ("arms.csv", "arms.toml"):
        (studio.root / name).unlink()


def test_the_grid_acts_on_the_item_in_view_and_drops_no_typing(page, studio, shop):
    table = shop.with_name("weapons.csv")
    page.goto(studio.address_of(shop))
    expect_prices(page)
    cell(page, 2, "typed-0").click()
    page.get_by_label("Find an item").fill("Storm")
    expect(page.get_by_role("button", name="Remove item")).to_be_disabled()
    page.get_by_label("Find an item").fill("")
    cell(page, 2, "typed-0").click()
    press(page, "Remove item")
    expect(cell(page, 2, "typed-0")).to_have_count(0)
    expect_prices(page)
    page.keyboard.press("Control+z")
    expect(cell(page, 2, "typed-0")).to_have_text("Sling")

    cell(page, 2, "typed-0").click()
    press(page, "Add a copy")
    expect(page.locator(".economy-grid input:focus")).to_have_value("Sling 2")
    page.keyboard.type("War Sling")
    save(page)
    assert [line.split(",")[0] for line in table.read_text("utf-8").splitlines()[2:5]] == [
        "Sling",
        "War Sling",
        "Cudgel",
    ]


def test_a_workbooks_percentages_and_new_items(page, studio, place):
    book = openpyxl.Workbook()
    for row in [("name", "crit"), ("Axe", 0.05), ("Bow", 0.2)]:
        book.active.append(row)
    for each in book.active["B"][1:]:
        each.number_format = "0%"
    book.save(path := place / "items.xlsx")
    page.goto(studio.address_of(oddsmith.init_economy(path)))
    expect_prices(page)
    type_in(page, 1, 1, "35")
    expect(cell(page, 1, "typed-1")).to_have_text("35%")
    press(page, "Add a copy")
    expect(page.locator(".economy-grid input:focus")).to_have_value("Bow 2")
    save(page)
    expect(cell(page, 3, "typed-0")).to_have_text("Bow 2")
    assert [row.crit for row in oddsmith.table(path)] == [0.35, 0.2, 0.2]


def test_a_models_view_outlasts_a_reload(page, studio, place):
    (model := place / "attack.py").write_text(ATTACK)
    page.goto(studio.address_of(model))
    bonus, more = page.get_by_label("bonus", exact=True).first, page.get_by_label("More settings")
    expect(page.locator(".call")).to_have_text("attack(bonus=5)")
    more.fill("bonus=9")
    expect(bonus).to_have_value("9")
    press(page, "Reset")
    expect(more).to_have_value("")
    expect(page.locator(".call")).to_have_text("attack(bonus=5)")
    press(page, "Pin")
    press(page, "One trial")
    expect(page.locator(".story")).to_contain_text("rolled")
    press(page, "Close")

    retype(page, "return {", 'return {"hit": die + bonus >= 18}')
    expect(page.locator(".pinned")).to_contain_text("earlier rules")
    tune = tab(page, "Tune")
    tune.locator(".form .q-btn").first.click()
    press(page, "Apply")
    expect(page.locator(".call")).to_have_text("attack(bonus=7)")
    tab(page, "Tune")
    page.wait_for_function("location.search.includes('Tune')")
    page.reload()
    expect(bonus).to_have_value("7")
    expect(tune.locator(".report h1")).to_be_visible()
    press(page, "Revert")
    expect(tune.locator(".caveat")).to_contain_text("no longer gives this report")
    expect(tab(page, "Answer").locator(".pinned")).to_contain_text("attack(bonus=5)")

    retype(page, "return {", "return 1 +* typed_here")
    expect(page.locator(".answer .problem")).to_contain_text("typed_here")
    press(page, "Save as")
    page.get_by_label("File name").fill("second")
    press(page, "Save it")
    expect(page.locator(".place")).to_contain_text("second.py")
    assert ("typed_here" in (place / "second.py").read_text(), model.read_text()) == (True, ATTACK)


def test_typed_dice_outlast_a_reload_and_print_whole(page, studio):
    rolls = "\n".join(f"{count}d6+10" for count in range(1, 7))
    page.goto(studio.address + "dice")
    page.locator("textarea").fill(rolls)
    expect(page.locator(".command")).to_contain_text("6d6+10")
    page.reload()
    expect(page.locator("textarea")).to_have_value(rolls)
    expect(page.locator(".parts")).to_have_count(1)
    page.set_viewport_size({"width": 720, "height": 1000})
    page.emulate_media(media="print")
    headers = page.locator("th:visible", has_text="d6+10")
    expect(headers).to_have_count(18)
    assert all((box := each.bounding_box())["x"] + box["width"] <= 720 for each in headers.all())


def test_an_economy_prints_the_rows_that_are_out_of_view(page, studio, place):
    rows = "".join(f"Item {at},{at * at % 97}\n" for at in range(120))
    (path := place / "items.csv").write_text(f"name,a long name for the damage\n{rows}")
    page.goto(studio.address_of(economy := oddsmith.init_economy(path)))
    expect_prices(page)
    label = page.locator(".economy-curve-link > div")
    assert label.evaluate("it => it.scrollWidth <= it.clientWidth")
    expect(cell(page, 1, "output-0-price")).to_be_visible()
    page.pdf()
    page.emulate_media(media="print")
    last = oddsmith.price(economy).tables["items"][-1]
    printed = page.locator(".economy-printed tbody tr:visible")
    expect(printed).to_have_count(120)
    expect(printed.last.locator("td")).to_have_text(["Item 119", "96", f"{last['price']:,}"])


def test_on_a_phone_every_tab_is_in_view_and_no_chart_is_tiny(page, studio, shop):
    page.set_viewport_size({"width": 390, "height": 800})
    (model := shop.with_name("attack.py")).write_text(ATTACK)
    page.goto(studio.address_of(model))
    expect(page.get_by_role("tab", name="Play", exact=True)).to_be_visible()
    boxes = [each.bounding_box() for each in page.get_by_role("tab").all()]
    assert max(box["x"] + box["width"] for box in boxes) <= 390

    oddsmith.price(shop).save_report(report := shop.with_suffix(".html"))
    page.goto("about:blank")
    page.set_content(report.read_text("utf-8"))
    charts = page.locator("svg.marks")
    expect(charts).to_have_count(page.locator(".chart").count())
    scales = charts.evaluate_all("all => all.map(it => it.clientWidth / it.viewBox.baseVal.width)")
    assert min(scales) > 0.7
