"""Playtests each setting in turn."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from oddsmith.analyses.playtest.variants import Variant
from oddsmith.analyses.tune.text import setting_text
from oddsmith.errors import InputError, ModelError, OddsmithError
from oddsmith.progress import Interrupted, Progress, translated
from oddsmith.studies.playtest.budget import BudgetedRunner, RunnerOptions
from oddsmith.studies.playtest.data import PlaytestData, Stage
from oddsmith.studies.playtest.study import PlaytestStudy


class TestedSetting(NamedTuple):
    variant: Variant
    runner: BudgetedRunner
    found: PlaytestData


class SettingsStudy:
    """Keeps each setting's compiled game, for the rounds of a time budget."""

    def __init__(self, variants: Sequence[Variant], setup: RunnerOptions) -> None:
        self._variants, self._setup = variants, setup
        self._runners: list[BudgetedRunner] = []

    def run(
        self, effort: float | None, on_stage: Callable[[Variant, PlaytestData, Stage | None], None]
    ) -> list[TestedSetting]:
        """After Ctrl-C, raises `Interrupted` with the settings so far, the last one in part."""
        done: list[TestedSetting] = []
        played = 0

        def in_all(now: Progress) -> Progress:
            return now._replace(done=played + now.done)

        try:
            for at, variant in enumerate(self._variants):
                each = replace(variant, plan=replace(variant.plan, effort=effort))
                with _named(each), translated(in_all):
                    if at == len(self._runners):
                        self._runners.append(BudgetedRunner(each.job, self._setup))
                    runner = self._runners[at]
                    study = PlaytestStudy(runner, each.plan)
                    try:
                        done.append(TestedSetting(each, runner, study.run(partial(on_stage, each))))
                    except Interrupted as stop:
                        done.append(TestedSetting(each, runner, stop.partial))
                        raise
                played += runner.game_runner.played
        except KeyboardInterrupt:
            raise (Interrupted(lambda: done) if done else KeyboardInterrupt) from None
        return done


@contextmanager
def _named(variant: Variant) -> Iterator[None]:
    try:
        yield
    except OddsmithError as error:
        if not variant.params:
            raise
        kind = InputError if isinstance(error, InputError) else ModelError
        raise kind(f"With {setting_text(variant.params)}: {error}") from None
