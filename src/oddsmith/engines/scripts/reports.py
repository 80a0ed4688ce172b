"""Removes a script's output: prints, plots, files, progress bars and pauses.

Where there is no tally, `record_prints` turns the printed values into metrics instead.
"""

import ast
import copy
from collections.abc import Callable, Iterator, Sequence

from oddsmith.engines.scripts import libraries, syntax
from oddsmith.engines.scripts.effects import ScriptProgram

_MAY_ACT = (ast.Call, ast.NamedExpr, ast.IfExp, ast.ListComp)


def strip_reports(block: list[ast.stmt], program: ScriptProgram) -> None:
    """In place, also within definitions. A draw or a change inside a report still happens."""

    def change(statement: ast.stmt) -> list[ast.stmt] | None:
        if isinstance(statement, syntax.ScriptDefinition):
            # Numba only makes it faster, as the compiler here does.
            statement.decorator_list = [
                each
                for each in statement.decorator_list
                if not program.dotted(each).startswith("numba.")
            ]
            strip_reports(statement.body, program)
            statement.body = statement.body or syntax.statements("pass", statement)
            return [statement]
        if isinstance(statement, ast.For):
            statement.iter = without_progress_bar(statement.iter)
        if isinstance(statement, ast.With) and all(
            program.is_report(each.context_expr) for each in statement.items
        ):
            strip_reports(statement.body, program)
            return statement.body
        if (call := _report_in(statement, program)) is not None:
            kept = list(_side_effects(call, program))
            return [ast.copy_location(ast.Expr(each), statement) for each in kept]
        return None

    def unwrap(node: ast.AST) -> ast.AST | None:
        if isinstance(node, ast.comprehension):
            node.iter = without_progress_bar(node.iter)
        return None

    syntax.rewrite_block(block, change)
    for statement in block:
        syntax.replaced(statement, unwrap)
    _drop_empty(block, program)


def strip_seeds(body: list[ast.stmt], counters: set[str], program: ScriptProgram) -> None:
    """Replaces the loop counter with 0 where it only seeds a generator or is an ignored argument.

    Otherwise the pass would seem to depend on its number.
    """

    def is_ignored(function: syntax.AnyFunction, parameter: str) -> bool:
        code = copy.deepcopy(syntax.body_of(function))
        for call in filter(_is_seeding, syntax.find(code, ast.Call)):
            call.args, call.keywords = [], []
        return parameter not in syntax.names_read(code)

    for call in syntax.find(body, ast.Call):
        unused: list[ast.expr] = []
        if _is_seeding(call):
            unused = [*call.args, *(each.value for each in call.keywords)]
        elif len(callees := program.callees(call)) == 1:
            given = syntax.bind_call(callees[0], call, isinstance(call.func, ast.Attribute)) or {}
            numbered = {n: v for n, v in given.items() if syntax.names_read([v]) & counters}
            unused = [value for name, value in numbered.items() if is_ignored(callees[0], name)]
        for each in unused:
            if syntax.names_read([each]) & counters and not program.draws(each):
                syntax.swap(call, each, syntax.expression("0", each))


def _is_seeding(node: ast.AST) -> bool:
    return syntax.called_name(node) in libraries.SEEDING


def without_progress_bar(iterable: ast.expr) -> ast.expr:
    if isinstance(iterable, ast.Call) and iterable.args:
        if syntax.called_name(iterable) in libraries.PROGRESS_BARS:
            return iterable.args[0]
        if syntax.called_name(iterable) in ("trange", "xrange", "prange"):
            function = syntax.expression("range", iterable)
            return ast.copy_location(ast.Call(function, iterable.args, []), iterable)
    return iterable


def _report_in(statement: ast.stmt, program: ScriptProgram) -> ast.AST | None:
    match statement:
        case ast.Expr(value=ast.Call() as call):
            is_pause = program.dotted(call) == "builtins.input"
            if is_pause or program.is_report(call) or _only_reports(call, program):
                return call
        case ast.Assign(targets=[target], value=value):
            is_reporter = syntax.root_name(target) in program.reporters
            dotted = "" if isinstance(target, ast.Name) else program.dotted(target)
            if (is_reporter and program.is_report(value)) or libraries.is_reporting(dotted):
                return value
        case ast.Import() | ast.ImportFrom() if statement.col_offset:
            if all(map(libraries.is_reporting, libraries.imported_by(statement).values() or [""])):
                return statement
    return None


def _only_reports(call: ast.Call, program: ScriptProgram) -> bool:
    """Whether it calls a function of the designer's, such as `show_hand`, whose only effect is
    output.
    """
    if not program.callees(call):
        return False
    effects = program.effects([call.func])
    raises = syntax.contains(program.reached([call.func]), ast.Raise)
    return effects.reports and not (effects.changes or effects.draws or effects.exits or raises)


