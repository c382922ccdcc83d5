"""The networks of a style model, as training and export both use them."""

import torch
from torch import Tensor, nn

from styleprint.method.augment.views import resized
from styleprint.method.config import Config
from styleprint.method.networks.frozen import exact
from styleprint.method.networks.painters import PAINTERS
from styleprint.method.style.encoder import StyleEncoder
from styleprint.method.style.fusion import Fusion
from styleprint.method.style.prepared import Prepared
from styleprint.method.style.steering import Steering, layout_of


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
        self.style_dim = settings.style_dim

    def content(self, pixels: Tensor, labels: Tensor | None = None) -> Tensor:
        z_si: Tensor = self.prepared.content(pixels, labels)
        return z_si

    def describe(self, pixels: Tensor) -> Tensor:
        """[N, width], where the width is 0 without a descriptor."""
        descriptor = self.prepared.descriptor
        described: Tensor = descriptor(pixels) if descriptor else pixels[:, :0, 0, 0]
        return described

    def style(self, pixels: Tensor, described: Tensor | None = None) -> Tensor:
        """The style vector: the posterior mean. `described` spares describing the pixels again."""
        mean: Tensor = self.encoder(pixels, self.describe(pixels) if described is None else described)[0]
        return mean * self.encoder.emphasis()

    def decode(self, style: Tensor, content: Tensor) -> Tensor:
        code = torch.cat([style / self.encoder.emphasis(), self.prepared.condition(content)], dim=1)
        return resized(self.painter(code), self.size)

    def cues(self, pixels: Tensor) -> dict[str, Tensor]:
        """What steering may read, each [N, width]."""
        descriptor = self.prepared.descriptor
        if descriptor is None:
            return {"style": self.style(pixels)}
        blocks, fusion = descriptor.measure(pixels), descriptor.projections[0]
        described = descriptor.project(blocks)
        with exact(pixels):
            style = self.style(pixels, described)
        if not isinstance(fusion, Fusion):
            return {"style": style, "described": described}
        whole = blocks[0].mean(dim=1)
        return {"style": style, "uniform": fusion.uniform(whole), "whole": whole, "layout": layout_of(blocks[0])}


class SteeredNetworks(nn.Module):
    """Trained networks whose style vector has steering's scores at its end."""

    def __init__(self, networks: StyleNetworks, steering: Steering) -> None:
        super().__init__()
        self.networks, self.steering = networks, steering
        self.style_dim = networks.style_dim + steering.width

    @property
    def prepared(self) -> Prepared:
        return self.networks.prepared

    def content(self, pixels: Tensor, labels: Tensor | None = None) -> Tensor:
        return self.networks.content(pixels, labels)

    def style(self, pixels: Tensor) -> Tensor:
        steered: Tensor = self.steering(self.networks.cues(pixels))
        return steered

    def decode(self, style: Tensor, content: Tensor) -> Tensor:
        return self.networks.decode(style[:, : self.networks.style_dim], content)


type Finished = StyleNetworks | SteeredNetworks
