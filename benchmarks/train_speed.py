"""The training commands, from shards, beside lightly and beside a plain PyTorch statement of the CVAE."""

import json
import tempfile
from pathlib import Path
from statistics import harmonic_mean, mean

import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.commands import timed
from benchmarks.workspace import Workspace, print_table
from styleprint.base.atomic import replacing
from styleprint.base.parallel import usable_cores

# name -> stage, network, side, steps
CPU_ROWS = {
    "moco-small-32": ("contrastive", "small", 32, 40),
    "cvae-small-32": ("cvae", "small", 32, 40),
    "moco-resnet18-32": ("contrastive", "resnet18", 32, 12),
    "cvae-resnet18-32": ("cvae", "resnet18", 32, 12),
}
GPU_ROWS = {
    "moco-resnet50-224": ("contrastive", "resnet50", 224, 200),
    "moco-resnet18-128": ("contrastive", "resnet18", 128, 200),
    "moco-resnet18-32": ("contrastive", "resnet18", 32, 400),
    "cvae-resnet50-224": ("cvae", "resnet50", 224, 200),
    "cvae-resnet18-32": ("cvae", "resnet18", 32, 400),
}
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


def ours(stage: str, shards: Path, overrides: list[str]) -> tuple[float, float]:
    """Images per second and the wait for data, from the later half of the run's own log."""
    with tempfile.TemporaryDirectory() as run:
        timed(f"train.{stage}", "--config", "imagenet", "--shards", shards, "--run", run, *overrides)
        log = EventAccumulator(f"{run}/tensorboard/{stage}").Reload()
        speeds, waits = (
            [e.value for e in log.Scalars(f"{stage}/{tag}")][2:] for tag in ("images_per_second", "data_wait_share")
        )
        return harmonic_mean(speeds), mean(waits)


def row(space: Workspace, name: str, stage: str, network: str, side: int, steps: int) -> list[str]:
    images, shards = imagenette_at(space, side), space.folder / "shards" / f"imagenette-{side}"
    timed("shards.pack", "--images", images, "--out", shards)
    on_gpu = torch.cuda.is_available()
    keys = {
        "image.size": side,
        "contrastive.source_size": side,
        "contrastive.network": network,
        "cvae.network": network,
    }
    keys |= {"contrastive.steps": 1, f"{stage}.steps": steps, f"{stage}.log_every": steps // 4}
    # A GPU run of real length compiles by default.
    overrides = [f"--{key}={value}" for key, value in keys.items()] + ["--compile=true"] * on_gpu
    choices = [usable_cores() - 1] if on_gpu else [0, usable_cores()]
    peers = [json.loads(timed(PEERS[stage], images, workers, "imagenet", *overrides).stdout) for workers in choices]
    peer = max(peers, key=lambda result: result["images_per_second"])
    cells = [name, f"{peer['images_per_second']:,.0f} ({peer['data_wait_share']:.0%})"]
    for memory in ([], ["--memory_mb=0"]):
        speed, wait = ours(stage, shards, overrides + memory)
        cells += [f"{speed:,.0f} ({wait:.0%})", f"{speed / peer['images_per_second']:.1f}x"]
    return cells


def main() -> None:
    rows = GPU_ROWS if torch.cuda.is_available() else CPU_ROWS
    space = Workspace(__doc__, *rows)
    header = ["images per second (waiting for data)", "peer", "ours", "ratio", "ours, streaming", "ratio"]
    print_table(header, (row(space, name, *rows[name]) for name in space.names))


if __name__ == "__main__":
    main()
