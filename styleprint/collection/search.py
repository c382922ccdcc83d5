"""The images of a collection that are nearest to one image, in style or in content."""

import heapq
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.base.errors import UserError
from styleprint.base.parallel import usable_cores
from styleprint.collection.parts import as_vectors
from styleprint.collection.stored import Collection, read_part
from styleprint.images.pictures import read_pictures

By = Literal["style", "content"]

SAME_CONTENT = 0.2  # the share of a collection, nearest in content, that `other_content` leaves out
CONTENT_SAMPLE = 10_000


class Hit(NamedTuple):
    distance: float
    path: str


def as_row(query: Path) -> str:
    return os.fsencode(query.as_posix()).decode(errors="backslashreplace")


def query_vectors(collection: Collection, query: Path, names: list[str], model: Path | None) -> dict[str, Vectors]:
    """A file is embedded afresh. A name that is no file may be the `path` of a row."""
    if not query.exists():
        if (row := collection.row(as_row(query), names)) is None:
            raise UserError(f"{query} is neither a file nor a path in {collection.folder}")
        return row
    opened = collection.model(model, "cpu")  # one image is done before CUDA has started
    image = read_pictures([query], opened.spec)
    return {
        n: (opened.styles(image) if n == "style" else opened.short_contents(opened.contents(image)))[0] for n in names
    }


def same_content_cut(collection: Collection, content: Vectors) -> float:
    """Parts are filled by a hash, so the first few are a fair sample."""
    similarities: list[Vectors] = []
    for part in collection.parts:
        if sum(map(len, similarities)) < CONTENT_SAMPLE:
            similarities.append(as_vectors(read_part(part, ["content"])["content"]) @ content)
    return float(np.quantile(np.concatenate(similarities), 1 - SAME_CONTENT))


def search(
    collection: Collection,
    query: Path,
    k: int = 10,
    by: By = "style",
    other_content: bool = False,
    model: Path | None = None,
) -> list[Hit]:
    """The exact `k` nearest, without the query itself."""
    if other_content and by == "content":
        raise UserError("--other-content goes with --by style")
    names: list[str] = [by, "content"] if other_content else [by]
    if "content" in names:
        collection.require_content()
    wanted = query_vectors(collection, query, names, model)
    itself = collection.name_of(query) if query.exists() else as_row(query)
    cut = same_content_cut(collection, wanted["content"]) if other_content else None

    def best_of(part: Path) -> list[Hit]:
        table = read_part(part, ["path", *names])
        offsets = as_vectors(table[by])
        offsets -= wanted[by]
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        if cut is not None:
            distances[as_vectors(table["content"]) @ wanted["content"] >= cut] = np.inf
        rows = np.argpartition(distances, min(k, len(distances) - 1))[: k + 1].tolist()
        return [Hit(float(distances[row]), table["path"][row].as_py()) for row in rows if distances[row] < np.inf]

    with ThreadPoolExecutor(usable_cores()) as pool:
        return heapq.nsmallest(
            k, (hit for hits in pool.map(best_of, collection.parts) for hit in hits if hit.path != itself)
        )
