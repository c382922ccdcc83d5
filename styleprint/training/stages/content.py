"""Opening the content source that a recipe names: a run, a MoCo checkpoint, a timm model, or labels."""

import pickle
import zipfile
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError

from styleprint.base.errors import UserError
from styleprint.data.labels.vocabulary import Vocabulary
from styleprint.method.batch import Tensors, under
from styleprint.method.config import Content
from styleprint.method.networks.backbones import Timm, timm_model
from styleprint.method.style.content import ContentPlan, ContentSource, timm_backbone
from styleprint.training.runs.checkpoint import load_tensors
from styleprint.training.runs.run import Run

MOCO_PREFIX = "module.encoder_q."
MOCO_SIZE = 224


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
            stored: Any = safetensors.torch.load(file.read_bytes())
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
