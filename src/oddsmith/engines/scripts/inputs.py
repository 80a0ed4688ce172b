"""Turns what a script reads from `input()`, `sys.argv` or argparse into the model's parameters."""

import ast
import copy
from collections.abc import Iterator, Sequence

from oddsmith.engines.scripts import constants, libraries, syntax
from oddsmith.engines.scripts.constants import ASKED
from oddsmith.engines.scripts.effects import ScriptProgram

_CONVERSIONS = {"int", "float", "str", "eval", "literal_eval", "strip", "lower", "upper", "abs"}
_PARSING = {"parse_args", "parse_known_args"}


class Inputs:
    """Rewrites statements one by one, and gathers the `names` of what they ask for."""

    def __init__(self, program: ScriptProgram) -> None:
        self._program = program
        self.names: set[str] = set()
        self._parsed: set[str] = set()  # The variables that hold argparse's result.
        self._options = dict(_options(program.statements))

    def rewritten(self, statement: ast.stmt, before: Sequence[ast.stmt]) -> list[ast.stmt]:
        """The statements that replace one, with the script's own default or an `ASKED` call."""
        statement = self.with_options(statement)
        effects = self._program.effects([statement])
        if not effects.asks or isinstance(statement, syntax.ScriptDefinition) or effects.draws:
            return [statement]
        reached = list(syntax.walk([statement, *self._program.reached([statement])]))
        names = sorted(effects.writes)
        if self._options and _PARSING & set(map(syntax.called_name, reached)):
            return self._from_argparse(statement, names[:1] if len(names) == 1 else [])
        if isinstance(statement, ast.Try) and statement.handlers and names:
            fallback = statement.handlers[0].body
            if syntax.bound_in(fallback) >= set(names) and not self._program.effects(fallback).asks:
                self.names.update(names)
                return fallback
        if (defaulted := self._with_own_default(statement, reached)) is not None:
            self.names.update(names)
            return [defaulted]
        if not syntax.is_compound(statement) and (inner := self._within(statement, before)):
            return inner
        if isinstance(statement, ast.If):  # The script has a value for when the answer is no.
            self.names.update(names)
            names = [name for name in names if name not in syntax.bound_in(before)]
        return [self._ask(name, _kind(name, reached), statement) for name in names]

    def with_options(self, statement: ast.stmt) -> ast.stmt:
        """Reads `args.sides` as `sides`."""

        def option(node: ast.AST) -> ast.AST | None:
            match node:
                case ast.Attribute(value=ast.Name(id=name), attr=attribute, ctx=context):
                    if name in self._parsed and attribute in self._options:
                        return ast.copy_location(ast.Name(attribute, context), node)
            return None

        if isinstance(statement, syntax.ScriptDefinition) or not self._parsed:
            return statement
        return syntax.replaced(copy.deepcopy(statement), option)

    def handed_on(self, parameter: str, argument: ast.expr) -> None:
        """Notes that an inlined function's parameter holds argparse's result."""
        if isinstance(argument, ast.Name) and argument.id in self._parsed:
            self._parsed.add(parameter)

    def _ask(self, name: str, kind: str, at: ast.AST) -> ast.stmt:
        self.names.add(name)
        return syntax.statements(f"{name} = {ASKED}({kind})", at)[0]

    def _from_argparse(self, statement: ast.stmt, holders: list[str]) -> list[ast.stmt]:
        self._parsed.update(holders)
        self.names.update(self._options)
        result = [syntax.assignment(name, value, value) for name, value in self._options.items()]
        functions = [*self._program.functions.values(), *self._program.classes.values()]
        used = {each.attr for each in syntax.walk(functions) if isinstance(each, ast.Attribute)}
        fields = ", ".join(f"{name}={name}" for name in self._options if name in used)
        for holder in holders:
            result += syntax.statements(
                f"import types\n{holder} = types.SimpleNamespace({fields})", statement
            )
        return result

    def _with_own_default(self, statement: ast.stmt, reached: list[ast.AST]) -> ast.stmt | None:
        """A statement that runs well with nothing given, as `int(input() or 6)` does."""
        if not any(syntax.called_name(each) == "input" for each in reached):
            lengths = (each for each in reached if syntax.called_name(each) == "len")
            counts = any(ast.unparse(each).endswith("argv)") for each in lengths)
            is_guarded = counts or any(isinstance(each, ast.Try) for each in reached)
            exits = self._program.effects([statement]).exits
            return statement if is_guarded and not exits else None

        def blank(node: ast.AST) -> ast.AST | None:
            match node:
                case ast.BoolOp(op=ast.Or(), values=[answer, default]) if self._is_answer(answer):
                    return default
            return None

        changed = syntax.replaced(copy.deepcopy(statement), blank)
        return None if self._program.effects([changed]).asks else changed

    def _within(self, statement: ast.stmt, before: Sequence[ast.stmt]) -> list[ast.stmt]:
        """For `deck = build(int(input()))`, where no variable holds the answer itself."""
        value = getattr(statement, "value", None)
        if not isinstance(value, ast.expr) or isinstance(value, ast.BinOp | ast.ListComp):
            return []
        if self._is_answer(value) or syntax.called_name(value) in ("map", "list", "split"):
            return []
        asked: list[ast.stmt] = []

        def name_answer(node: ast.AST) -> ast.AST | None:
            if not self._is_answer(node):
                return None
            wanted = "_".join([*sorted(syntax.bound_in([statement]))[:1], "input"])
            name = syntax.unused_name(wanted, {*syntax.bound_in([*before, *asked]), "input"})
            asked.append(self._ask(name, _kind(name, list(syntax.walk([node]))), statement))
            return syntax.expression(name, node)

        changed = syntax.replaced(copy.deepcopy(statement), name_answer)
        return [] if self._program.effects([changed]).asks else [*asked, changed]

    def _is_answer(self, node: ast.AST) -> bool:
        while isinstance(node, ast.Call) and syntax.called_name(node) in _CONVERSIONS:
            node = node.args[0] if node.args else getattr(node.func, "value", node.func)
        is_read = isinstance(node, ast.Call | ast.Subscript)
        return is_read and libraries.reads_input(self._program.dotted(node))


