"""The manual says what the product does. `reader.py` has the rules for its blocks."""

import ast
import re
import shlex

import pytest
from manual.pages import PAGES, ROOT, Page, broken_links
from manual.reader import Reader, run_command

EXAMPLES = sorted((ROOT / "src/oddsmith/examples").glob("*.py"))
TRAINING_PAGES = {"learned", "hands"}  # Their commands train a bot, which is slow.


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(it, id=it.stem, marks=[pytest.mark.slow] * (it.stem in TRAINING_PAGES))
        for it in PAGES
    ],
)
def test_a_page_does_what_it_shows(path, folder):
    Reader().read(Page(path))


def test_links_and_anchors_resolve():
    assert not {path.name: links for path in PAGES if (links := broken_links(Page(path)))}


def test_the_readme_lists_every_page():
    links = Page(PAGES[0]).links
    assert not [path.name for path in PAGES[1:] if f"docs/{path.name}" not in links]


def commands_of(example):
    docstring = ast.get_docstring(ast.parse(example.read_text(encoding="utf-8")))
    return re.findall(r"^ *(oddsmith .*)", docstring, re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize("example", list(filter(commands_of, EXAMPLES)), ids=lambda path: path.stem)
def test_an_examples_own_commands_run(example, folder):
    for line in (f"oddsmith new {example.stem}", *commands_of(example)):
        status, printed = run_command(shlex.split(line))
        assert status == 0, f"{line}\n{printed}"
