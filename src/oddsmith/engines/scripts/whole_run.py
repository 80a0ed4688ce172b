"""Makes a trial of a script that plays just once, measured by what it prints.

The trial starts at the first draw. Earlier statements that touch what it changes are moved into it,
so that each trial starts afresh.
"""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from oddsmith.engines.scripts import liveness, syntax
from oddsmith.engines.scripts.sites import LoopFinder, RunPath
from oddsmith.engines.scripts.trial import TrialBody


def whole_run(statements: Sequence[ast.stmt], finder: LoopFinder) -> TrialBody | None:
    """None if it prints nothing that depends on chance."""
    program, inliner = finder.program, _Inliner(finder)
    flat = list(inliner.flattened(statements))
    running = [each for each in flat if not isinstance(each, syntax.Declaration)]
    first = next((at for at, each in enumerate(running) if program.draws(each)), len(running))
    play = running[first:]
    effects = program.effects(play)
    changed, fresh, setup = effects.modified, [], []
    for each in finder.extended(inliner.path, [s for s in flat if s not in play]).setup:
        own = program.effects([each])
        is_plain = not isinstance(each, syntax.Declaration) and not own.asks
        if is_plain and (own.modified | own.reads) & changed:
            fresh.append(each)
            changed |= own.writes
        else:
            setup.append(each)
    path = replace(inliner.path, setup=tuple(setup))
    trial = TrialBody(path, [*fresh, *play], None, finder) if play else None
    return trial if trial and trial.tallies else None


class _Inliner:
    """Writes out the calls of `main()` and its like, so that their prints are the script's."""

    def __init__(self, finder: LoopFinder) -> None:
        self._finder, self.path = finder, RunPath()
        self._called: set[syntax.AnyFunction] = set()

    def flattened(self, block: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
        program = self._finder.program
        for statement in block:
            match statement:
                case ast.Expr(value=ast.Call() as call) if program.draws(call):
                    callees = program.callees(call)
                    if self._called.intersection(callees):
                        return  # A second call is a second experiment.
                    returns = syntax.contains(callees, ast.Return)
                    if not returns and (found := self._finder.inlined(call, statement, RunPath())):
                        self._called.update(callees)
                        body, inner = found
                        names = (*self.path.old_names, *inner.old_names)
                        self.path = RunPath(
                            arguments=self.path.arguments | inner.arguments, old_names=names
                        )
                        yield from self.flattened([*inner.setup, *body])
                        continue
            yield statement


def plays_by_itself(trial: TrialBody) -> bool:
    """Whether the script's own statements make up a game, and do more than call one."""
    program = trial.program
    for node in syntax.walk(trial.body):
        if isinstance(node, syntax.LoopNode) and program.draws(node):
            goes_on = liveness.exposed(node.body, program) & syntax.bound_in(node.body)
            if (isinstance(node, ast.While) or goes_on) and not program.effects([node]).asks:
                return True
        parts = syntax.children(node) if isinstance(node, ast.BinOp | ast.Compare) else ()
        if sum(map(program.draws, parts)) > 1:
            return True
    return False
