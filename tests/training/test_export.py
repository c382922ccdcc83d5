import itertools
import json
import shutil

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image, ImageFilter

from styleprint import StyleModel
from styleprint.base.errors import UserError
from styleprint.base.neighbours import nearest_others
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource
from styleprint.data.catalogue import open_shards
from styleprint.data.labels import Labeller
from styleprint.data.loading import load_images
from styleprint.data.packing import folder_items
from styleprint.data.shard import read_shards
from styleprint.data.writer import Packing, write_shards
from styleprint.method.augment.views import to_images, to_pixels
from styleprint.training.export import folder, graphs
from styleprint.training.recipes import load_config
from styleprint.training.run import Run
from styleprint.training.stages.sequence import train_through
from styleprint.training.stages.style import load_networks
from tests.support import ROOT, TINY, encoded, refusal, run, stored_styles, write


@pytest.mark.parametrize("batch", [1, 3, 17])
@torch.no_grad()
def test_the_graphs_run_on_bare_onnxruntime_and_match_pytorch(trained, shape_shards, model, batch):
    def bare(name, **inputs):
        session = onnxruntime.InferenceSession(
            (model.folder / f"{name}.onnx").read_bytes(), providers=["CPUExecutionProvider"]
        )
        return session.run(None, inputs)[0]

    networks = load_networks(Run(trained[0]))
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
    sizes = itertools.cycle([(90, 50), (20, 27), (64, 64), (33, 130)])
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
