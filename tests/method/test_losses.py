"""Each loss against a plain statement of its formula."""

import itertools
import math

import pytest
import torch
from torch.distributions import Normal, kl_divergence
from torch.nn import functional as F

from styleprint.method.objectives.cvae import kl_from_prior, squared_error
from styleprint.method.objectives.hsic import BANDWIDTHS, hsic
from styleprint.method.objectives.mine import Critic, InformationMeter, donsker_varadhan_bound, jensen_shannon_bound
from styleprint.method.objectives.moco import info_nce, log_sum_exp
from styleprint.method.objectives.simclr import nt_xent
from styleprint.method.objectives.simsiam import negative_cosine
from styleprint.method.objectives.vicreg import vicreg


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def cosine(a, b):
    return float(a @ b / (a.norm() * b.norm()))


def test_info_nce_is_equation_4():
    q, k, queue = (F.normalize(torch.randn(count, 8)) for count in (5, 5, 11))
    terms = []
    for query, key in zip(q, k, strict=True):
        positive = math.exp(query @ key / 0.2)
        terms.append(-math.log(positive / (positive + sum(math.exp(query @ other / 0.2) for other in queue))))
    assert info_nce(q, k, queue, 0.2).item() == pytest.approx(sum(terms) / 5, rel=1e-5)


def test_the_blockwise_sum_over_the_queue_has_the_plain_gradient():
    q, queue = (20 * F.normalize(torch.randn(5, 8))).requires_grad_(), F.normalize(torch.randn(10_000, 8))
    values = log_sum_exp(q, queue), (q @ queue.T).logsumexp(dim=1)
    torch.testing.assert_close(*values)
    torch.testing.assert_close(
        *(torch.autograd.grad(value.square().sum(), q) for value in values), atol=1e-3, rtol=1e-4
    )


def test_nt_xent_ranks_the_partner_among_all_other_views():
    z = torch.randn(10, 8)
    terms = []
    for i in range(10):
        others = sum(math.exp(cosine(z[i], z[j]) / 0.5) for j in range(10) if j != i)
        terms.append(math.log(others) - cosine(z[i], z[(i + 5) % 10]) / 0.5)
    assert nt_xent(z[:5], z[5:], 0.5).item() == pytest.approx(sum(terms) / 10, rel=1e-5)


def test_simsiam_is_the_negative_cosine_with_a_stopped_gradient():
    p, z = torch.randn(5, 8, requires_grad=True), torch.randn(5, 8, requires_grad=True)
    loss = negative_cosine(p, z)
    loss.backward()
    assert loss.item() == pytest.approx(-sum(map(cosine, p.detach(), z.detach(), strict=True)) / 5, abs=1e-6)
    assert z.grad is None and p.grad.abs().sum() > 0


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_vicreg_weighs_its_three_terms_25_25_1(shape):
    a, b = torch.randn(2, *shape) * 0.7
    expected = 25 * (a - b).square().mean()
    for z in (a, b):
        covariance = z.T.cov()
        expected += 25 / 2 * (1 - (covariance.diagonal() + 1e-4).sqrt()).clamp(min=0).mean()
        expected += sum(covariance[i, j] ** 2 for i, j in itertools.permutations(range(shape[1]), 2)) / shape[1]
    assert vicreg(a, b)["loss"].item() == pytest.approx(expected.item(), rel=1e-5)


def test_the_kl_term_is_the_divergence_from_the_prior():
    mean, log_variance = torch.randn(2, 5, 7)
    expected = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(0, 1)).sum(dim=1).mean()
    assert torch.allclose(kl_from_prior(mean, log_variance), expected)


def test_the_error_is_summed_over_pixels_or_else_independent_of_image_size():
    decoded, pixels = torch.rand(2, 5, 3, 8, 8)
    assert torch.allclose(squared_error(decoded, pixels, None), (decoded - pixels).square().sum() / 5)
    doubled = (F.interpolate(images, scale_factor=2) for images in (decoded, pixels))
    assert torch.allclose(squared_error(*doubled, 1024), squared_error(decoded, pixels, 1024))


def test_the_critics_bounds_are_equations_8_and_6_and_stay_finite():
    joint, other = torch.randn(2, 9)
    expected = (joint.sigmoid().log() + (1 - other.sigmoid()).log()).mean()
    assert torch.allclose(jensen_shannon_bound(joint, other), expected)
    assert torch.allclose(donsker_varadhan_bound(joint, other), joint.mean() - other.exp().mean().log())
    huge = torch.tensor([1000.0, -1000.0])
    assert jensen_shannon_bound(huge, huge).isfinite() and donsker_varadhan_bound(huge, huge).isfinite()


@pytest.mark.parametrize("correlation", [0.0, 0.9])
def test_the_critic_tells_dependent_from_independent_gaussians(correlation):
    def pairs(count):
        condition = torch.randn(count, 1)
        return correlation * condition + math.sqrt(1 - correlation**2) * torch.randn(count, 1), condition

    critic, meter = Critic(1, 1, 32), InformationMeter(1, 1, 32)
    optimiser = torch.optim.Adam([*critic.parameters(), *meter.parameters()], 1e-2)
    for _ in range(200):
        optimiser.zero_grad()
        (-critic(*pairs(256), 1) - meter(*pairs(256))[0]).backward()
        optimiser.step()
    assert (critic(*pairs(8192), 1) > -2 * math.log(2) + 0.1) == bool(correlation)
    assert meter(*pairs(8192))[1].item() == pytest.approx(-math.log(1 - correlation**2) / 2, abs=0.1)


def test_the_meter_never_moves_the_encoder():
    style = torch.randn(8, 3, requires_grad=True)
    InformationMeter(3, 4, 16)(style, torch.randn(8, 4))[0].backward()
    assert style.grad is None


def test_one_backward_pass_moves_the_critic_up_the_bound_and_the_encoder_down():
    critic, style, condition = Critic(3, 4, 16), torch.randn(8, 3, requires_grad=True), torch.randn(8, 4)
    torch.manual_seed(1)
    found = torch.autograd.grad(-critic(style, condition, 0.25), [style, *critic.parameters()])
    torch.manual_seed(1)
    bound = jensen_shannon_bound(*critic.score(style, torch.randn_like(style), condition))
    uphill = torch.autograd.grad(bound, [style, *critic.parameters()])
    assert torch.allclose(found[0], 0.25 * uphill[0], atol=1e-7)
    assert all(torch.allclose(ours, -theirs, atol=1e-6) for ours, theirs in zip(found[1:], uphill[1:], strict=True))


def test_hsic_is_songs_unbiased_estimator_normalised():
    def kernel(rows):
        distances = torch.cdist(rows, rows).square()
        return sum((-distances / distances.mean() / width).exp() for width in BANDWIDTHS).fill_diagonal_(0)

    def unbiased(k, m, n=12):
        return (k @ m).trace() + k.sum() * m.sum() / (n - 1) / (n - 2) - 2 * (k @ m).sum() / (n - 2)

    x = torch.randn(12, 3, dtype=torch.float64)
    y = x.square() + torch.randn_like(x)
    k, m = kernel(x), kernel(y)
    assert hsic(x, y).item() == pytest.approx(
        float(unbiased(k, m) / (unbiased(k, k) * unbiased(m, m)).sqrt()), rel=1e-5
    )
    assert abs(hsic(torch.randn(512, 4), torch.randn(512, 4))) < 0.02
