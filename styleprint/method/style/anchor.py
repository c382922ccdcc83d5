"""A style target found without labels: the part of a descriptor that images of different content share.

Each reference image is paired with its look-alikes among images of other content. The directions in which
partners agree are style; canonical correlation finds them in closed form.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from styleprint.method.config import Anchor
from styleprint.method.networks.frozen import Frozen, exact
from styleprint.method.style.conditions import Neighbourhood

PARTNERS = 10
RIDGE = 0.1  # of the mean eigenvalue, added before whitening
ROWS = 1024  # at a time


def too_near(settings: Anchor, neighbourhood: Neighbourhood) -> float:
    """The share of the images that cannot be partners. With few kinds of content, it covers a whole kind."""
    return max(settings.same_content, min(neighbourhood.one_kind, 0.5))


def find_partners(codes: Tensor, bank_codes: Tensor, places: Tensor, content_bank: Tensor, near: float) -> Tensor:
    """Rows of the bank [N, PARTNERS] that are nearest in style, of those outside the `near` share in content."""
    similarity = places @ content_bank.T
    probe = similarity[:, :512]  # the bank is in random order
    cut = probe.topk(max(1, round(near * probe.shape[1])), sorted=False).values
    likeness = (codes @ bank_codes.T).masked_fill(similarity >= cut.amin(dim=1, keepdim=True), -2)
    return likeness.topk(min(PARTNERS, len(bank_codes) // 2), sorted=False).indices


class StyleTarget(Frozen):
    axes: Tensor  # [descriptor, Z]
    bank: Tensor  # the reference images' descriptors along `axes`
    codes: Tensor  # the same, less their content's part, at unit length

    def __init__(self, settings: Anchor, **fitted: Tensor) -> None:
        super().__init__(**fitted)
        self.settings = settings

    def forward(self, descriptors: Tensor, content: Tensor, weights: Tensor, neighbourhood: Neighbourhood) -> Tensor:
        """Targets [N, Z] whose values have a mean square of 1, like the prior's. `weights` are its neighbours."""
        settings = self.settings
        with exact(descriptors):
            codes = descriptors @ self.axes
            codes = F.normalize(codes - weights @ self.bank if settings.subtract_content else codes)
            if settings.from_partners:
                places = neighbourhood.place(content)
                partners = find_partners(
                    codes, self.codes, places, neighbourhood.bank, too_near(settings, neighbourhood)
                )
                codes = F.normalize(codes.lerp(F.normalize(self.codes[partners].mean(dim=1)), settings.from_partners))
            scaled: Tensor = codes * codes.shape[1] ** 0.5
            return scaled


def fit_target(
    descriptors: Tensor, content: Tensor, neighbourhood: Neighbourhood, settings: Anchor, style_dim: int
) -> StyleTarget:
    own, places = descriptors, neighbourhood.bank
    if settings.subtract_content:
        own = own - torch.cat([neighbourhood.neighbours(part) @ descriptors for part in content.split(ROWS)])
    variances, directions = (part.float() for part in torch.linalg.eigh(own.T.cov().double()))  # fp32 may not converge
    variances = variances.clamp(min=0) + RIDGE * variances.mean() + 1e-12
    guess = F.normalize(own @ (directions / variances**0.25))
    near = too_near(settings, neighbourhood)
    pieces = zip(guess.split(ROWS), places.split(ROWS), strict=True)
    partners = torch.cat([find_partners(part, guess, here, places, near) for part, here in pieces])
    whitening = directions / variances.sqrt()
    white = own @ whitening
    shared = white.T @ white[partners].mean(dim=1) / len(white)
    agreement, turn = (part.float() for part in torch.linalg.eigh((shared + shared.T).double()))
    axes = (whitening @ turn * agreement.clamp(min=0)).flip(1)[:, :style_dim]
    axes = F.pad(axes, (0, style_dim - axes.shape[1]))
    return StyleTarget(settings, axes=axes, bank=descriptors @ axes, codes=F.normalize(own @ axes))
