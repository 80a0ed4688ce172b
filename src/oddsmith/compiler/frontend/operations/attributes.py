"""Lowers reading, writing and deleting attributes, by Python's rules of lookup.

An object's class is known while compiling, so the method resolution order is searched then. Only
fields, and class attributes that a trial assigns to, are read at run time.
"""

import random
from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from oddsmith.compiler.contract import Cause
from oddsmith.compiler.frontend.analysis import attrs_classes, classes
from oddsmith.compiler.frontend.analysis.source import is_library, is_runtime
from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, UNSET, Bound, Closure, Generator, Super
from oddsmith.compiler.frontend.core.inference import Body
from oddsmith.compiler.frontend.library import replacements
from oddsmith.compiler.frontend.operations import enums, observations
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.types import NEVER, NONE, STR, Member, Ref, Static, Struct, Type, Union
from oddsmith.compiler.runtime import errors, iterators, lists, objects

_OF_A_CLASS = ("__name__", "__qualname__", "__module__", "__hash__", "__doc__", "_fields")
_PUBLIC_FIELDS = ("maxlen", "default_factory")
_OF_A_NAMED_TUPLE = {"_replace": lists.replaced, "_asdict": objects.as_dict}


def mangled(b: Builder, name: str) -> str:
    """A private name, such as `__hand`, as Python spells it inside a class."""
    if not name.startswith("__") or name.endswith("__"):
        return name
    owner = b.frame.routine.home.__qualname__.split(".")[-2:-1]
    return f"_{owner[0].lstrip('_')}{name}" if owner and owner != ["<locals>"] else name


def missing(b: Builder, cls: type, name: str, error: type[Exception]) -> Exception:
    """Raise `error` in the model, unless it is only the compiler that lacks the attribute."""
    cls = vars(cls).get("_stands_for", cls)
    if any(name in vars(base) for base in cls.__mro__):
        return b.refuse(f"{cls.__name__}.{name}", "write that step in a plainer way")
    return b.fail(error)


def get(b: Builder, owner: Value, name: str) -> Value:
    if not isinstance(owner.type, Union):
        return _get(b, owner, name)

    def lower(b: Builder, given: list[Value]) -> Value:
        return values.dispatch(b, given[0], lambda one: _get(b, one, name))

    return _on_union(b, name, lower, [owner])


def put(b: Builder, owner: Value, name: str, value: Value) -> Value:
    def lower(b: Builder, given: list[Value]) -> Value:
        return values.dispatch(b, given[0], lambda one: _put(b, one, name, given[1]))

    return _on_union(b, name, lower, [owner, value])


def _on_union(b: Builder, name: str, lower: Body, given: list[Value]) -> Value:
    if values.is_large_union(given[0].type, _is_users_object):
        return b.inference.dispatch(b, objects.attribute_of_any_class, name, lower, given)
    return lower(b, given)


def _is_users_object(of: Type) -> bool:
    return of == NONE or (isinstance(of, Ref) and not classes.is_own(of.heap.cls))


def _get(b: Builder, owner: Value, name: str) -> Value:
    cls = values.class_of(owner.type)
    match owner.type:
        case _ if name == "__class__":
            return values.static(cls)
        case Static(value=thing):
            return _of_known(b, owner, thing, name)
        case Ref() if name == "__dict__" and cls.__dictoffset__ and not classes.is_own(cls):
            return values.struct(b, objects.InstanceDict, [owner])
        case Struct(Closure(routine)) if name == "__name__" and routine.is_users:
            if getattr(routine.scope.node, "decorator_list", None):  # `wraps` may have changed it.
                raise b.refuse("the __name__ of a decorated function", "keep it in a variable")
            return values.literal(b, getattr(routine.scope.node, "name", "<lambda>"))
        case Struct(Bound(function, _)) if name == "__name__" and is_users(function):
            return get(b, values.static(function), name)
        case Member() if (found := enums.attribute(b, owner, name)) is not None:
            return found
        case Struct(Super(after)):
            return _inherited(b, values.parts(owner)[0], after, name)
        case Struct(type() as tag) if observations.holds_variables(tag):
            held = observations.lookup(b, owner, name)
            return values.without_unbound(b, held, lambda: _of_class(b, owner, cls, name))
        case Struct(type() as tag) if name in classes.record_fields(tag) and not isinstance(
            getattr(tag, name, None), property
        ):
            return values.parts(owner)[classes.record_fields(tag).index(name)]
        case Struct(Generator()) if name in vars(iterators.Coroutine):
            return get(b, memory.materialised(b, owner), name)
        case Ref() if _may_be_field(b, cls, name):
            if cls is dict:
                owner.type.heap.become_table()
            elif b.frame.is_users:
                _check_field(b, owner, cls, name)
                observations.check_readable(b, cls, name)
            held = memory.get_field(b, owner, name)
            return values.without_unbound(b, held, lambda: _of_class(b, owner, cls, name))
    return _of_class(b, owner, cls, name)


