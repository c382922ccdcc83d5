"""The picture recipe, on generated pictures whose manner and subject are known."""

import shutil
from collections import Counter

import numpy as np
import pytest
import torch

from styleprint import StyleModel
from styleprint.api.pipeline import pack
from styleprint.data.catalogue import open_shards
from styleprint.data.labels.labeller import Labeller
from styleprint.data.packing import folder_items
from styleprint.data.shard import read_shards
from styleprint.data.stores.opening import open_store
from styleprint.data.writer import Packing, write_shards
from styleprint.images.pictures import read_pictures
from styleprint.images.spec import ImageSpec
from styleprint.method.augment.views import to_pixels
from styleprint.method.style.content import ContentSource
from styleprint.method.style.descriptors import pretrained_textures
from styleprint.method.style.textures import Textures
from styleprint.runtime.fidelity import fidelity
from styleprint.runtime.trial import name_of
from styleprint.training.launch import train_in_processes
from styleprint.training.runs.checkpoint import load_tensors
from styleprint.training.runs.recipes import load_config
from styleprint.training.runs.run import Run
from styleprint.training.stages import engines
from styleprint.training.stages.sequence import train_through
from styleprint.training.stages.style import load_networks
from tests.support import encoded, noise, picture_scores, run, stored_styles, write

SPEC = ImageSpec(size=64, channels=3)
# Labels stand in for the content network, which is slow to load.
QUICK = ["--image.size=64", "--content.source=labels", "--cvae.bank=128", "--cvae.batch_size=32", "--cvae.steps=40"]


@pytest.fixture(scope="module")
def files(pictures):
    return sorted(pictures.iterdir())


@pytest.fixture(scope="module")
def shards(pictures, tmp_path_factory):
    out = tmp_path_factory.mktemp("picture-shards")
    write_shards(folder_items(pictures, Labeller(pattern="*_{subject}_*.png")), out, Packing())
    return str(out)


@pytest.fixture(scope="module")
@torch.no_grad()
def plain_scores(files):
    """Of the standardised channel means and deviations of the layers that the recipe itself reads."""
    textures, columns = pretrained_textures(), []
    for layer in textures.vgg.values():
        layer.register_forward_hook(lambda _, __, maps: columns.extend(torch.std_mean(maps.relu(), dim=(2, 3))))
    textures(to_pixels(torch.from_numpy(read_pictures(files, SPEC))))
    values = torch.cat(columns, dim=1)
    return picture_scores(
        dict(zip(files, ((values - values.mean(dim=0)) / (values.std(dim=0) + 1e-3)).numpy(), strict=True))
    )


def general_scores(files):
    return picture_scores(dict(zip(files, StyleModel.load("general").embed(files), strict=True)))


def test_the_one_command_beats_plain_statistics_and_the_general_model(pictures, files, plain_scores, tmp_path):
    result = run("styleprint", "--images", pictures, "--out", tmp_path)
    assert "Chose the photos recipe" in result.stderr and result.stdout.startswith("Verdict: good")
    (content, style), (plain_content, plain_style) = (
        picture_scores(stored_styles(tmp_path / "embeddings")),
        plain_scores,
    )
    assert 1 - style < (1 - plain_style) / 2 and content < plain_content
    assert style >= general_scores(files)[1] > plain_style


def test_twenty_images_train_a_model_that_is_no_worse_than_the_general_one(files, tmp_path):
    (few := tmp_path / "few").mkdir()
    for file in files[:: len(files) // 20 - 1][:20]:
        shutil.copy(file, few)
    run("styleprint", "--images", few, "--out", tmp_path / "run")
    assert (tmp_path / "run/report.html").exists() and len(stored_styles(tmp_path / "run/embeddings")) == 20
    assert load_tensors(Run(tmp_path / "run").weights("cvae"))[1]["steps"] < 5  # too few to learn an image by heart
    styles = StyleModel.load(tmp_path / "run/model").embed(files)
    assert picture_scores(dict(zip(files, styles, strict=True)))[1] >= general_scores(files)[1]


@pytest.mark.parametrize("memory", [2048, 0], ids=["in memory", "streamed"])
def test_a_frozen_network_sees_an_image_once_in_training(shards, files, tmp_path, monkeypatch, memory):
    seen = {Textures: Counter(), ContentSource: Counter()}
    for network, counts in seen.items():

        def counted(self, pixels, *rest, forward=network.forward, counts=counts):
            counts.update(image.numpy().tobytes() for image in pixels)
            return forward(self, pixels, *rest)

        monkeypatch.setattr(network, "forward", counted)
    config = load_config("photos", [*QUICK, f"--memory_mb={memory}", "--cvae.monitor_every=10"])
    train_through("cvae", Run(tmp_path), config, shards)
    images = [image.numpy().tobytes() for image in to_pixels(torch.from_numpy(read_pictures(files, SPEC)))]
    assert all({counts[image] for image in images} == {1} for counts in seen.values())


@torch.no_grad()
def test_two_ranks_learn_the_style_from_a_stream(shards, files, plain_scores, tmp_path, capfd):
    train_in_processes(Run(tmp_path), load_config("photos", [*QUICK, "--memory_mb=0"]), shards, processes=2)
    assert "All 2 ranks hold equal cvae weights" in capfd.readouterr().err
    styles = load_networks(Run(tmp_path)).style(to_pixels(torch.from_numpy(read_pictures(files, SPEC))))
    assert 1 - picture_scores(dict(zip(files, np.asarray(styles), strict=True)))[1] < (1 - plain_scores[1]) / 2


def test_the_frozen_pass_on_an_engine_gives_the_vectors_that_embedding_would(shards, files, tmp_path, monkeypatch):
    monkeypatch.setattr(engines, "LEAST_PIXELS", 0)
    remembered = train_through("cvae", Run(tmp_path), load_config("photos", QUICK), shards)
    images = read_pictures(files, SPEC)
    known = images[[name_of(image) in remembered for image in images]][:64]
    with torch.no_grad():
        exact = load_networks(Run(tmp_path)).style(to_pixels(torch.from_numpy(known))).numpy()
    assert (
        len(known) == 64 and fidelity(exact, np.stack([remembered[name_of(image)] for image in known])).movement < 0.1
    )


def test_large_pictures_are_packed_as_the_pixels_that_embedding_sees(tmp_path):
    kinds = [("JPEG", 300), ("JPEG", 100), ("PNG", 300), ("WEBP", 100)] * 6
    for number, (kind, side) in enumerate(kinds):
        write(tmp_path / f"images/{number}.{kind.lower()}", encoded(noise(number, side + 50, side), kind))
    config = load_config("photos", ["--image.size=64"])
    shards = pack(Run(tmp_path / "run"), open_store(tmp_path / "images"), config)
    samples = list(read_shards(open_shards(str(shards)).shards))
    assert len(samples) == len(kinds)
    for path, data, _ in samples:
        assert np.array_equal(config.image.read(data), config.image.read((tmp_path / "images" / path).read_bytes()))
