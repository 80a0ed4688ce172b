"""Debug information: the live variables at a call or a pause, by the designer's names for them.

The exact engine shows its states by these names, and a bot's view is made of them. The hidden state
of a loop or a comprehension gets a name too, such as "loop at line 12".
"""

import ast

from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import Frame
from oddsmith.compiler.ir.model import NamedValues

# By the runtime's function: its variables that hold a result so far.
_BEING_BUILT = {"extend": ("target", "items"), "_add_all": ("target",), "_tally": ("counter",)}
_RUNNING = {"total": ("start",), "_best": ("best",)}


def named_variables(b: Builder) -> NamedValues:
    return held_variables(b) if b.inference.exact else {}


def held_variables(b: Builder) -> NamedValues:
    named: NamedValues = {}
    implied: NamedValues = {}
    for (site, name), held in b.env.items():
        frame = site.frame
        if frame is None or name.startswith("."):
            continue
        routine = frame.routine.scope.name
        if frame.is_users:
            named.setdefault(name if named.get(name, held) == held else f"{routine}.{name}", held)
        elif name == "position" and routine in ("__iter__", "_walk"):
            implied[f"loop at line {_users(frame).line}"] = held
        elif name in (_BEING_BUILT | _RUNNING).get(routine, ()):
            implied[f"{_result_name(_users(frame))} so far"] = held
    return named | {name: held for name, held in implied.items() if held not in named.values()}


def _users(frame: Frame) -> Frame:
    return next((each for each in frame.chain() if each.is_users), frame)


def _result_name(frame: Frame) -> str:
    for node in ast.walk(frame.routine.scope.node):
        if isinstance(node, ast.Assign) and node.lineno <= frame.line <= (node.end_lineno or 0):
            return ast.unparse(node.targets[0])
    return f"line {frame.line}"
