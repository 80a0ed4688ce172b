"""Loads the chosen part of a file as a model, and says what was taken."""

import ast
import inspect
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from oddsmith.compiler.contract import Place
from oddsmith.engines.commands import command_text
from oddsmith.engines.loading import Loader
from oddsmith.engines.model import Model
from oddsmith.engines.notes import listed
from oddsmith.engines.scripts import candidates, constants, deriving, libraries, settings, syntax
from oddsmith.engines.scripts.choice import WHOLE_RUN, Choice, Script
from oddsmith.engines.scripts.deriving import Derived
from oddsmith.engines.scripts.effects import Program
from oddsmith.engines.scripts.probing import probe
from oddsmith.engines.scripts.sites import FEW, Path
from oddsmith.engines.scripts.slicing import Slice
from oddsmith.engines.scripts.trial import Trial
from oddsmith.engines.user_code import is_users, quoted
from oddsmith.errors import InputError, suggestion

_MOST_COMMANDS = 3
_SHOWN_PASSES = 1000


def model_of(tree: ast.Module, target: str, loader: Loader) -> Model:
    script = Script(tree, loader.path)
    choice = script.choose(target, [name for name in loader.given if "." not in name])
    if choice.trial is None:
        assert choice.function
        return _function_model(script, choice.function, loader)
    effects = choice.trial.program.effects(choice.trial.body)
    if choice.function and not (
        effects.mutates_unknown or _changes_more_than_tallies(choice.trial)
    ):
        return _collected_model(script, choice, loader, frozenset())
    model = _derived_model(script, choice, loader)
    if model is None:
        loader.restart()
        return model_of(tree, WHOLE_RUN, loader)
    if choice.function and not model.keeps_state:
        loader.restart()
        choice = script.choose(model.target)
        return _collected_model(script, choice, loader, model.renewed)
    return model


def _changes_more_than_tallies(trial: Trial) -> bool:
    effects = trial.program.effects(trial.body)
    own = syntax.bound_in(trial.body) | {
        update.place
        for each in trial.tallies
        for update in each.updates
        if update.statement in syntax.flattened(trial.body)
    }
    own |= {each.place for each in trial.tallies if each.slot}
    objects = set(filter(trial.program.is_variable, effects.reads))
    is_hidden = any(
        trial.program.of_body(f).mutates_unknown for f in trial.program.reached(trial.body)
    )
    return bool((effects.writes | effects.mutates) - own or (is_hidden and objects))


def _function_model(
    script: Script, name: str, loader: Loader, setup: Sequence[ast.stmt] = ()
) -> Model:
    at_import = [each for each in script.tree.body if not syntax.is_main_guard(each)]
    at_import += [
        s
        for each in script.tree.body
        if isinstance(each, ast.If) and syntax.is_main_guard(each)
        for s in each.orelse
    ]
    plain = script.finder.extended(Path(), at_import).setup
    statements, cut = plain, script.slice_for(name, plain, loader.names_given)
    program = Program(plain, script.program)
    call = (
        syntax.statements(f"{name}()", script.tree.body[0])
        if name.isidentifier() and script.tree.body
        else []
    )
    unset = (
        program.effects(call).reads
        & (script.program.effects(script.statements).writes | syntax.bound_in(setup))
        - program.effects(cut.needed).writes
    )
    if (
        setup
        or unset - program.effects(call).writes
        or any(map(script.finder.may_repeat, cut.needed))
    ):
        # The script sets something up on its way to the loop, perhaps in `main()`.
        if within := setup or script.setup_within(name):
            later = [
                each
                for each in plain
                if isinstance(each, syntax.Definition) and each.name not in syntax.bound_in(within)
            ]
            statements = (*within, *later)
            cut = script.slice_for(name, statements, loader.names_given)
            program = Program(statements, script.program)
    found, unlisted = deriving.constants_in(cut.needed, program, call, script.finder.inputs.names)
    loader.run(cut.harmless, found)
    function = loader.namespace.get(name)
    if not callable(function):
        own = [
            n
            for n, value in loader.namespace.items()
            if inspect.isfunction(value) and is_users(value.__code__.co_filename)
        ]
        raise InputError(f"{loader.path} has no function {name!r}. {suggestion(name, own)}")
    shown = [loader.as_set(each, found.get(each, [])) for each in cut.needed]
    model = Model(
        function,
        name,
        target=name,
        notes=tuple(_skipped(cut, loader)),
        text=partial(_text, shown, script),
    )
    return loader.with_constants(
        model, loader.constants.keys() - (unlisted if setup else loader.constants.keys())
    )


