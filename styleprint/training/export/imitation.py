"""The neighbourhood's bank has a content vector for each reference image. A model that is handed on must not.

So the exported decoder has a small network in the bank's place, fitted in closed form to give the same conditions.
Replacing the rows by the means of small groups would not do: a decoder reads much from small shifts of its condition.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from styleprint.method.networks.frozen import Frozen
from styleprint.method.style.conditions import Neighbourhood

FEATURES = 2048
NEARBY = 8192  # more places than features, so that the weights cannot be solved for the images
REACH = 0.3  # of those places from an image, as a share of the difference between two others
RIDGE = 1e-5
ROWS = 1024  # at a time


def features(places: Tensor, directions: Tensor, offsets: Tensor) -> Tensor:
    return torch.cat([places, (places @ directions + offsets).relu()], dim=1)


class Imitation(Frozen):
    centre: Tensor
    axes: Tensor
    directions: Tensor  # random, each a mixture of all reference images
    offsets: Tensor
    weights: Tensor

    def forward(self, content: Tensor) -> Tensor:
        return features(F.normalize((content - self.centre) @ self.axes), self.directions, self.offsets) @ self.weights


@torch.no_grad()
def imitate(neighbourhood: Neighbourhood) -> Imitation:
    bank, draws = neighbourhood.bank, torch.Generator().manual_seed(0)
    own, towards, away = bank[torch.randint(len(bank), (3, NEARBY), generator=draws)]
    places = torch.cat([bank, F.normalize(own + REACH * torch.rand(NEARBY, 1, generator=draws) * (towards - away))])
    directions = bank.T @ torch.randn(len(bank), FEATURES, generator=draws)
    directions /= (bank @ directions).square().mean(dim=0).sqrt() + 1e-8
    offsets = 0.7 * torch.randn(FEATURES, generator=draws)

    width = bank.shape[1] + FEATURES
    gram, moments = torch.zeros(width, width).double(), torch.zeros(width, bank.shape[1]).double()
    for part in places.split(ROWS):
        x = features(part, directions, offsets)
        gram += x.T @ x
        moments += x.T @ neighbourhood.of(neighbourhood.around(part))
    weights = torch.linalg.solve(gram + RIDGE * gram.diag().mean() * torch.eye(width), moments).float()
    fitted = {"directions": directions, "offsets": offsets, "weights": weights}
    return Imitation(centre=neighbourhood.centre, axes=neighbourhood.axes, **fitted)
