"""Words the notes that say which part of a script became the model, and how to run the rest."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from oddsmith.commands import command_text
from oddsmith.engines.models.loading import Loader
from oddsmith.engines.scripts import candidates, settings
from oddsmith.engines.scripts.choice import WHOLE_RUN, Choice
from oddsmith.engines.scripts.effects import ScriptProgram
from oddsmith.engines.scripts.slicing import Slice
from oddsmith.notes import Note, listed, warning

_MOST_COMMANDS = 3


def taken(choice: Choice, carried: set[str], drifts: bool, loader: Loader) -> Iterator[Note]:
    """With `drifts`, what is carried is a running total, which nothing puts back."""
    if not choice.calls:
        yield Note(
            "trial_taken",
            f"The trial is one whole run of {loader.path.name}, measured by what it prints.",
        )
        return
    site = choice.calls[0]
    carries = f" It carries {listed(carried)} from pass to pass, so these are long-run rates."
    place = loader.place(site.line)
    fact = f"The trial is one pass of the loop at {place}.{carries * bool(carried)}"
    yield Note("trial_taken", fact, place=place)
    if carried and (size := candidates.size_of(site)) and (size < candidates.MANY or drifts):
        yield warning(
            "short_run",
            f"the script stops after {size:,.0f} passes, so its own figures may still "
            "depend on how it starts.",
            f"To repeat its whole run: {_run(loader, WHOLE_RUN)}",
        )


def changed_later(lines: Mapping[str, int], loader: Loader) -> Iterator[Note]:
    for name, line in lines.items():
        yield warning(
            "changed_later",
            f"{name} is measured as the loop collects it, and the script changes it at "
            f"{loader.place(line)}.",
            f"For the figures that it prints: {_run(loader, WHOLE_RUN)}",
            place=loader.place(line),
        )


def left_out(labels: Sequence[str], choice: Choice, loader: Loader) -> Iterator[Note]:
    if labels:
        yield Note(
            "figures_left_out",
            f"The script goes on to work out {listed(list(labels))}.",
            f"For that too: {_run(loader, choice.calls[0].line)}",
        )


def collected(choice: Choice, differing: Mapping[str, Any], loader: Loader) -> Iterator[Note]:
    place = loader.place(choice.calls[0].line)
    yield Note(
        "trial_taken",
        f"The trial is one call of {choice.function}(), which the loop at {place} repeats.",
        place=place,
    )
    if words := [
        f"{name}={getattr(value, '__name__', value)}" for name, value in differing.items()
    ]:
        yield warning(
            "other_arguments",
            "these figures are for the function's defaults, and the script passes other values.",
            f"For those, add {command_text(words)}",
        )


def other_runs(
    choice: Choice, parameters: Mapping[str, str], loader: Loader, program: ScriptProgram
) -> Iterator[Note]:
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
        yield Note(
            "other_settings",
            "The script runs this loop at several settings.",
            f"For the rest: {_some(commands)}",
        )
    if has_more:
        later = {line for each in choice.calls[1:] for line in each.path.lines[:1]}
        if runs := [_run(loader, each) for each in sorted(later - set(site.path.lines))]:
            yield Note(
                "other_runs",
                "These figures are for the script's first run.",
                f"For the others: {_some(runs)}",
            )
        if lines := [str(each.loop.lineno) for each in site.path.outer] or sorted(
            map(str, later & set(site.path.lines))
        ):
            yield Note(
                "other_settings",
                "These figures are for the first of several settings at which the script "
                "runs this loop.",
                f"See line {listed(lines)}.",
            )
    if choice.others:
        yield Note(
            "other_loops",
            f"For another of its loops: {_some([_run(loader, each) for each in choice.others])}",
        )


def overwritten(names: set[str]) -> Iterator[Note]:
    if names:
        yield Note(
            "state_overwritten",
            f"A pass changes {listed(names)}, but none was seen to affect the next, so "
            "each starts afresh.",
            "If one can, add --keep-state.",
        )


def skipped(cut: Slice, loader: Loader) -> Iterator[Note]:
    for statement, names in cut.skipped[:1]:
        yield Note(
            "run_skipped",
            f"The script's own run at {loader.place(statement.lineno)} was left out, so "
            f"trials start without any change that it makes to {listed(names)}.",
            place=loader.place(statement.lineno),
        )


def _run(loader: Loader, target: object) -> str:
    return command_text(["oddsmith", "run", f"{loader.path}:{target}"])


def _some(commands: list[str]) -> str:
    return "; ".join(commands[:_MOST_COMMANDS]) + "; and so on" * (len(commands) > _MOST_COMMANDS)
