"""The networks of a style model, as training and export both use them."""

import torch
from torch import Tensor, nn

from styleprint.method.augment.views import resized
from styleprint.method.config import Config
from styleprint.method.networks.painters import PAINTERS
from styleprint.method.style.encoder import StyleEncoder
from styleprint.method.style.prepared import Prepared


def decode_size(config: Config) -> int:
    return min(config.cvae.decode_size or config.image.size, config.image.size)


class StyleNetworks(nn.Module):
    """What was prepared, and the encoder and painter that train on it."""

    def __init__(self, config: Config, prepared: Prepared) -> None:
        super().__init__()
        settings = config.cvae
        self.size, self.prepared = config.image.size, prepared
        self.encoder = StyleEncoder(config, prepared.descriptor.width if prepared.descriptor else 0)
        code = settings.style_dim + prepared.condition.width
        self.painter = PAINTERS[settings.decoder](code, decode_size(config), config.image.channels)

    def content(self, pixels: Tensor, labels: Tensor | None = None) -> Tensor:
        z_si: Tensor = self.prepared.content(pixels, labels)
        return z_si

    def style(self, pixels: Tensor) -> Tensor:
        """The style vector: the posterior mean."""
        descriptor = self.prepared.descriptor
        mean: Tensor = self.encoder(pixels, descriptor(pixels) if descriptor else None)[0]
        return mean * self.encoder.emphasis()

    def decode(self, style: Tensor, content: Tensor) -> Tensor:
        code = torch.cat([style / self.encoder.emphasis(), self.prepared.condition(content)], dim=1)
        return resized(self.painter(code), self.size)
