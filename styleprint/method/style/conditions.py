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

    @property
    def width(self) -> int:
        return len(self.centre)

    def forward(self, content: Tensor) -> Tensor:
        return (content - self.centre) * self.scale


def fit_standardised(content: Tensor) -> Standardised:
    centre = content.mean(dim=0)
    return Standardised(centre=centre, scale=1 / ((content - centre).std().view(1) + 1e-8))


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

    def __init__(self, share: float, **fitted: Tensor) -> None:
        super().__init__(**fitted)
        self.width, self.share = BANK_WIDTH, share

    def place(self, content: Tensor) -> Tensor:
        return F.normalize((content - self.centre) @ self.axes)

    def neighbours(self, content: Tensor) -> Tensor:
        with exact(content):
            return self.around(self.place(content))

    def around(self, places: Tensor) -> Tensor:
        """Weights [N, bank] that sum to 1. They fade at the edge, so a rounding error never swaps a neighbour in."""
        count = min(max(round(self.share * len(self.bank)), 5), len(self.bank))
        with exact(places):
            similarity = places @ self.bank.T
            nearest = similarity.topk(count, sorted=False).values
            edge = nearest.amin(dim=1, keepdim=True)
            ramp = EDGE * 2 * (nearest.mean(dim=1, keepdim=True) - edge) + 1e-3
            weights = ((similarity - edge + 1e-3) / ramp).clamp(0, 1)
            return weights / weights.sum(dim=1, keepdim=True)

    def of(self, weights: Tensor) -> Tensor:
        with exact(weights):
            return weights @ self.bank * self.scale

    def forward(self, content: Tensor) -> Tensor:
        return self.of(self.neighbours(content))


def fit_neighbourhood(content: Tensor, share: float, texture: Tensor | None, protect_style: float) -> Neighbourhood:
    centre = content.mean(dim=0)
    centred = content - centre
    if texture is not None and protect_style:
        keep = without_styles(F.normalize(centred), texture, protect_style)
        axes = keep @ principal_axes(centred @ keep, BANK_WIDTH)
    else:
        axes = principal_axes(centred, BANK_WIDTH)
    fitted = {"centre": centre, "axes": axes, "bank": F.normalize(centred @ axes)}
    unscaled = Neighbourhood(share, **fitted, scale=content.new_ones(1))
    return Neighbourhood(share, **fitted, scale=1 / (unscaled(content[:1024]).std().view(1) + 1e-8))
