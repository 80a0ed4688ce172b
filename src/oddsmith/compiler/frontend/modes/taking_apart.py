"""Lowers the walk over a view for the learned bot: see `runtime/play/features.py`."""

from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING
from oddsmith.compiler.frontend.modes.digests import digest, joined
from oddsmith.compiler.frontend.operations import boxing, observations
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.types import Ref, Scalar, Struct
from oddsmith.compiler.runtime.digests import text_number
from oddsmith.compiler.runtime.play import features


def take_view_apart(b: Builder, sees: Value, path: Value) -> None:
    """Extract the features of a view. Lists come last, so long ones do not crowd out the rest."""
    known = observations.live_variables(b) if observations.is_left_out(b, sees) else {"": sees}
    for name in sorted(known, key=lambda name: (any(known[name].type.pointers), name)):
        where = joined(b, path.words[0], values.integer(text_number(name)))
        take_apart(b, known[name], values.integer(where), values.integer(0))


def take_apart(b: Builder, value: Value, path: Value, depth: Value) -> None:
    def lower(one: Value) -> Value:
        match (one := boxing.unboxed(b, one)).type:
            case Scalar(cls) if cls in (int, float):
                b.run(features.of_number, one, path)
            case Struct():
                for place, part in enumerate(values.parts(one)):
                    where = joined(b, path.words[0], values.integer(place))
                    take_apart(b, part, values.integer(where), depth)
            case Ref():
                b.run(features.of_object, one, path, depth)
            case _:
                b.run(features.note, path, digest(b, one, depth))
        return NOTHING

    values.dispatch(b, value, lower)
