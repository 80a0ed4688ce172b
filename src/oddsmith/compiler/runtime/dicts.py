"""`dict`, `OrderedDict` and `defaultdict`, with their views.

A hash table is two lists in insertion order, `_keys` and `_values`, and an `_index` (see
`hashing`). A dict that is only ever used with constant strings as keys is laid out as an object
instead, with a type for each key. Any code that touches `_keys` turns its whole family into hash
tables. A tally, which is such a dict with a few ints, can also be walked, read and added to by keys
that vary, without a branch.

As in CPython, one method never calls another that a subclass may have overridden.
"""

import collections
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from typing import Any

from oddsmith.compiler.runtime import hashing
from oddsmith.compiler.runtime.primitives import (
    Absent,
    by_type,
    copy_record,
    fetch,
    get_entry,
    holds_nothing,
    holds_only,
    is_constant,
    is_tally,
    item,
    length,
    new,
    new_list,
    outlined,
    pack,
    pick,
    record_keys,
    same,
    set_entry,
    set_item,
    unnoticed,
)
from oddsmith.compiler.runtime.sets import SetAlgebra


def emptied(table: Any) -> Any:
    table._keys, table._values, table._index = [], [], new_list(0)
    return table


def blank(table: Any) -> None:
    """What an object of a subclass is before its `__init__`."""
    emptied(table)
    if isinstance(table, collections.defaultdict):
        table.default_factory = None


@unnoticed
@by_type
def dict_of(source: Any = Absent, /, **named: Any) -> Any:
    if source is Absent:
        return named
    if not named and type(source) is dict:
        return source.copy()
    return filled(emptied(new(dict)), source, named)


def ordered_dict_of(source: Any = (), /, **named: Any) -> Any:
    return filled(emptied(new(collections.OrderedDict)), source, named)


def default_dict_of(factory: Any = None, source: Any = (), /, **named: Any) -> Any:
    made = emptied(new(collections.defaultdict))
    made.default_factory = factory
    return filled(made, source, named)


@by_type
def filled(table: Any, source: Any, named: Any = None) -> Any:
    if isinstance(source, dict) and record_keys(source) is not None:
        for key in record_keys(source):
            _store(table, key, get_entry(source, key))
    else:
        for key, value in source.items() if isinstance(source, dict) else source:
            _store(table, key, value)
    return table if named is None else filled(table, named)


def _by_name(table: Any, key: Any) -> bool:
    """Whether this access can be resolved while compiling, to a field."""
    return is_constant(key) and record_keys(table) is not None


def _has(table: Any, key: Any) -> bool:
    if _by_name(table, key):
        return key in record_keys(table)
    return hashing.position_of(table, key) >= 0


def _get(table: Any, key: Any, default: Any = None) -> Any:
    if _by_name(table, key):
        return get_entry(table, key) if _has(table, key) else default
    position = hashing.position_of(table, key)
    if type(default) is int and holds_only(table._values, int) and not holds_nothing(table._values):
        # The word before a list's first item can always be read, and a branch would be a gamble.
        return pick(position >= 0, fetch(table._values, position), default)
    return fetch(table._values, position) if position >= 0 else default


def _item(table: Any, key: Any) -> Any:
    if type(table) is collections.Counter:
        return _get(table, key, 0)
    if _by_name(table, key):
        return get_entry(table, key) if _has(table, key) else table.__missing__(key)
    if is_tally(table) and type(key) is str:
        found = 0
        for name in record_keys(table):
            found = pick(key == name, get_entry(table, name), found)
        return found if key in record_keys(table) else table.__missing__(key)
    position = hashing.position_of(table, key)
    return fetch(table._values, position) if position >= 0 else table.__missing__(key)


def _store(table: Any, key: Any, value: Any) -> None:
    if _by_name(table, key) and _has(table, key):
        set_entry(table, key, value)
    elif (position := hashing.position_of(table, key)) >= 0:
        set_item(table._values, position, value)
    else:
        hashing.add_key(table, key)
        table._values.append(value)


def store_again(table: Any, key: Any, value: Any) -> None:
    """For a key that has just been read."""
    if is_tally(table) and type(key) is str and type(value) is int and not is_constant(key):
        for name in record_keys(table):
            set_entry(table, name, pick(key == name, value, get_entry(table, name)))
    else:
        table[key] = value


def _key_at(table: Any, position: int) -> Any:
    return item(record_keys(table) if is_tally(table) else table._keys, position)


def _value_at(table: Any, position: int) -> Any:
    if not is_tally(table):
        return item(table._values, position)
    entries: Any = ()
    for name in record_keys(table):
        entries = (*entries, get_entry(table, name))
    return item(entries, position)


def _size(table: Any) -> int:
    return length(record_keys(table) if is_tally(table) else table._keys)


def change_number(table: Any, key: Any, operate: Any, amount: Any) -> None:
    """`table[key] += amount` or the like, with one lookup."""
    if (position := hashing.position_of(table, key)) >= 0:
        set_item(table._values, position, operate(fetch(table._values, position), amount))
    else:
        _store(table, key, operate(table.__missing__(key), amount))


