"""Whole games played by bots, and what they say of the design."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from rich.console import Console, ConsoleOptions, RenderableType
from rich.text import Text

from oddsmith.analyses.playtest.export import finding_json, tested_json
from oddsmith.analyses.playtest.findings import WordedFinding, told
from oddsmith.analyses.playtest.game import Game
from oddsmith.analyses.playtest.printing import StagePrinter, sections_laid_out
from oddsmith.analyses.playtest.sections import (
    comparison,
    seats_line,
    sections_of,
)
from oddsmith.analyses.playtest.settings import SettingsStudy, TestedSetting
from oddsmith.analyses.playtest.variants import MOST_GAMES, Variant, checked_setup, variants_of
from oddsmith.analyses.playtest.why import Why
from oddsmith.analyses.playtest.words import INTERVALS, listed, verdict
from oddsmith.analyses.shared import checks, options, requiring
from oddsmith.analyses.shared.analysis import Analysis, Tab
from oddsmith.analyses.shared.budget import Sizing, budgeted
from oddsmith.analyses.shared.options import Field, Option, count
from oddsmith.analyses.shared.result import Measured
from oddsmith.analyses.tune.text import params_json, setting_text
from oddsmith.compiler.contract import BotKind, Limits
from oddsmith.engines.bots.lineup import Bots
from oddsmith.engines.models.model import ModelSource
from oddsmith.engines.models.parameters import Typed
from oddsmith.errors import InputError
from oddsmith.notes import Note
from oddsmith.report import terminal, wording
from oddsmith.report.blocks import Callout, Heading, ReportBlock
from oddsmith.report.progress import progress_bar
from oddsmith.report.text import printable
from oddsmith.report.wording import counted
from oddsmith.studies.playtest.budget import BudgetedRunner, Lineup, RunnerOptions
from oddsmith.studies.playtest.comparing import findings_of
from oddsmith.studies.playtest.data import PlaytestData, Stage
from oddsmith.studies.playtest.plan import PlaytestPlan
from oddsmith.studies.playtest.study import PlaytestStudy
from oddsmith.studies.tune.targets import Target

if TYPE_CHECKING:
    from oddsmith.report.theme import Chart

_GAMES = Field("Games", example="automatic")
_LEAST_EFFORT, _MOST_EFFORT_IN_TIME = 0.01, 100.0
_HUMAN = re.compile(r"(^|,)\s*human\s*(,|$)", re.IGNORECASE)


class Playtest(Measured):
    """`findings` and `seats` are lists of dicts, as in the JSON. `result["rounds"]` is a metric.

    Where several settings were compared, `rows` has a playtest for each, `findings` covers them
    all, and the other figures are the first one's.
    """

    def __init__(
        self,
        variant: Variant,
        runner: BudgetedRunner,
        tested: PlaytestData,
        findings: Sequence[WordedFinding],
        rows: Sequence["Playtest"] = (),
    ) -> None:
        super().__init__(variant.job, tested.metrics, tested.seconds, tested.notes)
        self._variant, self._runner, self._tested, self._told = variant, runner, tested, findings
        self._setting = setting_text(variant.params)
        self.games, self.engine, self.seed = tested.outcomes.games, tested.engine, variant.job.seed
        self.seats, self.rows = tested_json(tested)["seats"], list(rows)
        self.findings = [finding_json(each.finding, each.text) for each in findings]
        self._printed: list[str] | None = None  # The sections that a command showed as they came.
        if rows:
            self._gather(rows)

    def replay(self, game: int) -> Game:
        """One of the games again, move by move. They are counted from 0."""
        game = checks.whole_number("The game to replay", game, 0, MOST_GAMES)
        return Game(self._as_it_played(), self._tested.lineup, game)

    def why(self, game: int, move: int) -> Why:
        """Each option's chance to win, at one move of a game. Both are counted from 0."""
        game = checks.whole_number("The game to replay", game, 0, MOST_GAMES)
        return Why(self._as_it_played(), self._variant.plan, self._tested.lineup, game, move)

    def _as_it_played(self) -> BudgetedRunner:
        if (effort := self._variant.plan.effort or 1.0) != self._runner.effort:
            self._runner.restart(effort)  # A later round of a time budget had it, and was given up.
        return self._runner

    def to_json(self) -> dict[str, Any]:
        rows = {"rows": [each.to_json() for each in self.rows]} if self.rows else {}
        return tested_json(self._tested) | {
            "params": params_json(self.params),
            "seed": self.seed,
            "seconds": self.seconds,
            "findings": self.findings,
            "notes": self.notes,
            **self._requirements_json(),
            **self._extent_json(),
            **rows,
        }

    def _whole_chart(self, *_: "Chart") -> "Chart":
        from oddsmith.analyses.playtest import charts
        from oddsmith.report.theme import side_by_side

        drawn = charts.comparison_charts(*self._compared()) if self.rows else []
        remark = "" if drawn else charts.uncharted(self._tested)
        drawn = drawn or [
            it for each in charts.section_charts(self._tested).values() for it in each
        ]
        return side_by_side(drawn, printable(self._title), remark)

    def __rich_console__(self, _: Console, screen: ConsoleOptions) -> Iterator[RenderableType]:
        summary = terminal.line(f"{self._summary()}. {INTERVALS}", "dim")
        if self._printed is None:
            yield from (terminal.line(self._title, "bold"), summary, *self._findings())
        if self.rows:
            yield terminal.heading("Side by side")
            yield terminal.table(comparison(*self._compared()))
        else:
            printed = self._printed or ()
            yield from sections_laid_out(
                e for e in sections_of(self._tested) if e.title not in printed
            )
            if self.metrics:
                yield terminal.heading("What the model returns")
                yield terminal.metrics_table(self.metrics, screen.max_width)
        if self._printed is not None:
            yield from (*self._findings(), "", summary)
        if notes := [each for each in self.notes if each not in self._warnings()]:
            yield ""
            yield from map(terminal.note, notes)
        yield from terminal.laid_out(self._requirements())

    def _what_is_missing(self) -> str:
        last = (self.rows or [self])[-1]
        pending = [each for each in last._tested.pending if each is not Stage.STRATEGIES]
        where = f" with {last._setting}, nor any later setting" if last._setting else ""
        return (
            f"It has not judged {listed(pending)}{where}."
            if pending
            else "It lacks later settings."
        )

    def _gather(self, rows: Sequence["Playtest"]) -> None:
        self.findings += [
            finding | {"params": params_json(row.params)}
            for row in rows
            for finding in row.findings
        ]
        self.seconds = {name: sum(row.seconds[name] for row in rows) for name in self.seconds}
        self.notes = []
        for note in dict.fromkeys(note for row in rows for note in row.notes):
            where = [row._setting for row in rows if note in row.notes]
            is_partial = len(where) < len(rows)
            self.notes.append(note.qualified(f"With {'; '.join(where)}.") if is_partial else note)
        varied = dict.fromkeys(self._variant.params, Typed("…"))
        model = self._variant.job.model
        self._title = wording.call_text(model.name, self.params | varied)
        self._question = wording.question_text(model.question, self.params | varied)

    def _compared(self) -> tuple[list[str], list[PlaytestData]]:
        names = [row._setting for row in self.rows]
        values = [each.partition("=")[2] for each in names]
        if len(self._variant.params) == 1 and all("(" in each for each in values):
            names = values  # An ending speaks for itself.
        return names, [row._tested for row in self.rows]

    def _warnings(self) -> list[Note]:
        return [each for each in self.notes if each.is_warning]

    def _groups(self) -> list[tuple[str, Sequence[WordedFinding], str]]:
        """Each list of findings, with its heading and what to say if it has no flaw."""
        if not self.rows:
            return [("Findings", self._told, verdict(self._tested))]
        alike = "" if self._told else "No measure differs between the settings by much."
        own = [(f"Findings with {r._setting}", r._told, verdict(r._tested)) for r in self.rows]
        return [("How the settings differ", self._told, alike), *own]

    def _method(self) -> str:
        rows = self.rows or [self]
        games = counted(sum(each.games for each in rows), "game")
        settings = f" over {counted(len(rows), 'setting')}" * bool(self.rows)
        engines = " and ".join(dict.fromkeys(wording.ENGINE_NAMES[each.engine] for each in rows))
        lineups = {each._tested.lineup for each in rows if each._tested.chooses}
        bots = wording.bots_text([bot.name for bot in lineups.pop()]) if len(lineups) == 1 else ""
        return f"{games}{settings}, seed {self.seed}, {engines}{bots}"

    def _findings(self) -> Iterator[RenderableType]:
        for title, findings, all_clear in self._groups():
            yield terminal.heading(title)
            if all_clear and not any(each.finding.flaw for each in findings):
                yield terminal.line(all_clear)
            for each in findings:
                mark, style = ("! ", "bold yellow") if each.finding.flaw else ("- ", "bold")
                headline = terminal.line(mark + each.headline, style)
                yield Text.assemble(headline, " ", terminal.line(each.evidence))
        yield from map(terminal.note, self._warnings())

    def _blocks(self) -> list[ReportBlock]:
        blocks: list[ReportBlock] = [each for each in (self._question,) if each]
        blocks += [f"{self._summary()}. {INTERVALS}", *self._requirements()]
        for title, findings, all_clear in self._groups():
            blocks.append(Heading(title))
            if all_clear and not any(each.finding.flaw for each in findings):
                blocks.append(all_clear)
            blocks += [Callout(each.text) if each.finding.flaw else each.text for each in findings]
        if self.notes:
            blocks.append(Heading("Good to know"))
            blocks += [Callout(each) if each in self._warnings() else each for each in self.notes]
        return [*blocks, *self._sections()]

    def _sections(self) -> list[ReportBlock]:
        from oddsmith.analyses.playtest import page

        if not self.rows:
            return page.tested_blocks(self._tested)
        details = (page.tested_blocks(row._tested, row._setting) for row in self.rows)
        compared = page.comparison_blocks(*self._compared())
        return [*compared, *(block for each in details for block in each)]


