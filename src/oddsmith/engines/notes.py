"""What a model was seen to do that its designer should know of."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

from oddsmith.compiler.contract import BotKind, Branch, Difference, Place
from oddsmith.compiler.ir.model import Notes
from oddsmith.engines.differences.warnings import warnings_of
from oddsmith.engines.models.model import Model
from oddsmith.engines.models.user_code import place_of_frame, quoted
from oddsmith.errors import ModelError
from oddsmith.notes import Note, listed, warning

_FEWEST_TO_CALL_RARE = 100
MIXED_SEES = "Some decisions give `sees` and some do not. Give it at every choose(), or at none."
RANDOM_DECISIONS = Note(
    "random_decisions",
    "Every decision was made at random, each option as likely as the others. Real "
    "players will choose better.",
)


@dataclass
class GameNotes(Notes):
    warnings: frozenset[Note] = frozenset()


@dataclass
class Observations:
    seeds: Place | None = None
    prints: bool = False
    changes_state: set[str] = field(default_factory=set)
    differences: set[tuple[Difference, Place]] = field(default_factory=set)
    table_notes: list[str] = field(default_factory=list)
    # A decision that gives `sees`, under True, and one that does not, under False.
    decisions: dict[bool, Place | None] = field(default_factory=dict)
    seats: int = 0  # How many the bots have met.
    shows_shuffles: bool = False
    knowledge: Note | None = None
    warnings: set[Note] = field(default_factory=set)  # About what `learned` has learned.

    @classmethod
    def in_code(cls, notes: Notes) -> "Observations":
        seen = cls(notes.seeds, notes.prints, set(notes.changes_state), seats=notes.seats)
        seen.differences = set(notes.differences)
        seen.knowledge = _knowledge(notes) if notes.has_piles or notes.secrets is not None else None
        seen.warnings = set(notes.warnings if isinstance(notes, GameNotes) else ())
        return seen

    def note(self, difference: Difference) -> None:
        """At the designer's line that is running now."""
        if place := place_of_frame(sys._getframe(1)):
            self.differences.add((difference, place))

    def include(self, other: "Observations") -> None:
        self.seeds = self.seeds or other.seeds
        self.prints |= other.prints
        self.changes_state |= other.changes_state
        self.differences |= other.differences
        self.table_notes = self.table_notes or other.table_notes
        self.decisions = other.decisions | self.decisions
        self.seats = max(self.seats, other.seats)
        self.shows_shuffles |= other.shows_shuffles
        self.knowledge = self.knowledge or other.knowledge
        self.warnings |= other.warnings

    def refuse_mixed_sees(self) -> None:
        if len(self.decisions) > 1:
            raise ModelError(
                MIXED_SEES + quoted(self.decisions[True]) + quoted(self.decisions[False])
            )


def _knowledge(notes: Notes) -> Note:
    if notes.secrets is not None:
        fact = (
            "Each player was taken to know their own hands, the size of every hand, the picks that "
            "were not secret, what they were shown, and all else but face-down piles."
        )
        if notes.telltales:
            names = listed([f"`{each}`" for each in notes.telltales], 8)
            fact += f" All see {names}, which an `if` sets by what is in a hand."
        if notes.marks:
            names = listed([f"`{each}`" for each in notes.marks], 8)
            fact += f" Only those who see a card see its {names}. Keep a public hint elsewhere."
        if not notes.secrets:
            return Note("knowledge", fact)
        fact += (
            f" Nobody sees {listed([f'`{each}`' for each in notes.secrets], 8)}, which the rules "
            "work out from a hand or a secret pick. Players still remember what they saw or picked."
        )
        remedy = "If all should see one of these, let a secret into it only after show()."
        return Note("knowledge", fact, remedy)
    fact = (
        "Players were taken to know every earlier roll and choice, and each card that the rules "
        "draw or look at, but not the order of a face-down pile."
    )
    if notes.deals:
        fact += f" They see the cards that are dealt at {listed(sorted(map(str, notes.deals)))}."
    return Note("knowledge", fact)


