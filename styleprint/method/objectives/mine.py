"""The critic that estimates the mutual information between style and content (the paper's section 3.3)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleprint.method.networks.heads import mlp


def jensen_shannon_bound(joint: Tensor, marginal: Tensor) -> Tensor:
    """Eq. 8, from the critic's scores [N] on true pairs and on pairs with a style drawn from the prior."""
    return -F.softplus(-joint).mean() - F.softplus(marginal).mean()


def donsker_varadhan_bound(joint: Tensor, shuffled: Tensor) -> Tensor:
    """Eq. 6 with its missing exponential: a lower bound on the mutual information, in nats."""
    return joint.mean() - (shuffled.logsumexp(dim=0) - math.log(len(shuffled)))


def scale_gradient(values: Tensor, factor: float) -> Tensor:
    """The same values, through which the gradient flows multiplied by `factor`."""
    return values.detach() + factor * (values - values.detach())


class Statistics(nn.Module):
    """The paper's statistics network T."""

    def __init__(self, style_dim: int, condition_dim: int, width: int) -> None:
        super().__init__()
        self.layers = mlp(style_dim + condition_dim, width, width, 1)

    def score(self, style: Tensor, other: Tensor, condition: Tensor) -> Tensor:
        """[2, N]: the scores of the true pairs, and of the pairs with the `other` styles."""
        scores: Tensor = self.layers(torch.cat([torch.cat([style, other]), condition.repeat(2, 1)], dim=1))
        return scores.float().view(2, -1)


class Critic(Statistics):
    def forward(self, style: Tensor, condition: Tensor, weight: float) -> Tensor:
        """The bound of Eq. 8.

        Descending on minus the bound plays both sides of Eq. 10 in one backward pass: the critic climbs the
        bound, and the encoder, whose gradient is reversed, descends `weight` times it.
        """
        return jensen_shannon_bound(*self.score(scale_gradient(style, -weight), torch.randn_like(style), condition))


class InformationMeter(Statistics):
    """For the log only. The critic never sees shuffled pairs, so its scores for them bound nothing of use."""

    def forward(self, style: Tensor, condition: Tensor) -> tuple[Tensor, Tensor]:
        """The bound that trains the meter, and the mutual information. No gradient reaches `style`."""
        joint, shuffled = self.score(style.detach(), style.detach().roll(1, dims=0), condition)
        return jensen_shannon_bound(joint, shuffled), donsker_varadhan_bound(joint, shuffled).detach()
