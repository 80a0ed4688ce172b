"""A report inside a page, how far its work has come, and the bar that takes it elsewhere."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from nicegui import ui

from oddsmith.commands import command_text
from oddsmith.progress import Progress
from oddsmith.report.text import printable
from oddsmith.studio.frame import button
from oddsmith.studio.pages import Page


class ReportView(ui.element, component="report_view.js", default_classes="report"):
    """Shows what `report.page.body_html` made. The old stays until the new is drawn."""

    def __init__(self) -> None:
        super().__init__()
        self.show("")

    def show(self, body: str) -> None:
        self._props["body"] = body
        self.classes(remove="stale")

    def mark_stale(self) -> None:
        self.classes("stale")


class ErrorLabel(ui.label, default_classes="problem"):
    """An error's message, hidden while there is none."""

    def __init__(self) -> None:
        super().__init__()
        self.props("role=alert")
        self.tell(None)

    def tell(self, error: object) -> None:
        self.set_text(printable(str(error or "")))
        self.set_visibility(bool(error))


class Working(ui.element, default_classes="working"):
    def __init__(self, cancel: Callable[[], Any]) -> None:
        super().__init__()
        with self:
            self._bar = ui.linear_progress(show_value=False).props("instant-feedback rounded")
            self._label = ui.label()
            button("Cancel").props("dense").on_click(cancel)
        self.end()

    def begin(self, text: str = "Starting…") -> None:
        self._bar.props("indeterminate")
        self._label.set_text(text)
        self.set_visibility(True)

    def advance(self, progress: Progress) -> None:
        done, total, unit = progress
        if total:
            self._bar.props(remove="indeterminate").set_value(min(done / total, 1))
        self._label.set_text(f"{done:,}{f' of {total:,}' if total else ''} {unit}")

    def end(self) -> None:
        self.set_visibility(False)


class ExportBar(ui.element, default_classes="export"):
    """The command that repeats a view, and its report as a file."""

    def __init__(self, export: Callable[[], Awaitable[None] | None]) -> None:
        super().__init__()
        with self:
            with ui.element().classes("command-box"):
                self._command = ui.label().classes("command")
                self._caveat = ui.label().classes("caveat")
            copy = button("Copy", "content_copy").props("dense")
            copy.on_click(lambda: ui.clipboard.write(self._command.text))
            button("Export report", "download").props("dense").on_click(export)
        self.set_visibility(False)

    def show(self, words: Sequence[str]) -> None:
        """`words` follow `oddsmith`."""
        self._command.set_text(command_text(["oddsmith", *words]))
        self.set_visibility(True)

    def mark_other_rules(self) -> None:
        self._caveat.set_text("The rules have changed, so the command no longer gives this report.")

    def mark_unrepeatable(self) -> None:
        self._caveat.set_text(
            "A command cannot read unsaved edits. Use Save as, and name both files."
        )

    def mark_unsaved(self, is_unsaved: bool) -> None:
        self._caveat.set_text("Save first: the command reads the file on disk." * is_unsaved)


def download_page(page: Page, name: str) -> None:
    ui.download.content(page.document(), name, "text/html")
