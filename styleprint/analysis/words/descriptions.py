"""Plain words for how some images differ from others, from their measured traits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from styleprint.analysis.words.traits import MEASURES, OF_A_FIGURE, TRAITS, ranked
from styleprint.base.arrays import Vectors

MOST_WORDS = 3
LEAST_SIZE = 0.25
SURE = 3.0  # standard errors; among so many traits, some differ by two through chance
MANY = 50
FIGURES = 0.7  # the share of a border that is plain, from which an image is a figure on a ground
UNNAMED = "unlike the others in a way that no plain measure shows"
UNSEEN = "unlike the others, in a way that is not known since the images cannot be read"


class Difference(NamedTuple):
    trait: str
    size: float  # from -1 to 1: the rank correlation, or for two groups how far apart their ranks are

    @property
    def opposite(self) -> Difference:
        return self._replace(size=-self.size)

    @property
    def word(self) -> str:
        return MEASURES[self.trait].more if self.size > 0 else MEASURES[self.trait].less


def changes_along(traits: Vectors, places: Vectors) -> list[Difference]:
    """The traits that rise or fall with `places`, the clearest first.

    Blur also flattens grain and detail. So a trait is named only for what those before it do not already say.
    """
    if len(traits) < 4 or places.min() == places.max():
        return []
    values, along = ranked(traits).astype(np.float64), ranked(places[:, None])[:, 0].astype(np.float64)
    if np.quantile(traits[:, TRAITS.index("plain background")], 0.15) < FIGURES:
        values[:, OF_A_FIGURE] = 0
    together = along @ values / len(values)
    # With two groups, a trait that parts them wholly still has a correlation below 1.
    ceiling = np.sort(along) @ ranked(np.arange(len(along), dtype=np.float32)[:, None])[:, 0] / len(along)
    # Among images that are much alike, ranks would make much of a difference that no one can see.
    amounts = np.abs(along @ traits) / len(traits) * (along[along > 0].mean() - along[along < 0].mean())
    steps, weights, of_less = np.array([trait[2:] for trait in MEASURES.values()]).T
    weights = weights * np.where(together < 0, of_less, 1) * np.minimum(1, amounts / steps)
    noise, left = values - np.outer(along, together), together.copy()
    # So few images can never be sure by their ranks. They differ in what puts them beyond all of many others.
    least = min(SURE / len(values) ** 0.5, 0.97 * ceiling if len(values) >= MANY else 1)
    found: list[Difference] = []
    while len(found) < MOST_WORDS:
        news = np.where(left * together > 0, np.minimum(np.abs(left), np.abs(together)), 0)
        news[news < least] = 0
        news *= weights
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
