"""Claims about pacing and the economy. As in a playtest, each must pass a test, and be large."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from oddsmith.engines.arrays import Flags, Floats
from oddsmith.studies.playtest.evidence import (
    MIN_GAMES,
    Claim,
    Estimate,
    Finding,
    exceeds,
    gaussian,
    mean_of,
    ratio_of,
    share,
    share_of,
    significant,
)
from oddsmith.studies.timeline.builder import evidence_ticks
from oddsmith.studies.timeline.course import Course, Flows
from oddsmith.studies.timeline.ladders import Ladder
from oddsmith.studies.timeline.layout import Layout
from oddsmith.studies.timeline.resources import SINKS, SOURCES

# In the order in which they are told.
KINDS = (
    *("unaccounted", "wall", "inflation", "content_runs_out"),
    *("drifting_apart", "luck_gap", "dominant_source", "unused_sink"),
)
_WALL, _SURPRISE = 2.5, 2.0  # Times the slower neighbour, and times what earlier steps foretell.
_MOSTLY_DONE = 0.8  # Of those who begin a step and do not quit, for its length to be known.
_LAST_PLAYERS = 0.1  # The share who must still play, for the end of a ladder to be judged.
_LEAVING = re.compile(r"(?<![a-z])(quit|churn|lapse|left)", re.IGNORECASE)
_LONG = 0.15  # Of the whole timeline: a stretch that is long enough to matter.
_IDLE_STEPS, _IDLE_PLAYERS = 3, 0.25
_SPENT, _OUTLAYS = 0.5, 3  # Inflation: the share of income spent, and the pile in largest outlays.
_DOMINANT, _UNUSED = 0.8, 0.1
TAIL, _LUCK = 0.1, 2.0  # The share who count as lucky, or unlucky, and a gap between them.
_DRIFT, _APART, _RUNGS_APART = 1.5, 2.0, 3


class _Evidence:
    """The first players of one setting. Those with an empty log are left out."""

    def __init__(self, layout: Layout, course: Course, index: int) -> None:
        self.course, self.index, self.tick = course, index, layout.tick
        has_log = ~np.isnan(course.evidence["end",][0])
        self.of = {key: each[:, has_log] for key, each in course.evidence.items()}
        self.ends = self.of["end",][0]
        self.last = float(self.ends.max(initial=-math.inf))
        self.stays: Flags = self.ends >= min(course.attendance.stays_from, self.last)
        self.start = float(course.times[0]) - self.tick  # An entry tells of the time before it.
        self.horizon = float(np.median(self.ends)) if len(self.ends) else self.start
        self.long = max(_LONG * (self.horizon - self.start), 3 * self.tick)
        times = layout.clock.ticks[evidence_ticks(layout)]
        self.times = times[: max(1, times.searchsorted(self.horizon + layout.tick))]
        named = [each for each in layout.ladders if each.is_named]
        self.ladders = named or layout.ladders
        # What shows how far a player has come, at each of `times`.
        self.amounts = {
            **{f"{name} earned": self.of.get(("total", name, SOURCES)) for name in course.flows},
            **{name: self.of.get(("state", name)) for name in layout.growing},
        }

    def finding(self, kind: str, figure: Estimate, /, **about: object) -> Finding:
        return Finding(kind, figure, {"setting": self.index, **about})

    def playing(self, time: float) -> Flags:
        """Those who have not quit. The others' figures are frozen, and would drag a mean down."""
        found: Flags = self.stays | (self.ends >= time - 1e-9 * self.tick)
        return found

    def top(self, ladder: Ladder) -> int:
        reached = ~np.isnan(self.of["rungs", ladder.field])
        return int(np.flatnonzero(reached.any(axis=1)).max(initial=0))


def findings_of(layout: Layout, courses: Sequence[Course]) -> list[Finding]:
    samples = [_Evidence(layout, each, index) for index, each in enumerate(courses)]
    samples = [each for each in samples if len(each.ends) >= MIN_GAMES]
    claims = [*_drifts(samples)]
    for sample in samples:
        for ladder in sample.ladders:
            top = max(each.top(ladder) for each in samples if _has_same_rules(each, sample))
            claims += _ladder_claims(sample, ladder, top)
        for name, flows in sample.course.flows.items():
            claims += [*_inflation(sample, name, flows), *_reasons(sample, name, flows)]
        claims += _luck(sample)
    found = _strongest([each.finding for each in significant(claims)])
    found += [each for at, course in enumerate(courses) for each in _unaccounted(at, course)]
    return sorted(found, key=lambda each: (KINDS.index(each.kind), each.about["setting"]))


