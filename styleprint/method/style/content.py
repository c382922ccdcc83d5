"""The frozen source of z_SI: a contrastive run, a MoCo checkpoint, a timm model, or labels."""

import pickle
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor
from torch.nn import functional as F

from styleprint.base.errors import UserError
from styleprint.images.spec import ImageSpec
from styleprint.method.augment.colour import luma
from styleprint.method.augment.views import resized
from styleprint.method.config import Content
from styleprint.method.networks.backbones import Backbone, Timm, build_backbone, timm_model
from styleprint.method.networks.frozen import Frozen
from styleprint.training.checkpoint import Tensors, load_tensors, under
from styleprint.training.data.vocabulary import Vocabulary
from styleprint.training.run import Run

MOCO_PREFIX = "module.encoder_q."
MOCO_SIZE = 224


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


def from_run(run: Run) -> ContentSource:
    run.record()
    if not run.weights("contrastive").exists():
        raise UserError(f"{run.folder} has no finished content model. Finish it: styleprint train --run {run.folder}")
    config = run.config()
    source = ContentSource(ContentPlan("trained", config.contrastive.network, config.image.size, config.image.channels))
    weights = load_tensors(run.weights("contrastive"))[0]
    source.load_state_dict({f"backbone.{name}": tensor for name, tensor in weights.items()})
    return source


def read_moco_weights(file: Path) -> Tensors:
    try:
        if file.suffix == ".safetensors":
            stored: Any = safetensors.torch.load_file(file)
        else:
            stored = torch.load(file, map_location="cpu", weights_only=True)
        weights = under(MOCO_PREFIX, stored.get("state_dict", stored))
    except (
        pickle.UnpicklingError,
        zipfile.BadZipFile,
        SafetensorError,
        RuntimeError,
        EOFError,
        LookupError,
        AttributeError,
    ):
        raise UserError(f"{file} is not a checkpoint of plain tensors") from None
    if not weights:
        raise UserError(f"{file} is not a MoCo checkpoint: it has no weights under {MOCO_PREFIX}")
    return {name: tensor for name, tensor in weights.items() if not name.startswith("fc.")}


def from_moco_checkpoint(file: Path, size: int | None) -> ContentSource:
    weights = read_moco_weights(file)
    name = "resnet50" if "layer1.0.conv3.weight" in weights else "resnet18"
    model = timm_model(name, num_classes=0)
    try:
        model.load_state_dict(weights)
    except RuntimeError:
        raise UserError(f"{file} holds neither a ResNet-18 nor a ResNet-50") from None
    return ContentSource(ContentPlan("timm", name, size or MOCO_SIZE), Timm(model))


def from_labels(vocabulary: Vocabulary) -> ContentSource:
    return ContentSource(ContentPlan("labels", vocabulary.label, values=vocabulary.values))


def open_content(content: Content, own_run: Run) -> ContentSource:
    """Any source but labels, which need the data."""
    source = content.source or str(own_run.folder)
    if source.startswith("timm:"):
        name = source.removeprefix("timm:")
        backbone, size = timm_backbone(name, content.size, pretrained=True)
        return ContentSource(ContentPlan("timm", name, size), backbone)
    if Path(source).is_dir():
        return from_run(Run(Path(source)))
    if Path(source).is_file():
        return from_moco_checkpoint(Path(source), content.size)
    raise UserError(f"--content.source {source} does not exist. Give a run, a checkpoint file, timm:NAME or labels.")
