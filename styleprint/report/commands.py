"""The commands that the page gives for what it cannot hold, written so that they run from any folder."""

import os
import shlex
from typing import NamedTuple

from styleprint.collection.stored import Collection
from styleprint.data.labels.labeller import Labeller
from styleprint.images.listing import as_text
from styleprint.runtime.general.folder import GENERAL


class Commands(NamedTuple):
    list: str
    audit: str
    search: str  # without its queries
    labelled: str


def commands_for(collection: Collection, labeller: Labeller, group_count: int | None) -> Commands:
    place = ["--embeddings", os.path.abspath(collection.folder)]
    if collection.model_folder not in (GENERAL, (collection.folder / collection.manifest["model_folder"]).resolve()):
        place += ["--model", os.path.abspath(collection.model_folder)]
    labels = ["--labels", os.path.abspath(labeller.table.path)] if labeller.table else []
    labels += [f"--pattern={labeller.pattern.text}"] if labeller.pattern else []
    count = ["--clusters", str(group_count)] if group_count else []

    def command(name: str, *words: str) -> str:
        return shlex.join(map(as_text, ["styleprint", name, *place, *words]))

    return Commands(
        command("report", *labels, *count, "--list"),
        command("audit", *labels, "--out", "audit.csv"),
        command("search"),
        command("report", "--labels", "TABLE.csv", "--out", "labelled.html"),
    )
