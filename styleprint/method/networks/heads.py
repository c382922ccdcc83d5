"""Multi-layer perceptrons."""

import itertools
from collections.abc import Callable

from torch import nn


def mlp(*widths: int, normalised: bool = False, activation: Callable[[], nn.Module] = nn.ReLU) -> nn.Sequential:
    """Linear layers through `widths`. The hidden ones are activated, after BatchNorm if `normalised`."""
    layers: list[nn.Module] = []
    for before, after in itertools.pairwise(widths[:-1]):
        layers += [nn.Linear(before, after, bias=not normalised), *[nn.BatchNorm1d(after)] * normalised, activation()]
    return nn.Sequential(*layers, nn.Linear(widths[-2], widths[-1]))
