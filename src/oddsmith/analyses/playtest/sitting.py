"""A person's game against bots, for a page that cannot wait inside the model for a move.

The game is played again from its start with their moves so far, and stops at their next decision.
A `Position` holds only what their seat may know.
"""

import dataclasses
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

from oddsmith.analyses.playtest.variants import checked_setup, variants_of
from oddsmith.analyses.shared import checks
from oddsmith.compiler.contract import BotKind, Limits
from oddsmith.engines.bots.game_runner import label_of
from oddsmith.engines.bots.python_driver import GameObserver
from oddsmith.engines.bots.sight import Sight
from oddsmith.engines.bots.variables import VisibleVariables
from oddsmith.engines.models.model import ModelSource
from oddsmith.errors import InputError
from oddsmith.rules.decisions import Decision
from oddsmith.studies.playtest.budget import LEARNED, RANDOM, SEARCHES, BudgetedRunner, Lineup


class Event(NamedTuple):
    """A move, or something that no seat did, such as the end of a round."""

    seat: int | None
    decision: str
    text: str


@dataclasses.dataclass
class Position:
    bots: list[str]  # One a seat.
    moves: list[str] = dataclasses.field(default_factory=list)  # Those that could be made.
    events: list[Event] = dataclasses.field(default_factory=list)
    hides_moves: bool = False  # With `sees`, only that says which of the others' moves are known.
    seen: Any = None  # Lists, dicts, strings and numbers.
    decision: str = ""
    options: list[str] = dataclasses.field(default_factory=list)  # Empty once the game is over.
    outcome: dict[str, Any] | None = None  # Its `winner`, `winners` or `payoffs`, if it finished.


class Sitting:
    """Keeps the compiled game, its bots' training and what they have played, between moves.

    `rivals` names a bot by seat. The other seats get the strongest built-in bot that can play.
    """

    def __init__(
        self,
        model: ModelSource,
        params: Mapping[str, Any],
        rivals: Mapping[int, str],
        *,
        seed: int = 0,
        engine: str = "auto",
        max_moves: int | None = None,
        max_seconds: float = Limits.seconds,
        max_depth: int = Limits.depth,
        max_memory: int = Limits.megabytes,
    ) -> None:
        limits = checks.checked_limits(max_seconds, max_depth, max_memory)
        named = ["human", LEARNED.name, SEARCHES[0].name, *rivals.values()]
        first, *others = variants_of(model, params, named, None, None, None, None, seed, limits)
        if others:
            raise InputError(
                f"One game has one setting. Give {next(iter(first.params))} a single value."
            )
        self._human, learned, search, *bots = first.plan.bots
        if any(bot.kind is BotKind.HUMAN for bot in bots):
            raise InputError("One person plays here. Give each of the other seats a bot.")
        self._runner = runner = BudgetedRunner(first.job, checked_setup(engine, None, max_moves))
        if not runner.game_runner.chooses:
            raise InputError("This model makes no decisions. Give a player one with choose().")
        runner.restart(1.0)
        strongest = search if runner.game_runner.is_open else learned
        usual, given = strongest if runner.is_native else RANDOM, dict(zip(rivals, bots))
        self.bots = [given.get(seat, usual) for seat in range(runner.game_runner.seats)]
        self._known: tuple[object, dict[Any, Any]] = None, {}

    def position(self, seat: int, game: int, moves: Sequence[str]) -> Position:
        """A move that is not on offer, as after a change of rules, ends the moves that count."""
        if not 0 <= seat < len(self.bots):
            raise InputError(f"The game has no seat {seat}. Take one up to {len(self.bots) - 1}.")
        lineup: Lineup = (*self.bots[:seat], self._human, *self.bots[seat + 1 :])
        if self._known[0] != (seat, game):
            self._known = (seat, game), {}
        player = _Player(seat, moves, Position([bot.name for bot in self.bots]))
        observer = GameObserver(
            player.on_move,
            player.on_standings,
            player.ask,
            known=self._known[1],
            on_secret_move=partial(player.on_move, is_secret=True),
            on_show=player.on_show,
        )
        with suppress(_Waiting):
            runner = self._runner.game_runner
            player.finish(runner.observe(self._runner.prepare(lineup), game, observer, silent=True))
        return player.position


class _Waiting(KeyboardInterrupt):
    """Leaves the game. The engine lets an interrupt pass, and so does `except Exception`."""


class _Player:
    def __init__(self, seat: int, moves: Sequence[str], position: Position) -> None:
        self.position, self._seat, self._moves = position, seat, deque(moves)
        self._rounds, self._sight = 0, Sight(seat, [], None)
        self._variables: VisibleVariables | None = None  # At the seat's latest decision.

    def ask(self, decision: Decision) -> int:
        position, labels = self.position, _labels(decision.options)
        if position.options:  # The rules caught the interrupt.
            raise _Waiting
        if isinstance(decision.sees, VisibleVariables):
            self._variables = decision.sees
        else:
            position.seen = self._sight.plain(decision.sees)
        if len(labels) == 1:
            return 0
        if self._moves and self._moves[0] in labels:
            position.moves.append(move := self._moves.popleft())
            return labels.index(move)
        if self._variables is not None:
            position.seen = VisibleVariables.seen(self._variables)
        position.decision, position.options = decision.name, labels
        raise _Waiting

    def on_move(self, decision: Decision, taken: int, is_secret: bool = False) -> None:
        is_own = decision.player == self._seat
        if is_own or isinstance(decision.sees, VisibleVariables):
            is_known = is_own or not is_secret
            text = label_of(decision.options[taken]) if is_known else "a secret pick"
            self._tell(Event(decision.player, decision.name, text))
        else:
            self.position.hides_moves = True

    def on_show(self, text: str, seats: list[int] | None) -> None:
        if seats is None or self._seat in seats:
            self._tell(Event(None, "Shown to all" if seats is None else "Shown to you", text))

    def on_standings(self, scores: list[float], out: list[int]) -> None:
        """Scores are for the playtest, and the players may not know them."""
        self._rounds += 1
        self._tell(Event(None, "", f"End of round {self._rounds}."))

    def finish(self, result: Any) -> None:
        """The rest of a result is for the designer, and may tell what was hidden."""
        if self.position.options:
            return
        if self._variables is not None:
            self.position.seen = VisibleVariables.seen(VisibleVariables.latest(self._variables))
        if result is not None:
            fields = _fields(result)
            name = next(each for each in ("winner", "winners", "payoffs") if each in fields)
            self.position.outcome = {name: _numbers(fields[name])}

    def _tell(self, event: Event) -> None:
        if not self.position.options:
            self.position.events.append(event)


def _numbers(value: Any) -> Any:
    """A seat may be a member of the game's own `IntEnum`, and a payoff a `Fraction`."""
    if isinstance(value, list | tuple):
        return [_numbers(each) for each in value]
    return None if value is None else int(value) if isinstance(value, Integral) else float(value)


def _labels(options: Sequence[Any]) -> list[str]:
    """Two cards may have one name."""
    counts, labels = Counter[str](), []
    for label in map(label_of, options):
        counts[label] += 1
        labels.append(label if counts[label] == 1 else f"{label} #{counts[label]}")
    return labels


def _fields(result: Any) -> Mapping[str, Any]:
    if dataclasses.is_dataclass(result):
        return {each.name: getattr(result, each.name) for each in dataclasses.fields(result)}
    return dict(result._asdict() if hasattr(result, "_asdict") else result)
