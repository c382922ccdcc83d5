import inspect
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from styleprint import Collection, StyleModel, UnreadableImage, UserError, fit
from tests.support import encoded, noise, stored_styles, write


@pytest.fixture(scope="module")
def api(model_folder):
    return StyleModel.load(str(model_folder))


def test_paths_pil_images_and_arrays_give_the_commands_vectors(api, shapes, trained):
    stored = stored_styles(trained[0] / "embeddings")
    files = [shapes / path for path in stored]
    arrays = np.stack([np.asarray(Image.open(file)) for file in files])
    opaque = [np.asarray(Image.open(file).convert("RGBA")) for file in files]
    for images in (files, map(str, files), map(Image.open, files), arrays, arrays[..., None], opaque):
        vectors = api.embed(images)
        assert vectors.dtype == np.float32 and np.allclose(vectors, list(stored.values()), atol=1e-4)


def test_one_image_and_none(api, shapes):
    assert (
        api.embed(shapes / "arc/1_00.png").shape
        == api.embed(np.zeros((40, 50, 3), np.uint8)).shape
        == (1, api.style_dim)
    )
    assert api.embed([]).shape == (0, api.style_dim)


def test_transfer_takes_the_weight_of_the_style_image(api, shapes):
    def ink(weight):
        styles = shapes.glob(f"*/{weight}_0?.png")
        return np.mean([np.asarray(api.transfer(content=shapes / "rectangle/3_00.png", style=s)) for s in styles])

    thin, thick = (
        api.transfer(content=shapes / "rectangle/3_00.png", style=shapes / f"ellipse/{w}_00.png") for w in (1, 5)
    )
    assert np.asarray(thick).sum() > 1.3 * np.asarray(thin).sum()
    assert ink(5) > 1.3 * ink(1)


def test_bad_input_is_named_and_never_skipped(api, shapes, tmp_path):
    with pytest.raises(UnreadableImage, match=r"bad\.png"):
        api.embed([shapes / "arc/1_00.png", write(tmp_path / "bad.png", b"no")])
    with pytest.raises(UserError, match="uint8"):
        api.embed([np.zeros((8, 8), np.float32)])
    with pytest.raises(UserError, match="no model"):
        StyleModel.load(tmp_path)


def test_packing_the_runner_and_the_api_never_import_torch(model_folder, shapes):
    program = f"""
import importlib, pkgutil, sys
import styleprint
for folder in ("base", "images", "data", "runtime", "collection", "analysis", "report"):
    for module in pkgutil.walk_packages([f"{{styleprint.__path__[0]}}/{{folder}}"], f"styleprint.{{folder}}."):
        importlib.import_module(module.name)
for program in ("shards.pack", "shards.prepare", "shards.verify", "infer.embed", "infer.search", "infer.report"):
    importlib.import_module(program)
styleprint.StyleModel.load({str(model_folder)!r}).embed({str(shapes / "arc/1_00.png")!r})
print([name for name in ("torch", "webdataset", "accelerate", "jsonargparse") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_importing_and_embedding_change_nothing_in_the_users_process(model_folder, tmp_path):
    large = write(tmp_path / "large.png", encoded(noise(0, 40, 40).convert("P")))
    program = f"""
import logging, os, signal, warnings
import cv2, numpy, onnxruntime
from PIL import Image

def state():
    settings = Image.MAX_IMAGE_PIXELS, cv2.getNumThreads(), cv2.utils.logging.getLogLevel(), logging.root.level
    return *settings, list(warnings.filters), dict(os.environ), signal.getsignal(signal.SIGINT)

Image.MAX_IMAGE_PIXELS = 100  # the file is past this limit, and within ours
before = state()
from styleprint import *
assert StyleModel.load({str(model_folder)!r}).embed({str(large)!r}).any()
assert state() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_every_public_signature_can_be_read():
    methods = [value for kind in (StyleModel, Collection) for name, value in inspect.getmembers(kind) if name[0] != "_"]
    for function in filter(inspect.isroutine, [fit, *methods]):
        assert inspect.signature(function).return_annotation is not inspect.Signature.empty, function
