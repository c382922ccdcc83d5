"""A data set small enough to decode once and keep on the training device."""

import itertools
from collections.abc import Generator

import numpy as np
import torch

from styleprint.method.batch import Batch
from styleprint.training.cluster import Cluster
from styleprint.training.data.feed import Position


class Resident:
    """Ranks take their slices of one order, so a run sees the same batches at any world size."""

    layout = "memory"

    def __init__(self, columns: Batch, batch_size: int, seed: int, cluster: Cluster, unreadable: int = 0) -> None:
        self.columns = {name: column.to(cluster.device) for name, column in columns.items()}
        self.count = len(columns["image"])
        self.batch_size, self.seed, self.cluster = batch_size, seed, cluster
        self.unreadable = unreadable if cluster.main else 0

    def batches(self, position: Position) -> Generator[Batch]:
        passed, skip = divmod(position.batches * self.batch_size, self.count)
        waiting = torch.empty(0, dtype=torch.int64, device=self.cluster.device)
        for epoch in itertools.count(position.epoch + passed):
            order = np.random.default_rng([self.seed, epoch]).permutation(self.count)[skip:]
            waiting, skip = torch.cat([waiting, torch.from_numpy(order).to(waiting.device, non_blocking=True)]), 0
            while len(waiting) >= self.batch_size:
                rows = waiting[: self.batch_size].chunk(self.cluster.world)[self.cluster.rank]
                waiting = waiting[self.batch_size :]
                yield {name: column.index_select(0, rows) for name, column in self.columns.items()}
