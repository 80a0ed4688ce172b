"""Finds options that good bots never take, always take, or that another option dominates.

A low pick rate only makes an option a suspect, since the bots may have overlooked it. The few
strongest suspects are therefore forced at sampled positions, and compared with their rivals by
rollouts.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from oddsmith.compiler.contract import BotKind
from oddsmith.studies.playtest.budget import BudgetedRunner
from oddsmith.studies.playtest.choices import Usage
from oddsmith.studies.playtest.evidence import Claim, Estimate, Finding, gaussian, mean_of
from oddsmith.studies.playtest.impact import rollout_budget, rollout_payoffs

# An option is never taken if its pick rate is below this, and below a tenth of random play's.
_NEVER_RATE = 0.02
# It is a suspect if its pick rate is below this share of random play's.
_SELDOM_RATIO = 0.9
_FEW_OPTIONS, _MOST_ON_A_MENU, _MOST_DECISIONS = 16, 64, 12
_MOST_TRIED, _POSITIONS, _MOST_RIVALS = 3, 32, 3
_LEAST_LOSS, _NO_GAIN, _ALPHA = 0.01, 0.003, 0.01
# An option that random play picks more often than this usually has just one rival.
_TWO_OPTION_SHARE = 0.35
_MAX_SEPARATE_FINDINGS = 2


@dataclass(frozen=True)
class OptionUsage:
    option: str
    rate: Estimate
    by_chance: float
    offers: int


@dataclass(frozen=True)
class OptionProbe:
    """One position at which an option was tried."""

    picked: int  # The key of the option that the bot took.
    edges: dict[int, Estimate]  # What the tried option gains over each of the others, by key.


def options_of(
    runner: BudgetedRunner,
    usage: Mapping[str, Sequence[Usage]],
    unit: float,
    steps: float,
    rng: np.random.Generator,
    times_fatal: Callable[[Usage], int],
) -> tuple[dict[str, list[OptionUsage]], list[Claim]]:
    """The commonest options of each decision, and the claims about them."""
    decisions = {
        name: _commonest(each, _MOST_ON_A_MENU if len(each) <= _MOST_ON_A_MENU else _FEW_OPTIONS)
        for name, each in list(usage.items())[:_MOST_DECISIONS]
    }
    labels = _labels(runner, [it for each in decisions.values() for it in each])
    menus = [
        each
        for name, each in decisions.items()
        if len(each) == len(usage[name]) and _is_menu([labels[it] for it in each])
    ]
    judged = [it for each in menus for it in each]
    suspects = sorted(filter(_is_seldom, judged), key=lambda it: it.rate.value / it.by_chance)
    fatal = {it: times for it in suspects if (times := times_fatal(it))}
    suspects = [it for it in suspects if it not in fatal]
    # One that is never taken is reported even without rollouts, so the others get them first.
    suspects = sorted(suspects, key=_is_never)[:_MOST_TRIED]
    trials = {it: _probes(runner, it, steps / math.sqrt(len(suspects)), rng) for it in suspects}
    claims = []
    for menu in menus:
        has_unused = any(_is_never(it) or it in fatal for it in menu)
        for it in menu:
            if it in fatal:
                claims.append(_forfeit(it, labels[it], fatal[it]))
            elif _is_never(it):
                rivals = [labels[each] for each in menu if each is not it]
                claims.append(_unused(it, labels[it], rivals, trials.get(it)))
            elif tried := trials.get(it):
                claims += _dominated(it, menu, labels, tried, unit)
            elif _is_always(it) and not (has_unused and it.by_chance > _TWO_OPTION_SHARE):
                claims.append(_always(it, labels[it]))
    taken = {
        name: [OptionUsage(labels[it], it.rate, it.by_chance, it.offers) for it in each]
        for name, each in decisions.items()
    }
    # Bonferroni's correction, as each claim was picked from all the options that were judged.
    return taken, [replace(each, p_value=each.p_value * len(judged)) for each in claims]


def merge_unused(findings: Sequence[Finding]) -> list[Finding]:
    """Merges many never-taken options of one decision into one finding, with the highest rate."""
    unused: dict[str, list[Finding]] = {}
    for each in findings:
        if each.kind == "never_taken":
            unused.setdefault(each.about["decision"], []).append(each)
    kept = []
    for each in findings:
        group = unused[each.about["decision"]] if each.kind == "never_taken" else []
        if len(group) <= _MAX_SEPARATE_FINDINGS:
            kept.append(each)
        elif each is group[0]:
            options = [it.about["option"] for it in group]
            kept.append(replace(each, about=each.about | {"options": options}))
    return kept


def _commonest(options: Sequence[Usage], count: int) -> list[Usage]:
    kept = set(sorted(options, key=lambda each: -each.offers)[:count])
    return [each for each in options if each in kept]


def _is_menu(labels: Sequence[str]) -> bool:
    """Whether each option is meant to have a use. Of a long run of numbers, such as bids, some
    never will.
    """
    return len(labels) <= _FEW_OPTIONS or all(any(map(str.isalpha, each)) for each in labels)


def _is_never(usage: Usage) -> bool:
    return max(usage.by_bot.values()) < min(_NEVER_RATE, usage.by_chance / 10)


def _is_seldom(usage: Usage) -> bool:
    return max(usage.by_bot.values()) < _SELDOM_RATIO * usage.by_chance


def _is_always(usage: Usage) -> bool:
    return min(usage.by_bot.values()) > 1 - _NEVER_RATE


def _about(usage: Usage, label: str) -> dict[str, object]:
    return {
        "decision": usage.decision,
        "option": label,
        "offers": usage.offers,
        "bots": list(usage.by_bot),
        "only_own_bots": all(
            bot.kind in (BotKind.OWN, BotKind.RANDOM) for play in usage.plays for bot in play.lineup
        ),
    }


def _unused(
    usage: Usage, label: str, rivals: Sequence[str], tried: list[OptionProbe] | None
) -> Claim:
    """An option that pays when it is tried is the bots' oversight, and no flaw of the game."""
    about = _about(usage, label)
    about |= {"options": [label], "instead": rivals[0] if len(rivals) == 1 else None}
    finding = Finding("never_taken", usage.rate, about)
    if tried and (edge := _mean([it.edges[it.picked] for it in tried])).p_above(0) < _ALPHA:
        finding = Finding("overlooked_option", usage.rate, about | {"edge": edge}, flaw=False)
    return Claim(finding, usage.rate.p_below(usage.by_chance / 2))


