"""Modules that training uses and never changes."""

from contextlib import AbstractContextManager
from typing import Self

import torch
from torch import Tensor, nn


class Frozen(nn.Module):
    """Always in eval mode, with no gradients. It is built from its fitted tensors, so it is never half made."""

    def __init__(self, **fitted: Tensor) -> None:
        super().__init__()
        for name, tensor in fitted.items():
            self.register_buffer(name, tensor)

    def train(self, mode: bool = True) -> Self:
        self.requires_grad_(False)
        return super().train(False)


def exact(like: Tensor) -> AbstractContextManager[None]:
    """A block in fp32, for norms, covariances and logits, which half precision would overflow or blur."""
    return torch.autocast(like.device.type, enabled=False)
