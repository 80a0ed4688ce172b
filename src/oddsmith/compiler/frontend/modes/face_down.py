"""Decides what the players see of a shuffled pile, for best play and the bots alike.

A card is seen when the rules draw it, deal it or index it. Moving, copying, cutting, wrapping and
counting leave it face down. A loop that depends on the order glimpses the cards.

Two things are unclear, and stop the trial. One is a blind draw of a glimpsed card. The other is a
deal into a list that is used just as a pile is: it is drawn from blindly, and never read. How a
list is used is a fact of its family, kept as a field with no words so that it follows merges.
"""

import ast
import operator
from collections import abc, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from oddsmith.compiler.contract import Cause, Stop
from oddsmith.compiler.frontend.analysis import classes, dealing
from oddsmith.compiler.frontend.analysis.reductions import reduction_in
from oddsmith.compiler.frontend.analysis.scopes import ComprehensionNode
from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, CallArguments
from oddsmith.compiler.frontend.operations import containers, operators
from oddsmith.compiler.ir.model import Value, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import INNER_LIST, NEVER, NONE, Ref, Struct, Type
from oddsmith.compiler.runtime import (
    counters,
    folds,
    iterators,
    itertools,
    piles,
    primitives,
    sets,
    sorting,
)
from oddsmith.compiler.runtime.exact import face_down as for_best_play
from oddsmith.compiler.runtime.exact.lazy_shuffle import LazyCard
from oddsmith.compiler.runtime.lists import List
from oddsmith.compiler.runtime.play import hidden_cards as for_bots
from oddsmith.compiler.runtime.play.hidden_cards import HiddenCard
from oddsmith.compiler.runtime.queues import Deque, deque_of
from oddsmith.compiler.runtime.sequences import Sequence, list_of, push, tuple_of
from oddsmith.rules import chance, decisions
from oddsmith.rules.hands import Hand

# A list is popped at one end, or indexed there, or read in any other way.
_DRAWN, _TOP_READ, _READ = "[drawn]", "[top read]", "[read]"
_HAND_OR_PILE = (
    "takes shuffled cards into a list that is only ever drawn from, so it is unclear whether the "
    "players see them. For a face-down pile, use Deck(cards), or pile[n:] for the rest of one. For "
    "a hand, deal it with [pile.pop() for _ in range(n)]."
)
# These tell what a list holds, but not in which order.
_ORDER_BLIND: set[Any] = {
    *(Sequence.count, Sequence.__contains__, counters.counter_of, sets.set_of, sets.frozenset_of),
    *(folds.total, folds.any_of, folds.all_of, sorting.sorted_list),
}
_ORDER_BLIND_IF_ALONE: set[Any] = {folds.smallest, folds.largest}
_READING = {*_ORDER_BLIND, *_ORDER_BLIND_IF_ALONE, Sequence.__iter__, Sequence.index, List.remove}
_READING |= {decisions.choose, List.sort, Deque.__iter__, Deque.__getitem__, Deque.remove}
_FOR_A_DEQUE: dict[Any, Any] = {
    Deque.count: Sequence.count,
    Deque.__contains__: Sequence.__contains__,
}
_ENDS = {List.pop: -1, Deque.pop: -1, Deque.popleft: 0}


def lower_call(b: Builder, thing: Any, given: CallArguments) -> Value | None:
    """A call that may touch a face-down pile. None if it is to be lowered as any other."""
    if b.is_as_usual:
        b.is_as_usual = False
        return None
    if not (given.positional and (b.frame.is_users or thing is primitives.item) and applies(b)):
        return None
    first, lower = given.positional[0], _LOWERINGS.get(thing)
    if thing in _READING and (cards := _list_in(b, first.type)):
        cards.heap.field(_READ).widen(NONE)
    is_alone = len(given.positional) == 1 and thing in _ORDER_BLIND_IF_ALONE
    is_blind = is_alone or thing in _ORDER_BLIND or thing in _FOR_A_DEQUE
    if is_blind and values.class_of(first.type) is deque and _may_hide(b, first.type):
        on_list = given._replace(positional=[_cells(b, first), *given.positional[1:]])
        return b.call_known(_FOR_A_DEQUE.get(thing, thing), on_list)
    if lower and not given.rest:
        return lower(b, thing, given)
    return _counted(b, thing, given) if is_blind else None


