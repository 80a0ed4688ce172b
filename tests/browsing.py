"""What the studio's browser tests do on its pages."""

from playwright.sync_api import expect


def retype(page, line, text):
    page.locator(".cm-line", has_text=line).click()
    page.keyboard.press("End")
    page.keyboard.press("Shift+Home")
    page.keyboard.insert_text(text)


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    return page.locator(f'[data-tab="{name}"]')


def expect_prices(page, state="current"):
    expect(page.locator("main.economy")).to_have_attribute("data-prices", state)


def cell(page, row, column):
    return page.locator(f'.ag-row[row-id="{row}"] [col-id="{column}"]')


def cost(page, row):
    return cell(page, row, "output-0-cost").locator(".value")


def type_in(page, row, position, text):
    cell(page, row, f"typed-{position}").dblclick()
    page.locator(".economy-grid input:focus").fill(text)
    page.keyboard.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def save(page):
    press(page, "Save")
    expect(page.locator(".economy-status")).to_have_text("Saved")


def download(page, name, path):
    with page.expect_download() as started:
        press(page, name)
    started.value.save_as(path)
    return path
