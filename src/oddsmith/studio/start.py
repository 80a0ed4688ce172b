"""The first page: the folder's own files, and a gallery of the examples."""

import asyncio
import math
from functools import partial
from itertools import count
from pathlib import Path

from nicegui import ui

import oddsmith
from oddsmith.catalogue.gallery import Example, all_examples
from oddsmith.catalogue.sources import opening_text, question_in
from oddsmith.errors import InputError, OddsmithError
from oddsmith.report.text import printable
from oddsmith.studio.folder import Folder
from oddsmith.studio.frame import address_of, header, page_worker
from oddsmith.studio.listing import MOST_FILES, Listed, list_folder
from oddsmith.studio.worker import Cancelled, StudioWorker

# In the order of the gallery, from the simplest question.
_TOPICS = {
    "run": ("Odds", "bar_chart"),
    "solve": ("Best play", "psychology"),
    "sweep": ("Settings", "tune"),
    "tune": ("Settings", "tune"),
    "phase": ("Tipping point", "show_chart"),
    "playtest": ("Whole game", "groups"),
    "timeline": ("Pacing", "timeline"),
    "economy": ("Prices", "sell"),
}


async def start_page(folder: Folder) -> None:
    files, tables, is_whole = await asyncio.to_thread(list_folder, folder)
    with header(""):
        ui.label(printable(str(folder.root))).classes("quiet folder")
    with ui.element().classes("scrolls"), ui.element().classes("sheet"):
        if files or tables:
            _add_own_files(folder, files, tables)
        if not is_whole:
            ui.label(
                f"This folder is large, and only its first {MOST_FILES} files were looked at. "
                "Start the studio in your game's own folder."
            ).classes("notice")
        _add_gallery(folder)


def _add_own_files(folder: Folder, files: list[Listed], tables: list[Path]) -> None:
    worker = page_worker(folder)
    ui.label("Your files").classes("section")
    with ui.element().classes("cards own"):
        for path, question in files:
            with ui.link(target=address_of(folder, path)).classes("card"):
                _topic(
                    folder.name_of(path), "description" if path.suffix.lower() == ".py" else "sell"
                )
                ui.label(printable(question)).classes("about")
        for path in tables:
            with ui.element("button").classes("card") as card:
                _topic(folder.name_of(path), "table_chart")
                ui.label("Price its items. This adds an economy file beside it.").classes("about")
            card.on("click", partial(_price_table, folder, worker, path))


def _add_gallery(folder: Folder) -> None:
    ui.label("Start from a question").classes("section")
    ui.label("Opening an example puts a copy in your folder, for you to change.").classes("quiet")
    with ui.element().classes("cards gallery"):
        with ui.link(target="/dice").classes("card"):
            _topic("Dice", "casino")
            ui.label("Is 4d6, dropping the lowest, better than 3d6+2?").classes("question")
            ui.label("Type any rolls").classes("file")
        runnable = [each for each in all_examples().values() if each.commands]
        for example in sorted(runnable, key=_place_in_gallery):
            with ui.element("button").classes("card") as card:
                _topic(*_TOPICS[example.commands[0][0]])
                ui.label(example.question).classes("question")
                ui.label(example.file.name).classes("file")
            card.on("click", partial(_open_example, folder, example))


def _place_in_gallery(example: Example) -> tuple[int, int]:
    return list(_TOPICS).index(example.commands[0][0]), example.file.stat().st_size


def _topic(text: str, icon: str) -> None:
    with ui.element().classes("topic"):
        ui.icon(icon)
        ui.label(printable(text))


async def _price_table(folder: Folder, worker: StudioWorker, table: Path) -> None:
    try:
        economy = folder.inside(table.with_suffix(".toml"))
        if not economy.exists():
            await worker.run(oddsmith.init_economy, folder.inside(table), patience=math.inf)
    except Cancelled:
        return
    except OddsmithError as error:
        ui.notify(str(error), type="negative", multi_line=True, timeout=0, close_button=True)
    else:
        ui.navigate.to(address_of(folder, economy))


def _open_example(folder: Folder, example: Example) -> None:
    try:
        address = address_of(folder, own_copy(folder, example))
        ui.navigate.to(f"{address}&study={example.commands[0][0]}")
    except InputError as error:
        ui.notify(str(error), type="negative")


def own_copy(folder: Folder, example: Example) -> Path:
    """An earlier copy, with its edits, or a new one where it overwrites nothing."""
    for number in count():
        place = folder.root / ["", example.name, f"{example.name}_{number}"][min(number, 2)]
        copy = place / example.file.name
        if copy.resolve() != copy or place.is_file():
            continue
        text = opening_text(copy.read_bytes(), copy.suffix) if copy.is_file() else ""
        if question_in(text) == example.question:
            return copy
        if not example.in_the_way(place):
            return example.copy_to(place)[0]
    raise AssertionError
