"""The paths that a GPU takes, as far as a CPU can run them."""

import itertools
import math
import multiprocessing
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from styleprint.base.errors import UserError
from styleprint.collection import reading, runner, sources
from styleprint.collection.reading import Reader
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource, ShardSource, open_images
from styleprint.images.pictures import read_pictures
from styleprint.images.spec import ImageSpec
from styleprint.images.words import pooled
from styleprint.runtime.device_jpegs import MOST_FAILURES, DeviceJpegs, Jpeg, JpegsOnTrial, for_the_device, plain_size
from styleprint.runtime.engines import table
from styleprint.runtime.fidelity import fidelity
from styleprint.runtime.general.folder import GENERAL
from styleprint.runtime.general.weights import GRAPH, HALF_GRAPH, SHIPPED
from styleprint.runtime.model import Model
from styleprint.training.export.half import halved
from tests.support import encoded, noise, stored_styles, write


def test_a_variant_passes_only_if_its_vectors_barely_move():
    exact, error = np.random.default_rng(0).normal(size=(2, 300, 8)).astype(np.float32)
    assert fidelity(exact, exact + 0.01 * error).passed
    assert not any(fidelity(exact, variant).passed for variant in (exact + 0.3 * error, exact + 1, exact * np.nan))


def test_export_measures_the_fp16_encoder_and_the_runner_checks_it_again(model, shapes, pretend_gpu):
    assert model.record["fp16"]["passed"] and 0 < model.record["fp16"]["movement"] < 0.2
    images, on_gpu = read_pictures(sorted(shapes.rglob("*.png")), model.spec), Model(model.folder)
    assert np.array_equal(on_gpu.styles(images[:8]), model.style_encoder(image=images[:8]))
    found = on_gpu.styles(images)
    assert on_gpu.fastest_style_encoder.engine == "CUDA fp16"
    assert np.array_equal(found, on_gpu.style_encoder.on(table.ENGINES[-1])(image=images))
    assert 0 < fidelity(model.styles(images), found).movement < 0.2


