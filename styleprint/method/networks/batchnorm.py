"""BatchNorm over less, or more, than one rank's batch. Both keep the plain layer's weights and names."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from styleprint.method.gather import gather, own_rank, world_size

GROUPS = 4  # over all ranks, unless there are more ranks than that
SMALLEST_GROUP = 16


class AnyRank(_BatchNorm):
    def _check_input_dim(self, input: Tensor) -> None:
        """Takes [N, C] and [N, C, H, W] alike."""

    def track(self, mean: Tensor, variance: Tensor) -> None:
        for running, now in ((self.running_mean, mean), (self.running_var, variance)):
            if running is not None and self.momentum:
                running.lerp_(now.detach(), self.momentum)

    def normalised(self, values: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
        """Of `values` [..., C]."""
        values = (values - mean) * (variance + self.eps).rsqrt()
        return values * self.weight + self.bias if self.affine else values


class SplitBatchNorm(AnyRank):
    """Normalises parts of a rank's batch apart, as several GPUs would."""

    def __init__(self, *arguments: Any, parts: int) -> None:
        super().__init__(*arguments)
        self.parts = parts

    def forward(self, input: Tensor) -> Tensor:
        normalise = super().forward
        if not self.training:
            return normalise(input)
        if torch.compiler.is_compiling() and len(input) % self.parts == 0:
            return self.all_at_once(input)
        sizes = [(len(input) + part) // self.parts for part in reversed(range(self.parts))]
        # Not `tensor_split`, whose backward pass fills a whole batch of zeros for each part.
        return torch.cat([normalise(part) for part in input.split(sizes)])

    def all_at_once(self, input: Tensor) -> Tensor:
        """The same result as one reduction, which a compiler fuses with its neighbours as it does a plain layer's."""
        values = input.float().movedim(1, -1)  # [..., C]
        parts = values.reshape(self.parts, -1, self.num_features)
        variances, means = torch.var_mean(parts, dim=1, correction=0, keepdim=True)
        for mean, variance in zip(means, variances * parts.shape[1] / (parts.shape[1] - 1), strict=True):
            self.track(mean[0], variance[0])
        return self.normalised(parts, means, variances).view(values.shape).movedim(-1, 1).to(input.dtype)


class GlobalBatchNorm(AnyRank):
    """Statistics over all ranks, or over this rank's one of several `groups`. Unlike SyncBatchNorm, it runs on CPUs."""

    def __init__(self, *arguments: Any, groups: int = 1) -> None:
        super().__init__(*arguments)
        group_of = [rank * groups // world_size() for rank in range(world_size())]
        self.first, self.ranks = group_of.index(group_of[own_rank()]), group_of.count(group_of[own_rank()])

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return super().forward(input)
        values = input.float().movedim(1, -1)  # [..., C]
        moments = torch.var_mean(values.flatten(0, -2), dim=0, correction=0, keepdim=True)
        variances, means = (gather(moment).narrow(0, self.first, self.ranks) for moment in moments)
        mean, variance = means.mean(dim=0), variances.mean(dim=0) + means.var(dim=0, correction=0)
        self.track(mean, variance)
        return self.normalised(values, mean, variance).movedim(-1, 1).to(input.dtype)


def replace_batchnorm(module: nn.Module, kind: Callable[..., _BatchNorm]) -> None:
    for name, child in module.named_children():
        if isinstance(child, _BatchNorm):
            layer = kind(child.num_features, child.eps, child.momentum, child.affine)
            layer.load_state_dict(child.state_dict())
            setattr(module, name, layer)
        else:
            replace_batchnorm(child, kind)


def normalise_over_ranks(module: nn.Module) -> None:
    if world_size() > 1:
        replace_batchnorm(module, nn.SyncBatchNorm if torch.distributed.get_backend() == "nccl" else GlobalBatchNorm)


def normalise_in_groups(module: nn.Module, batch_size: int) -> None:
    """Cut the batch of all ranks into groups that are never tiny: parts of a rank's share, or several ranks' shares."""
    world = world_size()
    share = batch_size // world
    if share >= SMALLEST_GROUP or world == 1:
        parts = min(-(-GROUPS // world), share // SMALLEST_GROUP)
        replace_batchnorm(module, partial(SplitBatchNorm, parts=max(1, parts)))
    else:
        groups = min(GROUPS, world // -(-SMALLEST_GROUP // max(1, share)))
        replace_batchnorm(module, partial(GlobalBatchNorm, groups=max(1, groups)))
