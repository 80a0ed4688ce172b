"""A supposed world: a value for each roll, card and secret pick of the game so far.

The game is replayed from the top with these in place of chance. They are filed by the decision
before which they come, so a change to one leaves the others in their places. A shuffle is a
permutation, whose change is a swap of two cards. Each seat has its own world, kept all game.
"""

from typing import Any

from oddsmith.compiler.runtime.play import control
from oddsmith.compiler.runtime.play.control import get, put
from oddsmith.compiler.runtime.play.records import Record, at
from oddsmith.compiler.runtime.primitives import digest, fetch, give_up, length, outlined, raw
from oddsmith.compiler.runtime.raw import plus, set_word, stirred, word

MOST_DECISIONS = 1 << 14
_MOST_USED, _MOST_CHANGES, _ROOM = 1 << 16, 32, 1 << 24
_FRACTION_BITS, _NEVER = 52, 1 << 40


class Draw(Record):
    """A shuffle, a roll or a secret pick. A variable follows for each card, or else just one."""

    next: "Draw"
    tag: int
    cards: int

    def variable(self, position: int) -> "Variable":
        return at(Variable, plus(self.address, Draw.WORDS + position * Variable.WORDS))


class Variable(Record):
    value: int
    first_use: int  # The first decision before which it is read.
    refusals: int  # How often a change to it has not fitted.
    draw: Draw
    # For a shuffle's nth, the digest of the card that was nth before it. For a secret pick, that of
    # the option to take if it is on offer.
    label: int
    new_value: int  # What this pass has made of a secret pick, or -1.
    new_label: int

    @property
    def card(self) -> int:
        """The digest of the card that the shuffle puts here."""
        return self.draw.variable(self.value).label if self.draw.cards else _NEVER


class Uses(Record):
    """The variables that a pass has read follow, in order."""

    count: int

    def __getitem__(self, position: int) -> Variable:
        return at(Variable, word(self.address, Uses.WORDS + position))

    def add(self, variable: Variable) -> None:
        if self.count < _MOST_USED:
            set_word(self.address, Uses.WORDS + self.count, variable.address)
            self.count += 1


class Change(Record):
    variable: Variable
    value: int  # From before, as is the label.
    label: int
    is_partner: int  # Whether it only gave way to another.


class Worlds(Record):
    seat: int
    random: int
    free: int
    filed: int  # How many decisions have a list of draws.
    ordinal: int  # Of the next draw since the last decision.
    cursor: Draw  # The last that was found.
    used: Uses  # By this pass.
    kept: Uses  # By the last pass that was accepted.
    changed: int

    def change(self, number: int) -> Change:
        return at(Change, plus(self.address, Worlds.WORDS + number * Change.WORDS))

    def head(self, decision: int) -> Draw:
        """It has only a `next`: the first draw before this decision."""
        return at(Draw, plus(self.address, _HEADS + decision))


_HEADS = Worlds.WORDS + 2 * _MOST_CHANGES * Change.WORDS
_USES = _HEADS + MOST_DECISIONS
_DRAWS = _USES + 2 * (Uses.WORDS + _MOST_USED)
SIZE = _DRAWS + _ROOM


def _worlds() -> Worlds:
    return at(Worlds, get(control.WORLDS))


def forget() -> None:
    _worlds().free, _worlds().filed = _DRAWS, 0


def take_up(seat: int, seed: int) -> None:
    worlds = _worlds()
    worlds.seat, worlds.random, worlds.changed = seat, seed, 0
    worlds.used = at(Uses, plus(worlds.address, _USES))
    worlds.kept = at(Uses, plus(worlds.used.address, Uses.WORDS + _MOST_USED))


def begin_pass() -> None:
    _worlds().used.count = 0
    pass_decision()


def pass_decision() -> None:
    _worlds().ordinal, _worlds().cursor = 0, at(Draw, 0)


def _bits() -> int:
    _worlds().random = state = raw("add", _worlds().random, 0x1E3779B97F4A7C15)
    return raw("lshr", stirred(stirred(state, 1), 2), 64 - _FRACTION_BITS)


def chance() -> float:
    """From a stream of the world's own."""
    return _bits() / (1 << _FRACTION_BITS)


def _below(bound: int) -> int:
    return int(chance() * bound)


def fraction() -> float:
    """The next roll, from 0 up to 1."""
    note_use(variable := next_draw(0).variable(0))
    return variable.value / (1 << _FRACTION_BITS)


def secret_pick(options: Any) -> int:
    """It keeps to its card where it can, and else to its place, as other cards change."""
    variable, count = next_draw(0).variable(0), length(options)
    note_use(variable)
    taken = int(variable.value / (1 << _FRACTION_BITS) * count)
    if variable.label and key_of(options, taken) != variable.label:
        for position in range(count):
            taken = position if key_of(options, position) == variable.label else taken
    variable.new_value = int((taken + 0.5) / count * (1 << _FRACTION_BITS))
    variable.new_label = key_of(options, taken)
    return taken