def _has_same_rules(one: _Evidence, other: _Evidence) -> bool:
    """A number that differs may be the level cap itself. A word or a bot is a kind of player."""
    pairs = ((it, other.course.params.get(name)) for name, it in one.course.params.items())
    return all(a == b for a, b in pairs if isinstance(a, int | float))


def _strongest(found: list[Finding]) -> list[Finding]:
    """Luck and drift show in many figures at once, and are told by one."""
    best: dict[object, Finding] = {}
    for at, each in enumerate(found):
        key = {"luck_gap": each.about["setting"], "drifting_apart": 0}.get(each.kind, at)
        rival = best.setdefault((each.kind, key), each)
        if each.about.get("strength", 0) > rival.about.get("strength", 0):
            best[each.kind, key] = each
    return list(best.values())


def _unaccounted(index: int, course: Course) -> Iterator[Finding]:
    """One mismatch is proof, so this needs no test."""
    for name, flows in course.flows.items():
        if (audit := flows.audit).first and not audit.is_only_rounding:
            about = {"setting": index, "resource": name, "mean_gap": audit.total / course.players}
            figure = share(audit.players / course.players, course.players)
            yield Finding("unaccounted", figure, about | audit.first._asdict())


class _Step(NamedTuple):
    taken: Estimate  # At least: whoever never gets there counts until the log's end.
    done: float  # Of those who do not quit.
    fates: dict[str, float | None]


def _step(sample: _Evidence, begun: Floats, finished: Floats) -> _Step | None:
    has_begun = ~np.isnan(begun)
    taken = (np.fmin(finished, sample.ends) - begun)[has_begun].clip(min=0)
    is_done = ~np.isnan(finished[has_begun])
    is_stuck = ~is_done & sample.stays[has_begun]
    stays = is_done | is_stuck
    # Quitting early says nothing of a step's length, but quitting after a long wait does.
    counts = stays | (taken >= (taken[stays].mean() if stays.any() else 0))
    if np.count_nonzero(counts) < MIN_GAMES:
        return None
    fates = {
        "quit": float(np.mean(~stays)),
        "stuck": float(is_stuck.mean()),
        "waited": float(taken[is_stuck].mean()) if is_stuck.any() else None,
    }
    return _Step(mean_of(taken[counts]), float(is_done.sum() / max(stays.sum(), 1)), fates)


def _ladder_claims(sample: _Evidence, ladder: Ladder, top: int) -> Iterator[Claim]:
    reached = sample.of["rungs", ladder.field]
    rungs = range(1, min(top, len(reached) - 1) + 1)
    steps = {at: it for at in rungs if (it := _step(sample, reached[at - 1], reached[at]))}
    own = [each for each in sample.course.milestones.values() if each.field == ladder.field]
    tabled = {each.value: each.step for each in own}

    def shown(rung: int) -> Estimate | None:
        """As the table of milestones has it, which a finding must not contradict."""
        step = tabled.get(ladder.value(rung))
        if step is None or step.mean is None:
            return None
        return Estimate(step.mean, step.ci95 or (step.mean, step.mean))

    def length(rung: int) -> float:
        return max(steps[rung].taken.value if rung in steps else 0.0, sample.tick)

    def foreseen(rung: int) -> float:
        """From the two steps before, as steps usually grow."""
        return length(rung - 1) * max(1.0, length(rung - 1) / length(rung - 2))

    for rung, (taken, done, fates) in steps.items():
        is_next_known = rung + 1 in steps and steps[rung + 1].done >= _MOSTLY_DONE
        if rung > 2 or is_next_known:
            limit = _WALL * max(length(rung - 1), length(rung + 1))
            limit = limit if is_next_known else max(limit, _SURPRISE * foreseen(rung))
            noise = max(
                (steps[at].taken.error for at in (rung - 1, rung + 1) if at in steps), default=0
            )
            excess = gaussian(taken.value, math.hypot(taken.error, _WALL * noise))
            before, after = shown(rung - 1), shown(rung + 1) if is_next_known else None
            step = shown(rung) if done >= 0.5 else None
            finding = sample.finding(
                *("wall", step or taken),
                **{"field": ladder.field, "value": ladder.value(rung), "done": done, **fates},
                is_lower_bound=step is None,
                before=before and before.value,
                after=after and after.value,
            )
            yield Claim(finding, excess.p_above(limit))
    if top in steps and top > 1:
        wait = max(_IDLE_STEPS * length(top), _SURPRISE * foreseen(top + 1), sample.long)
        yield from _top_claims(
            sample, reached[top], wait, field=ladder.field, value=ladder.value(top)
        )


