"""Watches a few games in CPython, to see which named things are offered, dealt and held."""

import inspect
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from oddsmith.compiler.contract import GOAL
from oddsmith.compiler.runtime.play.events import Detail
from oddsmith.engines.bots.experiments import names_in
from oddsmith.engines.bots.lineup import built_in
from oddsmith.engines.bots.python_driver import GameObserver, WatchOptions, fields_of
from oddsmith.engines.models.user_code import is_users
from oddsmith.engines.sample.job import Job
from oddsmith.errors import ModelError
from oddsmith.rules.decisions import Decision
from oddsmith.rules.hands import Hand

_GAMES, _FEWEST_GAMES, _MOST_OPTIONS, _MOST_MOVES = 60, 16, 40_000, 1000
_FIRST_TRIAL = 1 << 29
_MOST_DEALS, _DEEPEST = 64, 5


@dataclass
class Deal:
    names: set[str]  # Of all that it was drawn from.
    drawn: list[list[str]]  # The names in each card, by position.
    is_whole: bool  # A shuffle.


@dataclass
class Opening:
    """One game, up to its first decision."""

    deals: list[Deal] = field(default_factory=list)
    variables: list[Any] | None = None
    held: dict[int, dict[int, set[str]]] = field(default_factory=dict)  # By the count of seats.
    piles: list[tuple[int, set[str]]] = field(default_factory=list)  # Each list's size and names.
    loose: set[str] = field(default_factory=set)  # Those that a variable holds alone.
    first_seat: int = 0
    first_offer: set[str] = field(default_factory=set)


@dataclass
class Sightings:
    # By name: what bears it. An option or a card counts by the first name in it.
    offered: dict[str, dict[str, Any]] = field(default_factory=dict)  # For each decision.
    dealt: dict[str, Any] = field(default_factory=dict)
    anywhere: dict[str, set[str]] = field(default_factory=dict)  # All names, with their decisions.
    openings: list[Opening] = field(default_factory=list)
    is_won: bool = True  # Whether it has winners, and not payoffs or a goal.
    seats: int = 1


def watched(job: Job) -> Sightings:
    """The players choose at random, so that they try everything."""
    job = replace(
        job,
        model=replace(job.model, bots=(built_in("random"),)),
        watch=WatchOptions(Detail.ENDS, _MOST_MOVES),
    )
    watcher = _Watcher()
    with job.in_python() as python:
        assert python.referee
        python.seed_every_generator()
        python.referee.observer = GameObserver(watcher.on_move, on_deal=watcher.on_deal)
        python.on_result = watcher.on_result
        for game in range(_GAMES):
            watcher.begin()
            python.run(job.seed, _FIRST_TRIAL + game, _FIRST_TRIAL + game + 1)
            if python.failure:
                raise ModelError(str(python.failure))
            watcher.note_holdings()
            if game >= _FEWEST_GAMES and watcher.options > _MOST_OPTIONS:
                break
        watcher.seen.seats = max(python.referee.seats_ever, 1)
    watcher.seen.is_won &= GOAL not in job.defines
    return watcher.seen


def results_of(job: Job) -> Any:
    """What one trial returns, with random players."""
    results: list[Any] = []
    with replace(job, model=replace(job.model, bots=())).in_python() as python:
        python.on_result = results.append
        python.run(job.seed, 0, 1)
    if python.failure:
        raise ModelError(str(python.failure))
    return results[0]


class _Watcher:
    def __init__(self) -> None:
        self.seen, self.options = Sightings(), 0
        self._frames: list[Any] = []

    def begin(self) -> None:
        self._opening, self._has_begun, self._frames = Opening(), False, []
        self.seen.openings.append(self._opening)

    def on_result(self, result: Any) -> None:
        fields = fields_of(result)
        self.seen.is_won = "winner" in fields or "winners" in fields

    def on_deal(self, cards: list[Any], drawn: list[Any]) -> None:
        names = {name for card in cards for name in self._note(card, self.seen.dealt, None)}
        if names and not self._has_begun and len(self._opening.deals) < _MOST_DEALS:
            by_position = [[name for name, _ in names_in(card)] for card in drawn]
            self._opening.deals.append(Deal(names, by_position, len(cards) == len(drawn)))
            self._keep_frames()

    def on_move(self, decision: Decision, taken: int) -> None:
        if not self._has_begun:
            self._keep_frames()
            self.note_holdings()
            self._opening.first_seat = decision.player
            self._opening.first_offer = {n for it in decision.options for n, _ in names_in(it)}
        self.options += len(decision.options)
        if len(decision.options) > 1:
            offered = self.seen.offered.setdefault(decision.name, {})
            for option in decision.options:
                self._note(option, offered, decision.name)

    def _note(self, value: Any, among: dict[str, Any], decision: str | None) -> list[str]:
        named = list(names_in(value))
        for name, _ in named:
            decisions = self.seen.anywhere.setdefault(name, set())
            decisions |= set() if decision is None else {decision}
        # A move such as Buy(card) or ("buy", card) is named for its card.
        ranked = sorted(named, key=lambda pair: (is_known_by_class(*pair), type(pair[1]) is str))
        for name, bearer in ranked[:1]:
            among.setdefault(name, bearer)
        return [name for name, _ in named]

    def _keep_frames(self) -> None:
        """A frame that is kept still has its variables when its function has returned."""
        frame = inspect.currentframe()
        while frame and frame.f_code.co_name != "_attempt":
            if is_users(frame.f_code.co_filename) and frame not in self._frames:
                self._frames.append(frame)
            frame = frame.f_back

    def note_holdings(self) -> None:
        if not self._has_begun:
            self._has_begun = True
            for frame in self._frames:
                for value in list(frame.f_locals.values()):
                    self._opening.loose.update(name for name, _ in names_in(value))
                    _note_by_seat(value, self._opening, 0, set())


def is_known_by_class(name: str, bearer: Any) -> bool:
    """As where each card is a subclass of Card, with no name of its own."""
    return type(bearer).__name__ == name != getattr(bearer, "name", None)


def _note_by_seat(value: Any, opening: Opening, depth: int, met: set[int]) -> None:
    """Any list may have an entry a seat, so each is filed by its length. Hands go under 0."""
    if depth > _DEEPEST or id(value) in met:
        return
    met.add(id(value))
    held = opening.held
    if isinstance(value, Hand):
        if value._seats.bit_count() == 1:
            seat = value._seats.bit_length() - 1
            held.setdefault(0, {}).setdefault(seat, set()).update(_names_within(value, 0))
        return
    parts = list(_parts_of(value))
    if isinstance(value, list | tuple | deque | set):
        opening.piles.append((len(parts), {name for it in parts for name, _ in names_in(it)}))
    if isinstance(value, list | tuple | Mapping) and 1 < len(parts) <= 8:
        for seat, part in enumerate(parts):
            held.setdefault(len(parts), {}).setdefault(seat, set()).update(_names_within(part, 0))
    for part in parts:
        _note_by_seat(part, opening, depth + 1, met)


def _names_within(value: Any, depth: int) -> Iterator[str]:
    yield from (name for name, _ in names_in(value))
    for part in _parts_of(value) if depth < 2 else ():
        if isinstance(part, list | tuple | deque | set) or isinstance(
            value, list | tuple | deque | set
        ):
            yield from _names_within(part, depth + 1)


def _parts_of(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping):
        yield from value.values()
    elif isinstance(value, list | tuple | deque | set):
        yield from value
    elif not callable(value) and not inspect.ismodule(value):
        yield from getattr(value, "__dict__", {}).values()