def playtest(
    model: ModelSource,
    /,
    params: Annotated[
        Mapping[str, Any] | None,
        Option(
            "The game's parameters. Several values, such as endings, are compared.",
            "[name=value | name=a,b,c]...",
        ),
    ] = None,
    *,
    bots: Annotated[
        Bots | None,
        Option(
            "For all, or one a seat: random, learned, search, human or file.py:function.",
            "BOT,…",
            field=Field("Bots", "bots", needs_choices=True),
        ),
    ] = None,
    strategies: Annotated[
        Bots | None,
        Option(
            "Bots to match against each other.",
            "BOT,…",
            field=Field("Strategies", "bots", needs_choices=True),
        ),
    ] = None,
    games: Annotated[
        int | None, count("How many, if not as suits the bots' speed.", field=_GAMES)
    ] = None,
    effort: Annotated[float | None, Option("Do X times the usual work.", "X", float)] = None,
    time: options.Time = None,
    seed: options.Seed = 0,
    engine: options.Engine = "auto",
    threads: options.Threads = None,
    define: options.Defines = None,
    require: options.Require = None,
    max_moves: Annotated[
        int | None, count("A game's decisions or rounds, if not 10,000.", options.LIMITS)
    ] = None,
    max_seconds: options.MaxSeconds = Limits.seconds,
    max_depth: options.MaxDepth = Limits.depth,
    max_memory: options.MaxMemory = Limits.megabytes,
    **more_params: Any,
) -> Playtest:
    """Have bots play a game many times, and find its flaws.

        playtest(perudo, players=4).findings

    `bots` is one for all seats, or a list with one a seat. `strategies` are bots to match against
    each other. A parameter that is given several values, such as a list of endings, is compared.
    `effort` multiplies the work, and `time`, such as "30s", picks the effort that fits in it.
    `max_moves` is where a game counts as never ending. `require` is as in `simulate`.
    """
    params, budget = budgeted(model, {**(params or {}), **more_params}, time, effort=effort)
    effort = _LEAST_EFFORT if budget.seconds else effort
    setup, variants = _prepared(**locals())
    if any(bot.kind is BotKind.HUMAN for bot in variants[0].plan.bots):
        raise InputError("A human plays in a terminal: use `oddsmith playtest --bots human,…`.")
    targets = requiring.read_requirements(require)
    names = [each.name for each in targets]
    variants = [replace(it, job=requiring.with_figures(it.job, names)) for it in variants]
    settings = SettingsStudy(variants, setup)
    printer = StagePrinter(variants, is_in_parts=len(variants) == 1 and not budget.seconds)

    def work(effort: float | None) -> Playtest:
        make = partial(_judged, targets, printer)
        return budget.result(partial(settings.run, effort, printer.show), make)

    def headline(result: Playtest) -> str:
        return seats_line(result._tested)

    with progress_bar():
        if not budget.seconds:
            return work(effort)
        return budget.sized(Sizing("effort", work, headline, _LEAST_EFFORT, _MOST_EFFORT_IN_TIME))


