"""Lowers expressions, for their value, for their effects alone, or as the test of a branch.

Those are `evaluate`, `discard` and `proceed_if`. Text that is only printed is never put together,
since each new string would cost a call of CPython.
"""

import ast
import operator
from collections import Counter
from functools import partial
from typing import Any

from oddsmith.compiler.frontend.analysis import classes, print_only
from oddsmith.compiler.frontend.analysis.scopes import yields_in
from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.captured import MOST_RECORD_KEYS
from oddsmith.compiler.frontend.core.frames import (
    NOTHING,
    CallArguments,
    Label,
    Routine,
    Unreachable,
)
from oddsmith.compiler.frontend.library import replacements
from oddsmith.compiler.frontend.modes import coverage, face_down
from oddsmith.compiler.frontend.operations import (
    arguments,
    attributes,
    comparisons,
    containers,
    iteration,
    operators,
    subscripts,
    texts,
    variables,
)
from oddsmith.compiler.frontend.syntax import displays, local_classes
from oddsmith.compiler.ir.model import Value, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.runtime import counters, dicts, sequences, sets, sorting, strings
from oddsmith.compiler.runtime.primitives import Primitive
from oddsmith.rules import chance
from oddsmith.rules.decisions import choose

_COLLECTORS = {
    ast.ListComp: sequences.list_of,
    ast.SetComp: sets.set_of,
    ast.DictComp: dicts.dict_of,
}


def evaluate(b: Builder, node: ast.expr) -> Value:
    # `type` is tested, here and below, since this is the front end's innermost loop.
    if type(node) is ast.Name and (held := variables.at_hand(b, node.id)):
        return held
    if type(node) is ast.Constant:
        return b.constant(node.value, "a constant")
    frame = b.frame
    outer = frame.node, frame.line
    frame.node, frame.line = node, node.lineno
    try:
        return _call(b, node) if type(node) is ast.Call else _lower(b, node)
    finally:
        frame.node, frame.line = outer


def _lower(b: Builder, node: ast.expr) -> Value:
    match node:
        case ast.Name():
            return variables.load(b, node.id, node)
        case ast.Attribute():
            return attributes.get(b, evaluate(b, node.value), attributes.mangled(b, node.attr))
        case ast.Compare():
            return _compare(b, node)
        case ast.BinOp():
            left, right = evaluate(b, node.left), evaluate(b, node.right)
            return operators.binary(b, type(node.op), left, right)
        case ast.Subscript():
            return subscripts.get(b, evaluate(b, node.value), evaluate(b, node.slice))
        case ast.Slice():
            bounds = node.lower, node.upper, node.step
            return values.struct(b, slice, [evaluate(b, e) if e else NOTHING for e in bounds])
        case ast.UnaryOp(op=ast.Not()):
            return values.boolean(b.negate(test(b, node.operand)))
        case ast.UnaryOp():
            return operators.unary(b, type(node.op), evaluate(b, node.operand))
        case ast.BoolOp():
            return _short_circuit(b, node)
        case ast.IfExp():
            coverage.watch(b, node)
            return _branch(b, node.test, partial(evaluate, b, node.body), node.orelse)
        case ast.NamedExpr():
            value = memory.materialised(b, evaluate(b, node.value))
            variables.store(b, node.target.id, value)
            return value
        case ast.Tuple() | ast.List() | ast.Set() | ast.Dict():
            return displays.display(b, node)
        case ast.GeneratorExp():
            return variables.comprehension(b, node)
        case ast.ListComp() | ast.SetComp() | ast.DictComp():
            return b.run(_COLLECTORS[type(node)], variables.comprehension(b, node))
        case ast.Lambda():
            return variables.closure(b, node)
        case ast.JoinedStr():
            return f_string(b, node)
        case ast.Yield():
            return iteration.yield_value(b, evaluate(b, node.value) if node.value else NOTHING)
        case ast.YieldFrom():
            return iteration.yield_from(b, evaluate(b, node.value))
    raise b.refuse(f"`{ast.unparse(node)}`", "use a simpler expression")