def _may_be_field(b: Builder, cls: type, name: str) -> bool:
    found = classes.lookup(cls, name)[1]
    if cls is list or cls is tuple:
        return False
    if not classes.is_own(cls):
        return not isinstance(found, property)
    if cls in classes.IMPLEMENTATIONS and b.frame.is_users:
        return name in _PUBLIC_FIELDS and hasattr(cls, name)
    return found is classes.ABSENT and not (cls is iterators.Coroutine and b.frame.is_users)


def _check_field(b: Builder, owner: Value, cls: type, name: str) -> None:
    """Refuse a field that one of the runtime's objects lacks: they cannot mark it as unset."""
    _check_name(b, cls, name)
    if classes.is_own(cls) and memory.heap_of(owner).field(name).read(b.instance) == NEVER:
        raise b.refuse(f"the attribute {name} of this object", "keep the value in a variable")


def _check_name(b: Builder, cls: type, name: str) -> None:
    if name in classes.TABLE_FIELDS and issubclass(cls, dict) and b.frame.is_users:
        raise b.refuse(f"the attribute {name} on a subclass of dict", "give it another name")


def _of_class(b: Builder, owner: Value, cls: type, name: str) -> Value:
    """An attribute that an object gets from its class."""
    return _unless_added(b, cls.__mro__, name, lambda: _as_loaded(b, owner, cls, name))


def _unless_added(
    b: Builder, owners: Sequence[Any], name: str, loaded: Callable[[], Value]
) -> Value:
    """An attribute that the trial has added to one of the `owners`, or else the `loaded` one."""
    added = b.inference.added_attributes.read(b.instance)
    for position, owner in enumerate(owners if added else ()):
        if name in vars(owner):
            break
        if (owner, name) in added:
            held = b.inference.captured.read_shared(b, owner, name, classes.ABSENT)
            further = partial(_unless_added, b, owners[position + 1 :], name, loaded)
            return values.without_unbound(b, held, further)
    return loaded()


def is_users(thing: object) -> bool:
    file = thing.__code__.co_filename if isinstance(thing, FunctionType) else None
    return file is not None and not (is_library(file) or is_runtime(file))


def _as_loaded(b: Builder, owner: Value, cls: type, name: str) -> Value:
    """An attribute of an object's class, as the class was after loading."""
    if name in _OF_A_NAMED_TUPLE and hasattr(cls, "_fields"):
        return bound(b, _OF_A_NAMED_TUPLE[name], owner)
    definer, found = classes.lookup(cls, name)
    if isinstance(owner.type, Ref) and (function := classes.cached_function(cls, name)):
        return _cache(b, owner, cls, name, function)
    if found is not classes.ABSENT and not isinstance(found, MemberDescriptorType):
        return _described(b, owner, cls, definer, name, found)
    if issubclass(cls, str) and callable(getattr(str, name, None)):
        return bound(b, getattr(str, name), owner)
    if isinstance(found, MemberDescriptorType):
        raise b.fail(AttributeError)
    if name == "args" and issubclass(cls, BaseException):
        raise b.stop(Cause.BEYOND, errors.MESSAGE)
    raise missing(b, cls, name, AttributeError)


def _cache(b: Builder, owner: Value, cls: type, name: str, function: object) -> Value:
    """The first read of a cached property. Later ones find the field."""
    if not (cls.__dictoffset__ or attrs_classes.cached_function(cls, name)):
        raise b.fail(TypeError)
    value = memory.materialised(b, b.run(function, owner))
    memory.set_field(b, owner, name, value)
    return value


