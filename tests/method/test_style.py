"""The terms that the default recipes add, on data whose content and style are known."""

import pytest
import torch

from styleprint.analysis.labelled.scores import Truth, neighbour_scores
from styleprint.method.config import Anchor
from styleprint.method.style.anchor import fit_target
from styleprint.method.style.conditions import fit_neighbourhood


@pytest.fixture
def crossed():
    """10 contents by 12 styles, 5 of each: labels, and a noisy vector for each factor."""
    torch.manual_seed(0)
    content, style = torch.cartesian_prod(torch.arange(10), torch.arange(12)).repeat(5, 1)[torch.randperm(600)].T
    return content, style, *(torch.randn(12, 32)[factor] + 0.3 * torch.randn(600, 32) for factor in (content, style))


def fitted(vectors, share=0.08):
    return fit_neighbourhood(vectors, share)


def spread_within(vectors, labels):
    return sum(vectors[labels == label].var(dim=0).sum() for label in labels.unique()) / vectors.var(dim=0).sum()


def test_the_neighbourhood_keeps_the_content_and_drops_the_particular(crossed):
    content, _, contents, _ = crossed
    assert spread_within(fitted(contents)(contents), content) < spread_within(contents, content) / 20


def test_the_neighbourhood_is_a_share_of_the_bank_and_has_no_jumps(crossed):
    contents = crossed[2]
    for count, expected in ((600, 48), (200, 16)):
        assert (fitted(contents[:count]).neighbours(contents) > 0).sum(dim=1).median() in range(expected, expected + 6)
    neighbourhood = fitted(contents)
    assert (neighbourhood(contents + 1e-5 * torch.randn_like(contents)) - neighbourhood(contents)).abs().max() < 1e-3


def test_the_anchor_finds_style_under_stronger_content_without_labels(crossed):
    content, style, contents, styles = crossed
    descriptors, truth = styles + 3 * contents.flip(1), Truth(content.numpy(), {"style": style.numpy()})
    neighbourhood = fitted(contents)
    target = fit_target(descriptors, contents, neighbourhood, Anchor(from_partners=0), 12)
    targets = target(descriptors, contents, neighbourhood.neighbours(contents), neighbourhood)
    before, after = (neighbour_scores(vectors.numpy(), truth) for vectors in (descriptors, targets))
    assert before["content_match"] > 0.9 and after["content_match"] < 0.3
    assert after["style_match/style"] > 0.9
