"""What a model or an economy file says of itself, read without running it."""

import ast
import shlex
import warnings
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from oddsmith.compiler.nesting import deep_recursion
from oddsmith.engines.models.entry import likely_models
from oddsmith.engines.scripts.choice import ScriptAnalysis
from oddsmith.engines.scripts.syntax import body_of

BOTS_ARGUMENT = "decision"  # A function whose first parameter has this name is taken for a bot.


@lru_cache(maxsize=1)  # Several things are asked of one file in a row.
def parsed(source: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def opening_text(source: bytes, suffix: str) -> str:
    """A Python file's docstring, or the comment at the top of an economy file."""
    if suffix.lower() == ".py":
        tree = parsed(source)
        return (tree and ast.get_docstring(tree)) or ""
    lines = source.decode("utf-8-sig", errors="replace").splitlines()
    comments = takewhile(lambda line: line.startswith("#"), lines)
    return "\n".join(line.lstrip("# ") for line in comments)


def question_in(text: str) -> str:
    lines = takewhile(lambda line: line.strip() and not _is_command(line), text.splitlines())
    return " ".join(" ".join(lines).split())


def commands_in(text: str) -> list[list[str]]:
    """The words after `oddsmith`, for each line that suggests a command."""
    commands = []
    for line in filter(_is_command, text.splitlines()):
        with suppress(ValueError):
            commands.append(shlex.split(line)[1:])
    return commands


def holds_a_model(source: bytes, path: Path) -> bool:
    """Quicker than `models_in`, for a folder of many files."""
    if not (tree := parsed(source)):
        return False
    with deep_recursion():
        if _function_names(source, path.stem):
            return True
        script = ScriptAnalysis(tree, path)
        uncalled = [part for each in script.program.functions.values() for part in body_of(each)]
        return script.program.draws(*script.statements) or any(
            map(script.finder.may_repeat, uncalled)
        )


def models_in(source: bytes, path: Path) -> dict[str, str]:
    """What may follow the file's name and a colon, each with a label. The likeliest is first."""
    with deep_recursion():
        tree, names = parsed(source), _function_names(source, path.stem)
        loops = ScriptAnalysis(tree, path).targets() if tree else {}
    return loops | {name: name for name in names}


def _function_names(source: bytes, stem: str) -> list[str]:
    """Those that the file suggests come first."""
    if not (tree := parsed(source)):
        return []
    defined = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    bots = {
        name
        for name, node in defined.items()
        if [each.arg for each in node.args.args[:1]] == [BOTS_ARGUMENT]
    }
    commands = commands_in(ast.get_docstring(tree) or "")
    named = [words[1].partition(":")[2] for words in commands if len(words) > 1]
    found = dict.fromkeys([*filter(defined.__contains__, named), *likely_models(tree, stem)])
    return [name for name in found if name not in bots]


def _is_command(line: str) -> bool:
    return line.lstrip().startswith("oddsmith ")
