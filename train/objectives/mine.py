"""The critic that estimates the mutual information between style and content (the paper's section 3.3)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from train.networks.heads import mlp


def jensen_shannon_bound(joint: Tensor, marginal: Tensor) -> Tensor:
    """Eq. 8, from the critic's scores [N] on true pairs and on pairs with a style drawn from the prior."""
    return -F.softplus(-joint).mean() - F.softplus(marginal).mean()


def donsker_varadhan_bound(joint: Tensor, shuffled: Tensor) -> Tensor:
    """Eq. 6 with its missing exponential: a lower bound on the mutual information, in nats."""
    return joint.mean() - (shuffled.logsumexp(dim=0) - math.log(len(shuffled)))


def scale_gradient(values: Tensor, factor: float) -> Tensor:
    """The same values, through which the gradient flows multiplied by `factor`."""
    return values.detach() + factor * (values - values.detach())


class Critic(nn.Module):
    def __init__(self, style_dim: int, condition_dim: int, width: int, weight: float) -> None:
        super().__init__()
        self.layers = mlp(style_dim + condition_dim, width, width, 1)
        self.weight = weight

    def score(self, style: Tensor, condition: Tensor) -> Tensor:
        scores: Tensor = self.layers(torch.cat([style, condition], dim=1))
        return scores[:, 0].float()

    def forward(self, style: Tensor, condition: Tensor) -> tuple[Tensor, Tensor]:
        """The bound, and the mutual information for the log.

        Descending on minus the bound plays both sides of Eq. 10 in one backward pass: the critic climbs the
        bound, and the encoder, whose gradient is reversed, descends `weight` times it.
        """
        styles = torch.cat([scale_gradient(style, -self.weight), torch.randn_like(style)])
        joint, marginal = self.score(styles, condition.repeat(2, 1)).chunk(2)
        with torch.no_grad():
            information = donsker_varadhan_bound(joint, self.score(style.roll(1, dims=0), condition))
        return jensen_shannon_bound(joint, marginal), information
