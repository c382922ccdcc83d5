"""Whether to trust a model's style vectors, judged without labels and against raw pixels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from styleprint.analysis.edits import edited
from styleprint.analysis.pixels import pixel_vectors
from styleprint.base.arrays import Indices, Vectors, sample_rows, unit
from styleprint.base.neighbours import nearest_of_other_groups, nearest_others
from styleprint.images.reader import Pixels
from styleprint.runtime.model import Model

CONTENT_SHARE = 0.05  # of the images: an image's content neighbourhood
EDITED_PIXELS = 2**21  # 128 images at 128 px
FEWEST = 50
FEWEST_DIMENSIONS = 1.5
SEEING = 0.75  # of the pixels' recognition
CLEAN = 0.5  # of the pixels' overlap


class Check(NamedTuple):
    name: str
    meaning: str
    model: float
    pixels: float
    chance: float | None
    passed: bool


class Verdict(NamedTuple):
    headline: str
    checks: list[Check]
    score: float | None = None  # recognition less overlap, for comparing models on the same images

    def as_text(self) -> str:
        lines = [f"Verdict: {self.headline}"]
        for name, _, model, pixels, chance, passed in self.checks:
            beside = f"pixels {pixels:.2f}" + ("" if chance is None else f", chance {chance:.2f}")
            lines.append(f"  {'pass' if passed else 'FAIL'}  {name:<20} {model:5.2f}  ({beside})")
        if self.score is not None:
            lines.append(
                f"        {'label-free score':<20} {self.score:5.2f}  (recognition less overlap, to compare models)"
            )
        return "\n".join(lines)


def content_overlap(vectors: Vectors, content_neighbours: Indices) -> float:
    """The share of an image's nearest by `vectors` that lie in its content neighbourhood."""
    found = nearest_others(vectors, min(10, content_neighbours.shape[1]))
    return float((found[:, :, None] == content_neighbours[:, None]).any(axis=2).mean())


def edit_recognition(embed: Callable[[Pixels], Vectors], images: Pixels, changed: Pixels) -> float:
    """An edit moves a vector: the share of the most parallel moves, of other images, that came from the same edit."""
    moves = unit(np.concatenate([embed(versions) for versions in changed]) - np.tile(embed(images), (len(changed), 1)))
    edit, source = np.divmod(np.arange(len(moves)), len(images))
    found = nearest_of_other_groups(moves, source, np.arange(len(moves)))
    return float((edit[found] == edit[:, None]).mean())


def dimensions_in_use(vectors: Vectors) -> float:
    """The participation ratio of the variances along the principal axes; 0 if nothing varies."""
    centred = vectors.astype(np.float64) - vectors.mean(axis=0, dtype=np.float64)
    product = centred.T @ centred if len(centred) > centred.shape[1] else centred @ centred.T
    return float(np.trace(product) ** 2 / np.square(product).sum()) if centred.std() > 1e-6 else 0.0


def overlap_check(styles: Vectors, pixels: Vectors, contents: Vectors) -> Check:
    neighbours = nearest_others(contents, round(CONTENT_SHARE * len(contents)))
    ours, theirs = content_overlap(styles, neighbours), content_overlap(pixels, neighbours)
    meaning = "Style neighbours that are also among the nearest 5% in content. Lower is better."
    return Check("content overlap", meaning, ours, theirs, CONTENT_SHARE, ours < theirs)


def recognition_check(model: Model, images: Pixels) -> Check:
    images = images[sample_rows(len(images), min(max(EDITED_PIXELS // model.spec.size**2, 100), 500))]
    changed = edited(images)
    ours, theirs = (edit_recognition(embed, images, changed) for embed in (model.styles, pixel_vectors))
    meaning = "How well one edit, such as a slant or a tint, is recognised across different images. Higher is better."
    return Check("edit recognition", meaning, ours, theirs, 1 / len(changed), ours > SEEING * theirs)


def collapse_check(styles: Vectors, pixels: Vectors) -> Check:
    ours = dimensions_in_use(styles)
    meaning = "How many directions the vectors really vary in. Below 1.5, they have collapsed."
    return Check("dimensions in use", meaning, ours, dimensions_in_use(pixels), None, ours >= FEWEST_DIMENSIONS)


def judge(model: Model, images: Pixels, styles: Vectors, contents: Vectors | None) -> Verdict:
    """From a random sample of images, their style vectors and, if the model has them, their unit content vectors."""
    if len(images) < FEWEST:
        return Verdict(f"none. It needs {FEWEST} readable images, and there are {len(images)}.", [])
    pixels = pixel_vectors(images)
    recognition, collapse = recognition_check(model, images), collapse_check(styles, pixels)
    overlap = None if contents is None else overlap_check(styles, pixels, contents)
    if not collapse.passed:
        headline = "do not trust it. The vectors have collapsed; train for longer, or on images like these."
    elif not recognition.passed:
        headline = "do not trust it. It barely recognises one change of style across different images."
    elif overlap is None:
        headline = "it sees style. Whether it is free of content cannot be checked without a content encoder."
    elif not overlap.passed:
        headline = "do not trust it. Its style neighbours follow content as much as raw pixels do."
    elif overlap.model > CLEAN * overlap.pixels:
        headline = "use it with care. It sees style, but many style neighbours also share their content."
    else:
        headline = "good. It sees style, and follows content much less than raw pixels do."
    score = recognition.model - overlap.model if overlap else None
    return Verdict(headline, [check for check in (overlap, recognition, collapse) if check], score)