def _top_claims(
    sample: _Evidence, reached: Floats, wait: float, **about: object
) -> Iterator[Claim]:
    """Among the last players, of whom many must have been at the top for `wait`."""
    enough = max(MIN_GAMES, math.ceil(_LAST_PLAYERS * len(reached)))
    until = float(np.sort(np.where(sample.stays, sample.last, sample.ends))[-enough])
    times = reached[sample.playing(until)]
    is_there = times <= until
    time = float(np.median(times[is_there])) if is_there.any() else None
    finding = sample.finding(
        "content_runs_out", share_of(is_there), **about, time=time, until=until
    )
    yield Claim(finding, share_of(until - times >= wait).p_above(_IDLE_PLAYERS))


def _inflation(sample: _Evidence, name: str, flows: Flows) -> Iterator[Claim]:
    resource, last = flows.resource, len(sample.times) - 1
    keys = [("total", name, SOURCES), ("total", name, SINKS), ("state", resource.stock or "")]
    has_sinks = any(each.sinks for each in sample.course.flows.values())
    if not (
        (has_sinks or resource.is_money)
        and resource.is_spendable
        and all(it in sample.of for it in keys)
    ):
        return
    if np.count_nonzero(lasts := sample.playing(sample.times[last])) < MIN_GAMES:
        return
    earned, spent, stock = (np.nan_to_num(sample.of[each][: last + 1, lasts]) for each in keys)
    # It begins where income less spending, from then on, comes to the most.
    surplus = (_SPENT * earned - spent).mean(axis=1)
    onset = int(surplus.argmin())
    income, outgo = earned[last] - earned[onset], spent[last] - spent[onset]
    if sample.times[last] - sample.times[onset] < sample.long or income.sum() <= 0:
        return
    before, after = float(stock[onset].mean()), float(stock[last].mean())
    # A player who is saving up for the next purchase has something to spend it on.
    is_a_pile = after - before > _OUTLAYS * float(sample.of["outlay", name][:, lasts].mean())
    is_a_pile &= after > 1.5 * before and after - before > (income - outgo).mean() / 2
    time, figure = float(sample.times[onset]), ratio_of(outgo, income)
    totals = {
        it: sample.of.get(("total", name, SINKS, it), np.zeros(1)).mean() for it in flows.sinks
    }
    stops = {it: sample.of["last", name, it][0, lasts] for it, total in totals.items() if total > 0}
    late = (time + sample.times[last]) / 2
    ended = [it for it, times in stops.items() if np.mean(times > late) < _UNUSED]
    ended = ended if sum(totals[each] for each in ended) > sum(totals.values()) / 2 else []
    finding = sample.finding(
        *("inflation", figure.clipped(0, math.inf)),
        **{"resource": name, "time": time, "before": before, "after": after, "ended": ended},
        until=float(sample.times[last]),
    )
    claim = Claim(finding, figure.p_below(_SPENT) * len(sample.times), is_a_pile)
    yield claim
    if ended:
        final = np.fmax.reduce([stops[each] for each in ended])
        about = {"resource": name, "ended": ended, "time": float(np.nanmedian(final))}
        finding = sample.finding("content_runs_out", share_of(final <= late), **about)
        yield replace(claim, finding=finding)


def _reasons(sample: _Evidence, name: str, flows: Flows) -> Iterator[Claim]:
    def totals(side: str, reason: str) -> Floats:
        found: Floats = sample.of.get(
            ("total", name, side, reason), np.zeros((1, len(sample.ends)))
        )[0]
        return found

    income = np.sum([totals(SOURCES, each) for each in flows.sources], axis=0)
    in_use = [reason for reason, each in flows.sources.items() if each.mean]
    for reason in in_use if len(in_use) > 1 and income.sum() > 0 else ():
        figure = ratio_of(totals(SOURCES, reason), income).clipped(0, 1)
        about = {"setting": sample.index, "resource": name, "reason": reason}
        yield exceeds("dominant_source", figure, _DOMINANT, **about)
    for reason in flows.sinks:
        figure = share_of(totals(SINKS, reason) != 0)
        finding = sample.finding("unused_sink", figure, resource=name, reason=reason)
        yield Claim(finding, figure.p_below(_UNUSED))