@contextmanager
def looping(b: Builder, loop: ast.For, source: Value) -> Iterator[Value]:
    """What a loop of the model's should run over. For a bot, a tally is of the cards unturned."""
    frame, is_written = b.frame, not isinstance(b.frame.routine.scope.node, ComprehensionNode)
    if not (is_written and applies(b) and _piles_in(b, source)):
        yield source
        return
    if b.inference.game and not b.inference.deciding[loop].read(b.instance):
        tally = reduction_in(frame.routine.scope, loop)
        if tally and {"append"} not in tally.ways.values():
            source = b.run(for_bots.as_multiset, source)
    frame.pile_loops.append(loop)
    try:
        yield source
    finally:
        frame.pile_loops.pop()


def is_unclear(b: Builder, test: Value, what: Value) -> None:
    _unclear_if(b, operators.truth(b, test), values.known(b, what))


def _unclear_if(b: Builder, test: Word, what: str = _HAND_OR_PILE) -> None:
    """Lowering goes on, since the code that follows may show a list to be a hand."""
    if test != 0:
        b.emit(Op.CHECK, [b.negate(test)], detail=Stop(Cause.UNCLEAR, what, b.place))


def applies(b: Builder) -> bool:
    if b.inference.exact:
        return b.inference.chooses_openly.read(b.instance)
    return bool(b.inference.game and b.game.hides_cards.read(b.instance))


def _engine(b: Builder) -> ModuleType:
    return for_best_play if b.inference.exact else for_bots


def _as_usual(b: Builder, thing: Any, given: CallArguments) -> Value:
    b.is_as_usual = True
    return b.call_known(thing, given)


def _list_in(b: Builder, of: Type) -> Ref | None:
    """The list or tuple that holds a container's cards."""
    if isinstance(of, Ref) and (of.heap.cls is deque or classes.extends_list(of.heap.cls)):
        of = of.heap.field("_items" if of.heap.cls is deque else INNER_LIST).read(b.instance)
    return of if isinstance(of, Ref) and of.heap.is_sequence else None


def _cells(b: Builder, pile: Value) -> Value:
    return memory.get_field(b, pile, "_items") if values.class_of(pile.type) is deque else pile


def _may_hide(b: Builder, of: Type) -> bool:
    held = (memory.item_type(b, cards) if (cards := _list_in(b, of)) else None) or NEVER
    hides = not {LazyCard, HiddenCard}.isdisjoint(map(values.class_of, held.members))
    b.program.notes.has_piles |= hides
    return hides


def _piles_in(b: Builder, source: Value) -> list[Value]:
    """The face-down piles that an iterable goes through."""
    if not isinstance(source.type, Struct):
        return [source] if _may_hide(b, source.type) else []
    parts, routine = values.parts(source), values.generator_of(source.type)
    if routine and routine.is_users:
        parts = parts[: len(routine.scope.parameters)]
    return [pile for part in parts for pile in _piles_in(b, part)]


def _is_used(b: Builder, of: Type, way: str) -> bool:
    cards = _list_in(b, of)
    return cards is not None and cards.heap.field(way).read(b.instance) != NEVER


def _acts_as_pile(b: Builder, cards: Value, is_dealt: bool = False) -> bool:
    """Reading the first card is what a hand is for, if a number of cards was dealt to it."""
    if any(issubclass(values.class_of(each), Hand) for each in cards.type.members):
        return False
    drawn, top_read, read = (_is_used(b, cards.type, way) for way in (_DRAWN, _TOP_READ, _READ))
    return not read and (drawn and not top_read if is_dealt else drawn or top_read)


