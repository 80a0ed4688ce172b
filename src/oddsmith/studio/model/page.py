"""A model's page: its source and sliders at the left, and a tab for each analysis at the right."""

import asyncio
import re
import shlex
from collections.abc import Collection, Coroutine
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from nicegui import background_tasks, ui

from oddsmith.analyses import REGISTERED, analysis_named
from oddsmith.catalogue.outline import Outline
from oddsmith.catalogue.sources import commands_in, models_in, opening_text
from oddsmith.errors import InputError, OddsmithError
from oddsmith.studio.folder import SECONDS_BETWEEN_LOOKS, Folder, stamp_of
from oddsmith.studio.frame import button, header, keep_in_address
from oddsmith.studio.model import tasks
from oddsmith.studio.model.analysis_form import choice_box, offer
from oddsmith.studio.model.analysis_tab import AnalysisTab
from oddsmith.studio.model.answer import AnswerPane
from oddsmith.studio.model.compare_tab import CompareTab
from oddsmith.studio.model.controls import Controls, text_box
from oddsmith.studio.model.editor import Editor
from oddsmith.studio.model.patch_bar import PatchBar
from oddsmith.studio.model.play_tab import PlayTab
from oddsmith.studio.model.policy_tab import PolicyTab
from oddsmith.studio.model.query import Query, read_settings, split_words
from oddsmith.studio.model.view import View
from oddsmith.studio.pages import Page
from oddsmith.studio.worker import Cancelled

_SECONDS_OF_TYPING = 0.6
_MORE_HINT = "such as cards.Axe.cost=3 or --seed 2"
_REPLAY = re.compile(r"--replay[ =](\d+)")
_OWN_TABS = {"solve": PolicyTab, "compare": CompareTab}
_BUILT_IN_BOTS = ("random", "learned", "search")


