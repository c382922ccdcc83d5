"""A faster way of training that fails or disagrees leaves the plain way's result, and one line."""

import contextlib
import sysconfig
from functools import partial
from types import SimpleNamespace

import pytest
import torch

from styleprint.method.networks.small_maps import SmallMapConv, convolve_by_products
from styleprint.method.objectives.methods import METHODS
from styleprint.runtime.engines import nvidia
from styleprint.training import faster, hardware
from styleprint.training.cluster import Cluster
from styleprint.training.runs.recipes import load_config
from styleprint.training.step import Step
from styleprint.training.sweep import over_chunks

CPU = torch.device("cpu")


def trained(compiled, optimiser="adamw", precision="fp32"):
    """All of MoCo's state after three steps."""
    torch.manual_seed(0)
    sizes = ["--contrastive.batch_size=8", "--contrastive.queue=20", "--contrastive.method=moco"]
    moco = METHODS["moco"](
        load_config("handwriting", [*sizes, f"--contrastive.optimiser={optimiser}", "--contrastive.learning_rate=1e-5"])
    )
    step = Step(moco, Cluster(precision), compiled)
    for images in torch.randint(256, (3, 8, 32, 32, 1), dtype=torch.uint8):
        step({"image": images})
    return torch.cat([tensor.flatten() for tensor in moco.state_dict().values()])


def failing(*_):
    raise RuntimeError("no kernel image\nis available")


def with_loss(change):
    return lambda model: lambda batch: {"loss": change(model(batch)["loss"])}


@pytest.fixture
def compiler(monkeypatch):
    monkeypatch.setattr(faster, "compile_obstacle", lambda _: None)
    return partial(monkeypatch.setattr, faster, "compiled")


@pytest.mark.parametrize(("optimiser", "precision"), [("adamw", "bf16"), ("sgd", "fp16"), ("lars", "fp32")])
def test_the_trial_leaves_no_trace_and_the_path_that_passes_is_used(optimiser, precision, compiler, capsys):
    calls = []
    compiler(with_loss(lambda loss: calls.append(1) or loss))
    assert torch.equal(trained(True, optimiser, precision), trained(False, optimiser, precision))
    assert len(calls) == 2 + 3 and not capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (failing, "no kernel image is available"),
        (lambda loss: loss + 1, "its loss is"),
        (lambda loss: loss * torch.nan, "its loss is nan"),
        (lambda loss: loss.detach() + 0 * loss, "changes the weights otherwise"),
        (lambda loss: 2 * loss.detach() - loss, "otherwise"),
    ],
)
def test_a_compiled_step_that_fails_or_disagrees_is_not_used(change, why, compiler, capsys):
    compiler(with_loss(change))
    assert torch.equal(trained(True), trained(False))
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Training without compiling: ")
    assert why in line


def test_compiling_is_not_tried_without_pythons_headers(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("CXX", "g++")
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(tmp_path))
    monkeypatch.setattr(faster, "compiled", failing)
    trained(True)
    assert "it needs Python.h" in capsys.readouterr().err


@pytest.mark.parametrize(("replay", "why"), [(failing, "no kernel image"), (lambda: None, "its loss is")])
def test_a_captured_step_that_fails_or_does_nothing_is_not_used(replay, why, compiler, monkeypatch, capsys):
    compiler(lambda model: model)
    stream = SimpleNamespace(wait_stream=lambda _: None)
    stand_ins = {
        "Stream": lambda: stream,
        "current_stream": lambda: stream,
        "stream": contextlib.nullcontext,
        "graph": lambda *_, **__: contextlib.nullcontext(),
        "CUDAGraph": lambda: SimpleNamespace(replay=replay),
    }
    on_cpu = SimpleNamespace(cuda=SimpleNamespace(**stand_ins), **{n: v for n, v in vars(torch).items() if n != "cuda"})
    monkeypatch.setattr(faster, "torch", on_cpu)
    monkeypatch.setattr(faster, "capture_obstacle", lambda _: None)
    assert torch.equal(trained(True), trained(False))
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Training without graph capture: ") and why in line


@pytest.mark.skipif(bool(nvidia.cards()), reason="needs a machine without a GPU")
@pytest.mark.parametrize(
    ("build", "reachable", "why"),
    [(None, False, "a CPU build"), ("13.0", False, "driver 580"), ("13.0", True, "trial run failed")],
)
def test_a_card_that_torch_cannot_use_is_not_counted(build, reachable, why, monkeypatch, capsys):
    monkeypatch.setattr(nvidia, "cards", lambda: (nvidia.Card("Tesla P100", "6.0", 16 << 30, "12.2"),))
    monkeypatch.setattr(torch.version, "cuda", build)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: reachable)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert hardware.training_gpus.__wrapped__() == 0
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Training on the CPU") and why in line and (not build or "Tesla P100" in line)


def test_half_precision_is_used_only_if_it_gives_the_right_gradient(monkeypatch, capsys):
    monkeypatch.setattr(hardware, "half_precision", lambda _: "bf16")
    with torch.inference_mode():
        assert hardware.fastest_precision.__wrapped__(CPU) == "bf16"
    right = hardware.small_gradient
    monkeypatch.setattr(hardware, "small_gradient", lambda *both: right(*both) * (both[1] == "fp32"))
    assert hardware.fastest_precision.__wrapped__(CPU) == "fp32" and "not bf16" in capsys.readouterr().err


def test_chunks_shrink_when_the_device_is_full():
    def work(chunk):
        if len(chunk["image"]) > 5:
            raise torch.OutOfMemoryError
        return {"twice": 2 * chunk["image"]}

    images = torch.arange(70).view(-1, 1, 1, 1)
    assert torch.equal(over_chunks(work, {"image": images}, CPU)["twice"], 2 * images)


@pytest.mark.parametrize(
    ("side", "stride"), [*((side, 1) for side in (1, 2, 3, 4, 8, 12, 16)), (2, 2), (4, 2), (7, 2), (8, 2)]
)
def test_a_convolution_of_small_maps_equals_the_plain_one(side, stride):
    torch.manual_seed(0)
    layer, maps = (
        torch.nn.Conv2d(64, 256, 3, stride, 1, bias=False),
        torch.randn(70, 64, side, side, requires_grad=True),
    )

    def results():
        return (result := layer(maps)), *torch.autograd.grad(result.sin().sum() / side, [maps, layer.weight])

    plain = results()
    convolve_by_products(layer)
    assert isinstance(layer, SmallMapConv)
    torch.testing.assert_close(results(), plain, atol=2e-4, rtol=1e-4)
