"""MoCo v2 with lightly's transform, head, loss and momentum update: IMAGES WORKERS RECIPE [OVERRIDES]."""

import copy
import sys
from typing import Any

import torch
from lightly.loss import NTXentLoss
from lightly.models.modules import MoCoProjectionHead
from lightly.models.utils import update_momentum
from lightly.transforms import MoCoV2Transform
from torchvision.datasets import ImageFolder

from benchmarks.peers.timing import time_loop
from styleprint.method.networks.backbones import build_backbone
from styleprint.training.cluster import Cluster
from styleprint.training.runs.recipes import load_config


def main(images: str, workers: str, recipe: str, *overrides: str) -> None:
    config = load_config(recipe, overrides)
    cluster, settings = Cluster(config.precision), config.contrastive
    backbone = build_backbone(settings.network, config.image)
    model: Any = torch.nn.Sequential(backbone, MoCoProjectionHead(backbone.width, backbone.width, 128))
    model = model.to(cluster.device, memory_format=torch.channels_last)
    keys = copy.deepcopy(model).requires_grad_(False)
    criterion = NTXentLoss(0.2, memory_bank_size=(settings.queue, 128)).to(cluster.device)
    optimiser = torch.optim.SGD(model.parameters(), 0.03, momentum=0.9, weight_decay=1e-4)

    def step(batch: Any) -> float:
        first, second = (
            view.to(cluster.device, non_blocking=True, memory_format=torch.channels_last) for view in batch[0]
        )
        update_momentum(model, keys, settings.momentum)
        with cluster.autocast():
            loss = criterion(model(first), keys(second))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return float(loss.detach())

    transform = MoCoV2Transform(config.image.size, normalize=None)  # the backbone normalises
    time_loop(ImageFolder(images, transform), step, settings.batch_size, settings.steps, int(workers))


if __name__ == "__main__":
    main(*sys.argv[1:])
