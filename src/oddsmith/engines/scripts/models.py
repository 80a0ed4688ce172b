"""The way in to this package: loads the chosen part of a file as a `Model`.

That is a function as it stands, a function with the arguments that the script's loop passes it, or
a function derived from a loop or from the whole run.
"""

import ast
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

from oddsmith.engines.models.loading import Loader
from oddsmith.engines.models.model import Model
from oddsmith.engines.models.user_code import is_users, quoted
from oddsmith.engines.scripts import (
    candidates,
    constants,
    libraries,
    printing,
    setups,
    syntax,
    wording,
)
from oddsmith.engines.scripts.choice import WHOLE_RUN, Choice, ScriptAnalysis
from oddsmith.engines.scripts.deriving import DerivedModel
from oddsmith.engines.scripts.probing import probe
from oddsmith.engines.scripts.sites import FEW
from oddsmith.engines.scripts.trial import TrialBody
from oddsmith.errors import InputError, suggestion
from oddsmith.notes import Note, listed


def model_of(tree: ast.Module, target: str, loader: Loader) -> Model:
    """`target` is what follows the file's name and a colon."""
    script = ScriptAnalysis(tree, loader.path)
    given = [name for name in loader.given if "." not in name]
    choice = script.choose(target, given)
    if choice.trial is None:
        return _function_model(script, choice.function, loader)
    if choice.function and not _may_change_state(choice.trial):
        return _collected_model(script, choice, target, loader)
    model, overwritten = _derived_model(script, choice, choice.trial, target, loader)
    if model is None:
        loader.restart()
        return model_of(tree, WHOLE_RUN, loader)
    if choice.function and not model.keeps_state:
        loader.restart()
        collected = _collected_model(script, script.choose(target, given), target, loader)
        model = replace(collected, renewed=model.renewed)
    return replace(model, notes=(*model.notes, *wording.overwritten(overwritten)))


def _may_change_state(trial: TrialBody) -> bool:
    """Whether the trial's calls may change anything that outlives a pass."""
    program = trial.program
    called = program.of_callees(trial.body)
    has_objects = set(filter(program.is_variable, trial.exposed)) - constants.scalars(trial.setup)
    is_hidden = trial.effects.mutates_unknown and (
        has_objects - trial.pure_tallies or program.classes
    )
    return bool(is_hidden) or any(each.writes or each.mutates for each in called)


def _function_model(
    script: ScriptAnalysis,
    name: str,
    loader: Loader,
    before: Sequence[ast.stmt] = (),
    defaults: Mapping[str, ast.expr] | None = None,
) -> Model:
    """`before` is what the script runs on its way to a loop that calls the function."""
    setup = script.setup_of_function(name, loader.names_given, before)
    loader.run(setup.slice.loadable, setup.constants)
    function = loader.namespace.get(name)
    if not callable(function):
        own = [
            each
            for each, value in loader.namespace.items()
            if inspect.isfunction(value) and is_users(value.__code__.co_filename)
        ]
        raise InputError(f"{loader.path} has no function {name!r}. {suggestion(name, own)}")
    statements = loader.as_set(setup.slice.needed, setup.constants)
    statements = printing.with_defaults(statements, name, defaults) if defaults else statements
    text = partial(printing.file_text, script.tree, statements)
    notes = tuple(wording.skipped(setup.slice, loader))
    model = Model(function, name, target=name, notes=notes, text=text)
    return loader.with_constants(model, set(setup.names) - setup.unlisted if before else ())


def _collected_model(script: ScriptAnalysis, choice: Choice, target: str, loader: Loader) -> Model:
    """The function is the model, with the script's arguments.

    Its own defaults come before those, unless the `target` names the script's line.
    """
    site, name = choice.calls[0], choice.function
    call = choice.trial and candidates.collected_call(choice.trial, name)
    passed = (call and syntax.bind_call(script.program.functions[name], call)) or {}
    # What the script would have asked for, the function's own parameter takes.
    known = {
        n: v
        for n, v in passed.items()
        if constants.value_of(v, site.path.setup) is not constants.FROM_INPUT
    }
    loader.names_given |= syntax.names_read(known.values())
    required = syntax.required_by(script.program.functions[name])
    defaults = {n: v for n, v in known.items() if n in required or target.isdecimal()}
    model = _function_model(script, name, loader, site.path.setup, defaults)
    values = {each: eval(ast.unparse(value), loader.namespace) for each, value in known.items()}
    _set_defaults(inspect.unwrap(model.function), {each: values[each] for each in defaults})
    parameters = inspect.signature(model.function).parameters
    differing = {
        each: value
        for each, value in values.items()
        if each not in loader.given and repr(parameters[each].default) != repr(value)
    }
    aliases = {value.id: each for each, value in passed.items() if isinstance(value, ast.Name)}
    notes = [*wording.collected(choice, differing, loader), *model.notes]
    notes += wording.left_out(choice.left_out, choice, loader)
    notes += wording.other_runs(
        choice, {n: n for n in loader.constants} | aliases, loader, script.program
    )
    lines = probe(model.function, ()).lines
    return replace(model, target=target, notes=tuple(notes), lines_a_trial=lines)


