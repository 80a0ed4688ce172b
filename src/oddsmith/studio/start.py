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
from oddsmith.files import write_atomically
from oddsmith.report.text import printable
from oddsmith.studio.dialogs import dialog, file_button
from oddsmith.studio.folder import Folder, unused_like
from oddsmith.studio.frame import address_of, button, header, page_worker
from oddsmith.studio.listing import MOST_DEPTH, MOST_FILES, SUFFIXES, Listed, list_folder
from oddsmith.studio.starters import STARTERS, start_model
from oddsmith.studio.worker import Cancelled, StudioWorker
from oddsmith.tables.table import listed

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
    files, tables, others, is_whole = await asyncio.to_thread(list_folder, folder)
    with header(""):
        ui.label(printable(str(folder.root))).classes("quiet folder")
        button("New", "add", main=True).on_click(partial(_ask_for_new, folder))
        file_button("Add files", partial(_add_files, folder))
    with ui.element().classes("scrolls"), ui.element().classes("sheet"):
        if files or tables or others:
            _add_own_files(folder, files, tables)
        _add_others(folder, others)
        if not is_whole:
            ui.label(
                f"This folder is large, and only its first {MOST_FILES} files were looked at. "
                "Start the studio in your game's own folder."
            ).classes("notice")
        _add_gallery(folder)


def _add_own_files(folder: Folder, files: list[Listed], tables: list[Path]) -> None:
    worker = page_worker(folder)
    ui.label("Your files").classes("section")
    ui.label(
        f"Models, economy files and tables, down to {MOST_DEPTH} folders deep. Drop in more."
    ).classes("quiet")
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


def _add_others(folder: Folder, others: dict[Path, str]) -> None:
    with ui.element().classes("others" * bool(others)):
        for path, reason in others.items():
            with ui.element().classes("line"):
                name = printable(folder.name_of(path))
                is_python = path.suffix.lower() == ".py"
                ui.link(name, address_of(folder, path)) if is_python else ui.label(name)
                ui.label(printable(reason))


def _ask_for_new(folder: Folder) -> None:
    def create() -> None:
        ui.navigate.to(address_of(folder, start_model(folder, str(starter.value), name.value)))

    with dialog("A new model", "Create", create):
        starter = ui.radio(list(STARTERS), value=next(iter(STARTERS)))
        name = ui.input("File name", value=unused_like(folder.root / "game.py").name)
        name.props("dense outlined stack-label")


def _add_files(folder: Folder, contents: dict[str, bytes]) -> None:
    """No file is overwritten, and none is added unless all can be."""
    try:
        paths = {}
        for name, content in contents.items():
            if (suffix := Path(name).suffix.lower()) not in SUFFIXES:
                raise InputError(f"The studio opens {listed(SUFFIXES, 12)} files, but not {name}.")
            paths[folder.free_path(folder.root, name, suffix)] = content
        for path, content in paths.items():
            write_atomically(path, content)
    except InputError as error:
        ui.notify(printable(f"{error}"), type="negative", multi_line=True, close_button=True)
    else:
        ui.navigate.reload()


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
        start = partial(oddsmith.init_economy, out=unused_like(table.with_suffix(".toml")))
        economy = await worker.run(start, folder.inside(table), patience=math.inf)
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
