"""What to call each group: the kind of picture that it holds, and how it differs from the others of that kind."""

from collections.abc import Sequence

import numpy as np

from styleprint.analysis.descriptions import FIGURES, UNNAMED, differences, phrase
from styleprint.analysis.traits import TRAITS
from styleprint.base.arrays import Vectors

# A trait -> its limit, and the words for an image below it and above it.
KINDS = {
    "saturation": (0.1, "black and white", "in colour"),
    "plain background": (FIGURES, "filling the frame", "on a plain background"),
}
MOST = 0.7  # of a group's images
CLEAR = 0.4  # the size of a difference that may name a group


def kinds_of(traits: Sequence[Vectors]) -> list[list[str]]:
    """What holds for most of each group, where the opposite holds for most of another."""
    kinds: list[list[str]] = [[] for _ in traits]
    for trait, (limit, *words) in KINDS.items():
        above = np.array([(own[:, TRAITS.index(trait)] > limit).mean() if len(own) else 0.5 for own in traits])
        sides = np.column_stack([1 - above, above]) >= MOST
        if sides.any(axis=0).all():
            for group, side in np.argwhere(sides):
                kinds[group].append(words[side])
    return kinds


def beside_others(traits: Sequence[Vectors], group: int, nearest_first: Sequence[int]) -> str:
    """A group that lies between others has nothing of its own, but it differs from each of them."""
    found = ((differences(traits[group], traits[other]), other) for other in nearest_first[:2])
    return ", ".join(f"{apart[0].word} than group {other + 1}" for apart, other in found if apart)


def name_groups(traits: Sequence[Vectors], centres: Vectors) -> list[str]:
    """From `measure_traits` of some images of each."""
    if len(traits) == 1:
        return ["all of the images"]
    kinds, names = kinds_of(traits), []
    for group, kind in enumerate(kinds):
        others = [other for other in np.linalg.norm(centres - centres[group], axis=1).argsort() if other != group]
        peers = [other for other in others if not kind or kinds[other] == kind]
        found = differences(traits[group], np.concatenate([traits[other] for other in peers or others]))
        clear = [one for one in found if abs(one.size) >= CLEAR and not (kind and one.trait in KINDS)]
        if kind:  # which says much already
            clear = clear[: 2 if peers else 1]
        words = phrase(clear) if clear else beside_others(traits, group, peers)
        names.append("; ".join(filter(None, [", ".join(kind), words])) or UNNAMED)
    return names
