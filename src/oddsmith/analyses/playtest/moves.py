"""One game in words, move by move, and what a human is shown."""

import reprlib
from collections.abc import Sequence
from typing import Any

from oddsmith.analyses.playtest.words import listed
from oddsmith.engines.bots.game_runner import label_of
from oddsmith.engines.bots.variables import VisibleVariables
from oddsmith.report.wording import number
from oddsmith.rules.decisions import Decision

_MOST_OPTIONS = 12

_short = reprlib.Repr()
_short.maxlist = _short.maxtuple = _short.maxdict = _short.maxset = _short.maxfrozenset = 60
_short.maxstring = _short.maxother = 400


def sees_text(sees: Any) -> str:
    if isinstance(sees, VisibleVariables):
        return ", ".join(f"{name}={text}" for name, text in VisibleVariables.shown(sees).items())
    if hasattr(sees, "_asdict"):
        return ", ".join(f"{name}={_short.repr(value)}" for name, value in sees._asdict().items())
    return _short.repr(sees)


def move_json(decision: Decision, taken: int) -> dict[str, Any]:
    options = [label_of(each) for each in decision.options]
    return {
        "seat": decision.player,
        "decision": decision.name,
        "sees": sees_text(decision.sees),
        "options": options,
        "taken": options[taken],
    }


def event_line(event: dict[str, Any], bots: Sequence[str]) -> str:
    if "shown" in event:
        seats = event["to"]
        who = "all" if seats is None else f"seat{'s' * (len(seats) > 1)} {listed(seats)}"
        return f"  Shown to {who}: {event['shown']}"
    if "round" in event:
        scores = ", ".join(number(each, 6) for each in event["scores"])
        out = (
            f". Out: seat{'s' * (len(event['out']) > 1)} {listed(event['out'])}"
            if event["out"]
            else ""
        )
        return f"End of round {event['round']}. Scores: {scores}{out}"
    options = event["options"]
    shown = ", ".join(options[:_MOST_OPTIONS]) + ", …" * (len(options) > _MOST_OPTIONS)
    move = move_line(event, bots).lstrip() + " (in secret)" * event["secret"]
    return f"  {event['move']}. {move}  [of {shown}]  sees {event['sees']}"


def move_line(move: dict[str, Any], bots: Sequence[str]) -> str:
    name = f", {move['decision']}" * bool(move["decision"])
    return f"  Seat {move['seat']} ({bots[move['seat'] % len(bots)]}){name}: {move['taken']}"


def question(decision: Decision) -> str:
    name = f" ({decision.name})" * bool(decision.name)
    menu = [f"  {key}) {label_of(each)}" for key, each in zip(keys_of(decision), decision.options)]
    heading = f"\nSeat {decision.player}, your move{name}. You see: {sees_text(decision.sees)}"
    return "\n".join([heading, *menu])


def keys_of(decision: Decision) -> list[str]:
    """Letters where an option reads as a number, so that "2" never has two meanings."""
    count = len(decision.options)
    if not any(label_of(each).isdigit() for each in decision.options):
        return [str(each + 1) for each in range(count)]
    return [chr(ord("a") + each % 26) * (1 + each // 26) for each in range(count)]


def result_line(result: Any) -> str:
    return f"Returned {_short.repr(result)}"