def _collected_model(
    script: Script, choice: Choice, loader: Loader, renewed: frozenset[str]
) -> Model:
    """The function is the model. Where it has no default, it gets the script's argument."""
    assert choice.function
    assert choice.trial
    site, name = choice.calls[0], choice.function
    call = candidates.collected_call(choice.trial, name)
    assert call
    passed = syntax.bind_call(script.program.functions[name], call) or {}
    loader.names_given |= syntax.names_read(passed.values()) - _asked(
        site.path.setup, passed.values()
    )
    model = _function_model(script, name, loader, site.path.setup)
    parameters = inspect.signature(model.function).parameters
    values = {
        n: eval(ast.unparse(v), loader.namespace)
        for n, v in passed.items()
        if syntax.names_read([v]) <= loader.namespace.keys()
    }
    function = inspect.unwrap(model.function)
    for each in reversed(parameters.values()):
        if each.default is each.empty and each.kind is each.KEYWORD_ONLY and each.name in values:
            function.__kwdefaults__ = {
                **(function.__kwdefaults__ or {}),
                each.name: values[each.name],
            }
        elif each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD:
            if each.name not in values:
                break
            function.__defaults__ = (values[each.name], *(function.__defaults__ or ()))
    notes = [
        f"The trial is one call of {name}(), which the loop at {_place(loader, site.line)} repeats."
    ]
    differing = {
        n: v
        for n, v in values.items()
        if n not in loader.given
        and parameters[n].default is not parameters[n].empty
        and repr(parameters[n].default) != repr(v)
    }
    if differing:
        words = [f"{n}={getattr(v, '__name__', v)}" for n, v in differing.items()]
        notes.append(
            f"Warning: these figures are for the function's defaults, and the script passes other values. For those, add {command_text(words)}"
        )
    aliases = {v.id: n for n, v in passed.items() if isinstance(v, ast.Name)}
    notes += _other_runs(script, choice, loader, aliases, {})
    seen = probe(model.function, {}, ())
    return replace(
        model,
        target=str(site.line),
        notes=(*notes, *model.notes),
        renewed=renewed,
        lines_a_trial=seen.lines,
    )


def _asked(setup: Sequence[ast.stmt], values: Collection[ast.expr]) -> set[str]:
    names = [each for each in syntax.walk(values) if isinstance(each, ast.Name)]
    return {each.id for each in names if constants.value_of(each, setup) is constants.FROM_INPUT}


def _derived_model(script: Script, choice: Choice, loader: Loader) -> Model | None:
    """None if the loop turns out to be one game, which cannot go on for ever."""
    trial = choice.trial
    assert trial
    _refuse_questions(trial, loader)
    setup = deriving.plan_setup(trial, script.finder.may_repeat, loader.names_given)
    derived = Derived(trial, setup, loader)
    site = choice.calls[0] if choice.calls else None
    carried = derived.carried if site else set()
    size = site and candidates.size_of(site)
    if carried and (derived.probe.runs_out or (size or FEW) < FEW):
        return None
    if not derived.labels():
        raise InputError(
            f"{loader.path}: {listed(derived.dropped)} holds nothing that can be measured. "
            "Collect numbers, bools or strings."
        )
    notes = list(_opening(choice, carried, size, loader))
    notes += (
        _other_runs(script, choice, loader, {n: n for n in loader.constants}, derived.parameters)
        if site
        else []
    )
    if derived.dropped:
        notes.append(f"{listed(derived.dropped)} is left out, as it holds more than plain figures.")
    changed = frozenset(
        derived.probe.changed | derived.shared | {each.place for each in trial.tallies}
    )
    model = Model(
        derived.function,
        derived.name,
        target=str(site.line) if site else WHOLE_RUN,
        keeps_state=bool(carried),
        pooled=derived.families("pooled"),
        counts=derived.families("counts"),
        notes=(*notes, *_skipped(setup.slice, loader)),
        renewed=changed if site else changed | set(loader.namespace),
        lines_a_trial=derived.probe.lines,
        text=lambda: _text(derived.statements(), script, derived.name),
    )
    draws = [
        trial.program.effects([each])
        for each in setup.slice.needed
        if not isinstance(each, syntax.Definition)
    ]
    if all((each.writes | each.mutates) & (changed | carried) for each in draws if each.draws):
        loader.forget_draws()  # As of a deck that is shuffled again, or dealt from and refilled.
    for name in derived.parameters:
        loader.release(name)
    return loader.with_constants(model, loader.constants.keys() - setup.unlisted)


