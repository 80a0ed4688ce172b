"""Each kind of finding in plain words: a headline, and then its evidence."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from types import SimpleNamespace
from typing import Any, NamedTuple

from oddsmith.analyses.playtest.players import match_text
from oddsmith.analyses.playtest.words import (
    amount,
    decision_text,
    gain,
    listed,
    opening,
    percent,
    side_text,
)
from oddsmith.report.wording import counted, number, share
from oddsmith.studies.playtest.comparing import MEASURES
from oddsmith.studies.playtest.evidence import Estimate, Finding

FindingWords = tuple[str, str]

MEASURE_NAMES = {
    "length": "length",
    "first_seat": "wins of seat 0",
    "draws": "draws",
    "unfinished": "games that never finish",
    "comebacks": "comebacks",
    "lead_changes": "lead changes a game",
    "play_left": "play left once decided",
    "no_warning": "ends with no warning",
    "sitting_out": "time sat out",
}


class WordedFinding(NamedTuple):
    finding: Finding
    headline: str
    evidence: str

    @property
    def text(self) -> str:
        return f"{self.headline} {self.evidence}"


def told(finding: Finding, has_payoffs: bool, settings: Sequence[str] = ()) -> WordedFinding:
    about = SimpleNamespace(**finding.about, has_payoffs=has_payoffs, settings=settings)
    return WordedFinding(finding, *_WRITERS[finding.kind](finding.figure, about))


def _seat_advantage(found: Estimate, about: Any) -> FindingWords:
    best, worst = side_text(about.seats), side_text(about.worst_seats)
    players = f" Every seat was played by {about.bot}." if about.bot else ""
    if about.in_doubt:
        players += (
            " Random play shows no such edge, so it comes with skill, or from uneven training: see"
            " if it stays with learned.seed=2."
        )
    if about.measure == "payoff":
        figures = f"Its mean payoff is {amount(found)}, against {amount(about.worst)} for {worst}."
        fair = f"Equal seats would each get {number(about.fair, 3)}."
    else:
        games = "finished games" if about.of_finished else "games"
        figures = f"It wins {percent(found)} of {games}, and {worst} wins {percent(about.worst)}."
        fair = f"Equal seats would each win {share(about.fair)}."
    return f"{opening(best)} has an advantage.", f"{figures} {fair}{players}"


def _unfinished(found: Estimate, about: Any) -> FindingWords:
    return (
        "The game never ends." if found.value == 1 else "Some games never end.",
        f"{percent(found)} of games were still going after {about.max_moves:,} decisions or "
        f"rounds. To watch one, add --replay {about.example}. Give the game a rule that forces an "
        "end, or raise --max-moves if it is meant to be that long.",
    )


def _stalls(found: Estimate, about: Any) -> FindingWords:
    return (
        "With good play the game stalls, and might never end.",
        f"Played by {about.bot}, it takes {amount(found, 'decisions')}, against about "
        f"{number(about.random, 2)} at random. Check that waiting does not pay.",
    )


def _draws(found: Estimate, about: Any) -> FindingWords:
    return "Draws are common.", f"{percent(found)} of games have no winner. A tie-break may help."


def _drags(found: Estimate, about: Any) -> FindingWords:
    return (
        "Some games drag on.",
        f"A typical game takes {counted(about.median, about.unit)}, but {percent(found)} of games "
        f"take more than {about.over:,}.",
    )


def _never_won(found: Estimate, about: Any) -> FindingWords:
    return "The game can hardly be won.", _shared_wins(found, about.bot)


def _never_lost(found: Estimate, about: Any) -> FindingWords:
    return "The game can hardly be lost.", _shared_wins(found, about.bot)


def _shared_wins(found: Estimate, bot: str) -> str:
    subject = f"Played by {bot}, it" if bot else "It"
    return f"{subject} is won {percent(found)} of the time."


def _lasts(found: Estimate, about: Any) -> str:
    return (
        f"Whoever leads after round {about.early} wins {percent(found)} of games. Such a lead "
        f"lasts to round {about.late} in {percent(about.holds)} of games, against "
        f"{percent(about.baseline)} if the rounds were unrelated."
    )


def _runaway_leader(found: Estimate, about: Any) -> FindingWords:
    return (
        "The leader runs away.",
        f"{_lasts(found, about)} With the deal held the same, being ahead adds "
        f"{amount(about.worth_of_leading)} a round to a score.",
    )


def _unequal_deal(found: Estimate, about: Any) -> FindingWords:
    most = about.worth_of_leading.ci95[1]
    part = f"at most {number(most, 2)}" if most > 0 else "none"
    return (
        "The deal decides who pulls ahead.",
        f"{_lasts(found, about)} Leaders score {number(about.extra_gain, 2)} a round more than "
        f"others, but {part} of that comes from being ahead. Look at what is dealt, rolled or "
        "chosen by the end of the first round.",
    )


def _lasting_lead(found: Estimate, about: Any) -> FindingWords:
    return (
        "Early leads last.",
        f"{_lasts(found, about)} Either being ahead helps or the deal is unequal: these games do "
        "not show which.",
    )


def _foregone_conclusion(found: Estimate, about: Any) -> FindingWords:
    return (
        "The result is clear long before the end.",
        f"On average it is 95% certain after round {amount(about.round)}, with "
        f"{amount(about.rounds_left, 'rounds')} still to play: {percent(found)} of the game.",
    )


def _sudden_end(found: Estimate, about: Any) -> FindingWords:
    return (
        "The end comes with no warning.",
        f"In {percent(found)} of games, neither the round nor the standings showed that the end "
        "was near when the last round began.",
    )


def _sitting_out(found: Estimate, about: Any) -> FindingWords:
    return (
        "Eliminated players wait a long time.",
        f"The first player out watches for {amount(about.rounds, 'rounds')}: {percent(found)} of "
        "the game.",
    )


def _use(found: Estimate, about: Any) -> str:
    return (
        f"At {decision_text(about.decision)}, {listed(about.bots)} took it {percent(found)} of the "
        f"{about.offers:,} times it was on offer."
    ) + " Only your own bots were asked, so this may just be their habit." * bool(
        about.only_own_bots
    )


def _never_taken(found: Estimate, about: Any) -> FindingWords:
    if len(about.options) > 1:
        quoted = listed([f'"{each}"' for each in about.options])
        return (
            f"The options {quoted} are almost never taken, and may be useless.",
            f'None is used more than "{about.option}". {_use(found, about)}',
        )
    instead = f' That leaves "{about.instead}" as the only choice.' if about.instead else ""
    headline = f'The option "{about.option}" is almost never taken, and may be useless.'
    return headline, _use(found, about) + instead


def _overlooked_option(found: Estimate, about: Any) -> FindingWords:
    return (
        f'The bots overlook the option "{about.option}".',
        f"{_use(found, about)} When it was forced on them, it beat their other options by "
        f"{gain(about.edge, about.has_payoffs)}, so the fault is the bots' and not the game's.",
    )


def _losing_option(found: Estimate, about: Any) -> FindingWords:
    return (
        f'The option "{about.option}" loses on the spot, so avoiding it is no flaw.',
        f"All {about.times:,} times that random play took it, that player lost with no further "
        f"move. {_use(found, about)}",
    )


def _always_taken(found: Estimate, about: Any) -> FindingWords:
    return f'The option "{about.option}" is almost always taken.', _use(found, about)


def _weak_option(found: Estimate, about: Any) -> FindingWords:
    return (
        f'The option "{about.option}" looks useless.',
        f"{_use(found, about)} Tried in {about.positions} positions, it never clearly beat "
        f'"{about.rival}", and cost {gain(about.edge, about.has_payoffs, -1)} on average.',
    )


def _empty_decision(found: Estimate, about: Any) -> FindingWords:
    return (
        f"{opening(decision_text(about.decision))} makes no difference.",
        f"In {percent(found)} of {about.positions} positions, every option led to the very same "
        "results.",
    )


def _all_luck(found: Estimate, about: Any) -> FindingWords:
    return (
        "No bot does much better than random play.",
        f"The best, {about.bot}, takes {percent(found)} of the wins against it. Either luck "
        "decides the game, or it is a guessing game in which picking at random is good play.",
    )


def _more_thought_wins(found: Estimate, about: Any) -> FindingWords:
    match = match_text(about.bot, about.against, about.more, found, about.level, about.has_payoffs)
    return (
        "More thought still wins more.",
        f"{match} So the game rewards skill, and better players than {about.played} may find "
        "strengths and flaws that this report misses.",
    )


def _stronger_bot(found: Estimate, about: Any) -> FindingWords:
    return (
        f"{about.bot} is the strongest of these bots.",
        f"With the seats rotated, it wins {percent(found)} of games a seat, and {about.next} wins "
        f"{percent(about.next_wins)}.",
    )


def _dominant_strategy(found: Estimate, about: Any) -> FindingWords:
    return (
        f"The strategy {about.bot} is dominant: it beats every other.",
        f"Even against {about.closest[1]} it takes {percent(found)} of the wins.",
    )


def _losing_strategy(found: Estimate, about: Any) -> FindingWords:
    return (
        f"The strategy {about.bot} loses to every other.",
        f"Even {about.closest[0]} takes {percent(found)} of the wins against it.",
    )


def _cycle(found: Estimate, about: Any) -> FindingWords:
    ring = [f"{one} beats {other}" for one, other in pairwise([*about.bots, about.bots[0]])]
    return (
        "The strategies go round like rock, paper, scissors.",
        f"{listed(ring)}. In the closest of these, {about.closest[0]} takes {percent(found)} of "
        f"the wins against {about.closest[1]}.",
    )


def _settings_differ(found: Estimate, about: Any) -> FindingWords:
    show = percent if MEASURES[about.measure].is_share else partial(amount, unit=about.unit)
    return (
        f"The settings differ in {MEASURE_NAMES[about.measure]}.",
        f"From {show(about.low)} with {about.settings[about.lowest]}, to {show(about.high)} with "
        f"{about.settings[about.highest]}.",
    )


_WRITERS: dict[str, Callable[[Estimate, Any], FindingWords]] = {
    "seat_advantage": _seat_advantage,
    "unfinished": _unfinished,
    "stalls": _stalls,
    "draws": _draws,
    "drags": _drags,
    "never_won": _never_won,
    "never_lost": _never_lost,
    "runaway_leader": _runaway_leader,
    "unequal_deal": _unequal_deal,
    "lasting_lead": _lasting_lead,
    "foregone_conclusion": _foregone_conclusion,
    "sudden_end": _sudden_end,
    "sitting_out": _sitting_out,
    "never_taken": _never_taken,
    "overlooked_option": _overlooked_option,
    "losing_option": _losing_option,
    "always_taken": _always_taken,
    "weak_option": _weak_option,
    "empty_decision": _empty_decision,
    "all_luck": _all_luck,
    "more_thought_wins": _more_thought_wins,
    "stronger_bot": _stronger_bot,
    "dominant_strategy": _dominant_strategy,
    "losing_strategy": _losing_strategy,
    "cycle": _cycle,
    "settings_differ": _settings_differ,
}
