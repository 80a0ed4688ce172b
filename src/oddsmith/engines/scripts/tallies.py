"""Reduction recognition: finds a pass's tallies, the places that it only ever adds to.

A place that is overwritten is no tally. One that the rules also read is state as well, and is
marked `is_read`.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from oddsmith.engines.scripts import constants, syntax, updates
from oddsmith.engines.scripts.effects import ScriptProgram
from oddsmith.engines.scripts.updates import Update, place_of


@dataclass
class Accumulator:
    place: str  # As `updates.place_of` gives it.
    updates: list[Update] = field(default_factory=list)
    is_read: bool = False  # The rules depend on it, so it is state, and is measured by its change.
    # For a slot, which holds one value a pass: where the script keeps the first pass's.
    slot: ast.expr | None = None

    @property
    def additions(self) -> list[Update]:
        return [each for each in self.updates if each.kind != "prepare"]


def mentions_in(
    block: Sequence[ast.AST], function: syntax.AnyFunction | None = None
) -> list[ast.expr]:
    """The nodes that mention a module's variable or any attribute. `function` hides its locals."""
    own = syntax.locals_of(function) if function else set()
    names = [name for each in block for name in syntax.outer_names(each) if name.id not in own]
    return [*names, *syntax.find(block, ast.Attribute)]


class AccumulatorAnalysis:
    """Classifies each use of each place, in the pass and all that it calls, to find `tallies`."""

    def __init__(
        self, body: list[ast.stmt], setup: Sequence[ast.stmt], program: ScriptProgram
    ) -> None:
        self._setup, self._program = setup, program
        self.tallies: dict[str, Accumulator] = {}
        self._overwritten: set[str] = set()
        self._read: set[str] = set()
        self._seen: set[tuple[syntax.AnyFunction, str]] = set()
        self._scan(body, mentions_in(body), None)
        for function in program.reached(body):
            block = syntax.body_of(function)
            self._scan(block, mentions_in(block, function), None, function)
        reflects = {"getattr", "vars", "asdict", "astuple"} & program.effects(body).reads
        for place, tally in list(self.tallies.items()):
            tally.is_read = place in self._read or bool(reflects and place.startswith("."))
            if place in self._overwritten or not tally.additions:
                del self.tallies[place]

    def _scan(
        self,
        block: Sequence[ast.AST],
        mentions: list[ast.expr],
        alias: str | None,
        function: syntax.AnyFunction | None = None,
    ) -> None:
        """With `alias`, the mentions are of a parameter, to which that place was passed."""
        own: set[ast.AST] = set()
        spelled = {ast.unparse(each) for each in mentions}
        for update in updates.updates_in([each for each in block if isinstance(each, ast.stmt)]):
            text = ast.unparse(update.base)
            if text in spelled and not self._is_method(update):
                place = alias or update.place
                self.tallies.setdefault(place, Accumulator(place)).updates.append(update)
                if text not in map(ast.unparse, syntax.walk([*update.keys, update.amount])):
                    parts = syntax.find([update.statement], type(update.base))
                    own.update(each for each in parts if ast.unparse(each) == text)
        parents = syntax.parents_in(block)
        is_initialiser = getattr(function, "name", "").endswith("init__")
        for node in mentions:
            place, parent = alias or place_of(node), parents.get(node)
            if node in own or self._is_harmless(node, place, parents, alias is not None):
                continue
            if isinstance(getattr(node, "ctx", None), ast.Load):
                self._read.add(place)
            elif not (is_initialiser and isinstance(node, ast.Attribute)):
                is_update = isinstance(parent, ast.AugAssign) and updates.update_of(parent)
                (self._read if is_update else self._overwritten).add(place)

    def _is_method(self, update: Update) -> bool:
        return isinstance(update.statement, ast.Expr) and bool(
            self._program.callees(update.statement.value)
        )

    def _is_harmless(
        self, node: ast.expr, place: str, parents: dict[ast.AST, ast.AST], is_alias: bool
    ) -> bool:
        """Whether this use cannot observe what has been added so far, as `len` of a fixed table
        cannot.
        """
        parent = parents.get(node)
        if isinstance(parent, ast.keyword):
            parent = parents[parent]
        match parent:
            case ast.Call() if node is not parent.func and self._program.callees(parent):
                return self._follow(parent, node, place, parents.get(parent))
            case ast.Assign(targets=[target], value=ast.Call() as call) if target is node:
                return self._gives_back(call, ast.unparse(node))
            case ast.Return() if is_alias:
                return True
            case ast.Call(func=ast.Name(id="len")) | ast.Attribute(attr="keys"):
                return self._has_fixed_keys(place)
            case (
                ast.For(iter=whole)
                | ast.comprehension(iter=whole)
                | ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[whole])
            ):
                return whole is node and self._has_fixed_keys(place, as_dict=True)
        return False

    def _parameter_for(self, call: ast.Call, text: str) -> tuple[syntax.AnyFunction, str] | None:
        match self._program.callees(call):
            case [function]:
                given = syntax.bind_call(function, call, skip=isinstance(call.func, ast.Attribute))
                for name, value in (given or {}).items():
                    if ast.unparse(value) == text:
                        return function, name
        return None

    def _gives_back(self, call: ast.Call, text: str) -> bool:
        """Whether the callee always returns that argument, as in `counts = add_to(counts, key)`."""
        if not (found := self._parameter_for(call, text)):
            return False
        function, name = found
        return _names_returned(function) == {name}

    def _follow(
        self, call: ast.Call, node: ast.expr, place: str, statement: ast.AST | None
    ) -> bool:
        """Scans the callee's parameter as an alias of `place`. False if it cannot be followed.

        Only a container can be added to through a parameter.
        """
        found = self._parameter_for(call, ast.unparse(node))
        first = self._first_value(place)
        if not found or first is None or constants.is_scalar(constants.value_of(first)):
            return False
        function, name = found
        is_kept = isinstance(statement, ast.Assign) and syntax.same(statement.targets[0], node)
        escapes = name in _names_returned(function) and not (
            is_kept or isinstance(statement, ast.Expr)
        )
        if escapes or name in syntax.bound_in(syntax.body_of(function)):
            return False
        if (function, place) not in self._seen:
            self._seen.add((function, place))
            block = syntax.body_of(function)
            uses: list[ast.expr] = [
                n for each in block for n in syntax.outer_names(each) if n.id == name
            ]
            self._scan(block, uses, place, function)
        return True

    def _first_value(self, place: str) -> ast.expr | None:
        for node in reversed(syntax.walk(self._setup) if place.startswith(".") else self._setup):
            targets = getattr(node, "targets", [getattr(node, "target", None)])
            if isinstance(node, ast.Assign | ast.AnnAssign) and place in map(place_of, targets):
                return node.value
        return None

    def _has_fixed_keys(self, place: str, as_dict: bool = False) -> bool:
        match first := self._first_value(place):
            case ast.Dict(keys=[_, *_]) | ast.DictComp():
                return True
            case ast.List(elts=[_, *_]) | ast.BinOp(op=ast.Mult()) | ast.ListComp():
                known = self.tallies.get(place)
                return (
                    not as_dict and known is not None and all(each.keys for each in known.updates)
                )
        return syntax.called_name(first or ast.Pass()) == "fromkeys"


