import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from styleprint.data.datasets.demo import FOLDER
from styleprint.images.spec import ImageSpec
from styleprint.images.words import pooled
from tests.support import encoded

SPEC = ImageSpec(fit="letters", ground="visible")


def printed(text, font="DejaVuSerif", em=80, margin=30, corner=None):
    """White on black. The demo's fonts have only capitals, so other text is set in Pillow's."""
    capitals = text.isalpha() and text.isupper()
    face = ImageFont.truetype(FOLDER / f"{font}.ttf", em) if capitals else ImageFont.load_default(em)
    page = Image.new("L", (em * (len(text) + 2), em * 5))
    ImageDraw.Draw(page).text((em, em // 2), text, 255, face, spacing=em // 3)
    ink = page.crop(page.getbbox())
    page = Image.new("L", (ink.width + 2 * margin, ink.height + 2 * margin))
    page.paste(ink, corner or (margin, margin))
    return page


def pieces(image, kind="PNG", **options):
    return SPEC.read_pieces(encoded(image, kind, **options))


def likeness(one, other):
    """The correlation of two squares, at the best shift by a pixel."""
    shifts = [np.roll(other, (down, across), (0, 1)) for down in (-1, 0, 1) for across in (-1, 0, 1)]
    return max(np.corrcoef(one.ravel(), shifted.ravel())[0, 1] for shifted in shifts)


def scan(image):
    page = np.asarray(ImageOps.colorize(image, (235, 225, 200), (40, 40, 90)), float)
    light = np.linspace(0.55, 1, image.width)[:, None]
    page = page * light + np.random.default_rng(0).normal(0, 10, page.shape)
    page[3:5, 3:5] = 0  # dust
    return Image.fromarray(page.clip(0, 255).astype(np.uint8))


def transparent(level):
    return lambda image: Image.merge("LA", [Image.new("L", image.size, level), image])


LOOKS = {
    "black on white": ImageOps.invert,
    "faint": lambda image: ImageOps.colorize(image, (150,) * 3, (120,) * 3),
    "equally bright": lambda image: ImageOps.colorize(image, (0, 130, 0), (255, 0, 0)),
    "white, transparent": transparent(255),
    "black, transparent": transparent(0),
    "scan": scan,
}


@pytest.mark.parametrize("kind", ["PNG", "WEBP"])
@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("text", ["R", "g", "Hand"])
def test_ink_and_paper_do_not_matter(text, look, kind):
    clean, found = pieces(printed(text)), pieces(LOOKS[look](printed(text)), kind)
    assert len(found) == len(text)
    assert all(max(likeness(letter, other) for other in found) > 0.9 for letter in clean)
    assert all(letter.max() > 240 and not letter[:3].any() for letter in found)


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("font", ["DejaVuSerif", "DejaVuSans-Bold"])
@pytest.mark.parametrize("layout", [{"em": 40}, {"em": 600}, {"margin": 0}, {"margin": 700, "corner": (40, 1100)}])
@pytest.mark.parametrize("character", "HLB")
def test_size_and_margin_do_not_matter(character, layout, font, dark):
    image = printed(character, font, **layout)
    (found,) = pieces(ImageOps.invert(image) if dark else image, "JPEG", quality=90)
    assert likeness(pieces(printed(character, font))[0], found) > 0.9


def test_a_glyph_in_a_cell_of_the_models_size_keeps_its_pixels():
    cell, glyph = Image.new("L", (32, 32)), printed("E", "DejaVuSans-Bold", em=18, margin=0)
    cell.paste(glyph, (10, 9))
    assert (SPEC.fitted(np.asarray(cell))[..., 0] == cell).all()
    assert (SPEC.fitted(255 - np.asarray(cell))[..., 0] == cell).all()
    assert likeness(SPEC.fitted(np.roll(cell, 8, axis=1))[..., 0], np.asarray(cell)) > 0.999


@pytest.mark.parametrize("character", 'ij%=?!:"Wm')
def test_a_wide_letter_or_one_of_several_parts_stays_one(character):
    assert len(pieces(printed(character))) == 1


def test_strokes_side_by_side_stay_one_letter():
    kana = Image.new("L", (100, 100))
    ImageDraw.Draw(kana).line([(20, 20), (24, 70), (40, 78)], 255, 8)
    ImageDraw.Draw(kana).line([(70, 25), (85, 65)], 255, 8)
    assert len(pieces(kana)) == 1


@pytest.mark.parametrize("text", ["OB", "STYLE", "typing", "a quiet job, done.", "one\nhas\nbad"])
def test_text_is_cut_into_its_letters(text, font="DejaVuSerif-Italic"):
    found, letters = pieces(printed(text, font)), [character for character in text if character.isalpha()]
    assert len(found) == len(letters)
    for character in letters:
        assert max(likeness(pieces(printed(character, font))[0], piece) for piece in found) > 0.9


def test_letters_that_touch_are_parted_and_slivers_are_dropped():
    joined = printed("nonono")
    ImageDraw.Draw(joined).line([(35, 70), (joined.width - 45, 70)], 255, 2)
    assert 4 <= len(pieces(joined)) <= 8
    word = printed("HOH")
    (middle,) = pieces(word.crop((word.width // 2 - 50, 0, word.width // 2 + 50, word.height)))
    assert likeness(middle, pieces(printed("O"))[0]) > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 2), (2, 2, 3), (32, 32), (33, 5000), (300, 300, 3)])
@pytest.mark.parametrize("levels", [1, 2, 256])
def test_any_image_gives_at_least_one_square(shape, levels):
    found = SPEC.pieces(np.random.default_rng(0).integers(0, levels, shape, dtype=np.uint8))
    assert found and all(piece.shape == SPEC.shape and piece.dtype == np.uint8 for piece in found)


def test_pooling_takes_the_mean_and_stays_on_a_sphere():
    rows = [[np.array([3.0, 0])], [np.array([2.0, 0]), np.array([0, 4.0])], [np.array([2.0, 0]), np.array([0, 2.0])]]
    assert pooled(lambda batch: batch, rows) == pytest.approx(np.array([[3, 0], [1, 2], [2**0.5, 2**0.5]]))
