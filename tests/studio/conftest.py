import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import oddsmith

expect.set_options(timeout=60_000)


@dataclass
class Studio:
    root: Path
    address: str
    process: subprocess.Popen
    log: Path

    def address_of(self, path):
        kind = "model" if path.suffix == ".py" else "economy"
        return f"{self.address}{kind}?{urlencode({'file': path.relative_to(self.root).as_posix()})}"


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("studio")) as running:
        yield running


@contextmanager
def serving(home):
    """The real command, on a folder of its own."""
    root, log = home / "games", home / "log"
    root.mkdir()
    command = [Path(sys.executable).with_name("oddsmith"), "studio", root, "--no-browser"]
    # NiceGUI behaves otherwise when it sees pytest's variable.
    variables = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, env=variables, cwd=home
        ) as process,
    ):
        try:
            printed = process.stdout.readline() + process.stdout.readline()
            found = re.search(r"http://\S+", printed)
            assert found, log.read_text()
            yield Studio(root, found[0], process, log)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()


@pytest.fixture
def place(studio, request):
    """An empty folder inside the studio's."""
    folder = studio.root / re.sub(r"\W", "_", request.node.name)
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def browser():
    """No longer than a module, as Playwright keeps an event loop running in this thread."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        reason = "The studio's browser tests need chromium on the PATH."
        (pytest.fail if os.environ.get("REQUIRE_CHROMIUM") else pytest.skip)(reason)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, studio):
    """Fails on a request that leaves the studio, a script's error or a server's traceback."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    page, asked, faults = context.new_page(), [], []
    logged = len(studio.log.read_text())
    context.on("request", lambda request: asked.append(request.url))
    page.on("websocket", lambda socket: asked.append(socket.url))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    page.on("dialog", lambda dialog: dialog.accept())
    yield page
    context.close()
    hosts = {urlsplit(url).netloc for url in asked if not url.startswith(("data:", "blob:"))}
    assert hosts == {urlsplit(studio.address).netloc}
    assert not faults
    assert "Traceback" not in studio.log.read_text()[logged:]


@pytest.fixture
def shop(place):
    shutil.copytree(
        Path(oddsmith.__file__).parent / "examples" / "economy", place, dirs_exist_ok=True
    )
    return place / "shop.toml"
