"""What the `playtest` command prints while it works."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import RenderableType

from oddsmith.analyses.playtest.sections import Section, seats_line, sections_after
from oddsmith.analyses.playtest.variants import Variant
from oddsmith.analyses.tune.text import setting_text
from oddsmith.report import live, terminal, wording
from oddsmith.report.blocks import Heading
from oddsmith.studies.playtest.data import PlaytestData, Stage


class StagePrinter:
    """One setting's sections are printed as they come. Otherwise a line tells of its seats."""

    def __init__(self, variants: Sequence[Variant], is_in_parts: bool) -> None:
        self._is_in_parts, self._compares = is_in_parts, len(variants) > 1
        self.printed: list[str] | None = None

    def show(self, variant: Variant, found: PlaytestData, stage: Stage | None) -> None:
        if self._is_in_parts:
            job, sections = variant.job, sections_after(stage, found)
            title = terminal.line(wording.call_text(job.model.name, job.params), "bold")
            parts = [*[title] * (self.printed is None), *sections_laid_out(sections)]
            if parts and live.part(parts):
                self.printed = [*(self.printed or ()), *(each.title for each in sections)]
        elif self._compares and stage in (None, Stage.SEATS):
            setting = setting_text(variant.params)
            live.so_far(lambda: f"with {setting}, {seats_line(found)}", is_milestone=True)


def sections_laid_out(sections: Iterable[Section]) -> Iterator[RenderableType]:
    for section in sections:
        yield from terminal.laid_out([Heading(section.title), *section.parts])
