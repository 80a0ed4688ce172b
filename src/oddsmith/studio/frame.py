"""What every page has: the header, the styles, and workers that end with it.

There is no Tailwind. static/studio.css has the classes, and the colours for light and dark.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from nicegui import ui

from oddsmith.report.text import printable
from oddsmith.studio.folder import Folder
from oddsmith.studio.worker import StudioWorker


@contextmanager
def header(title: str) -> Iterator[None]:
    """What is made inside goes at its right end."""
    ui.page_title(f"{printable(title)} · oddsmith" if title else "oddsmith")
    with ui.element("header").classes("top"):
        with ui.link(target="/").classes("brand"):
            ui.icon("casino")
            ui.label("oddsmith")
        ui.label(printable(title)).classes("place")
        ui.space()
        yield


def page_worker(folder: Folder) -> StudioWorker:
    worker = StudioWorker(folder.root)
    ui.context.client.on_delete(worker.cancel)
    ui.on("leaving", worker.cancel)
    return worker


def address_of(folder: Folder, path: Path) -> str:
    kind = "model" if path.suffix.lower() == ".py" else "economy"
    return f"/{kind}?{urlencode({'file': folder.name_of(path)})}"


def keep_in_address(**parts: str) -> None:
    """So that a reload, or a bookmark, gives the same view. An empty part is taken out."""
    ui.run_javascript(
        f"""const url = new URL(location);
        for (const [name, text] of Object.entries({json.dumps(parts)}))
          text ? url.searchParams.set(name, text) : url.searchParams.delete(name);
        history.replaceState(history.state, "", url);"""
    )


def warn_on_leaving(has_unsaved_edits: bool) -> None:
    ui.run_javascript(f"window.hasUnsavedEdits = {str(has_unsaved_edits).lower()}")


def button(text: str, icon: str | None = None, *, main: bool = False) -> ui.button:
    return ui.button(text, icon=icon).props(f"no-caps {'unelevated' if main else 'flat'}")
