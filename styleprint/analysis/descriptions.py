"""Plain words for how some images differ from others, from their measured traits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from styleprint.analysis.traits import OF_A_FIGURE, TRAITS, WORDS, ranked
from styleprint.base.arrays import Vectors

MOST_WORDS = 3
LEAST_SIZE = 0.25
SURE = 3.0  # standard errors; among so many traits, some differ by two through chance
FIGURES = 0.7  # the share of a border that is plain, from which an image is a figure on a ground
# These follow from most other changes, so another trait that says nearly as much is named first.
FOLLOWING = dict.fromkeys(("flat areas", "amount of detail", "colour noise", "blockiness"), 0.6)
FOLLOWING |= dict.fromkeys(("saturation", "green tint", "plain background"), 0.8)
# Ranks part sketches from photos by these too, where there is no seam, frame or shading that anyone could see.
LEAST_VISIBLE = {"blockiness": 0.004, "frame": 1.5, "vignetting": 0.12, "side light": 0.08}
UNNAMED = "unlike the others in a way that no plain measure shows"
UNSEEN = "unlike the others, in a way that is not known since the images cannot be read"


class Difference(NamedTuple):
    trait: str
    size: float  # from -1 to 1: the rank correlation, or for two groups how far apart their ranks are

    @property
    def word(self) -> str:
        return WORDS[self.trait][self.size > 0]


def changes_along(traits: Vectors, places: Vectors) -> list[Difference]:
    """The traits that rise or fall with `places`, the clearest first.

    Blur also flattens grain and detail. So a trait is named only for what those before it do not already say.
    """
    if len(traits) < 4:
        return []
    values, along = ranked(traits).astype(np.float64), ranked(places[:, None])[:, 0].astype(np.float64)
    if np.quantile(traits[:, TRAITS.index("plain background")], 0.15) < FIGURES:
        values[:, OF_A_FIGURE] = 0
    if along.min() < 0 < along.max():
        gaps = np.abs(np.median(traits[along > 0], axis=0) - np.median(traits[along < 0], axis=0))
        values[:, gaps < [LEAST_VISIBLE.get(trait, 0) for trait in TRAITS]] = 0
    together = along @ values / len(values)
    # With two groups, a trait that parts them wholly still has a correlation below 1.
    ceiling = np.sort(along) @ ranked(np.arange(len(along), dtype=np.float32)[:, None])[:, 0] / len(along)
    noise, left = values - np.outer(along, together), together.copy()
    found: list[Difference] = []
    while len(found) < MOST_WORDS:
        news = np.where(left * together > 0, np.minimum(np.abs(left), np.abs(together)), 0)
        news[news < SURE / len(values) ** 0.5] = 0
        news *= [FOLLOWING.get(trait, 1) for trait in TRAITS]
        best = int(news.argmax())
        if news[best] <= LEAST_SIZE * ceiling:
            break
        found.append(Difference(TRAITS[best], float(np.clip(together[best] / ceiling, -1, 1))))
        slopes = noise[:, best] @ noise / (noise[:, best] @ noise[:, best] + 1e-9)
        noise, left = noise - np.outer(noise[:, best], slopes), left - left[best] * slopes
        left[best] = 0
    return found


def differences(inside: Vectors, outside: Vectors) -> list[Difference]:
    """How the images `inside` differ from those `outside`, from `measure_traits` of each."""
    is_inside = (np.arange(len(inside) + len(outside)) < len(inside)).astype(np.float32)
    return changes_along(np.concatenate([inside, outside]), is_inside)


def phrase(found: Sequence[Difference], measured: bool = True) -> str:
    """As in "softer, warmer and darker"."""
    *others, last = [difference.word for difference in found] or [UNNAMED if measured else UNSEEN]
    return f"{', '.join(others)} and {last}" if others else last
