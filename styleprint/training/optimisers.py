"""The optimisers, and the learning rate's curve, which depends on the step alone."""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import nn
from torch.optim import SGD, AdamW, Optimizer

from styleprint.method.objectives.objective import Optimisation

WARM_UP = 0.05  # share of the steps
MOMENTUM = 0.9
LARS_TRUST = 0.001


def rate_factor(step: int, steps: int) -> float:
    """A linear warm-up under a cosine."""
    return min(1, (step + 1) / (WARM_UP * steps)) * (1 + math.cos(math.pi * step / steps)) / 2


def build_optimiser(module: nn.Module, settings: Optimisation, unscheduled: Iterable[nn.Parameter] = ()) -> Optimizer:
    """Only matrices decay, or are adapted by LARS. `unscheduled` parameters keep the peak rate throughout."""
    fixed = set(unscheduled)
    trained = [parameter for parameter in module.parameters() if parameter.requires_grad]
    device = trained[0].device
    groups: list[dict[str, Any]] = []
    for matrix in (True, False):
        for scheduled in (True, False):
            if members := [p for p in trained if (p.ndim > 1) == matrix and (p not in fixed) == scheduled]:
                # A captured graph reads its rate from the device.
                rate = torch.tensor(settings.learning_rate, device=device)
                groups.append(
                    {
                        "params": members,
                        "lr": rate,
                        "scheduled": scheduled,
                        "weight_decay": settings.weight_decay * matrix,
                        "always_adapt": matrix,
                    }
                )
    if settings.name == "adamw":
        return AdamW(groups, fused=True, capturable=device.type == "cuda")
    if settings.name == "lars":
        from timm.optim import Lars  # slow to import, and the small network does without it

        return Lars(groups, momentum=MOMENTUM, trust_coeff=LARS_TRUST, foreach=True)
    # Zero buffers, since a first step that the fp16 scaler skips would leave fused SGD's own uninitialised.
    optimiser = SGD(groups, momentum=MOMENTUM, fused=True)
    for parameter in trained:
        optimiser.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
    return optimiser


def set_rate(optimiser: Optimizer, rate: float) -> None:
    for group in optimiser.param_groups:
        if group["scheduled"]:
            group["lr"].fill_(rate)
