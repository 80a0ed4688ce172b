"""Lowers classes that are made inside a function, by `class`, `namedtuple()` or `Enum()`.

One class is built for each site in the inlined code, and what it captures is kept like a module's
variables. That serves each run of the statement in turn, so long as nothing is left of the run
before. A flag marks the class as in use, an escape analysis by types clears it on return, and a
trial that finds it set goes to CPython.
"""

import ast
from collections import namedtuple
from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import EnumType
from functools import partial
from types import CellType
from typing import Any

from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.frontend.analysis.scopes import assigned_in
from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import (
    NOTHING,
    UNSET,
    Bound,
    ClassSite,
    Closure,
    Deferred,
    Generator,
)
from oddsmith.compiler.frontend.operations import variables
from oddsmith.compiler.frontend.syntax import class_bodies
from oddsmith.compiler.ir.model import Value, Word
from oddsmith.compiler.ir.types import Heap, Ref, Static, Struct, Type, leaves


def class_statement(b: Builder, node: ast.ClassDef) -> None:
    routine, definition = b.frame.routine, _begin(b)
    scope = routine.scope.children[node]
    if not routine.scope.binds_once(node.name) and any(
        node.name in each.free for each in scope.children.values()
    ):
        raise b.refuse(f"{node.name}, a class whose name is used again,", class_bodies.REMEDY)
    constants: list[Value | None] = []

    def hold(value: Value, is_box: bool = False) -> object:
        if (known := values.known(b, value)) is not values.UNKNOWN:
            constants.append(value)
            return known
        constants.append(None)
        deferred = definition.deferred.setdefault(len(constants), Deferred(is_box))
        b.inference.captured.supply(b, deferred, value)
        return deferred

    body = class_bodies.ClassBody(b, node, hold)
    home = routine.home
    cells = dict(zip(home.__code__.co_freevars, home.__closure__ or ()))
    for name, value in zip(scope.captures, variables.captures(b, scope)):
        cells[name] = CellType(hold(value, name in scope.boxed))
    bases = [body.operands[each] for each in node.bases]
    cls = _built(
        b,
        definition,
        (*constants, *bases),
        lambda: class_bodies.build(routine, node, body.operands, cells),
    )
    for name in sorted({name for each in node.body for name in assigned_in(each)} & {*vars(cls)}):
        b.inference.captured.renew(b, cls, name, vars(cls)[name])
    variables.store(b, node.name, values.static(cls))


def is_factory(function: object, call: ast.Call) -> bool:
    return function is namedtuple or (type(function) is EnumType and len(call.args) > 1)


def factory_call(b: Builder, factory: Any, node: ast.Call) -> Value:
    definition = _begin(b)
    positional = [_written_out(b, each) for each in node.args]
    named = {"module": b.frame.routine.home.__globals__.get("__name__")}
    named |= {each.arg or "": _written_out(b, each.value) for each in node.keywords}
    key = factory, repr((positional, named))
    return values.static(_built(b, definition, key, lambda: factory(*positional, **named)))


def _written_out(b: Builder, node: ast.expr) -> Any:
    if isinstance(node, ast.List | ast.Tuple):
        items = [_written_out(b, each) for each in node.elts]
        return items if isinstance(node, ast.List) else tuple(items)
    if isinstance(node, ast.Dict) and all(node.keys):
        pairs = zip(filter(None, node.keys), node.values)
        return {_written_out(b, key): _written_out(b, value) for key, value in pairs}
    if (known := values.known(b, b.evaluate(node))) is values.UNKNOWN:
        raise b.refuse("making a class from names that are not written out", class_bodies.REMEDY)
    return known


def _begin(b: Builder) -> ClassSite:
    definitions, site = b.inference.definitions.setdefault(b.frame.site, {}), b.new_site("class")
    b.instance.stale |= site not in definitions  # `enter` has yet to learn of it.
    definition = definitions.setdefault(site, ClassSite())
    is_free = b.negate(_is_in_use(b, definition))
    b.insist(is_free, "a class that is defined again while it may be in use")
    b.inference.captured.write_shared(b, definition, "", False, values.boolean(1))
    return definition


def _built(b: Builder, definition: ClassSite, key: Hashable, build: Callable[[], type]) -> type:
    if key not in definition.classes:
        try:
            definition.classes[key] = build()
        except Unsupported:
            raise
        except Exception as error:
            what = f"this class, which raises {type(error).__name__} while compiling,"
            raise b.refuse(what, class_bodies.REMEDY) from None
    return definition.classes[key]


def enter(b: Builder) -> dict[ClassSite, Word]:
    """Which of a function's definitions are in use as it starts, as they may be in a recursion."""
    definitions = b.inference.definitions.get(b.frame.site)
    return {each: _is_in_use(b, each) for each in definitions.values()} if definitions else {}


def leave(b: Builder, in_use: dict[ClassSite, Word], passed: Iterable[Value]) -> None:
    """At a function's end, release its classes, unless they can be reached from outside it."""
    captured = b.inference.captured
    classes = [cls for each in in_use for cls in each.classes.values()]
    deferred = [one for each in in_use for one in each.deferred.values()]
    outside = [*(each.type for each in passed), *captured.root_types(b, [*classes, *deferred])]
    if any(_belongs(each, classes) for each in _things_within(b, outside)):
        return
    for definition, was_in_use in in_use.items():
        b.either(was_in_use, lambda: NOTHING, partial(_release, b, definition))


def _release(b: Builder, definition: ClassSite) -> Value:
    captured = b.inference.captured
    captured.write_shared(b, definition, "", False, values.boolean(0))
    for each in definition.deferred.values():  # Or they would keep the exact engine's states apart.
        captured.supply(b, each, UNSET)
    return NOTHING


def _is_in_use(b: Builder, definition: ClassSite) -> Word:
    return b.inference.captured.read_shared(b, definition, "", False).words[0]


def _belongs(thing: object, classes: list[type]) -> bool:
    if isinstance(thing, type):
        return any(each in thing.__mro__ for each in classes)
    name = getattr(getattr(thing, "__code__", None), "co_qualname", "")
    return any(name.startswith(f"{each.__qualname__}.") for each in classes)


def _things_within(b: Builder, waiting: list[Type]) -> Iterator[object]:
    """The classes and functions of all that values of these types can lead to."""
    seen: set[Heap] = set()
    while waiting:
        for leaf in leaves(waiting.pop()):
            yield values.class_of(leaf)
            match leaf:
                case Static(value=thing) | Struct(Bound(thing, _)):
                    yield thing
                case Struct(Closure(routine) | Generator(routine)):
                    yield routine.home
                case Ref(heap=heap) if heap not in seen:
                    seen.add(heap)
                    heap.field_count.read(b.instance)
                    waiting += [cell.read(b.instance) for cell in heap.fields.values()]
