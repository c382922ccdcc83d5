import numpy as np
import pytest
import torch
from torch.nn import functional as F

from styleprint.method.augment.refit import refitted
from styleprint.method.style.kinds import share_of_a_kind
from tests.images.test_letters import SPEC, likeness, printed


@pytest.mark.parametrize("kinds", [4, 10, 60])
def test_the_number_of_characters_is_found(kinds):
    torch.manual_seed(0)
    places = F.normalize(torch.randn(kinds, 32)[torch.arange(1200) % kinds] + 0.4 * torch.randn(1200, 32))
    assert float(share_of_a_kind(places)) == pytest.approx(1 / kinds, rel=0.1)


@pytest.mark.parametrize("character", "EW")
def test_training_refits_a_cell_as_the_reader_fits_a_scan(character):
    torch.manual_seed(0)
    glyph = np.asarray(printed(character, "DejaVuSans-Bold", em=18, margin=0))
    cell = np.pad(glyph, [(4, 28 - side) for side in glyph.shape])
    views = refitted(torch.tensor(cell).expand(8, 1, 32, 32) / 255)[:, 0].numpy()
    assert min(likeness(view, SPEC.fitted(np.pad(cell, 20))[..., 0]) for view in views) > 0.85
