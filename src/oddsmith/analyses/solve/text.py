"""An exact answer in words, for a terminal or a page."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType

from oddsmith.engines.exact.answers import Answer, Question
from oddsmith.engines.exact.goals import WINNING
from oddsmith.engines.metrics.results import Metric, Metrics, Series, leading
from oddsmith.report import terminal, wording
from oddsmith.report.blocks import Callout, Heading, ReportBlock, ReportTable
from oddsmith.report.policy import lookup, mixed
from oddsmith.report.policy import text as policy_text
from oddsmith.report.policy.columns import RowIndices
from oddsmith.report.policy.table import Policy
from oddsmith.report.wording import counted

if TYPE_CHECKING:
    from oddsmith.report.theme import Chart

_COARSE = 1e-3
_LONGEST_FRACTION, _MOST_FRACTIONS = 90, 24
_TAIL_WORTH_SAYING, _MOST_TAILS = 1e-6, 6
_DECISIONS_ON_SCREEN, _OPTIONS_ON_SCREEN, _SITUATIONS_ON_SCREEN = 4, 12, 8
_DECISIONS_ON_A_PAGE, _OPTIONS_ON_A_PAGE, _SITUATIONS_ON_A_PAGE = 12, 60, 25
_MIXES_ON_SCREEN, _MIXES_ON_A_PAGE = 16, 100
_MOST_LOOKED_UP = 50


def method(answer: Answer) -> str:
    if answer.error_bound > _COARSE:  # It is that of a vast figure, and says nothing of the rest.
        return f"{counted(answer.states, 'state')}, exact to the digits shown"
    bound = wording.error_text(answer.error_bound)
    return f"{counted(answer.states, 'state')}, exact{f' to within {bound}' * (bound != '0')}"


def screen(
    question: Question, answer: Answer, policies: Sequence[Policy]
) -> Iterator[RenderableType]:
    for paragraph in (_fractions(answer.metrics), _verdict(question, answer)):
        if lines := list(paragraph):
            yield terminal.line("\n" + "\n".join(lines))
    if found := answer.equilibrium:
        yield terminal.line(f"\n{mixed.heading(found)}", "bold")
        yield from on_screen(mixed.strategy_parts(found, _MIXES_ON_SCREEN))
    goal = answer.goal or question.goal or WINNING
    for policy in policies[:_DECISIONS_ON_SCREEN]:
        yield terminal.line(f"\n{_heading(policy)}", "bold")
        options = policy_text.option_parts(policy, goal, _OPTIONS_ON_SCREEN)
        yield from on_screen(
            (*options, *policy_text.situation_parts(policy, _SITUATIONS_ON_SCREEN))
        )
    if policies:
        for text in (*_unlisted(policies, _DECISIONS_ON_SCREEN), policy_text.legend(goal)):
            yield terminal.line(text, "dim")


def sections(question: Question, answer: Answer, policies: Sequence[Policy]) -> list[ReportBlock]:
    from oddsmith.report.metrics.sections import metric_sections, metric_table

    blocks: list[ReportBlock] = [*_verdict(question, answer)]
    if answer.metrics:
        blocks += [metric_table(answer.metrics), *_fractions(answer.metrics)]
    if found := answer.equilibrium:
        blocks += [Heading(mixed.heading(found)), *charts(answer, [])]
        blocks += mixed.strategy_parts(found, _MIXES_ON_A_PAGE)
    goal = answer.goal or question.goal or WINNING
    for policy in policies[:_DECISIONS_ON_A_PAGE]:
        blocks.append(Heading(_heading(policy)))
        blocks += policy_text.option_parts(policy, goal, _OPTIONS_ON_A_PAGE)
        blocks += [policy_text.legend(goal)] * (policy is policies[0])
        blocks += charts(answer, [policy])
        blocks += policy_text.situation_parts(policy, _SITUATIONS_ON_A_PAGE)
    blocks += map(Callout, _unlisted(policies, _DECISIONS_ON_A_PAGE))
    return blocks + metric_sections(answer.metrics, {})


def looked_up(
    question: Question, answer: Answer, at: Mapping[str, Any], rows: Mapping[Policy, RowIndices]
) -> list[ReportBlock]:
    """Just the situations that were asked for. Those of an equilibrium are in `answer`."""
    blocks: list[ReportBlock] = []
    goal, where = answer.goal or question.goal or WINNING, f"with {lookup.described(at)}"
    if found := answer.equilibrium:
        blocks += [Heading(f"{counted(len(found.situations), 'situation')} {where}")]
        blocks += list(mixed.strategy_parts(found, _MOST_LOOKED_UP)) or [
            "No game has a choice there."
        ]
    for policy, each in rows.items():
        blocks.append(Heading(f"{policy.title}: {counted(len(each), 'situation')} {where}"))
        blocks += lookup.parts(policy, each, goal, _MOST_LOOKED_UP)
    return blocks


def on_screen(blocks: Iterable[ReportBlock]) -> Iterator[RenderableType]:
    for block in blocks:
        if isinstance(block, Heading):
            yield terminal.line(f"\n{block.text}", "bold")
        else:
            yield _Fitted(block) if isinstance(block, ReportTable) else terminal.line(str(block))


def charts(answer: Answer, policies: Sequence[Policy]) -> "list[Chart]":
    from oddsmith.report.policy.charts import mix_charts, options_chart, policy_map

    if answer.equilibrium:
        return mix_charts(answer.equilibrium)
    charted = policies[:_DECISIONS_ON_A_PAGE]
    drawn = (draw(policy) for policy in charted for draw in (policy_map, options_chart))
    return [chart for chart in drawn if chart is not None]


class _Fitted:
    """A grid that becomes a line a row where a table would have to cut its cells."""

    def __init__(self, grid: ReportTable) -> None:
        self.grid = grid

    def __rich_console__(self, _: Console, room: ConsoleOptions) -> Iterator[RenderableType]:
        header, rows = self.grid.header, self.grid.rows
        yield ""
        if sum(max(map(cell_len, cells)) + 2 for cells in zip(header, *rows)) > room.max_width:
            for row in rows:
                pairs = (f"{name}: {cell}" for name, cell in zip(header, row) if cell)
                yield terminal.line("- " + "; ".join(pairs))
        else:
            yield terminal.table(self.grid)
        yield ""


def _heading(policy: Policy) -> str:
    return f"{policy.title}: {counted(len(policy.rows), 'situation')}"


def _unlisted(policies: Sequence[Policy], most: int) -> Iterator[str]:
    if len(policies) > most:
        more = counted(len(policies) - most, "more decision")
        yield f"Not shown: {more}. The JSON and the policy's CSV file have them all."


def _verdict(question: Question, answer: Answer) -> Iterator[str]:
    goal, metrics = answer.goal or question.goal, answer.metrics
    if answer.never_ends:
        is_certain = answer.never_ends >= 1 and not metrics
        chance = wording.bounded(answer.never_ends, answer.never_ends_error, as_percent=True)
        yield (
            "The game never ends, so it returns nothing to measure."
            if is_certain
            else f"The game never ends {chance} of the time. The figures are for games that end."
        )
    if answer.decisions and not goal:
        yield "This is under best play: each seat plays to win, and a draw counts as half a win."
        goal = "winner"
    elif answer.decisions:
        aim = f"{goal} as {'high' if question.maximize else 'low'} as possible"
        yield {
            None: f"This is under best play, which makes {aim}.",
            "together": f"This is under best play: all seats together make {aim}.",
            "opposed": f"This is under best play: seat 0 makes {aim}, against the others.",
        }[answer.seats]
    if answer.equilibrium:
        yield from mixed.verdict(answer)
        goal = answer.equilibrium.goal
    if metrics and (goal or not answer.equilibrium):
        named = {**metrics, **_flattened(metrics)}
        goal = "payoffs[0]" if goal == "payoffs" else goal
        name = goal if goal is not None and goal in named else leading(metrics)
        yield wording.sentence(name, named[name])
    tails = {name: each.tail for name, each in _flattened(metrics).items()}
    for name in [name for name in tails if tails[name] > _TAIL_WORTH_SAYING][:_MOST_TAILS]:
        yield (
            f"{wording.share(tails[name])} of the time, {name} lies beyond the values that are "
            "listed and drawn. Its mean and sd include those times."
        )


def _flattened(metrics: Metrics) -> dict[str, Metric]:
    found: dict[str, Metric] = {}
    for name, metric in metrics.items():
        if isinstance(metric, Series):
            found |= {f"{name}[{index}]": each for index, each in enumerate(metric.series)}
        else:
            found[name] = metric
    return found


def _fractions(metrics: Metrics) -> Iterator[str]:
    named = _flattened(metrics).items()
    lines = [f"{name} = {_abridged(each.fraction)}" for name, each in named if each.fraction]
    yield from lines[:_MOST_FRACTIONS]
    if len(lines) > _MOST_FRACTIONS:
        yield f"The JSON has {counted(len(lines) - _MOST_FRACTIONS, 'more fraction')}."


def _abridged(fraction: str) -> str:
    if len(fraction) <= _LONGEST_FRACTION:
        return fraction
    parts = fraction.split("/")
    ends = "/".join(f"{part[:10]}…{part[-10:]}" if len(part) > 24 else part for part in parts)
    sizes = " over ".join(f"{len(part.lstrip('-')):,}" for part in parts)
    return f"{ends} ({sizes} digits, in full in the JSON)"
