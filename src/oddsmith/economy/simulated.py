"""Computes a simulated column: a model's metric for each item, or each item's worth in a game."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith import progress
from oddsmith.economy.results import SimulatedColumn
from oddsmith.economy.spec import Simulated
from oddsmith.engines.identity import of_files
from oddsmith.engines.load import load_model
from oddsmith.engines.metrics.results import Metric, Metrics
from oddsmith.engines.models.model import Model
from oddsmith.engines.models.parameters import Typed
from oddsmith.errors import InputError, OddsmithError, suggestion
from oddsmith.notes import Note
from oddsmith.tables.cells import as_text, fold
from oddsmith.tables.table import listed

if TYPE_CHECKING:
    from oddsmith.economy.pricing import TablePricer

MOST_RUNS = 5000
_MOST_WATCHED = 50  # Columns whose change makes a workbook call a worth stale.

# From a model, its parameters and a number of trials, to its metrics and the run's notes.
RunModel = Callable[[str, dict[str, Any], int], tuple[Metrics, list[Note]]]


@dataclass(frozen=True)
class SimulatedValue:
    metric: str
    mean: float
    margin: float  # Half of the 95% interval.
    is_partial: bool  # The metric does not apply to every trial.
    notes: list[Note]


# From a model, its parameters and the options of `balance`, to each item's worth by its name.
WeighItems = Callable[[str, dict[str, Any], dict[str, Any]], dict[str, SimulatedValue]]


@dataclass
class SimulationCache:
    """Results kept between pricings with one seed, so that an edit reruns only the items it
    affects.
    """

    known: dict[str, SimulatedValue] = field(default_factory=dict)
    files: set[Path] = field(default_factory=set)  # All that the models depend on.
    opened: set[Path] = field(default_factory=set)  # Those that they read from disk on loading.


_cache: ContextVar[SimulationCache | None] = ContextVar("memory", default=None)


@contextmanager
def caching(cache: SimulationCache) -> Iterator[None]:
    """Makes every simulated column inside the block use `cache`."""
    token = _cache.set(cache)
    try:
        yield
    finally:
        _cache.reset(token)


def _loaded(place: str, source: str) -> tuple[Model, SimulationCache]:
    try:
        model = load_model(source)
    except OddsmithError as error:
        raise type(error)(f"{place}: {error}") from error
    cache = _cache.get() or SimulationCache()
    cache.files.update(path.resolve() for path in model.files if path.is_file())
    cache.opened.update(path.resolve() for path in model.files_read)
    return model, cache


def _fixed(rule: Simulated) -> dict[str, Any]:
    return {key: Typed(it) if isinstance(it, str) else it for key, it in rule.params.items()}


def _key(stem: str, item: object) -> str:
    return hashlib.sha256(f"{stem}{item!r}".encode()).hexdigest()


def worth_column(
    pricer: "TablePricer", name: str, rule: Simulated, weigh: WeighItems
) -> SimulatedColumn:
    """The table's rows are matched to the game's items by name."""
    assert rule.balance
    place, source = pricer.place(name), str(pricer.path.parent / rule.model)
    model, cache = _loaded(place, source)
    stem, labels = repr((of_files(model), rule)), pricer.table.labels
    keys = [_key(stem, fold(label)) for label in labels]
    if not all(key in cache.known for key in keys):
        try:
            worths = weigh(source, _fixed(rule), rule.balance.model_dump(exclude_none=True))
        except OddsmithError as error:
            raise type(error)(f"{place}: {error}") from error
        cache.known |= {_key(stem, fold(item)): worth for item, worth in worths.items()}
    if missing := [label for label, key in zip(labels, keys) if key not in cache.known]:
        raise InputError(
            f"{place}: {model.name}() never offered or dealt {listed(missing, 6)}, so they have no "
            "worth. Check that the names are the game's, or leave those items out with where."
        )
    results = [cache.known[key] for key in keys]
    pricer.notes += [f"{pricer.table.name}.{name}: {note}" for note in results[0].notes]
    stats = [pricer.table.names[header] for header in pricer.source.table.headers]
    return _column_of(name, rule, model, results, stats[:_MOST_WATCHED])


def simulated_column(
    pricer: "TablePricer", name: str, rule: Simulated, run: RunModel
) -> SimulatedColumn:
    place, source = pricer.place(name), str(pricer.path.parent / rule.model)
    model, cache = _loaded(place, source)
    parameters = inspect.signature(model.function).parameters
    given = {
        each.name: found
        for each in parameters.values()
        if each.name not in rule.params and (found := _column_for(pricer, each, name))
    }
    if not given:
        raise InputError(
            f"{place}: no column is named like a parameter of {model.name}(), so every item would "
            f"get the same result. Its parameters are: {listed(parameters, 12) or 'none'}. "
            "Rename a column or a parameter."
        )
    items = list(zip(*(texts for _, texts in given.values())))
    if len(set(items)) > MOST_RUNS:
        raise InputError(
            f"{place}: {len(set(items)):,} different items are past the limit of {MOST_RUNS:,} "
            "for a simulated column. Choose fewer with where, or split the table."
        )
    fixed, count = _fixed(rule), len(set(items))
    stem = repr((of_files(model), rule, list(given)))
    # Items with equal parameters share one run.
    measured: dict[tuple[str, ...], SimulatedValue] = {}

    def so_far(_: object) -> progress.Progress:
        return progress.Progress(len(measured), count, "items simulated")

    for label, item in zip(pricer.table.labels, items):
        if item in measured:
            continue
        key = _key(stem, item)
        if key not in cache.known:
            progress.report(*so_far(None))
            params = dict(zip(given, map(Typed, item))) | fixed
            try:
                with progress.translated(so_far):
                    cache.known[key] = _measure(*run(source, params, rule.trials), rule.metric)
            except OddsmithError as error:
                raise type(error)(f"{place}, for {label}: {error}") from error
        measured[item] = cache.known[key]
        pricer.notes += [f"{pricer.table.name}.{name}: {note}" for note in measured[item].notes]
    results = [measured[item] for item in items]
    metric_name = results[-1].metric
    if (partial := np.array([each.is_partial for each in results])).any():
        pricer.notes.append(
            f"{pricer.table.name}.{name}: trials in which {metric_name} does not apply were left "
            f"out, for {pricer.table.items(partial)}."
        )
    return _column_of(name, rule, model, results, [column for column, _ in given.values()])


def _column_of(
    name: str, rule: Simulated, model: Model, results: list[SimulatedValue], parameters: list[str]
) -> SimulatedColumn:
    return SimulatedColumn(
        name,
        np.array([each.mean for each in results], dtype=float),
        rule,
        results[-1].metric,
        margins=np.array([each.margin for each in results]),
        parameters=parameters,
        files=[model.file, *model.tables.files] if model.file else [],
    )


def _measure(metrics: Metrics, notes: list[Note], wanted: str | None) -> SimulatedValue:
    name, metric = _chosen(metrics, wanted)
    assert metric.mean is not None
    return SimulatedValue(
        name,
        float(metric.mean),
        margin=float(np.ptp(metric.ci95)) / 2 if metric.ci95 else 0.0,
        is_partial=metric.applies < 1,
        notes=[note for note in notes if name in note.metrics or not note.metrics],
    )


def _column_for(
    pricer: "TablePricer", parameter: inspect.Parameter, own_name: str
) -> tuple[str, list[str]] | None:
    """The column of a parameter's name, and its cells as they would be typed for `run`."""
    header = pricer.source.table.find(parameter.name)
    if not header and not pricer.is_derived(parameter.name):
        return None
    wants_text = parameter.annotation in (str, "str") or isinstance(parameter.default, str)
    if header and not pricer.is_derived(header) and (wants_text or pricer.source.is_words(header)):
        return pricer.table.names[header], pricer.source.table.texts(header)
    column = pricer.column(parameter.name, pricer.place(own_name))
    return column.name, list(map(as_text, column.values.tolist()))


def _chosen(metrics: Metrics, name: str | None) -> tuple[str, Metric]:
    """The named metric, or the model's only one. It must have a mean."""
    if name is None and len(metrics) != 1:
        raise InputError(
            f'say which metric to use, as in metric = "win". {suggestion("", metrics)}'
        )
    name = name or next(iter(metrics))
    if name not in metrics:
        raise InputError(f"the model has no metric {name!r}. {suggestion(name, metrics)}")
    metric = metrics[name]
    if not isinstance(metric, Metric) or metric.mean is None:
        raise InputError(
            f"{name} has no mean: it is a list or a word, or never applies. "
            "Have the model return a number, or True and False."
        )
    return name, metric