def _judged(
    targets: Sequence[Target], printer: StagePrinter, done: Sequence[TestedSetting]
) -> Playtest:
    result = _playtest_of(printer, done)
    for row in result.rows or [result]:
        row._verdicts = requiring.verdicts_on(targets, row.metrics, row._setting)
    if result.rows:
        result._verdicts = [each for row in result.rows for each in row._verdicts]
    return result


def _playtest_of(printer: StagePrinter, done: Sequence[TestedSetting]) -> Playtest:
    findings, differences = findings_of([each.found for each in done])
    rows = [
        Playtest(*each, [told(it, each.found.contest.has_payoffs) for it in own])
        for each, own in zip(done, findings)
    ]
    if len(rows) == 1:
        rows[0]._printed = printer.printed
        return rows[0]
    names = [setting_text(each.variant.params) for each in done]
    return Playtest(*done[0], [told(each, False, names) for each in differences], rows)


def play_one(model: ModelSource, game: int, /, **keywords: Any) -> Game:
    """One game of the playtest that has the same options. A `human` may have a seat in it."""
    game = checks.whole_number("The game to replay", game, 0, MOST_GAMES)
    runner, _, lineup = _one_table(model, keywords)
    return Game(runner, lineup, game)


def _why(model: ModelSource, game: int, move: int, keywords: dict[str, Any]) -> Why:
    game = checks.whole_number("The game to replay", game, 0, MOST_GAMES)
    runner, plan, lineup = _one_table(model, keywords)
    if any(bot.kind is BotKind.HUMAN for bot in lineup):
        raise InputError("--why plays a game on many times, so it cannot seat a human.")
    return Why(runner, plan, lineup, game, move)


