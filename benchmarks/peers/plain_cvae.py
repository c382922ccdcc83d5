"""The paper's CVAE step in plain PyTorch, with torchvision's transforms: IMAGES WORKERS RECIPE [OVERRIDES]."""

import sys
from typing import Any

import torch
from torch.nn import functional as F
from torchvision import transforms
from torchvision.datasets import ImageFolder

from benchmarks.peers.timing import time_loop
from styleprint.method.networks.backbones import build_backbone
from styleprint.method.networks.heads import mlp
from styleprint.method.networks.painters import PAINTERS
from styleprint.training.cluster import Cluster
from styleprint.training.runs.recipes import load_config


def moco_views(size: int) -> Any:
    return transforms.Compose(
        [
            transforms.RandomResizedCrop(size, (0.2, 1)),
            transforms.RandomApply([transforms.ColorJitter(0.4, 0.4, 0.4, 0.1)], 0.8),
            transforms.RandomGrayscale(0.2),
            transforms.RandomApply([transforms.GaussianBlur(13, (0.1, 2))], 0.5),
            transforms.RandomHorizontalFlip(),
            transforms.ToTensor(),
        ]
    )


def main(images: str, workers: str, recipe: str, *overrides: str) -> None:
    config = load_config(recipe, overrides)
    cluster, settings = Cluster(config.precision), config.cvae
    content, backbone = (build_backbone(str(settings.network), config.image) for _ in range(2))
    both = settings.style_dim + content.width
    encoder = torch.nn.Sequential(backbone, torch.nn.Linear(backbone.width, 2 * settings.style_dim))
    decoder, critic = PAINTERS[settings.decoder](both, config.image.size, 3), mlp(both, 512, 512, 1)
    everything: Any = torch.nn.ModuleList([content.eval(), encoder, decoder, critic])
    everything.to(cluster.device, memory_format=torch.channels_last)
    optimiser = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], 1e-3)
    critic_optimiser = torch.optim.Adam(critic.parameters(), 1e-3)

    def bound(z_sd: torch.Tensor, z_si: torch.Tensor) -> torch.Tensor:
        joint, marginal = (critic(torch.cat([z, z_si], dim=1)).float() for z in (z_sd, torch.randn_like(z_sd)))
        return -F.softplus(-joint).mean() - F.softplus(marginal).mean()

    def step(batch: Any) -> float:
        x = batch[0].to(cluster.device, non_blocking=True, memory_format=torch.channels_last)
        with cluster.autocast():
            with torch.no_grad():
                z_si = content(x).float()
            mean, log_variance = encoder(x).float().chunk(2, dim=1)
            z_sd = mean + torch.randn_like(mean) * (log_variance / 2).exp()
            error = (decoder(torch.cat([z_sd, z_si], dim=1)) - x).square().sum() / len(x)
            kl = (mean.square() + log_variance.exp() - 1 - log_variance).sum() / 2 / len(x)
            loss = error + settings.kl_weight * kl + settings.mine_weight * bound(z_sd, z_si)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        with cluster.autocast():
            critic_loss = -bound(z_sd.detach(), z_si)
        critic_optimiser.zero_grad()
        critic_loss.backward()
        critic_optimiser.step()
        return float(loss.detach())

    dataset = ImageFolder(images, moco_views(config.image.size))
    time_loop(dataset, step, settings.batch_size, settings.steps, int(workers))


if __name__ == "__main__":
    main(*sys.argv[1:])
