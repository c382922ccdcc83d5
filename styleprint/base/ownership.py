"""Whether an output folder is ours to write to. Only our own record in it proves that, and no file's name does."""

from pathlib import Path
from typing import Any

from styleprint.base.errors import UserError
from styleprint.base.records import Format, read_record

EARLIER = "earlier"  # in a run, the folder of the models that it had before, each under its identity
MODEL_RECORD = "model.json"
# The record that each kind of folder gets first, and the keys that every version of it has.
RECORDS: dict[Format, tuple[str, set[str]]] = {
    "shards": ("_plan.json", {"images", "max_side", "held_out", "seed"}),
    "run": ("run.json", {"shards", "data", "demo", "seconds_spent"}),
    "model": (MODEL_RECORD, {"identity", "image", "style_dim", "content_dim", "condition_label"}),
    "embeddings": ("_manifest.json", {"model", "model_folder", "source", "root", "with_content"}),
}


def own_record(folder: Path, kind: Format) -> dict[str, Any]:
    name, keys = RECORDS[kind]
    return read_record(folder / name, kind, keys)


def refuse_foreign(folder: Path, kind: Format, allowed: tuple[str, ...] = ()) -> None:
    """Refuse an output folder that holds files, but not our record."""
    if folder.is_file():
        raise UserError(f"{folder} is a file: choose a new or empty folder")
    names = sorted(path.name for path in folder.iterdir()) if folder.exists() else []
    if RECORDS[kind][0] in names:
        own_record(folder, kind)
    elif others := [name for name in names if name not in allowed and not name.startswith(("_lock", "_tmp-", "."))]:
        raise UserError(f"{folder} already holds other files ({others[0]}): choose a new or empty folder")


def place_now(folder: Path, identity: str) -> Path:
    """Of a run's model or embeddings, which are set aside when the run is steered anew."""
    earlier = folder.parent / EARLIER / identity / folder.name
    return earlier if earlier.exists() else folder