def bot_notes(model: Model, observed: Observations, chooses: bool) -> list[Note]:
    if all(bot.kind is BotKind.RANDOM for bot in model.bots):
        return [RANDOM_DECISIONS] * chooses
    if not chooses:
        return [
            warning("idle_bots", "the model never calls choose(), so the bots had nothing to do.")
        ]
    if len(model.bots) > max(observed.seats, 1):
        return [
            warning(
                "idle_bots",
                f"{len(model.bots)} bots were given, but no seat after seat "
                f"{observed.seats - 1} made a decision.",
                "Check the `player` of each choose().",
            ),
            *sorted(observed.warnings),
        ]
    return sorted(observed.warnings)


def model_notes(model: Model, observed: Observations) -> Iterator[Note]:
    """The notes that hold whatever the analysis."""
    of_tables = (Note("table", each) for each in (*model.tables.notes, *observed.table_notes))
    yield from dict.fromkeys([*model.notes, *of_tables])
    if place := model.draws_on_loading:
        yield warning(
            "draw_on_loading",
            f"{place.file if not place.line else place} draws at random while the file "
            "loads, so that draw is the same in every trial.",
            f"To draw afresh each time, move it into {model.name}().",
            place=place,
        )
    seeds = {(Difference.SEED, at) for at in (observed.seeds, model.seeds_on_loading) if at}
    copies = {(Difference.GENERATOR_COPY, at) for at in [model.copies_on_loading] if at}
    differences = observed.differences | seeds | copies
    if model.keeps_state:
        differences = {each for each in differences if each[0] is not Difference.REWOUND_ITERATOR}
    yield from warnings_of(differences, getattr(model.function, "__name__", ""))
    if place := observed.seeds or model.seeds_on_loading:
        yield Note(
            "seed_ignored",
            f"{place}: random.seed and other seeds are ignored, because each trial has "
            "its own random stream.",
            "For other trials, use --seed.",
            place=place,
        )
    if (changed := observed.changes_state - model.renewed) and not model.keeps_state:
        yield warning(
            "state_reset",
            f"the model changes state that outlives a trial: {listed(changed)}. Every "
            "trial starts again from the state as loaded.",
            "To carry it from one trial to the next, add --keep-state.",
        )
    if observed.knowledge:
        yield observed.knowledge
    if observed.shows_shuffles:
        yield warning(
            "shuffles_shown",
            "in CPython, a bot's `.sees` holds shuffled lists in their true order.",
            "Keep your bots from reading them, or give `sees`.",
        )
    if observed.prints:
        yield Note(
            "prints_hidden",
            "What the model prints is hidden.",
            "To see it for one trial, use --replay 0.",
            flag="--replay",
        )


def rare_cases(untaken: list[Branch], always_zero: list[str], trials: int) -> list[Note]:
    cases = [
        f"the rarest row at {each.place} was never drawn"
        if each.column is None
        else f"the test at {each.place} was never {str(each.truth).lower()}"
        for each in untaken
    ] or [f"{name} was never other than 0" for name in always_zero]
    if not cases or trials < _FEWEST_TO_CALL_RARE:
        return []
    return [
        Note(
            "rare_case",
            f"In all these trials, {listed(list(dict.fromkeys(cases)), 3)}. If such a case "
            f"can happen, its chance is likely under 1 in {trials // 3:,}, and the "
            "means leave out what it is worth.",
            place=untaken[0].place if untaken else None,
            metrics=() if untaken else always_zero,
        )
    ]


def unsettled(names: list[str]) -> Note:
    return warning(
        "unsettled",
        f"the long run has not settled for {listed(names)}. Such a figure depends on how "
        "long play has gone on, or on how it began, as a bankroll or a running total "
        "does.",
        "Measure what one pass adds instead, or run more trials if it only settles slowly.",
        metrics=names,
    )
