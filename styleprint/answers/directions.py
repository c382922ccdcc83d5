"""What the main directions of a collection's style vectors mean, in real images and plain measures."""

from typing import NamedTuple

from styleprint.analysis.directions import explain_directions
from styleprint.analysis.words.descriptions import Difference, phrase
from styleprint.answers.sample import Current, Draft
from styleprint.base.arrays import Vectors, sample_rows

SAMPLE = 10_000
MEASURED = 400
COUNT, STEPS = 4, 8


class Direction(NamedTuple):
    axis: Vectors  # of unit length
    share: float  # of the vectors' variance
    paths: list[str]  # from its low end to its high end
    places: list[float]  # of those, in deviations
    changes: list[Difference]  # toward its high end
    measured: bool  # or the images are out of reach

    @property
    def description(self) -> str:
        """Of its high end."""
        return phrase(self.changes)

    @property
    def opposite(self) -> str:
        return phrase([change.opposite for change in self.changes])

    @property
    def span(self) -> str:
        if not self.measured:
            return "what changes along it is not known, since the images cannot be read"
        return f"from {self.opposite} to {self.description}" if self.changes else "no plain measure changes along it"


def draft_directions(current: Current, count: int = COUNT, steps: int = STEPS) -> Draft[list[Direction]]:
    rows = current.sample(SAMPLE)
    chosen = sample_rows(len(rows.paths), MEASURED)
    to_measure = [rows.paths[row] for row in chosen]

    def answer() -> list[Direction]:
        measured, known = chosen[[path in current.measured for path in to_measure]], bool(current.measured)
        return [
            Direction(
                one.axis, one.share, [rows.paths[row] for row in one.rows], one.places.tolist(), one.changes, known
            )
            for one in explain_directions(rows.styles, measured, current.traits_so_far(to_measure), count, steps)
        ]

    return Draft(to_measure, answer)


def find_directions(current: Current, count: int = COUNT, steps: int = STEPS) -> list[Direction]:
    return current.finish(draft_directions(current, count, steps))