def _any_face_down(b: Builder, piles_: list[Value]) -> Word:
    found: Word = 0
    for pile in piles_:
        found = b.op(Op.OR, found, b.run(piles.count_face_down, _cells(b, pile)).words[0])
    return b.op(Op.NE, found, 0)


def _read(b: Builder, thing: Any, given: CallArguments) -> Value | None:
    """The runtime reads an item. Within a loop of its own, that is a glimpse."""
    items = given.positional[0]
    if not (_may_hide(b, items.type) and _is_used(b, items.type, _DRAWN)):
        return None
    frames = b.frame.chain()
    own = frames[: next((at for at, each in enumerate(frames) if each.is_users), len(frames))]
    is_bulk = any(each.loops and each.routine.scope.file != piles.__file__ for each in own)
    return b.run(_engine(b).glimpse, *given.positional) if is_bulk else None


def _subscript(b: Builder, thing: Any, given: CallArguments) -> Value | None:
    (pile, key), scope, node = given.positional, b.frame.routine.scope, b.frame.node
    is_slice = values.class_of(key.type) is slice
    if not is_slice and dealing.goes_straight_back(scope, node):
        return b.run(piles.moved, pile, key) if _may_hide(b, pile.type) else None
    if not is_slice and (cards := _list_in(b, pile.type)):
        cards.heap.field(_TOP_READ if values.known(b, key) in (0, -1) else _READ).widen(NONE)
    if not (is_slice and _may_hide(b, pile.type)):
        return None
    cells = b.run(piles.cut, pile, key)
    return _deal(b, cells) if dealing.is_deal(scope, node) else cells


def _note_deal(b: Builder) -> None:
    b.program.notes.deals |= {b.place} if b.place else set()


def _deal(b: Builder, cells: Value) -> Value:
    _note_deal(b)
    was_hidden, cards = _any_face_down(b, [cells]), b.run(piles.turned_up, cells)
    if _acts_as_pile(b, cards, is_dealt=True) and not _may_hide(b, cards.type):
        _unclear_if(b, was_hidden)
    return cards


def _sample(b: Builder, thing: Any, given: CallArguments) -> Value | None:
    """All of a population is a shuffle, and part of one is a deal."""
    population, *others = (*given.positional, *given.named.values())
    is_sequence = all(
        issubclass(values.class_of(of), abc.Sequence) for of in population.type.members
    )
    if len(others) != 1 or not is_sequence:
        return None
    [count] = others
    cells = b.run(_engine(b).sample, population, b.run(operator.index, count))
    if dealing.makes_a_pile(b.frame.routine.scope, b.frame.node):
        return cells
    is_whole = b.op(Op.EQ, memory.length(b, cells), b.run(len, population).words[0])
    cards = b.run(piles.turned_up_unless, cells, values.boolean(is_whole))
    if _acts_as_pile(b, cards, is_dealt=True):
        _unclear_if(b, b.negate(is_whole))
    return cards


def _pop(b: Builder, thing: Any, given: CallArguments) -> Value | None:
    pile, *where = given.positional
    end = values.known(b, where[0]) if where else _ENDS[thing]
    if dealing.goes_straight_back(b.frame.routine.scope, b.frame.node) and _may_hide(b, pile.type):
        return b.run(piles.taken, _cells(b, pile), where[0] if where else values.integer(end))
    if cards := _list_in(b, pile.type):
        cards.heap.field(_DRAWN if end in (0, -1) else _READ).widen(NONE)
    if end in (0, -1) and _may_hide(b, pile.type):
        b.run(piles.check_draw, _cells(b, pile), values.integer(end))
        b.last_draw = b.frame.node
    return None


