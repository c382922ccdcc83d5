"""A run that was steered anew has a new model. The one before it is kept, with its embeddings."""

import itertools
import os
from pathlib import Path

from styleprint.base.atomic import locked
from styleprint.base.console import say
from styleprint.base.ownership import EARLIER, MODEL_RECORD, own_record
from styleprint.base.records import write_record
from styleprint.collection.parts import MANIFEST, PARTS


def made_by(embeddings: Path, identity: str) -> bool:
    return (embeddings / MANIFEST).exists() and own_record(embeddings, "embeddings")["model"] == identity


def clear(place: Path) -> None:
    """What is there was put back by hand, and may hold the user's own files."""
    if place.exists():
        place.rename(
            next(name for n in itertools.count(2) if not (name := place.with_name(f"{place.name}-{n}")).exists())
        )


def move(source: Path, target: Path, identity: str) -> None:
    """The model goes last, so that a move which was cut short is taken up again."""
    target.mkdir(parents=True, exist_ok=True)
    before, after = source / "embeddings", target / "embeddings"
    if made_by(before, identity):
        with locked(before, slots=range(PARTS)):
            clear(after)
            before.rename(after)
            record = own_record(after, "embeddings")
            if relative := record.get("relative_root"):
                root = os.path.normpath(before.resolve() / relative)
                write_record(
                    after / MANIFEST, "embeddings", record | {"relative_root": os.path.relpath(root, after.resolve())}
                )
    clear(target / "model")
    (source / "model").rename(target / "model")


def make_way(run: Path, weights: str, identity: str) -> None:
    """Set aside another model of the same `weights`, and bring back that of `identity` if it was set aside."""
    if (run / "model" / MODEL_RECORD).exists():
        record = own_record(run / "model", "model")
        if (before := record["identity"]) != identity and record.get("unsteered", before) == weights:
            move(run, run / EARLIER / before, before)
            say(
                f"The run's model before these examples, and any embeddings by it, are now in {run / EARLIER / before}."
            )
    if not (run / "model").exists() and (run / EARLIER / identity / "model").exists():
        move(run / EARLIER / identity, run, identity)