class ModelPage:
    def __init__(
        self, folder: Folder, path: Path, opening_study: str = "", view: View | None = None
    ) -> None:
        self._folder, self._path, self._client = folder, path, ui.context.client
        self._outline = Outline((), (), ())
        self._loaded: tuple[bytes, str | None] | None = None  # The source and the function.
        self._stamps: list[object] = []
        self._forms_are_for: str | None = None
        self._loading_turn: int | None = 0  # None once the source has been loaded.
        self._opening_study = opening_study
        self._opening_view, self._has_answered = view, False
        with header(folder.name_of(path)):
            actions = ui.element().classes("line")
        with ui.splitter(value=44, limits=(20, 70)).classes("halves") as halves:
            with halves.before:
                self._add_rules()
            with halves.after:
                self._add_answers()
        with actions:
            self._editor.add_buttons()
        ui.timer(SECONDS_BETWEEN_LOOKS, self._follow_the_disk)
        self._mark_unsaved()
        self._reload()

    def _add_rules(self) -> None:
        with ui.element().classes("settings"):
            with ui.element().classes("control") as self._function_row:
                ui.label("Model").classes("quiet")
                self._function = ui.select([]).props("dense outlined options-dense")
                self._function.props["aria-label"] = "Model"
                self._function.on_value_change(self._source_changed)
            self._controls = Controls(self._controls_changed)
            with ui.element().classes("line more"):
                self._players = choice_box("Bots").on_value_change(self._settings_changed)
                self._players.props["title"] = (
                    "Who plays: one for all, or one a seat with commas between"
                )
                self._more = text_box(
                    "More settings",
                    self._opening_view.more if self._opening_view else "",
                    _MORE_HINT,
                )
                self._more.props("debounce=600").on_value_change(self._more_changed)
                self._reset = button("Reset").props("dense").on_click(self._controls.reset)
        for hidden in (self._function_row, self._players, self._reset):
            hidden.set_visibility(False)
        self._patch = PatchBar(self._folder, self._path, self._tables_changed, self._compare)
        self._editor = Editor(self._folder, self._path, self._source_changed)

    def _add_answers(self) -> None:
        titles = {name: tab.title for name in REGISTERED if (tab := analysis_named(name).tab)}
        with ui.tabs().props("dense no-caps align=left").classes("tabs") as tabs:
            for title in ("Answer", *titles.values(), "Play"):
                ui.tab(title)
        opening, self._studies = titles.get(self._opening_study, "Answer"), []
        if self._opening_view and self._opening_view.tab in (*titles.values(), "Play"):
            opening = self._opening_view.tab
        # Only the open panel is mounted. NiceGUI renders all that is mounted at every update.
        self._titles = titles
        with ui.tab_panels(tabs, value=opening, animated=False).classes("panels") as self._panels:
            with _panel("Answer"):
                self._answer = AnswerPane(
                    self._folder, self._path, self._answered, self._editor.mark
                )
            for command, title in titles.items():
                with _panel(title):
                    callbacks = self._question, self._answer.giving_way, self._editor.mark
                    kind = _OWN_TABS.get(command, AnalysisTab)
                    self._studies.append(kind(command, self._folder, self._path, *callbacks))
                    self._studies[-1].on_apply = self._apply
            with _panel("Play"):
                played = (self._opening_view or View()).played
                self._play = PlayTab(
                    self._folder, played, self._question, self._keep_view, self._editor.mark
                )
        self._panels.on_value_change(self._follow_in_view)

    def _keep_view(self) -> None:
        if self._forms_are_for is not None:
            view = View(
                function=self._function.value,
                controls=self._controls.values,
                more=self._more.value,
                bots=self._players.value,
                tab=str(self._panels.value),
                played=self._play.played,
            )
            keep_in_address(view=str(view), study=self._opening_study)

    def _typed_params(self) -> dict[str, str]:
        try:
            return read_settings(self._more.value)[0]
        except InputError:
            return {}

    def _more_changed(self) -> None:
        if asked := _REPLAY.search(self._more.value):  # As messages advise.
            self._more.set_value(_REPLAY.sub("", self._more.value).strip())
            self._start(self._answer.show_trial(int(asked[1])))
            return
        self._controls.show(self._typed_params())
        self._settings_changed()

    def _controls_changed(self) -> None:
        """A control that is moved takes over from what More settings says of it."""
        controls, typed = self._controls.by_name, self._typed_params()
        if moved := {k for k, text in typed.items() if k in controls and controls[k].text != text}:
            self._more.set_value(shlex.join(self._more_words(but=moved)))
        self._settings_changed()

    def _more_words(self, but: Collection[str]) -> list[str]:
        return [word for word in split_words(self._more.value) if word.partition("=")[0] not in but]

    def _apply(self, page: Page) -> None:
        if page.patch:
            try:
                self._patch.apply(page.patch)
            except InputError as error:
                ui.notify(str(error), type="warning")
            return
        self._controls.show(settings := page.settings)
        others = [f"{k}={text}" for k, text in settings.items() if k not in self._controls.by_name]
        with suppress(InputError):  # The answer says what is wrong with the box.
            self._more.set_value(shlex.join([*self._more_words(but=settings), *others]))
        self._settings_changed()
        self._panels.set_value("Answer")

    def _compare(self) -> None:
        self._panels.set_value(self._titles["compare"])
        [tab] = (each for each in self._studies if isinstance(each, CompareTab))
        self._start(tab.compare_with_saved())

    def _follow_in_view(self) -> None:
        self._keep_view()
        for study in self._studies:
            if self._titles[study.command] == self._panels.value and self._loading_turn is None:
                study.follow()
        if self._panels.value == "Play" and self._loading_turn is None:
            self._play.follow()

    def _question(self) -> Query:
        params, options = read_settings(self._more.value)
        if self._players.value:
            options["bots"] = [self._players.value]
        params = self._controls.values | {
            k: v for k, v in params.items() if k not in self._controls.by_name
        }
        question = replace(self._bare_question(), params=params, options=options)
        return question.within(self._folder)

    def _bare_question(self) -> Query:
        function = f":{self._function.value}" if self._function.value else ""
        model = self._folder.name_of(self._path) + function
        return Query("run", model, drafts={self._path: self._editor.content} | self._patch.drafts)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        background_tasks.create(work, context=self._client)

    def _source_changed(self) -> None:
        self._mark_unsaved()
        with suppress(InputError):
            if self._loaded == (self._editor.content, self._function.value):
                return
        self._loaded = None
        self._reload(_SECONDS_OF_TYPING)

    def _settings_changed(self) -> None:
        self._reset.set_visibility(bool(self._controls.values))
        for study in self._studies:
            study.mark_outdated()
            study.form.follow_controls(self._controls.by_name)
        if self._loading_turn is None:
            self._start(self._ask())
            self._follow_in_view()
        elif not self._answer.is_current(self._loading_turn):  # It failed, or was cancelled.
            self._reload()

    def _reload(self, delay: float = 0.0) -> None:
        turn = self._loading_turn = self._answer.begin()
        self._answer.forget_the_model()
        self._play.forget_the_model()
        for study in self._studies:
            study.forget_the_model()
            study.mark_outdated()
        self._start(self._load(turn, delay))

    async def _load(self, turn: int, delay: float) -> None:
        await asyncio.sleep(delay)
        if not self._answer.is_current(turn):
            return
        try:
            self._list_functions(source := self._editor.content)
            self._outline = await self._answer.sampler.run(tasks.outline, self._bare_question())
        except Cancelled:
            return
        except OddsmithError as error:
            if self._answer.is_current(turn):
                self._answer.fail(error)
                self._play.fail(error)
            return
        if not self._answer.is_current(turn):
            return
        self._stamps = self._stamps_now()
        self._play.offer([*self._outline.bots, *_BUILT_IN_BOTS])
        for study in self._studies:
            study.stamps = self._stamps
        self._controls.follow(self._outline.parameters)
        self._controls.show(self._typed_params())
        if self._forms_are_for != self._function.value:
            self._forms_are_for = self._function.value
            self._fill_forms(source)
        if view := self._opening_view:
            self._opening_view = None
            self._controls.show(view.controls)
            offer(self._players, [view.bots] if view.bots else [])
            self._players.set_value(view.bots)
        self._loading_turn = None
        self._settings_changed()

    def _list_functions(self, source: bytes) -> None:
        names = models_in(source, self._path)
        chosen = self._function.value or (self._opening_view or View()).function
        if names:
            chosen = chosen if chosen in names else next(iter(names))
        self._loaded = source, chosen
        if names:
            self._function.set_options(names, value=chosen)
            self._function_row.set_visibility(len(names) > 1)

    def _fill_forms(self, source: bytes) -> None:
        commands = [
            words
            for words in commands_in(opening_text(source, ".py"))
            if len(words) > 1 and words[1].partition(":")[2] in ("", self._function.value)
        ]
        for study in self._studies:
            suggested = next((words[2:] for words in commands if words[0] == study.command), [])
            study.form.start_from(suggested, self._controls.by_name)
        lineups = [w[at + 1] for w in commands for at, it in enumerate(w[:-1]) if it == "--bots"]
        offer(self._players, lineups)
        self._players.set_value(lineups[0] if lineups else None)
        self._players.set_visibility(bool(lineups))

    async def _ask(self) -> None:
        try:
            question = self._question()
        except InputError as error:
            self._answer.fail(error)
        else:
            await self._answer.ask(question)

    def _answered(self, sampled: tasks.Sampled) -> None:
        self._editor.mark(notes=sampled.figures.notes)
        bots = [*self._outline.bots, *_BUILT_IN_BOTS]
        offer(self._players, bots)
        self._players.set_visibility(sampled.chooses or bool(self._players.value))
        for study in self._studies:
            study.form.follow_result(sampled.figures.metrics, sampled.chooses, bots)
            if study.command == self._opening_study:
                self._opening_study = ""
                self._start(study.run())
            elif not self._has_answered:
                with suppress(InputError):
                    study.restore(self._controls.by_name)
        self._has_answered, self._opening_study = True, ""
        self._keep_view()

    def _mark_unsaved(self) -> None:
        self._answer.exports.mark_unsaved(self._editor.is_unsaved or bool(self._patch.drafts))
        for study in self._studies:
            with suppress(InputError):
                study.follow_rules(self._editor.content, self._editor.saved)

    def _follow_the_disk(self) -> None:
        self._editor.follow_the_disk()
        self._patch.follow_the_disk()
        if self._stamps_now() != self._stamps:
            self._tables_changed()

    def _tables_changed(self) -> None:
        self._stamps, self._loaded = self._stamps_now(), None
        self._source_changed()

    def _stamps_now(self) -> list[object]:
        """Of the helpers and the tables that the model reads."""
        return [stamp_of(file) for file in self._outline.files if file != self._path]


def _panel(title: str) -> ui.tab_panel:
    panel = ui.tab_panel(title).classes("panel")
    panel.props["data-tab"] = title
    return panel
