"""Principal components, fitted once to the reference images."""

import torch
from torch import Tensor
from torch.nn import functional as F

from styleprint.method.networks.frozen import Frozen, exact


def principal_axes(centred: Tensor, count: int) -> Tensor:
    """[D, count], strongest first. Columns past the data's rank are zero."""
    rank = min(count, *centred.shape)
    axes = torch.svd_lowrank(centred, min(rank + 16, *centred.shape), niter=3)[2][:, :rank]
    return F.pad(axes, (0, count - rank))


class Projection(Frozen):
    centre: Tensor
    axes: Tensor

    @property
    def width(self) -> int:
        return self.axes.shape[1]

    def forward(self, rows: Tensor) -> Tensor:
        with exact(rows):
            return (rows - self.centre) @ self.axes


def fit_projection(rows: Tensor, width: int) -> Projection:
    """It standardises its input, then keeps `width` components, whose variances add up to 1."""
    centre, deviation = rows.mean(dim=0), rows.std(dim=0)
    deviation = deviation + 0.05 * deviation.mean() + 1e-8  # a nearly constant column is noise
    axes = principal_axes((rows - centre) / deviation, width) / deviation[:, None]
    return Projection(centre=centre, axes=axes / (((rows - centre) @ axes).var(dim=0).sum().sqrt() + 1e-8))