def _refuse_questions(trial: Trial, loader: Loader) -> None:
    for node in syntax.walk([*trial.body, *trial.program.reached(trial.body)]):
        if isinstance(node, ast.Call) and libraries.is_asking(trial.program.dotted(node)):
            raise InputError(
                "The trial asks the player for input, which nobody is there to give. Put a rule "
                "in its place, or oddsmith's choose(options) for a decision."
                + quoted(_place(loader, node.lineno))
            )


def _place(loader: Loader, line: int) -> Place:
    return Place(str(loader.path.resolve()), line)


def _opening(
    choice: Choice, carried: set[str], size: float | None, loader: Loader
) -> Iterator[str]:
    if not choice.calls:
        yield f"The trial is one whole run of {loader.path.name}, and the metrics are what it prints."
        return
    taken = f"The trial is one pass of the loop at {_place(loader, choice.calls[0].line)}."
    if not carried:
        yield taken
        return
    assert choice.trial
    names = {choice.trial.labels.get(name, name) for name in carried}
    yield f"{taken} It carries {listed(names)} from pass to pass, so the figures are rates a pass in the long run."
    if size and size < candidates.MANY:
        yield (
            f"Warning: the script stops after {size:,.0f} passes, so its own figures may still depend on how it "
            f"starts. To repeat its whole run: {command_text(['oddsmith', 'run', f'{loader.path}:{WHOLE_RUN}'])}"
        )


def _other_runs(
    script: Script,
    choice: Choice,
    loader: Loader,
    names: dict[str, str],
    parameters: Collection[str],
) -> Iterator[str]:
    """`names` gives the parameter that each of the script's variables stands for."""
    model = f"{loader.path}:{choice.calls[0].line}" if choice.others else str(loader.path)
    found, has_more = settings.other_settings(choice.calls, names, loader.namespace, script.program)
    commands = []
    for words in found:
        pairs = [word.partition("=") for word in words]
        if not any(names[name] in loader.given for name, _, _ in pairs):
            is_sweep = any("," in text or ".." in text for _, _, text in pairs)
            words = [f"{names[name]}={text}" for name, _, text in pairs]
            commands.append(
                command_text(["oddsmith", "sweep" if is_sweep else "run", model, *words])
            )
    if commands:
        yield (
            f"This is the script's first setting. For the rest: {'; '.join(commands[:_MOST_COMMANDS])}"
            + " and so on" * (len(commands) > _MOST_COMMANDS)
        )
    if has_more:
        lines = sorted(
            {each.path.lines[0] for each in choice.calls[1:] if each.path.lines}
            | {loop.lineno for loop, _ in choice.calls[0].path.outer}
        )
        yield f"The script also runs this loop at other settings (line {listed(list(map(str, lines)))}). These figures are for its first."
    if choice.others:
        commands = [
            command_text(["oddsmith", "run", f"{loader.path}:{line}"]) for line in choice.others
        ]
        yield f"For another of its loops: {'; '.join(commands[:_MOST_COMMANDS])}"


def _skipped(cut: Slice, loader: Loader) -> Iterator[str]:
    for statement, names in cut.skipped[:1]:
        yield (
            f"The script's own run at {_place(loader, statement.lineno)} was left out, so "
            f"trials start without any change that it makes to {listed(names)}."
        )


def _text(statements: Sequence[ast.stmt], script: Script, repeated: str = "") -> str:
    """As a file. A derived function is called in a loop, which tells whether its state carries."""
    parts: list[Any] = [
        f'"""{doc}"""\n'
        for doc in [ast.get_docstring(script.tree)]
        if doc and '"""' not in doc and "\\" not in doc
    ]
    previous: ast.stmt | None = None
    for each in statements:
        is_definition = isinstance(each, syntax.Definition) or isinstance(
            previous, syntax.Definition
        )
        follows_imports = isinstance(previous, syntax.Import) and not isinstance(
            each, syntax.Import
        )
        parts.append(
            "\n" * (previous is not None and (2 if is_definition else follows_imports))
            + ast.unparse(each)
        )
        previous = each
    if repeated:
        parts.append(
            f'\n\nif __name__ == "__main__":\n    for _ in range({_SHOWN_PASSES}):\n        print({repeated}())'
        )
    return "\n".join(parts) + "\n"
