"""Generates the code that empties each tally before a pass, and reads it as a metric afterwards.

The kind of metric follows from how the tally is updated. A counter that gains 1 at most once is a
probability, a histogram is the key that it counted, and a list is the item that was appended.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from oddsmith.engines.scripts import constants, syntax
from oddsmith.engines.scripts.frequency import Frequency
from oddsmith.engines.scripts.holders import holders_of
from oddsmith.engines.scripts.tallies import Accumulator
from oddsmith.engines.scripts.trial import TrialBody
from oddsmith.engines.scripts.updates import Update

_MOST_FIELDS = 32


@dataclass
class ScriptMetric:
    """The source code of one metric. A label that starts with a space is an unnamed expression's
    text.
    """

    label: str
    result: str  # The code of its value. Empty for a tally that is emptied, but not measured.
    before: list[str] = field(default_factory=list)
    is_key: bool = False
    pooled: set[str] = field(default_factory=set)  # As `Model` has them, less the label.
    counts: set[str] = field(default_factory=set)


class _TallyStorage(NamedTuple):
    """A tally in one variable, or in one object's attribute."""

    tally: Accumulator
    label: str
    code: str
    loaded: Any


class MetricWriter:
    """Makes the metrics, and simplifies the trial's updates in place. `setup` must be run before
    them.
    """

    def __init__(self, trial: TrialBody, namespace: dict[str, Any]) -> None:
        self._trial, self._namespace = trial, namespace
        self._taken = trial.program.names | namespace.keys()
        self._own = set(syntax.flattened(trial.body))
        self._rewrites: dict[ast.stmt, list[ast.stmt]] = {}
        self.setup: list[str] = []
        places = [store for each in trial.tallies for store in self._places(each)]
        self.found = [metric for each in places for metric in self._measured(each)]
        syntax.rewrite_block(trial.body, self._rewrites.get)

    def _places(self, tally: Accumulator) -> Iterator[_TallyStorage]:
        """Where the tally is stored: its variable, or that attribute of each loaded object that has
        it.
        """
        trial, place = self._trial, tally.place
        if not place.startswith("."):
            label = "" if place in trial.unnamed else trial.labels.get(place, place)
            yield _TallyStorage(tally, label, place, self._namespace.get(place))
            return
        steady = trial.exposed - trial.effects.writes
        roots = {name: value for name, value in self._namespace.items() if name in steady}
        owners = {syntax.root_name(each.base) for each in tally.updates}
        is_on_class = bool(owners & {*trial.program.classes, "cls"})
        # `self.wins += 1` in a method is of that method's class alone.
        homes = {s: name for name, cls in trial.program.classes.items() for s in syntax.walk([cls])}
        is_known = all(
            each.statement in homes and ast.unparse(each.base) == f"self{place}"
            for each in tally.updates
        )
        classes = {
            homes[each.statement]
            for each in tally.updates
            if is_known and isinstance(each.statement, ast.AugAssign) and not each.keys
        }
        for code, holder in holders_of(place[1:], roots, is_on_class):
            if classes and classes.isdisjoint(each.__name__ for each in type(holder).__mro__):
                continue
            root = re.split(r"[.\[]", code)[0]
            path = trial.labels.get(root, root) + code.removeprefix(root)
            label = re.sub(r"['\]]", "", path).replace("[", ".")
            # Bind the object to a variable now, as the pass may reorder the list that holds it.
            held = code if code.isidentifier() else self._loaded(label, code)
            label = (label + place).removeprefix("self.")
            yield _TallyStorage(tally, label, held + place, getattr(holder, place[1:]))

    def _measured(self, store: _TallyStorage) -> list[ScriptMetric]:
        tally, adding = store.tally, store.tally.additions
        if tally.slot is not None:
            return [self._slot(store, tally.slot)]
        if tally.is_read:
            return list(self._changes(store))
        if self._is_rewritable(store) and self._is_by_setting(adding):
            adding = [replace(each, keys=()) for each in adding]
            store = store._replace(tally=replace(tally, updates=adding), loaded=0)
            self._rewrites |= {each.statement: [] for each in tally.updates}
            self._rewrites |= {each.statement: each.as_statements() for each in adding}
        if any(each.keys for each in adding):
            return [self._key(store) or self._table(store)]
        is_sum = all(each.kind == "add" for each in adding) and not isinstance(store.loaded, list)
        return [self._sum(store) if is_sum else self._items(store)]

    def _is_rewritable(self, store: _TallyStorage) -> bool:
        """Whether it is a variable that only the pass's own body updates. An attribute may be any
        object's.
        """
        return store.code.isidentifier() and all(
            u.statement in self._own for u in store.tally.updates
        )

    def _is_once(self, additions: Sequence[Update]) -> bool:
        counted = [each.statement for each in additions]
        return Frequency(counted, self._trial.program).most(self._trial.body) <= 1

    def _is_chance(self, additions: Sequence[Update]) -> bool:
        return all(each.adds_one for each in additions) and self._is_once(additions)

    def _is_by_setting(self, adding: Sequence[Update]) -> bool:
        """Whether its keys are invariant in the pass, as with `wins[level]` under a loop over
        levels.
        """
        own = self._trial.program.effects(adding[0].keys)
        changed = self._trial.effects.modified
        is_one = len({tuple(map(ast.unparse, each.keys)) for each in adding}) == 1
        are_plain = all(isinstance(each, ast.Name | ast.Constant) for each in adding[0].keys)
        return is_one and are_plain and bool(own.reads) and not own.reads & changed

    def _stored(self, store: _TallyStorage, first: str, value: str) -> ScriptMetric:
        """For a tally that a pass adds to at most once: replaces the update with an assignment."""
        for each in store.tally.updates:
            key = each.keys[0] if len(each.keys) == 1 else ast.Tuple(list(each.keys), ast.Load())
            holes = {"AMOUNT": each.amount, "KEY": ast.copy_location(key, each.statement)}
            code = f"{store.code} = {value}" * (each.kind != "prepare")
            self._rewrites[each.statement] = syntax.statements(code, each.statement, **holes)
        return self._reset_to(store, first)

    def _reset_to(self, store: _TallyStorage, first: str) -> ScriptMetric:
        return ScriptMetric(store.label, store.code, [f"{store.code} = {first}"])

    def _emptied(self, store: _TallyStorage, result: str) -> ScriptMetric:
        return replace(self._reset_to(store, self._empty(store.loaded, store.code)), result=result)

    def _sum(self, store: _TallyStorage) -> ScriptMetric:
        first, *others = adding = store.tally.additions
        if self._is_chance(adding):
            if self._is_rewritable(store):
                return self._stored(store, "False", "True")
            return self._emptied(store, f"{store.code} > 0")
        is_sure = (
            not others and first.statement in self._trial.body and isinstance(store.loaded, Number)
        )
        if is_sure and self._is_rewritable(store):  # A bool stays one, and so reads as a chance.
            return self._stored(store, "0", "-AMOUNT" if first.subtracts else "AMOUNT")
        return self._emptied(store, store.code)

    def _items(self, store: _TallyStorage) -> ScriptMetric:
        adding, code, before = store.tally.additions, store.code, [f"{store.code} = []"]
        if not self._is_once(adding) or any(each.kind != "append" for each in adding):
            return ScriptMetric(store.label, code, before, pooled={""})
        if self._is_rewritable(store):
            return self._stored(store, "None", "AMOUNT")
        return ScriptMetric(store.label, f"{code}[0] if len({code}) else None", before)

    def _key(self, store: _TallyStorage) -> ScriptMetric | None:
        """For a histogram, which counts one key a pass: that key."""
        adding, loaded = store.tally.additions, store.loaded
        depths = {len(each.keys) for each in adding}
        if isinstance(loaded, dict):
            has_fields = any(not isinstance(key, Number | tuple) for key in loaded)
        else:
            has_fields = all(isinstance(key, ast.Constant) for each in adding for key in each.keys)
        if has_fields or len(depths) > 1 or not self._is_chance(adding):
            return None
        if self._is_rewritable(store):
            return replace(self._stored(store, "None", "KEY"), is_key=True)
        pairs = f"{store.code}.items()" if isinstance(loaded, dict) else f"enumerate({store.code})"
        counted = self._emptied(store, f"next((key for key, count in {pairs} if count), None)")
        return replace(counted, is_key=True) if depths == {1} else None

    def _table(self, store: _TallyStorage) -> ScriptMetric:
        """For any other keyed tally: the whole container, emptied before each pass."""
        adding, code, loaded = store.tally.additions, store.code, store.loaded
        metric = self._emptied(store, code)
        is_nested = any(len(each.keys) + (each.kind != "add") > 1 for each in adding)
        # A dict that has from the start every key that it will get.
        is_closed = type(loaded) is dict and all(
            isinstance(u.statement, ast.AugAssign) for u in adding
        )
        is_closed &= not is_nested and len(adding) == len(store.tally.updates)
        metric.pooled = {_fixed_path(each) for each in adding if each.kind != "add"}
        if (is_nested or isinstance(loaded, dict)) and not is_closed and "" not in metric.pooled:
            metric.counts = {""}
        if is_nested and not isinstance(loaded, dict):
            metric.result = f"dict(enumerate({code}))"
        elif is_closed and len(loaded) <= _MOST_FIELDS and all(type(key) is str for key in loaded):
            entries = []
            for key in loaded:
                own = [each for each in adding if _fixed_path(each) in ("", f".{key}")]
                entries.append(f"{key!r}: {code}[{key!r}]" + " > 0" * self._is_chance(own))
            metric.result = "{" + ", ".join(entries) + "}"
        return metric

    def _changes(self, store: _TallyStorage) -> Iterator[ScriptMetric]:
        """For a tally that the rules also read: what the pass adds to it."""
        for path, update in {_fixed_path(each): each for each in store.tally.additions}.items():
            code = store.code + "".join(f"[{ast.unparse(key)}]" for key in update.keys)
            label = store.label + path
            old = self._variable(f"{label}_before")
            value = self._evaluated(code)
            if isinstance(value, list):
                yield ScriptMetric(label, f"{code}[{old}:]", [f"{old} = len({code})"], pooled={""})
            elif isinstance(value, Number):
                yield ScriptMetric(label, f"{code} - {old}", [f"{old} = {code}"])

    def _slot(self, store: _TallyStorage, first: ast.expr) -> ScriptMetric:
        """For a place that holds one value a pass. `first` is where the script keeps the first
        pass's.
        """
        value = self._evaluated(ast.unparse(first))
        if isinstance(value, np.integer):  # An array of whole numbers cuts fractions off.
            for each in self._own:
                if not syntax.is_compound(each) and store.code in syntax.bound_in([each]):
                    cast = syntax.statements(f"{store.code} = int({store.code})", each)
                    self._rewrites[each] = [each, *cast]
        if isinstance(value, np.ndarray):
            return self._reset_to(store, self._empty(value, ""))
        value = value.item() if isinstance(value, np.generic) else value
        # False adds up as 0, and leaves a chance a chance.
        code = constants.literal(False if value == 0 else value, first)
        return self._reset_to(store, ast.unparse(code) if code else "None")

    def _evaluated(self, code: str) -> Any:
        try:
            return eval(code, self._namespace)
        except (LookupError, NameError):  # A dict that has no such entry yet.
            return None

    def _variable(self, wanted: str) -> str:
        plain = re.sub(r"\W+", "_", wanted).strip("_")
        name = syntax.unused_name(plain if plain.isidentifier() else "tally", self._taken)
        self._taken.add(name)
        return name

    def _loaded(self, wanted: str, code: str) -> str:
        self.setup.append(f"{(name := self._variable(wanted))} = {code}")
        return name

    def _empty(self, value: Any, code: str) -> str:
        """The code of a container like `value`, which `code` gives, with nothing counted yet."""
        if isinstance(value, np.ndarray):
            self.setup.append("import numpy")
            return f"numpy.zeros({value.shape}, {'int' if value.dtype.kind in 'iu' else 'float'})"
        if isinstance(value, list):
            items = [self._empty(each, f"{code}[{at}]") for at, each in enumerate(value)]
            return f"[0] * {len(items)}" if set(items) == {"0"} else f"[{', '.join(items)}]"
        if isinstance(value, dict):
            return self._empty_dict(value, code)
        return '""' if isinstance(value, str) else "0"

    def _empty_dict(self, value: dict[Any, Any], code: str) -> str:
        keys = list(map(repr, value))
        if constants.literal(list(value), self._trial.body[0]) is None:
            name = self._loaded(f"{code}_keys", f"list({code})")
            keys = [f"{name}[{at}]" for at in range(len(value))]
        empties = [self._empty(each, f"{code}[{key}]") for key, each in zip(keys, value.values())]
        entries = "{" + ", ".join(map(": ".join, zip(keys, empties))) + "}"
        if not isinstance(value, Counter | defaultdict):
            return entries
        self.setup.append("import collections")
        if isinstance(value, Counter):
            return f"collections.Counter({entries})"
        maker: Any = value.default_factory
        if maker in (int, float, list, dict):
            return f"collections.defaultdict({maker.__name__}, {entries})"
        default = self._loaded(f"{code}_default", f"{code}.default_factory")
        return f"collections.defaultdict({default}, {entries})"


def _fixed_path(update: Update) -> str:
    """`.crit` for `tally["crit"][kind]`."""
    path = ""
    for key in update.keys:
        if not isinstance(key, ast.Constant):
            break
        path += f".{key.value!s}"
    return path