def discard(b: Builder, node: ast.expr) -> None:
    """Lower an expression for its effects alone. Text that nobody reads is not put together."""
    match node:
        case ast.Call(func=ast.Name()) if not b.frame.is_users:
            evaluate(b, node)
        case ast.Constant():
            pass
        case ast.JoinedStr():
            for piece in node.values:
                discard(b, piece)
        case ast.FormattedValue():
            for piece in filter(None, [node.value, node.format_spec]):
                discard(b, piece)
        case ast.BinOp(left=ast.Constant(value=str()), op=ast.Mod()):
            discard(b, node.right)
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str()), attr="format")):
            _discard_arguments(b, node)
        case ast.Call(ast.Attribute(ast.Constant(str()), "join"), [items], []) if _is_listing(
            items
        ):
            if not face_down.applies(b):  # Or wording the cards would turn them up.
                evaluate(b, node)
        case ast.BinOp(op=ast.Add()) if _is_text(b, node):
            for part in _terms(node):
                if _is_text(b, part):
                    discard(b, part)
                else:  # Adding anything but text is still an error.
                    values.dispatch(b, evaluate(b, part), partial(_require_text, b))
        case ast.Call(func=ast.Name(), args=[shown], keywords=[]) if _is_text(b, node):
            discard(b, shown)
        case ast.Starred():
            b.run(sequences.list_of, evaluate(b, node.value))
        case _:
            evaluate(b, node)


def _is_listing(items: ast.expr) -> bool:
    """Whether this only words the items of a variable, as `map(str, pile)` does."""
    match items:
        case ast.Call(ast.Name("map"), [ast.Name("str" | "repr"), ast.Name() | ast.Attribute()]):
            return True
        case ast.GeneratorExp(_, [loop]) | ast.ListComp(_, [loop]):
            called = {ast.unparse(each.func) for each in ast.walk(items) if type(each) is ast.Call}
            return isinstance(loop.iter, ast.Name | ast.Attribute) and called <= {"str", "repr"}
    return False


def _terms(node: ast.expr) -> list[ast.expr]:
    later = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        later.append(node.right)
        node = node.left
    return [node, *later[::-1]]


def _require_text(b: Builder, value: Value) -> Value:
    cls = values.class_of(value.type)
    if any(classes.is_users_method(cls, name) for name in ("__add__", "__radd__")):
        raise b.refuse(f"printing a {cls.__name__} that is added to text", "use an f-string")
    b.require(int(issubclass(cls, str)), TypeError)
    return NOTHING


def _is_text(b: Builder, node: ast.expr) -> bool:
    """Whether the syntax alone shows that the expression is a string."""
    match node:
        case ast.BinOp(op=ast.Add()):
            return any(_is_text(b, each) for each in _terms(node))
        case ast.BinOp(ast.Constant(str()), ast.Mod()):
            return True
        case ast.Call(ast.Attribute(ast.Constant(str()), "format")):
            return True
        case ast.Call(func=ast.Name(id="str" | "repr")):
            return values.known(b, evaluate(b, node.func)) in (str, repr)
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)


def _discard_arguments(b: Builder, node: ast.Call) -> None:
    for argument in (*node.args, *(each.value for each in node.keywords if each.arg != "file")):
        discard(b, argument)


def _call(b: Builder, node: ast.Call) -> Value:
    if not b.frame.is_users and (helper := _runtime_helper(b.frame.routine, node)):
        return b.call_known(helper, CallArguments([evaluate(b, each) for each in node.args]))
    callee = evaluate(b, node.func)
    function = values.known(b, callee)
    if (function is print and print_only.goes_to_terminal(node)) or replacements.only_shows(
        function
    ):
        _discard_arguments(b, node)
        return texts.result_of_showing(b, function)
    if local_classes.is_factory(function, node):
        return local_classes.factory_call(b, function, node)
    if names := _keys_to_fill(b, callee, node):
        return containers.record_dict(b, dict.fromkeys(names, evaluate(b, node.args[1])))
    if function is sorted and [type(each) for each in node.args] == [ast.ListComp]:
        callee = values.static(sorting.sorted_in_place)
    elif function is Counter and [type(each) for each in node.args] == [ast.DictComp]:
        callee = callee if node.keywords else values.static(counters.taking_over)
    quiet = _without_unread_text(b, callee, node.args) if b.frame.is_users else None
    if function is chance.choice and [type(each) for each in node.args] == [ast.List]:
        quiet = None if b.inference.exact else [_read_only_list(b, node.args[0])]
    positional, rest = (quiet, None) if quiet else displays.spread(b, node.args)
    named: dict[str, Value] = {}
    for keyword in node.keywords:
        is_unread = function is choose and keyword.arg == "sees" and _is_left_to_chance(b)
        value = _unread(b, keyword.value) if is_unread else evaluate(b, keyword.value)
        if keyword.arg:
            more = {keyword.arg: value}
        elif keyword is node.keywords[-1]:
            more = arguments.keywords_of(b, callee, CallArguments(positional, named, rest), value)
        else:
            more = containers.entries(b, value)
        if more.keys() & named.keys():
            raise b.fail(TypeError)
        named |= more
    return b.call(callee, CallArguments(positional, named, rest))


