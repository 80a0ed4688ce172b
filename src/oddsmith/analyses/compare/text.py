"""A comparison in sentences and tables."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from oddsmith.analyses.compare.study import Compared
from oddsmith.analyses.playtest.findings import MEASURE_NAMES, told
from oddsmith.engines.metrics.intervals import Interval
from oddsmith.notes import Note, listed
from oddsmith.report import wording
from oddsmith.report.blocks import Heading, ReportBlock, ReportTable
from oddsmith.report.wording import counted
from oddsmith.studies.compare.findings import FindingChange
from oddsmith.studies.compare.gaps import Gap
from oddsmith.studies.compare.items import ItemChange

MOST_ROWS = 16
_FEW_INDICES, _MOST_SENTENCES = 6, 3
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_PLACE = re.compile(r"\S+\.py:\d+")
_FATES = {"came": "New", "went": "Gone", "stayed": "In both"}


@dataclass(frozen=True)
class Row:
    """A figure, a playtest's measure or an item, as a table or a chart shows it."""

    name: str
    old: float
    new: float
    ci95: Interval | None
    is_chance: bool
    is_clear: bool
    is_exact: bool = False

    @property
    def size(self) -> float:
        return self.new - self.old

    def shown(self, value: float, sign: str = "", at_most: float = math.inf) -> str:
        """To the second digit of the margin, or else to the fourth of the gap."""
        scale = 100 if self.is_chance else 1
        margin = scale * (self.ci95[1] - self.ci95[0]) / 2 if self.ci95 else 0.0
        if self.is_exact or not 1e-9 < margin < 1e12 or abs(value) >= 1e12:
            return "+" * bool(sign and value > 0) + wording.number(
                scale * value, 6 if self.is_exact else 4
            )
        decimals = min(_decimals(margin, 2), _decimals(scale * self.size, 4), at_most)
        return f"{scale * value:{sign if value else ''}z,.{decimals}f}"

    @property
    def levels(self) -> tuple[str, str]:
        unit = "%" * self.is_chance
        # The gap may be known far better than either, so they get only the digits that show it.
        scale = 100 if self.is_chance else 1
        most = _decimals(scale * (max(abs(self.old), abs(self.new)) or 1), 4)
        most = max(most, _decimals(scale * self.size, 2) if self.is_clear else 0)
        return self.shown(self.old, "", most) + unit, self.shown(self.new, "", most) + unit

    @property
    def unit(self) -> str:
        return " points" * self.is_chance

    @property
    def change(self) -> str:
        return self.shown(self.size if self.is_clear or not self.is_exact else 0, "+") + self.unit

    @property
    def interval(self) -> str:
        return " to ".join(self.shown(it, "+") for it in self.ci95) if self.ci95 else "unknown"

    @property
    def could_hide(self) -> str:
        if not self.ci95:
            return "too few trials"
        return "±" + self.shown(max(map(abs, self.ci95))) + self.unit


def _decimals(value: float, digits: int) -> float:
    return max(0, digits - 1 - math.floor(math.log10(abs(value)))) if value else math.inf


def label(gap: Gap) -> str:
    figure = gap.figure
    part = figure.name.removeprefix(figure.metric)[1:-1]
    if figure.metric in ("winner", "winners") and figure.part == "outcome":
        known = {"draw": "draws", "nobody": "nobody wins"}
        return f"wins of seat {part}" if part.isdecimal() else known.get(part, figure.name)
    return f"{figure.metric} at {figure.when}" if figure.when else figure.name


def row_of(gap: Gap) -> Row:
    figure = gap.figure
    levels, is_exact = (figure.old.value, figure.new.value), figure.old.pulls is None
    return Row(label(gap), *levels, gap.ci95, figure.is_chance, gap.is_clear, is_exact)


def by_metric(gaps: Sequence[Gap]) -> dict[str, list[Gap]]:
    found: dict[str, list[Gap]] = {}
    for each in gaps:
        found.setdefault(each.figure.metric, []).append(each)
    return found


def largest_first(gaps: Sequence[Gap]) -> list[Gap]:
    """Two seats' changes are equal but for rounding, and keep their order."""
    return sorted(gaps, key=lambda it: (not it.is_clear, -round(it.effect, 9) * it.is_clear))


def leading(gaps: Sequence[Gap]) -> Gap:
    """The figure that stands for a metric: its mean, or else the one that changed most."""
    means = (each for each in gaps if each.figure.name == each.figure.metric)
    return next(means, None) or largest_first(sorted(gaps, key=_is_incidental))[0]


