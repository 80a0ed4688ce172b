"""The tab in which a person takes a seat, and plays the game against bots."""

import inspect
import re
import secrets
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import Any

from nicegui import background_tasks, ui

from oddsmith.analyses import analysis_named
from oddsmith.analyses.playtest.sitting import Event, Position, Sitting
from oddsmith.analyses.shared.analysis import values_of
from oddsmith.engines.models.parameters import Typed
from oddsmith.errors import OddsmithError
from oddsmith.files import drafts
from oddsmith.report.text import printable
from oddsmith.report.wording import number
from oddsmith.studio.folder import Folder
from oddsmith.studio.frame import button, page_worker
from oddsmith.studio.model.analysis_form import choice_box, offer
from oddsmith.studio.model.query import Query
from oddsmith.studio.model.seen import seen_html
from oddsmith.studio.model.view import Played
from oddsmith.studio.report_view import ErrorLabel, Working
from oddsmith.studio.worker import Cancelled
from oddsmith.tables.table import listed

_GAMES = 1_000_000
_MOST_EVENTS = 500
_FEW_OPTIONS = 12
_FIELDS = re.compile(r"(\w*)\(([^()]+), ([^(),]+)\)")

_kept: list[tuple[object, Sitting]] = []  # In the worker, so that a move compiles nothing.


def _position(question: Query, played: Played) -> Position:
    assert played.game is not None
    with drafts(question.drafts):
        if not _kept or _kept[0][0] != (question, played.rivals):
            options = values_of(analysis_named("playtest").options, question.options)
            taken = inspect.signature(Sitting).parameters
            params = {name: Typed(text) for name, text in question.params.items()}
            given = {name: each for name, each in options.items() if name in taken}
            sitting = Sitting(question.model, params, played.rivals, **given)
            _kept[:] = [((question, played.rivals), sitting)]
        sitting = _kept[0][1]
        return sitting.position(min(played.seat, len(sitting.bots) - 1), played.game, played.moves)


class PlayTab:
    def __init__(
        self,
        folder: Folder,
        played: Played,
        question_now: Callable[[], Query],
        on_change: Callable[[], None],
        on_error: Callable[[OddsmithError], None],
    ) -> None:
        self.played, self._folder, self._worker = played, folder, page_worker(folder)
        self._question_now, self._on_change, self._on_error = question_now, on_change, on_error
        self._asked: tuple[Query, Played] | None = None
        self._bots: Sequence[str] = ()
        self._boxes: dict[int, ui.select] = {}
        self._seating: object = None
        self._turn, self._is_busy = 0, False
        with ui.element().classes("scrolls padded play") as self._root:
            ui.label("Take a seat against the bots. You see only what that seat knows.").classes(
                "quiet"
            )
            with ui.element().classes("line form"):
                self._seats = ui.element().style("display: contents")
                button("New game", "play_arrow", main=True).on_click(self._new_game)
                self._undo = button("Undo", "undo").on_click(self._take_back)
                self._working = Working(self._worker.cancel).classes("soon")
            self._problem = ErrorLabel()
            self._table = ui.element().classes("at-table")
        self._undo.disable()

    def offer(self, bots: Sequence[str]) -> None:
        self._bots = bots
        for box in self._boxes.values():
            offer(box, bots)

    def forget_the_model(self) -> None:
        self._turn, self._asked = self._turn + 1, None
        self._worker.cancel()
        self._working.end()
        self._table.classes("stale")

    def follow(self) -> None:
        """For a tab that is in view: it deals a first game, or catches up with the settings."""
        if self.played.game is None:
            self._new_game()
        else:
            self._change()

    def _new_game(self) -> None:
        self._change(game=secrets.randbelow(_GAMES), moves=[])

    def _take_back(self) -> None:
        self._change(moves=self.played.moves[:-1])

    def _move(self, moves: list[str]) -> None:
        if not self._is_busy:  # The second click of a double one is no move.
            self._change(moves=moves)

    def _seat_rival(self, seat: int, bot: str | None) -> None:
        rivals = {at: each for at, each in (self.played.rivals | {seat: bot}).items() if each}
        self._seating = None
        self._change(rivals=rivals, moves=[])

    def _change(self, **changes: Any) -> None:
        self.played = self.played.model_copy(update=changes)
        self._on_change()
        self._undo.set_enabled(bool(self.played.moves))
        try:
            bots = {"bots": [",".join(self.played.rivals.values())]}
            question = self._question_now().but("playtest", options=bots).within(self._folder)
        except OddsmithError as error:
            return self.fail(error)
        if self._asked != (question, self.played):
            self._asked, self._turn, self._is_busy = (question, self.played), self._turn + 1, True
            background_tasks.create(self._play(*self._asked, self._turn), context=self._root)

    async def _play(self, question: Query, played: Played, turn: int) -> None:
        self._working.begin("The bots are thinking…")
        self._root.props("aria-busy=true")
        try:
            position = await self._worker.run(
                _position, question, played, on_progress=self._working.advance
            )
        except Cancelled:
            if turn == self._turn:
                self.fail("Cancelled.")
        except OddsmithError as error:
            if turn == self._turn:
                self.fail(error)
                self._on_error(error)
        else:
            if turn == self._turn:
                self._show(question, position)
        finally:
            if turn == self._turn:
                self._is_busy = False
                self._working.end()
                self._root.props("aria-busy=false")

    def fail(self, error: object) -> None:
        """The seats stay, since one of their bots may be what has to change."""
        self._asked = None
        self._problem.tell(error)
        self._table.classes("stale")
        if not self._boxes:
            seats = max(self.played.seat, *self.played.rivals, 0) + 1
            self._show_seats([self.played.rivals.get(seat) for seat in range(seats)])

    def _show(self, question: Query, position: Position) -> None:
        lost = len(self.played.moves) - len(position.moves)
        seat = min(self.played.seat, len(position.bots) - 1)
        self.played = self.played.model_copy(update={"moves": position.moves, "seat": seat})
        self._asked = question, self.played
        self._on_change()
        self._undo.set_enabled(bool(position.moves))
        self._problem.tell(None)
        self._show_seats(position.bots)
        self._table.clear()
        with self._table.classes(remove="stale"):
            if lost:
                ui.label(
                    "The rules or the settings have changed, so the game has gone back to the "
                    "last point that your moves still reach."
                ).classes("notice")
            self._add_turn(position)
            with ui.element().classes("knowledge"):
                ui.html(seen_html(position.seen), sanitize=False).classes("seen")
                ui.html(_log_html(position, seat), sanitize=False).classes("log")

    def _add_turn(self, position: Position) -> None:
        if not position.options:
            ui.label(_verdict(position, self.played.seat)).classes("turn over").props("role=status")
            return
        name = f": {printable(position.decision)}" * bool(position.decision)
        ui.label(f"Your move{name}").classes("turn").props("role=status")
        with ui.element().classes("options"):
            for stem, endings in _grouped(position.options).items():
                with ui.element().classes("group"):
                    if stem:
                        ui.label(printable(stem)).classes("quiet")
                    for label, ending in endings.items():
                        option = ui.button(printable(ending)).props("no-caps outline")
                        option.props["aria-label"] = printable(label)
                        option.on_click(partial(self._move, [*position.moves, label]))

    def _show_seats(self, bots: Sequence[str | None]) -> None:
        if self._seating == (seating := (self.played.seat, list(bots))):
            return
        self._seating, self._boxes = seating, {}
        self._seats.clear()
        with self._seats:
            own = ui.select(list(range(len(bots))), label="Your seat", value=self.played.seat)
            own.props("dense outlined stack-label options-dense")
            own.on_value_change(lambda it: self._change(seat=it.value, moves=[]))
            for seat, bot in enumerate(bots):
                if seat != self.played.seat:
                    box = choice_box(f"Seat {seat}", self.played.rivals.get(seat, bot))
                    box.classes("medium").props(remove="clearable")
                    box.on_value_change(lambda it, seat=seat: self._seat_rival(seat, it.value))
                    self._boxes[seat] = box
        self.offer(self._bots)


