"""The one command on a collection, with no option but the seed, and the vectors that it stores."""

from typing import NamedTuple

import pyarrow.parquet as pq

from benchmarks.inputs.collections import collection
from benchmarks.inputs.workspace import Workspace
from benchmarks.jobs.commands import timed
from styleprint.base.arrays import Vectors
from styleprint.collection.parts import as_vectors


class Stored(NamedTuple):
    """In the order of the collection's files."""

    styles: Vectors
    contents: Vectors


def one_command(space: Workspace, name: str, seed: int = 0) -> Stored:
    files, key = collection(space, name).files, f"{name}-photos-{seed}"
    out = space.folder / "runs" / key
    space.kept(key, lambda: timed("styleprint", "--images", files[0].parent, "--out", out, "--seed", seed).seconds)
    table = pq.read_table(out / "embeddings").sort_by("path")
    assert table["path"].to_pylist() == [file.name for file in files]
    return Stored(as_vectors(table["style"]), as_vectors(table["content"]))
