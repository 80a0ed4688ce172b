"""What an analysis tells the command line and the studio about itself."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from oddsmith.analyses.shared.options import Option, OptionTexts, Output
from oddsmith.analyses.shared.result import CHART_ENDINGS, REPORT_ENDINGS
from oddsmith.engines.models.parameters import split_assignments

_DELIVERY = {
    "json": Option("Print JSON alone."),
    "report": Output("Write an HTML report.", save="save_report", endings=REPORT_ENDINGS),
    "chart": Output("Write the charts as .png or .svg.", save="save_chart", endings=CHART_ENDINGS),
}


@dataclass(frozen=True)
class Tab:
    """In the studio, on a model's page."""

    title: str
    action: str  # On the button that runs it.
    purpose: str
    needs_range: bool = False  # Its form then starts with one for the first parameter.
    is_live: bool = False  # Once it has run, it runs again whenever a setting changes.


@dataclass(frozen=True)
class Analysis:
    """`function` takes a model, its parameters and its options, and returns a `Result`.

    An analysis whose command has further flags declares them on `command`. That is given the model
    and the function's keywords, and returns what to print.
    """

    function: Callable[..., Any]
    tab: Tab | None = None
    command: Callable[..., Any] | None = None

    @cached_property
    def options(self) -> dict[str, Option]:
        return options_of(self.function)

    @cached_property
    def flags(self) -> dict[str, Option]:
        """Every option that its command takes."""
        return self.options | _DELIVERY | options_of(self.command)

    @cached_property
    def operands(self) -> tuple[str, Option]:
        """The parameter that takes the words which are not flags."""
        [found] = options_of(self.function, keyword_only=False).items()
        return found

    @property
    def takes_model(self) -> bool:
        return self.operands[0] == "params"

    def keywords(self, assignments: Sequence[str], texts: OptionTexts) -> dict[str, Any]:
        params = {"params": split_assignments(assignments)} if self.takes_model else {}
        return params | values_of(self.options, texts)


def options_of(function: Callable[..., Any] | None, keyword_only: bool = True) -> dict[str, Option]:
    parameters = inspect.signature(function).parameters.values() if function else ()
    return {
        each.name: option
        for each in parameters
        if (each.kind is each.KEYWORD_ONLY) == keyword_only
        for option in getattr(each.annotation, "__metadata__", ())
    }


def values_of(options: Mapping[str, Option], texts: OptionTexts) -> dict[str, Any]:
    """An option that was not typed is left to its default."""
    return {
        name: each.value_of(name, texts[name]) for name, each in options.items() if name in texts
    }
