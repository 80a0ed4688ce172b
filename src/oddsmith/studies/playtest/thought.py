"""Whether more thought still wins more: the bot that a game was judged by, against a better one.

If it does, the bots have not mastered the game, and every other figure is that much less sure.
"""

from dataclasses import dataclass

from oddsmith.compiler.contract import Bot, BotKind
from oddsmith.compiler.runtime.play.search import MOST_SIMULATIONS
from oddsmith.engines.bots.lineup import built_in
from oddsmith.engines.bots.settings import setting
from oddsmith.engines.sample.cost import round_count
from oddsmith.studies.playtest import matches
from oddsmith.studies.playtest.budget import RANDOM, SEARCHES, BudgetedRunner
from oddsmith.studies.playtest.evidence import MIN_GAMES, Claim, Estimate, Finding, difference
from oddsmith.studies.playtest.outcomes import Contest

MULTIPLE = 4
_MOST_GAMES = 1000
_LEAST_GAIN = 0.03  # In the share of the wins.
_LEAST_PAYOFF_GAIN = 0.05  # As a share of the payoffs' standard deviation.


@dataclass(frozen=True)
class ThoughtGain:
    """`score` is the share of the wins that `bot` takes from `against`, so 0.5 is level.

    In a co-operative game it is how much better all fare with `bot`, so 0 is level.
    """

    played: str  # Which of the two the game was judged by.
    bot: str
    against: str
    more: str  # What `bot` has more of: "simulations", "training", or "thought" if they are unlike.
    score: Estimate
    level: float
    games: int


def thought_gain(
    runner: BudgetedRunner, contest: Contest, played: Bot, steps: float
) -> ThoughtGain | None:
    """None if the bot has no counterpart, or if `steps` pays for too few games."""
    for better, worse, more in _rungs(runner, played):
        lineups = [runner.seating([each]) for each in (better, worse)]
        cost = sum(map(runner.guessed_cost, lineups)) / (1 if contest.is_shared else 2)
        if steps < 2 * MIN_GAMES * cost:
            continue
        count, names = round_count(steps / cost, 1, _MOST_GAMES), (better.name, worse.name)
        if contest.is_shared:
            first, second = (matches.team_score(runner, contest, each, count) for each in lineups)
            return ThoughtGain(played.name, *names, more, difference(first, second), 0.0, 2 * count)
        score, games = matches.share_of_wins(runner, contest, better, worse, count)
        return ThoughtGain(played.name, *names, more, score, 0.5, games)
    return None


def thought_claims(found: ThoughtGain | None, contest: Contest, payoff_sd: float) -> list[Claim]:
    if found is None:
        return []
    in_payoff = contest.is_shared and contest.has_payoffs
    least = _LEAST_PAYOFF_GAIN * payoff_sd if in_payoff else _LEAST_GAIN
    about = {name: getattr(found, name) for name in ("played", "bot", "against", "more", "level")}
    finding = Finding("more_thought_wins", found.score, about, flaw=False)
    matters = found.score.value - found.level >= least
    return [Claim(finding, found.score.p_above(found.level), matters)]


def _rungs(runner: BudgetedRunner, played: Bot) -> list[tuple[Bot, Bot, str]]:
    """The matches that would tell, best first: the better bot, the worse, and how they differ."""
    arguments = runner.job.arguments
    if played.kind is BotKind.SEARCH:
        usual = setting(played, "simulations", arguments)
        more, fewer = (
            _like(played, simulations=each)
            for each in (min(MULTIPLE * usual, MOST_SIMULATIONS), max(1, usual // MULTIPLE))
        )
        pairs = [(more, played)] * (usual < MOST_SIMULATIONS) + [(played, fewer)] * (usual > 1)
        return [(*pair, "simulations") for pair in pairs]
    if played.kind is BotKind.LEARNED:  # Training a better one would take too long.
        budget = setting(played, "budget", {"learned.budget": runner.training_budget, **arguments})
        trained = played, _like(played, budget=max(1, budget // MULTIPLE)), "training"
        can_search = runner.game_runner.is_open and SEARCHES[0] in runner.job.model.bots
        return [*[(SEARCHES[0], played, "thought")] * can_search, trained]
    if played.kind is BotKind.OWN and (expert := runner.expert()) != RANDOM:
        return [(expert, played, "thought")]
    return []


def _like(bot: Bot, **changed: int) -> Bot:
    return built_in(bot.family, **{**bot.settings, **changed})
