"""A game with bots in CPython. It does what `compiler/runtime/play/turns.py` does natively.

`learned` and `search` exist only there, so their moves come here in a script.
"""

import math
import reprlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from numbers import Integral, Real
from operator import index
from typing import Any

from oddsmith.compiler.contract import Bot, BotKind, BotViolation, DecisionLog
from oddsmith.compiler.frontend.analysis.generated import field_names
from oddsmith.compiler.frontend.analysis.secrecy.findings import Secrets
from oddsmith.compiler.runtime.play import events
from oddsmith.compiler.runtime.play.control import MOST_SEATS, REROLL_MASK
from oddsmith.compiler.runtime.play.events import Detail
from oddsmith.engines.bots import violations
from oddsmith.engines.bots.experiments import Experiment, PythonExperiment, shuffled
from oddsmith.engines.bots.keys import option_key
from oddsmith.engines.bots.secret_fields import guard_secret_fields
from oddsmith.engines.bots.sight import Shuffle, Sight
from oddsmith.engines.bots.variables import VisibleVariables
from oddsmith.engines.cpython.flatten import Recorder
from oddsmith.engines.models.patches import patch
from oddsmith.engines.models.user_code import place_of_frame, quoted
from oddsmith.errors import InputError
from oddsmith.rules import chance, decisions, deck, hands, knowledge, stream
from oddsmith.rules.decisions import Decision, Sees

UNFINISHED = object()  # In place of the result of a game that was cut off.
NO_LIMIT = 1 << 60


@dataclass(frozen=True)
class WatchOptions:
    """What is recorded of each game, and where one is cut off."""

    detail: Detail
    most_moves: int = NO_LIMIT
    reroll: int = 0  # The round after which the game has other luck than usual, if any.
    experiment: Experiment | None = None
    training: tuple[Any, ...] = ()  # The arguments of its `Trainer`.


@dataclass(frozen=True)
class GameObserver:
    """Callbacks for following one game move by move."""

    on_move: Callable[[Decision, int], None] = lambda decision, taken: None
    on_standings: Callable[[list[float], list[int]], None] = lambda scores, out: None
    ask: Callable[[Decision], int] | None = None  # For a human's seat.
    # Given the decisions so far, adds those of the bots up to a human's next.
    extend: Callable[[DecisionLog], DecisionLog] | None = None
    # What `extend` gave, for one who watches the same game again.
    known: dict[tuple[tuple[int, int], ...], DecisionLog] = field(default_factory=dict)
    # In place of `on_move`, for a pick that only its seat sees.
    on_secret_move: Callable[[Decision, int], None] | None = None
    on_show: Callable[[str, list[int] | None], None] = lambda text, seats: None  # None is all.
    on_deal: Callable[[list[Any], list[Any]], None] = lambda cards, drawn: None


class _CutOff(BaseException):
    pass


