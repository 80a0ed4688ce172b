"""What lowering does differently for a game with hands, `show` or secret picks.

The model has been rewritten to tell the seats what they see: see `analysis/secrecy`. Here those
calls are given the engine's own functions, and the walk of `runtime/histories.py` its primitives.
"""

from typing import Any

from oddsmith.compiler.frontend.analysis import classes
from oddsmith.compiler.frontend.analysis.secrecy.findings import Cover, Secrets
from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING
from oddsmith.compiler.frontend.modes import exact_mode
from oddsmith.compiler.frontend.modes.digests import digest
from oddsmith.compiler.frontend.operations import boxing, containers, observations, variables
from oddsmith.compiler.ir.model import NamedValues, Value, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import INNER_LIST, STR, Member, Ref, Scalar, Struct, key_field
from oddsmith.compiler.runtime import digests, histories, primitives
from oddsmith.compiler.runtime.exact import histories as for_best_play
from oddsmith.compiler.runtime.play import deals, memories, transcript, views
from oddsmith.rules import decisions, hands, knowledge, stream

_FOR_BOTH: dict[Any, Any] = {
    hands.note_hand: knowledge.note_hand,
    hands.note_shown: knowledge.note_shown,
}
_FOR_BEST_PLAY: dict[Any, Any] = _FOR_BOTH | {
    knowledge.tell: for_best_play.tell,
    knowledge.notice: histories.take_in_public,
    knowledge.keeps_known: for_best_play.never,
    decisions.note_pick: for_best_play.tell_pick,
    histories.note: for_best_play.note,
}
_FOR_BOTS: dict[Any, Any] = _FOR_BOTH | {
    knowledge.tell: memories.tell,
    knowledge.notice: memories.notice,
    knowledge.open_hands: memories.open_hands,
    decisions.note_pick: memories.tell_pick,
    histories.note: memories.note,
    histories.meet_hand: memories.meet_hand,
}
_CHANCE: dict[Any, Any] = {stream.below: transcript.below, stream.unit: transcript.unit}
_PLAY_FOLDER = deals.__file__.removesuffix("deals.py")


def replacement_for(b: Builder, thing: Any) -> Any:
    if b.inference.exact:
        return _FOR_BEST_PLAY.get(thing, thing)
    if thing is primitives.stored_fields and b.frame.routine.scope.file == digests.__file__:
        return histories.known_fields
    if thing in _CHANCE and not b.frame.routine.scope.file.startswith(_PLAY_FOLDER):
        return _CHANCE[thing]
    return _FOR_BOTS.get(thing, thing)


def decide_for_best_play(b: Builder, options: Value, seat: Value, name: Value) -> Value:
    take_in_variables(b)
    order, view = containers.unpacked(b, b.run(for_best_play.view_of, seat, name, options), 2, None)
    recalled = containers.unpacked(b, b.run(for_best_play.recalled, seat), 3, None)
    shown = dict(zip(("hand", "shown", "moves"), recalled))
    for each, value in observations.live_variables(b).items():
        is_constant = all(isinstance(word, int) for word in value.words)
        is_named = each.isidentifier() and each != "_"  # Else an inner one has its name.
        if (
            is_named
            and not is_constant
            and all(isinstance(member, Scalar | Member) for member in value.type.members)
        ):
            shown.setdefault(each, value)
    sees = containers.record_dict(b, shown)
    return exact_mode.decide_in_view(b, options, seat, sees, name, order, view)


def _secrets(b: Builder) -> Secrets:
    assert b.inference.secrets
    return b.inference.secrets


def _shared_variables(b: Builder) -> NamedValues:
    found = {}
    for name, (home, cover) in _secrets(b).shared.items():
        if cover is Cover.NONE:
            owner, loaded = variables.outside(b.inference.routine_of(home), name)
            held = b.inference.captured.read_shared(b, owner, name, loaded)
            found[name] = values.without_unbound(b, held, lambda: NOTHING)
    return found


# The primitives.


def has_hands(b: Builder) -> Value:
    return values.boolean(int(b.inference.secrets is not None))


def hides_rolls(b: Builder) -> Value:
    return values.boolean(int(_secrets(b).hides_rolls))


def digests_so_far(b: Builder) -> Value:
    return b.inference.captured.own_list(b, digests_so_far)


def diary(b: Builder) -> Value:
    return b.inference.captured.own_list(b, diary)


def veiled_hands(b: Builder) -> Value:
    return b.inference.captured.own_list(b, veiled_hands)


def take_in_variables(b: Builder) -> None:
    known = _shared_variables(b) | observations.live_variables(b)
    for name in sorted(known):
        b.run(histories.take_in_public, known[name])


def take_in(b: Builder, value: Value, seats: Value, *others: Value) -> None:
    def lower(one: Value) -> Value:
        cls = values.class_of((one := boxing.unboxed(b, one)).type)
        if b.inference.game and _is_card(b, one):  # So that `deals` can tell which is missing.
            b.run(views.renew_budget)
            b.run(histories.note, seats, digest(b, one, values.integer(0)))
            if isinstance(one.type, Ref):
                return NOTHING
        if isinstance(one.type, Struct) and (
            values.is_tuple(one.type) or observations.holds_variables(cls)
        ):
            for part in values.parts(one):
                take_in(b, part, seats, *others)
        elif isinstance(one.type, Ref) and not classes.method(cls, "_as_number"):
            if _is_walked(cls):
                b.run(histories.of_object, one, seats, *others)
        elif cls is range or not isinstance(one.type, Struct) or classes.method(cls, "_as_number"):
            b.run(histories.note, seats, digest(b, one, values.integer(0)))
        return NOTHING

    values.dispatch(b, value, lower)


def _is_card(b: Builder, value: Value) -> bool:
    if isinstance(value.type, Struct):
        return values.is_tuple(value.type) and not any(value.type.pointers)
    return isinstance(value.type, Ref) and value.type.heap.cls in _secrets(b).card_classes


def _is_walked(cls: type) -> bool:
    """The runtime's iterators are left out, since they may be running over a secret."""
    return not classes.method(cls, "__next__")


def known_fields(b: Builder, value: Value) -> Value:
    return _fields_with(b, value, Cover.NONE)


def pile_fields(b: Builder, value: Value) -> Value:
    return _fields_with(b, value, Cover.CARDS)


def secret_fields(b: Builder, value: Value) -> Value:
    return _fields_with(b, value, Cover.ALL)


def _fields_with(b: Builder, value: Value, wanted: Cover) -> Value:
    heap = memory.heap_of(value)
    heap.field_count.read(b.instance)
    keys = {key_field(key): key for key in heap.keys.read(b.instance) or ()}
    covers = b.inference.secrets.fields if b.inference.secrets else {}
    names = sorted(heap.fields.keys() - {INNER_LIST})
    kept = [it for it in names if covers.get((heap.cls, keys.get(it, it)), Cover.NONE) is wanted]
    return values.struct(b, tuple, [values.literal(b, each) for each in kept])


@values.per_member
def is_covered_key(b: Builder, key: Value) -> Value:
    fields = b.inference.secrets.fields if b.inference.secrets else {}
    covered = [name for cls, name in fields if issubclass(cls, dict)]
    found: Word = 0
    for name in covered if key.type is STR else ():
        found = b.op(Op.OR, found, b.op(Op.EQ, *key.words, *values.literal(b, name).words))
    return values.boolean(found)
