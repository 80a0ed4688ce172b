"""Follows secrets through a game's functions and variables, by abstract interpretation.

Local variables are followed line by line, and each call is followed afresh. The passes go on
until nothing grows. What an `if` does is taken to be visible, but a value that an expression or a
helper works out from a secret is secret too.
"""

import ast
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from oddsmith.compiler.frontend.analysis.scopes import Scope, defaults_of
from oddsmith.compiler.frontend.analysis.secrecy.facts import Facts, Function
from oddsmith.compiler.frontend.analysis.secrecy.heap import (
    ITEMS,
    PICKED,
    PLAIN,
    SECRET,
    Draw,
    Heap,
    Kind,
    Path,
    Taint,
    Value,
    is_secret,
    joined,
    objects,
    opened,
    rolls,
    sites,
)
from oddsmith.compiler.frontend.analysis.secrecy.showing import Showing, Showings, mentions
from oddsmith.places import Place
from oddsmith.rules.deck import Deck

_DEEPEST_CALLS = 16
FRESH = "[fresh]"  # Beside the variables: the draws that were made since the last decision.
RESULT, TESTS, DECIDES = "[result]", "[tests]", "[decides]"
CONCEALED = "[concealed]"  # In the heap: the showings that a loop ends.
SIZES = "[sizes]"  # In the heap: the taints of the lengths of lists.
CARDS = "[cards]"  # In the heap: the sites of objects that go into hands.

Variables = dict[str, Value]


class Arguments(NamedTuple):
    positional: list[Value]
    named: dict[str, Value]
    spread: Value = PLAIN  # What `*` and `**` may give to any parameter.

    @property
    def all(self) -> Value:
        return joined([*self.positional, *self.named.values(), self.spread])

    def get(self, position: int, name: str = "") -> Value:
        is_given = position < len(self.positional)
        return self.positional[position] if is_given else self.named.get(name, self.spread)


@dataclass
class Frame:
    function: Function
    path: Path
    variables: Variables | None  # None where no play gets to.
    statement: ast.stmt | None = None
    preceding: ast.stmt | None = None  # For the first of a branch, its `if`.
    following: list[ast.stmt] = field(default_factory=list)  # The rest of its block.
    tests: Value = PLAIN  # The taints of the branches that lead here.
    quiet_tests: Value = PLAIN  # Of those, the ones whose branches hold no decision.
    skipping: Value = PLAIN  # Those under which it may already have returned.
    tally: Value = PLAIN  # Within a loop over a hand.
    depth: int = 0  # Of branches.
    shuffled: set[str] = field(default_factory=set)  # Until the block gives them other cards.
    passed: set[str] = field(default_factory=set)  # Places whose hands have been passed on.
    leaving: dict[ast.AST, Value] = field(default_factory=dict)
    sources: dict[ast.AST, ast.expr] = field(default_factory=dict)  # The hands that those leave.
    loops: list[ast.AST] = field(default_factory=list)