def _grouped(labels: Sequence[str]) -> dict[str, dict[str, str]]:
    """Many options such as `Bid(number=3, face=5)` get a row for all but their last field."""
    groups: dict[str, dict[str, str]] = {}
    for label in labels:
        found = _FIELDS.fullmatch(label) if len(labels) > _FEW_OPTIONS else None
        stem, ending = (f"{found[1]} {found[2]}".strip(), found[3]) if found else ("", label)
        groups.setdefault(stem, {})[label] = ending
    return groups if 2 * len(groups) <= len(labels) else {"": dict(zip(labels, labels))}


def _who(seat: int, own: int, bots: Sequence[str]) -> str:
    return "You" if seat == own else f"Seat {seat} ({bots[seat % len(bots)]})"


def _verdict(position: Position, own: int) -> str:
    if not (outcome := position.outcome):
        return "The game was cut off, as it went on too long."
    if payoffs := outcome.get("payoffs"):
        paid = (f"{_who(at, own, position.bots)}: {number(it, 6)}" for at, it in enumerate(payoffs))
        return f"The game is over. {'. '.join(paid)}."
    if outcome.get("winner", 0) is None:
        return "A draw."
    seats = sorted(set(outcome.get("winners", [outcome.get("winner")])), key=lambda it: it != own)
    names = [_who(seat, own, position.bots) for seat in seats] or ["Nobody"]
    return f"{listed(names, 32)} win{'s' * (len(names) == 1 and own not in seats)}."


def _log_html(position: Position, own: int) -> str:
    """The latest comes first, and all since the person's own last move stands out."""

    def item(at: int, event: Event) -> str:
        who = "" if event.seat is None else _who(event.seat, own, position.bots)
        lead = ", ".join(filter(None, [who, event.decision]))
        lead = f'<span class="quiet">{escape(printable(lead))}:</span> ' * bool(lead)
        return f'<li class="{"fresh" * (at > last)}">{lead}{escape(printable(event.text))}</li>'

    events = position.events[-_MOST_EVENTS:]
    last = max((at for at, each in enumerate(events) if each.seat == own), default=-1)
    items = "".join(item(at, each) for at, each in reversed(list(enumerate(events))))
    note = "The game gives <code>sees</code>, so the others' moves are not listed."
    note = note if position.hides_moves else "" if events else "None yet."
    return f'<div class="name">Moves, latest first</div><p class="quiet">{note}</p><ul>{items}</ul>'
