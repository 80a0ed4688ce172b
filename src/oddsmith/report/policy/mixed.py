"""An equilibrium's mixed strategy in sentences and a table, and as JSON and CSV."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from oddsmith.engines.exact.answers import Answer, Equilibrium, Situation
from oddsmith.engines.metrics.results import Metric
from oddsmith.report import wording
from oddsmith.report.blocks import ReportTable
from oddsmith.report.policy.columns import value_json, value_text
from oddsmith.report.policy.export import csv_cell
from oddsmith.report.policy.text import clipped
from oddsmith.report.wording import counted
from oddsmith.tables.cells import guarded

_WINNING = "seat 0's chance to win"
_MOST_OPTIONS_SHOWN = 12
_TIED = 1e-11


def verdict(answer: Answer) -> Iterator[str]:
    found, bound = answer.equilibrium, answer.error_bound
    assert found
    aim = f"{found.goal or _WINNING} as {'high' if found.maximize else 'low'} as possible"
    if found.goal is None and found.maximize:
        aim = "its chance to win as high as possible"
    yield {
        None: f"This is under best play on what the player sees, which makes {aim}.",
        "together": f"This is under best play on what they see: all seats together make {aim}.",
        "opposed": f"This is at equilibrium: seat 0 makes {aim}, against the other side, and "
        "neither can gain by playing otherwise.",
    }[answer.seats]
    if found.goal is not None:
        return
    winner = answer.metrics["winner"]
    assert isinstance(winner, Metric)
    chances = dict(winner.distribution)
    first, second, draw = (wording.bounded(chances.get(n, 0.0), bound, True) for n in (0, 1, None))
    exactly = f" ({found.fraction})" if found.fraction and len(found.fraction) < 40 else ""
    if None not in chances:
        yield f"Seat 0 wins {first} of the time{exactly}, and seat 1 wins {second}."
    else:
        yield (
            f"Seat 0 wins {first} of the time, seat 1 wins {second}, and {draw} are draws. With a "
            f"draw as half a win, seat 0 gets {wording.bounded(found.value, bound, True)}{exactly}."
        )


def with_a_choice(found: Equilibrium) -> list[Situation]:
    """Those that games meet, commonest first."""
    return [each for each in found.situations if each.visits and len(each.options) > 1]


def heading(found: Equilibrium) -> str:
    met = with_a_choice(found)
    mixed = sum(len(played(each)) > 1 for each in met)
    return f"Strategy: {counted(len(met), 'situation')} with a choice, {mixed:,} of them mixed"


def strategy_parts(found: Equilibrium, most: int) -> Iterator[str | ReportTable]:
    """The table has a row for each option that is played, in up to `most` situations."""
    met = with_a_choice(found)
    if not met:
        return
    shown, rows = in_order(met[:most]), []
    for each, decision, sees in zip(shown, decision_labels(shown), _views(shown)):
        opening = [str(each.player), clipped(decision), sees]
        times, options = wording.number(each.visits, 3), played(each)
        for label, chance in options[:_MOST_OPTIONS_SHOWN]:
            rows.append([*opening, clipped(label), wording.share(chance), times])
            opening, times = ["", "", ""], ""
        if rest := options[_MOST_OPTIONS_SHOWN:]:
            share = wording.share(sum(chance for _, chance in rest))
            rows.append([*opening, f"{len(rest):,} more", share, ""])
    yield ReportTable(
        ["Seat", "Decision", "Sees", "Option", "Probability", "Times a game"], rows, 4
    )
    yield "An option that is not listed is never played there."
    if len(met) > most:
        yield f"These are the {most} commonest. For all, add --policy OUT.csv to the command."
    elif any(not each.visits and len(each.options) > 1 for each in found.situations):
        yield "For replies to the other side's mistakes, add --policy OUT.csv to the command."


def _views(situations: list[Situation]) -> list[str]:
    """A long view loses what all have in common, and is never cut to look like another."""
    views = [each.sees for each in situations]
    texts = [value_text(each) for each in views]
    if texts != [*map(clipped, texts)] and all(isinstance(each, dict) for each in views):
        same = [key for key in views[0] if all(it.get(key) == views[0][key] for it in views)]
        if len(same) < len(views[0]):
            texts = [value_text({k: v for k, v in it.items() if k not in same}) for it in views]
    cut = [*map(clipped, texts)]
    return cut if len(set(cut)) == len(set(texts)) else texts


def in_order(situations: list[Situation]) -> list[Situation]:
    """By seat, and otherwise as they were."""
    return sorted(situations, key=lambda each: each.player)


def decision_labels(situations: list[Situation]) -> list[str]:
    """The options are named where nothing else tells two situations apart."""
    names = [value_text(each.name) if each.name else str(each.place or "") for each in situations]
    keys = [(each.player, name, value_text(each.sees)) for each, name in zip(situations, names)]
    return [
        f"{name} of {value_text(each.options)}" if keys.count(key) > 1 else name
        for each, name, key in zip(situations, names, keys)
    ]


def played(situation: Situation) -> list[tuple[str, float]]:
    return [pair for pair in zip(_labels(situation), situation.chances) if pair[1]]


def _labels(situation: Situation) -> list[str]:
    texts = [value_text(each) for each in situation.options]
    if len(set(texts)) == len(texts):
        return texts
    return [value_text(each, inside=True) for each in situation.options]


def _figures(situation: Situation) -> list[tuple[float, float | None, float | None]]:
    """Each option's chance, worth and cost."""
    if situation.worth is None:
        return [(chance, None, None) for chance in situation.chances]
    best = situation.worth[situation.chances.index(max(situation.chances))]
    noise = _TIED * max(map(abs, situation.worth))
    return [
        (chance, worth, abs(worth - best) if abs(worth - best) > noise else 0.0)
        for chance, worth in zip(situation.chances, situation.worth)
    ]


