"""Loop fusion: moves a later loop over the collected results into the trial.

With `games = [play() for _ in range(N)]` and `wins = sum(g.score > 0 for g in games)`, the figure
that the designer wants is in the second line. The statements after the loop are followed in order,
tracking aliases of each collected list. A loop over one is fused if it reads nothing else that has
changed since the trials began.
"""

import ast
import copy
from collections.abc import Collection, Iterator

from oddsmith.engines.scripts import (
    comprehensions,
    constants,
    counting,
    libraries,
    liveness,
    syntax,
    updates,
)
from oddsmith.engines.scripts.effects import ScriptProgram
from oddsmith.engines.scripts.sites import RunPath


class Fusion:
    """Changes `body` and `setup` in place. `labels` names the tallies that it adds."""

    def __init__(
        self,
        body: list[ast.stmt],
        setup: list[ast.stmt],
        path: RunPath,
        program: ScriptProgram,
        slots: Collection[str],
    ) -> None:
        self._body, self._setup, self._program = body, setup, program
        self._taken = set(program.names)
        self._unnamed = path.unnamed
        self.labels: dict[str, str] = {}
        self.consumed: set[str] = set()
        self.figures: list[str] = []  # What the script calls the tallies that are added.
        effects = program.effects(body)
        # The variables whose values afterwards are not those that they had before the loop.
        self._changed = effects.modified
        # Assignments after the loop that start a variable afresh, and so can move to the set-up.
        self._initial: dict[str, ast.stmt] = {}
        # Maps each alias of a collected list to that list's variable in the loop.
        self._lists: dict[str, str] = {}
        for update in updates.updates_in(body):
            if update.kind == "append" and not update.keys:
                self._lists[ast.unparse(update.base)] = ast.unparse(update.base)
        self._slots = () if counting.jumps(body) else slots
        self._lists |= {name: name for name in self._slots}
        # The collected lists whose items the script goes on to change, and the line that does.
        self.changed_later: dict[str, int] = {}
        self._sorted: set[str] = set()
        self._tuples: dict[str, list[ast.expr]] = {}
        for statement in path.after if self._lists else ():
            for each in constants.one_at_a_time(statement):
                self._follow(each)

    def _follow(self, statement: ast.stmt) -> None:
        """Fuses what it can of one statement after the loop, and updates the aliases."""
        if isinstance(statement, syntax.ScriptDefinition):
            return
        if sorted_list := self._sorted_by(statement):
            self._sorted.add(sorted_list)
            return
        if isinstance(statement, ast.For) and (source := self._source(statement.iter)):
            if source not in self._sorted:  # A loop may count streaks, which need the order.
                self._fuse_loop(source, statement)
        elif not syntax.is_compound(statement):
            for node in list(self._per_item(statement)):
                self._fuse_expression(node, statement)
        effects = self._program.effects([statement])
        new = dict(self._aliases(statement))
        for name in effects.modified:
            is_collected = self._lists.pop(name, None) == name and name not in self._unnamed
            if is_collected and new.get(name) != name and self._reworks(statement, name):
                self.changed_later.setdefault(name, statement.lineno)
        self._lists |= new
        for name in effects.modified:
            value = constants.assigned_value(statement, name)
            is_fresh = value and not syntax.names_read([value]) & self._changed
            if is_fresh and not effects.draws:
                self._initial[name] = statement
            else:
                self._initial.pop(name, None)
        self._changed |= effects.modified

    def _sorted_by(self, statement: ast.stmt) -> str | None:
        match statement:
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=items, attr="sort" | "reverse"))):
                return self._source(items)
            case ast.Assign(
                targets=[target], value=ast.Call(func=ast.Name("sorted"), args=[items])
            ):
                return self._source(items) if syntax.same(target, items) else None
        return None

    def _reworks(self, statement: ast.stmt, name: str) -> bool:
        """Whether it changes the list's items, as against resetting it, summing it or adding
        trials.
        """
        value = constants.assigned_value(statement, name)
        if value and not isinstance(value, ast.ListComp | ast.BinOp | ast.Subscript):
            return False
        return name in syntax.names_read([statement]) and not self._program.draws(statement)

    def _source(self, node: ast.AST) -> str | None:
        """The collected list that `node` stands for, through aliases and conversions such as
        `list`.
        """
        keep_order = libraries.CONVERSIONS - {"sorted"}
        while isinstance(node, ast.Call) and syntax.called_name(node) in keep_order and node.args:
            node = node.args[0]
        return self._lists.get(ast.unparse(node))

    def _aliases(self, statement: ast.stmt) -> Iterator[tuple[str, str]]:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Tuple(elts=parts)):
                self._tuples[name] = parts
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if source := self._source(
                value
            ):
                yield name, source
            case ast.Assign(targets=[ast.Name(id=name)]) if name in self.labels.values():
                for made, label in self.labels.items():
                    if label == name and self._is_list(made):
                        yield name, made
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Name(id=name)):
                for target, part in zip(targets, self._tuples.get(name, ())):
                    if source := self._source(part):
                        yield ast.unparse(target), source

    def _is_list(self, name: str) -> bool:
        return any(u.place == name and u.kind == "append" for u in updates.updates_in(self._body))

    def _per_item(self, node: ast.AST) -> Iterator[ast.expr]:
        """Comprehensions over a collected list, and comparisons of it as an array."""
        match node:
            case ast.ListComp(generators=[clause]) | ast.GeneratorExp(generators=[clause]) if (
                self._source(clause.iter)
            ):
                yield node
            case ast.Compare(left=left, ops=[op]) if self._source(left):
                if not isinstance(op, ast.In | ast.NotIn | ast.Is | ast.IsNot):
                    yield node
            case _:
                for part in syntax.children(node):
                    yield from self._per_item(part)

    def _fuse_expression(self, node: ast.expr, statement: ast.stmt) -> None:
        name = comprehensions.name_given_to(node, statement)
        name = None if name in self._unnamed else name
        text = ast.unparse(node)
        if isinstance(node, ast.Compare):
            test = copy.deepcopy(node, {id(node.left): syntax.expression("item", node)})
            holes = {"ITEMS": node.left, "TEST": test}
            comprehension = syntax.expression("[TEST for item in ITEMS]", node, **holes)
        else:
            comprehension = copy.deepcopy(node)
            assert isinstance(node, ast.ListComp | ast.GeneratorExp)
            clause = node.generators[0]
            is_count = isinstance(node.elt, ast.Constant) or syntax.same(node.elt, clause.target)
            shown = clause.ifs if is_count else [node.elt]
            text = " and ".join(map(ast.unparse, shown)) or text
        result = syntax.unused_name(name or "found", self._taken)
        first, loop = comprehensions.as_loops(
            comprehension, result, comprehensions.consumer_of(node, statement)[1]
        )
        assert isinstance(loop, ast.For)
        if self._fuse_loop(self._source(loop.iter) or "", loop, {result: first}):
            self._taken.add(result)
            self.labels[result] = name or f" {text}"
            self.figures.append(name or text)

    def _fuse_loop(
        self, source: str, loop: ast.For, own: dict[str, ast.stmt] | None = None
    ) -> bool:
        """Adds the loop's body to the pass, if that is safe. `own` initialises its new tallies."""
        initial = self._initial | (own or {})
        block = [syntax.assignment(loop.target, syntax.expression("ITEM_", loop), loop)]
        block += copy.deepcopy(loop.body)
        reads = liveness.exposed(block, self._program)
        for name in sorted(reads & initial.keys()):
            reads |= syntax.names_read([initial[name]])
        jumps = any(isinstance(each, syntax.Jump) for each in syntax.flattened(block))
        if jumps or reads & self._changed - initial.keys() or not updates.updates_in(block):
            return False
        appends = [
            each
            for each in updates.updates_in(self._body)
            if each.kind == "append" and ast.unparse(each.base) == source and not each.keys
        ]
        # The script reads an item after the pass is over. If the pass always gives exactly one, the
        # fused code can go at its end. Otherwise it follows each append, and the item must not
        # change later.
        is_sure = source in self._slots or (
            len(appends) == 1
            and appends[0].statement in self._body
            and not counting.jumps(self._body)
        )
        if not is_sure and any(map(self._may_change_later, appends)):
            return False
        first = [copy.deepcopy(each) for name, each in initial.items() if name in reads]
        # A tally that was started before the loop keeps its name.
        in_use = syntax.every_name([*self._setup, *self._body]) - (reads - initial.keys())
        clashes = sorted(syntax.bound_in([*first, *block]) & in_use)
        new = {name: syntax.unused_name(name, self._taken) for name in clashes}
        syntax.rename([*first, *block], new)
        self._taken.update(new.values())
        self.labels |= {fresh: old for old, fresh in new.items()}
        self._setup += first
        if not own:
            self.figures += [new.get(u.place, u.place) for u in updates.updates_in(block)]
        self._taken.add(item := syntax.unused_name("result", self._taken))
        fused = syntax.substituted(
            ast.Module(block, []), {"ITEM_": syntax.expression(item, loop)}
        ).body
        code = f"{item} = ITEM\n{source}.append({item})"
        rewrites = {
            each.statement: syntax.statements(code, each.statement, ITEM=each.amount)
            + ([] if is_sure else copy.deepcopy(fused))
            for each in appends
        }
        syntax.rewrite_block(self._body, rewrites.get)
        if source in self._slots:
            self._body += syntax.statements(f"{item} = {source}", loop)
        self._body += fused if is_sure else []
        self.consumed.add(source)
        return True

    def _may_change_later(self, append: updates.Update) -> bool:
        every = list(syntax.flattened(self._body))
        following = every[every.index(append.statement) + 1 :]
        later = [part for each in following for part in syntax.header_of(each)]
        effects, held = self._program.effects(later), syntax.names_read([append.amount])
        return bool(held & (effects.reads if effects.mutates_unknown else effects.mutates))