def _pop(table: Any, key: Any, default: Any = Absent) -> Any:
    position = hashing.position_of(table, key)
    if position >= 0:
        hashing.remove_in_order(table, position)
        return table._values.pop(position)
    if default is Absent:
        raise KeyError(key)
    return default


def duplicate(table: Any, kind: type) -> Any:
    """A dict of this class with the same entries. No method of the model's is called."""
    if record_keys(table) is not None:
        return copy_record(table)
    made = new(kind)
    copy_columns(made, table)
    if isinstance(made, collections.defaultdict):
        made.default_factory = table.default_factory
    return made


@outlined
def copy_columns(made: Any, table: Any) -> None:
    made._keys, made._values = table._keys.copy(), table._values.copy()
    hashing.copy_index(made, table)


def is_subclassed(table: Any) -> bool:
    return isinstance(table, dict) and type(table).__module__ not in ("builtins", "collections")


def is_remade(table: Any) -> bool:
    """Whether Python copies the dict by calling its class."""
    return isinstance(
        table, (collections.Counter, collections.OrderedDict, collections.defaultdict)
    )


class Dict:
    _keys: list[Any]
    _values: list[Any]
    _index: list[int]

    __contains__, __getitem__, __setitem__, get, pop = _has, _item, _store, _get, _pop

    def __init__(self, source: Any = (), /, **named: Any) -> None:
        filled(self, source, named)

    @classmethod
    def fromkeys(cls: Any, keys: Any, value: Any = None) -> Any:
        if cls is collections.Counter:
            raise NotImplementedError
        made = {} if cls is dict else cls()
        for key in keys:
            made[key] = value
        return made

    def __len__(self) -> int:
        return length(self._keys if record_keys(self) is None else record_keys(self))

    def _at(self, position: int) -> Any:
        return _key_at(self, position)

    def __iter__(self) -> Iterator[Any]:
        return _walk(self, self)

    def __missing__(self, key: Any) -> Any:
        raise KeyError(key)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if not _has(self, key):
            _store(self, key, default)
        return _item(self, key)

    def __delitem__(self, key: Any) -> None:
        _pop(self, key)

    def popitem(self, last: bool = True) -> Any:
        if not self._keys:
            raise KeyError
        key = self._keys[-1 if last else 0]
        return key, _pop(self, key)

    def clear(self) -> None:
        hashing.clear_keys(self)
        self._values.clear()

    def update(self, source: Any = (), /, **named: Any) -> None:
        filled(self, source, named)

    def copy(self: Any) -> Any:
        if not is_remade(self):
            return duplicate(self, dict)
        if not is_subclassed(self):
            return duplicate(self, type(self))
        if isinstance(self, collections.defaultdict):
            return type(self)(self.default_factory, self)
        return type(self)(self)

    def keys(self) -> Any:
        return pack(DictKeys, self)

    def values(self) -> Any:
        return pack(DictValues, self)

    def items(self) -> Any:
        return pack(DictItems, self)

    def __or__(self, other: Any) -> Any:
        return filled(Dict.copy(self), other) if isinstance(other, dict) else NotImplemented

    def __ior__(self, other: Any) -> Any:
        return filled(self, other)

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, dict):
            return NotImplemented
        if len(self) != len(other):
            return False
        if isinstance(self, collections.OrderedDict) and isinstance(other, collections.OrderedDict):
            return list(self.items()) == list(other.items())
        return all(pair in other.items() for pair in self.items())


class OrderedDict(Dict):
    def move_to_end(self, key: Any, last: bool = True) -> None:
        value = _pop(self, key)
        others = [] if last else list(self.items())
        if not last:
            Dict.clear(self)
        _store(self, key, value)
        filled(self, others)


class DefaultDict(Dict):
    default_factory: Any

    def __init__(self, factory: Any = None, source: Any = (), /, **named: Any) -> None:
        self.default_factory = factory
        filled(self, source, named)

    def __missing__(self, key: Any) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        self[key] = value = self.default_factory()
        return value


def _walk(view: Any, table: Any) -> Iterator[Any]:
    position, size = 0, _size(table)
    while position < size:
        yield view._at(position)
        if _size(table) != size:
            raise RuntimeError
        position += 1


class _View:
    _fields = ("_table",)
    _table: Any

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[Any]:
        return _walk(self, self._table)


@KeysView.register
class DictKeys(_View, SetAlgebra):
    _stands_for: type = type({}.keys())

    def _at(self, position: int) -> Any:
        return _key_at(self._table, position)

    def __contains__(self, key: Any) -> bool:
        return _has(self._table, key)


@ValuesView.register
class DictValues(_View):
    _stands_for: type = type({}.values())

    def _at(self, position: int) -> Any:
        return _value_at(self._table, position)


@ItemsView.register
class DictItems(_View, SetAlgebra):
    _stands_for: type = type({}.items())

    def _at(self, position: int) -> Any:
        return _key_at(self._table, position), _value_at(self._table, position)

    def __contains__(self, pair: Any) -> bool:
        if not (isinstance(pair, tuple) and len(pair) == 2):
            return False
        return _has(self._table, pair[0]) and same(_item(self._table, pair[0]), pair[1])