def _keys_to_fill(b: Builder, callee: Value, node: ast.Call) -> list[str]:
    """The keys of `dict.fromkeys(["a", "b"], 0)`, which is then laid out as an object."""
    match node:
        case ast.Call(
            ast.Attribute(attr="fromkeys"), [ast.List(keys) | ast.Tuple(keys), ast.Constant()], []
        ):
            names = [getattr(each, "value", None) for each in keys]
            is_dict = callee.type == attributes.get(b, values.static(dict), "fromkeys").type
            if is_dict and len(keys) <= MOST_RECORD_KEYS and all(type(n) is str for n in names):
                return [str(name) for name in names]
    return []


def _read_only_list(b: Builder, node: Any) -> Value:
    """A list of constants that is only indexed is not built anew each time."""
    if node.elts and all(isinstance(each, ast.Constant) for each in node.elts):
        return b.inference.captured.table(b, node, [each.value for each in node.elts], "a list")
    return evaluate(b, node)


def _runtime_helper(routine: Routine, node: ast.Call) -> Any:
    """The callee of the runtime's commonest call: of a primitive, by position."""
    if node not in routine.helpers:
        name, scope = getattr(node.func, "id", ""), routine.scope
        is_plain = not node.keywords and ast.Starred not in map(type, node.args)
        is_global = is_plain and name not in scope.locals and name not in scope.captures
        found = variables.outside(routine, name)[1] if is_global else None
        is_own = isinstance(found, Primitive) or found in (isinstance, len, type, operator.index)
        routine.helpers[node] = found if is_own else None
    return routine.helpers[node]


def _is_left_to_chance(b: Builder) -> bool:
    return not (b.inference.exact or b.inference.game or b.catching)


def _unread(b: Builder, node: ast.expr) -> Value:
    """Lower an expression whose value nothing reads, so that `ir/unread.py` may skip it."""
    if isinstance(node, ast.Name | ast.Attribute | ast.Constant) or yields_in(node):
        return evaluate(b, node)
    done = b.label()
    b.leave_if(b.op(Op.MAY_SKIP), done)
    b.attempt(done, lambda: discard(b, node))
    return b.arrive(done)


def _without_unread_text(b: Builder, callee: Value, nodes: list[ast.expr]) -> list[Value] | None:
    """The arguments of a call such as `log(f"…")`, if the function only prints some of them."""
    if not any(_is_text(b, each) and not isinstance(each, ast.Constant) for each in nodes):
        return None
    found = arguments.target_of(b, callee)
    if not found or not found.routine.is_users or any(isinstance(n, ast.Starred) for n in nodes):
        return None
    routine, signature = found.routine, found.routine.scope.signature
    if "print" in (*routine.scope.locals, *routine.scope.captures):
        return None
    if variables.outside(routine, "print")[1] is not print:
        return None
    names = [each.arg for each in (*signature.posonlyargs, *signature.args)][found.taken :]
    given = []
    for position, node in enumerate(nodes):
        name = names[position] if position < len(names) else getattr(signature.vararg, "arg", None)
        if name and _is_text(b, node) and print_only.is_only_printed(routine.scope.node, name):
            discard(b, node)
            given.append(values.literal(b, ""))
        else:
            given.append(evaluate(b, node))
    return given


