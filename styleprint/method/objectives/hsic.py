"""A closed-form measure of dependence: unbiased, normalised HSIC (Song et al. 2012)."""

import torch
from torch import Tensor

BANDWIDTHS = (0.15, 0.5, 1.5)  # as shares of the mean squared distance


def centred_kernel(rows: Tensor) -> Tensor:
    """The U-centred sum of RBF kernels [N, N] between rows [N, D]."""
    count, gram = len(rows), rows @ rows.T
    distances = (gram.diagonal() + gram.diagonal()[:, None] - 2 * gram).clamp(min=0)
    distances = distances / (distances.mean().detach() + 1e-12)
    off_diagonal = 1 - torch.eye(count, device=rows.device)
    kernel = torch.stack([(distances * (-1 / width)).exp() for width in BANDWIDTHS]).sum(dim=0) * off_diagonal
    means = kernel.sum(dim=0) / (count - 2)
    return (kernel - means - means[:, None] + means.sum() / (count - 1)) * off_diagonal


def hsic(first: Tensor, second: Tensor) -> Tensor:
    """About 0 for independent rows, and 1 for rows with the same geometry."""
    first, second = centred_kernel(first), centred_kernel(second)
    return (first * second).sum() / (first.square().sum() * second.square().sum() + 1e-12).sqrt()
