"""The compiler's test: native code and CPython must give the same records, trial for trial."""

from oddsmith.compiler.contract import KIND_BITS, NAME_SHIFT, Cause, FigureKind, Limits
from oddsmith.engines.cpython.trials import PythonTrials
from oddsmith.engines.load import load_model
from oddsmith.engines.models.parameters import bind_arguments
from oddsmith.engines.sample.threads import run_on_deep_stack


def decoded(records, labels):
    """For each finished trial, its (name, position, kind, figure) in order."""
    rows = []
    for key, figure in zip(records.keys.tolist(), records.figures.tolist()):
        kind = FigureKind(key % (1 << KIND_BITS))
        # As text, so that NaN equals itself.
        shown = labels[int(figure)] if kind is FigureKind.LABEL else repr(figure)
        position = key % (1 << NAME_SHIFT) >> KIND_BITS
        rows.append((labels[key >> NAME_SHIFT], position, kind.name, shown if kind else None))
    ends = records.ends.tolist()
    return [rows[start:end] for start, end in zip([0, *ends], ends)]


def outcomes(runner, labels_of, seed, trials):
    """For each trial, its decoded records, or the `Stop` at which it was given up."""
    found = []
    while len(found) < trials:
        records = runner.run(seed, len(found), trials)
        found += decoded(records, labels_of.labels)
        if records.stop:
            found.append(records.stop)
    return found


def python_outcomes(function, arguments=None, trials=200, seed=1, defines=None):
    arguments = bind_arguments(load_model(function), arguments or {})
    with PythonTrials(function, arguments, defines or {}, Limits()) as runner:
        return outcomes(runner, runner, seed, trials)


def assert_engines_agree(
    function, arguments=None, trials=200, seed=1, may_defer=False, defines=None
):
    """`may_defer` lets native code hand a trial to CPython, as for an integer past 64 bits."""
    from oddsmith.compiler.native import compile_sampler

    arguments = bind_arguments(load_model(function), arguments or {})
    program = compile_sampler(function, arguments, defines or {}, Limits())
    natives = run_on_deep_stack(lambda: outcomes(program.runner(arguments), program, seed, trials))
    pythons = python_outcomes(function, arguments, trials, seed, defines)
    for trial, (native, python) in enumerate(zip(natives, pythons, strict=True)):
        story = f"trial {trial} of seed {seed}:\n  native:  {native}\n  CPython: {python}"
        if isinstance(native, list):
            assert native == python, f"The engines differ in {story}"
        elif native.cause is Cause.BEYOND:
            assert may_defer, f"Native code deferred to CPython in {story}"
        else:
            assert not isinstance(python, list), f"Only native code stopped in {story}"
    return pythons
