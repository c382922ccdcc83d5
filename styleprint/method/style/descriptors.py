"""Fixed descriptions of how an image looks, from which the anchor picks what is shared across content."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleprint.base.errors import UserError
from styleprint.images.spec import ImageSpec
from styleprint.method.augment.views import to_pixels
from styleprint.method.networks.backbones import Normalise, timm_model
from styleprint.method.networks.frozen import Frozen, exact
from styleprint.method.style.projection import Projection

PATCH = 4
WORDS = 192
SHARPNESS = 72  # of the assignment to words, per mean squared difference
FLAT = 0.05  # a patch that deviates less is background
LAYOUT_CELLS = 4


class Descriptor(Frozen):
    """`measure` gives raw blocks of values. Each block's principal components follow, texture first."""

    projections: nn.ModuleList
    width: int

    def prime(self, images: Tensor) -> None:
        """Fit what `measure` needs, from uint8 reference images."""

    def measure(self, pixels: Tensor) -> list[Tensor]:
        raise NotImplementedError

    def fit(self, blocks: list[Tensor]) -> None:
        for projection, block in zip(self.projections, blocks, strict=True):
            assert isinstance(projection, Projection)
            projection.fit(block)

    def project(self, blocks: list[Tensor]) -> Tensor:
        return torch.cat([project(block) for project, block in zip(self.projections, blocks, strict=True)], dim=1)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.project(self.measure(pixels))


def k_means(points: Tensor, count: int, rounds: int = 10) -> Tensor:
    centres = points[torch.randint(len(points), (count,))]
    for _ in range(rounds):
        members = F.one_hot(torch.cdist(points, centres).argmin(dim=1), count).float()
        sizes = members.sum(dim=0)[:, None]
        centres = torch.where(sizes > 0, members.T @ points / sizes.clamp(min=1), centres)
    return centres


class Patches(Descriptor):
    """How often each of a learnt set of tiny patches occurs: edge profiles, stroke ends, serifs and corners."""

    words: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.width = WORDS
        self.projections = nn.ModuleList([Projection(WORDS)])
        self.to_be_fitted("words")

    def prime(self, images: Tensor) -> None:
        pixels = to_pixels(images[: 1 + 2**19 // (images.shape[1] * images.shape[2])])
        patches = F.unfold(pixels, PATCH).mT.flatten(0, 1)
        patches = patches[torch.randperm(len(patches), device=patches.device)]
        busy = patches[patches.std(dim=1) > FLAT][:20_000]
        ground = patches.median(dim=0).values  # the first word; it is not counted
        words = torch.cat([ground[None], k_means(busy if len(busy) else patches[:20_000], WORDS - 1)])
        self.words = words.view(WORDS, -1, PATCH, PATCH)

    def measure(self, pixels: Tensor) -> list[Tensor]:
        with exact(pixels):
            # Minus half the squared distance to each word, but for a term that the softmax cancels.
            gain = SHARPNESS / self.words[0].numel()
            patches = F.unfold(pixels, PATCH).mT  # [N, places, values]
            words = self.words.flatten(1)
            closeness = F.linear(patches, words * gain, words.square().sum(dim=1) * (-gain / 2))
            # Row by row: one long sum rounds differently in each runtime.
            rows = closeness.softmax(dim=2).unflatten(1, (pixels.shape[2] - PATCH + 1, -1)).mean(dim=2)
            counts = rows.mean(dim=1)[:, 1:].clamp(min=1e-8)  # the exporter would drop a "+ 1e-8"
            return [(counts / counts.sum(dim=1, keepdim=True)).sqrt()]


class EarlyLayers(Descriptor):
    """Of a pretrained network: each channel's mean and deviation (texture), and where it is active (layout)."""

    def __init__(self, name: str, spec: ImageSpec, pretrained: bool) -> None:
        super().__init__()
        self.model = timm_model(name, features_only=True, out_indices=(0, 1, 2, 3), pretrained=pretrained)
        if self.model.feature_info.reduction() != [2, 4, 8, 16] or spec.size % 32:
            raise UserError(f"the descriptor timm:{name} must have a ResNet's strides, and image.size a multiple of 32")
        self.normalise = Normalise(self.model)
        self.size, self.width = spec.size, 256
        self.projections = nn.ModuleList([Projection(128), Projection(128)])

    def measure(self, pixels: Tensor) -> list[Tensor]:
        texture, cells = [], []
        for stage, maps in enumerate(self.model(self.normalise(pixels))):
            maps = maps.float()
            mean = maps.mean(dim=(2, 3))
            texture += [mean, ((maps * maps).mean(dim=(2, 3)) - mean * mean).clamp(min=0).add(1e-3).sqrt()]
            if stage in (1, 2):
                cells.append(F.avg_pool2d(maps, maps.shape[-1] // LAYOUT_CELLS).flatten(2))
        layout = torch.cat(cells, dim=1)  # [N, channels, cells]
        layout = layout - layout.mean(dim=2, keepdim=True)
        spread = (layout.square().mean(dim=2, keepdim=True) + 1e-6).sqrt()
        layout = layout / (spread + 0.3 * spread.mean(dim=1, keepdim=True))
        return [torch.cat(texture, dim=1), layout.flatten(1)]


def build_descriptor(name: str, spec: ImageSpec, pretrained: bool) -> Descriptor:
    return Patches() if name == "patches" else EarlyLayers(name.removeprefix("timm:"), spec, pretrained)
