"""The settings of a run. This module imports no torch, so `--help` and mistakes answer at once."""

from dataclasses import dataclass, field
from typing import Literal

from jsonargparse.typing import ClosedUnitInterval, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from styleprint.base.errors import UserError
from styleprint.images.spec import ImageSpec
from styleprint.method.augment.settings import Augment

Network = Literal["small", "resnet18", "resnet50"]
Method = Literal["moco", "simclr", "simsiam", "vicreg"]
Optimiser = Literal["sgd", "lars", "adamw"]
Precision = Literal["auto", "fp32", "bf16", "fp16"]

SIZES = (16, 1024)
SMALLEST_BATCH = 4


@dataclass(frozen=True, kw_only=True)
class Stage:
    """What both stages have.

    Args:
        steps: Optimiser steps.
        most_steps: The most that `minutes` may give this stage. With it on stage two, stage one takes 85% of them.
        batch_size: Images in one step, over all ranks.
        log_every: Steps between the losses written to TensorBoard.
        monitor_every: Steps between held-out scores and figures, which are also made at the end.
        checkpoint_every: Steps between checkpoints.
        checkpoint_minutes: Longest time between checkpoints.
    """

    steps: PositiveInt = 1000
    most_steps: PositiveInt | None = None
    batch_size: PositiveInt = 256
    log_every: PositiveInt = 25
    monitor_every: PositiveInt = 500
    checkpoint_every: PositiveInt = 500
    checkpoint_minutes: PositiveFloat = 10.0


@dataclass(frozen=True, kw_only=True)
class Contrastive(Stage):
    """Stage one, the content model. A null takes the method's published value.

    Args:
        method: MoCo v2, SimCLR, SimSiam or VICReg.
        network: The backbone.
        optimiser: Its learning rate warms up, then follows a cosine.
        learning_rate: The peak rate. The published one is scaled by batch_size / 256.
        weight_decay: Decay of the weight matrices.
        temperature: Of MoCo and SimCLR.
        head_width: Width of the projection head.
        queue: MoCo's number of negative keys.
        momentum: Of MoCo's key encoder.
        source_size: Side at which images are read before they are cropped; null is image.size.
    """

    method: Method = "moco"
    network: Network = "small"
    optimiser: Optimiser | None = None
    learning_rate: PositiveFloat | None = None
    weight_decay: NonNegativeFloat | None = None
    temperature: PositiveFloat | None = None
    head_width: PositiveInt | None = None
    queue: PositiveInt = 65536
    momentum: ClosedUnitInterval = 0.999
    source_size: PositiveInt | None = None


@dataclass(frozen=True, kw_only=True)
class Content:
    """Where the content vector z_SI comes from.

    Args:
        source: Another RUN, a MoCo checkpoint FILE, timm:NAME, or labels; null is this run's stage one.
        label: The label that source labels uses; null is the shards' first.
        size: Input side of a timm model or a checkpoint; null is its own.
    """

    source: str | None = None
    label: str | None = None
    size: PositiveInt | None = None


@dataclass(frozen=True, kw_only=True)
class Anchor:
    """A style target, found without labels, that the code is pulled toward.

    Args:
        descriptor: parts (what a picture's quadrants share), patches (histograms of small patches), or timm:NAME
            (statistics and layout of its early layers); null leaves the anchor out.
        weight: Of the squared distance from the posterior mean to the target; at 0 the encoder only reads the
            descriptor.
        subtract_content: Take out of the descriptor what images of the same content share.
        same_content: Share of the images, the most similar in content, that cannot be an image's style partner;
            parts has no use for it.
        from_partners: Share of an image's target that is the mean of its style partners' targets.
    """

    descriptor: str | None = None
    weight: NonNegativeFloat = 30.0
    subtract_content: bool = True
    same_content: ClosedUnitInterval = 0.1
    from_partners: ClosedUnitInterval = 0.6


