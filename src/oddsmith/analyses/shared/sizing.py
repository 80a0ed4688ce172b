"""How many trials a study's points get: as asked, as there is time for, or as suits their cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from oddsmith.analyses.shared.budget import AnyResult, Budget, Sizing
from oddsmith.engines.sample.cost import round_count
from oddsmith.notes import Note
from oddsmith.studies.points import Evaluator, ParamValues

# In nominal seconds: the most that a study takes unasked, and the least worth a first look.
_USUAL_SECONDS, _SECONDS_FOR_A_LOOK = 60.0, 0.4
_LOOK_SHARE = 16


@dataclass(frozen=True)
class TrialCounts:
    """For each point of a study, which runs about `runs` times as many in all."""

    asked: int | None
    usual: int
    least: int
    most: int
    runs: float


def studied(
    work: Callable[[int], AnyResult],
    headline: Callable[[AnyResult], str] | None,
    evaluator: Evaluator,
    examples: Sequence[ParamValues],
    counts: TrialCounts,
    budget: Budget,
) -> AnyResult:
    """Calls `work` with a count of trials, or 0 to solve. `examples` are some of its points.

    Long work that has a `headline` gets first looks with fewer trials, to show meanwhile and to
    give after Ctrl-C. Work that has none must see to both itself.
    """
    if evaluator.method.exact:
        return budget.limited(lambda: work(0))

    def afresh(trials: int) -> AnyResult:
        evaluator.forget()
        return work(trials)

    def line(result: AnyResult) -> str:
        return headline(result) if headline else result._summary()

    sizing = Sizing("trials", afresh, line, counts.least, counts.most)
    if budget.seconds:
        return budget.sized(sizing)
    if counts.asked and not headline:
        return work(counts.asked)
    cost = evaluator.cost(examples) * counts.runs
    fitting = round_count(_USUAL_SECONDS / cost, counts.least, counts.usual) if cost else None
    sizes: list[float] = [counts.asked or fitting or counts.usual]
    while headline and (fewer := sizes[0] / _LOOK_SHARE) >= counts.least:
        if fewer * cost < _SECONDS_FOR_A_LOOK:
            break
        sizes.insert(0, round_count(fewer, counts.least, counts.most))
    result = budget.sized(sizing, sizes)
    if not counts.asked and sizes[-1] < counts.usual:
        fact = (
            f"A trial of this model is long, so {sizes[-1]:,} were run at a time, and not "
            f"{counts.usual:,}. Small differences may be lost in the wider intervals."
        )
        result.notes = [*result.notes, Note("fewer_trials", fact, "For more, use --trials.")]
    return result