def equilibrium_json(found: Equilibrium) -> dict[str, Any]:
    figures = {"goal": found.goal, "value": found.value, "exploitability": found.exploitability}
    return figures | ({"fraction": found.fraction} if found.fraction else {})


def decisions_json(found: Equilibrium) -> list[dict[str, Any]]:
    """For each `choose`, how often each option is played where it is offered beside another."""
    groups: dict[tuple[str, Any], list[Situation]] = defaultdict(list)
    for each in found.situations:
        groups[each.name, each.place].append(each)
    return [_decision_json(situations) for situations in groups.values()]


def _decision_json(situations: list[Situation]) -> dict[str, Any]:
    offers: dict[str, list[tuple[Any, float, float]]] = defaultdict(list)
    for each in situations:
        for option, chance in zip(each.options, each.chances):
            if each.visits and len(each.options) > 1:
                offers[value_text(option, inside=True)].append((option, each.visits, chance))
    options = [
        {
            "option": value_json(rows[0][0]),
            "offered": len(rows),
            "played": sum(visits * p for _, visits, p in rows) / sum(row[1] for row in rows),
        }
        for rows in offers.values()
    ]
    return _about(situations[0]) | {
        "situations": len(situations),
        "options": options,
        "never_played": [each["option"] for each in options if not each["played"]],
    }


def _about(situation: Situation) -> dict[str, Any]:
    return {"decision": situation.name, "place": situation.place and str(situation.place)}


def policy_json(found: Equilibrium, most: int) -> list[dict[str, Any]]:
    return [
        _about(each)
        | {
            "player": each.player,
            "sees": value_json(each.sees),
            "visits": each.visits,
            "options": [
                {"option": value_json(option), "probability": chance, "worth": worth, "cost": cost}
                for option, (chance, worth, cost) in zip(each.options, _figures(each))
            ],
        }
        for each in found.situations[:most]
    ]


def policy_csv(found: Equilibrium) -> bytes:
    """A row for each option of each situation."""
    text = io.StringIO()
    writer = csv.writer(text)
    opening = ["situation", "decision name", "decision place", "deciding seat", "sees"]
    writer.writerow([*opening, "option", "probability", "its worth", "its cost", "times a game"])
    for number, each in enumerate(in_order(found.situations), 1):
        name, place = (part and csv_cell(part) for part in (each.name, str(each.place or "")))
        about = [number, name, place, each.player, csv_cell(each.sees)]
        for option, label, figures in zip(each.options, _labels(each), _figures(each)):
            cells = ("" if n is None else f"{n:.12g}" for n in (*figures, each.visits))
            shown = guarded(label) if isinstance(option, str) else csv_cell(option)
            writer.writerow([*about, shown, *cells])
    return text.getvalue().encode(errors="replace")
