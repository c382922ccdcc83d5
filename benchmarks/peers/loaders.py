"""The peers' DataLoader, at its best: workers are forked, so that none imports torch again."""

from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset


def loader_of(dataset: Dataset[Any], batch: int, workers: int, **options: Any) -> DataLoader[Any]:
    start, pinned = "fork" if workers else None, torch.cuda.is_available()
    return DataLoader(dataset, batch, num_workers=workers, multiprocessing_context=start, pin_memory=pinned, **options)
