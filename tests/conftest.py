import os
import tarfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image, ImageFilter
from threadpoolctl import threadpool_limits

from tests.support import TINY, draw_pictures, draw_shapes, encoded, run, scene, write

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for the tests that import onnxruntime themselves
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Each worker keeps to its own cores, or its threads would spin while another's run."""
    if worker := getattr(config, "workerinput", None):
        cores, place = sorted(os.sched_getaffinity(0)), int(worker["workerid"].removeprefix("gw"))
        os.sched_setaffinity(0, cores[place % len(cores) :: worker["workercount"]])
        threadpool_limits(len(os.sched_getaffinity(0)))


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    return draw_shapes(tmp_path_factory.mktemp("shapes"))


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    return draw_pictures(tmp_path_factory.mktemp("pictures"))


@pytest.fixture(scope="session")
def shape_shards(shapes, tmp_path_factory):
    out = tmp_path_factory.mktemp("shape-shards")
    run("shards.pack", "--images", shapes, "--out", out, "--pattern", "{shape}/{weight}_*.png", "--held-out", 0.25)
    return out


@pytest.fixture(scope="session")
def trained(shapes, tmp_path_factory):
    """A run that the front door took through every stage, and what the command printed."""
    out = tmp_path_factory.mktemp("trained")
    longer = ["--contrastive.steps=250", "--contrastive.batch_size=64", "--cvae.steps=900", "--cvae.bank=228"]
    four_shapes = ["--cvae.neighbourhood=0.2", "--cvae.anchor.same_content=0.3", "--cvae.style_dim=16"]
    return out, run("styleprint", "--images", shapes, "--out", out, *TINY, *longer, *four_shapes)


@pytest.fixture(scope="session")
def model_folder(trained):
    return trained[0] / "model"


@pytest.fixture(scope="session")
def model(model_folder):
    from styleprint.runtime.model import Model

    return Model(model_folder, "cpu")


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """Scenes in the folders a, b and =c, embedded by the general model. Most of =c are blurred, and say so."""
    from styleprint import StyleModel

    folder = tmp_path_factory.mktemp("planted")
    for number in range(150):
        label = ("a", "b", "=c")[number % 3]
        blurred = number // 3 < (35 if label == "=c" else 4)
        image = scene(number).filter(ImageFilter.GaussianBlur(1.2 * blurred))
        write(folder / "images" / label / f"{number}{'-blurred' * blurred}.png", encoded(image))
    StyleModel.load("general").index(folder / "images", folder / "embeddings")
    return folder


@pytest.fixture(scope="session")
def new_scenes(tmp_path_factory):
    """A fair batch for `planted`, and one in which a third are noisy."""
    folder, draws = tmp_path_factory.mktemp("new-scenes"), np.random.default_rng(0)
    for number in range(36):
        image = scene(1000 + number).filter(ImageFilter.GaussianBlur(1.2 * (number % 4 == 0)))
        write(folder / f"fair/{number}.png", encoded(image))
        noisy = Image.fromarray(np.uint8((image + draws.normal(0, 12, (96, 96, 3))).clip(0, 255)))
        write(folder / f"changed/{number}{'-noisy' * (number < 12)}.png", encoded(noisy if number < 12 else image))
    return folder


@pytest.fixture(scope="session")
def real_data():
    if "STYLEPRINT_DATA" not in os.environ:
        pytest.skip("set STYLEPRINT_DATA to the folder of real data sets")
    return Path(os.environ["STYLEPRINT_DATA"])


@pytest.fixture(scope="session")
def unpacked(real_data, tmp_path_factory):
    def unpack(name):
        folder = tmp_path_factory.mktemp(name)
        with tarfile.open(real_data / f"{name}.tar.gz") as tar:
            tar.extractall(folder, filter="data")
        return folder / name

    return unpack
