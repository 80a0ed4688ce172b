"""The manual's pages, taken apart."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    file: str | None
    text: str


class Page:
    def __init__(self, path):
        self.path = path
        self._tokens = MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))
        self._inline = [each for token in self._tokens for each in token.children or ()]

    @property
    def blocks(self):
        return [self._block(each) for each in self._tokens if each.type in ("fence", "code_block")]

    @property
    def code_spans(self):
        return [each.content for each in self._inline if each.type == "code_inline"]

    @property
    def links(self):
        found = (each.attrs.get("href") or each.attrs.get("src") for each in self._inline)
        return [each for each in found if each and not re.match(r"[a-z]+:", each)]

    @property
    def anchors(self):
        """As GitHub makes them."""
        pairs = zip(self._tokens, self._tokens[1:])
        titles = [text.content for opening, text in pairs if opening.type == "heading_open"]
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles}

    def _block(self, token):
        language, _, file = token.info.partition(" ")
        if named := re.match(r"# (\w+\.(?:py|toml))\n", token.content):
            file = named[1]
        return Block(f"{self.path.name}:{token.map[0] + 1}", language, file or None, token.content)


def broken_links(page):
    broken = []
    for link in page.links:
        path, _, anchor = link.partition("#")
        target = page.path.parent / path if path else page.path
        if not target.exists() or (anchor and anchor not in Page(target).anchors):
            broken.append(link)
    return broken
