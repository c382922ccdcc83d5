import itertools
import json
import shutil
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from PIL import Image, ImageFilter

from styleprint import StyleModel
from styleprint.base.arrays import unit
from styleprint.base.errors import UserError
from styleprint.base.neighbours import nearest_others
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource
from styleprint.data.catalogue import open_shards
from styleprint.data.labels.labeller import Labeller
from styleprint.data.loading import load_images
from styleprint.data.packing import folder_items
from styleprint.data.shard import read_shards
from styleprint.data.writer import Packing, write_shards
from styleprint.images.pictures import read_pictures
from styleprint.method.augment.views import to_images, to_pixels
from styleprint.training.export import folder, graphs
from styleprint.training.runs.recipes import load_config
from styleprint.training.runs.run import Run
from styleprint.training.stages.sequence import train_through
from styleprint.training.stages.style import load_networks
from tests.support import ROOT, TINY, command, encoded, refusal, run, stored_styles, write


@pytest.mark.parametrize("batch", [1, 3, 17])
@torch.no_grad()
def test_the_graphs_run_on_bare_onnxruntime_and_match_pytorch(trained, shape_shards, model, batch):
    def bare(name, **inputs):
        session = onnxruntime.InferenceSession(
            (model.folder / f"{name}.onnx").read_bytes(), providers=["CPUExecutionProvider"]
        )
        return session.run(None, inputs)[0]

    networks = folder.exported_networks(Run(trained[0]))
    images = load_images(open_shards(str(shape_shards)).splits["val"], model.spec, batch).images
    pixels = to_pixels(torch.from_numpy(images))
    style, content = networks.style(pixels), networks.content(pixels)
    assert np.abs(bare("style_encoder", image=images) - style.numpy()).max() < 1e-4
    assert np.abs(bare("content_encoder", image=images) - content.numpy()).max() < 1e-4
    decoded = bare("decoder", style=style.numpy(), content=content.numpy())
    assert decoded.dtype == np.uint8
    assert np.abs(decoded.astype(int) - to_images(networks.decode(style, content)).numpy()).max() <= 1


@torch.no_grad()
def test_the_runners_vector_is_the_one_training_computes_from_the_shards(trained, model, shapes, tmp_path):
    sizes = itertools.cycle([(60, 50), (20, 27), (64, 64), (33, 130)])
    for number, (file, size) in enumerate(zip(sorted(shapes.rglob("*.png"))[::10], sizes, strict=False)):
        image = Image.open(file).convert("RGB").resize(size)
        write(tmp_path / f"images/{number}.jpg", encoded(image, "JPEG" if number % 3 else "PNG"))
    write_shards(folder_items(tmp_path / "images", Labeller()), tmp_path / "shards", Packing(held_out=0))
    embed_collection(model, FolderSource(tmp_path / "images"), tmp_path / "embeddings")
    shards, finished = open_shards(str(tmp_path / "shards")).shards, Run(trained[0])
    images = load_images(shards, finished.config().image, 1000).images
    expected = load_networks(finished).style(to_pixels(torch.from_numpy(images))).numpy()
    stored = stored_styles(tmp_path / "embeddings")
    assert np.abs(np.stack([stored[sample.path] for sample in read_shards(shards)]) - expected).max() < 1e-4


def test_a_model_folder_holds_no_local_paths(model_folder, trained):
    for file in model_folder.iterdir():
        assert not any(trace in file.read_bytes() for trace in (bytes(ROOT), bytes(trained[0]), b"site-packages")), file


def test_a_model_folder_holds_no_training_image_and_no_row_of_one(model_folder, trained):
    assert {file.suffix for file in model_folder.iterdir()} == {".onnx", ".json", ".npy"}
    bank = load_networks(Run(trained[0])).prepared.condition.bank.numpy()
    stored = (onnx.load(file).graph for file in model_folder.glob("*.onnx"))
    tensors = [onnx.numpy_helper.to_array(tensor) for graph in stored for tensor in graph.initializer]
    assert not any(len(bank) in tensor.shape for tensor in tensors)
    rows = [side for tensor in tensors if tensor.ndim == 2 for side in (tensor, tensor.T) if side.shape[1] == 128]
    likeness_of_images = np.sort(bank @ bank.T, axis=1)[:, -2]
    assert (unit(np.concatenate(rows).astype(np.float32)) @ bank.T).max() < np.median(likeness_of_images)


@torch.no_grad()
def test_swaps_are_as_good_without_the_bank(trained, model, shapes):
    images = read_pictures(sorted(shapes.rglob("*.png")), model.spec)
    styles, contents = np.roll(model.styles(images), 70, axis=0), model.contents(images)
    own = to_images(load_networks(Run(trained[0])).decode(*map(torch.from_numpy, (styles, contents)))).numpy()
    assert np.abs(model.decode(styles, contents).astype(int) - own).mean() < 2


