"""The result of a sweep: its points, their figures and their ranking."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from oddsmith.notes import Note, warning
from oddsmith.studies.figures import Figure, Figures, Gap
from oddsmith.studies.goals import GoalSpec, Ranking
from oddsmith.studies.grid import ParameterGrid
from oddsmith.studies.settings import Point

_MOST_NOTES = 12


def notes_of(points: Sequence[Point], called: str = "points") -> list[Note]:
    """A note that holds at only some points says so."""
    counts = Counter(note for point in points for note in dict.fromkeys(point.notes))
    measured = sum(not point.error for point in points)
    return [
        note if count >= measured else note.qualified(f"{count:,} of {len(points):,} {called}")
        for note, count in counts.most_common(_MOST_NOTES)
    ]


class SweepData:
    def __init__(
        self, grid: ParameterGrid, points: list[Point], wishes: Sequence[GoalSpec]
    ) -> None:
        self.grid, self.points = grid, points
        self.figures = Figures(points)
        self.ranking = Ranking(wishes, self.figures, grid) if wishes else None
        self.is_sampled = any(point.trials for point in points)

    @cached_property
    def shown(self) -> list[Figure]:
        """The goals' figures, and then the rest."""
        goals = [goal.figure.name for goal in self.ranking.goals] if self.ranking else []
        names = dict.fromkeys([*goals, *self.figures.usual])
        figures = map(self.figures.named, names)
        return [each for each in figures if each.label not in self.grid.axes and any(each.readings)]

    def steps(self, figure: Figure) -> list[tuple[int, int, Gap]]:
        """The gap between each two neighbouring points that have the figure."""
        gaps = ((*pair, figure.gap(*pair)) for pair in self.grid.neighbours())
        return [(first, second, gap) for first, second, gap in gaps if gap]

    def notes(self) -> list[Note]:
        notes, measured = notes_of(self.points), sum(not point.error for point in self.points)
        if self.ranking:
            notes += [
                warning(
                    "goal_is_noise",
                    f"{goal.figure.label} differs between the points by no more than noise, "
                    "so its scores mean nothing.",
                    "Run more trials, or drop that goal.",
                )
                if self.is_sampled and len({each.value for each in goal.scores if each}) > 1
                else Note(
                    "goal_is_flat",
                    f"{goal.figure.label} is the same at every point, so each scores 1 for it.",
                )
                for goal in self.ranking.goals
                if goal.is_noise
            ]
            notes += [
                Note(
                    "goal_name",
                    f"The goal {name} is what the model returns.",
                    f"For the parameter, use params.{name}.",
                )
                for goal in self.ranking.goals
                if (name := goal.figure.name) in self.grid.axes and goal.figure.label != name
            ]
            if unscored := measured - len(self.ranking.points):
                notes.append(
                    Note(
                        "unscored",
                        f"{unscored:,} of the points lack a goal's metric, so have no score.",
                    )
                )
        return notes
