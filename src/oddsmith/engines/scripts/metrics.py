"""Writes the code that empties each tally before a pass, and reads it as a metric afterwards."""

import ast
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

import numpy as np

from oddsmith.engines.cpython.reach import _is_users_class as is_users_class
from oddsmith.engines.scripts import constants, liveness, syntax
from oddsmith.engines.scripts.tallies import Tally
from oddsmith.engines.scripts.trial import Trial
from oddsmith.engines.scripts.updates import Frequency, Update

_MOST_HOLDERS, _MOST_VISITS, _MOST_FIELDS = 32, 5000, 32


@dataclass
class Metric:
    label: str
    result: str  # The code of its value.
    before: list[str] = field(default_factory=list)
    is_key: bool = False
    pooled: set[str] = field(default_factory=set)  # As `Model` has them, less the label.
    counts: set[str] = field(default_factory=set)


class Metrics:
    """Rewrites the trial's body where that is plainer. `setup` is what must be loaded besides."""

    def __init__(self, trial: Trial, namespace: dict[str, Any]) -> None:
        self._trial, self._namespace = trial, namespace
        self._taken = syntax.every_name([*trial.setup, *trial.body]) | namespace.keys()
        self._own = set(syntax.flattened(trial.body))
        self._rewrites: dict[ast.stmt, list[ast.stmt]] = {}
        self.setup: list[str] = []
        self.found = [metric for each in trial.tallies for metric in self._metrics_of(each)]
        syntax.rewrite_block(trial.body, self._rewrites.get)

    def _metrics_of(self, tally: Tally) -> Iterator[Metric]:
        if not tally.place.startswith("."):
            label = self._trial.labels.get(tally.place, tally.place)
            label = "" if tally.place in self._trial.unnamed else label
            yield from self._measured(tally, label, tally.place, self._namespace.get(tally.place))
            return
        for code, holder in self._holders(tally.place[1:]):
            label = code.replace("[", ".").translate(dict.fromkeys(map(ord, "]'")))
            if not code.isidentifier():  # A list may be in another order by the end of the pass.
                code = self._loaded(label, code)
            label = (label + tally.place).removeprefix("self.")
            yield from self._measured(
                tally, label, code + tally.place, getattr(holder, tally.place[1:])
            )

    def _measured(self, tally: Tally, label: str, held: str, loaded: Any) -> Iterator[Metric]:
        if tally.slot is not None:
            yield Metric(label, held, [f"{held} = {self._first_item(tally.slot)}"], False)
            if (cast := self._cast(tally.slot)) is not None:
                self._trial.body += syntax.statements(f"{held} = {cast}({held})", tally.slot)
        elif tally.is_read:
            yield from self._changes(tally, label, held, loaded)
        else:
            yield self._from_empty(tally, label, held, loaded)

    def _from_empty(self, tally: Tally, label: str, held: str, loaded: Any) -> Metric:
        adding = tally.additions
        is_once, depths = self._is_once(adding), {len(each.keys) for each in adding}
        is_flag = is_once and all(each.adds_one for each in adding)
        # Rewriting is for variables of the pass's own, as an attribute may be of any object.
        is_own = held.isidentifier() and all(each.statement in self._own for each in tally.updates)
        if (
            depths == {0}
            and {each.kind for each in adding} == {"add"}
            and not isinstance(loaded, list)
        ):
            if is_flag and is_own:
                return self._stored(tally, label, "False", "True")
            if (
                is_own
                and len(adding) == 1
                and adding[0].statement in self._trial.body
                and isinstance(loaded, Number)
            ):
                return self._stored(
                    tally, label, "0", "-(AMOUNT)" if adding[0].subtracts else "AMOUNT"
                )
            return Metric(
                label, f"{held} > 0" if is_flag else held, [f"{held} = {self._empty(loaded, held)}"]
            )
        if depths == {0}:
            if not is_once or any(each.kind != "append" for each in adding):
                return Metric(label, held, [f"{held} = []"], pooled={""})
            if is_own:
                return self._stored(tally, label, "None", "AMOUNT")
            return Metric(label, f"{held}[0] if len({held}) else None", [f"{held} = []"])
        keys = [each.keys[0] for each in adding if each.keys]
        if (
            is_own
            and depths == {1}
            and len(adding) == len(tally.updates) - self._prepares(tally)
            and self._is_setting(keys)
        ):
            kinds = {each.kind for each in adding}
            if kinds == {"add"}:
                for each in tally.updates:
                    code = f"{held} {'-' if each.subtracts else '+'}= AMOUNT" * (each.kind == "add")
                    self._rewrites[each.statement] = syntax.statements(
                        code, each.statement, AMOUNT=each.amount
                    )
                return Metric(label, f"{held} > 0" if is_flag else held, [f"{held} = 0"])
            if kinds == {"append"} and is_once:
                return self._stored(tally, label, "None", "AMOUNT")
        has_names = (
            isinstance(loaded, dict)
            and loaded
            and not any(isinstance(k, Number | tuple) for k in loaded)
        )
        is_fixed = not isinstance(loaded, dict) and all(
            isinstance(each, ast.Constant) for each in keys
        )
        if is_flag and len(depths) == 1 and not has_names and not is_fixed:
            if is_own:
                metric = self._stored(tally, label, "None", "KEY")
            elif depths == {1}:
                pairs = f"{held}.items()" if isinstance(loaded, dict) else f"enumerate({held})"
                metric = Metric(
                    label,
                    f"next((key for key, count in {pairs} if count), None)",
                    [f"{held} = {self._empty(loaded, held)}"],
                )
            else:
                return self._table(adding, label, held, loaded)
            metric.is_key = True
            return metric
        return self._table(adding, label, held, loaded)

    def _prepares(self, tally: Tally) -> int:
        return sum(each.kind == "prepare" for each in tally.updates)

    def _is_once(self, additions: Sequence[Update]) -> bool:
        counted = [each.statement for each in additions]
        return Frequency(counted, self._trial.program).most(self._trial.body) <= 1

    def _is_setting(self, keys: list[ast.expr]) -> bool:
        """Whether the key only tells one setting of an outer loop from another."""
        effects = self._trial.program.effects(self._trial.body)
        own = self._trial.program.effects(keys)
        is_steady = not own.draws and not own.reads & (effects.writes | effects.mutates)
        return is_steady and bool(own.reads) and len(set(map(ast.unparse, keys))) == 1

    def _stored(self, tally: Tally, label: str, first: str, value: str) -> Metric:
        for each in tally.updates:
            key = each.keys[0] if len(each.keys) == 1 else ast.Tuple(list(each.keys), ast.Load())
            code = f"{tally.place} = {value}" * (each.kind != "prepare")
            holes = {"AMOUNT": each.amount, "KEY": ast.copy_location(key, each.statement)}
            self._rewrites[each.statement] = syntax.statements(code, each.statement, **holes)
        return Metric(label, tally.place, [f"{tally.place} = {first}"])

    def _table(self, adding: list[Update], label: str, held: str, loaded: Any) -> Metric:
        metric = Metric(label, held, [f"{held} = {self._empty(loaded, held)}"])
        is_nested = max(len(each.keys) + (each.kind != "add") for each in adding) > 1
        for each in adding:
            fixed = [key.value if isinstance(key, ast.Constant) else None for key in each.keys]
            path = "".join(f".{key}" for key in fixed[: [*fixed, None].index(None)])
            if each.kind != "add":
                metric.pooled.add(path)
            elif isinstance(loaded, dict) or is_nested:
                metric.counts.add("")
        metric.counts -= {""} if "" in metric.pooled or _is_closed(loaded, adding) else set()
        if not isinstance(loaded, dict) and is_nested:
            metric.result = f"dict(enumerate({held}))"
        elif (
            _is_closed(loaded, adding)
            and not is_nested
            and len(loaded) <= _MOST_FIELDS
            and all(type(key) is str for key in loaded)
        ):
            entries = [
                f"{key!r}: {held}[{key!r}]{' > 0' * self._is_chance(adding, key)}" for key in loaded
            ]
            metric.result = "{" + ", ".join(entries) + "}"
        return metric

    def _is_chance(self, adding: list[Update], key: str) -> bool:
        own = [
            each
            for each in adding
            if getattr(each.keys[0], "value", key) == key
            or not isinstance(each.keys[0], ast.Constant)
        ]
        return all(each.adds_one for each in own) and self._is_once(own)

    def _changes(self, tally: Tally, label: str, held: str, loaded: Any) -> Iterator[Metric]:
        """For a tally that the rules also read: what the pass adds to it."""
        entries = {
            "".join(f"[{ast.unparse(key)}]" for key in each.keys): each for each in tally.additions
        }
        for entry, update in entries.items():
            name = label + "".join(
                f".{key.value}" for key in update.keys if isinstance(key, ast.Constant)
            )
            old = self._variable(f"{name}_before")
            if isinstance(loaded, list) and not entry:
                yield Metric(name, f"{held}[{old}:]", [f"{old} = len({held})"], pooled={""})
            elif entry or isinstance(loaded, Number):
                yield Metric(name, f"{held}{entry} - {old}", [f"{old} = {held}{entry}"])

    def _variable(self, wanted: str) -> str:
        plain = "".join(each if each.isalnum() else "_" for each in wanted).strip("_")
        self._taken.add(
            name := syntax.unused_name(plain if plain.isidentifier() else "tally", self._taken)
        )
        return name

    def _loaded(self, wanted: str, code: str) -> str:
        self.setup.append(f"{(name := self._variable(wanted))} = {code}")
        return name

    def _empty(self, value: Any, code: str) -> str:
        """The code of a container like `value`, which `code` gives, with nothing counted yet."""
        if isinstance(value, np.ndarray):
            self.setup.append("import numpy")
            return f"numpy.zeros({value.shape[0] if value.ndim == 1 else value.shape}{', int' * (value.dtype.kind in 'iu')})"
        if isinstance(value, list):
            items = [self._empty(each, f"{code}[{at}]") for at, each in enumerate(value)]
            is_flat = len(items) > 1 and set(items) == {"0"}
            return f"[0] * {len(items)}" if is_flat else f"[{', '.join(items)}]"
        if not isinstance(value, dict):
            return '""' if isinstance(value, str) else "0"
        keys = list(map(repr, value))
        if constants.literal(list(value), ast.Pass(lineno=1, col_offset=0)) is None:
            name = self._loaded(f"{code}_keys", f"list({code})")
            keys = [f"{name}[{at}]" for at in range(len(value))]
        entries = [
            f"{key}: {self._empty(each, f'{code}[{key}]')}"
            for key, each in zip(keys, value.values())
        ]
        literal = "{" + ", ".join(entries) + "}"
        if not isinstance(value, Counter | defaultdict):
            return literal
        self.setup.append("import collections")
        if isinstance(value, Counter):
            return f"collections.Counter({literal * bool(value)})"
        factory: Any = value.default_factory
        is_builtin = factory in (int, float, list, dict)
        maker = (
            factory.__name__
            if is_builtin
            else self._loaded(f"{code}_default", f"{code}.default_factory")
        )
        return f"collections.defaultdict({maker}{f', {literal}' * bool(value)})"

    def _evaluated(self, slot: ast.expr) -> Any:
        try:
            return eval(ast.unparse(slot), self._namespace)
        except (LookupError, NameError):  # A dict that has no entry yet.
            return None

    def _first_item(self, slot: ast.expr) -> str:
        value = self._evaluated(slot)
        if isinstance(value, np.ndarray):
            return self._empty(value, "")
        value = value.item() if isinstance(value, np.generic) else value
        # `np.empty` holds anything, and where the pass always stores, that does not matter.
        found = constants.literal(value, slot)
        return (
            "False"
            if value == 0 and isinstance(value, Number)
            else ast.unparse(found)
            if found
            else "None"
        )

    def _cast(self, slot: ast.expr) -> str | None:
        """An array of whole numbers cuts the fractions off what is stored in it."""
        return "int" if isinstance(self._evaluated(slot), np.integer) else None

    def _holders(self, attribute: str) -> Iterator[tuple[str, Any]]:
        """The loaded objects with that attribute which the pass can reach, and the code of each."""
        trial = self._trial
        names = (
            liveness.exposed(trial.body, trial.program) - trial.program.effects(trial.body).writes
        )
        pending = deque((name, value) for name, value in self._namespace.items() if name in names)
        seen: set[int] = set()
        found = 0
        on_classes = {syntax.root_name(u.base) for t in trial.tallies for u in t.updates} & {
            *trial.program.classes,
            "cls",
        }
        while pending and len(seen) < _MOST_VISITS and found < _MOST_HOLDERS:
            code, value = pending.popleft()
            if id(value) in seen or constants.is_scalar(value):
                continue
            seen.add(id(value))
            is_class = isinstance(value, type)
            if is_users_class(value if is_class else type(value)):
                held = getattr(value, attribute, None)
                is_shared = attribute not in getattr(value, "__dict__", [attribute])
                if held is not None and (
                    not is_shared and (on_classes or not isinstance(held, Number))
                    if is_class
                    else not (is_shared and (on_classes or not isinstance(held, Number)))
                ):
                    found += 1
                    yield code, value
                parts = {} if is_class else getattr(value, "__dict__", {})
                pending += [(f"{code}.{name}", part) for name, part in parts.items()]
            if isinstance(value, list | tuple | deque):
                pending += [(f"{code}[{at}]", part) for at, part in enumerate(value)]
            elif isinstance(value, dict):
                pending += [
                    (f"{code}[{key!r}]", part)
                    for key, part in value.items()
                    if constants.is_scalar(key)
                ]


def _is_closed(loaded: Any, adding: list[Update]) -> bool:
    """Whether the dict has from the start every key that it will get."""
    is_plain = all(
        isinstance(each.statement, ast.AugAssign) and len(each.keys) == 1 for each in adding
    )
    return type(loaded) is dict and bool(loaded) and is_plain
