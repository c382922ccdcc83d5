"""From z_SI to the decoder's condition. This is part of the decoder, and is exported with it."""

import torch
from torch import Tensor
from torch.nn import functional as F

from styleprint.method.networks.frozen import Frozen, exact
from styleprint.method.style.projection import principal_axes

BANK_WIDTH = 128
STYLE_AXES = 32  # the most that `protect_style` takes out
EDGE = 0.2  # share of a neighbourhood over which membership fades


class Standardised(Frozen):
    """The paper's condition: z_SI itself, centred and scaled."""

    centre: Tensor
    scale: Tensor

    def __init__(self, content_width: int) -> None:
        super().__init__()
        self.width = content_width
        self.to_be_fitted("centre", "scale")

    def fit(self, content: Tensor, texture: Tensor | None) -> None:
        self.centre = content.mean(dim=0)
        self.scale = 1 / ((content - self.centre).std().view(1) + 1e-8)

    def forward(self, content: Tensor) -> Tensor:
        return (content - self.centre) * self.scale


def without_styles(centred: Tensor, texture: Tensor, budget: float) -> Tensor:
    """A matrix [D, D] that takes from content vectors what the leading texture components predict of them.

    Sketches are near each other whatever they show; left so, their look would count as content. Components go
    while they explain less than `budget` of the variance: a texture that explains more is the content.
    """
    effects = F.normalize(texture[:, :STYLE_AXES], dim=0).T @ centred  # [components, D]
    affordable = effects.square().sum(dim=1).cumsum(dim=0) < budget * centred.square().sum()
    basis = torch.linalg.qr(effects[affordable].T)[0]
    return torch.eye(centred.shape[1], device=centred.device) - basis @ basis.T


class Neighbourhood(Frozen):
    """The mean of the reference images nearest in content. What is particular to an image must then be style."""

    centre: Tensor
    axes: Tensor
    bank: Tensor
    scale: Tensor

    def __init__(self, share: float, protect_style: float) -> None:
        super().__init__()
        self.width, self.share, self.protect_style = BANK_WIDTH, share, protect_style
        self.to_be_fitted("centre", "axes", "bank", "scale")

    def fit(self, content: Tensor, texture: Tensor | None) -> None:
        self.centre = content.mean(dim=0)
        centred = content - self.centre
        if texture is not None and self.protect_style:
            keep = without_styles(F.normalize(centred), texture, self.protect_style)
            self.axes = keep @ principal_axes(centred @ keep, self.width)
        else:
            self.axes = principal_axes(centred, self.width)
        self.bank = self.place(content)
        self.scale = 1 / (self.average(self.bank, self.neighbours(content[:1024])).std().view(1) + 1e-8)

    def place(self, content: Tensor) -> Tensor:
        return F.normalize((content - self.centre) @ self.axes)

    def neighbours(self, content: Tensor) -> Tensor:
        """Weights [N, bank] that sum to 1. They fade at the edge, so a rounding error never swaps a neighbour in."""
        count = min(max(round(self.share * len(self.bank)), 5), len(self.bank))
        with exact(content):
            similarity = self.place(content) @ self.bank.T
            nearest = similarity.topk(count, sorted=False).values
            edge = nearest.amin(dim=1, keepdim=True)
            ramp = EDGE * 2 * (nearest.mean(dim=1, keepdim=True) - edge) + 1e-3
            weights = ((similarity - edge + 1e-3) / ramp).clamp(0, 1)
            return weights / weights.sum(dim=1, keepdim=True)

    @staticmethod
    def average(rows: Tensor, weights: Tensor) -> Tensor:
        with exact(rows):
            return weights @ rows

    def of(self, weights: Tensor) -> Tensor:
        return self.average(self.bank, weights) * self.scale

    def forward(self, content: Tensor) -> Tensor:
        return self.of(self.neighbours(content))
