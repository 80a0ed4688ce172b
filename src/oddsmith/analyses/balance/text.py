"""A study of balance in sentences and tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from oddsmith.analyses.balance.figures import Figures, figure, interval
from oddsmith.analyses.playtest.words import listed as spoken_list
from oddsmith.engines.metrics.intervals import Z
from oddsmith.notes import Note, listed, warning
from oddsmith.report.blocks import Heading, ReportBlock, ReportTable
from oddsmith.report.wording import counted, number, share
from oddsmith.studies.balance.peers import Verdict, loss_if_banned

MOST_ROWS, _MOST_NAMED, _MOST_SENTENCES = 40, 4, 12
_TOO_UNFINISHED = 0.05


def headline(found: Figures) -> str:
    items, judgement = found.data.items, found.data.first.judgement
    said = [
        f"{_named(names)} {'is' if len(names) == 1 else 'are'} too {verdict}."
        for verdict in (Verdict.STRONG, Verdict.WEAK)
        if (names := [items.names[it] for it in found.order if judgement.verdicts[it] is verdict])
    ]
    fair, unknown = (judgement.verdicts.count(each) for each in (Verdict.FAIR, Verdict.UNKNOWN))
    if not said and fair:
        said = [f"None of the {len(items):,} items stands out from its peers."]
    elif fair:
        said.append(f"{fair:,} of the {len(items):,} items {'is' if fair == 1 else 'are'} fair.")
    if judgement.dominant is not None:
        said.append("The others cannot be judged until it is mended.")
    elif unknown:
        said.append(f"For {counted(unknown, 'item')} there is too little evidence.")
    return " ".join(said)


def _named(names: list[str]) -> str:
    return spoken_list(names) if len(names) <= _MOST_NAMED else f"{len(names):,} items"


def amount(found: Figures, value: float) -> str:
    """A size, in words."""
    if found.is_chance:
        points = f"{100 * abs(value):.{0 if abs(value) >= 0.0295 else 1}f}"
        return f"{points} points of winning chance"
    return f"{number(abs(value), 3)} of {found.goal or 'the payoff'}"


def _effect(found: Figures, value: float) -> str:
    if found.is_chance:
        return f"{'gains' if value > 0 else 'loses'} {amount(found, value)}"
    verb = "raises" if (value > 0) != found.is_minimized else "lowers"
    return f"{verb} {found.goal or 'the payoff'} by {number(abs(value), 3)}"


def _signed(found: Figures, value: float, error: float | None = None) -> str:
    if not np.isfinite(value) or (error is not None and not np.isfinite(error)):
        return "–"
    scale, spread = 100 if found.is_chance else 1, found.data.first.evidence.spread
    digits = 1 if found.is_chance else max(0, 2 - int(np.floor(np.log10(spread or 1))))
    margin = "" if error is None else f" ± {Z * error * scale:.{digits}f}"
    return f"{round(value * scale, digits) + 0.0:+.{digits}f}{margin}"


def findings(found: Figures) -> Iterator[dict[str, Any]]:
    data, judgement = found.data, found.data.first.judgement
    outliers = sorted(
        np.flatnonzero(judgement.is_outlier).tolist(), key=lambda it: -abs(judgement.gaps[it])
    )
    worth, errors = data.first.evidence.worth.values, data.first.evidence.errors
    for item in outliers[:_MOST_SENTENCES]:
        kind, text = f"{judgement.verdicts[item]}_item", _outlier_text(found, item)
        yield _finding(kind, text, [data.items.names[item]], worth[item], errors[item])
    for pair, value, error in data.synergies:
        one, other = names = [data.items.names[each] for each in pair]
        text = f"{one} and {other} are much stronger together: with one, taking the other "
        yield _finding(
            "strong_pair", f"{text}does better by {amount(found, value)}.", names, value, error
        )
    unit = "+".join(data.items.cost_columns)
    for column, (value, error) in (data.prices.rates if data.prices else {}).items():
        step = 10.0 ** min(0, np.floor(np.log10(np.ptp(data.items.columns[column]))))
        more = "One" if step == 1 else number(step)
        size = f"{number(value * step, 2)} ± {number(Z * error * step, 1)}"
        yield _finding(
            "exchange_rate",
            f"{more} more in `{column}` is worth {size} more in `{unit}`.",
            [],
            value,
            error,
        )


def _finding(kind: str, text: str, items: list[str], value: float, error: float) -> dict[str, Any]:
    return {
        "kind": kind,
        "text": text,
        "items": items,
        "value": figure(value),
        "ci95": interval(value, error),
    }


def _outlier_text(found: Figures, item: int) -> str:
    (evidence, judgement, costs), items = found.data.first, found.data.items
    worth, is_strong = evidence.worth.values[item], judgement.gaps[item] > 0
    fault = ("strong", "weak") if costs is None else ("cheap", "dear")
    text = f"{items.names[item]} is too {fault[not is_strong]}. "
    if item == judgement.dominant:
        text += f"Going without it {_effect(found, -loss_if_banned(evidence)[0][item])}"
    else:
        text += f"{'Being dealt' if items.places else 'Taking'} it {_effect(found, worth)}"
        if abs(usual := worth - judgement.gaps[item]) > abs(judgement.gaps[item]) / 4:
            shorter = _effect(found, usual).removesuffix(" points of winning chance")
            text += f", where an ordinary item {shorter}"
    if costs is None or not found.data.prices:
        return f"{text}."
    if np.isfinite(fair := found.fair_costs[item]):
        near = round(fair) if float(costs[item]).is_integer() and fair >= 2.5 else round(fair, 1)
        others = np.delete(costs, item)
        is_beyond = not others.min() <= near <= others.max()
        rough = " That is rough, since no other item has such a cost." * is_beyond
        return (
            f"{text}. It costs {number(costs[item])}, and would be fair at {number(near)}.{rough}"
        )
    if len(tried := [each.cost for each in found.data.prices.tried[item]]) == 1:
        return f"{text}."
    return (
        f"{text}. No cost from {number(min(tried))} to {number(max(tried))} was found to be fair."
    )


def item_table(found: Figures, most: int) -> Iterator[ReportBlock]:
    (evidence, judgement, costs), items = found.data.first, found.data.items
    sign = -1 if found.is_minimized else 1
    banned, banned_errors = loss_if_banned(evidence)

    def percent(value: float) -> str:
        return f"{value:.0%}" if np.isfinite(value) else "–"

    def plain(value: float) -> str:
        return number(value, 3) if np.isfinite(value) else "–"

    columns = {
        "Item": items.names,
        "Verdict": [
            f"{it}{'*' * star}"
            for it, star in zip(judgement.verdicts, judgement.is_situational.tolist())
        ],
        "Worth": [_signed(found, *each) for each in zip(evidence.worth.values, evidence.errors)],
    }
    if costs is not None:
        columns["Cost"] = list(map(plain, costs))
    if found.data.prices:
        columns["Fair cost"] = [plain(round(each, 1)) for each in found.fair_costs]
    if not items.places:
        columns["Taken"] = list(map(percent, evidence.taken.values))
        columns["When"] = list(map(percent, evidence.when.values))
        columns["If banned"] = [
            _signed(found, -value, error) for value, error in zip(banned, banned_errors)
        ]
    held = f"{'Wins' if found.is_chance else found.goal or 'Payoff'} when held"
    columns[held] = list(map(percent if found.is_chance else plain, sign * evidence.held.values))
    order = found.order
    shown = order if len(order) <= most else [*order[: most // 2], *order[-most // 2 :]]
    yield ReportTable(list(columns), [[each[it] for each in columns.values()] for it in shown], 2)
    if len(shown) < len(order):
        yield f"{len(order) - len(shown):,} middling items are left out. --report has them all."
    yield _key(found, held)
    if judgement.is_situational.any():
        yield "* It is a poor move where it is first offered, but a seat cannot do without it."


def _key(found: Figures, held: str) -> str:
    unit = "points of winning chance" if found.is_chance else found.goal or "the payoff"
    gain = f"the {'fall' if found.is_minimized else 'gain'} in {unit}"
    if found.data.items.places:
        return f"Worth is {gain} from starting with it, in place of a random card."
    return (
        f"Worth is {gain} from taking it at a seat's first chance, over the best other "
        "move. Taken is the share of offers, and When is how far through the game. "
        f'"{held}" is only a correlation: a seat that is ahead can afford more.'
    )


def patch_section(found: Figures) -> Iterator[ReportBlock]:
    data = found.data
    if not (data.prices and data.prices.patch):
        return
    yield Heading("The patch")
    changed, rows = list(dict.fromkeys(each.item for each in data.prices.patch)), []
    for item in changed:
        cells = (each for each in data.prices.patch if each.item == item)
        row = [
            data.items.names[item],
            ", ".join(f"{it.column} {number(it.old)} → {number(it.new)}" for it in cells),
        ]
        for each in filter(None, (data.first, data.patched)):
            worth = _signed(found, each.evidence.worth.values[item], each.evidence.errors[item])
            row.append(f"{each.judgement.verdicts[item]}, {worth}")
        rows.append(row)
    yield ReportTable(["Item", "Change", "Before", "After"][: len(rows[0])], rows, 2)
    if not data.patched:
        return
    after = data.patched.judgement
    left = [data.items.names[each] for each in np.flatnonzero(after.is_outlier)]
    how = "In fresh games" + " with the bots trained again" * ("learned" in " ".join(found.bots))
    unknown = after.verdicts.count(Verdict.UNKNOWN)
    doubt = f" For {counted(unknown, 'item')} there was too little evidence." * bool(unknown)
    advice = " One outlier can hide another: balance the patched table too." * bool(left)
    yield f"{how}, {listed(left, 6) if left else 'no item'} stood out.{doubt}{advice}"


def bots_sentence(found: Figures) -> str:
    names, skill = listed([f"`{each}`" for each in dict.fromkeys(found.bots)]), found.data.skill
    if not skill:
        return f"The games were played by {names}."
    if found.is_chance:
        own, usual = share(skill.payoff), f"{skill.at_random:.0%}"
        result = f"win {own} of their games, where random play wins {usual}"
    else:
        sign = -1 if found.is_minimized else 1
        own, usual = (number(sign * each, 3) for each in (skill.payoff, skill.at_random))
        result = f"get {own} ± {number(Z * skill.error, 2)}, where random play gets {usual}"
    company = "Against random players they" if skill.has_rivals else "They"
    return (
        f"The games were played by {names}. {company} {result}. An item that takes more skill than "
        "theirs is worth more than it seems here."
    )


def notes(found: Figures) -> Iterator[Note]:
    data, (evidence, judgement, costs) = found.data, found.data.first
    how = "dealt to the seats" if data.items.places else "offered"
    yield Note(
        "items",
        f"The items are the {len(data.items):,} of `{data.items.source}`, as they are {how}"
        + (
            f", and their cost is `{'+'.join(data.items.cost_columns)}`."
            if costs is not None
            else "."
        ),
        "For others, give --items.",
        flag="--items",
    )
    if data.items.is_order_assumed:
        yield Note("seat_order", "The first item drawn was taken to be seat 0's, and so on.")
    if never := [name for name, n in zip(data.items.names, evidence.worth.counts) if not n]:
        yield Note("never_offered", f"No seat was ever offered a choice of {listed(never, 6)}.")
    elif judgement.dominant is None and judgement.having(Verdict.UNKNOWN).any():
        yield Note(
            "unknown",
            "Some items were too rare or too close to call.",
            "Raise --effort.",
            flag="--effort",
        )
    if set(found.bots) == {"random"} and not data.items.places:
        yield warning(
            "random_bots",
            "the players chose at random, and so made little of any item.",
            "Give --bots.",
        )
    if data.skill and data.skill.payoff - data.skill.at_random < Z * data.skill.error:
        yield warning(
            "weak_bots", "the bots did no better than random play, so the worths may mislead."
        )
    if evidence.unfinished > _TOO_UNFINISHED * evidence.games:
        yield warning(
            "unfinished",
            f"{evidence.unfinished / evidence.games:.0%} of the games never ended.",
        )
    if data.prices and data.prices.failure:
        yield warning(
            "pricing",
            f"some fair costs are missing, as other costs broke the game: {data.prices.failure}",
        )
    if costs is not None and not data.items.table and judgement.is_outlier.any():
        yield Note("no_table", "Other costs can be tried only for the rows of a table().")
    if data.prices and data.prices.patch and not data.patched:
        yield Note(
            "unchecked",
            "The patch has not been played.",
            "To write it and check it, add --patch OUT.csv.",
            flag="--patch",
        )
