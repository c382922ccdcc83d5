import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from styleprint.analysis.verdict import judge
from styleprint.analysis.words.traits import TRAITS, measure_traits
from styleprint.images.pictures import read_pictures


@pytest.fixture(scope="module")
def measured(model, shapes):
    images = read_pictures(sorted(shapes.rglob("*.png")), model.spec)
    return model.styles(images), measure_traits(images), model.short_contents(model.contents(images))


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def test_the_verdict_trusts_style_and_says_what_it_follows(measured):
    verdict = judge(*measured)
    assert verdict.level == "good" and [check.level for check in verdict.checks] == ["good"] * 3
    assert "stroke weight" in verdict.as_text() and f"{verdict.checks[2].value:.0%}" in verdict.as_text()


def test_it_trusts_neither_content_nor_noise_nor_a_constant(measured):
    styles, traits, contents = measured
    cases = [
        (contents, "follows the subject"),
        (5 * contents[:, ::-1] + 1, "follows the subject"),
        (noise(240, 16), "next to nothing"),
        (1 + 1e-6 * noise(240, 16), "next to nothing"),
        (np.ones((240, 8), np.float32), "collapsed"),
        (styles[:, :1] * np.ones(8, np.float32), "collapsed"),
    ]
    for vectors, words in cases:
        verdict = judge(vectors, traits, contents)
        assert verdict.level == "bad" and words in verdict.as_text()


def test_a_look_that_the_content_vectors_share_is_not_held_against_the_style():
    draws = np.random.default_rng(1)
    look, subject = draws.integers(0, 4, 600), draws.integers(0, 8, 600)
    styles = 4 * np.eye(4, 16, dtype=np.float32)[look] + noise(600, 16)
    contents = np.hstack([2 * np.eye(4)[look], np.eye(8)[subject]]) + 0.1 * draws.normal(size=(600, 12))
    traits = draws.normal(size=(4, len(TRAITS)))[look] + 0.1 * draws.normal(size=(600, len(TRAITS)))
    assert judge(styles, traits, contents.astype(np.float32)).level == "good"


def test_without_content_vectors_or_enough_images_it_passes_nothing(measured):
    styles, traits, contents = measured
    assert judge(styles, traits, None).level == "care"
    assert judge(styles[:49], traits[:49], contents[:49]).level == "none"


EDITS = {
    "brightness": lambda image: ImageEnhance.Brightness(image).enhance(1.1),
    "contrast": lambda image: ImageEnhance.Contrast(image).enhance(1.2),
    "sharpness": lambda image: image.filter(ImageFilter.SHARPEN),
    "saturation": lambda image: ImageEnhance.Color(image).enhance(1.5),
    "warmth": lambda image: Image.fromarray(np.uint8(image * np.array([1, 0.95, 0.85]))),
    "grain": lambda image: Image.fromarray(np.uint8((image + 8 * noise(64, 64, 1)).clip(0, 255))),
}


@pytest.mark.parametrize("trait", EDITS)
def test_a_trait_rises_with_the_edit_of_its_name(pictures, trait):
    images = [Image.open(file) for file in sorted(pictures.glob("1_*"))[::6]]
    before, after = (measure_traits(np.stack(some)) for some in (images, list(map(EDITS[trait], images))))
    assert (after > before)[:, TRAITS.index(trait)].all()
