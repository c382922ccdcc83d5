"""The training commands, from shards; lightly; and a plain PyTorch statement of the CVAE."""

import tempfile
from pathlib import Path
from statistics import harmonic_mean
from typing import NamedTuple

from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.inputs.workspace import Workspace
from benchmarks.jobs.commands import timed
from styleprint.base.atomic import replacing

PEERS = {"contrastive": "benchmarks.peers.lightly_moco", "cvae": "benchmarks.peers.plain_cvae"}


def imagenette_at(space: Workspace, side: int) -> Path:
    source, folder = space.images("imagenette-train") / "train", space.folder / "images" / f"imagenette-{side}"
    if not folder.exists():
        with replacing(folder) as temporary:
            for file in source.glob("*/*"):
                (temporary / file.parent.name).mkdir(parents=True, exist_ok=True)
                Image.open(file).convert("RGB").resize((side, side)).save(
                    temporary / file.relative_to(source), quality=90
                )
    return folder


class Training(NamedTuple):
    stage: str
    network: str
    side: int
    steps: int
    batch: int = 256

    def overrides(self) -> list[str]:
        keys = {"image.size": self.side, "contrastive.source_size": self.side, "contrastive.steps": 1}
        for stage in PEERS:
            keys |= {f"{stage}.network": self.network, f"{stage}.batch_size": self.batch}
        keys |= {f"{self.stage}.steps": self.steps, f"{self.stage}.log_every": self.steps // 4}
        return [f"--{key}={value}" for key, value in keys.items()]

    def ours(self, space: Workspace, *options: str) -> float:
        """Images per second, from the later half of the run's own log."""
        stage, shards = self.stage, space.folder / "shards" / f"imagenette-{self.side}"
        timed("shards.pack", "--images", imagenette_at(space, self.side), "--out", shards)
        with tempfile.TemporaryDirectory() as run:
            given = "--config=imagenet", "--shards", shards, "--run", run, *self.overrides()
            if stage == "cvae":  # its one step is not worth compiling
                timed("train.contrastive", *given)
            timed(f"train.{stage}", *given, *options)
            log = EventAccumulator(f"{run}/tensorboard/{stage}").Reload()
            return harmonic_mean([event.value for event in log.Scalars(f"{stage}/images_per_second")][2:])

    def peer(self, space: Workspace, workers: list[int]) -> float:
        images = imagenette_at(space, self.side)
        outcomes = (timed(PEERS[self.stage], images, count, "imagenet", *self.overrides()) for count in workers)
        return max(float(outcome.stdout) for outcome in outcomes)
