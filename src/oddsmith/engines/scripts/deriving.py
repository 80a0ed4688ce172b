"""Code generation: runs a trial's set-up, and writes the trial as an ordinary model function.

The function empties each tally, runs one pass and returns the tallies. It is probed in CPython on
the way, to learn the types of its results and what state it carries.
"""

import ast
import builtins
import copy
import keyword
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from oddsmith.engines.cpython.flatten import NotAMetric, Recorder
from oddsmith.engines.metrics.logs import log_prefixes
from oddsmith.engines.models.loading import Loader
from oddsmith.engines.scripts import constants, counting, liveness, slicing, syntax
from oddsmith.engines.scripts.effects import ScriptProgram
from oddsmith.engines.scripts.metrics import MetricWriter, ScriptMetric
from oddsmith.engines.scripts.probing import StateProbe, probe
from oddsmith.engines.scripts.setups import SetupCode
from oddsmith.engines.scripts.sites import UNNAMED
from oddsmith.engines.scripts.trial import TrialBody

_LONGEST_LABEL = 48
_CONTAINERS = (list, dict, set, deque, np.ndarray)


class DerivedModel:
    """Runs the set-up in `loader`, and then defines the `function` there."""

    def __init__(self, trial: TrialBody, setup: SetupCode, loader: Loader) -> None:
        self._trial, self._setup, self._loader = trial, setup, loader
        self._at, namespace = trial.body[0], loader.namespace
        loader.run(setup.slice.loadable, setup.constants)
        self.name = self._name()
        self.parameters = self._parameters()
        # Read before `MetricWriter` rewrites the body.
        state = trial.exposed - trial.pure_tallies
        self._variables, mutated = trial.carried, trial.effects.mutates & state
        metrics = MetricWriter(trial, namespace)
        self._metrics, self.dropped = metrics.found, list[str]()
        self._preamble = syntax.statements("\n".join(dict.fromkeys(metrics.setup)), self._at)
        loader.run(self._preamble)
        self.probe = self._probed(state)
        if (fitting := self._fitted(self.probe.results)) != self._metrics:
            self._metrics = fitting
            self.probe = self._probed(state)
        # A container that the code can change, but that the probe never saw change, is assumed to
        # carry state: the change may just be rare.
        rare = {each for each in mutated if isinstance(namespace.get(each), _CONTAINERS)}
        iterators = {each for each in state if isinstance(namespace.get(each), Iterator)}
        probed = self.probe.carried - ({StateProbe.ITERATOR} if iterators else set())
        self.carried = self._variables | probed | iterators | rare - self.probe.changed
        self.function = self._defined(self._result())
        # The objects that only the probe has shown to carry nothing over.
        self.overwritten = self.probe.changed - self.shared - trial.pure_tallies

    def _name(self) -> str:
        stem, taken = self._loader.path.stem, {*self._trial.program.names, *dir(builtins)}
        is_free = stem.isidentifier() and not keyword.iskeyword(stem) and stem not in taken
        return stem if is_free else syntax.unused_name("trial", taken)

    def _parameters(self) -> dict[str, str]:
        """The constants that become arguments, as a map from variable to parameter name.

        Only those that nothing but the pass reads qualify, since an argument changes with no
        reload. A variable that inlining renamed gets its old name back where that is free.
        """
        program, needed = self._trial.program, self._setup.slice.needed
        elsewhere = program.effects(needed).reads | syntax.names_read(needed)
        own = [name for name in self._setup.names if name not in elsewhere]
        own = [each for each in own if constants.is_typable(self._loader.namespace.get(each, self))]
        taken = syntax.every_name(self._trial.body) | set(self._setup.names)
        old = {new: name for new, name in self._trial.path.old_names if name not in taken}
        return {each: old.get(each, each) for each in own}

    def _probed(self, state: set[str]) -> StateProbe:
        results = "".join(f"({each.result or None}), " for each in self._metrics)
        return probe(self._defined(f"({results})"), state)

    def _fitted(self, results: list[Any]) -> list[ScriptMetric]:
        """Adapts each metric's code to the values that the probe saw, and drops the unmeasurable
        ones.
        """
        fitted, odd = [], dict[int, Any]()
        for at, metric in enumerate(self._metrics):
            values = [each[at] for each in results if each[at] is not None]
            sample = next((each for each in values if not _is_measurable(each)), None)
            if metric.is_key and (sample is not None or tuple in map(type, values)):
                result = f"None if ({metric.result}) is None else str({metric.result})"
            elif sample is not None and metric.pooled == {""} and _is_table(sample):
                result = f"dict(enumerate(map(list, zip(*{metric.result}))))"
            else:
                result = metric.result if sample is None else ""
            odd |= {} if result else {at: sample}
            fitted.append(replace(metric, result=result))
        for at, sample in odd.items():
            metric, held = self._metrics[at], getattr(sample, "__dict__", {})
            fields = [f"{n!r}: ({metric.result}).{n}" for n in held if constants.is_scalar(held[n])]
            if fields and len(odd) == len(fitted):  # With nothing else, an object's attributes do.
                fitted[at].result = f"({metric.result}) and {{{', '.join(fields)}}}"
            else:
                self.dropped.append(metric.label.strip() or UNNAMED)
        return fitted

    def labels(self) -> dict[str, ScriptMetric]:
        shown = [each for each in self._metrics if each.result]
        found: dict[str, ScriptMetric] = {}
        for metric in shown:
            is_nameless = shown == [metric] and not metric.label[:1].strip()
            label = "" if is_nameless else metric.label.strip()[:_LONGEST_LABEL]
            found[syntax.unused_name(label or UNNAMED, found)] = metric
        return found

    def families(self, kind: str) -> frozenset[str]:
        """The metrics that are `pooled`, or that are `counts`."""
        pairs = self.labels().items()
        return frozenset(label + path for label, metric in pairs for path in getattr(metric, kind))

    def _result(self) -> str:
        match list(self.labels().items()):
            case [(label, metric)] if label == UNNAMED and not (metric.pooled or metric.counts):
                return metric.result
            case pairs:
                return "{" + ", ".join(f"{label!r}: ({m.result})" for label, m in pairs) + "}"

    def _emptying(self) -> list[ast.stmt]:
        return syntax.statements(
            "\n".join(s for each in self._metrics for s in each.before), self._at
        )

    def _defined(self, result: str) -> Callable[..., Any]:
        """Defines the model function in the loader's namespace, returning the code `result`."""
        trial, at = self._trial, self._at
        body = copy.deepcopy(trial.body)
        if counting.jumps(body):  # So that `continue` ends the pass.
            once = f"for {syntax.unused_name('_', trial.program.names)} in range(1): pass"
            body = [syntax.with_body(syntax.statements(once, at)[0], body)]
        body += syntax.statements(f"return {result}", trial.body[-1])
        program = ScriptProgram([*trial.setup, *self._preamble, *body], trial.program)
        exposed = liveness.exposed(body, program)
        body[:0] = [each for each in self._emptying() if syntax.bound_in([each]) <= exposed]
        # Variables that are carried over, or that a helper uses, must stay global.
        called = program.of_callees(body)
        shared = self._variables.union(*(each.reads | each.writes for each in called))
        self.shared = syntax.bound_in(body) & shared
        if self.shared:
            body[:0] = syntax.statements(f"global {', '.join(sorted(self.shared))}", at)
        syntax.rename(body, self.parameters)
        signature = ", ".join(f"{name}={variable}" for variable, name in self.parameters.items())
        [empty] = syntax.statements(f"def {self.name}({signature}): pass", at)
        self._definition = syntax.with_body(empty, body)
        self._loader.run([self._definition])
        function: Callable[..., Any] = self._loader.namespace[self.name]
        return function

    def statements(self) -> list[ast.stmt]:
        """The model as a file, with no statement that the function does not need."""
        definition, namespace = copy.deepcopy(self._definition), self._loader.namespace
        assert isinstance(definition, ast.FunctionDef)
        defaults = definition.args.defaults
        defaults[:] = [constants.literal(namespace[ast.unparse(e)], e) or e for e in defaults]
        before = self._loader.as_set(self._setup.slice.needed, self._setup.constants)
        before += self._preamble
        program = ScriptProgram([*before, definition], self._trial.program)
        call = syntax.statements(f"{self.name}()", definition)
        wanted = liveness.exposed(call, program) | syntax.names_read(defaults) | self.carried
        cut = slicing.slice_setup(before, program, wanted, call, lambda _: False)
        return [*cut.needed, definition]


def _is_measurable(value: Any) -> bool:
    """A script's list of records is more often its trials, or its cards, than a log."""
    recorder = Recorder()
    try:
        recorder.add_field("", value)
    except NotAMetric:
        return False
    return not log_prefixes(recorder.labels)


def _is_table(rows: Any) -> bool:
    return all(isinstance(each, tuple | list) and _is_measurable(list(each)) for each in rows)
