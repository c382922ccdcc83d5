"""What to call each group: the kind of picture that it holds, and how it differs from the others of that kind."""

from collections.abc import Sequence

import numpy as np

from styleprint.analysis.words.descriptions import FIGURES, UNNAMED, Difference, differences, phrase
from styleprint.analysis.words.traits import MEASURES, TRAITS
from styleprint.base.arrays import Vectors

# A trait -> its limit, and the words for an image below it and above it.
KINDS = {
    "saturation": (0.1, "black and white", "in colour"),
    "plain background": (FIGURES, "filling the frame", "on a plain background"),
}
MOST = 0.7  # of a group's images
CLEAR = 0.4  # the size of a difference that may name a group outright
SLANT = TRAITS.index("slant")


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


def in_words(found: Sequence[Difference], own: Vectors) -> str:
    """Beside italics, upright letters measure as leaning to the left, which no one would say of them."""
    words = phrase(found)
    for one in found:
        if one.trait == "slant" and abs(np.median(own[:, SLANT])) < MEASURES["slant"].step:
            words = words.replace(one.word, "more upright")
    return words


def midway(own: Vectors, others: Sequence[Vectors]) -> str:
    """A group that lies between others differs from them in both directions, which cancel."""
    found = [one for other in others for one in differences(own, other)]
    both = [one for one in found if any(two.trait == one.trait and two.size * one.size < 0 for two in found)]
    return f"average in {max(both, key=lambda one: abs(one.size)).trait}" if both else ""


def name_of(group: int, traits: Sequence[Vectors], kinds: list[list[str]]) -> str:
    own, kind, others = traits[group], kinds[group], [other for other in range(len(traits)) if other != group]
    peers = [traits[other] for other in others if not kind or kinds[other] == kind]
    found = differences(own, np.concatenate(peers or [traits[other] for other in others]))
    found = [one for one in found if not (kind and one.trait in KINDS)]
    if clear := [one for one in found if abs(one.size) >= CLEAR]:
        words = in_words(clear[: 2 if peers else 1] if kind else clear, own)  # a kind says much already
    else:
        words = f"a little {in_words(found[:2], own)}" if found and peers else midway(own, peers)
    return "; ".join(filter(None, [", ".join(kind), words])) or UNNAMED


def name_groups(traits: Sequence[Vectors]) -> list[str]:
    """From `measure_traits` of some images of each. Groups that would share a name also get what parts them."""
    if len(traits) == 1:
        return ["all of the images"]
    kinds = kinds_of(traits)
    names = [name_of(group, traits, kinds) for group in range(len(traits))]

    def told_apart(group: int, name: str) -> str:
        namesakes = [traits[other] for other, theirs in enumerate(names) if theirs == name and other != group]
        found = differences(traits[group], np.concatenate(namesakes))[:1] if namesakes else []
        return f"{name}; of those, {in_words(found, traits[group])}" if found else name

    return [told_apart(group, name) for group, name in enumerate(names)]
