"""Statistics of each quadrant of a picture. What its quadrants share is its style."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleprint.method.networks.frozen import Frozen, exact
from styleprint.runtime.general.weights import VGG_LAYERS

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
POOLED_BEFORE = (5, 10)  # places in VGG-16
ACTIVE = 0.05  # from here a unit counts as wholly on. A ramp, so that no rounding error can flip a flat area.
# Sizes of a step between pixels, in quarters of a grey level, above which it counts as the next kind.
STEP_EDGES = (1, 6, 16, 40, 100, 240)
LARGEST_STEP = 8 * 255
KINDS = 2 * len(STEP_EDGES) + 1
# The columns of the result: VGG's first three layers, its next two, and the pairs of steps.
BLOCKS = {"fine": slice(0, 768), "coarse": slice(768, 1920), "pixels": slice(1920, 2116)}


def quadrants(maps: Tensor) -> Tensor:
    """[N, C, S, S] to [N, 4, C, S / 2, S / 2]."""
    return maps.unflatten(3, (2, -1)).unflatten(2, (2, -1)).permute(0, 2, 4, 1, 3, 5).flatten(1, 2)


def unit_statistics(maps: Tensor) -> Tensor:
    """[N, 4, 3C]: the roots of each unit's mean, its deviation, and how often it is on, which ignores contrast."""
    side = maps.shape[-1] // 2
    mean, power, active = (F.avg_pool2d(part, side).float() for part in (maps, maps * maps, maps.clamp(max=ACTIVE)))
    # The floors keep rounding errors from growing under the roots.
    deviation = (power - 0.98 * mean * mean).clamp(min=1e-4).sqrt()
    return torch.cat([mean + 1e-3, deviation, active / ACTIVE + 1e-3], dim=1).sqrt().flatten(2).mT


def mirror_classes() -> Tensor:
    """[KINDS², 49]: a pair of steps is one with its reverse and its negative."""
    last, pairs = KINDS - 1, list(itertools.product(range(KINDS), repeat=2))
    smallest = [min((a, b), (b, a), (last - a, last - b), (last - b, last - a)) for a, b in pairs]
    return torch.tensor([[float(pair == named) for named in sorted(set(smallest))] for pair in smallest])


class Textures(Frozen):
    """One block [N, 4, columns]. VGG-16's units see strokes and brushwork; steps see grain, sharpening and coding."""

    mean: Tensor
    deviation: Tensor
    kinds: Tensor
    classes: Tensor

    def __init__(self) -> None:
        steps = torch.arange(-LARGEST_STEP, LARGEST_STEP + 1)
        super().__init__(
            mean=torch.tensor(IMAGENET_MEAN).view(3, 1, 1),
            deviation=torch.tensor(IMAGENET_DEVIATION).view(3, 1, 1),
            kinds=torch.bucketize(steps.abs(), torch.tensor(STEP_EDGES)) * steps.sign() + len(STEP_EDGES),
            classes=mirror_classes(),
        )
        layers = {str(place): nn.Conv2d(before, after, 3, padding=1) for place, (after, before) in VGG_LAYERS.items()}
        self.vgg = nn.ModuleDict(layers)
        self.eval()

    def step_pairs(self, planes: Tensor, stride: int) -> Tensor:
        """How often one kind of step follows another along a line: whole numbers [N, 4, C, lines, L] to [N, 4, 49C]."""
        kinds = self.kinds[planes[..., stride:] - planes[..., :-stride] + LARGEST_STEP]
        pairs = (kinds[..., stride:] * KINDS + kinds[..., :-stride]).flatten(3)
        ones = torch.ones_like(pairs, dtype=torch.float32)
        counts = ones.new_zeros(*pairs.shape[:3], KINDS * KINDS).scatter_add(3, pairs, ones)
        return (counts @ self.classes * (4 / pairs.shape[3])).sqrt().flatten(2)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        pixels = pixels.expand(-1, 3, -1, -1)
        maps = ((pixels - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last)
        columns = []
        for place, layer in self.vgg.items():
            maps = F.relu(layer(F.max_pool2d(maps, 2) if int(place) in POOLED_BEFORE else maps), inplace=True)
            columns.append(unit_statistics(maps))
        with exact(pixels):
            red, green, blue = (pixels * 255).round().long().unbind(1)
            planes = quadrants(torch.stack([red + 2 * green + blue, 2 * (red - green), red + green - 2 * blue], dim=1))
            lines = torch.cat([planes, planes.mT], dim=3)  # rows, then columns
            columns += [self.step_pairs(lines, 1), self.step_pairs(lines[:, :, :1], 2)]
        return [torch.cat(columns, dim=2)]
