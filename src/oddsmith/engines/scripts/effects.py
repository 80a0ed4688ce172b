"""Interprocedural side-effect analysis: what running a piece of a script may read, write and do.

It is flow-insensitive, over a call graph that is resolved by name, and over-approximates: a call of
`x.draw()` reaches every method `draw`, and mentioning a function counts as calling it.
"""

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from oddsmith.engines.scripts import constants, libraries, syntax
from oddsmith.engines.scripts.freshness import fresh_in
from oddsmith.engines.scripts.syntax import AnyFunction

# Whether the designer's module of this name draws at random. None if it is not theirs.
HelperDraws = Callable[[str], bool | None]

_SHOWING = ("__str__", "__repr__", "__format__")


@dataclass
class Effects:
    """May-sets of the module's variables, and may-flags. `include` joins two."""

    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)  # Variables that get a new value.
    mutates: set[str] = field(default_factory=set)  # Variables whose object is changed in place.
    methods: set[str] = field(default_factory=set)
    draws: bool = False
    mutates_unknown: bool = False  # It changes an object that it was handed.
    reports: bool = False  # It prints, plots or writes a file.
    shows: bool = False  # It reports by more than `print`.
    asks: bool = False  # It reads the keyboard or the command line.
    exits: bool = False
    is_opaque: bool = False  # It changes a library's state, or raises.

    def include(self, other: "Effects") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) | value)

    @property
    def modified(self) -> set[str]:
        return self.writes | self.mutates

    @property
    def changes(self) -> bool:
        return bool(self.writes or self.mutates or self.mutates_unknown or self.is_opaque)


