"""Which engine runs, and what happens when a faster one fails."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from onnx.helper import make_node as node

from styleprint import StyleModel, UserError
from styleprint.base.cache import cache_folder
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource
from styleprint.images.pictures import read_pictures
from styleprint.images.spec import ImageSpec
from styleprint.method.style.content import timm_backbone
from styleprint.runtime.check import made_up_pictures
from styleprint.runtime.engines import onnx_runtime, open_vino, quantising, rewritten, table
from styleprint.runtime.engines.engine import Engine, NoGain
from styleprint.runtime.engines.trunk import balanced, to_bf16
from styleprint.runtime.fidelity import fidelity
from styleprint.runtime.general.folder import GENERAL, general_folder
from styleprint.runtime.model import Model
from styleprint.runtime.sessions import Graph, open_on_cpu
from styleprint.runtime.trial import SPOT_CHECK_EVERY, OnTrial, name_of
from styleprint.training.export.graphs import ImageToContent, write_graph
from tests.support import stored_styles, write

needs_openvino = pytest.mark.skipif(bool(open_vino.exact_obstacle()), reason="needs OpenVINO")


@pytest.fixture(scope="module")
def files(pictures):
    return sorted(pictures.iterdir())[::9]


@pytest.mark.parametrize(("engine", "most"), [("OpenVINO bf16", 0.1), ("OpenVINO Winograd", 1e-3)])
def test_a_long_job_runs_wholly_on_one_engine_and_a_query_alone_finds_its_row(
    engine, most, files, tmp_path, monkeypatch
):
    monkeypatch.setattr(table, "ENGINES", [one for one in table.ENGINES if one.exact or one.name == engine])
    if obstacle := table.engines_for("cpu", exact=False)[0].obstacle():
        pytest.skip(obstacle)
    (images := tmp_path / "images").mkdir()
    for file in files:
        shutil.copy(file, images)
    model = Model(GENERAL, "cpu")
    embed_collection(model, FolderSource(images), tmp_path / "out")
    assert model.fastest_style_encoder.engine == engine
    stored = np.stack([vector for _, vector in sorted(stored_styles(tmp_path / "out").items())])
    assert np.array_equal(stored, StyleModel.load("general", "cpu").embed(files))
    exact = model.style_encoder(image=read_pictures(files, model.spec))
    assert np.array_equal(StyleModel.load("general", "cpu").embed(files[7]), exact[7:8])
    assert 0 < fidelity(exact, stored).movement < most
    assert np.linalg.norm(exact[:, None] - stored, axis=2).argmin(axis=1).tolist() == list(range(len(files)))


def graph_of(path, nodes, tensors, shape):
    """From an image, through `nodes` that read `pixels`, to `style`."""
    start = [
        node("Cast", ["image"], ["levels"], to=onnx.TensorProto.FLOAT),
        node("Transpose", ["levels"], ["pixels"], perm=[0, 3, 1, 2]),
    ]
    graph = onnx.helper.make_graph(
        [*start, *nodes],
        "made up",
        [onnx.helper.make_tensor_value_info("image", onnx.TensorProto.UINT8, ["batch", *shape])],
        [onnx.helper.make_tensor_value_info("style", onnx.TensorProto.FLOAT, ["batch", "width"])],
        [onnx.numpy_helper.from_array(values.astype(np.float32), name) for name, values in tensors.items()],
    )
    onnx.save(onnx.helper.make_model(graph, ir_version=9, opset_imports=[onnx.helper.make_opsetid("", 17)]), path)
    return open_on_cpu(path, {"image": shape}, shape[0] * shape[1])


def deep_graph(path):
    """Residual layers of random kernels, and the mean of each channel."""
    draws = np.random.default_rng(0)
    tensors = {"stem": draws.normal(0, 1e-3, (32, 3, 3, 3))}
    nodes = [node("Conv", ["pixels", "stem"], ["sum0"], pads=[1] * 4)]
    for layer in range(rewritten.DEEP_LAYERS):
        tensors[f"kernels{layer}"] = draws.normal(0, 0.005, (32, 32, 3, 3))
        nodes += [
            node("Relu", [f"sum{layer}"], [f"relu{layer}"]),
            node("Conv", [f"relu{layer}", f"kernels{layer}"], [f"conv{layer}"], pads=[1] * 4),
            node("Add", [f"sum{layer}", f"conv{layer}"], [f"sum{layer + 1}"]),
        ]
    nodes += [node("ReduceMean", nodes[-1].output, ["style"], axes=[2, 3], keepdims=0)]
    return graph_of(path, nodes, tensors, (16, 16, 3))


def tinted_noise(count):
    draws = np.random.default_rng(0)
    return np.uint8(draws.uniform(0, 200, (count, 1, 1, 3)) + draws.uniform(0, 55, (count, 16, 16, 3)))


@needs_openvino
@pytest.mark.parametrize(("steps", "used"), [(quantising.STEPS, True), (1, False)])
def test_a_deep_network_runs_in_int8_unless_that_moves_its_vectors(steps, used, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(quantising, "STEPS", steps)
    encoder, images = OnTrial(deep_graph(tmp_path / "deep.onnx")), tinted_noise(100)
    assert fidelity(encoder.exact(image=images), encoder(images)).passed
    otherwise = encoder.exact.engine.name if open_vino.bf16_obstacle() else "OpenVINO bf16"
    assert encoder.engine == ("OpenVINO int8" if used else otherwise)
    assert ("not OpenVINO int8" in capsys.readouterr().err) != used


@needs_openvino
def test_remembered_vectors_do_not_pass_the_trial_for_int8(tmp_path):
    encoder, images = OnTrial(deep_graph(tmp_path / "deep.onnx")), tinted_noise(40)
    encoder.remember(dict(zip(map(name_of, images), encoder.exact(image=images), strict=True)))
    encoder(images)
    assert encoder.fast and encoder.engine != "OpenVINO int8"


@needs_openvino
def test_an_imagenet_resnet_passes_the_bar_in_int8_on_photos_of_other_things(unpacked, tmp_path):
    """Its late channels answer to things that the first images do not show."""
    spec, path = ImageSpec(size=160, fit="stretch"), tmp_path / "resnet.onnx"
    images = read_pictures(sorted(unpacked("photos").glob("**/*.JPEG"))[:100], spec)
    backbone = timm_backbone("resnet18.a1_in1k", None, pretrained=True)[0]
    backbone.content = backbone.forward
    write_graph(ImageToContent(backbone), {"image": torch.from_numpy(images[:2])}, path)
    exact = open_on_cpu(path, {"image": spec.shape}, spec.size**2)
    found = rewritten.in_int8(rewritten.convolutional(path, exact.shapes), images[:16])({"image": images[16:]})
    measured = fidelity(exact(image=images[16:]), found)
    assert measured.passed and measured.movement < 0.08


@needs_openvino
@pytest.mark.parametrize("sides", [(16, 16), (13, 22), (7, 7), (72, 130)])
def test_winograds_method_gives_every_pixel_of_the_plain_convolution(sides, tmp_path, monkeypatch):
    monkeypatch.setattr(rewritten, "LEAST_MULTIPLICATIONS", 0)
    draws, shape = np.random.default_rng(0), (*sides, 3)
    tensors = {"stem": draws.normal(0, 1e-2, (64, 3, 1, 1)), "wide": draws.normal(0, 0.1, (70, 64, 3, 3))}
    nodes = [
        node("Conv", ["pixels", "stem"], ["maps"]),
        node("Conv", ["maps", "wide"], ["result"], pads=[1] * 4),
        node("Flatten", ["result"], ["style"]),
    ]
    exact, images = graph_of(tmp_path / "wide.onnx", nodes, tensors, shape), draws.integers(0, 256, (5, *shape), "u1")
    assert np.allclose(exact.on(table.WINOGRAD)(image=images), exact(image=images), atol=1e-3)


def test_rounded_kernels_are_bf16_and_keep_their_sums():
    kernels = np.random.default_rng(0).normal(size=(16, 8, 3, 3)).astype(np.float32)
    rounded = balanced(kernels, to_bf16)
    assert not (rounded.view(np.uint32) & 0xFFFF).any() and np.abs(rounded - kernels).max() < 0.02
    assert np.abs((rounded - kernels).sum(axis=(2, 3))).mean() < 4e-4  # plain rounding gives 4e-3


@pytest.fixture
def with_bf16(monkeypatch):
    """A CPU that has none runs the graphs that were made for it in fp32."""
    if open_vino.bf16_obstacle():
        compiled = open_vino.compiled
        monkeypatch.setattr(open_vino, "compiled", lambda part, _, streams: compiled(part, "f32", streams))
        monkeypatch.setattr(open_vino, "bf16_obstacle", lambda: None)
        engines = [one._replace(obstacle=lambda: None) if "bf16" in one.name else one for one in table.ENGINES]
        monkeypatch.setattr(table, "ENGINES", engines)


@needs_openvino
def test_drawings_that_follow_photos_do_not_go_through_int8(with_bf16, unpacked):
    model = Model(GENERAL, "cpu")
    photos = read_pictures(sorted(unpacked("photos").glob("**/*.JPEG"))[:48], model.spec)
    drawings = read_pictures(sorted(unpacked("emoji").glob("**/*.png"))[::100], model.spec)
    assert fidelity(model.style_encoder(image=photos), model.styles(photos)).passed
    assert model.fastest_style_encoder.engine == "OpenVINO int8"
    mixed = model.styles(np.insert(drawings, [3, 9], photos[-2:], axis=0))
    assert np.array_equal(mixed[[3, 10]], model.styles(photos[-2:]))
    graph = model.style_encoder.path, model.style_encoder.shapes
    assert np.array_equal(np.delete(mixed, [3, 10], axis=0), rewritten.open_bf16(*graph)({"image": drawings}))
    with pytest.raises(NoGain, match="flat"):
        rewritten.open_int8(*graph, drawings)


@needs_openvino
@pytest.mark.parametrize("flat", [4, 16])
def test_flat_images_do_not_pass_the_trial_for_int8(flat, with_bf16, monkeypatch):
    monkeypatch.setattr(quantising, "STEPS", 1)
    model, images = Model(GENERAL, "cpu"), made_up_pictures(32, 128)
    images[:flat, :64] = 255
    assert fidelity(model.style_encoder(image=images), model.styles(images)).passed
    assert model.fastest_style_encoder.engine == "OpenVINO bf16"


def encoder_with(monkeypatch, tmp_path, change, **others):
    """Its exact engine gives an image's own pixels, and its fast one `change` of them. `others` come after that."""

    def engine(name, exact, change):
        def session(batch):
            return change(batch["image"].reshape(len(batch["image"]), -1).astype(np.float32))

        return Engine(name, "cpu", exact, lambda: None, lambda *_: session, lambda _: 1024)

    engines = [engine("plain", True, lambda rows: rows), engine("fast", False, change)]
    monkeypatch.setattr(table, "ENGINES", [*engines, *(engine(name, False, other) for name, other in others.items())])
    return OnTrial(Graph(engines[0], write(tmp_path / "graph.onnx", b""), {}, 4))


