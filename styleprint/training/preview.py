"""A contact sheet with one block of views for each augmentation group."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import torch
from PIL import Image, ImageDraw

from styleprint.analysis.layouts import tile
from styleprint.base.console import say
from styleprint.data.stores.opening import open_store
from styleprint.data.stores.sampling import read_sample
from styleprint.images.reader import Pixels
from styleprint.method.augment.settings import Group
from styleprint.method.augment.views import random_view, to_images
from styleprint.method.config import Config

IMAGES, VIEWS = 6, 3
CAPTION = 22  # pixels
CELL = 64  # the smallest side at which a view is shown


def captioned(cells: Pixels, caption: str) -> Pixels:
    zoom = max(1, CELL // cells.shape[2])
    block = tile(cells.repeat(zoom, axis=2).repeat(zoom, axis=3))
    page = Image.new("RGB", (block.shape[1] + 10, block.shape[0] + CAPTION), "white")
    page.paste(Image.fromarray(block), (5, CAPTION))
    ImageDraw.Draw(page).text((5, 3), caption, "black", font_size=14)
    return np.asarray(page)


def preview_sheet(folder: Path, config: Config) -> Pixels:
    """Groups that the recipe leaves out are drawn too, at its sizes, and marked as off."""
    if config.content.source and not config.cvae.augment:
        say(
            f"Augmentation has no effect in this recipe, whose content model is {config.content.source}. "
            "With --content.source null, it trains its own on these views."
        )
    images = read_sample(open_store(folder), config.image, IMAGES)[1]
    torch.manual_seed(config.seed)
    chosen = config.augment.groups
    sets = {f"{group}{'' if group in chosen else ' (off)'}": [group] for group in get_args(Group)}
    blocks = [captioned(images[:, None], "image")]
    for caption, groups in (sets | {"the recipe": chosen}).items():
        repeated = torch.from_numpy(images).repeat_interleave(VIEWS, dim=0)
        views = to_images(random_view(repeated, replace(config.augment, groups=groups), config.image.size))
        blocks.append(captioned(views.unflatten(0, (-1, VIEWS)).numpy(), caption))
    return np.hstack(blocks)
