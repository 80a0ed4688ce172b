"""Lowers the outline of a value that is in registers: see `runtime/play/outline.py`."""

from oddsmith.compiler.frontend.analysis import classes
from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING
from oddsmith.compiler.frontend.modes.digests import digest
from oddsmith.compiler.frontend.operations import boxing, observations
from oddsmith.compiler.ir.effects import reachable_heaps
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.types import FLOAT, INT, STR, Member, Ref, Struct, Type
from oddsmith.compiler.runtime.digests import text_number
from oddsmith.compiler.runtime.play import outline

_LONGEST_RECORD = 4  # A longer tuple of one type is a row of a board, or the like.


def take_view_apart(b: Builder, sees: Value) -> None:
    """Plain values come first, while there is room. A list of players comes before one player."""
    known = observations.live_variables(b) if observations.is_left_out(b, sees) else {"": sees}
    reach = {name: len(reachable_heaps([held.type])) for name, held in known.items()}
    for name in sorted(known, key=lambda name: (reach[name] > 1, -reach[name], name)):
        take_apart(b, known[name], values.integer(text_number(name)), values.integer(0))


def take_apart(b: Builder, value: Value, name: Value, depth: Value) -> None:
    def lower(one: Value) -> Value:
        one = boxing.unboxed(b, one)
        if one.type in (INT, FLOAT):
            kind = outline.INTEGER if one.type == INT else outline.REAL
            _opened(b, kind, name, values.integer(*one.words))
        elif isinstance(one.type, Ref):
            b.run(outline.of_object, one, name, depth)
        elif isinstance(one.type, Struct):
            _take_struct_apart(b, one, name, depth)
        else:
            _opened(b, outline.SYMBOL, name, digest(b, one, values.integer(0)))
        return NOTHING

    values.dispatch(b, value, lower)


def _take_struct_apart(b: Builder, value: Value, name: Value, depth: Value) -> None:
    parts, is_tuple = values.parts(value), values.is_tuple(value.type)
    fields = getattr(values.class_of(value.type), "_fields", ()) if is_tuple else ()
    names = [values.integer(each) for each in [*map(text_number, fields)] or range(len(parts))]
    count = values.integer(len(parts))
    if is_tuple and not fields and parts and all(_is_entry(part.type) for part in parts):
        token = _opened(b, outline.TABLE, name, count)
        keys, parts = zip(*map(values.parts, parts))  # type: ignore[assignment]
        names = [digest(b, key, values.integer(0)) for key in keys]
    elif not fields and len(parts) > _LONGEST_RECORD and len({part.type for part in parts}) == 1:
        token = _opened(b, outline.SEQUENCE, name, count)
    else:
        is_small = is_tuple and ("name" in fields or not any(value.type.pointers))
        known_by = b.run(outline.known_by, value) if is_small else values.integer(0)
        token = _opened(b, outline.CARD, name, known_by)
    for part, its_name in zip(parts, names):
        take_apart(b, part, its_name, depth)
    b.run(outline.close, token)


def _opened(b: Builder, kind: int, name: Value, value: Value) -> Value:
    return b.run(outline.opened, values.integer(kind), name, value)


def _is_entry(of: Type) -> bool:
    if not (isinstance(of, Struct) and values.is_tuple(of) and len(of.items) == 2):
        return False
    return (of.items[0] == STR or isinstance(of.items[0], Member)) and of.items[1] == INT


def is_entry(b: Builder, value: Value) -> Value:
    return values.boolean(values.has_member(b, value, _is_entry))


def is_frozen(b: Builder, value: Value) -> Value:
    return values.boolean(int(classes.is_frozen(values.class_of(value.type))))