def _kind(name: str, nodes: list[ast.AST]) -> str:
    """The name of the type that the script converts an answer to, or "" if it is unclear."""
    own = [n for n in nodes if isinstance(n, ast.stmt) and constants.assigned_value(n, name)]
    calls = set(map(syntax.called_name, syntax.walk(own) if own else nodes))
    is_plain = not syntax.contains(own, ast.BinOp)
    return "float" if "float" in calls else "int" if "int" in calls and is_plain else ""


def _options(statements: Sequence[ast.stmt]) -> Iterator[tuple[str, ast.expr]]:
    """The default of each of argparse's arguments."""
    for call in syntax.walk(statements):
        if not isinstance(call, ast.Call) or syntax.called_name(call) != "add_argument":
            continue
        flags = [each for each in map(constants.value_of, call.args) if isinstance(each, str)]
        named = {each.arg: each.value for each in call.keywords}
        known = {name: constants.value_of(value) for name, value in named.items()}
        long = next((each for each in flags if each.startswith("--")), "".join(flags[:1]))
        name = str(known.get("dest", long.lstrip("-").replace("-", "_")))
        kind = getattr(named.get("type"), "id", "")
        kind = kind if kind in ("int", "float", "str") else ""
        if "default" in named:
            template = (
                f"{kind}(DEFAULT)" if kind and isinstance(known["default"], str) else "DEFAULT"
            )
        elif known.get("action") in ("store_true", "store_false"):
            template = str(known["action"] == "store_false")
        else:
            is_required = known.get("required") is True or not long.startswith("-")
            template = f"{ASKED}({kind})" if is_required and known.get("nargs") != "?" else "None"
        if name.isidentifier():
            yield name, syntax.expression(template, call, DEFAULT=named.get("default", call))
