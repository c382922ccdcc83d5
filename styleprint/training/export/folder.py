"""Writing a run's model folder, whole or not at all."""

import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from styleprint.base.atomic import refuse_foreign, replacing
from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.base.records import read_record, write_record
from styleprint.images.reader import encode
from styleprint.method.augment.views import to_pixels
from styleprint.method.batch import under
from styleprint.method.style.model import StyleNetworks
from styleprint.runtime.model import CONTENT_AXES, EXAMPLES, RECORD
from styleprint.training.checkpoint import load_tensors
from styleprint.training.export.graphs import CodesToImage, Exportable, ImageToContent, ImageToStyle, write_graph
from styleprint.training.export.half import write_half
from styleprint.training.export.parity import check_parity
from styleprint.training.run import Run
from styleprint.training.stages.style import load_networks

PAIRS = 10


def identity(run: Run) -> str:
    with run.weights("cvae").open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def export_run(run: Run, out: Path) -> None:
    record = run.record()
    if not run.weights("cvae").exists():
        raise UserError(f"{run.folder} has not finished training: styleprint train --run {run.folder}")
    refuse_foreign(out, RECORD)
    if (out / RECORD).exists():
        if read_record(out / RECORD, "model")["identity"] != identity(run):
            raise UserError(f"{out} holds another model. Choose another --out, or delete that folder.")
        say(f"{out} is already exported.")
        return
    networks = load_networks(run)
    kept = under("examples/", load_tensors(run.weights("cvae"))[0])
    with replacing(out) as folder:
        folder.mkdir()
        differences = write_graphs(networks, kept, folder)
        pairs = np.concatenate([np.hstack(list(kept[name][:PAIRS].numpy())) for name in ("image", "view")])
        (folder / EXAMPLES).write_bytes(encode(pairs))
        np.save(folder / CONTENT_AXES, kept["content_axes"].numpy())
        vocabulary = networks.prepared.content.vocabulary
        about: dict[str, Any] = {
            "identity": identity(run),
            "image": asdict(run.config().image),
            "style_dim": run.config().cvae.style_dim,
            "content_dim": networks.prepared.content.width,
            "condition_label": vocabulary and asdict(vocabulary) | {"examples": kept["label"][:PAIRS].tolist()},
            "demo": record["demo"],
            "differences_from_pytorch": differences,
            "fp16": write_half(run, folder, run.config().image),
        }
        write_record(folder / RECORD, "model", about)
    say(f"Exported {out}. Largest difference from PyTorch in style: {differences['style_encoder']:.1e}.")


@torch.no_grad()
def write_graphs(networks: StyleNetworks, kept: dict[str, torch.Tensor], folder: Path) -> dict[str, float]:
    pixels = to_pixels(kept["image"])
    example = {
        "image": kept["image"],
        "style": networks.style(pixels),
        "content": networks.content(pixels, kept.get("label")),
    }
    graphs: dict[str, Exportable] = {"style_encoder": ImageToStyle(networks), "decoder": CodesToImage(networks)}
    if networks.prepared.content.backbone:
        graphs["content_encoder"] = ImageToContent(networks)
    differences = {}
    for name, graph in graphs.items():
        write_graph(graph, {key: tensor[:3] for key, tensor in example.items()}, folder / f"{name}.onnx")
        differences[name] = check_parity(graph, example, folder / f"{name}.onnx")
    return differences
