"""Timing a peer's training loop once it is warm."""

import time
from collections.abc import Callable
from typing import Any

from torch.utils.data import Dataset, RandomSampler

from benchmarks.peers.loaders import loader_of


def time_loop(dataset: Dataset[Any], step: Callable[[Any], float], batch: int, steps: int, workers: int) -> None:
    """Print images per second over the later half of the steps."""
    sampler = RandomSampler(dataset, replacement=True, num_samples=batch * (steps + 4 * workers))  # type: ignore[arg-type]
    batches = iter(loader_of(dataset, batch, workers, sampler=sampler))
    for _ in range(steps // 2):
        step(next(batches))
    began = time.monotonic()
    for _ in range(steps // 2):
        step(next(batches))
    print(batch * (steps // 2) / (time.monotonic() - began))
