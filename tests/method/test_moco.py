"""BatchNorm in MoCo: no tiny groups, and no query's own key given away."""

import pytest
import torch
from torch.nn import functional as F

from styleprint.method.objectives.moco import Moco
from styleprint.training.recipes import load_config


def moco_of(batch_size, *overrides):
    torch.manual_seed(0)
    return Moco(load_config("handwriting", ["--contrastive.batch_size", str(batch_size), *overrides])).train()


@pytest.mark.parametrize(("batch_size", "group"), [(8, 8), (24, 24), (32, 16), (48, 16), (128, 32)])
def test_batchnorm_never_sees_a_tiny_part_of_the_batch(batch_size, group, monkeypatch):
    sizes, normalise = set(), F.batch_norm

    def noting(values, *others):
        sizes.add(len(values))
        return normalise(values, *others)

    monkeypatch.setattr(F, "batch_norm", noting)
    moco_of(batch_size).compare(*torch.rand(2, batch_size, 1, 32, 32))
    assert sizes == {group}


def test_in_a_small_batch_a_key_says_nothing_of_its_company():
    views = torch.rand(8, 1, 32, 32)
    assert torch.allclose(moco_of(8).keys(views)[0], moco_of(8).keys(torch.cat([views[:1], 1 - views[1:]]))[0])


def test_in_a_small_batch_keys_follow_the_running_statistics_of_queries():
    moco, views = moco_of(8, "--contrastive.momentum", "0"), torch.rand(8, 1, 32, 32)
    moco.compare(views, views)
    assert torch.allclose(moco.waiting, F.normalize(moco.head(moco.eval().backbone(views))), atol=1e-5)
