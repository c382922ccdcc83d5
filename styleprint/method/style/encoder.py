"""The style encoder: from an image to the posterior over z_SD. It never sees z_SI."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleprint.method.config import Config
from styleprint.method.networks.backbones import build_backbone
from styleprint.method.networks.heads import mlp

HIDDEN = 512
LOG_VARIANCE = (-12.0, 6.0)


class StyleEncoder(nn.Module):
    precision: Tensor  # running mean of the posterior's, for each dimension

    def __init__(self, config: Config, described: int) -> None:
        """`described` is the width of the descriptor, or 0."""
        super().__init__()
        settings = config.cvae
        self.backbone = build_backbone(settings.network, config.image) if settings.network else None
        width = described + (self.backbone.width if self.backbone else 0)
        self.head = nn.Linear(width, 2 * settings.style_dim)
        self.correction = mlp(width, HIDDEN, 2 * settings.style_dim, normalised=True) if described else None
        self.described = described
        if settings.by_parts and self.correction:  # the mean starts as the descriptor
            with torch.no_grad():
                for layer in (self.head, self.correction[-1]):
                    for parameter in layer.parameters():
                        parameter[:described] = 0
                self.head.weight[:described, -described:] = torch.eye(described)
        self.power, self.on_sphere = settings.emphasis, settings.on_sphere
        self.register_buffer("precision", torch.ones(settings.style_dim))

    def forward(self, pixels: Tensor, descriptors: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log variance [N, Z]."""
        parts = [self.backbone(pixels).float()] if self.backbone else []
        if self.described:
            parts.append(descriptors * self.described**0.5)
        features = torch.cat(parts, dim=1)
        output = self.head(features) + self.correction(features) if self.correction else self.head(features)
        mean, log_variance = output.float().chunk(2, dim=1)
        if self.on_sphere:
            mean = F.normalize(mean) * mean.shape[1] ** 0.5
        log_variance = log_variance.clamp(*LOG_VARIANCE)
        if self.training and self.power:
            self.precision.lerp_((-log_variance.detach().mean(dim=0)).exp(), 0.05)
        return mean, log_variance

    def emphasis(self) -> Tensor:
        """The unit of each dimension in the style vector, at most 1.

        A VAE gives a faint detail as much variance as a bold trait. Only the posterior's width tells them apart.
        """
        return (self.precision / self.precision.max()) ** self.power
