"""The paths that a GPU takes, as far as a CPU can run them."""

import itertools

import numpy as np
import pytest
from PIL import Image

from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource
from styleprint.images.pictures import read_pictures
from styleprint.images.spec import ImageSpec
from styleprint.runtime.device_jpegs import MOST_FAILURES, DeviceJpegs, JpegsOnTrial, plain_size
from styleprint.runtime.engines import table
from styleprint.runtime.fidelity import fidelity
from styleprint.runtime.model import Model
from tests.support import encoded, noise, write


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
    ((place, image),) = DeviceJpegs(spec, "cpu").read(jpegs()[::-1]).items()
    assert place == 4 and np.abs(image.astype(int) - spec.read(jpegs()[0])).mean() < 2


def test_files_that_the_device_leaves_go_to_the_ordinary_reader(model, tmp_path):
    class Device:
        def read(self, files):
            return {place: model.spec.read(data) for place, data in enumerate(files) if plain_size(data)}

    for number, data in enumerate(jpegs()):
        write(tmp_path / "images" / f"{number}.jpg", data)
    counts = embed_collection(model, FolderSource(tmp_path / "images"), tmp_path / "out", jpegs=Device())
    assert counts == {"embedded": 4, "failed": 1}


class PretendDevice:
    spec = ImageSpec(size=4, channels=1)

    def __init__(self, change):
        self.change = change

    def read(self, files):
        return {place: self.change(self.spec.read(data)) for place, data in enumerate(files)}


def on_trial(change):
    files = [encoded(noise(seed, 4, 4)) for seed in range(20 * (MOST_FAILURES + 1))]
    decoder = JpegsOnTrial(PretendDevice(change), lambda images: images.reshape(len(images), -1).astype(np.float32))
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
