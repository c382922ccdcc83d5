import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from styleprint.method.augment.views import to_pixels
from styleprint.method.objectives.cvae import ConditionalVae
from styleprint.method.objectives.methods import METHODS
from styleprint.method.objectives.objective import Optimisation
from styleprint.method.style.content import ContentPlan, ContentSource
from styleprint.method.style.descriptors import fit_measure
from styleprint.method.style.model import StyleNetworks
from styleprint.method.style.prepared import observe, prepare
from styleprint.training.cluster import Cluster
from styleprint.training.optimisers import LARS_TRUST, build_optimiser, rate_factor
from styleprint.training.runs.recipes import load_config
from styleprint.training.stages.monitors import feature_deviation
from styleprint.training.step import Step

SMALL = [
    "--contrastive.batch_size",
    "8",
    "--contrastive.head_width",
    "32",
    "--contrastive.queue",
    "20",
    "--contrastive.optimiser",
    "null",
]


def batch(count=8, channels=1):
    return {"image": torch.randint(256, (count, 32, 32, channels), dtype=torch.uint8)}


def objective(name, *overrides):
    torch.manual_seed(0)
    if name in METHODS:
        return METHODS[name](load_config("handwriting", [*SMALL, "--contrastive.method", name, *overrides]))
    config = load_config(name, ["--cvae.network", "small", *overrides])
    content, images = ContentSource(ContentPlan("trained", "small", 32, 1)), batch(64)["image"]
    measure = fit_measure("patches", config.image, images) if config.cvae.anchor.descriptor else None
    prepared = prepare(config.cvae, content, measure, observe(content, measure, to_pixels(images), None))
    return ConditionalVae(config, StyleNetworks(config, prepared), cached=False)


@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
@pytest.mark.parametrize("name", [*METHODS, "paper/mnist", "glyphs"])
def test_a_step_moves_the_trained_weights_and_no_others(name, precision):
    trained = objective(name)
    before = {key: value.clone() for key, value in trained.state_dict().items()}
    step = Step(trained, Cluster(precision), compiled=False)
    step.scaler = torch.amp.GradScaler("cpu", init_scale=16, enabled=precision == "fp16")
    for _ in range(2):
        assert step(batch()).isfinite().all()
    moved = {key for key, value in trained.state_dict().items() if not torch.equal(value, before[key])}
    assert {key for key, value in trained.named_parameters() if value.requires_grad and value.ndim > 1} <= moved
    assert not [key for key in moved if key.startswith("networks.prepared")]
    assert name in METHODS or any(key.startswith("networks.prepared") for key in before)


@pytest.mark.parametrize("name", ["moco", "vicreg", "paper/mnist"])
def test_the_scaler_skips_a_step_that_overflows_fp16(name):
    trained = objective(name)
    before = [parameter.clone() for parameter in trained.parameters() if parameter.requires_grad]
    step = Step(trained, Cluster("fp16"), compiled=False)
    step.scaler = torch.amp.GradScaler("cpu", init_scale=2.0**60)
    step(batch())
    assert step.scaler.get_scale() == 2.0**59
    after = [parameter for parameter in trained.parameters() if parameter.requires_grad]
    assert all(map(torch.equal, before, after, strict=True))


class HostWaits(TorchDispatchMode):
    """The operations that make the host wait for a GPU or copy to it, which graph capture forbids too."""

    def __init__(self):
        super().__init__()
        self.found = []

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        dynamic = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operation.tags)
        by_position = operation is torch.ops.aten.index.Tensor and all(
            i.dtype != torch.bool for i in arguments[1] if i is not None
        )
        if (dynamic and not by_position) or operation is torch.ops.aten.lift_fresh.default:
            self.found.append(operation)
        return operation(*arguments, **(options or {}))


@pytest.mark.parametrize("name", [*METHODS, "paper/mnist", "glyphs", "handwriting"])
def test_a_step_never_waits_for_the_device(name):
    everything = ["--augment.groups", "[stroke, geometry, lighting, colour, texture]", "--augment.crop", "0.2"]
    channels = 3 if name in METHODS else 1
    trained = objective(name, *everything, "--augment.flip", "true", "--image.channels", str(channels))
    step, images = Step(trained, Cluster("bf16"), compiled=False), batch(channels=channels)
    step(images)
    with HostWaits() as waits:
        trained(images)["loss"].backward()
    assert waits.found == []


@pytest.mark.parametrize("name", [*METHODS, "paper/mnist", "glyphs", "handwriting"])
def test_an_objective_compiles_as_one_graph(name):
    torch.compiler.reset()
    assert torch.compile(objective(name), backend="eager", fullgraph=True)(batch())["loss"].isfinite()


def test_moco_with_several_groups_is_one_graph_that_never_waits_either():
    moco = objective("moco", "--contrastive.batch_size", "32")
    with HostWaits() as waits:
        moco(images := batch(32))["loss"].backward()
    assert waits.found == []
    torch.compiler.reset()
    assert torch.compile(moco, backend="eager", fullgraph=True)(images)["loss"].isfinite()


@pytest.mark.parametrize("size", [6, 8, 32])
def test_the_moco_queue_keeps_the_newest_keys_at_any_batch_size(size):
    moco, keys = objective("moco"), torch.arange(5.0 * size)
    for part in keys.split(size):
        moco.enqueue(part[:, None].expand(-1, 128))
    assert torch.equal(moco.queue[:, 0].sort().values, keys[-20:])


def test_lars_moves_a_matrix_by_a_fixed_share_of_its_norm():
    layer = torch.nn.Linear(5, 5)
    before, optimiser = layer.weight.detach().clone(), build_optimiser(layer, Optimisation("lars", 2.0, 0.0))
    (1000 * layer(torch.ones(5)).sum()).backward()
    optimiser.step()
    assert (layer.weight - before).norm().item() == pytest.approx(2 * LARS_TRUST * before.norm().item(), rel=1e-3)


def test_lars_never_waits_for_the_device():
    layer = torch.nn.Linear(5, 5)
    optimiser = build_optimiser(layer, Optimisation("lars", 2.0, 1e-6))
    layer(torch.ones(5)).sum().backward()
    with HostWaits() as waits:
        optimiser.step()
    assert waits.found == []


def test_the_rate_warms_up_and_then_falls_to_nothing():
    factors = [rate_factor(step, 200) for step in range(200)]
    assert factors[:10] == sorted(factors[:10]) and factors[10:] == sorted(factors[10:], reverse=True)
    assert factors[0] < 0.11 and max(factors) > 0.99 and factors[-1] < 1e-3


def test_feature_deviation_tells_collapse():
    assert feature_deviation(torch.randn(500, 64)) > 0.9
    assert feature_deviation(1 + 1e-3 * torch.randn(500, 64)) < 0.01
