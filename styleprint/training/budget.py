"""Decisions about time: how many steps fit in a budget, and whether compiling repays itself."""

import sys
import time
from collections.abc import Callable

import torch

from styleprint.method.config import Config, Stage
from styleprint.training.cluster import Cluster
from styleprint.training.runs.run import StageName

CONTRASTIVE_SHARE = 0.5  # of `minutes`
CONTRASTIVE_SHARE_IF_CAPPED = 0.85  # where stage two has its most_steps
LEAST_SHARE = 0.25  # of a budget: what is left for steps, however long the work before them took
WARM_STEPS = 4  # the first steps pick kernels, compile and capture
TIMED_SHARE = 0.05  # of the time left
RESERVE = 0.04  # of the time left, for scores and checkpoints
COMPILE_FROM_MINUTES = 20
COMPILE_FROM_IMAGES = 5_000_000


def stage_seconds(config: Config, stage: StageName, spent: float) -> float | None:
    if not config.minutes:
        return None
    budget, share = 60 * config.minutes, CONTRASTIVE_SHARE_IF_CAPPED if config.cvae.most_steps else CONTRASTIVE_SHARE
    return budget * share if stage == "contrastive" else max(budget - spent, LEAST_SHARE * budget)


def worth_compiling(config: Config, settings: Stage, cluster: Cluster) -> bool:
    """Compiling takes up to two minutes."""
    if config.compile is not None:
        return config.compile
    images = settings.steps * settings.batch_size / cluster.world
    long = config.minutes >= COMPILE_FROM_MINUTES if config.minutes else images >= COMPILE_FROM_IMAGES
    return cluster.device.type == "cuda" and long


def pace(advance: Callable[[], None], deadline: float, most_steps: int | None, cluster: Cluster) -> int:
    """Time some real steps, and return how many more fit before the deadline. All ranks get one answer.

    The timed steps count toward `most_steps`.
    """

    def seconds_left() -> float:
        if cluster.device.type == "cuda":
            torch.cuda.synchronize()
        return -cluster.combine(time.monotonic() - deadline)[0]

    most = most_steps or sys.maxsize
    spare = int(most * TIMED_SHARE)  # steps that may go to timing
    if spare <= WARM_STEPS:
        return most
    at_start, warming = seconds_left(), 0
    while warming < WARM_STEPS and (not warming or seconds_left() > at_start / 2):
        advance()
        warming += 1
    warm = left = seconds_left()
    timed = 0
    while not timed or (warm - left < min(TIMED_SHARE * warm, 10) and warming + timed < spare):
        for _ in range(1 + timed // 4):  # few waits for the device, however short a step is
            advance()
            timed += 1
        left = seconds_left()
    return max(1, min(int(left * (1 - RESERVE) * timed / (warm - left)), most - warming - timed))
