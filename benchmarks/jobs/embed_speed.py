"""The whole embed command, from files to Parquet, and the usual script at its best settings."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import timm
from PIL import Image

from benchmarks.inputs.workspace import Workspace
from benchmarks.jobs.commands import timed
from styleprint.base.atomic import replacing
from styleprint.images.reader import encode
from styleprint.training.runs.checkpoint import load_tensors, save_tensors
from styleprint.training.runs.run import Run

PRETRAINED = "resnet50.tv_in1k"
CORNERS = [(left, top, left + 0.6, top + 0.6) for left in (0, 0.4) for top in (0, 0.4)]
BRIEF = [
    *("--contrastive.steps=2", "--contrastive.batch_size=4", "--memory_mb=0"),
    *("--cvae.steps=20", "--cvae.batch_size=4", "--cvae.bank=256"),
]


def give_pretrained_backbone(run: Run) -> None:
    tensors, about = load_tensors(run.weights("cvae"))
    for name, tensor in timm.create_model(PRETRAINED, pretrained=True, num_classes=0).state_dict().items():
        tensors[f"networks/encoder.backbone.model.{name}"].copy_(tensor)
    save_tensors(run.weights("cvae"), tensors, about)


class Embedding(NamedTuple):
    recipe: str
    kind: str  # `imagenet`: photos at their own size; `12mp`: enlarged to 4000 x 3000; `png`: the glyphs
    files: int
    pretrained: bool = False  # Weights matter only in whether int8 passes its trial. Others have had a few steps.

    def photos(self, space: Workspace) -> Iterator[tuple[str, bytes]]:
        """The 200, and then each of their corners at the same size. Copies would spare us work, and not the peer."""
        for corner, file in itertools.product([None, *CORNERS], sorted(space.images("photos").glob("**/*.JPEG"))):
            if corner is None and self.kind == "imagenet":
                yield file.name, file.read_bytes()
                continue
            image = Image.open(file).convert("RGB")
            box = corner and tuple(np.multiply(corner, 2 * image.size))
            image = image.resize((4000, 3000) if self.kind == "12mp" else image.size, box=box)
            yield f"{corner}-{file.name}", encode(np.asarray(image), "JPEG", quality=92)

    def images(self, space: Workspace) -> Path:
        if self.kind == "png":
            return space.images("glyphs")
        folder = space.folder / "images" / f"timing-{self.kind}-{self.files}"
        if not folder.exists():
            with replacing(folder) as temporary:
                (first := temporary / "0").mkdir(parents=True)
                for name, photo in itertools.islice(self.photos(space), self.files):
                    (first / name).write_bytes(photo)
                for copy in range(1, self.files // len(os.listdir(first))):
                    shutil.copytree(first, temporary / str(copy), copy_function=lambda a, b: Path(b).hardlink_to(a))
        return folder

    def run(self, space: Workspace) -> Path:
        run = space.folder / "runs" / f"timing-{self.recipe.replace('/', '-')}{'-pretrained' * self.pretrained}"
        if not (run / "model").exists():
            shards = space.shards("glyphs" if self.kind == "png" else "eth80")
            timed("train.cvae", "--config", self.recipe, "--shards", shards, "--run", run, *BRIEF)
            if self.pretrained:
                give_pretrained_backbone(Run(run))
            timed("export.onnx", "--run", run)
        return run

    def seconds(self, space: Workspace, *options: str) -> float:
        inputs = "--images", self.images(space), "--model", self.run(space) / "model"
        with tempfile.TemporaryDirectory() as out:
            return timed("infer.embed", *inputs, "--out", out, *options).seconds

    def ours(self, space: Workspace, *options: str) -> float:
        return self.files / self.seconds(space, *options)

    def script_seconds(self, space: Workspace, script: str, precision: str, workers: list[int]) -> float:
        with tempfile.TemporaryDirectory() as out:
            arguments = self.images(space), self.run(space), f"{out}/script.parquet", precision
            return min(timed(f"benchmarks.peers.{script}", *arguments, count).seconds for count in workers)

    def script(self, space: Workspace, script: str, precision: str, workers: list[int]) -> float:
        return self.files / self.script_seconds(space, script, precision, workers)