def _names_returned(function: syntax.AnyFunction) -> set[str | None]:
    """None stands for a returned value that is not a plain variable."""
    return {getattr(each.value, "id", None) for each in syntax.find([function], ast.Return)}


def drop_running_figures(
    body: list[ast.stmt],
    found: Mapping[str, Accumulator],
    counters: Collection[str],
    program: ScriptProgram,
) -> None:
    """Drops what is collected only to plot progress, such as `rates.append(wins / (i + 1))`.

    That is a value made of tallies and counters alone. In a record, only such fields go.
    """
    moving = {*found, *counters}
    mutated = program.effects(body).mutates - moving
    assigned: dict[str, list[ast.expr | None]] = defaultdict(list)
    for statement in syntax.flattened(body):
        for name in syntax.bound_in(syntax.header_of(statement)):
            assigned[name].append(constants.assigned_value(statement, name))

    def sources(node: ast.AST, depth: int = 0) -> set[str]:
        """The tallies and counters that a value is made from, and "" if it depends on anything
        else.
        """
        effects = program.effects([node])
        places = {place_of(each) for each in mentions_in([node])} & moving
        is_opaque = effects.draws or program.reached([node]) or effects.reads & mutated
        places |= {""} if is_opaque or depth > len(assigned) else set()
        for name in effects.reads & assigned.keys() - moving:
            only = (
                assigned[name][0] if len(assigned[name]) == 1 and depth <= len(assigned) else None
            )
            places |= sources(only, depth + 1) if only else {""}
        return places

    def is_running(node: ast.AST) -> bool:
        return bool(places := sources(node)) and "" not in places

    def is_text(node: ast.AST) -> bool:
        is_joined = isinstance(node, ast.JoinedStr) or syntax.called_name(node) == "join"
        return is_joined and not program.draws(node)

    def change(statement: ast.stmt) -> list[ast.stmt] | None:
        update = updates.update_of(statement)
        if not update or update.kind != "append" or update.place not in found:
            return None
        if found[update.place].is_read or program.effects([update.amount]).changes:
            return None
        match record := update.amount:
            case ast.Dict():
                fields = zip(record.keys, record.values)
                pairs = [(k, v) for k, v in fields if not (is_running(v) or is_text(v))]
                record.keys, record.values = [k for k, _ in pairs], [v for _, v in pairs]
                return None if pairs else []
            case ast.Tuple() | ast.List() if not all(map(is_running, record.elts)):
                record.elts = [
                    syntax.expression("None", e) if is_running(e) else e for e in record.elts
                ]
        return [] if is_running(record) else None

    syntax.rewrite_block(body, change)


def record_values(body: list[ast.stmt]) -> Iterator[ast.expr]:
    """The values of which the loop keeps a running maximum or minimum."""
    for statement in body:
        match statement:
            case ast.Assign(
                targets=[best], value=ast.Call(func=ast.Name(id="max" | "min"), args=[a, b])
            ):
                yield from (v for v, old in ((a, b), (b, a)) if syntax.same(old, best))
            case ast.If(test=ast.Compare(left=a, comparators=[b]), body=inner):
                pairs = {
                    (ast.unparse(s.targets[0]), ast.unparse(s.value))
                    for s in inner
                    if isinstance(s, ast.Assign)
                }
                yield from (
                    v for v, old in ((a, b), (b, a)) if (ast.unparse(old), ast.unparse(v)) in pairs
                )
