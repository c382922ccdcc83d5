"""Every recipe that the one command picks fits a card of 6 GiB. Fake tensors have sizes and do no work."""

import weakref

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from styleprint.method.augment.views import to_pixels
from styleprint.method.objectives.cvae import ConditionalVae
from styleprint.method.objectives.methods import METHODS
from styleprint.method.style.content import ContentPlan, ContentSource
from styleprint.method.style.descriptors import fit_measure
from styleprint.method.style.model import StyleNetworks
from styleprint.method.style.prepared import observe, prepare
from styleprint.training.runs.recipes import load_config
from styleprint.training.sweep import chunk_rows

# Of the 6 GiB, CUDA takes up to 1 and the data up to 2.
ROOM = 3 << 30


class Peak(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.live, self.bytes = weakref.WeakKeyDictionary(), 0

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        result = operation(*arguments, **(options or {}))
        for tensor in filter(torch.is_tensor, tree_leaves(result)):
            self.live[tensor.untyped_storage()] = tensor.untyped_storage().nbytes()
        self.bytes = max(self.bytes, sum(self.live.values()))
        return result


def peak(work, rows, spec):
    """In fp32, which needs more than half precision does."""
    with FakeTensorMode(allow_non_fake_inputs=True), Peak() as seen:
        work(torch.empty(rows, *spec.shape, dtype=torch.uint8))
    return seen.bytes


@pytest.mark.parametrize(
    ("recipe", "size", "source"),
    [
        ("demo", 32, ContentPlan("timm", "resnet50", 224)),
        ("glyphs", 32, ContentPlan("trained", "small", 32, 1)),
        ("writers", 32, ContentPlan("trained", "small", 32, 1)),
        ("photos", 64, ContentPlan("timm", "mobilenetv3_large_100", 128)),
        ("photos", 224, ContentPlan("timm", "mobilenetv3_large_100", 224)),
    ],
)
def test_the_frozen_pass_and_each_step_fit(recipe, size, source):
    config, content = load_config(recipe, [f"--image.size={size}"]), ContentSource(source)
    spec, settings = config.image, config.cvae
    torch.manual_seed(0)
    images = torch.randint(256, (64, 32, 32, spec.channels), dtype=torch.uint8)
    measure = fit_measure(settings.anchor.descriptor, spec, images)
    needs = [peak(lambda some: observe(content, measure, to_pixels(some), None), chunk_rows(size**2, "cuda"), spec)]

    observed = observe(ContentSource(ContentPlan("trained", "small", 32, 1)), measure, to_pixels(images), None)
    prepared = prepare(settings, content, measure, observed)
    givens, cvae = prepared.givens(observed), ConditionalVae(config, StyleNetworks(config, prepared), cached=True)

    def cvae_step(some):
        cvae({"image": some} | {name: given.new_empty(len(some), given.shape[1]) for name, given in givens.items()})

    needs.append(peak(cvae_step, settings.batch_size, spec))
    if not config.content.source:
        contrastive = METHODS[config.contrastive.method](config)
        needs.append(peak(lambda some: contrastive({"image": some}), config.contrastive.batch_size, spec))
    assert min(needs) > 2**24 and max(needs) < ROOM, needs


@pytest.mark.parametrize("recipe", ["glyphs", "photos"])
def test_fitting_to_a_whole_bank_fits(recipe):
    """With real tensors, since a fit looks at its data."""
    config, content = load_config(recipe, []), ContentSource(ContentPlan("trained", "small", 32, 1))
    torch.manual_seed(0)
    images = torch.randint(256, (64, 32, 32, config.image.channels), dtype=torch.uint8)
    measure = fit_measure(config.cvae.anchor.descriptor, config.image, images)
    few = observe(content, measure, to_pixels(images), None)
    with Peak() as seen:
        observed = {name: torch.rand(config.cvae.bank, *rows.shape[1:]) for name, rows in few.items()}
        prepare(config.cvae, content, measure, observed)
    assert 2**24 < seen.bytes < ROOM
