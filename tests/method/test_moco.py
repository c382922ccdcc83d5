"""BatchNorm in MoCo: groups of a sound size, whatever the batch of each rank."""

import copy

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from styleprint.method.networks import batchnorm
from styleprint.method.networks.batchnorm import SplitBatchNorm
from styleprint.method.objectives.moco import Moco
from styleprint.training.runs.recipes import load_config


def moco_of(batch_size):
    torch.manual_seed(0)
    return Moco(load_config("handwriting", ["--contrastive.batch_size", str(batch_size)])).train()


@pytest.mark.parametrize(("batch_size", "group"), [(8, 8), (24, 24), (32, 16), (48, 16), (128, 32)])
def test_batchnorm_never_sees_a_tiny_part_of_the_batch(batch_size, group, monkeypatch):
    sizes, normalise = set(), F.batch_norm

    def noting(values, *others):
        sizes.add(len(values))
        return normalise(values, *others)

    monkeypatch.setattr(F, "batch_norm", noting)
    moco_of(batch_size).compare(*torch.rand(2, batch_size, 1, 32, 32))
    assert sizes == {group}


@pytest.mark.parametrize(("world", "share", "group"), [(64, 4, 64), (5, 8, 16), (8, 2, 16), (2, 8, 16)])
def test_small_shares_of_several_ranks_are_normalised_together(world, share, group, monkeypatch):
    shares = torch.randn(world, share, 3) + torch.arange(world).view(-1, 1, 1)
    moments = iter(torch.var_mean(shares, dim=1, correction=0))
    monkeypatch.setattr(batchnorm, "world_size", lambda: world)
    monkeypatch.setattr(batchnorm, "own_rank", lambda: world - 1)
    monkeypatch.setattr(batchnorm, "gather", lambda own: next(moments))
    network = nn.Sequential(nn.BatchNorm1d(3))
    batchnorm.normalise_in_groups(network, world * share)
    expected = nn.BatchNorm1d(3)(shares.flatten(0, 1)[-group:])[-share:]
    assert torch.allclose(network(shares[-1]), expected, atol=1e-4)


@pytest.mark.parametrize("shape", [(8, 3), (12, 3, 2, 5)])
def test_compiled_split_batchnorm_equals_the_plain_one(shape):
    torch.manual_seed(0)
    maps, plain = (3 * torch.randn(shape) + 2).requires_grad_(), SplitBatchNorm(3, parts=4)
    torch.nn.init.normal_(plain.weight), torch.nn.init.normal_(plain.bias)
    other = copy.deepcopy(plain)

    def results(layer, forward):
        gradients = torch.autograd.grad((result := forward(maps)).sin().sum(), [maps, layer.weight, layer.bias])
        return result, *gradients, layer.running_mean, layer.running_var

    torch.compiler.reset()
    found = results(other, torch.compile(other, backend="eager", fullgraph=True))
    torch.testing.assert_close(found, results(plain, plain), atol=1e-4, rtol=1e-4)
