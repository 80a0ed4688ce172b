"""One game, move by move: a replay of the bots' game, or a human's own."""

import sys
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

from oddsmith.analyses.playtest import moves as words
from oddsmith.compiler.contract import BotKind
from oddsmith.engines.bots.game_runner import label_of
from oddsmith.engines.bots.python_driver import GameObserver
from oddsmith.engines.bots.variables import VisibleVariables
from oddsmith.errors import InputError
from oddsmith.report.policy.columns import value_json
from oddsmith.report.text import printable
from oddsmith.report.wording import bots_text, call_text
from oddsmith.rules.decisions import Decision
from oddsmith.studies.playtest.budget import BudgetedRunner, Lineup


class Game:
    """`events` are its moves and its standings, and `result` is None if it did not finish."""

    def __init__(self, runner: BudgetedRunner, lineup: Lineup, number: int) -> None:
        self.number, self.seed = number, runner.job.seed
        self.bots = [bot.name for bot in lineup]
        self.events: list[dict[str, Any]] = []
        self._humans = [seat for seat, bot in enumerate(lineup) if bot.kind is BotKind.HUMAN]
        self._rounds, self._moves, self._max_moves = 0, 0, runner.cut_off(lineup)
        title = call_text(runner.job.model.name, runner.job.params)
        self._title = f"{title}, game {number} of seed {self.seed}{bots_text(self.bots)}"
        self._say, self._read = _console()
        if self._humans:
            self._say(f"{self._title}\nType an option or its key. Ctrl+C leaves the game.")
        observer = GameObserver(
            self._on_move,
            self._on_standings,
            self._ask,
            on_secret_move=partial(self._on_move, is_secret=True),
            on_show=self._on_show,
        )
        self.result = runner.game_runner.observe(runner.prepare(lineup), number, observer, False)

    def to_json(self) -> dict[str, Any]:
        return {
            "game": self.number,
            "seed": self.seed,
            "bots": self.bots,
            "events": self.events,
            "finished": self.result is not None,
            "result": self.result and value_json(self._fields()),
        }

    def __repr__(self) -> str:
        lines = [self._title, *(words.event_line(each, self.bots) for each in self.events)]
        return printable("\n".join([*([""] if self._humans else lines), self._outcome()]))

    def _fields(self) -> dict[str, Any]:
        if is_dataclass(self.result):
            return {each.name: getattr(self.result, each.name) for each in fields(self.result)}
        return dict(self.result._asdict() if hasattr(self.result, "_asdict") else self.result)

    def _outcome(self) -> str:
        if self.result is None:
            return f"The game was cut off after {self._max_moves:,} decisions or rounds."
        found = self._fields()
        if "winner" in found:
            verdict = "A draw." if found["winner"] is None else f"Seat {found['winner']} wins."
            return f"{verdict} {words.result_line(self.result)}"
        return words.result_line(self.result)

    def _on_move(self, decision: Decision, taken: int, is_secret: bool = False) -> None:
        move = {"move": self._moves, **words.move_json(decision, taken), "secret": is_secret}
        self._moves += 1
        self.events.append(move)
        if self._humans and is_secret and move["seat"] not in self._humans:
            self._say(words.move_line(move | {"taken": "a secret pick"}, self.bots))
        # With `sees`, another seat's move may be face down, and only `sees` says what is known.
        elif self._humans and (
            isinstance(decision.sees, VisibleVariables) or move["seat"] in self._humans
        ):
            self._say(words.move_line(move, self.bots))

    def _on_show(self, text: str, seats: list[int] | None) -> None:
        self.events.append(event := {"shown": text, "to": seats})
        if self._humans and (seats is None or not set(seats).isdisjoint(self._humans)):
            self._say(words.event_line(event, self.bots))

    def _on_standings(self, scores: list[float], out: list[int]) -> None:
        self._rounds += 1
        self.events.append({"round": self._rounds, "scores": scores, "out": out})
        if self._humans:
            self._say(f"End of round {self._rounds}.")

    def _ask(self, decision: Decision) -> int:
        if len(decision.options) == 1:
            return 0
        labels, keys = [label_of(each) for each in decision.options], words.keys_of(decision)
        self._say(words.question(decision))
        while True:
            typed = self._read().strip()
            for known in (labels, keys):
                if typed in known:
                    return known.index(typed)
            folded = [each.casefold() for each in labels]
            if folded.count(typed.casefold()) == 1:
                return folded.index(typed.casefold())
            self._say(
                f"{typed!r} is not an option. Type one, or a key from {keys[0]} to {keys[-1]}."
            )


def _console() -> tuple[Callable[[str], None], Callable[[], str]]:
    """Taken before the game starts, since the engine redirects what a model prints."""
    screen = sys.stdout

    def say(text: str) -> None:
        print(printable(text), file=screen, flush=True)

    def read() -> str:
        print("> ", end="", file=screen, flush=True)
        try:
            return input()
        except EOFError:
            raise InputError(
                "The input ended before the game did. A `human` seat needs someone at the "
                "keyboard, or a line of input for each of its moves."
            ) from None

    return say, read