def some_images(count, low=1, high=200):
    return np.random.default_rng(count).integers(low, high, (count, 2, 2, 1), np.uint8)


def failing(*_):
    raise RuntimeError("no kernel\nfor this")


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (failing, "no kernel for this"),
        (lambda rows: rows + 10, "vectors move by"),
        (lambda rows: np.where(rows == 255, np.inf, rows), "overflows"),
        (lambda rows: np.where(rows == 0, 100, rows), "black, white"),
    ],
)
def test_a_faster_engine_that_fails_its_trial_is_not_used(change, why, monkeypatch, tmp_path, capsys):
    encoder = encoder_with(monkeypatch, tmp_path, change)
    for images in (some_images(20), some_images(40), some_images(300)):
        assert np.array_equal(encoder(images), images.reshape(-1, 4))
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Using plain, not fast: ") and why in line


@pytest.mark.parametrize("error", [np.nan, 300])
def test_a_faster_engine_that_fails_only_on_later_images_is_dropped(error, monkeypatch, tmp_path, capsys):
    encoder = encoder_with(
        monkeypatch, tmp_path, lambda rows: rows + np.where((rows > 250) & (rows < 255), error, 0.25)
    )
    sound, other = some_images(SPOT_CHECK_EVERY["cpu"]), some_images(SPOT_CHECK_EVERY["cpu"], 251, 255)
    assert np.array_equal(encoder(sound), sound.reshape(-1, 4) + 0.25) and not capsys.readouterr().err
    assert all(np.array_equal(encoder(images), images.reshape(-1, 4)) for images in (other, sound))
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_an_engine_that_is_too_coarse_for_a_large_collection_gives_way_to_the_next(monkeypatch, tmp_path, capsys):
    encoder = encoder_with(monkeypatch, tmp_path, lambda rows: rows + 2, finer=lambda rows: rows + 0.25)
    first, *_, last = batches = some_images(6000).reshape(-1, 100, 2, 2, 1)
    exact = batches.reshape(-1, 4).astype(np.float32)
    assert not fidelity(exact, exact + 2).passed
    found = list(map(encoder, batches))
    assert np.array_equal(found[0], first.reshape(-1, 4) + 2) and np.array_equal(found[-1], last.reshape(-1, 4) + 0.25)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Using finer, not fast: vectors have come to move")


