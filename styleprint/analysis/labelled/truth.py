"""Choosing the content and style labels to score against."""

from collections.abc import Sequence

import numpy as np

from styleprint.analysis.labelled.scores import Truth
from styleprint.analysis.words.strokes import measure_strokes
from styleprint.base.arrays import Indices
from styleprint.base.errors import UserError
from styleprint.data.labels.labeller import label_order
from styleprint.data.labels.vocabulary import label_codes
from styleprint.images.reader import Pixels

type Labels = Sequence[dict[str, str]]


def label_names(labels: Labels) -> list[str]:
    """In the order of the pattern or table. Tars from other tools put `cls` first."""
    return list(label_order(labels))


def find_truth(images: Pixels, labels: Labels, content: str, styles: Sequence[str] = ()) -> tuple[Indices, Truth]:
    """The rows that have the `content` label, and what is known of them.

    With no `styles` named, they are all other labels that images of different content share.
    If there is none and the images are grey, their strokes are measured instead.
    """
    names = label_names(labels)
    for name in (content, *styles):
        if name not in names:
            raise UserError(f"these images have no label {name}; they have {', '.join(names) or 'none'}")
    rows = np.flatnonzero(label_codes(labels, content) >= 0)
    kept = [labels[row] for row in rows.tolist()]
    contents = label_codes(kept, content)
    found = {name: label_codes(kept, name) for name in styles or names if name != content}
    found = {name: codes for name, codes in found.items() if styles or crosses(codes, contents)}
    strokes = None
    if not found and images.shape[-1] == 1:
        strokes = np.concatenate(
            [measure_strokes(images[part])[:, :3] for part in np.array_split(rows, 1 + len(rows) // 1024)]
        )
    return rows, Truth(contents, found, strokes)


def crosses(style: Indices, content: Indices) -> bool:
    """Whether the label varies, and some value of it occurs with more than one content."""
    pairs = np.unique(np.stack([style, content])[:, style >= 0], axis=1)
    return 1 < len(np.unique(pairs[0])) < pairs.shape[1]
