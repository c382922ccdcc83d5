"""Networks from pixels to one feature vector: a small one for CPUs, and timm's."""

from typing import Any

import torch
from torch import Tensor, nn

from styleprint.base.errors import UserError
from styleprint.images.spec import ImageSpec

SMALL_IMAGE = 64  # up to this side, a ResNet's own stem would throw most of the image away


class Backbone(nn.Module):
    width: int


class Small(Backbone):
    """Strided convolutions down to about 4x4, one more at that size, and a linear layer."""

    width = 256

    def __init__(self, spec: ImageSpec) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels, side, wide = int(spec.channels), spec.size, 32
        while True:
            stride = 2 if side > 5 else 1
            layers += [nn.Conv2d(channels, wide, 3, stride, 1, bias=False), nn.BatchNorm2d(wide), nn.ReLU(inplace=True)]
            channels, side, wide = wide, -(-side // stride), min(2 * wide, 128)
            if stride == 1:
                break
        self.convolutions = nn.Sequential(*layers)
        linear = nn.Linear(channels * side * side, self.width, bias=False)
        self.output = nn.Sequential(linear, nn.BatchNorm1d(self.width), nn.ReLU(inplace=True))

    def forward(self, pixels: Tensor) -> Tensor:
        maps = self.convolutions(pixels * 2 - 1)
        features: Tensor = self.output(maps.permute(0, 2, 3, 1).flatten(1))  # no copy in channels-last
        return features


def timm_model(name: str, **options: Any) -> Any:
    import timm  # slow to import, and the small network does without it

    try:
        return timm.create_model(name, **options)
    except Exception as error:  # timm and the hub's client raise many kinds
        raise UserError(f"cannot load timm:{name}: {str(error).splitlines()[0][:200]}") from None


class Normalise(nn.Module):
    """A timm model's own normalisation. Grey pixels broadcast to its three channels."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(model.pretrained_cfg["mean"]).view(-1, 1, 1))
        self.register_buffer("deviation", torch.tensor(model.pretrained_cfg["std"]).view(-1, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        return ((pixels - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last)


class Timm(Backbone):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.normalise, self.model = Normalise(model), model
        self.width = getattr(model, "head_hidden_size", None) or model.num_features

    def forward(self, pixels: Tensor) -> Tensor:
        features: Tensor = self.model(self.normalise(pixels))
        return features


def build_backbone(name: str, spec: ImageSpec) -> Backbone:
    """An untrained `small`, `resnet18` or `resnet50`."""
    if name == "small":
        return Small(spec)
    model = timm_model(name, num_classes=0)
    if spec.size <= SMALL_IMAGE:
        model.conv1, model.maxpool = nn.Conv2d(3, 64, 3, 2, 1, bias=False), nn.Identity()
    return Timm(model)
