"""Formula columns, against Python's arithmetic and a spreadsheet's."""

import math

import pytest

from economy.libreoffice import edit, shown_rows
from oddsmith import InputError, price, pull_economy

ITEMS = "name,red,green,def,Attack Power\nRuby,3,1,2,7.5\nJade,0,4,9,12\n"
FORMULAS = {
    "red + green + def": lambda r, g, d, a, t: r + g + d,
    "-red ^ 2 + 2 ** green ^ 0.5": lambda r, g, d, a, t: -(r**2) + 2 ** (g**0.5),
    "[Attack Power] / (def - 1) - tax * attack_power": lambda r, g, d, a, t: a / (d - 1) - t * a,
    "max(red, green, 3.5) * sqrt(def) + ln(green)": lambda r, g, d, a, t: (
        max(r, g, 3.5) * math.sqrt(d) + math.log(g)
    ),
    "round(-attack_power) + ceil(def / 2) + floor(-tax)": lambda r, g, d, a, t: (
        math.floor(0.5 - a) + math.ceil(d / 2) + math.floor(-t)
    ),
}
RULES = "".join(f'derive.f{at}.formula = "{text}"\n' for at, text in enumerate(FORMULAS))


def assert_right(rows, red=3, tax=0.25):
    for row, inputs in zip(rows, [(red, 1, 2, 7.5), (0, 4, 9, 12)], strict=True):
        found = [row[f"f{at}"] for at in range(len(FORMULAS))]
        assert found == pytest.approx([each(*inputs, tax) for each in FORMULAS.values()])


def test_a_formula_is_arithmetic_on_columns_and_variables(economy):
    more = 'derive.cost = { formula = "f0 * 7", round = 10 }'
    prices = price(economy(ITEMS, RULES + more, "tax = 0.25"))
    assert_right(prices.tables["items"])
    assert [each["cost"] for each in prices.tables["items"]] == [40, 90]
    assert "It is f0 * 7." in repr(prices)


@pytest.mark.slow
def test_it_is_live_in_the_workbook(economy, libreoffice, tmp_path):
    path, book = economy(ITEMS, RULES, "tax = 0.25"), tmp_path / "book.xlsx"
    price(path).save_workbook(book)
    price(path).save_report(tmp_path / "report.html")
    edit(book, {"tax": 1.5}, {("items", "Ruby", "red"): 8})
    assert_right(shown_rows(libreoffice.convert([book])[0], "items"), 8, 1.5)
    pull_economy(path, book).apply()
    assert_right(price(path).tables["items"], 8, 1.5)


@pytest.mark.parametrize(
    ("formula", "told"),
    [
        ("__import__('os').getcwd()", "has no place in a formula"),
        ("open(red)", "no function 'open'"),
        ("red if green else 1", "cannot read"),
        ("red // 2", "cannot read"),
        ("2 (red)", r"put \* between"),
        ("min(red)", "two or more"),
        ("red + gren", "no column 'gren'"),
        ("green / red", "for Jade.*division by 0"),
        ("min(1, green / red)", "for Jade"),
        ("9 ^ 9 ^ 9 ^ 9", "too large"),
        ("total + 1", "cycle"),
        ("-" * 900 + "1", "steps deep|cannot read"),
        ("1+" * 600 + "1", "up to 1,000"),
    ],
    ids=lambda each: each[:20],
)
def test_a_bad_formula_is_refused_with_its_place(economy, formula, told):
    with pytest.raises(InputError, match=f"derive.total.*(?:{told})"):
        price(economy(ITEMS, f'derive.total.formula = "{formula}"'))
