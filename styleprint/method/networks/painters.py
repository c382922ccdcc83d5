"""Networks from a vector to pixels in 0..1."""

from torch import Tensor, nn

from styleprint.method.augment.views import resized
from styleprint.method.networks.heads import mlp

HIDDEN = 512


class MlpPainter(nn.Module):
    def __init__(self, width: int, size: int, channels: int) -> None:
        super().__init__()
        self.shape = (channels, size, size)
        self.layers = mlp(width, HIDDEN, HIDDEN, channels * size * size, activation=nn.SiLU)

    def forward(self, code: Tensor) -> Tensor:
        logits: Tensor = self.layers(code)
        return logits.float().sigmoid().unflatten(1, self.shape)


class ConvPainter(nn.Module):
    """Transposed convolutions, each doubling a map that starts at 4 to 7 cells a side."""

    def __init__(self, width: int, size: int, channels: int) -> None:
        super().__init__()
        doublings = (size // 4).bit_length() - 1
        side = -(-size // 2**doublings)
        widths = [min(16 * 2**level, 256) for level in range(doublings, 0, -1)]
        self.size, self.start = size, (side, side, widths[0])
        self.stem = mlp(width, HIDDEN, widths[0] * side * side, activation=nn.SiLU)
        layers: list[nn.Module] = []
        for before, after in zip(widths, [*widths[1:], channels], strict=True):
            layers += [nn.BatchNorm2d(before), nn.ReLU(inplace=True), nn.ConvTranspose2d(before, after, 4, 2, 1)]
        self.layers = nn.Sequential(*layers)

    def forward(self, code: Tensor) -> Tensor:
        maps = self.stem(code).unflatten(1, self.start).permute(0, 3, 1, 2)
        return resized(self.layers(maps).float().sigmoid(), self.size)


PAINTERS = {"mlp": MlpPainter, "conv": ConvPainter}
