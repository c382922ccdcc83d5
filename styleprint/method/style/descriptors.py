"""Fixed descriptions of how an image looks, from which the anchor picks what is shared across content."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleprint.base.errors import UserError
from styleprint.base.neighbours import k_means
from styleprint.images.spec import ImageSpec
from styleprint.method.augment.views import to_pixels
from styleprint.method.batch import Tensors, under
from styleprint.method.config import Cvae
from styleprint.method.networks.backbones import Normalise, timm_model
from styleprint.method.networks.frozen import Frozen, exact
from styleprint.method.style.fusion import Fusion, fit_fusion
from styleprint.method.style.projection import Projection, fit_projection
from styleprint.method.style.textures import Textures
from styleprint.runtime.general.weights import Arrays, general_fusion, vgg_weights

VOCABULARIES = {"words": (4, 192), "wide_words": (7, 128)}  # the side of a patch, and the number of words
PATCH_COMPONENTS = 256
SHARPNESS = 72  # of the assignment to words, per mean squared difference
BAND = 4  # rows of patches at a time
FLAT = 0.05  # a patch that deviates less is background
LAYOUT_CELLS = 4


class Descriptor(Frozen):
    """A measure, which gives raw blocks of values, then each block's projection."""

    def __init__(self, measure: Measure, projections: Sequence[Projection | Fusion]) -> None:
        super().__init__()
        self.measure, self.projections = measure, nn.ModuleList(projections)
        self.width = sum(projection.width for projection in projections)

    def project(self, blocks: list[Tensor]) -> Tensor:
        return torch.cat([project(block) for project, block in zip(self.projections, blocks, strict=True)], dim=1)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.project(self.measure(pixels))


class Patches(Frozen):
    """How often each of a learnt set of tiny patches occurs: edge profiles, stroke ends, serifs and corners."""

    def __init__(self, **vocabularies: Tensor) -> None:
        super().__init__(**vocabularies)
        self.names = [name for name in VOCABULARIES if name in vocabularies]  # release 0.1 had only the first
        self.widths = (min(sum(map(len, vocabularies.values())), PATCH_COMPONENTS),)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        with exact(pixels):
            return [torch.cat([word_counts(pixels, self.get_buffer(name)) for name in self.names], dim=1)]


def word_counts(pixels: Tensor, words: Tensor) -> Tensor:
    # Minus half the squared distance to each word, but for a term that the softmax cancels.
    side, gain = words.shape[-1], SHARPNESS / words[0].numel()
    weight, bias = (
        (words * gain).clone(memory_format=torch.channels_last),
        words.flatten(1).square().sum(1) * (-gain / 2),
    )
    bands = (pixels[:, :, top : top + BAND + side - 1] for top in range(0, pixels.shape[2] - side + 1, BAND))
    # Band by band, it stays in the cache. Row by row, no long sum rounds differently in each runtime.
    rows = [F.conv2d(band, weight, bias).permute(0, 2, 3, 1).softmax(dim=3).mean(dim=2) for band in bands]
    means = torch.cat(rows, dim=1).mean(dim=1)
    counts = means[:, 1:].clamp(min=1e-8)  # the exporter would drop a "+ 1e-8"
    return (counts / counts.sum(dim=1, keepdim=True)).sqrt()


class EarlyLayers(Frozen):
    """Of a pretrained network: each channel's mean and deviation (texture), and where it is active (layout)."""

    widths = (128, 128)

    def __init__(self, name: str, spec: ImageSpec, pretrained: bool) -> None:
        super().__init__()
        self.model = timm_model(
            name.removeprefix("timm:"), features_only=True, out_indices=(0, 1, 2, 3), pretrained=pretrained
        )
        if self.model.feature_info.reduction() != [2, 4, 8, 16] or spec.size % 32:
            raise UserError(f"the descriptor {name} must have a ResNet's strides, and image.size a multiple of 32")
        self.normalise = Normalise(self.model)
        self.eval()

    def forward(self, pixels: Tensor) -> list[Tensor]:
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


type Measure = Patches | EarlyLayers | Textures


def learn_words(images: Tensor, side: int, count: int) -> Tensor:
    """[count, C, side, side] from uint8 images. The first word is the ground, and is not counted."""
    pixels = to_pixels(images[: 1 + 2**19 // (images.shape[1] * images.shape[2])].cpu())
    patches = F.unfold(pixels, side).mT.flatten(0, 1)
    patches = patches[torch.randperm(len(patches))]
    busy = patches[patches.std(dim=1) > FLAT]
    words = k_means((busy if len(busy) >= count else patches)[:20_000].numpy(), count - 1, rounds=10, tries=1)
    return torch.cat([patches.median(dim=0).values[None], torch.from_numpy(words)]).view(count, -1, side, side)


def learn_patches(images: Tensor) -> Patches:
    return Patches(**{name: learn_words(images, *shape) for name, shape in VOCABULARIES.items()})


def as_tensors(arrays: Arrays, device: torch.device | None = None) -> Tensors:
    return {name: torch.tensor(array, device=device) for name, array in arrays.items()}


def pretrained_textures() -> Textures:
    textures = Textures()
    textures.vgg.load_state_dict(as_tensors(vgg_weights()))
    return textures


def fit_measure(name: str, spec: ImageSpec, images: Tensor) -> Measure:
    if name == "parts":
        return pretrained_textures()
    return learn_patches(images) if name == "patches" else EarlyLayers(name, spec, pretrained=True)


def fit_descriptor(measure: Measure, blocks: list[Tensor], content: Tensor, settings: Cvae) -> Descriptor:
    if not isinstance(measure, Textures):
        return Descriptor(measure, list(map(fit_projection, blocks, measure.widths, strict=True)))
    general = Fusion(**as_tensors(general_fusion(), content.device))
    fusion = fit_fusion(blocks[0], content, general, settings.style_dim, settings.anchor.subtract_content)
    return Descriptor(measure, [fusion])


def restore_descriptor(name: str, spec: ImageSpec, tensors: Tensors) -> Descriptor:
    stored = under("measure.", tensors)
    if name == "parts":
        descriptor = Descriptor(Textures(), [Fusion(**under("projections.0.", tensors))])
    else:
        measure = Patches(**stored) if name == "patches" else EarlyLayers(name, spec, pretrained=False)
        blocks = range(len(measure.widths))
        descriptor = Descriptor(measure, [Projection(**under(f"projections.{block}.", tensors)) for block in blocks])
    descriptor.measure.load_state_dict(stored)
    return descriptor
