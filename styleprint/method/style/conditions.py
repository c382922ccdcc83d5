"""From z_SI to the decoder's condition. This is part of the decoder, and is exported with it."""

from typing import Literal

from torch import Tensor
from torch.nn import functional as F

from styleprint.method.networks.frozen import Frozen, exact
from styleprint.method.style.kinds import neighbourhood_share, share_of_a_kind
from styleprint.method.style.projection import principal_axes

Share = float | Literal["auto"]

BANK_WIDTH = 128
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


class Neighbourhood(Frozen):
    """The mean of the reference images nearest in content. What is particular to an image must then be style."""

    centre: Tensor
    axes: Tensor
    bank: Tensor
    scale: Tensor

    def __init__(self, share: Share, **fitted: Tensor) -> None:
        super().__init__(**fitted)
        self.one_kind = float(fitted["kind"]) if share == "auto" else 0.0  # its share of the images, if it was found
        self.width, self.share = BANK_WIDTH, neighbourhood_share(self.one_kind) if share == "auto" else share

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


Condition = Standardised | Neighbourhood


def fit_neighbourhood(content: Tensor, share: Share) -> Neighbourhood:
    centre = content.mean(dim=0)
    centred = content - centre
    axes = principal_axes(centred, BANK_WIDTH)
    fitted = {"centre": centre, "axes": axes, "bank": F.normalize(centred @ axes)}
    if share == "auto":
        fitted["kind"] = share_of_a_kind(fitted["bank"])
    unscaled = Neighbourhood(share, **fitted, scale=content.new_ones(1))
    return Neighbourhood(share, **fitted, scale=1 / (unscaled(content[:1024]).std().view(1) + 1e-8))
