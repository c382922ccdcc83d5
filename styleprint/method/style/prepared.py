"""All of a style model that is fitted once, before training: its descriptor, condition and target."""

import torch
from torch import Tensor

from styleprint.method.batch import Batch, Tensors, under
from styleprint.method.config import Config, Cvae
from styleprint.method.networks.frozen import Frozen
from styleprint.method.style.anchor import StyleTarget, fit_target
from styleprint.method.style.conditions import Neighbourhood, Standardised, fit_neighbourhood, fit_standardised
from styleprint.method.style.content import ContentSource
from styleprint.method.style.descriptors import Descriptor, Measure, restore_descriptor
from styleprint.method.style.projection import fit_projection


@torch.no_grad()
def observe(content: ContentSource, measure: Measure | None, pixels: Tensor, labels: Tensor | None) -> Batch:
    """What the frozen networks see: z_SI, and the measure's raw blocks."""
    measured = measure(pixels) if measure else []
    return {"content": content(pixels, labels)} | {f"block{number}": block for number, block in enumerate(measured)}


def blocks(observed: Batch) -> list[Tensor]:
    return [block for name, block in observed.items() if name.startswith("block")]


class Prepared(Frozen):
    def __init__(
        self, content: ContentSource, descriptor: Descriptor | None, condition: Standardised | Neighbourhood
    ) -> None:
        super().__init__()
        self.content, self.descriptor, self.condition = content, descriptor, condition
        self.eval()

    @property
    def measure(self) -> Measure | None:
        return self.descriptor.measure if self.descriptor else None

    def describe(self, observed: Batch) -> Tensor:
        """[N, width], where the width is 0 without a descriptor."""
        return self.descriptor.project(blocks(observed)) if self.descriptor else observed["content"][:, :0]

    def givens(self, observed: Batch) -> Batch:
        """What a training step takes as given."""
        return {"condition": self.condition(observed["content"]), "descriptor": self.describe(observed)}

    @torch.no_grad()
    def forward(self, pixels: Tensor, labels: Tensor | None) -> Batch:
        return self.givens(observe(self.content, self.measure, pixels, labels))


class Anchored(Prepared):
    """Its givens have a target too."""

    condition: Neighbourhood

    def __init__(
        self, content: ContentSource, descriptor: Descriptor | None, condition: Neighbourhood, target: StyleTarget
    ) -> None:
        super().__init__(content, descriptor, condition)
        self.target = target.eval()

    def givens(self, observed: Batch) -> Batch:
        described, weights = self.describe(observed), self.condition.neighbours(observed["content"])
        target = self.target(described, observed["content"], weights, self.condition)
        return {"condition": self.condition.of(weights), "descriptor": described, "target": target}


@torch.no_grad()
def prepare(settings: Cvae, content: ContentSource, measure: Measure | None, observed: Batch) -> Prepared:
    """Fit each part to what was observed of the reference images."""
    z_si = observed["content"]
    descriptor = Descriptor(measure, map(fit_projection, blocks(observed), measure.widths)) if measure else None
    if not settings.neighbourhood:
        return Prepared(content, descriptor, fit_standardised(z_si))
    described = descriptor.project(blocks(observed)) if descriptor else None
    condition = fit_neighbourhood(z_si, settings.neighbourhood, described, settings.protect_style)
    if described is None or not settings.anchored:
        return Prepared(content, descriptor, condition)
    target = fit_target(described, z_si, condition, settings.anchor, settings.style_dim)
    return Anchored(content, descriptor, condition, target)


def restore(config: Config, content: ContentSource, tensors: Tensors) -> Prepared:
    """The same parts from their stored tensors. Nothing is downloaded."""
    settings, name = config.cvae, config.cvae.anchor.descriptor
    content.load_state_dict(under("content.", tensors))
    descriptor = restore_descriptor(name, config.image, under("descriptor.", tensors)) if name else None
    if not settings.neighbourhood:
        return Prepared(content, descriptor, Standardised(**under("condition.", tensors)))
    condition = Neighbourhood(settings.neighbourhood, **under("condition.", tensors))
    if not settings.anchored:
        return Prepared(content, descriptor, condition)
    return Anchored(content, descriptor, condition, StyleTarget(settings.anchor, **under("target.", tensors)))
