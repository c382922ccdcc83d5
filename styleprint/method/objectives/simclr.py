"""SimCLR (Chen et al. 2020)."""

import torch
from torch import Tensor
from torch.nn import functional as F

from styleprint.method.config import Config
from styleprint.method.gather import gather, own_rank
from styleprint.method.networks.backbones import SMALL_IMAGE
from styleprint.method.networks.batchnorm import normalise_over_ranks
from styleprint.method.networks.frozen import exact
from styleprint.method.networks.heads import mlp
from styleprint.method.objectives.objective import Optimisation
from styleprint.method.objectives.siamese import Siamese


def nt_xent(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    """Each of this rank's 2N projections picks its partner among the other projections of all ranks."""
    own = F.normalize(torch.cat([first, second]))
    everyone = gather(own)
    itself = torch.arange(len(own), device=own.device) + own_rank() * len(own)
    logits = (own / temperature @ everyone.T).scatter(1, itself[:, None], -torch.inf)
    return F.cross_entropy(logits, itself.roll(len(first)))


class Simclr(Siamese):
    published = Optimisation("lars", 0.3, 1e-6)

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.temperature = self.settings.temperature or (0.5 if config.image.size <= SMALL_IMAGE else 0.1)
        self.head = mlp(self.backbone.width, self.settings.head_width or self.backbone.width, 128, normalised=True)
        normalise_over_ranks(self)

    def compare(self, first: Tensor, second: Tensor) -> dict[str, Tensor]:
        z1, z2 = (self.head(self.backbone(view)).float() for view in (first, second))
        with exact(z1):
            return {"loss": nt_xent(z1, z2, self.temperature)}
