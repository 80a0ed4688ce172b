"""Dialogs that the pages share, and taking in a file that is dropped or picked."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from nicegui import ui
from nicegui.events import MultiUploadEventArguments

from oddsmith.errors import InputError
from oddsmith.report.text import printable
from oddsmith.studio.frame import button
from oddsmith.studio.report_view import ErrorLabel
from oddsmith.tables.limits import MOST_MEGABYTES


@contextmanager
def dialog(title: str, action: str = "", act: Callable[[], object] | None = None) -> Iterator[None]:
    """What is made inside is its body. It stays open, with the message, if `act` is refused."""

    def accept() -> None:
        try:
            if act:
                act()
        except InputError as error:
            problem.tell(error)
        else:
            box.close()

    with ui.context.client.content, ui.dialog(value=True) as box, ui.card().classes("asking"):
        ui.label(printable(title)).classes("section")
        yield
        problem = ErrorLabel()
        with ui.element().classes("line"):
            if act:
                button(action, main=True).on_click(accept)
            button("Cancel" if act else "Close").on_click(box.close)
    box.on("hide", box.delete)


def ask_name(title: str, action: str, name: str, use: Callable[[str], object]) -> None:
    with dialog(title, action, lambda: use(box.value)):
        box = ui.input("File name", value=name).props("dense outlined stack-label autofocus")


def file_button(text: str, take: Callable[[dict[str, bytes]], Awaitable[None] | None]) -> None:
    """It also takes the files that are dropped anywhere on the page: see static/studio.js."""

    async def arrived(event: MultiUploadEventArguments) -> None:
        contents = {file.name: await file.read() for file in event.files}
        upload.reset()
        if waiting := take(contents):
            await waiting

    upload = ui.upload(
        multiple=True,
        auto_upload=True,
        max_file_size=MOST_MEGABYTES * 10**6,
        on_multi_upload=arrived,
        on_rejected=lambda: ui.notify(f"A file can have up to {MOST_MEGABYTES} MB."),
    )
    upload.classes("drop-target hidden")
    picks = "() => document.querySelector('.drop-target input').click()"
    button(text, "upload").on("click", js_handler=picks)
