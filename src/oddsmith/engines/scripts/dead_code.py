"""Removes from a pass what no tally depends on, by backward liveness to a fixed point."""

import ast
from collections import defaultdict
from collections.abc import Collection

from oddsmith.engines.scripts import syntax
from oddsmith.engines.scripts.effects import Effects, Program


def remove_dead_code(body: list[ast.stmt], program: Program, wanted: Collection[ast.stmt]) -> None:
    """In place. Keeps the `wanted` statements, all that draw, and whatever these depend on."""
    marker = _Marker(body, program, wanted)
    size = -1
    while size < (size := marker.size()):
        marker.at_head[None] |= marker.block(body, set(marker.at_head[None]), None)
    syntax.rewrite_block(body, lambda statement: None if statement in marker.kept else [])


class _Marker:
    def __init__(
        self, body: list[ast.stmt], program: Program, wanted: Collection[ast.stmt]
    ) -> None:
        self._program = program
        self.kept = set(wanted)
        # What is live where a loop goes round or ends. None is the loop that has this body.
        self.at_head: dict[ast.stmt | None, set[str]] = defaultdict(set)
        # A change through a variable that the pass itself sets may be a change to any object.
        self._objects = syntax.bound_in(body)
        self._guarded = {
            s
            for each in syntax.walk(body)
            if isinstance(each, ast.Try)
            for s in syntax.walk([each])
        }

    def size(self) -> int:
        return len(self.kept) + len(self._objects) + sum(map(len, self.at_head.values()))

    def block(self, block: list[ast.stmt], live: set[str], loop: ast.stmt | None) -> set[str]:
        for statement in reversed(block):
            live = self._statement(statement, live, loop)
        return live

    def _statement(self, statement: ast.stmt, live: set[str], loop: ast.stmt | None) -> set[str]:
        effects = self._program.effects(syntax.header_of(statement))
        if isinstance(statement, syntax.Definition):
            effects = Effects(syntax.names_read([statement]), {statement.name})
        blocks = syntax.blocks_of(statement) if syntax.is_compound(statement) else []
        if isinstance(statement, syntax.Loop):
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
        if acts or is_read or holds_kept or effects.mutates & self._objects:
            self.kept.add(statement)
        if statement not in self.kept:
            return live
        self._objects |= effects.reads
        is_sure = isinstance(statement, ast.Assign) and statement not in self._guarded
        return (live - syntax.bound_in([statement]) if is_sure else live) | effects.reads
