"""Features that need no training, which every score stands beside."""

import torch
from torch import Tensor, nn

from styleprint.method.augment.views import resized
from styleprint.method.networks.backbones import Normalise, timm_model
from styleprint.method.style.content import timm_backbone


class Dino(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.size = timm_backbone("vit_small_patch14_dinov2.lvd142m", 112, pretrained=True)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return [self.backbone(resized(pixels, self.size)).float()]


class Statistics(nn.Module):
    """The channel means and deviations of a network's first three feature maps, at 64 px or more."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = timm_model(name, pretrained=True, features_only=True, out_indices=(0, 1, 2))
        self.normalise = Normalise(self.model)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        layers = self.model(self.normalise(resized(pixels, max(pixels.shape[-1], 64))))
        return [torch.cat(torch.std_mean(maps.float(), dim=(2, 3)), dim=1) for maps in layers]


PLAIN = {
    "DINOv2": Dino,
    "VGG statistics": lambda: Statistics("vgg16.tv_in1k"),
    "ConvNeXt statistics": lambda: Statistics("convnext_atto.d2_in1k"),
}


def comparable(name: str, values: Tensor) -> Tensor:
    return values if name == "DINOv2" else (values - values.mean(dim=0)) / (values.std(dim=0) + 1e-3)