class ScriptProgram:
    """The symbol table and call graph of `statements`, which all stand in the module's scope.

    Effects are cached by node, so make a new one after rewriting the code.
    """

    def __init__(
        self, statements: Sequence[ast.stmt], source: "ScriptProgram | HelperDraws"
    ) -> None:
        """`source` is the whole file's program, if the statements were made from that."""
        self.statements = statements
        whole = source if isinstance(source, ScriptProgram) else None
        self.helper_draws: HelperDraws = source if callable(source) else source.helper_draws
        self.functions: dict[str, AnyFunction] = {}
        self.classes: dict[str, ast.ClassDef] = {}
        self.methods: dict[str, list[ast.FunctionDef]] = defaultdict(list)
        self._others: dict[str, list[ast.AST]] = defaultdict(list)
        self._direct: dict[ast.AST, Effects] = {}
        self._bodies: dict[AnyFunction, Effects] = {}
        self._bound = syntax.bound_in(statements)
        self.imports: dict[str, str] = dict(whole.imports if whole else {})
        for each in statements if whole else syntax.walk(statements):
            if isinstance(each, syntax.Import):
                self.imports |= libraries.imported_by(each)
        for statement in syntax.flattened(statements):
            self._define(statement)
        for node in () if whole else syntax.walk(self.functions.values()):
            self._define_nested(node)
        self.reporters: set[str] = whole.reporters if whole else self._find_reporters()
        self.names: set[str] = self._bound | (
            whole.names if whole else syntax.every_name(statements)
        )

    def _define(self, statement: ast.stmt) -> None:
        match statement:
            case ast.FunctionDef(name=name):
                if name in self.functions:  # It may be either, as in the branches of an `if`.
                    self._others[name].append(self.functions[name])
                self.functions[name] = statement
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function):
                self.functions[name] = function
            case ast.ClassDef(name=name):
                self.classes[name] = statement
                for each in syntax.find([statement], ast.FunctionDef):
                    self.methods[each.name].append(each)
            case _:
                self._note_held(syntax.header_of(statement))

    def _define_nested(self, node: ast.AST) -> None:
        """Registers a definition inside a function such as `main()`: it is called by name too."""
        if isinstance(node, ast.FunctionDef) and node is not self.functions.get(node.name):
            self._others[node.name].append(node)
        elif isinstance(node, ast.ClassDef):
            self._others[node.name] += _constructor_code(node)
            for each in node.body:
                if isinstance(each, ast.FunctionDef):
                    self.methods[each.name].append(each)

    def _note_held(self, header: list[ast.AST]) -> None:
        """Adds call-graph edges for functions stored in a variable: whatever reads it may call
        them.
        """
        nodes = [node for part in header for node in syntax.own_nodes(part)]
        inner = {id(n.func) for n in nodes if isinstance(n, ast.Call)}
        inner |= {id(n.value) for n in nodes if isinstance(n, ast.Attribute)}
        passed = [n for n in nodes if isinstance(n, ast.Name | ast.Attribute | ast.Lambda)]
        passed = [n for n in passed if not isinstance(getattr(n, "ctx", None), ast.Store)]
        held = [n for n in passed if id(n) not in inner]
        changed = {
            syntax.root_name(n) for n in nodes if isinstance(n, ast.Attribute | ast.Subscript)
        }
        for name in (syntax.bound_in(header) | changed) - self.imports.keys():
            self._others[name or ""] += [n for n in held if not isinstance(n, ast.Attribute)]
            self._others[name or ""] += [n for n in held if self._is_callable_attribute(n)]

    def _is_callable_attribute(self, node: ast.AST) -> bool:
        is_method = isinstance(node, ast.Attribute) and node.attr in self.methods
        return is_method or (isinstance(node, ast.Attribute) and bool(self.dotted(node)))

    def _find_reporters(self) -> set[str]:
        """Variables of any scope that are only ever given a plot, a progress bar or a file."""
        made: dict[str, list[bool]] = defaultdict(list)
        for node in syntax.walk(self.statements):
            match node:
                case (
                    ast.Assign(targets=[target], value=value)
                    | ast.withitem(optional_vars=ast.expr() as target, context_expr=value)
                ) if not isinstance(value, ast.Constant):
                    is_library = isinstance(value, ast.Call) and not libraries.wraps_iterable(value)
                    wanted = is_library and libraries.is_reporting(self.dotted(value))
                    wanted |= libraries.opens_to_write(value)
                    for name in syntax.bound_in([target]):
                        made[name].append(wanted)
        return {name for name, each in made.items() if all(each)}

    def dotted(self, node: ast.AST) -> str:
        """`numpy.random.choice` for `np.random.choice(…)`. Empty if it is no library's."""
        match node:
            case ast.Name(id=constants.ASKED):
                return "builtins.input"
            case ast.Name(id=name) if name in self.imports:
                return self.imports[name]
            case ast.Name(id=name) if name not in self._bound and hasattr(builtins, name):
                return f"builtins.{name}"
            case ast.Attribute(value=owner, attr=name):
                return (dotted := self.dotted(owner)) and f"{dotted}.{name}"
            case ast.Call(func=inner) | ast.Subscript(value=inner):
                return self.dotted(inner)
        return ""

    def is_variable(self, name: str) -> bool:
        is_defined = name in self.functions or name in self.classes or name in self.imports
        return not is_defined and (name in self._bound or not hasattr(builtins, name))

    def undefined(self) -> set[str]:
        """The names that can only have come from an `import *`."""
        declared = {n for each in syntax.walk(self.statements) for n in getattr(each, "names", ())}
        unbound = syntax.names_read(self.statements) - self._bound - declared
        return unbound - self.imports.keys() - set(dir(builtins))

    def is_report(self, call: ast.AST) -> bool:
        """Whether this very call prints, plots, waits or writes to a file."""
        if not isinstance(call, ast.Call):
            return False
        method = getattr(call.func, "attr", None)
        return (
            libraries.is_reporting(self.dotted(call))
            or syntax.root_name(call) in self.reporters
            or (method in libraries.WRITING_METHODS and method not in self.methods)
            or libraries.opens_to_write(call)
        )

    def effects(self, nodes: Iterable[ast.AST]) -> Effects:
        """The effects of running the nodes in the module's scope, with all that they may call."""
        nodes = list(nodes)
        total = Effects()
        for node in nodes:
            total.include(self.direct(node))
        for each in self._closure(nodes):
            if isinstance(each, AnyFunction):
                total.include(self.of_body(each))
            else:
                total.draws |= self.direct(each).draws
        return total

    def draws(self, *nodes: ast.AST) -> bool:
        return self.effects(nodes).draws

    def may_draw(self, block: Sequence[ast.stmt]) -> bool:
        """As `draws`, but a call through a variable may reach any function that is passed."""
        calls = syntax.find(block, ast.Call)
        if not any(self.is_variable(c.func.id) for c in calls if isinstance(c.func, ast.Name)):
            return self.draws(*block)
        every = syntax.find(self.statements, ast.Call)
        passed = [a for each in every for a in (*each.args, *(k.value for k in each.keywords))]
        return self.draws(*block, *(n for n in passed if isinstance(n, ast.Name | ast.Lambda)))

    def reached(self, nodes: Iterable[ast.AST]) -> list[AnyFunction]:
        """The functions and the methods that the nodes may call."""
        return [each for each in self._closure(nodes) if isinstance(each, AnyFunction)]

    def of_callees(self, nodes: Iterable[ast.AST]) -> list[Effects]:
        """The effects of each function that the nodes may call."""
        return [self.of_body(each) for each in self.reached(nodes)]

    def callees(self, call: ast.AST) -> list[AnyFunction]:
        """What a call runs, where its name alone tells."""
        match getattr(call, "func", None):
            case ast.Name(id=name) if name in self.functions:
                return [self.functions[name]]
            case ast.Attribute(attr=name) if not self.dotted(call):
                return list(self.methods.get(name, ()))
        return []

    def _closure(self, nodes: Iterable[ast.AST]) -> list[ast.AST]:
        """The transitive closure of the call graph from `nodes`, by a worklist."""
        found: dict[ast.AST, None] = {}
        names: set[str] = set()
        methods: set[str] = set()
        pending = [self.direct(node) for node in nodes]

        def reach(node: ast.AST) -> None:
            if node not in found:
                found[node] = None
                pending.append(self.direct(node))
                pending.extend([self.of_body(node)] if isinstance(node, AnyFunction) else [])

        # Operators call special methods with no name in the source, so those are always reachable.
        for special in self.methods:
            if special.startswith("__") and not special.endswith(("init__", *_SHOWING)):
                pending.append(Effects(methods={special}))
        while pending:
            effects = pending.pop()
            for name in sorted(effects.reads - names):
                names.add(name)
                for each in filter(None, [self.functions.get(name), *self._others.get(name, ())]):
                    reach(each)
                for each in _constructor_code(self.classes[name]) if name in self.classes else ():
                    reach(each)
            for name in sorted(effects.methods - methods):
                methods.add(name)
                for each in self.methods.get(name, ()):
                    reach(each)
        return list(found)

    def of_body(self, function: AnyFunction) -> Effects:
        """The effects of a function's own body on the module's variables, without its callees'."""
        if function not in self._bodies:
            outer, body = syntax.declared_outer(function), syntax.body_of(function)
            own = {*syntax.parameters_of(function), *syntax.bound_in(body)} - outer
            effects = self._scan(body, own)
            effects.writes &= outer
            effects.mutates |= _extended_parameters(function)
            effects.mutates_unknown |= not (effects.mutates & own) <= fresh_in(function)
            effects.mutates -= own
            effects.reads -= own
            self._bodies[function] = effects
        return self._bodies[function]

    def direct(self, node: ast.AST) -> Effects:
        """The effects of `node` without its callees'. A definition runs none of its body."""
        if node not in self._direct:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                header = [node.args, *node.decorator_list, *filter(None, [node.returns])]
                has_code = syntax.contains(header, ast.expr)
                effects = self._scan(header) if has_code else Effects()
                effects.writes = {node.name}
            elif isinstance(node, ast.ClassDef):
                effects = self._scan([*node.bases, *node.keywords, *node.decorator_list])
                for each in node.body:
                    effects.include(self.direct(each))
                effects.writes = {node.name}
            elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
                effects = Effects(writes=syntax.bound_in([node]))
            else:
                effects = self._scan([node])
                if isinstance(node, syntax.Import):
                    effects.writes |= libraries.imported_by(node).keys()
            self._direct[node] = effects
        return self._direct[node]

    def _scan(self, nodes: Sequence[ast.AST], own: Iterable[str] = ()) -> Effects:
        effects = Effects(syntax.names_read(nodes), syntax.bound_in(nodes))
        own = set(own) - self.imports.keys()
        every = syntax.walk(nodes)
        inner = {id(n.value) for n in every if isinstance(n, ast.Attribute)}
        for node in every:
            if isinstance(node, ast.Name | ast.Attribute):
                if syntax.root_name(node) not in own:
                    self._scan_mention(self.dotted(node), id(node) not in inner, effects)
                effects.methods |= {node.attr} if isinstance(node, ast.Attribute) else set()
            match node:
                case (
                    ast.Attribute(ctx=ast.Store() | ast.Del())
                    | ast.Subscript(ctx=ast.Store() | ast.Del())
                ):
                    self._scan_change(node, effects)
                case ast.Call():
                    self._scan_call(node, effects)
                case ast.AugAssign(target=ast.Name(id=name), value=ast.List() | ast.ListComp()):
                    effects.mutates.add(name)
                case ast.Expr(value=ast.Call() as call) if not self.is_report(call):
                    dotted = self.dotted(call)
                    is_plain = dotted.startswith("builtins.") and dotted != "builtins.exec"
                    is_known = libraries.is_chance(dotted) or libraries.is_exit(dotted)
                    is_known |= syntax.called_name(call) in libraries.MUTATORS
                    effects.is_opaque |= bool(dotted) and not (is_plain or is_known)
        return effects

    def _scan_mention(self, dotted: str, is_whole: bool, effects: Effects) -> None:
        effects.asks |= libraries.reads_input(dotted)
        effects.exits |= libraries.is_exit(dotted)
        if dotted and is_whole:
            effects.draws |= libraries.is_chance(dotted)
            if libraries.is_reporting(dotted):
                effects.reports, effects.shows = True, effects.shows or dotted != "builtins.print"
            effects.draws |= bool(self.helper_draws(dotted.partition(".")[0]))

    def _scan_call(self, call: ast.Call, effects: Effects) -> None:
        name, dotted = syntax.called_name(call), self.dotted(call)
        if self.is_report(call):
            effects.reports, effects.shows = True, effects.shows or dotted != "builtins.print"
        elif dotted and self.helper_draws(dotted.partition(".")[0]) is not None:
            effects.mutates_unknown = effects.is_opaque = True
        elif name in libraries.MUTATORS and call.args and name not in self.functions:
            self._scan_change(call.args[0], effects)
        is_named = any(isinstance(each, ast.Constant) for each in call.args[1:2])
        if dotted == "builtins.getattr" and not is_named:
            effects.methods |= self.methods.keys()
        if dotted in ("builtins.globals", "builtins.exec"):
            effects.reads |= self.functions.keys() | self.classes.keys()
        if isinstance(call.func, ast.Attribute) and not dotted and not self.is_report(call):
            effects.draws |= name in libraries.DRAWING_METHODS and name not in self.methods
            effects.draws |= name in ("draw", "deal") and "oddsmith.Deck" in self.imports.values()
            effects.asks |= name in ("parse_args", "parse_known_args")
            is_builtin = any(hasattr(kind, name or "") for kind in (list, dict, set))
            if name not in libraries.PURE_METHODS and (is_builtin or name not in self.methods):
                self._scan_change(call.func, effects)

    def _is_result(self, place: ast.AST) -> bool:
        root, calls = syntax.root_of(place), syntax.find([place], ast.Call)
        return isinstance(root, ast.Name) and any(c.func is root and self.callees(c) for c in calls)

    def _scan_change(self, place: ast.AST, effects: Effects) -> None:
        """Records a change in place to the object that `place` is rooted in."""
        dotted, root = self.dotted(place), syntax.root_of(place)
        if libraries.is_reporting(dotted):
            effects.reports = effects.shows = True
        elif dotted and not dotted.startswith("builtins."):
            effects.is_opaque = True
        elif isinstance(root, ast.Name) and not dotted and not self._is_result(place):
            effects.mutates.add(root.id)
        elif isinstance(root, ast.Name | ast.IfExp | ast.BoolOp) and not _is_super_init(place):
            effects.mutates_unknown = True


def _is_super_init(place: ast.AST) -> bool:
    return syntax.root_name(place) == "super" and getattr(place, "attr", "") == "__init__"


def _constructor_code(cls: ast.ClassDef) -> list[ast.AST]:
    """What making an object of the class may run."""
    methods = [each for each in cls.body if isinstance(each, ast.FunctionDef)]
    fields = [each for each in cls.body if isinstance(each, ast.AnnAssign | ast.Assign)]
    made = [node for node in syntax.walk(fields) if isinstance(node, ast.keyword | ast.Lambda)]
    return [*cls.bases, *made, *(each for each in methods if each.name.endswith("init__"))]


def _extended_parameters(function: AnyFunction) -> set[str]:
    """Parameters that `+=` may change in place, as `hand += cards` changes the caller's list."""
    return {
        node.target.id
        for node in syntax.find(syntax.body_of(function), ast.AugAssign)
        if isinstance(node.target, ast.Name)
        if isinstance(node.op, ast.Add | ast.BitOr) and not isinstance(node.value, ast.Constant)
    } & set(syntax.parameters_of(function))
