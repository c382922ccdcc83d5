import string

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from styleprint.api.choice import choose_recipe, sample_files
from styleprint.data.datasets.demo import FONTS
from styleprint.data.stores.folder import FolderStore
from tests.images.test_letters import printed
from tests.support import encoded, write


def typeset(draws, side):
    text = printed(draws.choice(list(string.ascii_uppercase)), draws.choice(FONTS[:10]), side * 3 // 4, margin=0)
    cell = Image.new("L", (side, side))
    cell.paste(text, ((side - text.width) // 2, (side - text.height) // 2))
    return cell


def curves(draws, side, strokes, turns, pen):
    page, along = Image.new("L", (4 * side, 4 * side)), np.linspace(0, turns * 2 * np.pi, 200)[:, None]
    for _ in range(strokes):
        path = np.sin(along * draws.uniform(0.6, 1.4, 2) + draws.uniform(0, 6, 2)) * draws.uniform(0.2, 0.35, 2)
        points = ((path + 0.5) * 4 * side).ravel().tolist()
        ImageDraw.Draw(page).line(points, 255, round(4 * side * pen), joint="curve")
    return page.reduce(4)


def handwritten(draws, side):
    return curves(draws, side, 1, 0.8, 0.09)


def sketch(draws, side):
    return curves(draws, side, 2, 1, 0.025)


def icon(draws, side):
    page = Image.new("L", (side, side))
    ImageDraw.Draw(page).rounded_rectangle((8, 8, side - 8, side - 8), int(draws.integers(20)), None, 255, side // 10)
    ImageDraw.Draw(page).regular_polygon((side / 2, side / 2, side / 8), int(draws.integers(3, 7)), fill=255)
    return page


@pytest.mark.parametrize("colours", [("black", "white"), ("wheat", "navy")])
@pytest.mark.parametrize(
    ("draw", "side", "recipe"),
    [
        (typeset, 32, "glyphs"),
        (typeset, 200, "glyphs"),
        (handwritten, 28, "writers"),
        (handwritten, 96, "writers"),
        (sketch, 96, "photos"),
        (icon, 64, "photos"),
    ],
)
def test_the_recipe_follows_from_the_pixels(tmp_path, draw, side, recipe, colours):
    draws = np.random.default_rng(0)
    images = [encoded(ImageOps.colorize(draw(draws, side), *colours)) for _ in range(50)]
    for number in range(200):
        write(tmp_path / f"{number}.png", images[number % 50])
    choice = choose_recipe(FolderStore(tmp_path), sample_files(FolderStore(tmp_path), 200), gpus=0)
    assert (choice.recipe, choice.overrides) == (recipe, ["--image.size", str(side)] * (recipe == "photos"))


def test_a_few_characters_get_the_recipe_that_starts_from_the_general_model(shapes):
    assert [
        choose_recipe(FolderStore(shapes), sample_files(FolderStore(shapes), count), gpus=0).recipe
        for count in (199, 200)
    ] == [
        "photos",
        "glyphs",
    ]
