import numpy as np
import pytest
import torch
from scipy.stats import ks_2samp
from torchvision.transforms import v2

from styleprint.method.augment.colour import jitter, turn_hue
from styleprint.method.augment.filters import change_stroke, gaussian_blur
from styleprint.method.augment.geometry import crop_boxes
from styleprint.method.augment.settings import Augment
from styleprint.method.augment.views import random_view, to_pixels

DRAWS = 1500


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def same_distribution(first, second):
    return all(ks_2samp(a, b).pvalue > 1e-3 for a, b in zip(np.transpose(first), np.transpose(second), strict=True))


def test_crops_are_distributed_as_torchvisions():
    side, centre = crop_boxes(0.2, torch.empty(DRAWS, 1))
    ours = torch.cat([side, (centre + 1 - side) / 2], dim=1).numpy()
    crop, canvas = v2.RandomResizedCrop(8, (0.2, 1)), torch.empty(1, 1, 1).expand(1, 2000, 2000)
    boxes = [crop.make_params([canvas]) for _ in range(DRAWS)]
    assert same_distribution(ours, [[box[key] / 2000 for key in ("width", "height", "left", "top")] for box in boxes])


def test_colour_jitter_is_distributed_as_torchvisions():
    image = torch.rand(3, 2, 2)
    theirs = v2.Compose([v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.4, 0.1)], 0.8), v2.RandomGrayscale(0.2)])
    ours = jitter(image.expand(DRAWS, -1, -1, -1), Augment(groups=["lighting", "colour"], jitter_probability=0.8))
    expected = torch.stack([theirs(image) for _ in range(DRAWS)])
    assert same_distribution(*(views.flatten(1).round(decimals=3).numpy() for views in (ours, expected)))


def test_hue_and_blur_equal_torchvisions_for_the_same_parameters():
    images, turns, sigmas = torch.rand(3, 3, 16, 16), [-0.4, 0.0, 0.1], [0.1, 1.0, 2.0]
    hues = [v2.functional.adjust_hue(image, turn) for image, turn in zip(images, turns, strict=True)]
    assert torch.allclose(turn_hue(images, torch.tensor(turns)), torch.stack(hues), atol=1e-5)
    blurs = [v2.functional.gaussian_blur(image, 13, sigma) for image, sigma in zip(images, sigmas, strict=True)]
    assert torch.allclose(gaussian_blur(images, torch.tensor(sigmas), 6), torch.stack(blurs), atol=1e-5)


@pytest.mark.parametrize("group", ["stroke", "geometry", "lighting", "colour", "texture"])
def test_each_group_draws_its_parameters_per_image(group):
    images = torch.randint(256, (1, 16, 16, 3), dtype=torch.uint8).expand(32, -1, -1, -1)
    views = random_view(images, Augment(groups=[group], blur=(0.5, 2)), 16)
    assert len(views.flatten(1).unique(dim=0)) > 20


def test_no_groups_change_nothing():
    images = torch.randint(256, (4, 16, 16, 3), dtype=torch.uint8)
    assert torch.equal(random_view(images, Augment(groups=[]), 16), to_pixels(images))


def test_strokes_get_both_thicker_and_thinner():
    bar = torch.zeros(64, 1, 32, 32)
    bar[..., 12:18] = 1
    ink = change_stroke(bar, Augment()).sum(dim=(1, 2, 3)) / bar[0].sum()
    assert 4 / 6 <= ink.min() < 0.75 and 1.25 < ink.max() <= 8 / 6