def _described(
    b: Builder, owner: Value | None, cls: type, definer: type, name: str, found: Any
) -> Value:
    """Apply the descriptor protocol to a class attribute: bind a method, or call a property."""
    if isinstance(found, staticmethod):
        return values.static(found.__func__)
    if isinstance(found, classmethod):
        return bound(b, found.__func__, values.static(cls))
    if isinstance(found, FunctionType) or hasattr(found, "cache_info"):
        function = classes.method(definer, name) or found
        return bound(b, function, owner) if owner else values.static(function)
    if isinstance(found, property) and owner:
        return b.run(found.fget, owner)
    if hasattr(type(found), "__get__"):
        if definer.__module__ == "builtins":
            raise missing(b, definer, name, AttributeError)
        raise b.refuse(f"{definer.__name__}.{name}", "make it a plain attribute or a property")
    if classes.is_own(definer):
        return b.constant(found, name)
    return b.inference.captured.read_shared(b, definer, name, found)


def bound(b: Builder, function: object, owner: Value) -> Value:
    return values.struct(b, Bound(function, owner.type.kind), [owner])


def _inherited(b: Builder, owner: Value, after: type, name: str) -> Value:
    """An attribute of `super()`."""

    def lower(one: Value) -> Value:
        known = values.known(b, one)
        cls = known if isinstance(known, type) else values.class_of(one.type)
        later = cls.__mro__[cls.__mro__.index(after) + 1 :]
        return _unless_added(b, later, name, partial(as_loaded, one, known, cls))

    def as_loaded(one: Value, known: object, cls: type) -> Value:
        definer, found = classes.lookup(cls, name, after)
        if found is not classes.ABSENT:
            return _described(b, None if cls is known else one, cls, definer, name, found)
        if name == "__init__":
            return values.static(objects.nothing)
        raise missing(b, object, name, AttributeError)

    return values.dispatch(b, owner, lower)


def _of_known(b: Builder, owner: Value, thing: Any, name: str) -> Value:
    """An attribute of a module, a class, a function or another compile-time constant."""
    captured = b.inference.captured
    if isinstance(thing, ModuleType):
        file = getattr(thing, "__file__", None)
        found = getattr(thing, name, classes.ABSENT)
        if file is None or is_library(file) or is_runtime(file):
            held = b.constant(found, f"{thing.__name__}.{name}")
        else:
            held = captured.read_shared(b, vars(thing), name, found)
        return values.bound_or_fail(b, held, AttributeError)
    if isinstance(thing, random.Random):
        if not replacements.is_plain_generator(thing):
            raise b.refuse(f"{type(thing).__name__}, a subclass of random.Random,", "use functions")
        return values.static(replacements.random_function(name))
    if isinstance(thing, type):
        return _unless_added(b, thing.__mro__, name, lambda: _of_type(b, owner, thing, name))
    if is_users(thing) and not name.startswith("__"):
        held = captured.read_shared(b, thing, name, vars(thing).get(name, classes.ABSENT))
        return values.bound_or_fail(b, held, AttributeError)
    if (name in _OF_A_CLASS or attrs_classes.is_field(thing)) and hasattr(thing, name):
        return b.constant(getattr(thing, name), name)
    if hasattr(thing, name):
        raise b.refuse(f"the attribute {name}", "keep the value in a variable")
    raise b.fail(AttributeError)


def _of_type(b: Builder, owner: Value, cls: type, name: str) -> Value:
    if name in _OF_A_CLASS and hasattr(cls, name):
        return b.constant(getattr(cls, name), name)
    if issubclass(cls, Enum):
        if name in cls.__members__:
            return b.constant(cls[name], name)
        if name == "__members__":
            return b.constant(enums.by_name(cls), cls.__name__)
    if cls is object and name == "__init__":
        return values.static(objects.initialise)
    if name == "_make" and hasattr(cls, "_fields"):
        return bound(b, objects.made_from, owner)
    if (known := replacements.class_attribute(cls, name)) is not None:
        return values.static(known)
    definer, found = classes.lookup(cls, name)
    if found is not classes.ABSENT:
        return _described(b, None, cls, definer, name, found)
    if cls is str and callable(getattr(str, name, None)):
        return values.static(getattr(str, name))
    if method := classes.method(type(cls), name):
        return bound(b, method, owner)
    raise missing(b, type(cls) if hasattr(type(cls), name) else cls, name, AttributeError)


