"""Which looks go with which values of a label, how strongly, and how surely."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from styleprint.analysis.copies import originals
from styleprint.analysis.shortcuts.looks import Classes, Looks, log_odds
from styleprint.analysis.shortcuts.scan import SMALLEST, Scan, chance_of, scan
from styleprint.base.arrays import Flags, Indices, Vectors, unit
from styleprint.base.neighbours import k_means, nearest

Kind = Literal["shared", "own", "gradual"]

SURE = 0.01
GUESSES_FOR_EACH, MOST_GUESSES, CLUSTERS = 4, 48, 12
MOST_OWN = 100
LEAST_EXCESS = 0.05  # of a value's share over that of the others
BLURRED, DISTINCT, WHOLLY_DISTINCT = 2.0, 4.5, 8.0  # separations
ALONE = 0.25  # the weight of a look that no other value has
SAME_LOOK, SAME_FILES, MIRROR = 0.3, 0.7, 0.6  # Jaccard overlaps


class Shortcut(NamedTuple):
    label: str
    code: int
    strength: float
    p_value: float
    kind: Kind
    rows: Indices  # those that have the label
    places: Vectors  # of those rows along the look: above `least` for the value, or 0.5 for others, a row has it
    least: float
    axis: Vectors  # any other vector's place is its product with this, plus the offset
    offset: float

    def has_look(self, codes: Indices) -> Flags:
        flags: Flags = self.places > np.where(codes[self.rows] == self.code, self.least, 0.5)
        return flags


class Label(NamedTuple):
    name: str
    rows: Indices
    codes: Indices  # of those rows, with the values that are too rare to test as one
    tested: Indices  # the value of each code, or -1 for the rare ones
    scan: Scan  # of one image from each set of copies
    scanned_as: Indices  # for each row, that image


def scanned(name: str, styles: Vectors, codes: Indices, copies: Indices) -> Label | None:
    rows = np.flatnonzero(codes >= 0)
    _, firsts, scanned_as = np.unique(copies[rows], return_index=True, return_inverse=True)
    common = np.bincount(codes[rows[firsts]], minlength=codes.max() + 1)[codes[rows]] >= SMALLEST
    tested, own = np.unique(np.where(common, codes[rows], -1), return_inverse=True)
    if len(np.unique(own[firsts])) < 2 or len(firsts) < 2 * SMALLEST:
        return None
    return Label(name, rows, own, tested, scan(styles[rows[firsts]], own[firsts], len(tested)), scanned_as)


def first_guesses(label: Label, spaces: Sequence[Vectors], tied: Indices, own: Looks, chance: float) -> Vectors:
    """Clusters too, since among many values the one with a shared look need not be the most crowded."""
    guesses = [
        found[label.scanned_as]
        for code in tied[: MOST_GUESSES // 2]
        for found in label.scan.crowded(code, GUESSES_FOR_EACH, chance)
    ]
    count = min(CLUSTERS, len(label.codes) // SMALLEST)
    clusters = [nearest(points, k_means(points, count, tries=1), 1) == np.arange(count) for points in spaces]
    return np.column_stack([*guesses[:MOST_GUESSES], *clusters, own.places[:, : MOST_GUESSES // 2] > 1]).astype("f4")


def reach(counts: Indices, sizes: Indices) -> float:
    """From 0, for a look that no other value has, to 1, for one that is spread evenly over them."""
    return float(np.minimum(counts, counts.sum() * sizes / sizes.sum()).sum() / (counts.sum() + 3))


def ties(label: Label, classes: Classes, looks: Looks, p_values: Vectors, tries: int) -> Iterator[Shortcut]:
    sizes, total = classes.sizes[:, None], len(label.codes)
    counts = classes.sums((looks.places > 0.5).astype(np.float32)).astype(np.int64)  # [values, K]
    shares = counts / sizes
    excess = shares - (counts.sum(axis=0) - counts) / (total - sizes)
    # A look was fitted with the labels, so its own chance is too small to trust. It may only raise the scan's.
    sure = np.maximum(p_values[:, None], chance_of(counts, counts.sum(axis=0), sizes, total) * tries)
    for code, look in np.argwhere((sure < SURE) & (excess >= LEAST_EXCESS)).tolist():
        spread = reach(np.delete(counts[:, look], code), np.delete(sizes, code)) if looks.within_classes else 0.0
        apart = looks.separations[look]
        clearness = np.interp(apart, [0, BLURRED, WHOLLY_DISTINCT], [0, 0.05, 1])
        strength = excess[code, look] ** 2 / shares[code, look] * clearness * (ALONE + (1 - ALONE) * spread)
        kind: Kind = "gradual" if apart < DISTINCT else "shared" if spread > 0.5 else "own"
        least = 0.5 - log_odds(shares[code, look]).clip(min=0) / apart**2
        yield Shortcut(
            label.name,
            int(label.tested[code]),
            float(strength),
            float(sure[code, look]),
            kind,
            label.rows,
            looks.places[:, look],
            float(least),
            looks.axes[:, look],
            float(looks.offsets[look]),
        )


def overlap(first: Flags, second: Flags) -> float:
    return int((first & second).sum()) / max(int((first | second).sum()), 1)


def is_news(shortcut: Shortcut, of_value: Flags, stronger: list[Shortcut]) -> bool:
    """A value's further looks count only if they are distinct and new. Lacking another value's look is no look."""
    has, own = shortcut.places > 0.5, [other for other in stronger if other.code == shortcut.code]
    if own and (shortcut.kind == "gradual" or any(overlap(has, other.places > 0.5) >= SAME_LOOK for other in own)):
        return False
    if any(overlap(has[of_value], other.places[of_value] > 0.5) >= SAME_FILES for other in own):
        return False
    return all(overlap(has, other.places <= 0.5) < MIRROR for other in stronger[:MOST_OWN])


def of_label(label: Label, styles: Vectors, tries: int) -> list[Shortcut]:
    p_values = np.where(label.tested < 0, 1, label.scan.least_chances() * tries)
    tied = p_values.argsort(kind="stable")[: min(MOST_OWN, np.count_nonzero(p_values < SURE))]
    if not len(tied):
        return []
    classes = Classes(styles, label.codes)
    own = classes.own_looks(tied)
    grown = classes.rarer_ways(
        classes.grown_looks(first_guesses(label, [styles, unit(classes.within)], tied, own, SURE / tries))
    )
    found = [shortcut for looks in (grown, own) for shortcut in ties(label, classes, looks, p_values, tries)]
    kept: list[Shortcut] = []
    for shortcut in sorted(found, key=lambda shortcut: -shortcut.strength):
        if is_news(shortcut, label.tested[label.codes] == shortcut.code, kept):
            kept.append(shortcut)
    return kept


def find_shortcuts(styles: Vectors, codes: Mapping[str, Indices]) -> list[Shortcut] | None:
    """Strongest first, from each label's codes, which are -1 for no value. None if no label can be tested."""
    copies = originals(styles)
    labels = [label for name, own in codes.items() if (label := scanned(name, styles, own, copies))]
    if not labels:
        return None
    tries = sum(label.scan.tries * int(np.count_nonzero(label.tested >= 0)) for label in labels)
    found = [shortcut for label in labels for shortcut in of_label(label, styles[label.rows], tries)]
    return sorted(found, key=lambda shortcut: -shortcut.strength)