def _forfeit(usage: Usage, label: str, times: int) -> Claim:
    finding = Finding("losing_option", usage.rate, _about(usage, label) | {"times": times}, False)
    return Claim(finding, usage.rate.p_below(usage.by_chance))


def _always(usage: Usage, label: str) -> Claim:
    p_value = usage.rate.p_above((1 + usage.by_chance) / 2)
    return Claim(Finding("always_taken", usage.rate, _about(usage, label)), p_value)


def _dominated(
    usage: Usage,
    menu: Sequence[Usage],
    labels: Mapping[Usage, str],
    tried: Sequence[OptionProbe],
    unit: float,
) -> list[Claim]:
    """The claim that one rival is better on average, and nowhere clearly worse.

    Bots take a useless option by mistake, or once the game is decided. Even at those positions it
    gains nothing over the rival, unlike an option that is sometimes right. The rival is the same at
    every position, since taking the best at each would be selection bias.
    """
    rivals = [it for it in menu if sum(it.key in each.edges for each in tried) > len(tried) / 2]
    claims = []
    for rival in rivals[:_MOST_RIVALS]:
        met = [each for each in tried if rival.key in each.edges]
        edges = [each.edges[rival.key] for each in met]
        taken = [each.edges[rival.key] for each in met if each.picked == usage.key]
        # Where it is taken because the rival is not on offer, it has a use.
        is_covered = len(taken) == sum(each.picked == usage.key for each in tried)
        about = {"rival": labels[rival], "edge": _pooled(edges), "positions": len(edges)}
        p_value = max(_pooled(edges).p_below(0) * _MOST_RIVALS, usage.rate.p_below(usage.by_chance))
        if (
            is_covered
            and _mean(edges).value <= -_LEAST_LOSS * unit
            and _pooled(taken).p_below(_NO_GAIN * unit) < _ALPHA
            and not any(each.p_above(0) < _ALPHA for each in edges)
        ):
            finding = Finding("weak_option", usage.rate, _about(usage, labels[usage]) | about)
            claims.append(Claim(finding, p_value))
    return sorted(claims, key=lambda each: each.p_value)[:1]


def _mean(tried: Sequence[Estimate]) -> Estimate:
    return mean_of(np.array([each.value for each in tried]))


def _pooled(tried: Sequence[Estimate]) -> Estimate:
    """The mean over these fixed positions, whose only noise is that of the rollouts."""
    return gaussian(_mean(tried).value, math.hypot(*(each.error for each in tried)) / len(tried))


def _probes(
    runner: BudgetedRunner, usage: Usage, steps: float, rng: np.random.Generator
) -> list[OptionProbe]:
    """Rolls the option out, mostly at positions where bots took it, as it should be best there."""
    lineup = max((each.lineup for each in usage.plays), key=runner.cost)
    if not (size := rollout_budget(runner, lineup, 1 / usage.by_chance, steps, _POSITIONS)):
        return []
    count, rollouts = size
    taken = 0 if _is_never(usage) else count * 2 // 3
    positions = usage.positions(taken, True, rng) + usage.positions(count - taken, False, rng)
    trials = []
    for position in positions if len(positions) == count else ():
        payoffs = dict(zip(position.options, rollout_payoffs(runner, position, rollouts)))
        own = payoffs.pop(usage.key)
        picked = position.options[position.moves.taken[position.row]]
        trials.append(
            OptionProbe(picked, {key: mean_of(own - each) for key, each in payoffs.items()})
        )
    return trials


def _labels(runner: BudgetedRunner, wanted: Sequence[Usage]) -> dict[Usage, str]:
    """Each option's text. Records hold only a key for it, so some games are replayed."""
    found: dict[Usage, str] = {}
    for number, play in enumerate(wanted[0].plays if wanted else ()):
        here = [each for each in wanted if each.where[0, 0] == number]
        for decision in dict.fromkeys(each.decision for each in here):
            own = {each.key: each for each in here if each.decision == decision}
            lineup = runner.prepare(play.lineup)
            labels = runner.game_runner.option_labels(lineup, play.games, own, decision)
            found |= {each: labels[key] for key, each in own.items()}
    return found
