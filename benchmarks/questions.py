"""The audit and drift on looks that are planted in Imagenette, and search by several examples on the collections."""

import json
import random
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean

import numpy as np
import pyarrow.parquet as pq
from PIL import Image

from benchmarks.inputs.collections import COLLECTIONS, SIDE, collection
from benchmarks.inputs.looks import FAULTS
from benchmarks.inputs.workspace import Workspace, print_table
from benchmarks.jobs.commands import timed
from benchmarks.jobs.front_door import one_command
from styleprint.analysis.shift import shift_p_value
from styleprint.analysis.shortcuts.findings import find_shortcuts
from styleprint.answers.drift import SURE
from styleprint.answers.search import ranking
from styleprint.base.arrays import Vectors
from styleprint.base.atomic import replacing
from styleprint.collection.parts import as_vectors

OLD, NEW, SPARE = 1200, 200, 1200
TRIES = 100
MODELS = ("trained", "general")
CLASSES = ("n03028079", "n01440764", "n03417042", "n02102040", "n03445777", "n03000684", "n03394916")  # church first


def photos(space: Workspace) -> list[Path]:
    return random.Random(7).sample(sorted(space.images("imagenette-val").glob("val/*/*")), OLD + NEW + SPARE)


def name_of(file: Path) -> str:
    return f"{file.parent.name}/{file.stem}.png"


def written(space: Workspace, key: str, files: Sequence[Path], faults: Mapping[Path, str]) -> Path:
    if not (folder := space.folder / "planted" / key).exists():
        with replacing(folder) as temporary:
            noise = np.random.default_rng(0)
            for file in files:
                pixels = np.asarray(Image.open(file).convert("RGB").resize((SIDE, SIDE), Image.Resampling.LANCZOS))
                pixels = FAULTS[faults[file]](pixels, noise) if file in faults else pixels
                (out := temporary / name_of(file)).parent.mkdir(parents=True, exist_ok=True)
                Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8)).save(out, compress_level=1)
    return folder


def embeddings(space: Workspace, images: Path, model: str | Path) -> Path:
    """By a model that is trained on the images, by general, or by the model in a folder."""
    key = f"planted-{images.name}-{model if isinstance(model, str) else 'other'}"
    out = space.folder / "runs" / key
    command = ["--out", out] if model == "trained" else ["--model", model, "--out", out / "embeddings"]
    space.kept(
        key, lambda: timed("styleprint", *["embed"] * (model != "trained"), "--images", images, *command).seconds
    )
    return out / "embeddings"


def stored(folder: Path) -> tuple[Vectors, list[str]]:
    table = pq.read_table(folder)
    return as_vectors(table["style"]), table["path"].to_pylist()


def answer(*arguments: object) -> dict:
    command = [sys.executable, "-m", "styleprint", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def against(listed: Sequence[str], changed: set[str]) -> str:
    right = len(changed.intersection(listed))
    return f"{right / max(len(listed), 1):.2f} / {right / len(changed):.2f}"


def audit_rows(space: Workspace) -> Iterator[list[str]]:
    files = photos(space)[:OLD]
    for fault, value in zip(FAULTS, CLASSES, strict=True):
        own, others = ([file for file in files if (file.parent.name == value) == side] for side in (True, False))
        own = own[: round(0.7 * len(own))]
        images = written(space, fault, files, dict.fromkeys([*own, *others[: len(others) // 20]], fault))
        row, words = [fault], []
        for model in MODELS:
            findings = answer("audit", "--embeddings", embeddings(space, images, model))["findings"]
            rank, finding = next((rank, one) for rank, one in enumerate(findings, 1) if one["value"] == value)
            rival = next(one["strength"] for one in findings if one["value"] != value)
            row += [
                f"{rank} ({finding['strength']:.2f}, {rival:.2f})",
                against(finding["paths"], set(map(name_of, own))),
            ]
            words.append(finding["description"])
        yield [*row, words[0]]


def drift_rows(space: Workspace) -> Iterator[list[str]]:
    files = photos(space)
    old, new = written(space, "clean", files[:OLD], {}), files[OLD : OLD + NEW]
    mixed = {file: list(FAULTS)[place % 5] for place, file in enumerate(new[: NEW // 4])}
    cases = {fault: dict.fromkeys(mixed, fault) for fault in FAULTS} | {"the first five together": mixed}
    for case, faults in cases.items():
        images = written(space, f"new {case}", new, faults)
        found = [answer("drift", "--embeddings", embeddings(space, old, model), "--images", images) for model in MODELS]
        cells = [(f"{one['p_value']:.3f}", against(one["paths"], set(map(name_of, faults)))) for one in found]
        yield [case, *cells[0], *cells[1], found[0]["description"]]


def alarm_rows(space: Workspace) -> Iterator[list[str]]:
    files, draws = photos(space), np.random.default_rng(0)
    clean, spare = written(space, "clean", files[:OLD], {}), written(space, "spare", files[-SPARE:], {})
    for model in MODELS:
        old, paths = stored(folder := embeddings(space, clean, model))
        fair = stored(embeddings(space, spare, folder.with_name("model") if model == "trained" else model))[0]
        codes = np.unique([path.partition("/")[0] for path in paths], return_inverse=True)[1]
        audits = sum(bool(find_shortcuts(old, {"class": draws.permutation(codes)})) for _ in range(TRIES))
        drifts = sum(shift_p_value(old, draws.permutation(fair)[:NEW]) < SURE for _ in range(TRIES))
        yield [model, str(audits), str(drifts)]


def examples_rows(space: Workspace) -> Iterator[list[str]]:
    table = {}
    for name in COLLECTIONS:
        styles, labels = one_command(space, name).styles, collection(space, name).truth.styles["style"]
        draws, none, scores = np.random.default_rng(1), styles[:0], []
        for first in draws.choice(np.flatnonzero(np.bincount(labels)[labels] >= 25), 200):
            given = draws.choice(np.flatnonzero(labels == labels[first]), 5, replace=False)
            queries = (styles[given[:1]], styles[given].mean(axis=0, keepdims=True), styles[given])
            distances = np.stack([ranking(query, none, styles)(styles) for query in queries])
            distances[:, given] = np.inf
            scores.append((labels[distances.argpartition(20)[:, :20]] == labels[first]).mean(axis=1))
        table[name] = np.mean(scores, axis=0).tolist()
    table["mean"] = [mean(column) for column in zip(*table.values(), strict=True)]
    return ([name, *(f"{value:.3f}" for value in row)] for name, row in table.items())


TABLES = {
    "audit": (audit_rows, ["look", "rank", "files", "rank, `general`", "files, `general`", "described as"]),
    "drift": (drift_rows, ["look", "p", "files", "p, `general`", "files, `general`", "described as"]),
    "alarms": (alarm_rows, ["model", f"findings in {TRIES} shuffles", f"alarms in {TRIES} fair batches"]),
    "examples": (examples_rows, ["collection", "one example", "the mean of five", "five examples"]),
}


def main() -> None:
    space = Workspace(__doc__, *TABLES)
    for name in space.names:
        print_table(TABLES[name][1], TABLES[name][0](space))
        print()


if __name__ == "__main__":
    main()
