"""What an embeddings folder records of the model and the images that made it."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from styleprint.base.atomic import locked
from styleprint.base.ownership import own_record, refuse_foreign
from styleprint.base.records import refuse_changes, write_record
from styleprint.collection.losses import Losses
from styleprint.collection.parts import MANIFEST, PARTS, part_files, pending_file
from styleprint.collection.sources import Source
from styleprint.data.remote import is_remote
from styleprint.images.spec import ImageSpec
from styleprint.runtime.model import Model


def model_marks(model: Model) -> dict[str, Any]:
    return {"model": model.identity, "image": asdict(model.spec)}


def stored_marks(manifest: dict[str, Any], model: Model) -> dict[str, Any]:
    """Version 1 did not record the spec. Its rows have no digests either, so none is taken on trust."""
    spec = ImageSpec(**manifest["image"]) if "image" in manifest else model.spec
    return {"model": manifest["model"], "image": asdict(spec)}


def checked_record(out: Path, model: Model, kind: dict[str, Any]) -> dict[str, Any]:
    """The output's manifest, or {} if it is new."""
    refuse_foreign(out, "embeddings")
    stored = own_record(out, "embeddings") if (out / MANIFEST).exists() else {}
    if stored and part_files(out):
        made = stored_marks(stored, model) | {key: stored[key] for key in kind}
        refuse_changes(out, made, model_marks(model) | kind, "Choose another --out, or delete that folder.")
    return stored


def claim_output(out: Path, model: Model, source: Source, with_content: bool, parts: range, prune: bool) -> set[str]:
    """Refuse what would mix or lose rows, or else record this job. Returns the paths of rows that are out of reach."""
    kind, spared = {"source": source.kind, "with_content": with_content}, set()
    if stored := checked_record(out, model, kind):
        losses = Losses(out, stored, source, model)
        losses.refuse(prune)
        spared = set() if prune else set(losses.away)
    with locked(out, "_lock-manifest", wait=True):
        stored = checked_record(out, model, kind)  # another rank may have written it since
        places = {
            "model_folder": os.path.relpath(model.folder.resolve(), out.resolve()),
            "root": source.root,
            "relative_root": None if is_remote(source.root) else os.path.relpath(source.root, out.resolve()),
            "list": source.list_file,
            "store": source.store.kind if source.kind == "images" else None,
        }
        # The other ranks may never start, so the first to see that a part is out of date marks it.
        before, now = (listing or [-1] * PARTS for listing in (stored.get("listing"), source.listing))
        outdated = [part for part in range(PARTS) if part in parts or not stored or before[part] != now[part]]
        record = model_marks(model) | kind | places | {"listing": source.listing}
        if not stored:  # a folder is ours from its first file on
            write_record(out / MANIFEST, "embeddings", record | {"listing": None})
        for part in outdated:
            pending_file(out, part).touch()
        write_record(out / MANIFEST, "embeddings", record)
    return spared
