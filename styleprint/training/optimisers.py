"""Fused optimisers and the learning rate's curve, which depends on the step alone."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.optim import SGD, AdamW, Optimizer

from styleprint.method.config import Optimiser

WARM_UP = 0.05  # share of the steps
MOMENTUM = 0.9
LARS_TRUST = 0.001


class Recipe(NamedTuple):
    name: Optimiser
    learning_rate: float
    weight_decay: float


def rate_factor(step: int, steps: int) -> float:
    """A linear warm-up under a cosine."""
    return min(1, (step + 1) / (WARM_UP * steps)) * (1 + math.cos(math.pi * step / steps)) / 2


class Lars(SGD):
    """You et al. 2017: SGD in which each matrix's step is scaled by its norm over its gradient's norm."""

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices = [parameter for parameter in group["params"] if parameter.ndim > 1]
            if matrices:
                gradients = [matrix.grad for matrix in matrices]
                torch._foreach_add_(gradients, matrices, alpha=group["lars_decay"])
                size, push = torch.stack(torch._foreach_norm(matrices)), torch.stack(torch._foreach_norm(gradients))
                trust = torch.where((size > 0) & (push > 0), LARS_TRUST * size / push, 1.0)
                torch._foreach_mul_(gradients, trust.unbind())
        super().step()


def build_optimiser(module: nn.Module, recipe: Recipe, unscheduled: Iterable[nn.Parameter] = ()) -> Optimizer:
    """Only matrices decay. `unscheduled` parameters keep the peak rate throughout."""
    fixed = set(unscheduled)
    trained = [parameter for parameter in module.parameters() if parameter.requires_grad]
    device = trained[0].device
    decay = "lars_decay" if recipe.name == "lars" else "weight_decay"
    groups: list[dict[str, Any]] = []
    for matrix in (True, False):
        for scheduled in (True, False):
            if members := [p for p in trained if (p.ndim > 1) == matrix and (p not in fixed) == scheduled]:
                # A captured graph reads its rate from the device.
                rate = torch.tensor(recipe.learning_rate, device=device)
                groups.append(
                    {"params": members, "lr": rate, "scheduled": scheduled, decay: recipe.weight_decay * matrix}
                )
    if recipe.name == "adamw":
        return AdamW(groups, fused=True, capturable=device.type == "cuda")
    # Zero buffers, since a first step that the fp16 scaler skips would leave fused SGD's own uninitialised.
    optimiser = (Lars if recipe.name == "lars" else SGD)(groups, momentum=MOMENTUM, fused=True)
    for parameter in trained:
        optimiser.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
    return optimiser


def set_rate(optimiser: Optimizer, rate: float) -> None:
    for group in optimiser.param_groups:
        if group["scheduled"]:
            group["lr"].fill_(rate)
