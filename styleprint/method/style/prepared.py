"""All of a style model that is fitted once, before training: its descriptor, condition and target."""

import torch
from torch import Tensor

from styleprint.method.batch import Batch, Tensors, under
from styleprint.method.config import Config, Cvae
from styleprint.method.networks.frozen import Frozen
from styleprint.method.style.anchor import StyleTarget, fit_target
from styleprint.method.style.conditions import (
    Condition,
    Neighbourhood,
    Standardised,
    fit_neighbourhood,
    fit_standardised,
)
from styleprint.method.style.content import ContentSource
from styleprint.method.style.descriptors import Descriptor, Measure, fit_descriptor, restore_descriptor
from styleprint.method.style.smoothing import SmoothedTarget


@torch.no_grad()
def observe(content: ContentSource, measure: Measure | None, pixels: Tensor, labels: Tensor | None) -> Batch:
    """What the frozen networks see: z_SI, and the measure's raw blocks."""
    measured = measure(pixels) if measure else []
    return {"content": content(pixels, labels)} | {f"block{number}": block for number, block in enumerate(measured)}


def blocks(observed: Batch) -> list[Tensor]:
    return [block for name, block in observed.items() if name.startswith("block")]


class Prepared(Frozen):
    def __init__(self, content: ContentSource, descriptor: Descriptor | None, condition: Condition) -> None:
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
        self,
        content: ContentSource,
        descriptor: Descriptor | None,
        condition: Neighbourhood,
        target: StyleTarget,
    ) -> None:
        super().__init__(content, descriptor, condition)
        self.target = target.eval()

    def givens(self, observed: Batch) -> Batch:
        described, weights = self.describe(observed), self.condition.neighbours(observed["content"])
        target = self.target(described, observed["content"], weights, self.condition)
        return {"condition": self.condition.of(weights), "descriptor": described, "target": target}


class Smoothed(Prepared):
    """Its descriptor is a style code already, and its target comes from that alone."""

    def __init__(
        self, content: ContentSource, descriptor: Descriptor, condition: Condition, target: SmoothedTarget
    ) -> None:
        super().__init__(content, descriptor, condition)
        self.target = target.eval()

    def givens(self, observed: Batch) -> Batch:
        given = super().givens(observed)
        return given | {"target": self.target(given["descriptor"])}


@torch.no_grad()
def prepare(settings: Cvae, content: ContentSource, measure: Measure | None, observed: Batch) -> Prepared:
    """Fit each part to what was observed of the reference images."""
    z_si, anchor = observed["content"], settings.anchor
    descriptor = fit_descriptor(measure, blocks(observed), z_si, settings) if measure else None
    neighbourhood = fit_neighbourhood(z_si, settings.neighbourhood) if settings.neighbourhood else None
    condition = neighbourhood or fit_standardised(z_si)
    if not (descriptor and settings.anchored):
        return Prepared(content, descriptor, condition)
    described = descriptor.project(blocks(observed))
    if settings.by_parts or neighbourhood is None:
        return Smoothed(content, descriptor, condition, SmoothedTarget(anchor.from_partners, codes=described))
    target = fit_target(described, z_si, neighbourhood, anchor, settings.style_dim)
    return Anchored(content, descriptor, neighbourhood, target)


def restore(config: Config, content: ContentSource, tensors: Tensors) -> Prepared:
    """The same parts from their stored tensors. Nothing is downloaded."""
    settings, anchor = config.cvae, config.cvae.anchor
    described, conditioned, target = (under(f"{part}.", tensors) for part in ("descriptor", "condition", "target"))
    content.load_state_dict(under("content.", tensors))
    descriptor = restore_descriptor(anchor.descriptor, config.image, described) if anchor.descriptor else None
    neighbourhood = Neighbourhood(settings.neighbourhood, **conditioned) if settings.neighbourhood else None
    condition = neighbourhood or Standardised(**conditioned)
    if not (descriptor and settings.anchored):
        return Prepared(content, descriptor, condition)
    if settings.by_parts or neighbourhood is None:
        return Smoothed(content, descriptor, condition, SmoothedTarget(anchor.from_partners, **target))
    return Anchored(content, descriptor, neighbourhood, StyleTarget(anchor, **target))