def _put(b: Builder, owner: Value, name: str, value: Value) -> Value:
    cls = values.class_of(owner.type)
    match owner.type:
        case _ if name in ("__class__", "__dict__"):
            raise b.refuse(f"setting an object's {name}", "make a new object")
        case Static(value=function) if is_users(function) and not name.startswith("__"):
            loaded = vars(function).get(name, classes.ABSENT)
            b.inference.captured.write_shared(b, function, name, loaded, value)
        case Static(value=type() as target) if _can_be_added(target, name, value):
            added = b.inference.added_attributes
            added.set(added.value | {(target, name)})
            b.inference.captured.write_shared(b, target, name, classes.ABSENT, value)
        case Static(value=ModuleType() as module):
            loaded = getattr(module, name, classes.ABSENT)
            b.inference.captured.write_shared(b, vars(module), name, loaded, value)
        case Static(value=type() as target) if name in vars(target) and not callable(
            vars(target)[name]
        ):
            b.inference.captured.write_shared(b, target, name, vars(target)[name], value)
        case Static(value=thing) if thing is not None:
            raise b.refuse(f"setting the attribute {name}", "keep the value in a variable")
        case Member():
            raise b.refuse("changing a member of an enum", "keep the value in a dict")
        case Struct() if classes.is_own(cls) and getattr(
            classes.lookup(cls, name)[1], "fset", None
        ):
            _put_field(b, owner, cls, name, value)
        case Struct() if cls is FunctionType or (cls.__dictoffset__ and not classes.is_own(cls)):
            what = "a function" if cls is FunctionType else "a named tuple"
            raise b.refuse(f"setting an attribute of {what}", "keep the value in a variable")
        case Ref() if not (cls in classes.IMPLEMENTATIONS and b.frame.is_users):
            _put_field(b, owner, cls, name, value)
        case _ if owner.type is not STR and name in _PUBLIC_FIELDS:
            raise b.refuse(f"setting {name}", "make a new one")
        case _:
            raise b.fail(AttributeError)
    return NOTHING


def _can_be_added(cls: type, name: str, value: Value) -> bool:
    """Whether this is new, plain data for a plain class that was made while loading."""
    if name in vars(cls) or name.startswith("__") or "<locals>" in cls.__qualname__:
        return False
    classes.check_plain(cls)
    kinds = [type(classes.lookup(cls, name)[1]), *map(values.class_of, value.type.members)]
    return not (classes.is_own(cls) or any(hasattr(each, "__get__") for each in kinds))


def _put_field(b: Builder, owner: Value, cls: type, name: str, value: Value) -> None:
    found = classes.lookup(cls, name)[1]
    slotted = not (classes.is_own(cls) or cls.__dictoffset__ or classes.holds_contents(cls, name))
    is_fixed = isinstance(found, property) and found.fset is None
    if is_fixed or cls in (list, tuple) or classes.forbids_setting(cls, name):
        raise b.fail(AttributeError)
    _check_name(b, cls, name)
    if isinstance(found, property):
        b.run(found.fset, owner, value)
    elif attrs_classes.is_declared(cls) and (setter := attrs_classes.setter(cls, name)):
        b.run(setter, owner, value)
    elif hasattr(type(found), "__set__") and not isinstance(found, MemberDescriptorType):
        raise b.refuse(f"{cls.__name__}.{name}", "make it a plain attribute or a property")
    elif slotted and not isinstance(found, MemberDescriptorType):
        raise b.fail(AttributeError)
    else:
        if cls is dict:
            memory.heap_of(owner).become_table()
        memory.set_field(b, owner, name, value)


@values.per_member
def delete(b: Builder, owner: Value, name: str) -> Value:
    cls = values.class_of(owner.type)
    found = classes.lookup(cls, name)[1]
    if isinstance(found, property) and found.fdel:
        return b.run(found.fdel, owner)
    if isinstance(found, property) or classes.forbids_setting(cls, name):
        raise b.fail(AttributeError)
    is_plain = isinstance(owner.type, Ref) and not classes.is_own(cls)
    if not is_plain or classes.method(cls, "__delattr__"):
        raise b.refuse("deleting this attribute", "set it to None")
    _check_name(b, cls, name)
    values.bound_or_fail(b, memory.get_field(b, owner, name), AttributeError)
    memory.set_field(b, owner, name, UNSET)
    return NOTHING


@values.per_member
def call_special(b: Builder, owner: Value, name: str, *others: Value) -> Value:
    """Call a special method, such as `__len__`."""
    cls = values.class_of(owner.type)
    if (method := classes.method(cls, name)) is None:
        raise missing(b, cls, name, TypeError)
    return b.run(method, owner, *others)