class Flow:
    """Each module after this adds a layer, from `statements` to `calls`."""

    frame: Frame

    def __init__(self, facts: Facts) -> None:
        self.facts, self.heap = facts, Heap()
        self.frames: list[Frame] = []
        self.last: dict[ast.AST, Value] = {}  # Each expression's value, in any call.
        self.shown = Showings(self.heap, self.last)

    def block(self, body: list[ast.stmt]) -> set[Showing]:
        raise NotImplementedError

    def value(self, node: ast.expr) -> Value:
        raise NotImplementedError

    def call(self, node: ast.Call) -> Value:
        raise NotImplementedError

    def read(self, node: ast.Attribute | ast.Subscript) -> Value:
        raise NotImplementedError

    def write(self, target: ast.Attribute | ast.Subscript, value: Value, is_update: bool) -> None:
        raise NotImplementedError

    def outside(self, name: str, value: Value | None = None) -> Value:
        raise NotImplementedError

    def put(self, node: ast.AST, place: ast.expr, holder: Value, value: Value) -> None:
        raise NotImplementedError

    def refilled(self, target: ast.expr, value: Value) -> Value:
        raise NotImplementedError

    def take_from(self, node: ast.AST, place: ast.expr, holder: Value, which: Value) -> None:
        raise NotImplementedError

    def note_seats(self, loop: ast.For | ast.comprehension) -> None:
        raise NotImplementedError

    def here(self, node: ast.AST, *more: object) -> Path:
        return (*self.frame.path, node, *more)

    def place_of(self, node: Any) -> Place:
        return Place(self.frame.function.scope.file, node.lineno)

    # Draws and decisions.

    def effect(self, place: ast.expr, value: Value) -> Value:
        """The value that a statement leaves in a place, given the tests that lead to it."""
        frame = self.frame
        if Taint.PICKED in frame.quiet_tests | frame.skipping:
            return value | PICKED
        if is_secret(frame.quiet_tests) and not frame.tally and frame.statement:
            self.facts.note_effect(frame.function, frame.path, frame.statement, place)
        return value

    @property
    def fresh(self) -> Value:
        return (self.frame.variables or {}).get(FRESH, PLAIN)

    @fresh.setter
    def fresh(self, draws: Value) -> None:
        if self.frame.variables is not None:
            self.frame.variables[FRESH] = draws

    def draw(self, node: ast.AST, kind: Kind) -> Value:
        drawn = Draw(self.here(node), kind)
        is_hidden = drawn in self.facts.hidden
        if is_hidden and kind is not Kind.ROLL:
            return SECRET
        self.fresh |= {drawn}
        return frozenset([drawn]) | (SECRET if is_hidden else PLAIN)

    def leave_hand(self, node: ast.AST, which: Value) -> Value:
        """Cards leave a hand. `which` is what says which ones, or the hand if it is all of them."""
        taken, drawn = self.heap.within(which), Draw(self.here(node), Kind.LEAVING)
        if Taint.HELD in taken:
            self.facts.copied_out.add(drawn)
        if Taint.PICKED in taken or Taint.HELD in taken & self.fresh:
            self.facts.hidden.add(drawn)
        return self.draw(node, Kind.LEAVING)

    def hide(self, value: Value, but: Kind | None = None, cards: Value | None = None) -> None:
        """The value goes out of sight, and so do the draws that it was just made from."""
        drawn = self.heap.within(value, enters_objects=True) & self.fresh | self._deciding_rolls()
        self.facts.hidden |= {it for it in drawn if type(it) is Draw and it.kind is not but}
        self.note_cards(value if cards is None else cards)

    def _deciding_rolls(self) -> Value:
        """Those that have just picked the branch that leads here."""
        return rolls(self.frame.tests & self.fresh)

    def stow(self, cards: Value, but: Kind | None = None) -> None:
        """Cards go into a hand or a pile. One that was read from a hand may be any that leaves."""
        if Taint.HELD in self.heap.within(cards):
            self.facts.hidden |= self.fresh & self.facts.copied_out
            self.fresh |= {Taint.HELD}
        self.hide(cards, but)

    def note_cards(self, value: Value) -> None:
        for site in sites(value | self.heap.item(value)):
            parts = self.heap.reached(self.heap.field(site, *self.heap.fields(site)), False)
            if not (
                site.is_container
                or issubclass(site.cls, Deck)
                or any(each.is_hand for each in parts)
            ):
                self.facts.secrets.card_classes.add(site.cls)
                self.heap.add(CARDS, site.path, SECRET)

    def act_openly(self) -> None:
        """All see that the rules came this way, so what they do next is no tally of a hand."""
        for frame in self.frames:
            frame.tally = PLAIN

    def conceal(self, is_over: Callable[[Showing], bool]) -> None:
        """End these showings, and note that for the next round of each loop."""
        if ended := frozenset(filter(is_over, self.shown.held)):
            self.shown.held -= ended
            for frame in self.frames:
                for loop in frame.loops:
                    self.heap.add((*frame.path, loop), CONCEALED, ended)

    def conceal_in(self, holder: Value, name: str | None, value: Value = SECRET) -> None:
        """The value is put in a container, or in an object's attribute."""
        if self.shown.held and is_secret(self.heap.within(value, enters_objects=True)):
            slots = {(each.path, name) for each in sites(holder)}
            self.conceal(lambda each: not slots.isdisjoint(each.slots))

    def decide(self) -> None:
        self.conceal(lambda each: not each.lasts)
        for frame in self.frames:
            self.heap.add(frame.path, DECIDES, SECRET)
            if frame.statement:
                self.facts.note_decision(frame.function, frame.statement, self._visible(frame))
        self.fresh = PLAIN

    def _visible(self, frame: Frame) -> Variables:
        scope, found = frame.function.scope, dict(frame.variables or {})
        found.pop(FRESH, None)
        for name in {*scope.captures, *scope.boxed} - (scope.locals - _rebound(scope)):
            found[name] = self._captured(frame.function, frame.path, name) or PLAIN
        shown = (name for name in found if self.shown.has(frame.path, name))
        return found | {name: opened(found[name], PLAIN) for name in shown}

    # Functions.

    def enter(self, function: Function, given: Arguments, path: Path) -> Value:
        scope, heap = function.scope, self.heap
        running = [each for each in self.frames if each.function.scope is scope]
        path = running[-1].path if running else (*path[-_DEEPEST_CALLS:], scope)
        parameters = {
            name: heap.add(path, ("given", name), value)
            for name, value in self._bound(function, given, path).items()
        }
        if not running:
            tests = self.frame.quiet_tests | self.frame.skipping
            self._run(Frame(function, path, {FRESH: self.fresh}, quiet_tests=tests), parameters)
        else:
            self.conceal(lambda each: True)
            if heap.read(path, DECIDES):
                self.decide()
        self.fresh = heap.read(path, FRESH)
        result = heap.read(path, RESULT)
        if scope.is_generator:
            result = heap.made(path, list, {ITEMS: result})
        return result if heap.read(path, DECIDES) else result | heap.read(path, TESTS)

    def _run(self, frame: Frame, parameters: Variables) -> None:
        caller, self.frame = self.frame, frame
        self.frames.append(frame)
        for name, value in parameters.items():
            self.store(name, value)
        self.shown.held.update([it for it in self.block(frame.function.scope.body) if it.field])
        self.leave(PLAIN)
        self.frames.pop()
        self.frame = caller

    def _bound(self, function: Function, given: Arguments, path: Path) -> Variables:
        signature, defaults = function.scope.signature, dict(function.defaults)
        names = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        values = [*function.bound, *given.positional]
        found = {
            name: given.spread | defaults.get(name, PLAIN) for name in function.scope.parameters
        }
        found |= {name: value for name, value in given.named.items() if name in found}
        found |= dict(zip(names, values))
        for extra, cls in ((signature.vararg, tuple), (signature.kwarg, dict)):
            if extra:
                rest = joined([*values[len(names) :], *given.named.values(), given.spread])
                found[extra.arg] = self.heap.made((*path, extra), cls, {ITEMS: rest})
        return found

    def leave(self, result: Value) -> None:
        if self.frame.variables is not None:
            self.heap.add(self.frame.path, RESULT, result)
            self.heap.add(self.frame.path, FRESH, self.fresh)
        self.frame.variables = None

    def closure(self, node: ast.FunctionDef | ast.Lambda) -> Value:
        outer, key = self.frame.function, self.here(node)
        scope = _child(outer.scope, node)
        for name, default in defaults_of(node.args).items():
            self.heap.add(key, name, self.value(default))
        defaults = tuple((name, self.heap.read(key, name)) for name in defaults_of(node.args))
        return frozenset([Function(scope, outer.home, (outer, self.frame.path), (), defaults)])

    # Variables.

    def _captured(
        self, function: Function, path: Path, name: str, value: Value = PLAIN
    ) -> Value | None:
        """A closure may run at any time, so it reads all that the variable ever holds."""
        while name not in _names_of(function.scope):
            if not function.outer or name in function.scope.globals:
                return None
            function, path = function.outer
        is_public = (function.scope, name) in self.facts.public
        return self.heap.add(path, name, objects(value) if is_public else value)

    def load(self, name: str) -> Value:
        frame = self.frame
        if name in (frame.variables or ()) and name not in _rebound(frame.function.scope):
            return (frame.variables or {})[name]
        found = self._captured(frame.function, frame.path, name)
        return self.outside(name) if found is None else found

    def store(self, name: str, value: Value) -> None:
        frame = self.frame
        if (frame.function.scope, name) in self.facts.public:
            value = objects(value)
        if self._captured(frame.function, frame.path, name, value) is None:
            self.outside(name, value)
        elif frame.variables is not None and name in _names_of(frame.function.scope):
            frame.variables[name] = value

    def assign(self, target: ast.expr, value: Value, is_update: bool = False) -> None:
        match target:
            case ast.Name(name):
                call, is_own = self.frame.path, name in _names_of(self.frame.function.scope)
                self.conceal(lambda it: mentions(it, name) and (it.call == call or not is_own))
                drawn = self._deciding_rolls()
                hidden = PLAIN if drawn.isdisjoint(self.facts.hidden) else SECRET
                self.store(name, self.effect(target, value) | self.frame.tally | drawn | hidden)
            case ast.Tuple(parts) | ast.List(parts):
                is_ragged = any(isinstance(each, ast.Starred) for each in parts)
                for position, part in enumerate(parts):
                    self.assign(part, self._unpacked(part, value, ITEMS if is_ragged else position))
            case ast.Starred(inner):
                self.assign(inner, self.heap.made(self.here(target), list, {ITEMS: value}))
            case ast.Attribute() | ast.Subscript():
                self.write(target, value, is_update)

    def _unpacked(self, part: ast.expr, value: Value, key: Hashable) -> Value:
        is_pile = any(each.is_face_down for each in sites(value))
        return self.heap.item(value, key, self.draw(part, Kind.CARD) if is_pile else SECRET)


@cache
def _names_of(scope: Scope) -> set[str]:
    """A comprehension is read as part of the function around it."""
    inner = (each for each in scope.children.values() if each.name == "comprehension")
    return scope.locals.union(*map(_names_of, inner))


def _child(scope: Scope, node: ast.AST) -> Scope:
    ahead = [scope]
    while node not in ahead[0].children:
        ahead = [*ahead[1:], *ahead[0].children.values()]
    return ahead[0].children[node]


@cache
def _rebound(scope: Scope) -> set[str]:
    """The variables that a closure assigns to."""
    closures = (each for each in scope.children.values() if each.name != "comprehension")
    return set().union(*(each.rebinds for each in closures))
