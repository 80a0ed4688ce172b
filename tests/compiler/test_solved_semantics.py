"""The small cases again, solved, against CPython run once for each path."""

from collections import defaultdict
from types import SimpleNamespace

import pytest
from agreement import decoded
from pacing import slow_after
from programs.brute_force import Path
from semantics import (
    cases_attrs,
    cases_classes,
    cases_generators,
    cases_local_classes,
    cases_subclasses,
)
from solving import solved

from oddsmith.compiler.contract import Limits
from oddsmith.engines.cpython import trials

CASES = [
    cases_local_classes.case_local_dataclasses,
    cases_local_classes.case_local_enums_and_named_tuples,
    cases_local_classes.case_methods_read_and_change_the_functions_variables,
    cases_local_classes.case_a_recursion_leaves_the_callers_class_alone,
    cases_attrs.case_attrs_converters_validators_and_factories,
    cases_attrs.case_attrs_frozen_cards_compare_and_hash,
    cases_attrs.case_cached_property_is_set_and_deleted,
    cases_classes.case_deepcopy_of_siblings_with_different_attributes,
    cases_subclasses.case_counter_subclass,
    cases_subclasses.case_dict_subclass_with_missing,
    cases_subclasses.case_list_subclass_with_attributes,
    cases_generators.case_send_through_a_recursion,
    cases_generators.case_send_until_it_returns,
]


def chances_of(case, monkeypatch):
    """For each metric and position, each value's chance."""
    found, branches = defaultdict(lambda: defaultdict(float)), []
    with trials.PythonTrials(case, {}, {}, Limits()) as runner, monkeypatch.context() as patch:
        while not found or branches:
            path = Path(branches)
            path.state = 0
            patch.setattr(trials, "Stream", SimpleNamespace(of_trial=lambda *_, path=path: path))
            [records] = decoded(runner.run(0, 0, 1), runner.labels)
            for name, position, kind, value in records:
                if kind != "NONE":
                    shown = value if kind == "LABEL" else float(value)
                    found[name, position][shown] += float(path.probability)
            while branches and branches[-1][0] + 1 == branches[-1][1]:
                branches.pop()
            if branches:
                branches[-1][0] += 1
    return found


@pytest.mark.usefixtures("quick_builds")
@pytest.mark.parametrize("case", slow_after(1, CASES))
def test_solving_agrees_with_every_path(case, monkeypatch):
    metrics = solved(case).metrics
    for (name, position), chances in chances_of(case, monkeypatch).items():
        metric = metrics[name].series[position - 1] if position else metrics[name]
        shares = {value: chance / sum(chances.values()) for value, chance in chances.items()}
        assert dict(metric.distribution) == pytest.approx(shares, abs=1e-9), name