def _one_table(
    model: ModelSource, keywords: dict[str, Any]
) -> tuple[BudgetedRunner, PlaytestPlan, Lineup]:
    if keywords.get("time") is not None:
        raise InputError("One game takes no --time. Give the --effort that the playtest named.")
    setup, (first, *others) = _prepared(model, **(playtest.__kwdefaults__ or {}) | keywords)
    if others:
        raise InputError(
            f"One game has one setting. Give {next(iter(first.params))} a single value."
        )
    runner = BudgetedRunner(first.job, setup)
    return runner, first.plan, PlaytestStudy(runner, first.plan).lineup()


def _prepared(model: ModelSource, **given: Any) -> tuple[RunnerOptions, list[Variant]]:
    setup = checked_setup(given["engine"], given["threads"], given["max_moves"])
    limits = checks.checked_limits(given["max_seconds"], given["max_depth"], given["max_memory"])
    names = ("params", "bots", "strategies", "games", "effort", "define", "seed")
    return setup, variants_of(model, limits=limits, **{name: given[name] for name in names})


def _command(
    model: str,
    keywords: dict[str, Any],
    *,
    replay: Annotated[int | None, count("Show only game N, move by move.")] = None,
    why: Annotated[
        int | None, count("With --replay: each option's chance to win, at move N.")
    ] = None,
) -> Playtest | Game | Why:
    if why is not None:
        if replay is None:
            raise InputError(f"--why needs a game. Name one, as in --replay 0 --why {why}.")
        return _why(model, replay, why, keywords)
    if replay is None and not _HUMAN.search(keywords.get("bots", "")):
        return playtest(model, **keywords)
    return play_one(model, replay or 0, **keywords)


_PURPOSE = "Is it fair, and does it end well? Its bots are set here. Several values are compared."
ANALYSIS = Analysis(playtest, Tab("Playtest", "Run the playtest", _PURPOSE), _command)
