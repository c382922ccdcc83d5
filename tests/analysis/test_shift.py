import numpy as np
import pytest

from styleprint.analysis.copies import originals
from styleprint.analysis.likeness import likeness
from styleprint.analysis.shift import find_changed, shift_p_value
from styleprint.analysis.strangeness import Strangeness
from styleprint.answers.drift import SURE

SCALES = np.geomspace(3, 0.3, 32)


def images(draws, count, looks=()):
    """Of three usual kinds. The first ones are moved along `looks`, in turn."""
    rows = draws.normal(size=(count, 32)) + 4 * np.eye(32)[draws.integers(0, 3, count)]
    for row, look in enumerate(looks):
        rows[row, look] += 8
    return (rows * SCALES).astype(np.float32)


@pytest.mark.parametrize("size", [1, 40])
def test_a_fair_batch_seldom_raises_an_alarm(size):
    draws = np.random.default_rng(size)
    assert sum(shift_p_value(images(draws, 150), images(draws, size)) < SURE for _ in range(100)) <= 5


def test_neither_second_shots_nor_the_collections_own_images_are_drift():
    draws = np.random.default_rng(0)
    old, new = images(draws, 600), images(draws, 100)
    assert shift_p_value(old, np.concatenate([new, new[:10] + 0.01])) >= SURE
    assert shift_p_value(old, old[:100]) >= SURE and shift_p_value(old, old) >= SURE
    assert shift_p_value(np.ones_like(old), np.ones_like(new)) >= SURE


@pytest.mark.parametrize("looks", [[30] * 50, [10, 15, 20, 25, 30] * 10, [30] * 200], ids=["one", "five", "all"])
def test_changed_images_raise_an_alarm_and_are_listed(looks):
    draws = np.random.default_rng(0)
    old, new, more = images(draws, 600), images(draws, 200, looks), images(draws, 200, looks)
    changed = find_changed(old, new)
    assert shift_p_value(old, new) < SURE
    for scores in (changed.scores, changed.scores_of(more)):
        listed = scores >= changed.least
        assert listed[: len(looks)].sum() >= 0.85 * max(len(looks), listed.sum())


def test_a_single_stranger_raises_an_alarm():
    draws = np.random.default_rng(0)
    assert shift_p_value(images(draws, 600), 5 * images(draws, 1, [0])) < SURE


def test_the_strangest_image_scores_highest():
    styles = images(np.random.default_rng(0), 300)
    styles[17] = 50
    assert Strangeness(styles).scores(styles).argmax() == 17


def test_images_of_one_odd_look_do_not_vouch_for_each_other():
    styles = images(np.random.default_rng(0), 1000)
    styles[:15] = styles[0] + 15 * np.eye(32)[9]
    scores = Strangeness(styles).scores(styles)
    assert scores[:15].min() > max(scores[15:].max(), 3) and abs(np.median(scores)) < 0.1


def test_several_examples_find_a_faint_look_that_their_mean_misses():
    styles = images(np.random.default_rng(0), 1000, [20] * 50)
    distances = likeness(styles[:5], styles[:0], styles).distances(styles[5:])
    by_mean = np.linalg.norm(styles[5:] - styles[:5].mean(axis=0), axis=1)
    assert (distances.argsort()[:20] < 45).mean() > (by_mean.argsort()[:20] < 45).mean() + 0.2


def test_an_image_to_be_unlike_moves_its_look_down():
    styles = images(np.random.default_rng(0), 1000, [5, 6] * 50)
    plain, steered = (likeness(styles[:2], unlike, styles).distances(styles) for unlike in (styles[:0], styles[3:8:2]))
    assert (steered - plain)[9:100:2].mean() > 0.1 + (steered - plain)[8:100:2].mean()


def test_copies_count_once_and_a_tight_look_beside_a_few_of_them_does_not():
    draws = np.random.default_rng(0)
    styles = images(draws, 5000)
    styles[100:110], styles[200:210], styles[:10] = (
        styles[110:120],
        styles[110:120] + 0.05,
        30 + 0.1 * draws.normal(size=(10, 32)),
    )
    first = originals(styles)
    assert (first[200:210] == first[110:120]).all() and (first[110:120] == np.arange(100, 110)).all()
    assert len(set(first)) == 4980
