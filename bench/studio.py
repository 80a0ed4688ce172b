"""A move of the Risk slider in a real browser, against 3,000 trials of the file under CPython.

The clock runs in the page, from the press of the mouse to the frame that shows the answer.
"""

import re
import runpy
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from bench.sampling import MODELS

MOVES = [27, 33, 29, 31, 26, 34, 28, 32, 30]  # Attackers, on a slider that ends at 60.
CPYTHON_TRIALS = 3000

WATCH = """attackers => {
  const text = selector => document.querySelector(selector)?.textContent ?? "";
  const frame = () => new Promise(requestAnimationFrame);
  const when = async isShown => {
    do await frame(); while (!isShown());
    return performance.now();
  };
  window.timing = new Promise(resolve => addEventListener("mousedown", async press => {
    const figures = await when(() => text(".call").includes(`attackers=${attackers},`)
      && text(".method").startsWith("100,000 trials") && text(".tile .margin") !== "exact");
    const charts = await when(() => text(".answer .charts").includes(text(".tile .margin")));
    resolve([figures, charts].map(moment => (moment - press.timeStamp) / 1000));
  }, {once: true, capture: true}));
}"""


def move_seconds(page: Page, attackers: int) -> list[float]:
    """Until the figures of 100,000 trials show, and until their charts do."""
    slider = page.locator('[data-parameter="attackers"] .q-slider')
    page.evaluate(WATCH, attackers)
    slider.click(position={"x": slider.bounding_box()["width"] * attackers / 60, "y": 10})
    seconds = page.evaluate("window.timing")
    wait_for_rest(page)
    return seconds


def wait_for_rest(page: Page) -> None:
    expect(page.locator(".tile .margin").first).to_have_text("exact", timeout=60_000)
    page.wait_for_timeout(1000)


def cpython_seconds(file: Path, attackers: int) -> float:
    battle, started = runpy.run_path(str(file))["battle"], time.perf_counter()
    for _ in range(CPYTHON_TRIALS):
        battle(attackers)
    return time.perf_counter() - started


def gems_seconds(page: Page, address: str) -> tuple[float, float]:
    """Medians, until new figures show: after a move of a slider, and after an edit of a line."""

    def until_new_figures(act: Callable[[], None]) -> float:
        page.wait_for_timeout(3000)
        before, started = page.locator(".tile .figure").all_inner_texts(), time.perf_counter()
        act()
        expect(page.locator(".behind")).to_have_count(1)
        page.wait_for_function("() => !document.querySelector('.behind')", polling="raf")
        seconds = time.perf_counter() - started
        assert page.locator(".tile .figure").all_inner_texts() != before
        return seconds

    def slide(share: float) -> None:
        slider = page.locator('[data-parameter="goal"] .q-slider')
        slider.click(position={"x": slider.bounding_box()["width"] * share, "y": 10})

    def edit(tokens: int) -> None:
        page.locator(".cm-scroller").evaluate("each => each.scrollTop = 0.6 * each.scrollHeight")
        page.locator(".cm-line", has_text="room = hand_limit").click()
        page.keyboard.press("End")
        page.keyboard.insert_text(f" - {tokens}")

    page.goto(f"{address}model?file=gems.py")
    expect(page.locator(".tile .figure").first).to_be_visible(timeout=60_000)
    slides = [until_new_figures(partial(slide, share)) for share in (0.3, 0.6, 0.4, 0.7, 0.5)]
    edits = [until_new_figures(partial(edit, 1)) for _ in range(3)]
    return statistics.median(slides), statistics.median(edits)


def measure(address: str, folder: Path, chromium: str) -> list[tuple[float, ...]]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(address)
        page.get_by_role("button", name="how often do 30 armies").click()
        wait_for_rest(page)
        moves = [(*move_seconds(page, n), cpython_seconds(folder / "risk.py", n)) for n in MOVES]
        for name in ("gems.py", "gems.csv"):
            shutil.copy(MODELS / name, folder)
        slide, edit = gems_seconds(page, address)
        print(f"gems.py: {slide:.2f} s for a slider (under 1), {edit:.2f} s for an edit (under 3)")
        return moves


def run() -> None:
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        print("Skipped: this needs chromium on the PATH.")
        return
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("oddsmith"), "studio", folder, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as studio:
            try:
                printed = studio.stdout.readline() + studio.stdout.readline()
                moves = measure(re.search(r"http://\S+", printed)[0], Path(folder), chromium)
            finally:
                studio.send_signal(signal.SIGINT)
    cpython = statistics.median(each[2] for each in moves)
    print(f"CPython, {CPYTHON_TRIALS:,} trials: {1000 * cpython:.0f} ms")
    for at, shown in enumerate(["The figures of 100,000 trials", "With their three charts"]):
        ours = statistics.median(each[at] for each in moves)
        ratios = sorted(each[2] / each[at] for each in moves)
        print(
            f"{shown}: {1000 * ours:.0f} ms, {statistics.median(ratios):.2f}× as soon "
            f"({ratios[0]:.2f} to {ratios[-1]:.2f} over {len(moves)} moves; target: above 1)"
        )
