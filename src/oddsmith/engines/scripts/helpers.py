"""Tells whether the designer's other modules, which a script imports, draw at random."""

import ast
import warnings
from functools import cache
from pathlib import Path

from oddsmith.engines.scripts import syntax
from oddsmith.engines.scripts.effects import HelperDraws, ScriptProgram
from oddsmith.files import read_bytes


def helpers_beside(path: Path) -> HelperDraws:
    seen: set[str] = set()

    @cache
    def draws(module: str) -> bool | None:
        files = [path.parent / f"{module}.py", *(path.parent / module).glob("*.py")]
        if not module or not (files := [each for each in files if each.is_file() and each != path]):
            return None
        seen.add(module)
        try:
            with warnings.catch_warnings(action="ignore"):
                code = [each for file in files for each in ast.parse(read_bytes(file)).body]
        except (OSError, SyntaxError, ValueError):  # Importing it will say what is wrong.
            return True
        program = ScriptProgram(code, lambda other: False if other in seen else draws(other))
        functions = [each for each in syntax.walk(code) if isinstance(each, syntax.AnyFunction)]
        return program.draws(*code) or any(program.of_body(each).draws for each in functions)

    return draws
