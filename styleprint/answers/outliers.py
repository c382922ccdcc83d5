"""The images whose style is farthest from the bulk of their collection."""

from typing import Any

import numpy as np
import pyarrow as pa

from styleprint.analysis.strangeness import Strangeness
from styleprint.answers.sample import Current
from styleprint.base.console import progress
from styleprint.collection.parts import as_vectors

SAMPLE = 4000
LISTED = 100
SCORED = pa.schema([("path", pa.string()), ("score", pa.float32())])


def highest(table: Any, count: int) -> Any:
    return table.take(np.argsort(-table["score"].to_numpy(), kind="stable")[:count])


def find_outliers(current: Current, count: int | None = None) -> Any:
    """An Arrow table of path and score, the strangest first. By default 100 of them, or a tenth of fewer."""
    strangeness = Strangeness(current.sample(SAMPLE).styles, len(current))
    count = min(LISTED, -(-len(current) // 10)) if count is None else count
    best, least = SCORED.empty_table(), -np.inf
    for table in progress("scoring", len(current.collection.parts), "part", iterable=current.parts()):
        scores = strangeness.scores(as_vectors(table["style"]))
        table = table.append_column("score", pa.array(scores)).filter(scores > least)
        best = highest(pa.concat_tables([best, current.only(table).select(["path", "score"])]), count)
        if 0 < count == len(best):
            least = best["score"][-1].as_py()
    return best
