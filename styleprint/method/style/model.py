"""The networks of a style model, as training and export both use them."""

import torch
from torch import Tensor, nn

from styleprint.method.augment.views import resized
from styleprint.method.config import Config
from styleprint.method.networks.painters import PAINTERS
from styleprint.method.style.anchor import StyleTarget
from styleprint.method.style.conditions import Neighbourhood, Standardised
from styleprint.method.style.content import ContentPlan, ContentSource
from styleprint.method.style.encoder import StyleEncoder
from styleprint.training.checkpoint import load_tensors, load_weights, under
from styleprint.training.data.feed import Batch
from styleprint.training.run import Run


def blocks(observed: Batch) -> list[Tensor]:
    return [block for name, block in observed.items() if name != "content"]


class StyleNetworks(nn.Module):
    def __init__(self, config: Config, content: ContentSource, pretrained: bool) -> None:
        super().__init__()
        settings, anchor = config.cvae, config.cvae.anchor
        self.size, self.content = config.image.size, content
        self.encoder = StyleEncoder(config, pretrained)
        self.condition = (
            Neighbourhood(settings.neighbourhood, anchor.protect_style)
            if settings.neighbourhood
            else Standardised(content.width)
        )
        self.target = StyleTarget(anchor, settings.style_dim) if anchor.descriptor and anchor.weight else None
        self.decode_size = min(settings.decode_size or self.size, self.size)
        self.painter = PAINTERS[settings.decoder](
            settings.style_dim + self.condition.width, self.decode_size, config.image.channels
        )
        self.train()

    @torch.no_grad()
    def observe(self, pixels: Tensor, batch: Batch) -> Batch:
        """What the frozen networks see: z_SI and the descriptor's raw blocks."""
        measured = self.encoder.descriptor.measure(pixels) if self.encoder.descriptor else []
        return {"content": self.content(pixels, batch.get("label"))} | {f"block{n}": b for n, b in enumerate(measured)}

    @torch.no_grad()
    def fit(self, observed: Batch) -> None:
        """Fit the condition and the anchor to what was observed of the reference images."""
        descriptors = None
        if self.encoder.descriptor:
            self.encoder.descriptor.fit(blocks(observed))
            descriptors = self.encoder.descriptor.project(blocks(observed))
        self.condition.fit(observed["content"], descriptors)
        if self.target and descriptors is not None and isinstance(self.condition, Neighbourhood):
            self.target.fit(descriptors, observed["content"], self.condition)

    @torch.no_grad()
    def derive(self, observed: Batch) -> Batch:
        """What a step needs of the frozen networks: the condition and, with an anchor, the descriptor and target."""
        content, condition = observed["content"], self.condition
        derived = {"descriptor": self.encoder.descriptor.project(blocks(observed))} if self.encoder.descriptor else {}
        if not (self.target and isinstance(condition, Neighbourhood)):
            return derived | {"condition": condition(content)}
        weights = condition.neighbours(content)
        target = self.target(derived["descriptor"], content, weights, condition)
        return derived | {"condition": condition.of(weights), "target": target}

    def style(self, pixels: Tensor) -> Tensor:
        """The style vector: the posterior mean."""
        mean: Tensor = self.encoder(pixels)[0]
        return mean * self.encoder.emphasis()

    def decode(self, style: Tensor, content: Tensor) -> Tensor:
        code = torch.cat([style / self.encoder.emphasis(), self.condition(content)], dim=1)
        return resized(self.painter(code), self.size)


def load_networks(run: Run) -> StyleNetworks:
    """A finished run's networks, in eval mode. Nothing is downloaded, and no other run is read."""
    tensors, about = load_tensors(run.weights("cvae"))
    networks = StyleNetworks(run.config(), ContentSource(ContentPlan(**about["content"])), pretrained=False)
    load_weights(networks, under("networks/", tensors))
    return networks.eval()