def _side_effects(node: ast.AST, program: ScriptProgram) -> Iterator[ast.expr]:
    """The subexpressions of a report that draw or change something, and so must still run."""
    for part in syntax.children(node):
        effects = program.effects([part])
        if effects.draws or effects.changes:
            if isinstance(part, _MAY_ACT) and not _is_wrapper(part, program):
                yield part
            elif isinstance(part, ast.GeneratorExp):
                yield syntax.expression("list(ITEMS)", part, ITEMS=part)
            else:
                yield from _side_effects(part, program)


def _is_wrapper(call: ast.AST, program: ScriptProgram) -> bool:
    return program.is_report(call) or syntax.called_name(call) in ("str", "format", "round", "join")


def _drop_empty(block: list[ast.stmt], program: ScriptProgram) -> None:
    """Removes each `if` that has nothing left in it but other empty branches and loops."""

    def change(statement: ast.stmt) -> list[ast.stmt] | None:
        if isinstance(statement, ast.If):
            inside = syntax.flattened([statement])
            if all(isinstance(each, ast.If | ast.Pass) or _is_idle_loop(each) for each in inside):
                effects = program.effects([statement.test, *syntax.flattened(statement.orelse)])
                return None if effects.draws or effects.mutates or effects.mutates_unknown else []
        return None

    syntax.rewrite_block(block, change)


def _is_idle_loop(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.For) and not any(
        isinstance(each, ast.Call) and syntax.called_name(each) not in ("items", "range", "sorted")
        for each in syntax.walk([statement.iter])
    )


def record_prints(
    block: list[ast.stmt], program: ScriptProgram, varies: Callable[[ast.expr], bool]
) -> dict[str, str]:
    """Replaces each print with assignments of the values that vary. Returns their variables by
    label.
    """
    prints = [each for each in syntax.flattened(block) if _printed(each, program) is not None]
    looped = syntax.inside_loops(block)
    shown = {each: [*filter(varies, _printed(each, program) or ())] for each in prints}
    if any(parts and each not in looped for each, parts in shown.items()):
        shown = {each: parts for each, parts in shown.items() if each not in looped}
    variables: dict[str, str] = {}
    taken = set(program.names)

    def store(label: str, value: ast.expr, at: ast.stmt) -> ast.stmt:
        if label not in variables:
            wanted = f"{label}_shown" if label.isidentifier() else "shown"
            variables[label] = syntax.unused_name(wanted, {*taken, *variables.values()})
        return syntax.assignment(variables[label], value, at)

    def change(statement: ast.stmt) -> list[ast.stmt] | None:
        if parts := shown.get(statement):
            return [store(ast.unparse(part), part, statement) for part in parts]
        if statement in messages:
            return [store("printed", messages[statement], statement)]
        return None

    messages = dict(_outcome_messages(block, [each for each in shown if not shown[each]]))
    syntax.rewrite_block(block, change)
    return variables


def _outcome_messages(
    block: list[ast.stmt], plain: Sequence[ast.stmt]
) -> Iterator[tuple[ast.stmt, ast.expr]]:
    """The fixed messages of a last `if`, such as "You win" and "You lose"."""
    branching = [each for each in block if isinstance(each, ast.If)]
    for statement in syntax.flattened(branching[-1:]):
        match statement:
            case ast.Expr(value=ast.Call(args=[ast.Constant(value=str(text))])):
                if statement in plain and text.strip():
                    yield statement, syntax.expression(repr(text.strip()), statement)


def _printed(statement: ast.stmt, program: ScriptProgram) -> list[ast.expr] | None:
    match statement:
        case ast.Expr(value=ast.Call(args=arguments) as call) if program.is_report(call):
            is_text = syntax.called_name(call) in ("print", "write", "writerow", "info", "pprint")
            return [part for each in arguments for part in _values_in(each)] if is_text else None
    return None


def _values_in(node: ast.expr) -> Iterator[ast.expr]:
    """The figures that a piece of text is made of."""
    parts: Sequence[ast.expr]
    match node:
        case ast.Constant():
            return
        case ast.JoinedStr(values=parts) | ast.Tuple(elts=parts) | ast.List(elts=parts):
            pass
        case ast.FormattedValue(value=value) | ast.Starred(value=value):
            parts = [value]
        case ast.BinOp(op=ast.Add() | ast.Mod()) if _is_text(node):
            parts = [node.left, node.right]
        case ast.Call(func=ast.Attribute(attr="format")):
            parts = [*node.args, *(each.value for each in node.keywords)]
        case ast.Call(func=ast.Name(id="str" | "repr" | "round" | "format"), args=[value, *_]):
            parts = [value]
        case _:
            yield node
            return
    for part in parts:
        yield from _values_in(part)


def _is_text(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_text(node.left) or _is_text(node.right)
    is_string = isinstance(getattr(node, "value", None), str) or isinstance(node, ast.JoinedStr)
    return is_string or syntax.called_name(node) in ("str", "format")
