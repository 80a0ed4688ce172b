import random
import re
from xml.etree import ElementTree

import pytest
from rich.console import Console

from oddsmith import InputError, simulate
from oddsmith.engines.metrics.results import Metric, Series
from oddsmith.report import wording
from oddsmith.report.metrics.histogram import histogram
from oddsmith.report.metrics.sections import metric_blocks
from oddsmith.report.page import fragment_html
from oddsmith.report.terminal import as_text, metrics_table

LABEL = "[bold]<script>x</script>\x1b"


def every_shape():
    rounds = random.randint(1, 30)
    return {
        "win": rounds > 10,
        "gold": random.gauss(12_345, 100),
        "loot": random.choice([LABEL, "rope"]),
        "late": rounds if rounds > 20 else None,
        "never": None,
        "hp": [30 - turn + random.random() for turn in range(rounds)],
        "a.b[0]": [random.choice("xy")],
    }


@pytest.fixture(scope="module")
def result():
    return simulate(every_shape, trials=2000, engine="python")


@pytest.mark.parametrize(
    ("mean", "ci95", "as_percent", "shown"),
    [
        (13.252330, (13.2403, 13.2643), False, ("13.252", "13.240 to 13.264")),
        (0.9529, (0.95248, 0.95331), True, ("95.290%", "95.248 to 95.331%")),
        (0.0, (0.0, 3.84e-6), True, ("0%", "0 to 0.00038%")),
        (12345.6, (12000.2, 12691.0), False, ("12,346", "12,000 to 12,691")),
        (0.952906101161, None, True, ("95.2906101161%", "")),
    ],
)
def test_digits_follow_the_margin(mean, ci95, as_percent, shown):
    assert wording.estimate(mean, ci95, as_percent) == shown


def test_a_share_is_never_rounded_to_certainty():
    assert [wording.share(p) for p in (0.99999, 1.0, 1e-6)] == ["99.999%", "100%", "0.0001%"]


@pytest.mark.parametrize("width", [60, 80, 140])
def test_no_figure_is_cut_in_a_terminal(result, width):
    console = Console(width=width, color_system=None)
    with console.capture() as screen:
        console.print(metrics_table(result.metrics, width))
    for name in ("win", "gold", "late"):
        assert all(figure in screen.get() for figure in wording.mean_estimate(result[name]))
    assert "…" not in screen.get()


def test_a_models_text_stays_text(result):
    assert "[bold]<script>x</script>" in repr(result)
    assert "\x1b" not in repr(result)
    assert "<script>" not in result._repr_html_()


def test_the_charts_have_titles_and_labelled_axes(result, tmp_path):
    result.save_chart(tmp_path / "all.svg")
    texts = {"".join(each.itertext()) for each in ElementTree.parse(tmp_path / "all.svg").iter()}
    assert {"gold", "Chance", "hp by index", "Index", "a.b[0] by index", "rope"} <= texts
    with pytest.raises(InputError, match="Did you mean 'gold'"):
        result.chart("gld")


def test_the_report_shows_estimates_converging(result, tmp_path):
    result.save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.findall(r"(\w+): the estimate as trials grow", page) == ["win", "gold", "late"]


def test_flat_data_has_flat_bars():
    lattice = Metric("number", 502.5, 288.7, [(5 * n, 1 / 200) for n in range(1, 201)])
    assert histogram(lattice, 64).chances == pytest.approx([0.02] * 50)


def test_a_thin_tail_is_left_out_and_counted():
    values = [*((n, 0.9995 / 20) for n in range(20)), (10**6, 0.0005)]
    shown = histogram(Metric("number", 509.5, 2e4, values), 64)
    assert (shown.high, shown.left_out) == (19, 0.0005)


def test_exact_metrics_show_no_interval():
    coin = Metric("probability", 0.25, 0.433, [(False, 0.75), (True, 0.25)])
    die = Metric("number", 2.0, 0.816, [(face, 1 / 3) for face in (1, 2, 3)])
    metrics = {"coin": coin, "die": die, "dice": Series([die, die])}
    assert "ci95" not in coin.to_json()
    assert "interval" not in as_text(metrics_table(metrics, 80))
    assert fragment_html("Exact", metric_blocks(metrics, {})).count("<img") == 3