@outlined
def key_of(items: Any, position: int) -> int:
    put(control.DIGEST_BUDGET, control.OBJECTS_A_DIGEST)
    return digest(fetch(items, position), 0)


@outlined
def next_draw(cards: int) -> Draw:
    """A shuffle of so many cards, or for 0 a roll or a pick."""
    worlds, number = _worlds(), get(control.DECISIONS)
    tag = (worlds.ordinal << 28 | cards) << 6 | worlds.seat
    worlds.ordinal += 1
    while worlds.filed <= number:
        worlds.head(worlds.filed).next = at(Draw, 0)
        worlds.filed += 1
    link = worlds.cursor
    if not (link and link.next and link.next.tag == tag):
        link = worlds.head(number)
        while link.next and link.next.tag != tag:
            link = link.next
    if not link.next:
        link.next = _new_draw(tag, cards)
    worlds.cursor = link.next
    return link.next


@outlined
def _new_draw(tag: int, cards: int) -> Draw:
    worlds, count = _worlds(), max(cards, 1)
    draw = at(Draw, plus(worlds.address, worlds.free))
    worlds.free += Draw.WORDS + count * Variable.WORDS
    if worlds.free > SIZE:
        give_up("a game with so many hidden cards")
    draw.next, draw.tag, draw.cards = at(Draw, 0), tag, cards
    for position in range(count):
        variable, other = draw.variable(position), draw.variable(_below(position + 1))
        variable.value = other.value
        other.value = position if cards else _bits()
        variable.first_use, variable.draw, variable.new_value = _NEVER, draw, -1
        variable.refusals = variable.label = 0
    return draw


@outlined
def note_use(variable: Variable) -> None:
    variable.first_use = min(variable.first_use, get(control.DECISIONS))
    _worlds().used.add(variable)


def count_used() -> int:
    return _worlds().kept.count


@outlined
def change(how_many: int, prefers_free: bool) -> int:
    """Change some variables at random. Gives the first decision that this can affect."""
    first = _NEVER
    for _ in range(min(how_many, _MOST_CHANGES) if count_used() else 0):
        variable, tries = _recent(), 0
        while prefers_free and tries < 50 and _below(1 + variable.refusals**2):
            variable, tries = _recent(), tries + 1
        if cards := variable.draw.cards:
            first = min(first, _swap(variable, variable.draw.variable(_below(cards))))
        else:
            _replace(variable, _bits(), False)
            variable.label, first = 0, min(first, variable.first_use)
    return first


@outlined
def exchange(unwanted: int, wanted: int) -> int:
    """Put a card where another one was read, by their digests. Otherwise it is as `change`."""
    variable, found = _recent() if count_used() else at(Variable, 0), 0
    for position in range(count_used()):
        if (each := _worlds().kept[position]).card == unwanted:
            found += 1
            variable = each if _below(found) == 0 else variable
    other, found = at(Variable, 0), 0
    for position in range(variable.draw.cards if variable else 0):
        if (each := variable.draw.variable(position)).card == wanted:
            found += 1
            other = each if _below(found) == 0 else other
    return _swap(variable, other) if other else change(1, False)


def _swap(variable: Variable, other: Variable) -> int:
    old = variable.value
    _replace(variable, other.value, False)
    _replace(other, old, True)
    return min(variable.first_use, other.first_use)


def _recent() -> Variable:
    """One of the last 2, 4, 8, … that were read, as a misfit most often has a recent cause."""
    count = count_used()
    window = min(2 << _below(count.bit_length() + 1), count)
    return _worlds().kept[count - 1 - _below(window)]


def _replace(variable: Variable, value: int, is_partner: bool) -> None:
    undo = _worlds().change(_worlds().changed)
    undo.variable, undo.value, undo.label = variable, variable.value, variable.label
    undo.is_partner = int(is_partner)
    _worlds().changed += 1
    variable.value = value


@outlined
def settle(is_accepted: bool, is_counted: bool) -> None:
    """Keep or undo the changes. If `is_counted`, that bears on which are tried again."""
    worlds = _worlds()
    while worlds.changed:
        worlds.changed -= 1
        undo = worlds.change(worlds.changed)
        variable = undo.variable
        if not is_accepted:
            variable.value = undo.value
            variable.label = variable.label if variable.draw.cards else undo.label
        if is_counted and not undo.is_partner:
            refusals = variable.refusals
            variable.refusals = refusals // 2 if is_accepted else min(refusals + 1, 30)
    if is_accepted:
        for position in range(worlds.used.count):
            if (variable := worlds.used[position]).new_value >= 0:
                variable.value, variable.label = variable.new_value, variable.new_label
        worlds.used, worlds.kept = worlds.kept, worlds.used