def _compare(b: Builder, node: ast.Compare) -> Value:
    left = evaluate(b, node.left)
    if len(node.ops) == 1:
        return comparisons.compare(b, type(node.ops[0]), left, _compared_with(b, node, 0))
    done = b.label()

    def chain(left: Value = left) -> Value:
        for position, op in enumerate(node.ops):
            right = _compared_with(b, node, position)
            outcome, left = comparisons.compare(b, type(op), left, right), right
            if position < len(node.ops) - 1:
                _settle_if(b, outcome, False, done)
        return outcome

    b.attempt(done, chain)
    return b.arrive(done)


def _compared_with(b: Builder, node: ast.Compare, position: int) -> Value:
    right = node.comparators[position]
    searched = isinstance(node.ops[position], ast.In | ast.NotIn) and right is node.comparators[-1]
    if searched and isinstance(right, ast.List | ast.Set):
        return displays.tuple_display(b, right.elts)  # It needs no room on the heap.
    return evaluate(b, right)


def _short_circuit(b: Builder, node: ast.BoolOp) -> Value:
    done = b.label()

    def chain() -> Value:
        for operand in node.values[:-1]:
            _settle_if(b, evaluate(b, operand), isinstance(node.op, ast.Or), done)
        return evaluate(b, node.values[-1])

    b.attempt(done, chain)
    return b.arrive(done)


def _settle_if(b: Builder, value: Value, wanted: bool, done: Label) -> None:
    """Short-circuit: go to `done` with `value` if its truth is `wanted`.

    Members of a union that cannot have that truth stay out of the result's type, so `x or 0` is
    never None.
    """

    def settle(member: Value) -> Value:
        truth = operators.truth(b, member)
        if not b.leave_if(truth if wanted else b.negate(truth), done, member):
            raise Unreachable
        return NOTHING

    values.dispatch(b, value, settle)


def _branch(b: Builder, condition: ast.expr, yes: partial[Value], no: ast.expr) -> Value:
    otherwise, done = b.label(), b.label()

    def then() -> Value:
        proceed_if(b, condition, True, otherwise)
        return yes()

    b.attempt(done, then)
    b.follow(otherwise, done, lambda: evaluate(b, no))
    return b.arrive(done)


def test(b: Builder, node: ast.expr) -> Word:
    """Whether an expression is true."""
    if isinstance(node, ast.BoolOp):
        return _branch(b, node, partial(values.boolean, 1), ast.Constant(False)).words[0]
    return operators.truth(b, evaluate(b, node))


def proceed_if(b: Builder, node: ast.expr, wanted: bool, otherwise: Label) -> None:
    """Go on where the truth of `node` is as wanted, and else go to `otherwise`."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        proceed_if(b, node.operand, not wanted, otherwise)
    elif not isinstance(node, ast.BoolOp):
        truth = test(b, node)
        coverage.mark(b, node, truth)
        if not b.leave_if(b.negate(truth) if wanted else truth, otherwise):
            raise Unreachable
    elif isinstance(node.op, ast.And) == wanted:
        for operand in node.values:
            proceed_if(b, operand, wanted, otherwise)
    else:
        passed = b.label()

        def chain() -> None:
            for operand in node.values[:-1]:
                proceed_if(b, operand, not wanted, passed)
            proceed_if(b, node.values[-1], wanted, otherwise)

        b.attempt(passed, chain)
        b.arrive(passed)


def f_string(b: Builder, node: ast.JoinedStr) -> Value:
    pieces = [_piece(b, each) for each in node.values] or [values.literal(b, "")]
    text = pieces[0]
    for piece in pieces[1:]:
        text = operators.binary(b, ast.Add, text, piece)
    return text


def _piece(b: Builder, node: ast.expr) -> Value:
    if not isinstance(node, ast.FormattedValue):
        return evaluate(b, node)
    value = evaluate(b, node.value)
    if node.conversion != -1:
        value = b.run({"s": str, "r": repr, "a": ascii}[chr(node.conversion)], value)
    if node.format_spec:
        return b.run(strings.formatted, value, evaluate(b, node.format_spec))
    return b.run(strings.interpolated, value)