def _set_defaults(function: Any, given: Mapping[str, Any]) -> None:
    parameters = inspect.signature(function).parameters.values()
    values = {each.name: each.default for each in parameters if each.default is not each.empty}
    values |= given
    positional = [each.name for each in parameters if each.kind < each.VAR_POSITIONAL]
    last = takewhile(values.__contains__, reversed(positional))
    function.__defaults__ = tuple(values[each] for each in last)[::-1]
    function.__kwdefaults__ = {name: values[name] for name in values.keys() - {*positional}}


def _derived_model(
    script: ScriptAnalysis, choice: Choice, trial: TrialBody, target: str, loader: Loader
) -> tuple[Model | None, set[str]]:
    """None if the loop turns out to be one game. Also gives `DerivedModel.overwritten`."""
    _refuse_questions(trial, loader)
    totals = trial.running_totals() if choice.calls else {}
    # State that only moves one way, such as a dwindling stock, has no steady state. The loop is
    # then one game, and the whole run is the trial.
    if any(totals.values()) and candidates.size_of(choice.calls[0]) and script.prints_figures():
        return None, set()
    setup = setups.of_trial(trial, script.finder.may_repeat, loader.names_given)
    derived = DerivedModel(trial, setup, loader)
    site = choice.calls[0] if choice.calls else None
    carried = derived.carried if site else set()
    if site and carried and (derived.probe.runs_out or (candidates.size_of(site) or FEW) < FEW):
        return None, set()
    if not derived.labels():
        raise InputError(
            f"{loader.path} collects nothing that can be measured in {listed(derived.dropped)}. "
            "Collect numbers, bools or strings."
        )
    labels = {trial.labels.get(name, name) for name in carried}
    notes = list(wording.taken(choice, labels, bool(totals), loader))
    changed = {trial.labels.get(name, name): line for name, line in trial.changed_later.items()}
    notes += wording.changed_later(changed, loader)
    if site:
        names = {each: each for each in loader.constants} | derived.parameters
        notes += wording.other_runs(choice, names, loader, script.program)
    if derived.dropped:
        fact = f"{listed(derived.dropped)} is left out, as it holds more than plain figures."
        notes.append(Note("tally_dropped", fact))
    renewed = derived.probe.changed | derived.shared | trial.pure_tallies
    drawn = [trial.program.effects([each]) for each in setup.slice.needed]
    if all(each.modified & (renewed | carried) for each in drawn if each.draws):
        loader.forget_draws()  # As of a deck that is shuffled again, or dealt from and refilled.
    loader.release(derived.parameters)
    model = Model(
        derived.function,
        derived.name,
        target=(target if target.isdecimal() else str(site.line)) if site else WHOLE_RUN,
        keeps_state=bool(carried),
        pooled=derived.families("pooled"),
        counts=derived.families("counts"),
        notes=(*notes, *wording.skipped(setup.slice, loader)),
        renewed=frozenset(renewed if site else renewed | loader.namespace.keys()),
        lines_a_trial=derived.probe.lines,
        text=lambda: printing.file_text(script.tree, derived.statements(), derived.name),
    )
    model = loader.with_constants(model, set(setup.names) - setup.unlisted)
    return model, derived.overwritten if site and not carried else set()


def _refuse_questions(trial: TrialBody, loader: Loader) -> None:
    for node in syntax.walk([*trial.body, *trial.program.reached(trial.body)]):
        if isinstance(node, ast.Call) and libraries.reads_input(trial.program.dotted(node)):
            raise InputError(
                "The trial asks the player for input, which nobody is there to give. Put a rule "
                "in its place, or oddsmith's choose(options) for a decision."
                + quoted(loader.place(node.lineno))
            )
