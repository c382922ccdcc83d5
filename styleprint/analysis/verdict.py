"""Whether to trust style vectors, judged without labels: from the vectors, the images and their content alone."""

from typing import Literal, NamedTuple

import numpy as np

from styleprint.analysis.words.traits import TRAITS, ranked
from styleprint.base.arrays import Indices, Vectors, unit
from styleprint.base.neighbours import NEIGHBOURS, nearest_others

Level = Literal["good", "care", "bad", "none"]

FEWEST = 50
FEWEST_DIMENSIONS = 1.5
NAMED = 3  # the traits that the look is judged by, and described with
CLEAR_LOOK, SOME_LOOK = 0.3, 0.15
LITTLE_SUBJECT, MOSTLY_SUBJECT = 0.6, 0.8
HEADLINES: dict[Level, str] = {"good": "good", "care": "use it with care", "bad": "do not trust it", "none": "none"}
MARKS: dict[Level, str] = {"good": "pass", "care": "care", "bad": "FAIL", "none": "    "}


class Check(NamedTuple):
    """Its level and its words both come from its value."""

    name: str
    value: float
    level: Level
    finding: str
    advice: str  # if it is the worst


class Verdict(NamedTuple):
    level: Level
    checks: list[Check]
    advice: str

    @property
    def headline(self) -> str:
        return HEADLINES[self.level]

    def as_text(self) -> str:
        lines = (
            f"  {MARKS[check.level]}  {check.name:<12} {check.value:5.2f}  {check.finding}" for check in self.checks
        )
        return "\n".join([f"Verdict: {self.headline}.", *lines, f"  {self.advice}"])


def variety_check(styles: Vectors, neighbours: Indices) -> Check:
    """Of the steps between neighbours: the whole cloud of two strong looks also lies along one line."""
    steps = styles.astype(np.float64) - styles[neighbours[:, -1]]
    product = steps.T @ steps
    value = float(np.trace(product) ** 2 / np.square(product).sum()) if product.any() else 0.0
    if value >= FEWEST_DIMENSIONS:
        return Check("variety", value, "good", f"Near images differ in about {value:.0f} ways.", "")
    advice = "Train again, for longer or on images like these."
    return Check("variety", value, "bad", "The vectors have collapsed: they hardly tell images apart.", advice)


def look_check(traits: Vectors, neighbours: Indices) -> Check:
    """How much of each trait's variance an image's neighbours predict."""
    shares = (traits.var(axis=0) - np.square(traits - traits[neighbours].mean(axis=1)).mean(axis=0)).clip(0, 1)
    best = np.argsort(-shares)[:NAMED]
    value = float(shares[best].mean())
    named = ", ".join(f"{TRAITS[trait]} ({shares[trait]:.0%})" for trait in best if shares[trait] >= SOME_LOOK)
    advice = "Search by a few images that you know, to see whether it finds the look that you mean."
    if value >= CLEAR_LOOK:
        return Check("look", value, "good", f"Neighbours share their {named}.", "")
    if value >= SOME_LOOK:
        return Check("look", value, "care", f"Neighbours share only a little of their {named}.", advice)
    advice = "Train on these images, with styleprint --images."
    return Check("look", value, "bad", "Neighbours share next to nothing of any look that was measured.", advice)


def subject_check(contents: Vectors, traits: Vectors, neighbours: Indices) -> Check:
    """How alike in subject neighbours are, from 0 for any two images to 1 for the nearest in content.

    Content vectors hold style too: sketches are near each other whatever they show. So what the traits predict of
    them is taken out first.
    """
    centred = contents - contents.mean(axis=0)
    subjects = unit(centred - traits @ np.linalg.lstsq(traits, centred, rcond=1e-4)[0])

    def likeness(rows: Indices) -> float:
        return float(np.einsum("nd,nd->n", subjects, subjects[rows].mean(axis=1)).mean())

    nearest = likeness(nearest_others(contents, neighbours.shape[1]))
    value = float(np.clip(likeness(neighbours) / max(nearest, 1e-6), 0, 1))
    figure = f"neighbours are {value:.0%} as alike in subject as the nearest in content."
    advice = "Search with --other-content, and check each group against what its images show."
    if value <= LITTLE_SUBJECT:
        amount = "Little" if value <= LITTLE_SUBJECT / 2 else "Some"
        return Check("subject left", value, "good", f"{amount} of the subject is left: {figure}", "")
    if value <= MOSTLY_SUBJECT:
        return Check("subject left", value, "care", f"Much of the subject is left: {figure}", advice)
    advice = "Train on a collection in which each subject occurs in several looks."
    return Check("subject left", value, "bad", f"It follows the subject: {figure}", advice)


def judge(styles: Vectors, traits: Vectors, contents: Vectors | None) -> Verdict:
    """From a random sample: the vectors, `measure_traits` of the images and, if there are any, content vectors."""
    if len(styles) < FEWEST:
        return Verdict("none", [], f"A verdict needs {FEWEST} readable images, and there are {len(styles)}.")
    neighbours, traits = nearest_others(styles, min(NEIGHBOURS, len(styles) // 10)), ranked(traits)
    checks = [variety_check(styles, neighbours)]
    if checks[0].level == "good":  # or the neighbours are arbitrary
        checks += [
            look_check(traits, neighbours),
            *([] if contents is None else [subject_check(contents, traits, neighbours)]),
        ]
    for level in ("bad", "care"):
        if worst := next((check for check in checks if check.level == level), None):
            return Verdict(worst.level, checks, worst.advice)
    if contents is None:
        advice = "This model has no content vectors to measure the subject by. Train one with styleprint --images."
        return Verdict("care", checks, advice)
    return Verdict(
        "good", checks, "Search, group and audit by it. If these are not the looks you mean, try another recipe."
    )