def _luck(sample: _Evidence) -> Iterator[Claim]:
    """The lucky tenth are ahead of the unlucky tenth by a factor, in time or in an amount."""
    for ladder in sample.ladders:
        for rung, times in enumerate(sample.of["rungs", ladder.field][1:-1], 1):
            yield from _luck_in_time(sample, times, field=ladder.field, value=ladder.value(rung))
    for key, times in sample.of.items():
        # A rare one is meant to be luck, and quitting is no goal.
        if key[0] == "milestone" and np.isnan(times).mean() < 0.5 and not _LEAVING.search(key[1]):
            yield from _luck_in_time(sample, times[0], milestone=key[1])
    last = len(sample.times) - 1
    lasts = sample.playing(sample.times[last])
    for name, amounts in sample.amounts.items():
        own = amounts[last][lasts] if amounts is not None else np.empty(0)
        if len(own := own[~np.isnan(own)]) >= MIN_GAMES and own.min() >= 0:
            unlucky, lucky = np.quantile(own, [TAIL, 1 - TAIL], method="inverted_cdf").tolist()
            figure = share_of(own > _LUCK * _cautious_tail(own))
            about = {"amount": name, "time": float(sample.times[last]), "unlucky": unlucky}
            strength = min(lucky / unlucky if unlucky else math.inf, 10.0)
            finding = sample.finding("luck_gap", figure, **about, lucky=lucky, strength=strength)
            yield Claim(finding, figure.p_above(TAIL), matters=lucky - unlucky > 3)


def _luck_in_time(sample: _Evidence, times: Floats, **about: object) -> Iterator[Claim]:
    counts = sample.stays | ~np.isnan(times)  # Whoever quits first was not unlucky.
    times, ends = times[counts], sample.ends[counts]
    taken = np.nan_to_num(times - sample.start, nan=math.inf)
    if len(taken) < MIN_GAMES or not math.isfinite(quick := _cautious_tail(taken)):
        return
    slow = max(_LUCK * quick, quick + sample.long)
    figure = share_of(np.fmin(times, ends) - sample.start > slow)
    lucky, unlucky = np.quantile(taken, [TAIL, 1 - TAIL], method="inverted_cdf").tolist()
    finding = sample.finding(
        *("luck_gap", figure),
        **about,
        lucky=lucky + sample.start,
        unlucky=unlucky + sample.start if math.isfinite(unlucky) else None,
        strength=10 + (min(unlucky, sample.horizon - sample.start) - lucky) / sample.long,
    )
    yield Claim(finding, figure.p_above(TAIL))


def _cautious_tail(values: Floats) -> float:
    """An upper confidence limit for the value below which a tenth lie."""
    rank = TAIL * len(values) + 3 * math.sqrt(TAIL * (1 - TAIL) * len(values))
    return float(np.sort(values)[math.ceil(rank)])


def _drifts(samples: Sequence[_Evidence]) -> Iterator[Claim]:
    """For two settings that differ in one thing, the gap at the end against one early on."""
    for ahead, behind in permutations(samples, 2):
        one, other = ahead.course.params, behind.course.params
        late = min(len(ahead.times), len(behind.times)) - 1
        if late < 3 or sum(one.get(name) != other.get(name) for name in one | other) != 1:
            continue
        ticks = [max(late // 4, 1), late]
        levels = {it.field: it for it in ahead.ladders}
        for name in [*levels, *ahead.amounts]:
            pair = [
                each.of.get(("state", name)) if name in levels else each.amounts.get(name)
                for each in (ahead, behind)
            ]
            known = [
                it[ticks][:, ~np.isnan(it[ticks]).any(axis=0) & own.playing(own.times[late])]
                for it, own in zip(pair, (ahead, behind))
                if it is not None
            ]
            if len(known) == 2 and min(each.shape[1] for each in known) >= MIN_GAMES:
                about = {"other": behind.index, "times": ahead.times[ticks].tolist()}
                for figure, limit, matters, more in _widening(*known, ladder=levels.get(name)):
                    finding = ahead.finding("drifting_apart", figure, amount=name, **about, **more)
                    yield Claim(finding, figure.p_above(limit), matters)


def _widening(
    ahead: Floats, behind: Floats, *, ladder: Ladder | None
) -> Iterator[tuple[Estimate, float, bool, dict[str, object]]]:
    """How many times wider a gap grows. It is a difference for levels, and otherwise a ratio."""
    first, second = ahead.mean(axis=1), behind.mean(axis=1)
    if ladder:
        gaps = first - second
        early = max(float(gaps[0]), 1.0)
        growth = float(gaps[1]) / early
        errors = (mean_of(each[1] - growth * each[0]).error / early for each in (ahead, behind))
        matters = gaps[1] >= _RUNGS_APART * ladder.stride and first[1] >= _DRIFT * second[1]
    elif min(*first, *second) > 0:
        gaps = first / second
        growth = float(gaps[1] / gaps[0])
        rises = [ratio_of(each[1], each[0]) for each in (ahead, behind)]
        errors = (growth * each.error / each.value for each in rises)
        matters = gaps[1] >= _APART
    else:
        return
    about = {"gaps": gaps.tolist(), "is_ratio": not ladder, "strength": growth + 100 * bool(ladder)}
    yield gaussian(growth, math.hypot(*errors)), _DRIFT, bool(matters), about
