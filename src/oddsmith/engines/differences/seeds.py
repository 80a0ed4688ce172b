"""Finds a seed that is used twice, so that plain Python would repeat its draws.

A function that hands an argument on as a seed counts as a call of `seed` itself.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator

from oddsmith.engines.differences.syntax import SourceTree, called_name, names_in

_SEEDING = ("seed", "Random", "RandomState", "default_rng")
_LOOPS = (ast.For, ast.While, ast.ListComp, ast.GeneratorExp, ast.DictComp)

# The library whose generator is seeded, and the seed.
_Seeding = tuple[str, ast.expr]


def fixes_a_generator(tree: SourceTree, line: int) -> bool:
    """Whether a function makes a generator there from a constant, as for a fixed board."""
    return any(
        call.lineno == line and isinstance(seed, ast.Constant) and seed.value is not None
        for call, (_, seed) in _seedings(tree)
        if called_name(call) in _SEEDING[1:] and tree.scope_of(call) is not tree.module
    )


def lines_that_repeat_a_seed(tree: SourceTree, entry: str) -> list[int]:
    """In the code that the function `entry` may run."""
    lines, earlier, unused = set(), set(), tree.unreachable_from(entry)
    for call, (library, seed) in sorted(_seedings(tree), key=lambda each: each[0].lineno):
        key = tree.scope_of(call), library, ast.unparse(seed)
        loops = [each for each in tree.around(call) if isinstance(each, _LOOPS)]
        is_looped = loops and not names_in(seed, ast.Load) & names_in(loops[0], ast.Store)
        if (key in earlier or is_looped) and _is_steady(seed) and key[0] not in unused:
            lines.add(call.lineno)
        earlier.add(key)
    return sorted(lines)


def _seedings(tree: SourceTree) -> list[tuple[ast.Call, _Seeding]]:
    calls = defaultdict(list)
    for node in tree.parents:
        if isinstance(node, ast.Call):
            calls[called_name(node)].append(node)
    found = [
        (call, (_library_of(call), seed))
        for name in _SEEDING
        for call in calls[name]
        for seed in [*call.args, *(each.value for each in call.keywords)][:1]
    ]
    followed = set()
    for call, seeding in found:  # It grows as callers are found.
        function = tree.scope_of(call)
        if isinstance(function, ast.FunctionDef) and function not in followed:
            followed.add(function)
            owner = tree.parents[function]
            is_method = isinstance(owner, ast.ClassDef)
            name = getattr(owner, "name", "") if function.name == "__init__" else function.name
            for caller in calls[name]:
                found += ((caller, each) for each in _passed(seeding, function, is_method, caller))
    return found


def _passed(
    seeding: _Seeding, function: ast.FunctionDef, is_method: bool, call: ast.Call
) -> Iterator[_Seeding]:
    """The seeding as the caller sees it, if it is known there."""
    library, seed = seeding
    names = [each.arg for each in function.args.args]
    given = dict(zip(names[::-1], function.args.defaults[::-1]))
    given |= zip(names[is_method:], call.args)
    given |= ((each.arg or "", each.value) for each in call.keywords)
    if isinstance(seed, ast.Name) and seed.id in given:
        yield library, given[seed.id]
    elif not names_in(seed, ast.Load) & {*names, *names_in(function, ast.Store)}:
        yield seeding


def _library_of(call: ast.Call) -> str:
    is_numpys = ast.unparse(call.func).startswith(("np.", "numpy."))
    return called_name(call) if is_numpys or called_name(call) in _SEEDING[2:] else "random"


def _is_steady(seed: ast.expr) -> bool:
    """A call, as of the clock or of another generator, gives a new seed each time."""
    is_none = isinstance(seed, ast.Constant) and seed.value is None
    return not is_none and not any(isinstance(each, ast.Call) for each in ast.walk(seed))
