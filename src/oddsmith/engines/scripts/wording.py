"""The notes that say what was taken from a script, and how to get the rest."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from oddsmith.commands import command_text
from oddsmith.engines.models.loading import Loader
from oddsmith.engines.notes import listed
from oddsmith.engines.scripts import candidates, settings
from oddsmith.engines.scripts.choice import WHOLE_RUN, Choice
from oddsmith.engines.scripts.effects import ScriptProgram
from oddsmith.engines.scripts.slicing import Slice

_MOST_COMMANDS = 3


def taken(choice: Choice, carried: set[str], drifts: bool, loader: Loader) -> Iterator[str]:
    """With `drifts`, what is carried is a running total, which nothing puts back."""
    if not choice.calls:
        yield f"The trial is one whole run of {loader.path.name}, measured by what it prints."
        return
    site = choice.calls[0]
    carries = f" It carries {listed(carried)} from pass to pass, so these are long-run rates."
    yield f"The trial is one pass of the loop at {loader.place(site.line)}." + carries * bool(
        carried
    )
    if carried and (size := candidates.size_of(site)) and (size < candidates.MANY or drifts):
        yield (
            f"Warning: the script stops after {size:,.0f} passes, so its own figures may still "
            f"depend on how it starts. To repeat its whole run: {_run(loader, WHOLE_RUN)}"
        )


def changed_later(lines: Mapping[str, int], loader: Loader) -> Iterator[str]:
    for name, line in lines.items():
        yield (
            f"Warning: {name} is measured as the loop collects it, and the script changes it "
            f"at {loader.place(line)}. For the figures that it prints: {_run(loader, WHOLE_RUN)}"
        )


def left_out(labels: Sequence[str], choice: Choice, loader: Loader) -> Iterator[str]:
    if labels:
        yield (
            f"The script goes on to work out {listed(list(labels))}. For that too: "
            f"{_run(loader, choice.calls[0].line)}"
        )


def collected(choice: Choice, differing: Mapping[str, Any], loader: Loader) -> Iterator[str]:
    place = loader.place(choice.calls[0].line)
    yield f"The trial is one call of {choice.function}(), which the loop at {place} repeats."
    if words := [
        f"{name}={getattr(value, '__name__', value)}" for name, value in differing.items()
    ]:
        yield (
            "Warning: these figures are for the function's defaults, and the script passes other "
            f"values. For those, add {command_text(words)}"
        )


def other_runs(
    choice: Choice, parameters: Mapping[str, str], loader: Loader, program: ScriptProgram
) -> Iterator[str]:
    """`parameters` gives the one that each of the script's variables stands for."""
    site, commands = choice.calls[0], []
    model = f"{loader.path}:{site.line}" if choice.others else str(loader.path)
    found, has_more = settings.other_settings(choice.calls, parameters, loader.namespace, program)
    for setting in found:
        words = [f"{parameters[name]}={text}" for name, text in setting.items()]
        is_sweep = any("," in text or ".." in text for text in setting.values())
        if not any(parameters[name] in loader.given for name in setting):
            commands.append(
                command_text(["oddsmith", "sweep" if is_sweep else "run", model, *words])
            )
    if commands:
        yield f"The script runs this loop at several settings. For the rest: {_some(commands)}"
    if has_more:
        later = {line for each in choice.calls[1:] for line in each.path.lines[:1]}
        if runs := [_run(loader, each) for each in sorted(later - set(site.path.lines))]:
            yield f"These figures are for the script's first run. For the others: {_some(runs)}"
        if lines := [str(each.loop.lineno) for each in site.path.outer] or sorted(
            map(str, later & set(site.path.lines))
        ):
            yield (
                "These figures are for the first of several settings at which the script runs "
                f"this loop. See line {listed(lines)}."
            )
    if choice.others:
        yield f"For another of its loops: {_some([_run(loader, each) for each in choice.others])}"


def overwritten(names: set[str]) -> Iterator[str]:
    if names:
        yield (
            f"A pass changes {listed(names)}, but none was seen to affect the next, so each starts "
            "afresh. If one can, add --keep-state."
        )


def skipped(cut: Slice, loader: Loader) -> Iterator[str]:
    for statement, names in cut.skipped[:1]:
        yield (
            f"The script's own run at {loader.place(statement.lineno)} was left out, so trials "
            f"start without any change that it makes to {listed(names)}."
        )


def _run(loader: Loader, target: object) -> str:
    return command_text(["oddsmith", "run", f"{loader.path}:{target}"])


def _some(commands: list[str]) -> str:
    return "; ".join(commands[:_MOST_COMMANDS]) + "; and so on" * (len(commands) > _MOST_COMMANDS)
