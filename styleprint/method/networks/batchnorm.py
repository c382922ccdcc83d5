"""BatchNorm over less, or more, than one rank's batch. Both keep the plain layer's weights and names."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from styleprint.method.gather import gather, world_size

GROUPS = 4  # over all ranks, unless there are more ranks than that
SMALLEST_GROUP = 16


def groups_of(share: int) -> int:
    """Into how many groups a rank can cut its `share` of the batch: none if that is too small for one."""
    return min(-(-GROUPS // world_size()), share // SMALLEST_GROUP)


class AnyRank(_BatchNorm):
    def _check_input_dim(self, input: Tensor) -> None:
        """Takes [N, C] and [N, C, H, W] alike."""


class SplitBatchNorm(AnyRank):
    """Normalises parts of the batch apart, as several GPUs would. MoCo needs that to hide a query's own key."""

    def forward(self, input: Tensor) -> Tensor:
        normalise = super().forward
        if not self.training:
            return normalise(input)
        return torch.cat([normalise(part) for part in input.tensor_split(max(1, groups_of(len(input))))])


class GlobalBatchNorm(AnyRank):
    """Statistics over all ranks, on CPUs, where torch's SyncBatchNorm does not run."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return super().forward(input)
        values = input.float().movedim(1, -1)  # [..., C]
        variances, means = map(gather, torch.var_mean(values.flatten(0, -2), dim=0, correction=0, keepdim=True))
        mean, variance = means.mean(dim=0), variances.mean(dim=0) + means.var(dim=0, correction=0)
        for running, now in ((self.running_mean, mean), (self.running_var, variance)):
            if running is not None and self.momentum:
                running.lerp_(now.detach(), self.momentum)
        values = (values - mean) * (variance + self.eps).rsqrt()
        if self.affine:
            values = values * self.weight + self.bias
        return values.movedim(-1, 1).to(input.dtype)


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
