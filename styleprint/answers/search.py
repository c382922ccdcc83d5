"""The images of a collection that are nearest to some images, in style or in content."""

import heapq
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from styleprint.analysis.likeness import likeness
from styleprint.base.arrays import Vectors
from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.base.parallel import usable_cores
from styleprint.collection.parts import as_vectors, fair_vectors, part_file, part_of, read_part
from styleprint.collection.query import Asked, Query, resolve
from styleprint.collection.stored import Collection
from styleprint.collection.strangers import Gaps
from styleprint.data.remote import is_remote

By = Literal["style", "content"]

SAME_CONTENT = 0.2  # the share of a collection, nearest in content, that `other_content` leaves out
CONTENT_SAMPLE = 10_000
MOST_QUERIES = 1000


class Hit(NamedTuple):
    distance: float
    path: str


def same_content_cuts(collection: Collection, contents: Sequence[Vectors]) -> list[float]:
    sample = fair_vectors(collection.parts, "content", CONTENT_SAMPLE)
    return [float(np.quantile(sample @ content, 1 - SAME_CONTENT)) for content in contents]


def outdated_among(collection: Collection, paths: set[str]) -> set[str]:
    outdated: set[str] = set()
    for part in set(map(part_of, paths)):
        table = read_part(part_file(collection.folder, part), collection.checked_columns)
        rows = [table.slice(row, 1) for row, path in enumerate(table["path"].to_pylist()) if path in paths]
        outdated |= collection.outdated(pa.concat_tables(rows))
    return outdated


def warn_of_strangers(gaps: Gaps, asked: Sequence[Asked], queries: Sequence[Query]) -> None:
    for number, (image, one) in enumerate(zip(asked, queries, strict=True), 1):
        name, by = image if isinstance(image, Path) else f"Query {number}", gaps.column
        if one.misread:
            say(f"{name} is far from all that this model reads, which is ink on paper, so the hits may be unlike it.")
        elif gaps.is_far(one.vectors[by], one.itself):
            say(f"{name} is far in {by} from everything in this collection, so the nearest images may be unlike it.")


def ranking(like: Vectors, unlike: Vectors, sample: Vectors) -> Callable[[Vectors], Vectors]:
    """One image, however often it is given, ranks by Euclidean distance."""
    like, unlike = np.unique(like, axis=0), np.unique(unlike, axis=0)
    if (like[:, None] == unlike).all(axis=2).any():
        raise UserError("an image cannot be both a query and one that the hits should be unlike")
    if len(like) > 1 or len(unlike):
        return likeness(like, unlike, sample).distances

    def distances(vectors: Vectors) -> Vectors:
        offsets = vectors - like[0]
        lengths: Vectors = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        return lengths

    return distances


def search(
    collection: Collection,
    query: Asked | Sequence[Asked],
    k: int = 10,
    by: By = "style",
    other_content: bool = False,
    unlike: Sequence[Asked] = (),
) -> list[Hit]:
    """The exact `k` best, without the images that were given or any row that is out of date."""
    if other_content and by == "content":
        raise UserError("--other-content goes with --by style")
    names = ["style", *["content"] * (other_content or by == "content")]
    if "content" in names:
        collection.require_content()
    asked = [query] if isinstance(query, Path | bytes | np.ndarray) else query
    if not 1 <= len(asked) <= MOST_QUERIES or len(unlike) > MOST_QUERIES:
        raise UserError(f"a search takes from 1 to {MOST_QUERIES} queries, and as many images to be unlike")
    queries, avoided = ([resolve(collection, one, names) for one in some] for some in (asked, unlike))
    warn_of_strangers(gaps := Gaps(collection, by), asked, queries)
    vectors = np.stack([one.vectors[by] for one in (*queries, *avoided)])
    distances_of = ranking(vectors[: len(queries)], vectors[len(queries) :], gaps.sample)
    itself = set().union(*(one.itself for one in (*queries, *avoided)))
    contents = [one.vectors["content"] for one in queries if other_content]
    cuts = same_content_cuts(collection, contents) if other_content else []

    def best_of(count: int, part: Path) -> list[Hit]:
        table = read_part(part, ["path", by, *["content"] * other_content])
        distances = distances_of(as_vectors(table[by]))
        for content, cut in zip(contents, cuts, strict=True):
            distances[as_vectors(table["content"]) @ content >= cut] = np.inf
        rows = np.argpartition(distances, min(count, len(distances)) - 1)[:count].tolist()
        return [Hit(float(distances[row]), table["path"][row].as_py()) for row in rows if distances[row] < np.inf]

    def best(count: int) -> list[Hit]:
        with ThreadPoolExecutor(usable_cores()) as pool:
            found = pool.map(partial(best_of, count + len(itself)), collection.parts)
            return heapq.nsmallest(count, (hit for hits in found for hit in hits if hit.path not in itself))

    if not collection.at_hand:
        if not is_remote(collection.root):
            say(f"The {collection.where_are_they(', so these are the hits as they were embedded')}")
        return best(k)
    count = k
    while True:
        hits = best(count)
        outdated = outdated_among(collection, {hit.path for hit in hits})
        if len(hits) - len(outdated) >= k or len(hits) < count:
            break
        count *= 4
    if outdated:
        say(f"Left out images that are gone or have changed, such as {min(outdated)}. Run: {collection.remedy()}")
    return [hit for hit in hits if hit.path not in outdated][:k]