def test_an_engine_that_moves_vectors_little_but_comes_to_swap_their_neighbours_is_dropped(
    monkeypatch, tmp_path, capsys
):
    """In many dimensions, all near neighbours are about equally far."""
    draws = np.random.default_rng(0)
    encoder = encoder_with(monkeypatch, tmp_path, lambda rows: rows + draws.normal(0, 9, rows.shape))
    for images in draws.integers(0, 256, (48, 256, 8, 8, 1), np.uint8):
        encoder(images)
    (line,) = capsys.readouterr().err.splitlines()
    assert line == "Using plain, not fast: fewer than 90% of neighbours stay by now."


def test_copies_that_differ_by_rounding_do_not_drop_an_engine(monkeypatch, tmp_path):
    draws = np.random.default_rng(0)
    encoder = encoder_with(monkeypatch, tmp_path, lambda rows: rows + 0.25 + draws.normal(0, 1e-3, rows.shape))
    for _ in range(30):
        encoder(some_images(100))
    assert encoder.engine == "fast"


def test_near_images_do_not_fail_an_engine_on_a_black_one_that_is_far_from_them_all(monkeypatch, tmp_path):
    encoder = encoder_with(monkeypatch, tmp_path, lambda rows: np.where(rows == 0, 5, rows))
    encoder(some_images(60, 100, 106))
    assert encoder.engine == "fast"


