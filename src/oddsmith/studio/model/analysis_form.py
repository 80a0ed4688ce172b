"""An analysis's form, with a box for each parameter and for each option that has a `Field`.

It starts from the command that the model's docstring suggests, if there is one.
"""

import math
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from nicegui import ui

from oddsmith.analyses import analysis_named
from oddsmith.analyses.shared.options import Field, OptionTexts
from oddsmith.engines.metrics.results import Metric, Metrics
from oddsmith.errors import InputError
from oddsmith.studio.model.controls import Control, number_text, text_box
from oddsmith.studio.model.query import read_typed, split_words

_MOST_POINTS = 20


def choice_box(label: str, value: Any = None, *, multiple: bool = False) -> ui.select:
    """It offers what is known, and takes whatever is typed."""
    known = list(value or []) if multiple else [value] * bool(value)
    box = ui.select(
        known,
        label=label,
        value=value,
        multiple=multiple,
        clearable=True,
        new_value_mode="add-unique",
    )
    return box.props("dense outlined stack-label options-dense")


def offer(box: ui.select, options: Sequence[str]) -> None:
    chosen = box.value if box.multiple else [box.value] * bool(box.value)
    if (wanted := list(dict.fromkeys([*options, *(chosen or [])]))) != box.options:
        box.set_options(wanted)


class AnalysisForm:
    def __init__(self, command: str, needs_range: bool) -> None:
        self._command, self._needs_range = command, needs_range
        self._analysis = analysis_named(command)
        self._fields = {k: each.field for k, each in self._analysis.options.items() if each.field}
        self._ranges: dict[str, ui.input] = {}
        self._boxes: dict[str, Any] = {}
        self.chooses = False
        self._range_row = ui.element().classes("line form")
        self.option_row = ui.element().classes("line form")
        with self.option_row:
            self._option_boxes = ui.element().style("display: contents")

    def start_from(self, suggested: Sequence[str], controls: Mapping[str, Control]) -> None:
        params, options = dict[str, str](), OptionTexts()
        with suppress(InputError):
            params, options = read_typed(suggested, self._analysis.flags)
        if self._needs_range and not suggested:
            params = self._first_range(controls)
        defaults = {name: each.parameter.default for name, each in controls.items()}
        self._show_ranges(
            dict.fromkeys(controls, "") | {k: v for k, v in params.items() if v != defaults.get(k)}
        )
        self._option_boxes.clear()
        with self._option_boxes:
            self._boxes = {k: _box(each, options.get(k)) for k, each in self._fields.items()}
        for name, box in self._boxes.items():
            box.props["title"] = self._analysis.options[name].help
        if exact := self._boxes.get("exact"):
            exact.on_value_change(self._show_what_applies)
        self._show_what_applies()

    def follow_controls(self, controls: Mapping[str, Control]) -> None:
        texts = {name: box.value for name, box in self._ranges.items()}
        wanted = [*controls, *(name for name in texts if "." in name)]
        if wanted != list(texts):
            self._show_ranges({name: texts.get(name, "") for name in wanted})
        for name, control in controls.items():
            if self._ranges[name].props.get("placeholder") != control.text:
                self._ranges[name].props["placeholder"] = control.text

    def follow_result(self, metrics: Metrics, chooses: bool, bots: Sequence[str]) -> None:
        self.chooses = chooses
        self._show_what_applies()
        for name, box in self._boxes.items():
            field = self._fields[name]
            if field.kind in ("metric", "metrics", "bots"):
                offer(box, bots if field.kind == "bots" else list(metrics))
        chances = [
            k for k, it in metrics.items() if isinstance(it, Metric) and it.kind == "probability"
        ]
        if (
            chances
            and (target := self._boxes.get("target"))
            and not target.props.get("data-filled")
        ):
            target.props["data-filled"] = True
            target.set_value(target.value or shlex.quote(f"{chances[0]}=0.5"))

    def filled_in(self) -> tuple[dict[str, str], OptionTexts]:
        params = {name: text for name, box in self._ranges.items() if (text := box.value.strip())}
        options = OptionTexts()
        for name, box in self._boxes.items():
            field = self._fields[name]
            if not (value := box.value.strip() if isinstance(box.value, str) else box.value):
                continue
            if box.visible and field.kind == "switch":
                options[name] = []
            elif box.visible:
                words = split_words(value) if field.kind == "words" else value
                options[name] = list(words) if isinstance(words, list) else [words]
        return params, options

    def _show_what_applies(self) -> None:
        exact = self._boxes.get("exact")
        for name, box in self._boxes.items():
            field = self._fields[name]
            is_played = self.chooses and (exact is None or exact.value)
            box.set_visibility(is_played or not field.needs_choices)

    def _show_ranges(self, texts: Mapping[str, str]) -> None:
        self._range_row.clear()
        with self._range_row:
            self._ranges = {name: text_box(name, text) for name, text in texts.items()}
        for name, text in texts.items():
            self._ranges[name].classes("wide" if len(text) > 16 else "medium" * (len(name) > 16))

    def _first_range(self, controls: Mapping[str, Control]) -> dict[str, str]:
        for name, control in controls.items():
            if control.track:
                low, high, step = control.track
                if self._command == "sweep":
                    step *= math.ceil(round((high - low) / step, 6) / _MOST_POINTS)
                else:
                    step = 1
                # Many a count makes no sense at 0.
                low = step if not low and control.parameter.kind == "whole" else low
                text = f"{number_text(low)}..{number_text(high)}"
                is_plain = step == 1 and (
                    self._command != "sweep" or control.parameter.kind == "whole"
                )
                return {name: text if is_plain else f"{text}:{number_text(step)}"}
        return {}


def _box(field: Field, values: list[str] | None) -> Any:
    box: ui.element
    if field.kind in ("text", "words"):
        text = shlex.join(values or []) if field.kind == "words" else (values or [""])[-1]
        return text_box(field.label, text, field.example).classes("medium" * ("=" in field.example))
    if field.kind == "switch":
        box = ui.checkbox(field.label, value=values is not None).props("dense")
    elif field.kind == "metrics":
        box = choice_box(field.label, values or [], multiple=True).classes("medium")
    else:
        box = choice_box(field.label, values[-1] if values else None)
        box.classes("wide" if field.kind == "bots" else "medium")
    return box
