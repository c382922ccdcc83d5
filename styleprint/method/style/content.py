"""The frozen source of z_SI: a trained backbone, a timm model, or labels."""

from dataclasses import dataclass, field
from typing import Literal

from torch import Tensor
from torch.nn import functional as F

from styleprint.data.labels.vocabulary import Vocabulary
from styleprint.images.spec import ImageSpec
from styleprint.method.augment.colour import luma
from styleprint.method.augment.views import resized
from styleprint.method.networks.backbones import Backbone, Timm, build_backbone, timm_model
from styleprint.method.networks.frozen import Frozen


@dataclass(frozen=True)
class ContentPlan:
    """Enough to rebuild a source without its original files."""

    kind: Literal["trained", "timm", "labels"]
    name: str  # of the network, or of the label
    size: int = 0
    channels: Literal[1, 3] = 3
    values: list[str] = field(default_factory=list)  # of the label


def timm_backbone(name: str, size: int | None, pretrained: bool) -> tuple[Backbone, int]:
    """The model and its input side. A transformer is rebuilt for `size`; a convolutional network takes any."""
    model = timm_model(name, num_classes=0, pretrained=pretrained)
    own = model.pretrained_cfg["input_size"][-1]
    if size not in (None, own) and model.pretrained_cfg.get("fixed_input_size"):
        model = timm_model(name, num_classes=0, pretrained=pretrained, img_size=size)
    return Timm(model), size or own


class ContentSource(Frozen):
    def __init__(self, plan: ContentPlan, backbone: Backbone | None = None) -> None:
        super().__init__()
        if plan.kind == "trained":
            backbone = build_backbone(plan.name, ImageSpec(size=plan.size, channels=plan.channels))
        elif plan.kind == "timm" and backbone is None:
            backbone = timm_backbone(plan.name, plan.size, pretrained=False)[0]
        self.plan, self.backbone = plan, backbone
        self.width = backbone.width if backbone else len(plan.values)
        self.vocabulary = Vocabulary(plan.name, plan.values) if plan.kind == "labels" else None
        self.eval()

    def forward(self, pixels: Tensor, labels: Tensor | None = None) -> Tensor:
        """z_SI [N, width]: the backbone's output before any head, or the one-hot label."""
        if self.backbone is None:
            assert labels is not None
            return F.one_hot(labels + 1, self.width + 1)[:, 1:].float()  # an unknown label is all zeros
        pixels = resized(pixels, self.plan.size)
        pixels = luma(pixels) if self.plan.channels == 1 else pixels.expand(-1, 3, -1, -1)
        features: Tensor = self.backbone(pixels)
        return features.float()
