"""Trying every way of training that this machine has, against plain steps in fp32."""

from collections.abc import Callable
from functools import partial

import torch

from styleprint.method.objectives.methods import METHODS
from styleprint.runtime.check import Checked, checked, images_per_second, made_up_pictures
from styleprint.training import faster
from styleprint.training.cluster import Cluster
from styleprint.training.faster import Advance
from styleprint.training.hardware import half_precision, why_no_gpu
from styleprint.training.runs.recipes import load_config
from styleprint.training.step import Step

BATCH = 128
SMALL_MOCO = ["--image.size=32", "--contrastive.network=small", "--contrastive.queue=4096"]


def check_training() -> list[Checked]:
    cluster, config = Cluster("fp32"), load_config("imagenet", [*SMALL_MOCO, f"--contrastive.batch_size={BATCH}"])
    torch.manual_seed(0)
    step = Step(cluster.place(METHODS["moco"](config)), cluster, compiled=False)
    batch = {"image": torch.from_numpy(made_up_pictures(BATCH, 32)).to(cluster.device)}
    trial, on_gpu, half = step.trial(batch), cluster.device.type == "cuda", half_precision(cluster.device)
    expected = trial.run(step.advance)

    def speed(build: Callable[[], Advance]) -> float:
        trial.compare(expected, advance := build())
        step.advance = advance  # each path builds on the last that agreed
        return images_per_second(lambda: advance(batch).cpu(), BATCH)

    def in_half() -> Advance:
        cluster.precision = half or "fp32"
        return step.advance

    where = "CUDA" if on_gpu else "CPU"
    paths = [checked(f"training: {where} fp32", None, partial(speed, lambda: step.advance))]
    paths += [
        checked(
            f"training: {where} {half or 'bf16'}", None if half else "this CPU has no bf16", partial(speed, in_half)
        )
    ]
    if not paths[-1].agrees:
        cluster.precision = "fp32"
    paths = [path._replace(used=path.name.endswith(cluster.precision)) for path in paths]
    if obstacle := why_no_gpu():
        paths += [Checked("training: CUDA", False, None, None, obstacle.rstrip("."))]
    for name, obstacle, build in (
        ("compiled", faster.compile_obstacle(cluster) if on_gpu else "it repays itself only on a GPU", step.compiled),
        ("graph capture", faster.capture_obstacle(cluster), partial(step.captured, batch)),
    ):
        path = checked(f"training: {name}, for long runs", obstacle, partial(speed, build))
        paths += [path._replace(used=bool(path.agrees))]
    return paths
