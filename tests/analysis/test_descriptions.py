import io

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

from styleprint.analysis.directions import explain_directions
from styleprint.analysis.words.descriptions import differences, phrase
from styleprint.analysis.words.traits import TRAITS, measure_traits
from tests.support import encoded, scene

EDITS = {
    "softer": lambda image: image.filter(ImageFilter.GaussianBlur(1.2)),
    "warmer": lambda image: Image.fromarray(np.uint8(image * np.array([1, 0.85, 0.7]))),
    "darker": lambda image: image.point(lambda level: level - 30),
    "greyer": lambda image: image.convert("L").convert("RGB"),
    "more compressed": lambda image: Image.open(io.BytesIO(encoded(image, "JPEG", quality=12))),
    "more often framed": lambda image: ImageOps.expand(image.crop((6, 6, 90, 90)), 6),
}


def traits(seeds, edit=lambda image: image):
    return measure_traits(np.stack([edit(scene(seed)) for seed in seeds]))


@pytest.fixture(scope="module")
def usual():
    return traits(range(100, 160))


@pytest.mark.parametrize("word", EDITS)
def test_an_edit_is_called_by_its_name(usual, word):
    assert differences(traits(range(60), EDITS[word]), usual)[0].word == word


def test_two_edits_are_both_named_and_none_gives_no_word(usual):
    both = differences(traits(range(60), lambda image: EDITS["softer"](EDITS["warmer"](image))), usual)
    assert {one.word for one in both[:2]} == {"softer", "warmer"} and phrase(both[:2]).count(" and ") == 1
    assert differences(traits(range(60)), usual) == differences(usual[:0], usual) == differences(usual, usual) == []
    assert "no plain measure" in phrase([])


def test_a_direction_runs_from_end_to_end_toward_more_of_its_trait():
    draws = np.random.default_rng(0)
    styles = (draws.normal(size=(500, 6)) * [5, 3, 1, 1, 1, 1]).astype(np.float32)
    measures = draws.normal(size=(500, len(TRAITS))).astype(np.float32)
    measures[:, TRAITS.index("warmth")] -= styles[:, 0]
    first, second = explain_directions(styles, np.arange(200), measures[:200], 2, 8)
    assert [change.word for change in first.changes] == ["warmer"] and second.changes == []
    assert first.share == pytest.approx(25 / 38, abs=0.05) and len(set(first.rows)) == 8
    assert (np.diff(styles[first.rows, 0]) < 0).all() and first.places[0] < -1.5 < 1.5 < first.places[-1]