@pytest.mark.parametrize(("old", "new"), [("fit: letters", "fit: crop"), ("on_sphere: true", "on_sphere: false")])
def test_an_edited_config_never_reinterprets_the_weights(trained, tmp_path, old, new):
    edited = Run(shutil.copytree(trained[0], tmp_path / "run", ignore=shutil.ignore_patterns("model")))
    before = edited.config_file.read_text()
    edited.config_file.write_text(before.replace("log_every: 25", "log_every: 5"))
    edited.config()
    edited.config_file.write_text(before.replace(old, new))
    with pytest.raises(UserError, match=f"{old.partition(':')[0]} was"):
        folder.export_run(edited, tmp_path / "model")
    with pytest.raises(UserError, match=f"{old.partition(':')[0]} was"):
        train_through("cvae", edited, load_config(str(edited.config_file)), None)


def test_equal_weights_that_fit_images_differently_are_two_models(shape_shards, tmp_path):
    runs = [Run(tmp_path / fit) for fit in ("pad", "crop")]
    for one in runs:
        overrides = [*TINY, "--content.source", "labels", "--image.fit", one.folder.name]
        train_through("cvae", one, load_config("handwriting", overrides), str(shape_shards))
    torch.testing.assert_close(*(load_networks(one).state_dict() for one in runs), rtol=0, atol=0)
    assert folder.identity(runs[0]) != folder.identity(runs[1])


def test_two_exports_at_once_give_one_model(trained, tmp_path):
    export = command("export.onnx", "--run", trained[0], "--out", tmp_path / "model")
    jobs = [subprocess.Popen(export, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    assert sum("already exported" in job.communicate()[1] for job in jobs) == 1
    assert [job.returncode for job in jobs] == [0, 0] and [file.name for file in tmp_path.iterdir()] == ["model"]


def test_nothing_is_written_if_a_graph_disagrees(trained, tmp_path, monkeypatch):
    def write_then_drift(graph, example, path):
        graphs.write_graph(graph, example, path)
        graph.networks.encoder.head.bias.data += 0.01

    monkeypatch.setattr(folder, "write_graph", write_then_drift)
    with pytest.raises(UserError, match="differs from PyTorch"):
        folder.export_run(Run(trained[0]), tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_missing_run_and_another_model_at_the_output_are_refused(trained, model_folder, tmp_path):
    assert "no run in" in refusal("export.onnx", "--run", tmp_path / "nothing")
    record = shutil.copytree(model_folder, tmp_path / "model") / "model.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"identity": "other"}))
    with pytest.raises(UserError, match="another model"):
        folder.export_run(Run(trained[0]), record.parent)


def test_the_papers_label_variant_exports_without_a_content_encoder(shapes, shape_shards, tmp_path):
    config = load_config("paper/mnist", [*TINY, "--content.source", "labels", "--cvae.batch_size", "8"])
    train_through("cvae", Run(tmp_path), config, str(shape_shards))
    folder.export_run(Run(tmp_path), tmp_path / "model")
    assert not (tmp_path / "model/content_encoder.onnx").exists()
    assert StyleModel.load(tmp_path / "model").transfer("arc", shapes / "line/1_00.png").size == (32, 32)
    assert (
        len(
            run(
                "infer.figures", "--model", tmp_path / "model", "--images", shapes, "--out", tmp_path / "f"
            ).stdout.split()
        )
        == 5
    )


def test_the_photos_recipe_finds_looks_planted_in_real_photos(unpacked, tmp_path):
    looks = [ImageFilter.GaussianBlur(0), ImageFilter.GaussianBlur(2), ImageFilter.UnsharpMask(2, 400, 0)]
    for number, file in enumerate(sorted(unpacked("photos").rglob("*.JPEG"))):
        photo = Image.open(file).convert("RGB").resize((64, 64))
        write(tmp_path / f"images/{number}.png", encoded(photo.filter(looks[number % 3])))
    small = ["--content.size", 56, *TINY, "--cvae.steps", 150]
    result = run("styleprint", "--images", tmp_path / "images", "--out", tmp_path / "run", *small)
    assert "Chose the photos recipe" in result.stderr
    styles = stored_styles(tmp_path / "run/embeddings")
    look = np.array([int(path.removesuffix(".png")) % 3 for path in styles])
    assert len(styles) == 200
    assert (look[nearest_others(np.stack(list(styles.values())))] == look[:, None]).mean() > 0.7  # chance is a third