def test_copies_of_one_image_do_not_decide_the_trial(monkeypatch, tmp_path):
    encoder = encoder_with(monkeypatch, tmp_path, lambda rows: rows + 0.25)
    encoder(some_images(40).repeat(40, axis=0))
    assert encoder.engine == "fast"


@pytest.mark.parametrize(("error", "used"), [(0.5, True), (50, False)])
def test_remembered_vectors_are_used_only_if_they_are_right(error, used, monkeypatch, tmp_path):
    encoder, images = encoder_with(monkeypatch, tmp_path, lambda rows: rows), some_images(40)
    expected = images.reshape(-1, 4).astype(np.float32)
    encoder.remember({name_of(image): image.ravel().astype(np.float32) + error for image in images[::2]})
    expected[::2] += error * used
    assert np.array_equal(encoder(images), expected)


def test_a_card_that_the_library_cannot_use_costs_one_line_and_leaves_stdout_alone(card, files, capsys):
    model = StyleModel.load("general")
    assert model.device == "cpu" and model.embed(files[0]).any()
    said = capsys.readouterr()
    assert not said.out and len(said.err.splitlines()) == 1
    assert all(words in said.err for words in ("Using the CPU", "driver 5", "Tesla P100", "styleprint[gpu]"))
    with pytest.raises(UserError, match="CUDA is not in use"):
        StyleModel.load("general", "cuda")


def test_a_card_without_the_gpu_extra_is_mentioned(card, monkeypatch, capsys):
    monkeypatch.setattr(onnx_runtime, "find_spec", lambda _: None)
    assert StyleModel.load("general").device == "cpu"
    assert "onnxruntime-gpu is not installed: pip install 'styleprint[gpu]'" in capsys.readouterr().err


@needs_openvino
def test_an_onnxruntime_that_is_broken_costs_only_speed(card, files, monkeypatch, capsys):
    expected = StyleModel.load("general", "cpu").embed(files[0])
    monkeypatch.setattr(onnx_runtime, "library", object)
    assert np.allclose(StyleModel.load("general").embed(files[0]), expected, atol=1e-4)
    said = capsys.readouterr().err
    assert "Using OpenVINO fp32, not onnxruntime" in said and "pip uninstall onnxruntime onnxruntime-gpu" in said


