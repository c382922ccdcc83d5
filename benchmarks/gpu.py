"""Training and embedding on one GPU, each beside its peers. Each row takes under ten minutes: pick some with --only.

With no GPU it rehearses: the same programs run on the CPU, at tiny sizes, and the figures mean nothing.
"""

from functools import cache, partial

import torch

from benchmarks.inputs.workspace import Workspace
from benchmarks.jobs.comparison import Row, compare
from benchmarks.jobs.embed_speed import Embedding
from benchmarks.jobs.train_speed import Training
from styleprint.base.console import say
from styleprint.base.parallel import usable_cores
from styleprint.runtime.device_jpegs import dali_obstacle
from styleprint.training.hardware import training_gpus

WORKERS = [usable_cores() - 1]
PEER_STEPS = {224: 120, 128: 120, 32: 240}  # by the side; the first half empties what the loader has read ahead


@cache
def peer_speed(work: Training, space: Workspace) -> float:
    """Two rows share one."""
    return work.peer(space, WORKERS)


def training(work: Training, *options: str) -> Row:
    """A run of real length compiles by default."""
    if training_gpus():
        compiled, briefer = "true", work._replace(steps=PEER_STEPS[work.side])
    else:
        compiled, work = "false", (briefer := work._replace(side=32, steps=4, batch=8))
    peer = "lightly" if work.stage == "contrastive" else "the plain loop"
    return Row(lambda space: work.ours(space, f"--compile={compiled}", *options), {peer: partial(peer_speed, briefer)})


def embedding(work: Embedding, *options: str) -> Row:
    work, given = (work, ["--device=cuda", *options]) if training_gpus() else (work._replace(files=8), [])
    script = partial(work.script, precision="fp16" if training_gpus() else "fp32", workers=WORKERS)
    peers = {"the usual script": "usual_script"} | ({} if dali_obstacle() else {"DALI": "dali_script"})
    return Row(
        lambda space: work.ours(space, *given), {peer: partial(script, script=name) for peer, name in peers.items()}
    )


def rows() -> dict[str, Row]:
    resnet50 = Embedding("paper/imagenette", "imagenet", 50_000)
    decoding = {} if dali_obstacle() else {"embed-resnet50-gpu-decode": embedding(resnet50, "--gpu-decode")}
    return {
        "moco-resnet50-224": training(Training("contrastive", "resnet50", 224, 120)),
        "moco-resnet50-224-streaming": training(Training("contrastive", "resnet50", 224, 120), "--memory_mb=0"),
        "moco-resnet18-128": training(Training("contrastive", "resnet18", 128, 400)),
        "moco-resnet18-32": training(Training("contrastive", "resnet18", 32, 1000)),
        "cvae-resnet50-224": training(Training("cvae", "resnet50", 224, 120)),
        "cvae-resnet18-32": training(Training("cvae", "resnet18", 32, 1000)),
        "embed-resnet50": embedding(resnet50),
        **decoding,
        "embed-photos": embedding(Embedding("photos", "imagenet", 50_000)),
    }


if __name__ == "__main__":
    if not training_gpus():
        say("There is no GPU, so this is a rehearsal on the CPU. Its figures mean nothing.")
    if obstacle := dali_obstacle():
        say(f"DALI is left out: {obstacle}")
    compare(__doc__, rows(), torch.cuda.get_device_name().replace("/", "-") if training_gpus() else "rehearsal")
