import json
from html.parser import HTMLParser

import altair as alt
import pytest

from oddsmith import InputError
from oddsmith.report import theme
from oddsmith.report.blocks import Callout, Heading, ReportTable
from oddsmith.report.page import fragment_html, page_html
from oddsmith.report.theme import save_chart

AWKWARD = "</script><b>Tom & 'Jerry' \"x\"</b>"


def bars():
    data = alt.Data(values=[{"card": AWKWARD, "copies": 3}])
    return alt.Chart(data, title=AWKWARD).mark_bar().encode(x="copies:Q", y="card:N")


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def blocks():
    return [
        AWKWARD,
        Heading(AWKWARD),
        Callout(AWKWARD),
        ReportTable([AWKWARD], [[AWKWARD]]),
        bars(),
        bars(),
    ]


def test_a_page_keeps_text_as_text_and_needs_no_network():
    page = Parsed(page_html(AWKWARD, blocks()))
    assert page.texts.count(AWKWARD) == 7
    assert not [tag for tag, attrs in page.tags if tag == "b" or "src" in attrs or "href" in attrs]
    specs = [json.loads(attrs["data-spec"]) for _, attrs in page.tags if "data-spec" in attrs]
    assert [spec["title"] for spec in specs] == [AWKWARD] * 2
    assert sum("window.vegaEmbed=" in text for text in page.texts) == 1


def test_a_fragment_has_pictures_and_no_scripts():
    tags = [tag for tag, _ in Parsed(fragment_html(AWKWARD, blocks())).tags]
    assert tags.count("img") == 2
    assert not {"script", "b"} & set(tags)


def test_charts_save_by_the_ending_of_the_name(tmp_path):
    save_chart(bars(), tmp_path / "a.PNG")
    save_chart(bars(), tmp_path / "a.svg")
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "a.svg").read_text(encoding="utf-8").startswith("<svg")
    with pytest.raises(InputError, match=r"\.png or \.svg"):
        save_chart(bars(), tmp_path / "a.gif")


def test_a_control_character_in_a_chart_is_spelled_out():
    chart = alt.Chart(alt.Data(values=[{"name": "a\x01b"}])).mark_point().encode(x="name:N")
    assert "a\\x01b" in theme.to_svg(chart)