def _put(b: Builder, thing: Any, given: CallArguments) -> None:
    """Copying a pile card by card would show each."""
    target, is_dealt = given.positional[0], b.last_draw in getattr(b.frame.node, "args", ())
    if (is_dealt or b.frame.pile_loops) and not _may_hide(b, target.type):
        _unclear_if(b, int(_acts_as_pile(b, target, is_dealt)))


def _collected(b: Builder, thing: Any, given: CallArguments) -> Value | None:
    """A list made from a pile, one card at a time."""
    source, *others = given.positional
    if not ((routine := values.generator_of(source.type)) and (found := _piles_in(b, source))):
        return None
    if _is_card_by_card(b, source):
        made, was_hidden = containers.unpacked(b, b.run(_engine(b).made_from, source), 2, None)
        if thing is not list_of:
            made = _as_usual(b, thing, given._replace(positional=[made, *others]))
        hidden = was_hidden.words[0]
    else:
        hidden, made = _any_face_down(b, found), _as_usual(b, thing, given)
    if _acts_as_pile(b, made, is_dealt=routine.home is itertools.islice):
        _unclear_if(b, hidden)
    return made


def _is_card_by_card(b: Builder, source: Value) -> bool:
    """Whether this is a comprehension straight over a pile, which gives at most one for each."""
    routine = values.generator_of(source.type)
    if not (routine and isinstance(node := routine.scope.node, ComprehensionNode)):
        return False
    pile = values.parts(source)[0].type
    decides = b.inference.deciding[routine.scope].read(b.instance)
    is_list = isinstance(pile, Ref) and pile.heap.is_sequence and _may_hide(b, pile)
    return len(node.generators) == 1 and is_list and not decides


def _reversed(b: Builder, thing: Any, given: CallArguments) -> Value | None:
    """Where the list is used up at once, so that it cannot change meanwhile."""
    [pile] = given.positional
    is_list = values.class_of(pile.type) is list and _may_hide(b, pile.type)
    if not (is_list and dealing.is_collected(b.frame.routine.scope, b.frame.node)):
        return None
    backwards = values.struct(b, slice, [NOTHING, NOTHING, values.integer(-1)])
    return b.run(piles.cut, pile, backwards)


def _remove(b: Builder, thing: Any, given: CallArguments) -> Value | None:
    pile, *wanted = given.positional
    return b.run(_engine(b).remove, _cells(b, pile), *wanted) if _may_hide(b, pile.type) else None


def _sorted(b: Builder, thing: Any, given: CallArguments) -> Value | None:
    if b.inference.exact or not dealing.is_random_key(b.frame.node):
        return _counted(b, thing, given) if thing is sorting.sorted_list else None
    result = _as_usual(b, thing, given)
    b.run(for_bots.hide, given.positional[0] if thing is List.sort else result)
    return result


def _counted(b: Builder, thing: Any, given: CallArguments) -> Value | None:
    """The exact engine has forms of its own for these."""
    first, *others = given.positional
    if b.inference.exact or not _piles_in(b, first):
        return None
    if _is_card_by_card(b, first):
        first = b.run(for_bots.over_multiset, first)
    elif not isinstance(first.type, Struct):
        first = b.run(for_bots.as_multiset, first)
    return _as_usual(b, thing, given._replace(positional=[first, *others]))


_LOWERINGS: dict[Any, Callable[[Builder, Any, CallArguments], Value | None]] = {
    primitives.item: _read,
    Sequence.__getitem__: _subscript,
    chance.sample: _sample,
    iterators.reversed_of: _reversed,
    **dict.fromkeys(_ENDS, _pop),
    **dict.fromkeys((push, List.insert, Deque.append, Deque.appendleft), _put),
    **dict.fromkeys((list_of, tuple_of, deque_of), _collected),
    **dict.fromkeys((List.remove, Deque.remove), _remove),
    **dict.fromkeys((sorting.sorted_list, sorting.sorted_in_place, List.sort), _sorted),
}
