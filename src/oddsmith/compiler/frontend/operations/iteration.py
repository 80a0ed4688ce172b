"""Lowers iteration, by inlining a generator with the loop's body at each `yield`.

Every iterable is first turned into a generator. So `zip`, `enumerate` and comprehensions fuse into
plain loops, and no iterator object is made.
"""

from collections.abc import Sequence

from oddsmith.compiler.frontend.analysis import classes
from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, Consumer, Variable
from oddsmith.compiler.frontend.operations import attributes
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.runtime import iterators


@values.per_member
def consume(b: Builder, source: Value, body: Consumer, sets: Sequence[Variable]) -> Value:
    """Lower `body`, in the current frame, for each item of `source`. Gives what that returns."""
    if routine := values.generator_of(source.type):
        frame = b.frame
        if b.is_running(routine):
            return consume(b, memory.materialised(b, source), body, sets)

        def consumer(item: Value) -> Value | None:
            with b.at(b.new_site("yield"), frame):
                return body(item)

        return b.inline(routine, values.parts(source), consumer, sets)
    return consume(b, _iterator(b, source), body, sets)


def _iterator(b: Builder, source: Value) -> Value:
    """A generator over any iterable, by `__iter__` or else by `__getitem__`."""
    cls = values.class_of(source.type)
    if classes.method(cls, "__iter__"):
        return values.dispatch(
            b, attributes.call_special(b, source, "__iter__"), lambda it: _driven(b, it)
        )
    if classes.method(cls, "__getitem__"):
        return b.run(iterators.by_index, source)
    raise attributes.missing(b, cls, "__iter__", TypeError)


def _driven(b: Builder, iterator: Value) -> Value:
    return iterator if values.generator_of(iterator.type) else b.run(iterators.drain, iterator)


def yield_value(b: Builder, value: Value) -> Value:
    """Lower the consuming loop's body here. Gives what it sends back."""
    assert b.frame.consumer
    return b.frame.consumer(value) or NOTHING


@values.per_member
def yield_from(b: Builder, source: Value) -> Value:
    if (routine := values.generator_of(source.type)) and b.is_running(routine):
        source = memory.materialised(b, source)
    if values.class_of(source.type) is iterators.Coroutine:
        source = b.run(iterators.delegated, source)
    return consume(b, source, lambda item: yield_value(b, item), b.frame.consumer_sets)
