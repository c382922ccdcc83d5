"""Putting the general model's folder together, on first use."""

import shutil
from pathlib import Path

from styleprint.base.atomic import replacing, sole_writer
from styleprint.base.cache import cache_folder
from styleprint.base.ownership import MODEL_RECORD
from styleprint.base.records import read_record
from styleprint.runtime.general.weights import EXTERNAL, GRAPH, SHIPPED, external_tensors

GENERAL = Path("general")


def general_folder() -> Path:
    """An ordinary model folder in the user's cache, named for its identity."""
    folder = cache_folder() / read_record(SHIPPED / MODEL_RECORD, "model")["identity"]

    def whole() -> bool:
        return all((folder / name).exists() for name in (EXTERNAL, GRAPH, MODEL_RECORD))

    if not whole():
        tensors = external_tensors()
        with sole_writer(folder):
            with replacing(folder / EXTERNAL) as temporary:
                temporary.write_bytes(b"".join(tensor.tobytes() for tensor in tensors))
            for name in (GRAPH, MODEL_RECORD):
                with replacing(folder / name) as temporary:
                    shutil.copyfile(SHIPPED / name, temporary)
    return folder
