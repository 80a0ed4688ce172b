"""Lowers the `digest` primitive for values in registers: see `runtime/digests.py`."""

from oddsmith.compiler.frontend.analysis import classes
from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import Closure
from oddsmith.compiler.frontend.operations import attributes, boxing, enums
from oddsmith.compiler.ir.model import Value, Word
from oddsmith.compiler.ir.types import Member, Ref, Scalar, Static, Struct, Type
from oddsmith.compiler.runtime import digests, reporting
from oddsmith.compiler.runtime.exact import views as exact_views
from oddsmith.compiler.runtime.play import views as bot_views


@values.per_member
def digest(b: Builder, value: Value, depth: Value) -> Value:
    value = boxing.unboxed(b, value)
    exact, cls = b.inference.exact, values.class_of(value.type)
    if exact:
        b.run(exact_views.check_comparable, value)
    # A clock's reading is refused as a number, but a bot's view may hold one.
    if classes.method(cls, "_as_number") and (exact or cls is not reporting.Unknown):
        return digest(b, attributes.call_special(b, value, "_as_number"), depth)
    match (value := enums.decayed(b, value)).type:
        case Scalar(scalar) if scalar in (str, float):
            of_text = exact_views.of_text if exact else digests.of_text
            return b.run(of_text if scalar is str else digests.of_float, value)
        case Scalar():
            return values.integer(value.words[0])
        case Member():
            return values.integer(
                joined(b, _of_constant(b, Static(cls)), values.integer(*value.words))
            )
        case Ref():
            return b.run(exact_views.of_object if exact else bot_views.of_object, value, depth)
        case Struct() if cls is range:
            return b.run(digests.of_range, value)
        case Struct(_, items) if values.is_tuple(value.type) or not exact:
            mixed: Word = digests.TUPLE + len(items)
            for part in values.parts(value):
                mixed = joined(b, mixed, digest(b, part, depth))
            return values.integer(mixed)
        case Static() | Struct(Closure(), ()):
            return values.integer(_of_constant(b, value.type))
    raise b.refuse(
        "a closure, a method or an iterator in `sees` or among the options",
        "use numbers, strings, containers and dataclasses there",
    )


def _of_constant(b: Builder, of: Type) -> Word:
    """The exact engine must tell any two apart. A bot needs a number that outlasts the build."""
    if b.inference.exact:
        return joined(b, digests.CONSTANT, values.integer(b.program.tag(of)))
    assert isinstance(of, Static)
    return digests.text_number(getattr(of.value, "__qualname__", type(of.value).__name__))


def joined(b: Builder, mixed: Word, part: Value) -> Word:
    return b.run(digests.joined, values.integer(mixed), part).words[0]
