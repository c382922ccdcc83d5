"""A run that was steered anew has a new model. The one before it is kept, with its embeddings."""

from pathlib import Path

from styleprint.base.atomic import locked
from styleprint.base.console import say
from styleprint.base.ownership import MODEL_RECORD, own_record
from styleprint.collection.parts import EARLIER, MANIFEST, PARTS


def made_by(embeddings: Path, identity: str) -> bool:
    return (embeddings / MANIFEST).exists() and own_record(embeddings, "embeddings")["model"] == identity


def move(source: Path, target: Path, identity: str) -> None:
    """The model goes last, so that a move which was cut short is taken up again."""
    target.mkdir(parents=True, exist_ok=True)
    if made_by(source / "embeddings", identity) and not (target / "embeddings").exists():
        with locked(source / "embeddings", slots=range(PARTS)):
            (source / "embeddings").rename(target / "embeddings")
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
