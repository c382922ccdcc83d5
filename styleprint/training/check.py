"""Trying every way of training that this machine has, against plain steps in fp32."""

from collections.abc import Callable
from functools import partial

import torch

from styleprint.method.config import Precision
from styleprint.method.objectives.methods import METHODS
from styleprint.runtime.check import Checked, checked, images_per_second, made_up_pictures
from styleprint.training import faster
from styleprint.training.cluster import Cluster
from styleprint.training.faster import Advance, Outcome
from styleprint.training.hardware import half_precision, why_no_gpu
from styleprint.training.runs.recipes import load_config
from styleprint.training.step import Step

BATCH = 128
SMALL_MOCO = ["--image.size=32", "--contrastive.network=small", "--contrastive.queue=4096"]


class Rehearsal:
    """A small MoCo, with the same weights and draws whatever its precision."""

    def __init__(self, precision: Precision) -> None:
        config = load_config("imagenet", [*SMALL_MOCO, f"--contrastive.batch_size={BATCH}"])
        self.cluster = Cluster(precision)
        torch.manual_seed(0)
        self.step = Step(self.cluster.place(METHODS["moco"](config)), self.cluster, compiled=False)
        self.batch = {"image": torch.from_numpy(made_up_pictures(BATCH, 32)).to(self.cluster.device)}
        self.trial = self.step.trial(self.batch)

    def speed(self, expected: Outcome, build: Callable[[], Advance] | None = None) -> float:
        advance = build() if build else self.step.advance
        self.trial.compare(expected, self.trial.run(advance))
        self.step.advance = advance  # each path builds on the last that agreed
        return images_per_second(lambda: advance(self.batch).cpu(), BATCH)


def check_training() -> list[Checked]:
    used = Rehearsal("fp32")
    expected, device = used.trial.run(used.step.advance), used.cluster.device
    on_gpu, half = device.type == "cuda", half_precision(device)

    def in_half() -> float:
        nonlocal used
        speed = (rehearsal := Rehearsal(half or "fp32")).speed(expected)
        used = rehearsal
        return speed

    where = "CUDA" if on_gpu else "CPU"
    paths = [
        checked(f"training: {where} fp32", None, partial(used.speed, expected)),
        checked(f"training: {where} {half or 'bf16'}", None if half else "this CPU has no bf16", in_half),
    ]
    cluster, step = used.cluster, used.step
    paths = [path._replace(used=path.name.endswith(cluster.precision)) for path in paths]
    if obstacle := why_no_gpu():
        paths += [Checked("training: CUDA", False, None, None, obstacle.rstrip("."))]
    for name, obstacle, build in (
        ("compiled", faster.compile_obstacle(cluster) if on_gpu else "it repays itself only on a GPU", step.compiled),
        ("graph capture", faster.capture_obstacle(cluster), partial(step.captured, used.batch)),
    ):
        path = checked(f"training: {name}, for long runs", obstacle, partial(used.speed, expected, build))
        paths += [path._replace(used=bool(path.agrees))]
    return paths
