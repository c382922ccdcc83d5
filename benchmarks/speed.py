"""Embedding, training and the one command on the CPU, each beside its peer."""

import io
import os
import subprocess
import tarfile
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.inputs.collections import collection
from benchmarks.inputs.workspace import Workspace
from benchmarks.jobs.commands import timed
from benchmarks.jobs.comparison import Row, compare
from benchmarks.jobs.embed_speed import Embedding
from benchmarks.jobs.train_speed import Training
from styleprint.base.atomic import replacing
from styleprint.base.parallel import usable_cores

RELEASE = "1876499"
WORKERS = [0, usable_cores()] if usable_cores() > 1 else [0]
SCRIPT = {"script": "usual_script", "precision": "auto", "workers": WORKERS}


def released_code(space: Workspace) -> Path:
    if not (folder := space.folder / RELEASE).exists():
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parent.parent)
        with replacing(folder) as temporary, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(temporary, filter="data")
    return folder


def one_command(name: str | None) -> Row:
    """On a collection, or the demo."""

    def seconds(space: Workspace, code: Path | None = None) -> float:
        given = ["--images", collection(space, name).files[0].parent] if name else ["--demo"]
        with tempfile.TemporaryDirectory() as out:
            return timed("styleprint", *given, "--out", f"{out}/run", code=code).seconds

    return Row(seconds, {"release 0.1.0": lambda space: seconds(space, released_code(space))}, in_seconds=True)


def embedding(work: Embedding) -> Row:
    if work.files == 1:
        return Row(work.seconds, {"the usual script": partial(work.script_seconds, **SCRIPT)}, in_seconds=True)
    return Row(work.ours, {"the usual script": partial(work.script, **SCRIPT)})


def training(work: Training, *options: str) -> Row:
    peer = "lightly" if work.stage == "contrastive" else "the plain loop"
    return Row(lambda space: work.ours(space, *options), {peer: partial(work.peer, workers=WORKERS)})


ROWS = {
    "embed-resnet50": embedding(Embedding("paper/imagenette", "imagenet", 1000)),
    "embed-resnet50-pretrained": embedding(Embedding("paper/imagenette", "imagenet", 1000, pretrained=True)),
    "embed-photos": embedding(Embedding("photos", "imagenet", 1000)),
    "one-command": one_command("pipelines"),
    "cvae-resnet18": training(Training("cvae", "resnet18", 32, 20)),
    "moco-resnet18": training(Training("contrastive", "resnet18", 32, 20)),
    "demo": one_command(None),
    "embed-one-image": embedding(Embedding("photos", "imagenet", 1)),
    "embed-resnet50-12mp": embedding(Embedding("paper/imagenette", "12mp", 200)),
    "embed-viewpoint": embedding(Embedding("viewpoint", "imagenet", 1000)),
    "embed-glyphs": embedding(Embedding("glyphs", "png", 41_230)),
    "cvae-small": training(Training("cvae", "small", 32, 40)),
    "moco-small": training(Training("contrastive", "small", 32, 40)),
    "moco-small-streaming": training(Training("contrastive", "small", 32, 40), "--memory_mb=0"),
}

if __name__ == "__main__":
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    compare(__doc__, ROWS, f"{usable_cores()}-cores")
