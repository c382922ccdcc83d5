"""What the contrastive methods share: a backbone, two views of each image, and published defaults."""

import torch
from torch import Tensor

from styleprint.method.augment.views import random_view
from styleprint.method.batch import Batch
from styleprint.method.config import Config
from styleprint.method.networks.backbones import build_backbone
from styleprint.method.objectives.objective import Objective, Optimisation


class Siamese(Objective):
    published: Optimisation  # its rate is for a batch of 256

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, self.settings = config, config.contrastive
        self.backbone = build_backbone(self.settings.network, config.image)
        decay = self.settings.weight_decay
        self.optimisation = Optimisation(
            self.settings.optimiser or self.published.name,
            self.settings.learning_rate or self.published.learning_rate * self.settings.batch_size / 256,
            self.published.weight_decay if decay is None else decay,
        )

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        views = random_view(torch.cat([batch["image"]] * 2), self.config.augment, self.config.image.size)
        return self.compare(*views.chunk(2))

    def compare(self, first: Tensor, second: Tensor) -> dict[str, Tensor]:
        raise NotImplementedError

    def kept(self) -> dict[str, Tensor]:
        return self.backbone.state_dict()
