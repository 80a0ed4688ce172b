"""Python's semantics, a small case at a time, with CPython as the oracle."""

import importlib
from pathlib import Path

import pytest
from agreement import assert_engines_agree
from pacing import slow_among

from oddsmith.compiler.contract import Unsupported

MODULES = [path.stem for path in sorted((Path(__file__).parents[1] / "semantics").glob("cases_*"))]
CASES = {
    name: case
    for module in MODULES
    for name, case in vars(importlib.import_module(f"semantics.{module}")).items()
    if name.startswith(("case_", "raises_"))
}
REFUSED = {
    "case_a_setting_that_is_on": "eval",
    "case_own_exception_carries_a_value": "caught across a recursion",
}
PAST_64_BITS = {
    "case_integer_draws",
    "case_sum_passes_the_largest_word",
    "case_product_passes_the_largest_word",
    "case_smallest_word_negated",
    "case_left_shift_into_the_sign",
    "case_linear_congruence",
    "case_large_int_against_float",
    "case_true_division_of_large_ints",
}
SLOW = (
    "case_attrs_frozen_cards_compare_and_hash",
    "case_counter_subclass",
    "case_defaultdict_and_ordered_dict_subclasses",
    "case_list_subclass_is_copied_with_its_attributes",
    "case_local_dataclasses",
)
CLASS_DEFINED_AGAIN = {"case_classes_from_one_line_live_on", "case_a_method_lives_on_in_the_module"}


@pytest.mark.usefixtures("either_optimiser")
@pytest.mark.parametrize("name", slow_among([n for n in CASES if n not in REFUSED], *SLOW))
def test_engines_agree(name):
    found = assert_engines_agree(
        CASES[name], trials=60, may_defer=name in PAST_64_BITS | CLASS_DEFINED_AGAIN
    )
    if name.startswith("case_"):
        assert any(isinstance(each, list) for each in found), f"Every trial {found[0].what}"


@pytest.mark.parametrize("name", REFUSED)
def test_what_does_not_compile_is_named_with_its_line(name):
    with pytest.raises(Unsupported, match=REFUSED[name]) as refusal:
        assert_engines_agree(CASES[name])
    assert refusal.value.place.file == CASES[name].__code__.co_filename
    assert refusal.value.place.line > CASES[name].__code__.co_firstlineno
