"""A slider or a box for each of a model's parameters. Each holds text, as a command does."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from nicegui import ui

from oddsmith.catalogue.outline import Parameter
from oddsmith.studio.tracks import Track, track_around

_LARGEST_ON_A_SLIDER = 1e12


def _track(value: float, is_whole: bool) -> Track:
    may_be_a_chance = not is_whole and (0.02 <= value <= 1 or not value)
    return (
        Track(0, 1, 0.01)
        if may_be_a_chance
        else track_around(value, 10 * is_whole, is_whole=is_whole)
    )


def number_text(value: float) -> str:
    return f"{value:.12g}"


def text_box(label: str | None = None, value: str = "", placeholder: str | None = None) -> ui.input:
    box = ui.input(label, value=value, placeholder=placeholder)
    return box.props("dense outlined stack-label spellcheck=false" if label else "dense outlined")


class Control:
    def __init__(self, parameter: Parameter, text: str, on_change: Callable[[], None]) -> None:
        self.parameter, self.text, self._on_change = parameter, text, on_change
        self.track: Track | None = None
        with ui.element().classes("control") as row:
            row.props["data-parameter"] = parameter.name
            ui.label(parameter.name).classes("name")
            if parameter.kind == "switch":
                self.text = text or "false"
                field: ui.element = ui.switch(
                    value=text == "true", on_change=lambda it: self._set(str(it.value).lower())
                ).props("dense")
            elif parameter.kind == "choice":
                field = ui.select(
                    list(parameter.choices),
                    value=text if text in parameter.choices else None,
                    on_change=lambda it: self._set(it.value or ""),
                ).props("dense outlined options-dense")
            else:
                self._slider = ui.slider(min=0, max=1, on_change=lambda it: self._slid(it.value))
                self._slider.props("dense").props["aria-label"] = f"{parameter.name} slider"
                field = self._box = text_box(value=text, placeholder=parameter.default or "needed")
                self._box.props("debounce=400").on_value_change(lambda it: self._typed(it.value))
                self._place_slider()
            field.props["aria-label"] = parameter.name

    def _set(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self._on_change()

    def _slid(self, value: float | None) -> None:
        if value is not None and value != self._number() and self._is_placed:
            self._set(number_text(value))
            self._box.set_value(self.text)

    def _typed(self, text: str) -> None:
        if text.strip() != self.text:
            self._set(text.strip())
            self._place_slider()

    def _number(self) -> float | None:
        with suppress(ValueError):
            value = float(self.text or self.parameter.default or "")
            if self.parameter.kind != "text" and (
                not value or 1e-9 < abs(value) < _LARGEST_ON_A_SLIDER
            ):
                return value
        return None

    def _place_slider(self) -> None:
        """A typed value that is off its track gets a longer one."""
        value, kind = self._number(), self.parameter.kind
        self._is_placed = False
        self._slider.set_visibility(value is not None or self.track is not None)
        if value is None:
            return
        is_whole = kind == "whole" or (kind == "unknown" and self.text.lstrip("-").isdigit())
        if not self.track or not self.track.low <= value <= self.track.high or kind == "unknown":
            self.track = _track(value, is_whole)
        self._slider.props.update(min=self.track.low, max=self.track.high, step=self.track.step)
        self._slider.set_value(value)
        self._is_placed = True


class Controls(ui.element, default_classes="controls"):
    def __init__(self, on_change: Callable[[], None]) -> None:
        super().__init__()
        self._on_change = on_change
        self.by_name: dict[str, Control] = {}

    @property
    def values(self) -> dict[str, str]:
        """Only those that differ from the defaults, which so stay the file's own."""
        return {
            name: each.text
            for name, each in self.by_name.items()
            if each.text and each.text != each.parameter.default
        }

    def follow(self, parameters: Sequence[Parameter]) -> None:
        """A value is kept, unless its parameter was edited in the source."""
        old = {each.parameter: each.text for each in self.by_name.values()}
        if list(old) != list(parameters):
            self._build({each: old.get(each, each.default or "") for each in parameters})

    def show(self, texts: Mapping[str, str]) -> None:
        """Names that have no control are passed over."""
        old = {each.parameter: each.text for each in self.by_name.values()}
        if (new := {each: texts.get(each.name, text) for each, text in old.items()}) != old:
            self._build(new)

    def reset(self) -> None:
        self.show({name: each.parameter.default or "" for name, each in self.by_name.items()})
        self._on_change()

    def _build(self, texts: dict[Parameter, str]) -> None:
        self.clear()
        self.style(f"--longest: {max((len(each.name) for each in texts), default=0) * 8}px")
        with self:
            self.by_name = {
                each.name: Control(each, text, self._on_change) for each, text in texts.items()
            }
