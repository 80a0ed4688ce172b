"""What a playtest measured, as sentences and tables that a terminal and a page both show."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from oddsmith.analyses.playtest.findings import MEASURE_NAMES
from oddsmith.analyses.playtest.players import players_text, strength_text
from oddsmith.analyses.playtest.words import (
    amount,
    figure,
    gain,
    in_order,
    listed,
    opening,
    percent,
    side_text,
)
from oddsmith.compiler.contract import BotKind
from oddsmith.engines.metrics.results import Metric
from oddsmith.report.blocks import ReportTable
from oddsmith.report.wording import bots_text, counted, number, outcome, share
from oddsmith.studies.playtest.comparing import MEASURES
from oddsmith.studies.playtest.data import PlaytestData, Stage
from oddsmith.studies.playtest.evidence import Estimate

_MOST_ROUNDS, _MOST_DECISIONS, _MOST_ENDINGS, _MOST_COLUMNS = 6, 8, 3, 5


@dataclass
class Section:
    title: str
    parts: list[str | ReportTable] = field(default_factory=list)


def sections_of(found: PlaytestData) -> list[Section]:
    """Those that the game has something for."""
    writers = (_strategies, _seats, _length, _leads, _thinking, _skill, _bots, _options)
    return [section for write in writers if (section := write(found)).parts]


def sections_after(stage: Stage | None, found: PlaytestData) -> list[Section]:
    """Those that a stage completes. With None, `found` is the first look."""
    if stage is None:
        title = f"First look: who wins in {counted(found.outcomes.games, 'game')} of random play"
        return [Section(title, _seats(found).parts)]
    writers = {
        Stage.SEATS: [_seats],
        Stage.LEADS: [_length, _leads],
        Stage.STRATEGIES: [_strategies],
        Stage.DECISIONS: [_thinking, _options],
        Stage.SKILL: [_skill, _bots],
    }
    return [section for write in writers[stage] if (section := write(found)).parts]


def seats_line(found: PlaytestData) -> str:
    bots = bots_text([bot.name for bot in found.lineup]) if found.chooses else ""
    games, outcomes = f"in {counted(found.outcomes.games, 'game')}{bots}", found.outcomes
    if found.contest.is_shared and outcomes.payoffs:
        return f"{games}, the mean payoff is {amount(outcomes.payoffs[0])}."
    return f"{games}, the seats win {listed(list(map(percent, outcomes.wins)))}."


def comparison(names: Sequence[str], tests: Sequence[PlaytestData]) -> ReportTable:
    """A few settings each get a column, and many a row."""
    lines = {"Setting": list(names)}
    bots = [", ".join(dict.fromkeys(bot.name for bot in each.lineup)) for each in tests]
    if len(set(bots)) > 1:
        lines["Bots"] = bots
    if len(set(fired := [_endings_fired(each) for each in tests])) > 1:
        lines["Ended by"] = fired
    text_columns = len(lines)
    for name, measure in MEASURES.items():
        figures = [measure.read(each) for each in tests]
        if any(each and each.value for each in figures):
            cells = [_brief(each, measure.is_share) if each else "" for each in figures]
            if name == "length":
                units = [each.outcomes.length and each.outcomes.length.unit for each in tests]
                cells = [cell and f"{cell} {unit}s" for cell, unit in zip(cells, units)]
            lines[opening(MEASURE_NAMES[name])] = cells
    if len(names) <= _MOST_COLUMNS:
        header, *rows = ([title, *cells] for title, cells in lines.items())
        return ReportTable(header, rows)
    return ReportTable(list(lines), [list(row) for row in zip(*lines.values())], text_columns)


def _endings_fired(found: PlaytestData) -> str:
    ending = found.metrics.get("ending")
    if not isinstance(ending, Metric) or ending.kind != "category":
        return ""
    commonest = sorted(ending.distribution, key=lambda pair: -pair[1])[:_MOST_ENDINGS]
    return ", ".join(outcome(name) + f" {share(part)}" * (part < 1) for name, part in commonest)


def _seats(found: PlaytestData) -> Section:
    outcomes, contest = found.outcomes, found.contest
    section = Section("Who wins")
    columns = {"Seat": [str(seat) for seat in range(len(outcomes.wins))]}
    if found.chooses:
        columns["Bot"] = [bot.name for bot in found.lineup]
    text_columns = len(columns)
    if not (contest.is_shared and contest.has_payoffs):
        columns["Wins"] = list(map(percent, outcomes.wins))
    if outcomes.payoffs:
        columns["Mean payoff"] = list(map(amount, outcomes.payoffs))
    if found.like_for_like:
        columns[f"Wins if all are {found.sole_bot}"] = list(map(percent, found.like_for_like.wins))
    rows = [list(row) for row in zip(*columns.values())]
    section.parts.append(ReportTable(list(columns), rows, text_columns))
    if contest.is_shared and contest.seats > 1:
        section.parts.append("The game is co-operative: all seats shared every result.")
    elif len(contest.sides) < contest.seats:
        sides = listed([side_text(side) for side in contest.sides])
        section.parts.append(f"The sides are {sides}.")
    rates = {"Draws": outcomes.draws, "Never finished": outcomes.unfinished}
    section.parts.append(
        " ".join(
            f"{name}: {percent(rate) if rate.value else 'none'}."
            for name, rate in rates.items()
            if rate
        )
    )
    if _may_be_the_training(found):
        section.parts.append(
            "A learned bot can play one seat better than another, so a gap of a few points may be "
            "the bot's and not the game's. Trust one that stays with learned.seed=2."
        )
    if found.rotation:
        wins = listed([f"{bot} wins {percent(each)}" for bot, each in found.rotation.wins.items()])
        section.parts.append(f"With the seats rotated, {wins} of games a seat.")
    return section


def _may_be_the_training(found: PlaytestData) -> bool:
    """Whether `learned` has every seat, and the seats differ by more than noise."""
    if found.contest.is_shared or any(bot.kind is not BotKind.LEARNED for bot in found.lineup):
        return False
    columns = (found.outcomes.wins, found.outcomes.payoffs or found.outcomes.wins)
    return found.chooses and any(
        max(each.ci95[0] for each in column) > min(each.ci95[1] for each in column)
        for column in columns
    )


def _length(found: PlaytestData) -> Section:
    section = Section("Length")
    if not (length := found.outcomes.length):
        return section
    low, high = length.percentiles[5], length.percentiles[95]
    if not length.mean.error:
        section.parts.append(f"Every finished game took {counted(low, length.unit)}.")
        return section
    usual = f"{low:,} to {high:,}" if low < high else f"{low:,}"
    section.parts.append(
        f"A finished game takes {amount(length.mean, length.unit + 's')} on average. Nine in ten "
        f"take {usual}, and the longest took {length.longest:,}."
    )
    if foresight := found.dynamics.foresight:
        unwarned = foresight.unwarned
        section.parts.append(
            f"After round {foresight.halfway}, a forecast of the length from the standings is out "
            f"by {amount(foresight.miss, 'rounds')} on average. "
            + (
                f"The end comes with no warning in {percent(unwarned)} of games."
                if unwarned.value
                else "The end always comes with some warning."
            )
        )
    return section


def _leads(found: PlaytestData) -> Section:
    dynamics, section = found.dynamics, Section("The lead")
    if leads := dynamics.leads:
        if rounds := list(leads.by_round):
            shown = rounds[:: -(-len(rounds) // _MOST_ROUNDS)]
            chances = [f"{leads.by_round[each].value:.0%}" for each in shown]
            section.parts.append(
                ReportTable(["After round", *map(str, shown)], [["The leader wins", *chances]])
            )
        text = f"The lead changes hands {amount(leads.changes, 'times')} a game."
        if leads.comebacks:
            text += f" {percent(leads.comebacks)} of winners were behind at halfway"
            text += f", and {percent(leads.from_last)} were last." if leads.from_last else "."
        section.parts.append(text)
    if momentum := dynamics.momentum:
        section.parts.append(
            f"A lead after round {momentum.early} lasts to round {momentum.late} in "
            f"{percent(momentum.holds)} of games. If the rounds were unrelated, it "
            f"would last in {percent(momentum.baseline)}."
        )
    if decided := dynamics.decided:
        section.parts.append(
            f"On average the result is 95% certain after round {amount(decided.round)}, when "
            f"{percent(decided.share_left)} of the game is left."
            if decided.share_left.value
            else "The standings never make the result 95% certain before the last round."
        )
    if waiting := dynamics.waiting:
        section.parts.append(
            f"The first player out sits out {amount(waiting.rounds, 'rounds')}: "
            f"{percent(waiting.share)} of the game."
        )
    if section.parts:
        players = (
            f", with {found.sole_bot} in every seat" if found.sole_bot and found.chooses else ""
        )
        section.parts.append(f"These figures follow {counted(found.detailed, 'game')}{players}.")
    return section


def _thinking(found: PlaytestData) -> Section:
    section = Section("Thinking")
    if not (loads := found.loads):
        return section
    load, impacts = loads.load, found.impacts
    a_round = f", or {_brief(load.a_round)} a round" if load.a_round else ""
    text = f"Between them the players make {_brief(load.a_game)} decisions a game{a_round}, with "
    text += f"{_brief(load.options)} options each."
    if loads.forced:
        text += f" That leaves out the {share(loads.forced)} that had only one option."
    section.parts.append(text)
    if impacts:
        has_payoffs = found.contest.has_payoffs
        large = gain(Estimate(impacts.large, (impacts.large, impacts.large)), has_payoffs)
        untried = [name for name in loads.by_name if name not in impacts.by_name]
        tried = listed([f'"{name}"' if name else "unnamed" for name in impacts.by_name])
        section.parts.append(
            f"About {percent(impacts.overall.matter)} of {f'the {tried} ' * bool(untried)}"
            f"decisions matter: the best option clearly beats the worst by {large} or more, "
            "given how any hidden cards and dice lie. The average gap is "
            f"{gain(impacts.overall.gap, has_payoffs)}."
        )
        if untried:
            part = sum(loads.by_name[name].a_game.value for name in untried) / load.a_game.value
            section.parts.append(
                f"The other kinds, {share(part)} of all decisions, were not tried out. A higher "
                "--effort tries more kinds."
            )
    if len(loads.by_name) > 1:
        rows = []
        for name, each in list(loads.by_name.items())[:_MOST_DECISIONS]:
            impact = impacts.by_name.get(name) if impacts else None
            matter = [percent(impact.matter) if impact else "not tried"] * bool(impacts)
            rows.append([name or "(unnamed)", _brief(each.a_game), _brief(each.options), *matter])
        header = ["Decision", "Times a game", "Options", "Share that matter"]
        section.parts.append(ReportTable(header[: len(rows[0])], rows))
        if len(loads.by_name) > len(rows):
            section.parts.append(f"These are the {len(rows)} commonest of {len(loads.by_name)}.")
    return section


def _skill(found: PlaytestData) -> Section:
    section = Section("Skill against luck")
    if len(found.skill) < 1 + found.contest.is_shared:
        return section
    if found.contest.is_shared:
        title, show = ("Mean payoff", amount) if found.contest.has_payoffs else ("Wins", percent)
        rows = [[each.bot, show(each.score), f"{each.games:,}"] for each in found.skill]
        section.parts.append(ReportTable(["Bot in every seat", title, "Games"], rows))
        return section
    rows = [
        [each.bot, str(each.against), percent(each.score), f"{each.games:,}"]
        for each in found.skill
    ]
    section.parts.append(ReportTable(["Bot", "Against", "Share of the wins", "Games"], rows, 2))
    section.parts.append("Seats are rotated. In a game of pure luck, every share would be 50%.")
    return section


def _bots(found: PlaytestData) -> Section:
    parts: list[str | ReportTable] = [*filter(None, (players_text(found), strength_text(found)))]
    return Section("The bots", parts)


def _options(found: PlaytestData) -> Section:
    section = Section("Options")
    rows = [
        [
            (name or "(unnamed)") * (not at),
            each.option,
            percent(each.rate),
            f"{each.by_chance:.0%}",
            f"{each.offers:,}",
        ]
        for name, options in found.options.items()
        for at, each in enumerate(in_order(options))
    ]
    if rows:
        section.parts.append(
            f"How often each was taken when on offer, by {listed(found.good_bots)}."
        )
        section.parts.append(
            ReportTable(["Decision", "Option", "Taken", "At random", "Offers"], rows, 2)
        )
        if found.unlisted_options:
            rest = counted(found.unlisted_options, "rarer option")
            section.parts.append(f"That leaves out {rest}, of long menus or of rare decisions.")
    return section


def _strategies(found: PlaytestData) -> Section:
    section = Section("Strategies")
    if not (matchups := found.matchups):
        return section
    names = matchups.strategies
    rows = [
        [name, *(percent(each) if each else "" for each in cells)]
        for name, cells in zip(names, matchups.matrix)
    ]
    section.parts += [
        f"The row's share of the wins against the column, over {counted(matchups.games, 'game')} a "
        "pair with the seats rotated. A draw counts half.",
        ReportTable(["", *names], rows),
    ]
    if not matchups.mix:
        section.parts.append("No strategy is known to beat another, so any mix will do.")
        return section
    mix = [f"{name} {percent(part)}" for name, part in zip(names, matchups.mix) if part.ci95[1]]
    section.parts.append(f"The equilibrium mix, which none of them can beat, is {listed(mix)}.")
    return section


def _brief(found: Estimate, is_share: bool = False) -> str:
    """With no interval, and three digits at most."""
    rounded = share(found.value) if is_share else number(found.value, 3)
    return min(figure(found, is_share)[0], rounded, key=len)
