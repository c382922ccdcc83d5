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


class StyleTarget(Frozen):
    axes: Tensor  # [descriptor, Z]
    bank: Tensor  # the reference images' descriptors along `axes`
    codes: Tensor  # the same, less their content's part, at unit length

    def __init__(self, settings: Anchor, style_dim: int) -> None:
        super().__init__()
        self.settings, self.style_dim = settings, style_dim
        self.to_be_fitted("axes", "bank", "codes")

    def partners(self, codes: Tensor, bank_codes: Tensor, places: Tensor, content_bank: Tensor) -> Tensor:
        """Rows of the bank [N, PARTNERS] that are nearest in style, of those that are not near in content."""
        similarity = places @ content_bank.T
        probe = similarity[:, :512]  # the bank is in random order
        cut = probe.topk(max(1, round(self.settings.same_content * probe.shape[1])), sorted=False).values
        likeness = (codes @ bank_codes.T).masked_fill(similarity >= cut.amin(dim=1, keepdim=True), -2)
        return likeness.topk(min(PARTNERS, len(bank_codes) // 2), sorted=False).indices

    def bank_partners(self, codes: Tensor, content_bank: Tensor) -> Tensor:
        pieces = zip(codes.split(ROWS), content_bank.split(ROWS), strict=True)
        return torch.cat([self.partners(part, codes, places, content_bank) for part, places in pieces])

    def fit(self, descriptors: Tensor, content: Tensor, neighbourhood: Neighbourhood) -> None:
        own = descriptors
        if self.settings.subtract_content:
            own = own - torch.cat([neighbourhood.neighbours(part) @ descriptors for part in content.split(ROWS)])
        variances, directions = torch.linalg.eigh(own.T.cov())
        variances = variances.clamp(min=0) + RIDGE * variances.mean() + 1e-12
        first_guess = F.normalize(own @ (directions / variances**0.25))
        whitening = directions / variances.sqrt()
        white = own @ whitening
        shared = white.T @ white[self.bank_partners(first_guess, neighbourhood.bank)].mean(dim=1) / len(white)
        agreement, turn = torch.linalg.eigh(shared + shared.T)
        axes = (whitening @ turn * agreement.clamp(min=0)).flip(1)[:, : self.style_dim]
        self.axes = F.pad(axes, (0, self.style_dim - axes.shape[1]))
        self.bank, self.codes = descriptors @ self.axes, F.normalize(own @ self.axes)

    def forward(self, descriptors: Tensor, content: Tensor, weights: Tensor, neighbourhood: Neighbourhood) -> Tensor:
        """Targets [N, Z] whose values have a mean square of 1, like the prior's. `weights` are its neighbours."""
        with exact(descriptors):
            codes = descriptors @ self.axes
            codes = F.normalize(codes - weights @ self.bank if self.settings.subtract_content else codes)
            if self.settings.from_partners:
                partners = self.partners(codes, self.codes, neighbourhood.place(content), neighbourhood.bank)
                codes = F.normalize(
                    codes.lerp(F.normalize(self.codes[partners].mean(dim=1)), self.settings.from_partners)
                )
            scaled: Tensor = codes * self.style_dim**0.5
            return scaled
