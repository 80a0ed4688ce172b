"""Loads what a trial needs, and writes the trial as an ordinary model function."""

import ast
import copy
import keyword
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from oddsmith.engines.cpython.flatten import NotAMetric, Recorder
from oddsmith.engines.loading import Loader
from oddsmith.engines.scripts import constants, counting, liveness, slicing, syntax
from oddsmith.engines.scripts.effects import Program
from oddsmith.engines.scripts.metrics import Metric, Metrics
from oddsmith.engines.scripts.probing import Probe, probe
from oddsmith.engines.scripts.setups import Setup
from oddsmith.engines.scripts.sites import UNNAMED
from oddsmith.engines.scripts.trial import Trial

_LONGEST_LABEL = 48


class Derived:
    """Runs the set-up in `loader`, and then defines the `function` there."""

    def __init__(self, trial: Trial, setup: Setup, loader: Loader) -> None:
        self._trial, self._setup, self._loader = trial, setup, loader
        program, self._at = trial.program, trial.body[0]
        stem = loader.path.stem
        wanted = stem if stem.isidentifier() and not keyword.iskeyword(stem) else "trial"
        taken = {*syntax.every_name([*trial.setup, *trial.body]), *dir(__import__("builtins"))}
        self.name = syntax.unused_name("trial" if wanted in taken else wanted, taken)
        # What only the pass itself reads can be an argument, which needs no new load to change.
        running = [each for each in setup.slice.needed if not isinstance(each, syntax.Import)]
        elsewhere = program.effects(running).reads.union(
            *(program.of_body(f).reads for f in program.reached(trial.body))
        )
        elsewhere |= syntax.names_read(running)
        own = [name for name in setup.names if name not in elsewhere]
        loader.run(setup.slice.harmless, setup.constants)
        self.parameters = [name for name in own if constants.is_typable(loader.namespace[name])]
        exposed = liveness.exposed(trial.body, program)
        self.carried = trial.carried
        mutated = (program.effects(trial.body).mutates & exposed) - {
            each.place for each in trial.tallies if not each.is_read
        }
        metrics = Metrics(trial, loader.namespace)
        self.metrics, self.dropped = metrics.found, list[str]()
        self._preamble = syntax.statements("\n".join(dict.fromkeys(metrics.setup)), self._at)
        loader.run(self._preamble)
        self.probe = self._probed(exposed)
        if self._fit_to(self.probe.results):
            self.probe = self._probed(exposed)
        # A change that the code can make and the probe never saw is rare, and may well last.
        containers = {
            n
            for n in mutated
            if isinstance(loader.namespace.get(n), list | dict | set | deque | np.ndarray)
        }
        self.carried |= self.probe.carried | (containers - self.probe.changed)
        self.function = self._define(is_final=True)

    def _probed(self, exposed: set[str]) -> Probe:
        pure = {each.place for each in self._trial.tallies if not each.is_read}
        return probe(self._define(is_final=False), {}, exposed - pure)

    def _fit_to(self, results: list[Any]) -> bool:
        """Adapts the metrics to the values that they were seen to have. Says whether any changed."""
        before, spare = copy.deepcopy(self.metrics), []
        for at, metric in enumerate(list(self.metrics)):
            values = [each[at] for each in results if each[at] is not None]
            sample = next((each for each in values if not _is_measurable(each)), None)
            if metric.is_key and (
                sample is not None or any(isinstance(each, tuple) for each in values)
            ):
                metric.result = f"None if ({metric.result}) is None else str({metric.result})"
            elif sample is not None and metric.pooled == {""} and _is_measurable(_columns(sample)):
                metric.result = f"dict(enumerate(map(list, zip(*{metric.result}))))"
            elif sample is not None:
                self.metrics.remove(metric)
                spare.append((metric, sample))
        for metric, sample in spare:
            fields = [
                n
                for n, value in getattr(sample, "__dict__", {}).items()
                if constants.is_scalar(value)
            ]
            if fields and not any(each not in [m for m, _ in spare] for each in self.metrics):
                entries = ", ".join(f"{name!r}: {metric.result}.{name}" for name in fields)
                self.metrics.append(
                    Metric(metric.label, f"{metric.result} and {{{entries}}}", metric.before)
                )
            else:
                self.dropped.append(metric.label.strip() or UNNAMED)
                self.metrics.append(Metric("", "", metric.before))
        return self.metrics != before

    def labels(self) -> list[tuple[str, Metric]]:
        """A label that starts with a space is the code of a figure that the script does not name."""
        shown = [each for each in self.metrics if each.result]
        nameless = [each for each in shown if not each.label[:1].strip()]
        found: dict[str, Metric] = {}
        for metric in shown:
            label = UNNAMED if metric in nameless and len(nameless) == 1 else metric.label.strip()
            found[syntax.unused_name(label[:_LONGEST_LABEL] or UNNAMED, found)] = metric
        return list(found.items())

    def families(self, kind: str) -> frozenset[str]:
        return frozenset(
            label + path for label, metric in self.labels() for path in getattr(metric, kind)
        )

    def _define(self, is_final: bool) -> Callable[..., Any]:
        trial, at = self._trial, self._at
        labels = self.labels()
        if not is_final:
            result = "(" + "".join(f"({each.result or None}), " for each in self.metrics) + ")"
        elif [label for label, _ in labels] == [UNNAMED] and not (
            labels[0][1].pooled or labels[0][1].counts
        ):
            result = labels[0][1].result
        else:
            result = (
                "{" + ", ".join(f"{label!r}: ({metric.result})" for label, metric in labels) + "}"
            )
        body = copy.deepcopy(trial.body)
        if counting.jumps(body):  # So that `continue` ends the pass.
            [once] = syntax.statements("for _ in range(1): pass", at)
            once.body, body = body, [once]  # type: ignore[attr-defined]
        body += syntax.statements(f"return {result}", trial.body[-1])
        program = Program([*trial.setup, *self._preamble, *body], trial.program)
        shared = set().union(
            *(program.of_body(f).reads | program.of_body(f).writes for f in program.reached(body))
        )
        exposed = liveness.exposed(body, program)
        first = [s for each in self.metrics for s in syntax.statements("\n".join(each.before), at)]
        body[:0] = [
            each
            for each in first
            if not syntax.bound_in([each]) or syntax.bound_in([each]) & exposed
        ]
        local = syntax.bound_in(
            each for each in body if isinstance(each, syntax.Definition | syntax.Import)
        )
        if names := sorted(
            syntax.bound_in(body)
            & (shared | trial.carried | {t.place for t in trial.tallies if t.is_read}) - local
        ):
            body[:0] = syntax.statements(f"global {', '.join(names)}", at)
        signature = ", ".join(f"{name}={name}" for name in self.parameters)
        [self.definition] = syntax.statements(f"def {self.name}({signature}): pass", at)
        self.definition.body = body  # type: ignore[attr-defined]
        self.shared = set(names)
        self._loader.run([self.definition])
        function: Callable[..., Any] = self._loader.namespace[self.name]
        return function

    def statements(self) -> list[ast.stmt]:
        """The model as a file, with no statement that the function does not need."""
        definition, namespace = copy.deepcopy(self.definition), self._loader.namespace
        assert isinstance(definition, ast.FunctionDef)
        defaults = definition.args.defaults
        defaults[:] = [
            constants.literal(namespace[ast.unparse(each)], each) or each for each in defaults
        ]
        before = self._loader.as_set(self._setup.slice.needed, self._setup.constants)
        before += self._preamble
        program = Program([*before, definition], self._trial.program)
        call = syntax.statements(f"{self.name}()", definition)
        wanted = (
            liveness.exposed(call, program) | syntax.names_read([definition.args]) | self.carried
        )
        return [
            *slicing.slice_setup(before, program, wanted, call, lambda _: False).needed,
            definition,
        ]


def _is_measurable(value: Any) -> bool:
    try:
        Recorder().add_field("", value)
    except NotAMetric:
        return False
    return True


def _columns(rows: Any) -> Any:
    is_table = all(isinstance(each, tuple | list) for each in rows)
    return dict(enumerate(map(list, zip(*rows)))) if is_table else rows