def test_the_picture_network_in_fp16_stays_near_on_black_and_white_stripes(pretend_gpu):
    """Their maps' squares are past what fp16 holds."""
    exact = Model(GENERAL).style_encoder
    stripes = np.stack([np.indices((128, 128, 3))[axis] // width % 2 for axis in (0, 1) for width in (1, 2, 4)])
    expected, found = (graph(image=np.uint8(255 * stripes)) for graph in (exact, exact.on(table.ENGINES[-1])))
    assert 0 < np.linalg.norm(found - expected) < 0.01 * np.linalg.norm(expected)


def test_the_shipped_fp16_graph_is_what_export_would_write():
    exact, half = (onnx.load(SHIPPED / name, load_external_data=False) for name in (GRAPH, HALF_GRAPH))
    assert halved(exact).graph == half.graph


def jpegs():
    photo, exif = noise(0, 6, 4).resize((384, 256)), Image.Exif()
    exif[0x0112] = 6
    plain = encoded(photo, "JPEG")
    return [
        plain,
        encoded(photo, "JPEG", exif=exif),
        encoded(photo.convert("CMYK"), "JPEG"),
        plain[:-300],
        encoded(photo),
    ]


def test_only_plain_jpegs_may_be_decoded_on_the_device():
    assert list(map(plain_size, jpegs())) == [(256, 384), None, None, None, None]


@pytest.mark.parametrize(("fit", "channels"), [("crop", 3), ("stretch", 3), ("pad", 1)])
def test_the_device_pipeline_gives_nearly_the_ordinary_readers_pixels(fit, channels):
    pytest.importorskip("nvidia.dali", reason="needs the gpu-decode extra")
    spec = ImageSpec(size=32, channels=channels, fit=fit)
    plain, *others = (for_the_device(data, spec) for data in jpegs())
    (image,) = DeviceJpegs(spec, "cpu").read([plain])
    assert not any(others) and np.abs(image.astype(int) - spec.read(jpegs()[0])).mean() < 2


class PretendDevice:
    def __init__(self, change, spec):
        self.change, self.spec = change, spec

    def read(self, jpegs):
        return [self.change(self.spec.read(jpeg.data)) for jpeg in jpegs]


@pytest.fixture(params=["threads", "processes"])
def on_gpu(request, model_folder, pretend_gpu, monkeypatch):
    monkeypatch.setattr(runner, "WORTH_PROCESSES", 1 if request.param == "processes" else math.inf)
    return Model(model_folder, "cuda")


@pytest.fixture
def one_chunk(monkeypatch):
    for module in (sources, runner):
        monkeypatch.setattr(module, "part_of", lambda _: 0)


@pytest.mark.parametrize("works", [True, False])
def test_files_that_the_device_leaves_go_to_the_ordinary_reader(works, on_gpu, one_chunk, model, tmp_path):
    device = JpegsOnTrial(PretendDevice(np.invert if works else lambda _: [][0], model.spec), None)
    device.proven = True
    files = jpegs()[::-1]  # the plain one is last, behind one that fails
    for number, data in enumerate(files):
        write(tmp_path / "images" / f"{number}.jpg", data)
    counts = embed_collection(on_gpu, FolderSource(tmp_path / "images"), tmp_path / "out", jpegs=device)
    assert counts == {"embedded": 4, "failed": 1}
    pieces = {f"{number}.jpg": model.spec.read_pieces(files[number]) for number in (0, 2, 3, 4)}
    if works:
        pieces["4.jpg"] = [~pieces["4.jpg"][0]]
    expected = pooled(lambda images: model.style_encoder(image=images), list(pieces.values()))
    found = stored_styles(tmp_path / "out")
    assert np.allclose([found[path] for path in pieces], expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["folder", "zip", "shards"])
def test_a_gpu_gives_each_path_the_cpus_vector(kind, on_gpu, model, shapes, shape_shards, tmp_path):
    place = Path(shutil.make_archive(tmp_path / "shapes", "zip", shapes)) if kind == "zip" else shapes
    on_gpu.fastest_style_encoder.candidates = []
    for name, each in (("gpu", on_gpu), ("cpu", model)):
        embed_collection(
            each, ShardSource(str(shape_shards)) if kind == "shards" else open_images(place), tmp_path / name
        )
    found, expected = stored_styles(tmp_path / "gpu"), stored_styles(tmp_path / "cpu")
    assert list(found) == list(expected) and len(found) == 240
    assert np.allclose(list(found.values()), list(expected.values()), atol=1e-4)
    assert not multiprocessing.active_children()


def test_a_gpu_does_not_embed_renamed_files_again(on_gpu, shapes, tmp_path):
    images = shutil.copytree(shapes, tmp_path / "images")
    embed_collection(on_gpu, FolderSource(images), tmp_path / "out")
    before = stored_styles(tmp_path / "out")
    (images / "arc").rename(images / "bow")
    counts = embed_collection(on_gpu, FolderSource(images), tmp_path / "out")
    assert counts["renamed or copied"] == 60 and not counts["embedded"]
    after = stored_styles(tmp_path / "out")
    assert all(np.array_equal(after[path.replace("arc/", "bow/")], style) for path, style in before.items())


def test_known_vectors_stay_in_use_when_the_device_declines_their_chunk(on_gpu, one_chunk, model, tmp_path):
    known = write(tmp_path / "images/known.png", encoded(noise(1)))
    embed_collection(on_gpu, FolderSource(known.parent), tmp_path / "out")
    shutil.copy(known, known.with_name("copy.png"))
    write(known.with_name("new.jpg"), jpegs()[0])
    unproven = JpegsOnTrial(PretendDevice(np.copy, model.spec), None)
    counts = embed_collection(on_gpu, FolderSource(known.parent), tmp_path / "out", jpegs=unproven)
    assert counts["embedded"] == 1


def test_a_job_with_nothing_new_starts_no_process(on_gpu, shapes, tmp_path, monkeypatch):
    embed_collection(on_gpu, FolderSource(shapes), tmp_path)
    monkeypatch.setattr(reading, "Forks", None)
    assert embed_collection(on_gpu, FolderSource(shapes), tmp_path) == {"unchanged": 240}


def test_a_decoding_process_that_is_killed_ends_the_job_with_a_message(
    model_folder, pretend_gpu, shapes, tmp_path, monkeypatch
):
    monkeypatch.setattr(runner, "WORTH_PROCESSES", 1)
    monkeypatch.setattr(Reader, "decode_some", lambda *_: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(UserError, match="a worker was killed"):
        embed_collection(Model(model_folder, "cuda"), FolderSource(shapes), tmp_path)


def on_trial(change):
    files = [Jpeg(encoded(noise(seed, 4, 4)), []) for seed in range(20 * (MOST_FAILURES + 1))]
    device = PretendDevice(change, ImageSpec(size=4, channels=1))
    decoder = JpegsOnTrial(device, lambda images: images.reshape(len(images), -1).astype(np.float32))
    return [len(decoder.read(files[start : start + 20])) for start in range(0, len(files), 20)]


@pytest.mark.parametrize(("change", "why"), [(lambda image: image // 2, "vectors move"), (lambda _: [][0], "index")])
def test_a_device_decoder_that_fails_or_disagrees_is_not_used(change, why, capsys):
    assert not any(on_trial(change))
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Decoding on the CPU") and why in line


def test_a_device_decoder_takes_over_after_its_trial_and_outlives_one_bad_file(capsys):
    calls = itertools.count()
    assert on_trial(lambda image: [][0] if next(calls) == 45 else image) == [0, 20, 0, 20]
    assert not capsys.readouterr().err
