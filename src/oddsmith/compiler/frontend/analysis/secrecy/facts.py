"""What the passes of the taint analysis gather, and how that becomes a `Secrets`."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator, Sized
from dataclasses import dataclass, field
from functools import cache
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

from oddsmith.compiler.frontend.analysis.scopes import Scope, assigned_in
from oddsmith.compiler.frontend.analysis.secrecy import blocks
from oddsmith.compiler.frontend.analysis.secrecy.findings import Change, Cover, Secrets
from oddsmith.compiler.frontend.analysis.secrecy.heap import (
    PLAIN,
    Draw,
    Heap,
    Kind,
    Path,
    Site,
    Value,
    is_secret,
    joined,
    sites,
)
from oddsmith.places import Place

_ADDING = ("append", "add", "extend")


@dataclass(frozen=True)
class Function:
    """One of the model's, as an atom."""

    scope: Scope
    home: FunctionType  # It has the globals.
    outer: "tuple[Function, Path] | None" = None  # The call that made it, if it is a closure.
    bound: tuple[Value, ...] = ()
    defaults: tuple[tuple[str, Value], ...] = field(default=(), compare=False)


class Known:
    """A module, a class or a library's function, as an atom."""

    def __init__(self, thing: Any) -> None:
        self.thing = thing
        # Each read of a method, such as `dict.fromkeys`, makes a new object.
        is_method = isinstance(thing, BuiltinMethodType | MethodType)
        self._key = thing if is_method else id(thing)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Known) and other._key == self._key

    def __hash__(self) -> int:
        return hash(self._key)


