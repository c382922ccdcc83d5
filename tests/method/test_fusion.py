"""The picture descriptor and its closed-form fit, on data whose content and style are known."""

import itertools

import numpy as np
import pytest
import scipy.linalg
import torch
from torch.nn import functional as F

from styleprint.method.style.descriptors import as_tensors
from styleprint.method.style.fusion import Fusion, Spread, fit_fusion, neighbours_and_twins, nuisance, uniform_axes
from styleprint.method.style.textures import BLOCKS, STEP_EDGES, Textures
from styleprint.runtime.general.weights import general_fusion

WIDTH = BLOCKS["pixels"].stop


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_axes_solve_the_generalised_eigenproblem():
    between, within = (torch.randn(6, 50).cov() for _ in range(2))
    expected = scipy.linalg.eigh(between, within)[1][:, ::-1][:, :3]
    assert np.allclose(uniform_axes(Spread(between, within), 3, 0).abs(), np.abs(expected), atol=2e-3)


def test_step_pairs_equal_a_plain_count():
    planes = torch.randint(0, 300, (1, 4, 1, 3, 40))

    def kind(step):
        return int(np.sign(step)) * sum(abs(step) > edge for edge in STEP_EDGES)

    counts = {}
    for line in planes[0, 2, 0].tolist():
        for a, b in itertools.pairwise(kind(after - before) for before, after in itertools.pairwise(line)):
            key = min((a, b), (b, a), (-a, -b), (-b, -a))
            counts[key] = counts.get(key, 0) + 1
    found = Textures().step_pairs(planes, 1)[0, 2].square() * 3 * 38 / 4
    assert found[found > 0].round().tolist() == [counts[key] for key in sorted(counts)]


def test_a_quadrants_statistics_come_from_that_quadrant():
    textures, pixels = Textures(), torch.rand(1, 3, 64, 64).expand(2, -1, -1, -1).clone()
    pixels[1, :, :16, 48:] = 0  # within the top right
    changed = (textures(pixels)[0].diff(dim=0)[0].abs() > 1e-5).float()
    assert all(changed[1, columns].mean() > 0.1 for columns in BLOCKS.values()) and not changed[[0, 2, 3]].any()


def share_of(labels, vectors):
    """The share of the vectors' variance that lies between the labels' means."""
    means = torch.stack([vectors[labels == label].mean(dim=0) for label in labels.unique()])
    return float(means[labels].var(dim=0).sum() / vectors.var(dim=0).sum())


def crossed():
    """10 contents by 6 styles, 9 of each, and content vectors for them."""
    content, style = torch.cartesian_prod(torch.arange(10), torch.arange(6)).repeat(9, 1)[torch.randperm(540)].T
    return content, style, torch.randn(10, 32)[content] + 0.1 * torch.randn(540, 32)


def test_the_fit_finds_faint_style_under_strong_content():
    content, style, z_si = crossed()
    factors = torch.cat([3 * torch.randn(10, 4, 12)[content], torch.randn(6, 1, 8)[style].expand(-1, 4, -1) / 2], dim=2)
    parts = factors @ torch.randn(20, WIDTH) / 4 + torch.randn(540, 4, WIDTH)
    blind = Fusion(**as_tensors(general_fusion()) | {"axes": torch.zeros(general_fusion()["axes"].shape)})
    wholes, codes = parts.mean(dim=1), fit_fusion(parts, z_si, blind, 64, subtract_content=True)(parts)
    assert share_of(content, wholes) > 10 * share_of(style, wholes)
    assert share_of(style, codes) > 10 * share_of(content, codes)


def test_twins_show_the_uniform_content_and_not_the_style():
    content, style, z_si = crossed()
    looks = 8 * torch.stack([style.cos(), style.sin()], dim=1)
    rows = torch.cat([looks, F.one_hot(content)], dim=1) + 0.05 * torch.randn(540, 12)
    rows = rows - rows.mean(dim=0)
    neighbours, twins = neighbours_and_twins(F.normalize(rows), z_si)
    assert (style[neighbours] == style[:, None]).all()
    assert (content[twins] == content[:, None]).all() and (style[twins] != style[:, None]).all()
    penalised = (nuisance(rows, neighbours, twins, 1) - nuisance(rows, neighbours, twins, 0)).diagonal()
    shares = penalised / rows.var(dim=0)
    assert shares[2:].min() > 0.9 and shares[:2].max() < 0.2


@pytest.mark.parametrize("alike", ["parts", "images"])
def test_the_fit_stays_finite_when_nothing_varies(alike):
    parts = torch.rand(*{"parts": (20, 1), "images": (1, 4)}[alike], WIDTH).expand(20, 4, -1)
    fusion = fit_fusion(parts, torch.randn(20, 8), Fusion(**as_tensors(general_fusion())), 64, True)
    assert torch.allclose(fusion(torch.rand(5, 4, WIDTH)).norm(dim=1), torch.ones(5))
