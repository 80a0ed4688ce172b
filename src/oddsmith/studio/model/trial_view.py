"""A dialog that plays one trial again, with what it prints and draws."""

from nicegui import ui

from oddsmith.errors import OddsmithError
from oddsmith.report.text import printable
from oddsmith.studio.dialogs import dialog
from oddsmith.studio.model import tasks
from oddsmith.studio.model.query import Query
from oddsmith.studio.worker import Cancelled, StudioWorker


async def show_trial(worker: StudioWorker, question: Query, trial: int) -> None:
    async def play() -> None:
        if number.value is None:
            return
        story.set_text("Playing…")
        try:
            text = await worker.run(tasks.one_trial, question, int(number.value))
        except Cancelled:
            return
        except OddsmithError as error:
            text = str(error)
        story.set_text(printable(text))

    with dialog("One trial"):
        number = ui.number("Trial", value=trial, min=0, precision=0, on_change=play)
        number.props("dense outlined stack-label debounce=300")
        story = ui.label().classes("story")
    await play()
