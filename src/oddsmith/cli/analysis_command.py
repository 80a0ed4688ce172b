"""The command of any analysis: read its flags, call it, print the result and write its files."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from oddsmith.analyses.shared.analysis import Analysis, options_of, values_of
from oddsmith.analyses.shared.checks import checked_destination
from oddsmith.analyses.shared.flags import well_formed, with_flags
from oddsmith.analyses.shared.options import OptionTexts, Output
from oddsmith.analyses.shared.result import Result
from oddsmith.progress import Interrupted
from oddsmith.report import live, terminal
from oddsmith.report.text import printable


def command_of(analysis: Analysis) -> Callable[..., None]:
    run = partial(_run, analysis)
    return with_flags(run, analysis.operands[1], analysis.flags, analysis.takes_model)


def ready_to_run(analysis: Analysis, words: Sequence[str]) -> Callable[[], None] | None:
    """The command, unless its words need Typer: for the help, an error, or Windows' wildcards."""
    if os.name == "nt" and set("~$%*?[") & set("".join(words)):
        return None
    if not (found := well_formed(words, analysis.flags)) or not found[0]:
        return None
    operands, texts = found
    return partial(_run, analysis, operands.pop(0) if analysis.takes_model else "", operands, texts)


def _run(analysis: Analysis, model: str, words: list[str], texts: OptionTexts) -> None:
    own = options_of(analysis.command)
    outputs = {name: each for name, each in analysis.flags.items() if isinstance(each, Output)}
    paths = values_of(outputs, texts)
    for name, path in paths.items():
        checked_destination(path, *outputs[name].endings)
    files = [(outputs[name].save, path) for name, path in paths.items()]
    keywords = analysis.keywords(words, texts)
    try:
        with redirect_stdout(sys.stderr) if "json" in texts else live.printing():
            if analysis.command:
                result = analysis.command(model, keywords, **values_of(own, texts))
            else:
                result = analysis.function(*[model] if analysis.takes_model else words, **keywords)
    except Interrupted as stop:
        if isinstance(stop.partial, Result):
            _deliver(stop.partial, "json" in texts, files)
        raise
    _deliver(result, "json" in texts, files)
    # The trial that was replayed failed, the time ran out, or a requirement was missed.
    if getattr(result, "error", None) or getattr(result, "partial", False):
        sys.exit(1)
    if isinstance(result, Result) and not result.passed:
        sys.exit(1)


def _deliver(result: Any, as_json: bool, files: list[tuple[str, Path]]) -> None:
    """Each of the `files` comes with the name of the result's method that writes it."""
    _show(result, as_json)
    if isinstance(result, Result):
        for save, path in files:
            getattr(result, save)(path)
            print(f"Wrote {path}", file=sys.stderr)
    elif files:
        print("This writes no report or chart.", file=sys.stderr)


def _show(result: Any, as_json: bool) -> None:
    if isinstance(result, str):
        print(result, end="")
    elif as_json:
        print(json.dumps(found := result.to_json(), allow_nan=not isinstance(result, Result)))
        for note in found.get("notes", ()):
            print(printable(note), file=sys.stderr)
        for missed in (each for each in found.get("requirements", ()) if not each["met"]):
            print(printable(missed["text"]), file=sys.stderr)
    elif isinstance(result, Result):
        terminal.show(result)
    else:
        print(result)