class PythonGameDriver:
    def __init__(
        self,
        lineup: Sequence[Bot],
        arguments: Mapping[str, Any],
        watch: WatchOptions | None,
        goal: Callable[[Any], Any] | None,
    ) -> None:
        self._goal = goal
        self._lineup, self._arguments, self._watch = lineup, arguments, watch
        self._detail = watch.detail if watch else Detail.NONE
        self._most_moves = watch.most_moves if watch else NO_LIMIT
        self._experiment = watch.experiment if watch else None
        self._functions: dict[Bot, Callable[[Decision], Any]] = {}
        self._shuffled: list[Shuffle] = []
        self._secrets: Secrets | None = None
        self._hands: list[hands.Hand[Any]] = []
        self._move: tuple[Decision, int] | None = None  # It is reported once its secrecy is known.
        self.script: DecisionLog = []
        self.observer: GameObserver | None = None
        self.seats_ever = 0
        self.shows_shuffles = False  # Whether a bot could have read the order of a shuffled list.

    def take_over(
        self, stack: ExitStack, recorder: Recorder, secrets: Secrets | None
    ) -> dict[str, Callable[..., Any]]:
        """Intercepts `choose` and `standings`. Gives replacements for functions of `random`."""
        self._recorder, self._secrets = recorder, secrets
        patch(stack, deck, "shuffle", self._shuffle_deck)
        patch(stack, decisions, "note_pick", self._note_pick)
        if secrets:
            patch(stack, hands, "note_hand", self._hands.append)
            patch(stack, hands, "note_shown", self._note_shown)
            guard_secret_fields(stack, secrets, lambda: self._is_in_bot)
        patch(stack, decisions, "decide", self._decide)
        patch(stack, decisions, "mark_round", self._mark_round)
        return {"shuffle": self._shuffle, "sample": self._sample, "choice": self._choice}

    def seat(self, as_loaded: Callable[[Any, str], Any]) -> None:
        for bot in self._lineup:
            if bot.function:
                given = {**bot.own_among(self._arguments), **bot.settings}
                named = {name: as_loaded(value, name) for name, value in given.items()}
                self._functions[bot] = partial(as_loaded(bot.function, bot.name), **named)

    def play(self, model: Callable[[], Any], trial: Callable[[], int]) -> Any:
        self._changes = PythonExperiment(self._experiment, trial()) if self._experiment else None
        self._frame, self._is_in_bot = sys._getframe(), False
        self._decisions = self._rounds = self._seats = 0
        self._shuffled.clear()
        self._hands.clear()
        try:
            result = model()
        except _CutOff:
            self._recorder.forget_trial()
            self._write_end(0)
            return UNFINISHED
        if self._goal:
            payoffs = [self._goal(result)] * max(self._seats, 1)
            self._write_end(self._read_outcome({"payoffs": payoffs}))
        elif self._watch:
            self._write_end(self._read_outcome(result))
        self.seats_ever = max(self.seats_ever, self._seats)
        return result

    def _shuffle(self, x: Any) -> None:
        self._shuffle_deck(x)
        self._shuffled.append((x, list(x)))

    def _shuffle_deck(self, x: Any) -> None:
        if self._changes and isinstance(x, list) and not self._is_in_bot:
            self._changes.rig(x, shuffled)
        chance.shuffle(x)
        self._note_deal(x, x)

    def _sample(self, population: Any, k: int, *, counts: Iterable[int] | None = None) -> list[Any]:
        if counts is None:
            population = self._rigged(population, lambda each: chance.deal(each, k))
        cards = chance.sample(population, k, counts=counts)
        if k == len(population):  # Part of a population is dealt.
            self._shuffled.append((cards, list(cards)))
        self._note_deal(population if counts is None else None, cards)
        return cards

    def _choice(self, seq: Any) -> Any:
        card = chance.choice(self._rigged(seq, lambda each: [chance.choice(each)]))
        self._note_deal(seq, [card])
        return card

    def _rigged(self, cards: Any, drawn: Callable[[list[int]], list[int]]) -> Any:
        if self._changes and isinstance(cards, list | tuple) and not self._is_in_bot:
            self._changes.rig(cards := list(cards), drawn)
        return cards

    def _note_deal(self, cards: Any, drawn: Any) -> None:
        if self.observer and isinstance(cards, list | tuple) and not self._is_in_bot:
            self.observer.on_deal(list(cards), list(drawn))

    def _decide(self, options: list[Any], player: Any, sees: object, name: str) -> int:
        if self._is_in_bot or not self._changes:
            return self._decide_among(player, sees, name, options)
        ask = partial(self._decide_among, player, sees, name)
        return self._changes.decide(options, index(player), self._decisions, ask)

    def _decide_among(
        self, player: Any, sees: object, name: str, options: list[Any], is_forced: bool = False
    ) -> int:
        if self._is_in_bot:
            return stream.below(len(options))
        seat, number, bot = int(index(player)), self._decisions, self._bot_of(int(index(player)))
        if number >= self._most_moves:
            raise _CutOff
        self._decisions += 1
        if sees is Sees.EVERYTHING and (bot.function or self.observer):
            sight = Sight(seat, self._shuffled, self._secrets)
            sees = VisibleVariables(sys._getframe(), self._frame, sight)
            self.shows_shuffles |= bool(self._shuffled and bot.function and not self.script)
        decision = Decision(list(options), sees, seat, name)
        taken = 0 if is_forced else self._taken(bot, number, decision, options)
        if self.observer:
            self._move = decision._replace(options=list(options)), taken
        if self._detail >= Detail.MOVES:
            self._write(events.MOVE, self._recorder.number(name) << events.SEAT_BITS | seat, taken)
            for option in options:
                key = self._experiment.item_in(option) + 1 if self._experiment else None
                self._write(events.OPTION, option_key(option) if key is None else key, 0)
        return taken

    def _note_pick(self, pick: object, player: int, is_secret: bool) -> None:
        if (observer := self.observer) and self._move and not self._is_in_bot:
            (
                observer.on_secret_move
                if is_secret and observer.on_secret_move
                else observer.on_move
            )(*self._move)

    def _note_shown(self, value: object, seats: int) -> None:
        if self._is_in_bot:
            return
        value = list(value) if isinstance(value, Iterator) else value
        knowledge.note_shown(value, seats)
        if self.observer:
            listed = [seat for seat in range(MOST_SEATS) if seats >> seat & 1]
            text = Sight(listed[0] if listed else MOST_SEATS, [], self._secrets).text(value)
            self.observer.on_show(text, None if seats == hands.EVERYBODY else listed)

    def _bot_of(self, seat: int) -> Bot:
        if not 0 <= seat < (len(self._lineup) if len(self._lineup) > 1 else MOST_SEATS):
            raise violations.no_seat(self._lineup, f"seat {seat}", place_of_frame(sys._getframe()))
        self._seats = max(self._seats, seat + 1)
        return self._lineup[seat % len(self._lineup)]

    def _taken(self, bot: Bot, number: int, decision: Decision, options: list[Any]) -> int:
        assert stream.active
        observer, taken = self.observer, 0
        if observer and observer.extend and number == len(self.script):
            self.script = observer.extend(self.script)
        if bot.function:
            taken = self._ask(bot, decision, options)
        if number < len(self.script):
            taken, stream.active.state = self.script[number]
        elif bot.kind is BotKind.RANDOM:
            taken = stream.below(len(options))
        elif bot.kind is BotKind.HUMAN:
            if not (observer and observer.ask):
                raise InputError("A human plays one game at a time, in `oddsmith playtest`.")
            taken = observer.ask(decision)
        elif bot.kind in violations.NATIVE_KINDS:
            raise BotViolation(
                f"needs CPython, where `{bot.family}` cannot play. To see which line does, "
                "add --engine native."
            )
        if observer and observer.extend and number == len(self.script):
            self.script.append((taken, stream.active.state))
        return taken

    def _ask(self, bot: Bot, decision: Decision, options: list[Any]) -> int:
        veiled = [each for each in self._hands if knowledge.veil(each, decision.player)]
        self._is_in_bot = True
        try:
            answer = self._functions[bot](decision)
        finally:
            self._is_in_bot = False
            for each in veiled:
                knowledge.unveil(each)
        if answer not in options:
            about = f" for {decision.name!r}" * bool(decision.name)
            raise BotViolation(
                f"has the bot {bot.name} return {reprlib.repr(answer)}{about}, but the options are "
                f"{reprlib.repr(options)}. Return one of decision.options."
                + quoted(place_of_frame(sys._getframe()))
            )
        return options.index(answer)

    def _mark_round(self, scores: Iterable[float], out: Iterable[int]) -> None:
        if self._is_in_bot or not self._watch:
            return
        if self._rounds >= self._most_moves:
            raise _CutOff
        self._rounds += 1
        if self._rounds == self._watch.reroll and stream.active:
            stream.active.state ^= REROLL_MASK
        try:
            figures, gone = self._figures(scores), [self._seat(each) for each in out]
        except (TypeError, ValueError) as error:
            raise InputError(
                f"standings() takes a list with a number a seat, and the seats that are out, but "
                f"{error}.{quoted(place_of_frame(sys._getframe()))}"
            ) from None
        if self.observer:
            self.observer.on_standings(figures, gone)
        if self._detail >= Detail.MOVES:
            self._write(events.ROUND, sum(1 << seat for seat in set(gone)), 0)
            for seat, score in enumerate(figures):
                self._write(events.SCORE, seat, score)

    def _read_outcome(self, result: Any) -> int:
        fields = fields_of(result)
        name = next((each for each in ("winner", "winners", "payoffs") if each in fields), None)
        if name is None:
            raise violations.not_a_game(f"The model returns {reprlib.repr(result)}, with no winner")
        value = fields[name]
        try:
            if name == "winner":
                return 0b11 if value is None else 1 << self._seat(value) << 2 | 1
            if not isinstance(value, list | tuple) or (name == "payoffs" and not value):
                raise TypeError(f"{reprlib.repr(value)} is not a list with an entry a seat")
            if name == "winners":
                return sum({1 << self._seat(each) for each in value}) << 2 | 1
            for seat, payoff in enumerate(self._figures(value)):
                self._write(events.PAYOFF, seat, payoff)
        except (TypeError, ValueError) as error:
            raise violations.not_a_game(f"The model returns `{name}`, but {error}") from None
        return 1

    def _seat(self, seat: Any) -> int:
        if (
            isinstance(seat, bool)
            or not isinstance(seat, Integral)
            or not 0 <= int(seat) < MOST_SEATS
        ):
            raise ValueError(f"{reprlib.repr(seat)} is not a seat from 0 to {MOST_SEATS - 1}")
        self._seats = max(self._seats, int(seat) + 1)
        return int(seat)

    def _figures(self, given: Iterable[Any]) -> list[float]:
        if isinstance(given, dict):
            raise TypeError("it was given a dict")
        figures = list(given)
        for figure in figures:
            if not (isinstance(figure, Real) and math.isfinite(figure)):
                raise ValueError(f"{reprlib.repr(figure)} is not a finite number")
        self._seat(max(len(figures) - 1, 0))
        return [float(each) for each in figures]

    def _write_end(self, outcome: int) -> None:
        self._write(events.LENGTH, self._seats, self._rounds)
        self._write(events.END, outcome, self._decisions)

    def _write(self, event: int, payload: int, figure: float) -> None:
        if self._detail:
            self._recorder.add_event(~(payload << events.EVENT_BITS | event), figure)


def fields_of(result: Any) -> Mapping[str, Any]:
    if (names := field_names(type(result))) is not None:
        return {name: getattr(result, name) for name in names}
    return result if isinstance(result, dict) else getattr(result, "_asdict", dict)()
