"""The check of the manual can fail, and lets nothing go unrun."""

import pytest
from manual.pages import Page, broken_links
from manual.reader import Reader, shows

TRANSCRIPT = "$ oddsmith dice 'd6 >= 4'\n…\nd6 >= 4 is true {}% of the time.\n"


def page(folder, text):
    (folder / "page.md").write_text(text, encoding="utf-8")
    return Page(folder / "page.md")


def fenced(language, text):
    return f"```{language}\n{text.rstrip()}\n```\n"


def test_a_true_page_passes(folder):
    blocks = [
        fenced("console", TRANSCRIPT.format(50)),
        fenced("python", "# sides.py\nSIDES = 6"),
        fenced("pycon", ">>> from sides import SIDES\n>>> SIDES\n6"),
        fenced("sh", "oddsmith studio --no-browser  # Not run.\nmake test"),
        "`oddsmith economy pull --yes`, `--trials N`",
    ]
    Reader().read(page(folder, "\n".join(blocks)))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (fenced("console", TRANSCRIPT.format(51)), "The page shows"),
        (fenced("console", "$ oddsmith dice d6"), "The page shows"),
        (fenced("console", "oddsmith dice d6"), "starts with"),
        (fenced("sh", "oddsmith dice d0"), "gave status 2"),
        (fenced("sh", "oddsmith dice d6>=4"), "needs quotes"),
        (fenced("sh", "python game.py"), "neither run nor"),
        (fenced("sh", "oddsmith studio --colour"), "unknown flag"),
        (fenced("sh", "make coffee"), "no target"),
        (fenced("python", "assert 1 > 2, 'it ran'"), "it ran"),
        (fenced("python", "# game.py\nx = 1"), "nothing runs game.py"),
        (fenced("pycon", ">>> 1 + 1\n3"), "Expected"),
        (fenced("text", "oddsmith run MODEL [--games N]"), "unknown flag --games"),
        (fenced("text", "$ oddsmith dice d6"), "would not be run"),
        (fenced("", "oddsmith dice d6"), "would not be run"),
        (fenced("toml", "x = 1"), "would not be run"),
        ("    oddsmith dice d6\n", "would not be run"),
        ("`oddsmith roll d6`", "there is no"),
        ("| `--colour` |\n|---|\n", "unknown flag"),
    ],
)
def test_a_false_page_fails(folder, text, complaint):
    with pytest.raises(AssertionError, match=complaint):
        Reader().read(page(folder, text))


def test_only_timings_and_what_is_left_out_may_differ():
    assert shows("9 states, 0.24 s\n…\nwin 5", "9 states,  12.5 s\nlost 1\nwin\n5")
    assert not shows("9 states, 0.24 s", "8 states, 0.24 s")
    assert not shows("…\nwin 5\n…", "lost 1\nwin 55\nlost 2")
    assert not shows("…\n5 wins", "lost 1\n55 wins")
    assert not shows("win 5", "win 5\nNote: more")


def test_a_broken_link_is_found(folder):
    text = "# The `Top`, again\n[a](#the-top-again) [b](page.md#end) ![c](gone.png) [d](page.md)"
    assert broken_links(page(folder, text)) == ["page.md#end", "gone.png"]