@dataclass(frozen=True, kw_only=True)
class Cvae(Stage):
    """Stage two, the conditional VAE and its critic.

    Args:
        network: The style encoder's trained backbone; null leaves only the anchor's descriptor as its input.
        most_passes: The most times that this stage may go over its images, whatever `steps` or `minutes` allow.
        style_dim: Length of the style vector.
        decoder: mlp is the faster on a CPU; conv suits large images.
        decode_size: Side at which images are reconstructed; null is image.size.
        learning_rate: Adam's peak rate.
        augment: Train on augmented views, as the paper does, instead of the images themselves.
        variation: Instead, vary stroke, slant and aspect by this share of augment's sizes, under the clean image's
            condition.
        refit: Share of a batch that the encoder sees as image.fit letters would read it from a scan, at one size.
        error_values: Sum the squared error as if an image had this many values; null sums those it has.
        kl_weight: The paper's lambda_KL.
        mine_weight: The paper's lambda_MINE.
        critic_width: Of the critic's two hidden layers.
        neighbourhood: Condition on the mean of this share of the images, the nearest in content; 0 uses z_SI itself.
            auto sets it by the number of characters, or other kinds of content, that the images are found to have.
        bank: Images in the fixed sample that the neighbourhood and the anchor refer to.
        hsic_weight: Of the kernel dependence between style and condition.
        emphasis: Scale each style dimension by its posterior precision to this power.
        on_sphere: Give every posterior mean the length of a draw from the prior.
    """

    network: Network | None = "small"
    most_passes: PositiveInt | None = None
    style_dim: PositiveInt = 32
    decoder: Literal["mlp", "conv"] = "conv"
    decode_size: PositiveInt | None = None
    learning_rate: PositiveFloat = 1e-3
    augment: bool = True
    variation: ClosedUnitInterval = 0.0
    refit: ClosedUnitInterval = 0.0
    error_values: PositiveInt | None = None
    kl_weight: NonNegativeFloat = 0.1
    mine_weight: NonNegativeFloat = 0.01
    critic_width: PositiveInt = 512
    neighbourhood: ClosedUnitInterval | Literal["auto"] = 0.0
    bank: PositiveInt = 8192
    hsic_weight: NonNegativeFloat = 0.0
    emphasis: NonNegativeFloat = 0.0
    on_sphere: bool = False
    anchor: Anchor = field(default_factory=Anchor)

    @property
    def anchored(self) -> bool:
        return bool(self.anchor.descriptor and self.anchor.weight)

    @property
    def by_parts(self) -> bool:
        """Then the descriptor is a style code already, of length style_dim."""
        return self.anchor.descriptor == "parts"


@dataclass(frozen=True, kw_only=True)
class Config:
    """A recipe.

    Args:
        seed: Of the weights, the order of the data and the augmentation.
        minutes: The training budget. It sets both stages' steps once, and they are stored in the run.
        precision: auto is bf16 where the hardware has it, else fp16 on a GPU and fp32 on a CPU.
        compile: Compile the step, and on one GPU capture it as a graph; null does so for long GPU runs.
        workers: Decoding processes for each rank; null goes by the cores.
        memory_mb: A data set that decodes to less than this, and has at most 100,000 images, is held in memory.
    """

    seed: NonNegativeInt = 0
    minutes: PositiveFloat | None = None
    precision: Precision = "auto"
    compile: bool | None = None
    workers: NonNegativeInt | None = None
    memory_mb: NonNegativeInt = 2048
    image: ImageSpec = field(default_factory=ImageSpec)
    augment: Augment = field(default_factory=Augment)
    content: Content = field(default_factory=Content)
    contrastive: Contrastive = field(default_factory=Contrastive)
    cvae: Cvae = field(default_factory=Cvae)

    def __post_init__(self) -> None:
        anchor = self.cvae.anchor
        require(SIZES[0] <= self.image.size <= SIZES[1], f"image.size must be from {SIZES[0]} to {SIZES[1]}")
        smallest = min(self.contrastive.batch_size, self.cvae.batch_size)
        require(smallest >= SMALLEST_BATCH, f"a batch_size must be at least {SMALLEST_BATCH}")
        sides = (self.cvae.decode_size, self.contrastive.source_size, self.content.size)
        require(all(8 <= side <= SIZES[1] for side in sides if side), f"the other sizes must be from 8 to {SIZES[1]}")
        require(self.augment.perspective < 0.5, "augment.perspective must be below 0.5")
        require(bool(self.cvae.network or anchor.descriptor), "cvae.network can be null only with an anchor")
        require(self.cvae.bank <= 32768, "cvae.bank is past the limit of 32,768")
        source = self.content.source or ""
        require("://" not in source, f"content.source must be on this machine: download {source} first")
        varied_twice = self.cvae.variation and (self.cvae.augment or anchor.descriptor)
        require(not varied_twice, "cvae.variation goes with neither cvae.augment nor an anchor")
        if anchor.descriptor:
            known = anchor.descriptor in ("parts", "patches") or anchor.descriptor.startswith("timm:")
            require(known, "cvae.anchor.descriptor must be parts, patches or timm:NAME")
            paired = anchor.weight and not self.cvae.by_parts
            require(self.cvae.neighbourhood != 0 or not paired, "this cvae.anchor needs a cvae.neighbourhood above 0")
            require(not self.cvae.by_parts or self.image.size % 8 == 0, "parts needs an image.size that divides by 8")
            require(anchor.same_content < 0.5, "cvae.anchor.same_content must be below 0.5")


def require(holds: bool, message: str) -> None:
    if not holds:
        raise UserError(message)