@pytest.mark.parametrize("change", [failing, lambda session, batch: -session(batch)])
def test_cuda_is_taken_only_after_a_right_result(change, pretend_gpu, capsys):
    assert StyleModel.load("general").device == "cuda" and not capsys.readouterr().err
    pretend_gpu(change)
    assert StyleModel.load("general").device == "cpu" and "its trial run" in capsys.readouterr().err


def test_batches_are_padded_and_shrink_when_the_card_is_full(pretend_gpu, files):
    sizes = []

    def small_card(session, batch):
        sizes.append(len(batch["image"]))
        if sizes[-1] > 4:
            raise RuntimeError("BFCArena::AllocateRawInternal Failed to allocate memory for requested buffer")
        return session(batch)

    pretend_gpu(small_card)
    found = StyleModel.load("general", "cuda").embed(files[:11])
    assert sizes == [16, 8, 4, 4, 4, 4]
    assert np.allclose(found, StyleModel.load("general", "cpu").embed(files[:11]), atol=1e-5)


def in_new_process(program, *arguments, **options):
    return subprocess.check_output([sys.executable, "-c", program, *arguments], timeout=120, **options)


@needs_openvino
def test_the_base_install_needs_no_onnxruntime_and_gives_the_same_results(model_folder, shapes, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / os.fsdecode(b"caf\xe9"))
    files = sorted(shapes.glob("arc/*"))[:5]
    program = """
import json, sys, numpy
sys.modules["onnxruntime"] = None
from styleprint import StyleModel
model, files = StyleModel.load(sys.argv[1], "cpu"), sys.argv[2:]
results = model.embed(files), model.embed_content(files), model.transfer(*files[:2])
print(json.dumps([numpy.array(result).tolist() for result in results]))
"""
    styles, contents, picture = json.loads(in_new_process(program, folder, *files))
    model = StyleModel.load(folder, "cpu")
    assert np.allclose(styles, model.embed(files), atol=1e-4) and np.allclose(
        contents, model.embed_content(files), atol=1e-4
    )
    assert np.abs(np.array(picture) - model.transfer(*files[:2])).max() <= 1


def test_no_engine_reports_to_its_maker(files, tmp_path):
    """Each one's telemetry first writes an identifier into the home folder. OpenVINO's then connects from Python."""
    general_folder()
    shutil.copytree(cache_folder(), tmp_path / ".cache/styleprint")
    before = set(tmp_path.rglob("*"))
    program = """
import os, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "os.fork", "subprocess.Popen"):
        print(event, flush=True)
        os._exit(1)
from styleprint import StyleModel
sys.addaudithook(refuse)
environment = dict(os.environ)
StyleModel.load("general", "cpu").embed(sys.argv[1:])
assert environment == dict(os.environ) and "openvino_telemetry" not in sys.modules
"""
    in_new_process(program, *files, env={"HOME": str(tmp_path), "PYTHONPATH": os.environ.get("PYTHONPATH", "")})
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("hidden", ["nothing", "onnxruntime"])
def test_a_model_that_has_run_works_in_a_forked_process(hidden, files):
    program = """
import multiprocessing, sys
sys.modules[sys.argv[1]] = None
from styleprint import StyleModel
model = StyleModel.load("general", "cpu")
expected = model.embed(sys.argv[2:])[:3]
def embed(file):
    return model.embed(file)[0]
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert abs(pool.map_async(embed, sys.argv[2:5]).get(20) - expected).max() < 0.2
"""
    in_new_process(program, hidden, *files)


@pytest.mark.parametrize("hidden", ["nothing", "onnxruntime"])
def test_a_forked_process_opens_a_model_after_its_parent_has_closed_one(hidden, files):
    program = """
import gc, multiprocessing, sys
sys.modules[sys.argv[1]] = None
from styleprint import StyleModel
def embed():
    return StyleModel.load("general", "cpu").embed(sys.argv[2:])
expected = embed()
gc.collect()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert abs(pool.apply_async(embed).get(60) - expected).max() < 0.01
"""
    in_new_process(program, hidden, *files)
