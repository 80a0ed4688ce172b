"""What each study asks the designer for."""

from typing import Literal, NamedTuple


class Field(NamedTuple):
    option: str
    label: str
    kind: Literal["text", "words", "switch", "metric", "metrics", "bots"]
    hint: str = ""  # An example for a box of text, and otherwise a tooltip.
    needs_choices: bool = False


class Form(NamedTuple):
    command: str
    title: str
    action: str
    purpose: str
    fields: tuple[Field, ...]
    needs_range: bool = True


_GOAL = (
    Field("maximize", "Maximize", "metric", "What seat 0 wants more of", needs_choices=True),
    Field("minimize", "Minimize", "metric", "What seat 0 wants less of", needs_choices=True),
    Field("together", "Together", "switch", "All seats share the goal", needs_choices=True),
    Field("opposed", "Opposed", "switch", "The others play against it", needs_choices=True),
)
_EXACT = Field("exact", "Exact", "switch", "Solve each setting, with best play")

FORMS = (
    Form(
        "solve",
        "Best play",
        "Solve",
        "The exact odds, and the best option at each decision.",
        (*_GOAL, Field("fractions", "Fractions", "switch")),
        needs_range=False,
    ),
    Form(
        "sweep",
        "Sweep",
        "Run the sweep",
        "Try every combination. Give a range such as 2..7 or 0..1:0.05, or a list such as 4,5.",
        (
            Field("higher", "More is better", "metrics"),
            Field("lower", "Less is better", "metrics"),
            Field("trials", "Trials a point", "text", "10000"),
            _EXACT,
            *_GOAL,
        ),
    ),
    Form(
        "tune",
        "Tune",
        "Find the setting",
        "Find the setting that reaches your targets. Give a range to whatever may change.",
        (Field("target", "Targets", "words", "win>=0.75 turns=8..12"), _EXACT, *_GOAL),
    ),
    Form(
        "phase",
        "Phase",
        "Find the tipping point",
        "Find where the game changes in kind. Give a range to one parameter, or to two for a map.",
        (
            Field("metric", "Metric to watch", "metric"),
            Field("size", "Sizes to compare", "text", "limit=500,2000,8000"),
            Field("trials", "Trials a point", "text", "automatic"),
        ),
    ),
    Form(
        "playtest",
        "Playtest",
        "Run the playtest",
        "Is it fair, and does it end well? Its bots are set here. Several values are compared.",
        (
            Field(
                "bots",
                "Bots",
                "bots",
                "Left empty, the best that suits the game",
                needs_choices=True,
            ),
            Field(
                "strategies",
                "Strategies",
                "bots",
                "Bots to match, with commas between",
                needs_choices=True,
            ),
            Field("games", "Games", "text", "automatic"),
        ),
        needs_range=False,
    ),
)
