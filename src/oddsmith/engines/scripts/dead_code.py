"""Dead-code elimination: removes from a pass whatever no tally depends on.

It marks and sweeps, with backward liveness iterated to a fixed point. A statement makes its
operands live only once it is itself kept, so a cycle of dead variables goes too. Every draw is
kept, so that the random stream is used as in the script.
"""

import ast
from collections import defaultdict
from collections.abc import Collection

from oddsmith.engines.scripts import syntax
from oddsmith.engines.scripts.effects import Effects, ScriptProgram


def remove_dead_code(
    body: list[ast.stmt], program: ScriptProgram, wanted: Collection[ast.stmt]
) -> None:
    """In place. Keeps the `wanted` statements, all that draw, and whatever these depend on."""
    marker = _LivenessMarker(body, program, wanted)
    size = -1
    while size < (size := marker.size()):
        marker.at_head[None] |= marker.block(body, set(marker.at_head[None]), None)
    syntax.rewrite_block(body, lambda statement: None if statement in marker.kept else [])


def remove_dead_locals(function: ast.FunctionDef, program: ScriptProgram) -> None:
    """In place. Code that only fed a removed print would otherwise seem to read a tally."""
    own, wanted = syntax.locals_of(function), []
    for statement in syntax.flattened(function.body):
        header = syntax.header_of(statement)
        writes_outer = syntax.bound_in(header) - own or any(
            each.writes for each in program.of_callees(header)
        )
        is_special = syntax.contains(header, ast.Global | ast.Nonlocal | syntax.Yield | ast.Return)
        calls_local = any(getattr(c.func, "id", None) in own for c in syntax.find(header, ast.Call))
        if program.effects(header).mutates or writes_outer or is_special or calls_local:
            wanted.append(statement)
    remove_dead_code(function.body, program, wanted)
    function.body = function.body or syntax.statements("pass", function)


def depending_on_chance(body: list[ast.stmt], program: ScriptProgram) -> set[ast.stmt]:
    """Taint analysis: the statements whose running, or whose values, may depend on the seed."""
    found, names = set[ast.stmt](), set[str]()
    while True:
        size = len(found)
        for statement in syntax.flattened(body):
            effects = program.effects(syntax.header_of(statement))
            is_random = effects.draws or effects.mutates_unknown or effects.reads & names
            if is_random or statement in found:
                controlled = body if isinstance(statement, syntax.Jump) else [statement]
                found.update(syntax.flattened(controlled))
                names |= effects.modified | (effects.reads if effects.mutates_unknown else set())
        if len(found) == size:
            return found


class _LivenessMarker:
    def __init__(
        self, body: list[ast.stmt], program: ScriptProgram, wanted: Collection[ast.stmt]
    ) -> None:
        self._program = program
        self.kept = set(wanted)
        # The variables live at each loop's head. The key None is the trial's own loop.
        self.at_head: dict[ast.stmt | None, set[str]] = defaultdict(set)
        # Variables whose objects must not lose a change. One that the pass binds may alias any
        # object.
        self._objects = syntax.bound_in(body)
        # A function or a generator reads its variables whenever it is run.
        lazy = syntax.ScriptDefinition | ast.Lambda | ast.GeneratorExp
        self._always = syntax.names_read(
            each for each in syntax.walk(body) if isinstance(each, lazy)
        )
        # An assignment inside a `try` may not complete, so it kills no variable.
        self._guarded = set(syntax.walk(syntax.find(body, ast.Try)))

    def size(self) -> int:
        """Grows with every change, so the fixed point is reached when it stays the same."""
        return len(self.kept) + len(self._objects) + sum(map(len, self.at_head.values()))

    def block(self, block: list[ast.stmt], live: set[str], loop: ast.stmt | None) -> set[str]:
        """Marks the statements to keep, given what is live after the block. Returns what is live
        before.
        """
        for statement in reversed(block):
            live = self._statement(statement, live, loop)
        return live

    def _statement(self, statement: ast.stmt, live: set[str], loop: ast.stmt | None) -> set[str]:
        effects = self._program.effects(syntax.header_of(statement))
        if isinstance(statement, syntax.ScriptDefinition):
            effects = Effects(syntax.names_read([statement]), {statement.name})
        blocks = syntax.blocks_of(statement) if syntax.is_compound(statement) else []
        if isinstance(statement, syntax.LoopNode):
            head = self.at_head[statement]
            head |= self.block(statement.orelse, live, loop) | live
            head |= effects.reads if statement in self.kept else set()
            live = self.block(statement.body, set(head), statement)
            head |= live - effects.writes
            is_read, live = bool(effects.writes & (live | head)), set(head)
        else:
            live = live.union(*(self.block(each, live, loop) for each in blocks))
            is_read = bool(effects.writes & live)
        acts = effects.draws or effects.is_opaque or effects.exits or effects.mutates_unknown
        if isinstance(statement, syntax.Jump | ast.Assert):
            acts |= loop is None or loop in self.kept or isinstance(statement, ast.Raise)
            live = live | self.at_head[loop]
        holds_kept = any(not self.kept.isdisjoint(each) for each in blocks)
        may_be_read = effects.writes & self._always or effects.mutates & self._objects
        if acts or is_read or may_be_read or holds_kept:
            self.kept.add(statement)
        if statement not in self.kept:
            return live
        self._objects |= effects.reads
        is_sure = isinstance(statement, ast.Assign) and statement not in self._guarded
        return (live - syntax.bound_in([statement]) if is_sure else live) | effects.reads