class Facts:
    """A round of passes assumes what `settled` counts, and starts again once that has grown."""

    def __init__(self) -> None:
        self.public: set[tuple[Scope, str]] = set()  # Variables that say whose turn it is.
        self.hands: set[ast.AST] = set()  # Expressions that may be one.
        self.deciding: set[ast.AST] = set()  # Calls that may lead to a decision.
        self.shows: set[ast.AST] = set()  # Calls of `show`, to everybody.
        self.shrinking: set[Path] = set()  # Piles that cards are taken from.
        self.piles: set[Path] = set()  # Lists that are face down by any name.
        self.by_seat: set[Path] = set()  # Lists and dicts of hands that a seat indexes.
        self.seat_fields: set[str] = set()  # Attributes that say whose turn it is.
        self.passed: set[str] = set()  # Attributes and keys whose hands are passed on.
        self.changing: set[type] = set()  # Classes whose objects change once they are made.
        self.pick_ranges: set[str] = set()  # What the loops around secret picks run over.
        self.own_hands: set[tuple[type, str]] = set()  # Attributes that new hands are put in.
        self.wrapped: set[tuple[type, str]] = set()  # Those that a constructor makes hands of.
        self._basis = -1
        self.has_secrets = False
        self.gives_sees: Place | None = None
        self.first_hand: Place | None = None
        self.begin_round()

    def begin_round(self) -> None:
        if self._basis != (basis := self._count_basis()):
            # What was hidden before the basis was known may have been hidden for nothing.
            self._basis, self.hidden = basis, set[Draw]()
            self.dealt: set[Path] = set()  # Piles that are some hands' cards, and more.
            self.indexed: dict[Path, set[ast.expr]] = defaultdict(set)  # Where piles gave secrets.
        self.secrets = Secrets()
        self.copied_out: set[Draw] = set()  # Removals of cards that the rules have read.
        self.announceable: set[Draw] = set()
        self.shared: dict[str, tuple[FunctionType, Any]] = {}
        self._variables: dict[tuple[Scope, ast.stmt], dict[str, Value]] = defaultdict(dict)
        self._removals: dict[tuple[ast.AST, ast.expr], Value] = defaultdict(frozenset)
        self._additions: dict[tuple[ast.AST, ast.expr], Value] = defaultdict(frozenset)
        self._effects: dict[tuple[ast.stmt, ast.expr], tuple[Scope, Path]] = {}
        self._givers: dict[tuple[ast.AST, ast.expr], ast.expr | None] = {}

    def _count_basis(self) -> int:
        known: list[Sized] = [self.public, self.hands, self.deciding, self.shows, self.shrinking]
        known += [self.piles, self.by_seat, self.seat_fields, self.passed, self.changing]
        known += [self.pick_ranges, self.own_hands, self.wrapped]
        return sum(map(len, known))

    def settled(self) -> tuple[int, int]:
        indexed = sum(map(len, self.indexed.values()))
        return self._count_basis(), len(self.hidden) + len(self.dealt) + indexed

    def imported(self, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> Value:
        if isinstance(node, ast.Import):
            return frozenset([Known(sys.modules.get(alias.name))])
        return frozenset([Known(getattr(sys.modules.get(node.module or ""), alias.name, None))])

    def note_decision(self, function: Function, at: ast.stmt, variables: dict[str, Value]) -> None:
        held = self._variables[function.scope, at]
        held |= {name: value | held.get(name, PLAIN) for name, value in variables.items()}

    def note_effect(self, function: Function, call: Path, at: ast.stmt, place: ast.expr) -> None:
        """A statement that runs or not by what is in a hand."""
        self._effects[at, place] = function.scope, call

    def note_removal(self, node: ast.AST, place: ast.expr, holder: Value, cards: Value) -> None:
        self.shrinking |= {each.path for each in sites(holder) if each.is_face_down}
        if any(each.is_hand for each in sites(holder)):
            self._removals[node, place] |= cards

    def note_addition(
        self, node: ast.AST, place: ast.expr, cards: Value, giver: ast.expr | None
    ) -> None:
        self._additions[node, place] |= cards
        self._givers[node, place] = giver

    def conclude(self, heap: Heap, values: dict[ast.AST, Value]) -> Secrets:
        found, names, variables_live = self.secrets, set(), set()
        for (scope, statement), variables in self._variables.items():
            covers = {name: self._cover(heap, value) for name, value in variables.items()}
            live = _live_at(scope, statement)
            set_here = (it for (_, it), (own, _) in self._effects.items() if own is scope)
            scratch = {
                it.id for it in set_here if isinstance(it, ast.Name) and _is_read(scope, it.id)
            }
            variables_live |= {(scope, name) for name in live}
            names |= {name for name in live if covers.get(name) is Cover.ALL}
            # One that the rules have done with is in no view, so a person is not shown it either.
            covers |= dict.fromkeys(scratch - live, Cover.ALL)
            for line in _own_lines(statement):
                held = found.variables.setdefault((scope.file, line), {})
                held |= {
                    it: max(held.get(it, cover), cover) for it, cover in covers.items() if cover
                }
        roots = [value for each in self._variables.values() for value in each.values()]
        roots += [heap.read(owner, name) for name, (_, owner) in self.shared.items()]
        for site in heap.reached(joined(roots), enters_objects=True):
            for name, value in list(heap.fields(site).items()):
                is_field = _is_named(name) and site.cls not in self.secrets.card_classes
                if is_field and (cover := self._cover(heap, value)):
                    key = site.cls, str(name)
                    found.fields[key] = max(found.fields.get(key, cover), cover)
        for name, (home, owner) in self.shared.items():
            found.shared[name] = home, self._cover(heap, heap.read(owner, name))
        names |= {name for (_, name), cover in found.fields.items() if cover is Cover.ALL}
        names |= {name for name, (_, cover) in found.shared.items() if cover is Cover.ALL}
        found.names = sorted(names)
        found.announced = set(self._announced(values))
        found.hides_rolls = any(each.kind is Kind.ROLL for each in self.hidden)
        self._list_changes()
        self._list_effects(heap, variables_live)
        return found

    def _list_effects(self, heap: Heap, live: set[tuple[Scope, str]]) -> None:
        """A variable that the rules set but never read is there to be seen, though it is dead."""
        found, seen = self.secrets, set()
        deciding = {scope for scope, _ in self._variables}
        for (statement, place), (scope, call) in self._effects.items():
            if isinstance(place, ast.Attribute):
                seen.add(place.attr)
            elif isinstance(place, ast.Name) and scope in deciding:
                is_shown = not _is_read(scope, place.id) and not hasattr(statement, "body")
                if is_shown and not self._cover(heap, heap.read(call, place.id)):
                    found.noticed[statement] = place
                if statement in found.noticed or (scope, place.id) in live - self.public:
                    seen.add(place.id)
        found.telltales = sorted(seen.difference(found.names))

    def _list_changes(self) -> None:
        for key in dict.fromkeys([*self._removals, *self._additions]):
            (node, place), removes, adds = key, key in self._removals, key in self._additions
            cards = self._removals.get(key, PLAIN) | self._additions.get(key, PLAIN)
            is_seen = not (is_secret(cards) or (removes and adds))
            if blocks.is_place(place):
                change = Change(place, removes, adds, is_seen, self._givers.get(key))
                self.secrets.changes.setdefault(node, []).append(change)

    def _cover(self, heap: Heap, value: Value) -> Cover:
        """A hand, an object's attribute and a dict's named entry each have a cover of their own."""
        cover, met, ahead = Cover.NONE, set[Site](), [value]
        while ahead:
            if is_secret(value := ahead.pop()):
                return Cover.ALL
            piles = {each.path for each in sites(value) if each.is_face_down}
            for site in set(sites(value)) - met:
                met.add(site)
                if site.path in piles and not site.is_hand:
                    cover = Cover.CARDS
                elif site.cls in self.secrets.card_classes or (
                    site.is_container and not site.is_hand
                ):
                    is_dict = issubclass(site.cls, dict)
                    keys = [it for it in heap.fields(site) if not (is_dict and _is_named(it))]
                    ahead.append(joined(heap.field(site, key) for key in keys))
        return cover

    def _announced(self, values: dict[ast.AST, Value]) -> Iterator[ast.AST]:
        """A helper may draw for a hand and for the table. Then its callers tell which it was."""
        mixed = {node for each in self.hidden for node in each.path}
        for drawn in self.announceable - self.hidden:
            for node in reversed(drawn.path):
                if isinstance(node, ast.expr) and node not in mixed:
                    value = values.get(node, PLAIN)
                    if node is drawn.path[-1] or (drawn in value and not is_secret(value)):
                        yield node
                    break


def _is_named(key: object) -> bool:
    return isinstance(key, str) and not key.startswith("[")


def _live_at(scope: Scope, statement: ast.stmt) -> frozenset[str]:
    """At a decision within the statement, which may still have some of its own reads to make."""
    if (live := scope.liveness.at_head.get(statement)) is not None:
        return live
    calls = (each for each in ast.walk(statement) if isinstance(each, ast.Call))
    asked = {
        it for call in calls if blocks.text(call.func).endswith("choose") for it in ast.walk(call)
    }
    read = (it for it in ast.walk(statement) if isinstance(it, ast.Name) and it not in asked)
    later = scope.liveness.after[statement] - assigned_in(statement)
    return later.union(each.id for each in read if isinstance(each.ctx, ast.Load))


@cache
def _is_read(scope: Scope, name: str) -> bool:
    """Other than to add to it."""
    nodes = list(ast.walk(scope.node))
    added_to = {it.value for it in nodes if isinstance(it, ast.Attribute) and it.attr in _ADDING}
    loads = (it for it in nodes if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Load))
    return any(each.id == name and each not in added_to for each in loads)


def _own_lines(statement: ast.stmt) -> range:
    body = getattr(statement, "body", None) or [
        it.pattern for it in getattr(statement, "cases", ())
    ]
    last = max(body[0].lineno - 1, statement.lineno) if body else statement.end_lineno
    return range(statement.lineno, (last or statement.lineno) + 1)