def _is_incidental(gap: Gap) -> bool:
    return gap.figure.part in ("sd", "applies", "length")


def worth_showing(gaps: Sequence[Gap]) -> list[Gap]:
    """Of a long series, only the index that changed most. A spread only if its mean held still."""
    shown = []
    for own in by_metric(gaps).values():
        indices = largest_first([each for each in own if each.figure.part == "index"])
        kept = indices if len(indices) <= _FEW_INDICES else indices[: indices[0].is_clear]
        has_moved = any(it.is_clear and it.figure.part == "mean" for it in own)
        for each in own:
            is_dull = each.figure.part == "sd" and (has_moved or not each.is_clear)
            if not is_dull and (each.figure.part != "index" or any(each is it for it in kept)):
                shown.append(each)
    return largest_first(shown)


def rows_of(found: Compared) -> list[Row]:
    rows = list(map(row_of, worth_showing(found.gaps)))
    for each in found.measures:
        name = MEASURE_NAMES[each.name] + f" in {each.unit}s" * bool(each.unit)
        levels = each.old.value, each.new.value
        rows.append(Row(name, *levels, each.gap.ci95, each.is_share, each.is_clear))
    return sorted(rows, key=lambda each: not each.is_clear)


def item_rows(found: Compared) -> list[Row]:
    return [
        Row(it.name, it.old, it.new, it.gap.ci95, found.is_worth_a_chance, it.is_clear)
        for it in found.items or ()
        if it.gap and it.old is not None and it.new is not None
    ]


def sentence(row: Row) -> str:
    old, new = row.levels
    interval = "" if row.is_exact else f" (95% interval: {row.interval})"
    verb = "rose" if row.size > 0 else "fell"
    return f"{row.name} {verb} from {old} to {new}: {row.change}{interval}."


def headline(found: Compared) -> str:
    if changed := [each for each in rows_of(found) if each.is_clear]:
        return sentence(changed[0])
    if not found.gaps:
        return "The two versions have no metric in common, so there is nothing to compare."
    findings = [each for each in found.findings or () if each.fate in ("came", "went")]
    if findings or any(each.is_clear for each in found.items or ()):
        return "No metric changed by more than noise."
    if not found.trials:
        return "Nothing changed: both versions have the same exact figures."
    if all(each.is_identical for each in found.gaps):
        trials = counted(found.trials, "trial")
        return f"Nothing changed: both versions gave the same results in {trials}."
    return "Nothing changed by more than noise."


def saving(found: Compared) -> tuple[Gap, float] | None:
    """For the largest change, or else for a middling figure."""
    known = [(it, it.saving) for it in worth_showing(found.gaps) if it.saving is not None]
    if not known or known[0][0].is_clear:
        return next(iter(known), None)
    middle = median(times for _, times in known)
    return min(known, key=lambda each: abs(each[1] - middle))


def pairing_sentence(found: Compared) -> str:
    if not found.trials or not (best := saving(found)):
        return ""
    name, times = label(best[0]), best[1]
    if times < 1.25:  # The ratio itself is only known to about a fifth.
        return f"Pairing saved little on {name}: two separate runs would do about as well."
    needed = float(f"{found.trials * times:.2g}")
    return (
        f"Pairing needed {float(f'{times:.2g}'):,g} times fewer trials: to know the gap in {name} "
        f"as well, two separate runs would take {needed:,.0f} each."
    )


def only_in_one(found: Compared) -> dict[str, dict[str, list[str]]]:
    compared = {each.figure.metric for each in found.gaps}
    metrics = [[it for it in each.metrics if it not in compared] for each in found.measured]
    params = [list(each.params) for each in found.outlines]
    return {
        side: {
            "metrics": [it for it in metrics[at] if it not in metrics[1 - at]],
            "params": [it for it in params[at] if it not in params[1 - at]],
        }
        for at, side in enumerate(("old", "new"))
    }


def changed_params(found: Compared) -> dict[str, tuple[Any, Any]]:
    """Each load has classes and functions of its own, so values are told apart by their text."""

    def text(value: Any) -> str:
        return _ADDRESS.sub("", wording.source_text(value))

    old, new = (each.params for each in found.outlines)
    return {k: (old[k], new[k]) for k in new if k in old and text(old[k]) != text(new[k])}


