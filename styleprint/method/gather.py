"""Tensors from all ranks, with gradients."""

from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor


def world_size() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def own_rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


class Gather(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor) -> Tensor:
        parts = [torch.empty_like(rows) for _ in range(world_size())]
        dist.all_gather(parts, rows)
        return torch.cat(parts)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        # Every rank's loss used these rows. Summing here and averaging in DDP gives one rank's gradient.
        total = gradients[0].clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total)
        return total.chunk(world_size())[own_rank()]


def gather(rows: Tensor) -> Tensor:
    """[N, ...] on each rank to [world * N, ...], in rank order."""
    gathered: Tensor = rows if world_size() == 1 else Gather.apply(rows.contiguous())
    return gathered
