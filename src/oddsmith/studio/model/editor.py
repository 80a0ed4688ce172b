"""A model's source: edits that are not saved yet, errors at their line, and safe saves."""

import io
import tokenize
from collections.abc import Callable, Sequence
from importlib.util import decode_source
from pathlib import Path

from nicegui import ui

from oddsmith.errors import InputError, OddsmithError
from oddsmith.files import write_atomically
from oddsmith.notes import Note
from oddsmith.studio.dialogs import ask_name
from oddsmith.studio.folder import MOST_SOURCE_BYTES, ChangedOnDisk, Document, Folder
from oddsmith.studio.frame import address_of, button, warn_on_leaving
from oddsmith.studio.kept import DRAFT, keep, kept


class Editor:
    def __init__(self, folder: Folder, path: Path, on_edit: Callable[[], None]) -> None:
        if path.stat().st_size > MOST_SOURCE_BYTES:
            raise InputError(
                f"{path.name} is over {MOST_SOURCE_BYTES:,} bytes, too long to edit here. "
                "Move its data into a file of its own, or use the commands."
            )
        self._folder, self._document, self._on_edit = folder, Document(path), on_edit
        loaded = self._document.saved
        self._draft: tuple[bytes, str] | None = kept(path, DRAFT)  # What was loaded, and typed.
        self._document.saved, text = self._draft or (loaded, _text(path, loaded))
        with ui.element().classes("notice line") as self._conflict:
            ui.label(f"{path.name} has changed on disk, and you have unsaved edits here.")
            button("Save mine as a copy").props("dense").on_click(self._save_copy)
            button("Load the file").props("dense").on_click(self._load)
        self._conflict.set_visibility(False)
        self._code = ui.codemirror(
            text,
            language="Python",
            theme="githubLight",
            keymap={"Mod-s": self.save},
        )
        self._code.classes("source").on_value_change(self._edited)
        ui.on("darkness", lambda event: self._set_dark(event.args))
        ui.run_javascript("emitEvent('darkness', Quasar.Dark.isActive)")

    def add_buttons(self) -> None:
        self._saved = ui.label("Saved").classes("quiet")
        self._revert = button("Revert", "undo").on_click(self._load)
        name = self._document.path.name
        button("Rename").on_click(lambda: ask_name("Another name", "Rename it", name, self._rename))
        button("Save as").on_click(lambda: ask_name("A copy", "Save it", name, self._save_as))
        self._save = button("Save", "save", main=True).on_click(self.save)
        self._show_state()

    @property
    def _typed(self) -> str:
        return str(self._code.value)

    @property
    def saved(self) -> bytes:
        return self._document.saved

    @property
    def is_unsaved(self) -> bool:
        return self._typed != _text(self._document.path, self._document.saved)

    @property
    def content(self) -> bytes:
        """In the file's own encoding and line ends."""
        saved = self._document.saved
        if not self.is_unsaved:
            return saved
        text = self._typed.replace("\n", "\r\n") if b"\r\n" in saved else self._typed
        try:
            encoding = tokenize.detect_encoding(io.BytesIO(text.encode()).readline)[0]
            return text.encode("utf-8-sig" if saved.startswith(b"\xef\xbb\xbf") else encoding)
        except (SyntaxError, UnicodeError) as error:
            raise InputError(
                f"The coding line at the top does not fit the text: {error}. Delete that line."
            ) from None

    def save(self) -> None:
        try:
            self._document.save(self.content)
        except ChangedOnDisk as error:
            self._conflict.set_visibility(True)
            ui.notify(str(error), type="warning")
        except InputError as error:
            ui.notify(str(error), type="negative")
        else:
            self._edited()

    def follow_the_disk(self) -> None:
        if (draft := kept(self._document.path, DRAFT)) != self._draft:  # From another tab.
            if not draft:
                return self._load()
            self._document.saved = draft[0]
            self._code.set_value(draft[1])
            self._edited()
        has_changed = self._document.changed_on_disk()
        self._conflict.set_visibility(has_changed and self.is_unsaved)
        if has_changed and not self.is_unsaved:
            self._load()

    def mark(self, error: OddsmithError | None = None, notes: Sequence[Note] = ()) -> None:
        """Each message that is about a line of this file goes to that line."""
        marks: list[dict[str, object]] = []
        tips = {}
        for message in (*notes, error):
            place = message.place if message else None
            if not place or Path(place.file).resolve() != self._document.path.resolve():
                continue
            line = min(max(place.line, 1), self._typed.count("\n") + 1)
            kind = "failing" if message is error else "noted"
            marks.append({"kind": "line", "line": line, "class": f"{kind}-line"})
            tips[line] = str(message)
            if error and message is error:
                end = len("\n".join(self._typed.split("\n")[:line]))
                gist = error.fact.split("\n")[0].removeprefix(f"{place} is ")
                gist = gist.removeprefix(f"Trial {error.trial} raised ")
                marks.append({"kind": "widget", "position": end, "text": gist, "class": "gist"})
                self._code.reveal_line(line)
        if marks or self._code.decorations:
            self._code.decorations, self._code.line_tooltips = marks, tips

    def _edited(self) -> None:
        self._draft = (self._document.saved, self._typed) if self.is_unsaved else None
        keep(self._document.path, DRAFT, self._draft)
        self._show_state()
        self._on_edit()

    def _show_state(self) -> None:
        is_unsaved = self.is_unsaved
        self._save.visible = self._revert.visible = is_unsaved
        self._saved.visible = not is_unsaved
        warn_on_leaving(is_unsaved)

    def _load(self) -> None:
        try:
            document = Document(self._folder.inside(self._document.path))
            text = _text(document.path, document.saved)
        except InputError as error:
            self._conflict.set_visibility(False)
            ui.notify(str(error), type="negative", group=True)
            return
        self._document = document
        self._conflict.set_visibility(False)
        self._code.set_value(text)
        self._edited()

    def _save_copy(self) -> None:
        try:
            copy = self._document.save_copy(self.content)
        except InputError as error:
            ui.notify(str(error), type="negative")
            return
        self._move_to(copy)

    def _save_as(self, name: str) -> None:
        path = self._folder.free_path(self._document.path.parent, name, ".py")
        write_atomically(path, self.content)
        self._move_to(path)

    def _rename(self, name: str) -> None:
        path = self._folder.rename(self._document.path, name)
        keep(path, DRAFT, self._draft)
        self._move_to(path)

    def _move_to(self, path: Path) -> None:
        """The unsaved edits have gone to that file."""
        self._draft = None
        keep(self._document.path, DRAFT, None)
        warn_on_leaving(False)
        ui.navigate.to(address_of(self._folder, path))

    def _set_dark(self, is_dark: bool) -> None:
        self._code.set_theme("githubDark" if is_dark else "githubLight")


def _text(path: Path, content: bytes) -> str:
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeError):
        raise InputError(f"{path.name} is not in UTF-8. Save it so from your editor.") from None
