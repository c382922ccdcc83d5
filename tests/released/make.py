"""Makes 0.1.0.tar.xz: what release 0.1.0 stored. Run it with that release on the path, never with today's code.

    git worktree add /tmp/0.1.0 1876499d85f132ac6aa958f4e72e8f10a04ea8a4
    PYTHONPATH=/tmp/0.1.0 python tests/released/make.py

To keep the archive small, networks are not pretrained, and each large tensor repeats its first few values.
"""

import os
import shutil
import tarfile
import tempfile
from contextlib import chdir, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import timm
import torch
from export.folder import export_run
from infer.embedding.runner import embed_collection
from infer.embedding.sources import FolderSource, ShardSource
from infer.model import Model
from PIL import Image
from shards.labels import Labeller
from shards.writer import Packing, write_shards
from train.recipes import load_config
from train.run import Run
from train.stages import train_through

from shards.pack import folder_items
from tests.support import draw_shapes
from train import loop

ARCHIVE = Path(__file__).resolve().with_name("0.1.0.tar.xz")
PERIOD = 29
BRIEF = ["--contrastive.steps=4", "--contrastive.batch_size=8", "--cvae.steps=4", "--cvae.batch_size=8"]
RUNS = {
    "glyphs": ["glyphs"],
    "handwriting": ["handwriting"],
    "photos": ["photos", "--image.size=32", "--content.size=28"],
    "labels": ["paper/mnist", "--content.source=labels"],
}
create_model, save_tensors, attend = timm.create_model, loop.save_tensors, loop.Loop.attend


def repeating(name, tensor):
    if tensor.numel() <= 100 or not tensor.is_floating_point():
        return tensor
    values = tensor.detach().flatten()[:PERIOD].numpy()
    if tensor.ndim > 1 and not name.startswith("optimiser/"):
        values = 2 * (values - values.mean())  # or the layer may pass nothing on
    return torch.from_numpy(np.resize(values, tensor.shape))


def save_repeating(path, tensors, about):
    save_tensors(path, {name: repeating(name, tensor) for name, tensor in tensors.items()}, about)


def stop_in_stage_two(self):
    self.cluster.terminated = (self.job.name, self.done) == ("cvae", 2)
    attend(self)


def train(name, recipe, *overrides):
    train_through("cvae", Run(Path(name)), load_config(recipe, [*BRIEF, *overrides]), str(Path(name, "shards")))


with (
    tempfile.TemporaryDirectory() as scratch,
    chdir(scratch),
    patch.object(timm, "create_model", lambda name, **options: create_model(name, **options | {"pretrained": False})),
    patch.object(loop, "save_tensors", save_repeating),
):
    images = draw_shapes(Path("images"), per_look=2)
    clear = Image.new("RGBA", (48, 32), (255, 255, 255, 0))
    clear.paste((230, 230, 130, 255), (10, 8, 20, 24))
    clear.save(images / "arc/1_clear.png")
    for file in images.rglob("*.png"):
        os.utime(file, (1e9, 1e9))  # a time that the archive keeps exactly
    write_shards(folder_items(images, Labeller(pattern="{shape}/{weight}_*.png")), Path("shards"), Packing())
    for name in (*RUNS, "unfinished"):
        shutil.copytree("shards", Path(name, "shards"))
    for name, recipe in RUNS.items():
        train(name, *recipe)
        export_run(Run(Path(name)), Path(name, "model"))
        model = Model(Path(name, "model"))
        embed_collection(model, FolderSource(images), Path(name, "embeddings"), with_content=name == "glyphs")
        codes = (np.eye(2, model.record[f"{code}_dim"], dtype=np.float32) for code in ("style", "content"))
        np.save(Path(name, "decoded.npy"), model.decode(*codes))
        if name == "glyphs":
            embed_collection(model, ShardSource("shards"), Path(name, "shard-embeddings"))
        else:
            shutil.rmtree(Path(name, "model"))
    with patch.object(loop.Loop, "attend", stop_in_stage_two), suppress(loop.Terminated):
        train("unfinished", "glyphs")
    for board in Path().glob("*/tensorboard"):
        shutil.rmtree(board)
    with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
        archive.add(".")
