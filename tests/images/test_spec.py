"""Different images never become one input."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from styleprint.api.inputs import pixels_of
from styleprint.images.spec import ImageSpec
from styleprint.images.storing import stored_form
from styleprint.training.runs.recipes import load_config, shipped_names
from styleprint.training.runs.run import Run
from tests.support import encoded, noise, write

VISIBLE = ImageSpec(size=32, channels=3, ground="visible")
WHITE, BLACK = (255, 255, 255, 255), (0, 0, 0, 255)


def icon(fill, outline=None, right_half=None, side=96):
    image = Image.new("RGBA", (96, 96), (255, 0, 255, 0))
    ImageDraw.Draw(image).ellipse((16, 16, 80, 80), fill, outline, 4)
    if right_half:
        ImageDraw.Draw(image).pieslice((16, 16, 80, 80), -90, 90, right_half)
    return image.resize((side, side), Image.Resampling.NEAREST)


LOST = {
    "white": icon(WHITE),
    "pale": icon((245, 240, 230, 255)),
    "half transparent": icon((255, 255, 255, 128)),
    "grey and alpha": icon(WHITE).convert("LA"),
    "palette": icon(WHITE).quantize(),
    "half black": icon(WHITE, right_half=BLACK),
    "thin": icon(None, WHITE, side=1000),
}
SEEN = {
    "black": icon(BLACK),
    "yellow": icon((255, 204, 77, 255)),
    "shadow": icon((0, 0, 0, 40)),
    "outlined": icon(WHITE, BLACK),
    "with a white fringe": icon(BLACK, WHITE),
    "empty": icon((255, 255, 255, 0)),
}


@pytest.mark.parametrize("name", LOST)
def test_what_white_would_hide_lies_on_grey_unless_the_spec_says_white(name):
    data = encoded(LOST[name])
    pixels = VISIBLE.read(data)
    assert (pixels[0, 0] == 128).all() and pixels[16, :8].max() > 180
    assert (ImageSpec(size=32, channels=3).read(data)[0, 0] == 255).all()


@pytest.mark.parametrize("name", SEEN)
def test_what_can_be_seen_on_white_stays_on_white(name):
    data = encoded(SEEN[name])
    assert np.array_equal(VISIBLE.read(data), ImageSpec(size=32, channels=3).read(data))


def test_files_pil_images_and_arrays_get_the_same_ground():
    image = LOST["half black"]
    for given in (image, np.asarray(image)):
        assert np.array_equal(VISIBLE.fitted(pixels_of(given, VISIBLE.ground)), VISIBLE.read(encoded(image)))


@pytest.mark.parametrize(("kind", "max_side"), [("PNG", 32), ("TIFF", 32), ("TIFF", 512)])
@pytest.mark.parametrize("name", ["white", "grey and alpha", "half black"])
def test_packing_leaves_the_ground_to_the_model(name, kind, max_side):
    data = encoded(LOST[name], kind)
    for spec in (VISIBLE, ImageSpec(size=32, channels=3)):
        assert np.abs(spec.read(stored_form(data, max_side)[1]).astype(int) - spec.read(data)).max() <= 2


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_stretch_sees_the_top_of_a_screenshot_also_once_packed(kind):
    screen = Image.new("RGB", (1080, 2400), "white")
    screen.paste("black", (0, 0, 540, 300))
    spec, data = ImageSpec(size=16, fit="stretch"), encoded(screen, kind)
    expected = np.full(spec.shape, 255)
    expected[:2, :8] = 0
    for stored in (data, stored_form(data, 32)[1]):
        assert np.abs(spec.read(stored) - expected).max() < 48


@pytest.mark.parametrize("turns", [0, 1])
def test_stretch_averages_the_axis_that_shrinks_while_the_other_grows(turns):
    strip = np.asarray(noise(0, 1600, 1))
    means = np.broadcast_to(strip.reshape(1, 16, 100, 3).mean(axis=2), (16, 16, 3))
    fitted = ImageSpec(size=16, channels=3, fit="stretch").fitted(np.rot90(strip, turns).copy())
    assert np.abs(fitted - np.rot90(means, turns)).max() <= 1


@pytest.mark.parametrize("recipe", shipped_names())
def test_every_shipped_recipe_sees_white_icons(recipe):
    assert np.ptp(load_config(recipe).image.read(encoded(LOST["white"]))) > 100


def test_a_run_that_began_with_a_crop_on_white_goes_on_so_under_its_recipes_name(tmp_path):
    run, began = Run(tmp_path), load_config("photos", ["--image.fit", "crop", "--image.ground", "white"])
    run.begin(began, "shards", "data", False)
    write(run.checkpoint("cvae", 1), b"")
    run.note(release="0.1.0")
    assert run.begin(run.load_recipe("photos"), "shards", "data", False) == began


def test_a_users_own_recipe_sees_white_icons_unless_its_run_began_on_white(tmp_path):
    run, recipe = Run(tmp_path / "run"), str(write(tmp_path / "own.yaml", b"image: {size: 32}"))
    assert np.ptp(run.load_recipe(recipe).image.read(encoded(icon(WHITE)))) > 100
    began = run.begin(run.load_recipe(recipe, ["--image.ground", "white"]), "shards", "data", False)
    write(run.checkpoint("cvae", 1), b"")
    run.note(release="0.1.0")
    assert run.begin(run.load_recipe(recipe), "shards", "data", False) == began