def differences(found: Compared) -> Iterator[str]:
    for name, values in changed_params(found).items():
        old, new = (wording.call_text("", {name: it})[len(name) + 2 : -1] for it in values)
        yield f"The parameter {name} " + (
            f"went from {old} to {new}." if old != new else "differs."
        )
    for side, own in only_in_one(found).items():
        for kind, noun in (("params", "parameter"), ("metrics", "metric")):
            if names := own[kind]:
                nouns = noun + "s" * (len(names) > 1)
                yield f"Only the {side} version has the {nouns} {listed(names)}."


def finding_text(change: FindingChange) -> str:
    words = told(change.finding, change.has_payoffs)
    if change.fate == "borderline":
        return f"Only in the {change.side} version, but by no more than noise: {words.headline}"
    return f"{_FATES[change.fate]}: {words.headline if change.fate == 'stayed' else words.text}"


def notes(found: Compared) -> list[Note]:
    old, new = (
        [version.own_note(it) for it in each.notes]
        for version, each in zip(found.versions, found.measured)
    )
    # A note that differs only in the file or the line that it names is said once.
    in_old, in_new = ({_PLACE.sub("", it) for it in each} for each in (old, new))
    shared = [it for it in new if _PLACE.sub("", it) in in_old]
    own = [
        it.qualified("In the old version.").replace_fields(place=None)
        for it in old
        if _PLACE.sub("", it) not in in_new
    ]
    own += [it.qualified("In the new version.") for it in new if it not in shared]
    compared, (before, after) = by_metric(found.gaps), (each.metrics for each in found.measured)
    clocks = {getattr(getattr(it, "axis", None), "name", None) for it in after.values()}
    unlike = [k for k in after if k in before and k not in compared]
    if unlike := [each for each in unlike if each.rpartition(".")[2] not in clocks]:
        fact = f"{listed(unlike)} cannot be compared: its kind changed, or it has no finite mean."
        own.append(Note("not_compared", fact, metrics=unlike))
    return list(dict.fromkeys([*found.notes, *shared, *own]))


def sections(found: Compared, most_rows: int) -> Iterator[ReportBlock]:
    rows, is_exact = rows_of(found), not found.trials
    if changed := [each for each in rows if each.is_clear]:
        yield Heading("What changed, largest first")
        cells = [[it.name, *it.levels, it.change, it.interval] for it in changed]
        header = ["Figure", "Old", "New", "Change", "95% interval"]
        yield from _table(header[: 5 - is_exact], cells, most_rows)
    if (steady := [each for each in rows if not each.is_clear]) and is_exact:
        yield Heading("What did not change")
        yield from _table(["Figure", "Both"], [[it.name, it.levels[1]] for it in steady], most_rows)
    elif steady:
        yield Heading("What did not change by more than noise")
        cells = [[it.name, *it.levels, it.could_hide] for it in steady]
        yield from _table(["Figure", "Old", "New", "Could hide"], cells, most_rows)
    if found.findings is not None:
        yield Heading("Playtest findings")
        if not any(each.fate in ("came", "went") for each in found.findings):
            yield "None came or went."
        order = ("came", "went", "borderline", "stayed")
        yield from map(finding_text, sorted(found.findings, key=lambda it: order.index(it.fate)))
    if found.items is not None:
        yield from _item_section(found, found.items, most_rows)


def _item_section(
    found: Compared, items: list[ItemChange], most_rows: int
) -> Iterator[ReportBlock]:
    yield Heading("Items' worths")
    rows, verdicts = item_rows(found), {each.name: each.verdicts for each in items}
    moved = [each for each in rows if each.is_clear]
    yield from (f"The worth of {sentence(each)}" for each in moved[:_MOST_SENTENCES])
    if not moved:
        yield "No item's worth moved by more than noise."
    cells = [
        [
            it.name,
            " → ".join(map(str, dict.fromkeys(verdicts[it.name]))),
            *it.levels,
            it.change,
            it.interval,
            "moved" * it.is_clear,
        ]
        for it in sorted(rows, key=lambda it: (not it.is_clear, len(set(verdicts[it.name])) < 2))
    ]
    if cells:
        header = ["Item", "Verdict", "Old", "New", "Change", "95% interval", ""]
        yield from _table(header, cells, most_rows, 2)
    for at, side in enumerate(("new", "old")):
        if names := [each.name for each in items if each.verdicts[at] is None]:
            yield f"Only the {side} version has {listed(names)}."


def _table(
    header: list[str], cells: list[list[str]], most_rows: int, text_columns: int = 1
) -> Iterator[ReportBlock]:
    yield ReportTable(header, [each[: len(header)] for each in cells[:most_rows]], text_columns)
    if (more := len(cells) - most_rows) > 0:
        yield f"And {more:,} more, which the report and the JSON have."
