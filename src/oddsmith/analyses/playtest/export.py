"""A playtest as JSON."""

from dataclasses import fields, is_dataclass
from typing import Any

from oddsmith.analyses.playtest.players import how_it_plays
from oddsmith.engines.metrics.results import metrics_json
from oddsmith.studies.playtest.data import PlaytestData
from oddsmith.studies.playtest.evidence import Estimate, Finding
from oddsmith.studies.playtest.outcomes import Outcomes


def tested_json(found: PlaytestData) -> dict[str, Any]:
    outcomes, dynamics = found.outcomes, found.dynamics
    alike = found.like_for_like and _seats(
        [found.sole_bot] * len(found.lineup), found.like_for_like
    )
    studies = {
        "sides": found.contest.sides,
        "draws": outcomes.draws,
        "unfinished": outcomes.unfinished,
        "length": outcomes.length,
        "like_for_like": alike,
        "rotated": found.rotation and found.rotation.wins,
        "leads": dynamics.leads,
        "momentum": dynamics.momentum,
        "decided": dynamics.decided,
        "foresight": dynamics.foresight,
        "sitting_out": dynamics.waiting,
        "thinking": found.loads,
        "stakes": found.impacts,
        "skill": found.skill,
        "more_thought": found.more_thought,
        "options": found.options,
        "strategies": found.matchups,
    }
    return {
        "engine": found.engine,
        "games": outcomes.games,
        "seconds": found.seconds,
        "seats": plain(_seats([bot.name for bot in found.lineup], outcomes)),
        "bots": {bot.name: how_it_plays(bot, found) for bot in found.lineup if found.chooses},
        "metrics": metrics_json(found.metrics),
        **plain(studies),
    }


def finding_json(finding: Finding, text: str) -> dict[str, Any]:
    return {
        "kind": finding.kind,
        "text": text,
        "flaw": finding.flaw,
        **plain(finding.figure),
        "evidence": plain(finding.about),
    }


def _seats(bots: list[Any], outcomes: Outcomes) -> list[dict[str, Any]]:
    return [
        {"bot": bot, "win_rate": wins.value, "ci95": wins.ci95}
        | ({"payoff": outcomes.payoffs[seat]} if outcomes.payoffs else {})
        for seat, (bot, wins) in enumerate(zip(bots, outcomes.wins))
    ]


def plain(part: Any) -> Any:
    if isinstance(part, Estimate):
        return {"value": part.value, "ci95": list(part.ci95)}
    if is_dataclass(part):
        return {each.name: plain(getattr(part, each.name)) for each in fields(part)}
    if isinstance(part, dict):
        return {str(key): plain(value) for key, value in part.items()}
    return [plain(each) for each in part] if isinstance(part, list | tuple) else part
