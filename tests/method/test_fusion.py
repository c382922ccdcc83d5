"""The picture descriptor and its closed-form fit, on data whose content and style are known."""

import itertools

import numpy as np
import pytest
import scipy.linalg
import torch

from styleprint.analysis.scores import Truth, neighbour_scores
from styleprint.method.style.descriptors import as_tensors
from styleprint.method.style.fusion import Fusion, Spread, fit_fusion, uniform_axes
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


def scores_of_fit(uniform_content, subtract_content):
    """Style is the same in all parts and faint. Content is strong, and differs between parts unless it is uniform."""
    content, style = torch.cartesian_prod(torch.arange(30), torch.arange(6)).repeat(3, 1)[torch.randperm(540)].T
    subjects = torch.randn(30, 4, 60)[content] * 3 + uniform_content * torch.randn(30, 1, 60)[content]
    factors = torch.cat([subjects, (1 + uniform_content) * torch.randn(6, 1, 8)[style].expand(-1, 4, -1)], dim=2)
    parts = factors @ torch.randn(68, WIDTH) / 8 + torch.randn(540, 4, WIDTH)
    z_si = torch.randn(30, 32)[content] + 0.1 * torch.randn(540, 32)
    codes = fit_fusion(parts, z_si, Fusion(**as_tensors(general_fusion())), 64, subtract_content)(parts)
    truth = Truth(content.numpy(), {"style": style.numpy()})
    return [tuple(neighbour_scores(vectors.numpy(), truth).values()) for vectors in (parts.mean(dim=1), codes)]


def test_the_fit_finds_faint_style_under_strong_content():
    (plain_content, _), (content, style) = scores_of_fit(0, subtract_content=True)
    assert plain_content > 0.95 and content < 0.3 and style > 0.95


def test_content_that_is_uniform_too_is_taken_out_by_its_twins():
    kept, taken = (scores_of_fit(0.7, subtract_content)[1][0] for subtract_content in (False, True))
    assert taken < kept - 0.1


@pytest.mark.parametrize("alike", ["parts", "images"])
def test_the_fit_stays_finite_when_nothing_varies(alike):
    parts = torch.rand(*{"parts": (20, 1), "images": (1, 4)}[alike], WIDTH).expand(20, 4, -1)
    fusion = fit_fusion(parts, torch.randn(20, 8), Fusion(**as_tensors(general_fusion())), 64, True)
    assert torch.allclose(fusion(torch.rand(5, 4, WIDTH)).norm(dim=1), torch.ones(5))
