"""Writing a run's model folder, whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from styleprint.base.atomic import remove, replacing, sole_writer, temporary_name
from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.base.hashing import digest_of, digest_of_file
from styleprint.base.ownership import MODEL_RECORD, own_record, refuse_foreign
from styleprint.base.records import refuse_changes, write_record
from styleprint.images.spec import ImageSpec
from styleprint.method.augment.views import to_pixels
from styleprint.method.batch import under
from styleprint.method.config import Config
from styleprint.method.style.conditions import Neighbourhood
from styleprint.method.style.model import Finished
from styleprint.runtime.model import CONTENT_AXES, HALF_ENCODER
from styleprint.training.export.earlier import make_way
from styleprint.training.export.graphs import CodesToImage, Exportable, ImageToContent, ImageToStyle, write_graph
from styleprint.training.export.half import write_half
from styleprint.training.export.imitation import imitate
from styleprint.training.export.parity import check_parity
from styleprint.training.runs.checkpoint import load_tensors
from styleprint.training.runs.recipes import plain
from styleprint.training.runs.run import Run
from styleprint.training.stages.steering import with_steering
from styleprint.training.stages.style import load_networks

RELEASED_EXAMPLES = "examples.png"  # training images, which release 0.1 put in a model folder


def unsteered_identity(run: Run) -> str:
    """The weights' file also holds the settings that they were trained with."""
    return digest_of_file(run.weights("cvae"))[:16]


def identity(run: Run) -> str:
    trained = unsteered_identity(run)
    return digest_of((trained + digest_of_file(run.steering)).encode())[:16] if run.steering.exists() else trained


def settled_config(run: Run) -> Config:
    """A run of release 0.1 has no record of its settings. They are checked against its model, and then recorded."""
    config, model = run.config(), run.folder / "model"
    if "recipe" not in run.record():
        if (model / MODEL_RECORD).exists():
            refuse_other_spec(model, config, run)
        if os.access(run.folder, os.W_OK):
            run.note(recipe=plain(config))
    return config


def refuse_other_spec(model: Path, config: Config, run: Run) -> None:
    if (record := own_record(model, "model"))["identity"] == identity(run):
        made, wanted = ({"image": asdict(spec)} for spec in (ImageSpec(**record["image"]), config.image))
        refuse_changes(model, made, wanted, f"Undo that in {run.config_file}, or train with it into another folder.")


def is_exported(run: Run, config: Config, out: Path) -> bool:
    """A folder that lacks a file is not. Nor is one that lists none: it is of release 0.1, and unsafe to hand on."""
    refuse_foreign(out, "model")
    if not (out / MODEL_RECORD).exists():
        return False
    record = own_record(out, "model")
    if record["identity"] != identity(run):
        raise UserError(f"{out} holds another model. Choose another --out, or delete that folder.")
    refuse_other_spec(out, config, run)
    return "files" in record and all((out / name).exists() for name in record["files"])


def export_run(run: Run, out: Path) -> None:
    run.record()
    if not run.weights("cvae").exists():
        raise UserError(f"{run.folder} has not finished training: styleprint train --run {run.folder}")
    config, place = settled_config(run), out.resolve()
    if place == (run.folder / "model").resolve():
        make_way(run.folder, unsteered_identity(run), identity(run))
    # An export that is done may be where nothing can be written.
    done = (out / MODEL_RECORD).exists() and is_exported(run, config, out)
    with nullcontext() if done else sole_writer(place):
        if done or is_exported(run, config, out):
            say(f"{out} is already exported.")
            return
        with placing(place) as folder:
            differences = write_model(run, config, folder)
    say(f"Exported {out}. Largest difference from PyTorch in style: {differences['style_encoder']:.1e}.")


@contextmanager
def placing(out: Path) -> Iterator[Path]:
    """Yield a new folder that becomes `out`. If that exists, the user's own files in it stay."""
    if not (out.exists() and any(out.iterdir())):
        with replacing(out) as folder:
            folder.mkdir()
            yield folder
        return
    folder = temporary_name(out / "model")
    remove(folder)
    try:
        folder.mkdir()
        yield folder
        if (out / MODEL_RECORD).exists() and "files" not in own_record(out, "model"):
            remove(out / RELEASED_EXAMPLES)
        remove(out / HALF_ENCODER)
        for file in sorted(folder.iterdir(), key=lambda file: file.name == MODEL_RECORD):
            file.replace(out / file.name)
    finally:
        remove(folder)


def exported_networks(run: Run) -> Finished:
    networks = load_networks(run)
    if isinstance(networks.prepared.condition, Neighbourhood):
        networks.prepared.add_module("condition", imitate(networks.prepared.condition))
    return with_steering(run, networks)


def write_model(run: Run, config: Config, folder: Path) -> dict[str, float]:
    networks = exported_networks(run)
    kept = under("examples/", load_tensors(run.weights("cvae"))[0])
    differences = write_graphs(networks, kept, folder)
    np.save(folder / CONTENT_AXES, kept["content_axes"].numpy())
    vocabulary = networks.prepared.content.vocabulary
    about: dict[str, Any] = {
        "identity": identity(run),
        "unsteered": unsteered_identity(run),
        "image": asdict(config.image),
        "style_dim": networks.style_dim,
        "content_dim": networks.prepared.content.width,
        "condition_label": vocabulary and asdict(vocabulary),
        "demo": run.record()["demo"],
        "differences_from_pytorch": differences,
        "fp16": write_half(run, folder, config.image),
        "files": sorted(file.name for file in folder.iterdir()),
    }
    write_record(folder / MODEL_RECORD, "model", about)
    return differences


@torch.no_grad()
def write_graphs(networks: Finished, kept: dict[str, torch.Tensor], folder: Path) -> dict[str, float]:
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
