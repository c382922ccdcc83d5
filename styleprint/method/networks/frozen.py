"""Modules that training uses and never changes, and running them over many images."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Self

import torch
from torch import Tensor, nn

from styleprint.training.data.feed import Batch

CHUNK_PIXELS = {"cpu": 2**15, "cuda": 2**23}  # a CPU is fastest while the activations stay near its cache


class Frozen(nn.Module):
    """Always in eval mode, with no gradients. A buffer that `fit` fills starts empty."""

    def train(self, mode: bool = True) -> Self:
        self.requires_grad_(False)
        return super().train(False)

    def to_be_fitted(self, *names: str) -> None:
        for name in names:
            self.register_buffer(name, torch.empty(0))


def exact(like: Tensor) -> AbstractContextManager[None]:
    """A block in fp32, for norms, covariances and logits, which half precision would overflow or blur."""
    return torch.autocast(like.device.type, enabled=False)


def chunks(columns: Batch, device: torch.device) -> Iterator[Batch]:
    images = columns["image"]
    rows = max(16, CHUNK_PIXELS[device.type] // (images.shape[1] * images.shape[2]))
    for start in range(0, len(images), rows):
        yield {name: column[start : start + rows].to(device) for name, column in columns.items()}


@torch.no_grad()
def over_chunks(work: Callable[[Batch], Batch], columns: Batch, device: torch.device) -> Batch:
    """`work` on all rows, a chunk at a time."""
    results: Batch = {}
    done = 0
    for chunk in chunks(columns, device):
        for name, part in work(chunk).items():
            if name not in results:
                results[name] = part.new_empty(len(columns["image"]), *part.shape[1:])
            results[name][done : done + len(part)] = part
        done += len(chunk["image"])
    return results
