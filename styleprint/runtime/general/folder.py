"""Putting the general model's folder together, on first use."""

import shutil
from pathlib import Path

from styleprint.base.arrays import Vectors
from styleprint.base.atomic import replacing, sole_writer
from styleprint.base.cache import cache_folder
from styleprint.base.ownership import MODEL_RECORD
from styleprint.base.records import read_record
from styleprint.runtime.general.weights import EXTERNAL, GRAPH, HALF_GRAPH, SHIPPED, external_tensors

GENERAL = Path("general")
COPIED = (GRAPH, HALF_GRAPH, MODEL_RECORD)


def write_folder(folder: Path, tensors: list[Vectors]) -> None:
    with replacing(folder / EXTERNAL) as temporary:
        temporary.write_bytes(b"".join(tensor.tobytes() for tensor in tensors))
    for name in COPIED:
        with replacing(folder / name) as temporary:
            shutil.copyfile(SHIPPED / name, temporary)


def general_folder() -> Path:
    """An ordinary model folder in the user's cache, named for its identity."""
    folder = cache_folder() / read_record(SHIPPED / MODEL_RECORD, "model")["identity"]
    if not all((folder / name).exists() for name in (EXTERNAL, *COPIED)):
        tensors = external_tensors()
        with sole_writer(folder):
            write_folder(folder, tensors)
    return folder
