import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from styleprint.analysis.shortcuts.findings import find_shortcuts
from styleprint.analysis.shortcuts.scan import chance_of


def collection(seed, classes=8, each=80, share=0.7, elsewhere=0.05):
    """Every class has a subject of its own, and class 0 the strongest. A look is planted in class 1."""
    draws = np.random.default_rng(seed)
    codes = draws.permutation(np.arange(classes * each) % classes)
    subjects = draws.normal(size=(classes, 32)) * np.where(np.arange(classes) == 0, 2.0, 0.5)[:, None]
    subjects[:, 3] = 0  # or some subjects would have the look
    planted = draws.random(len(codes)) < np.where(codes == 1, share, elsewhere)
    look = 7 * np.eye(32)[3]
    styles = subjects[codes] + draws.normal(size=(len(codes), 32)) + planted[:, None] * look
    return (styles * np.geomspace(3, 0.3, 32)).astype(np.float32), codes, planted


@given(st.data())
def test_the_chance_is_never_below_the_exact_one_and_close_to_it_where_it_matters(data):
    total = data.draw(st.integers(2, 3000))
    members, size = data.draw(st.integers(1, total)), data.draw(st.integers(1, total))
    count = data.draw(st.integers(max(0, size + members - total), min(size, members)))
    exact, bound = hypergeom.sf(count - 1, total, members, size), chance_of(count, size, members, total)
    assert bound >= exact * (1 - 1e-6)
    assert exact > 1e-3 or bound <= max(1.2 * exact, 1e-300)


@pytest.mark.parametrize(
    "shape", [{}, {"classes": 2, "each": 200}, {"classes": 150, "each": 30}, {"share": 1.0}], ids=str
)
def test_a_look_that_other_classes_have_too_ranks_above_a_stronger_subject(shape):
    styles, codes, planted = collection(0, **shape)
    first, *others = find_shortcuts(styles, {"class": codes})
    assert (first.code, first.kind) == (1, "shared") and first.p_value < 0.01
    assert (first.has_look(codes) == planted).mean() > 0.99
    assert 0 in [other.code for other in others] and all(other.strength < first.strength for other in others)


def test_its_rule_places_images_that_it_has_not_seen():
    styles, codes, planted = collection(1, each=160)
    first = find_shortcuts(styles[:640], {"class": codes[:640]})[0]
    assert ((styles[640:] @ first.axis + first.offset > 0.5) == planted[640:]).mean() > 0.99


def test_a_look_of_one_class_alone_is_found_and_said_to_be_its_own():
    styles, codes, planted = collection(2, elsewhere=0)
    found = next(one for one in find_shortcuts(styles, {"class": codes}) if one.code == 1)
    assert found.kind == "own" and (found.has_look(codes) == planted).mean() > 0.99


def test_shuffled_labels_seldom_give_a_finding_however_many_are_tried():
    styles, codes, _ = collection(3, each=30)
    styles[:40] = styles[0]  # copies
    draws = np.random.default_rng(0)
    labels = (codes, codes == 0, np.arange(len(codes)) // 6)
    tries = ({str(n): draws.permutation(one).astype(int) for n, one in enumerate(labels)} for _ in range(100))
    assert sum(bool(find_shortcuts(styles, shuffled)) for shuffled in tries) <= 5


def test_rows_without_a_label_and_rare_values_take_no_part():
    styles, codes, planted = collection(4)
    codes = np.where(np.arange(len(codes)) % 4 == 0, -1, np.where(codes == 7, 8 + np.arange(len(codes)), codes))
    found = find_shortcuts(styles, {"class": codes, "id": np.arange(len(codes)), "same": 0 * planted})
    assert found[0].code == 1 and {one.label for one in found} == {"class"} and max(one.code for one in found) < 7
    assert (codes[found[0].rows] >= 0).all()
    assert find_shortcuts(styles, {"id": np.arange(len(codes))}) is None
    assert find_shortcuts(np.ones_like(styles), {"class": codes}) == []


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("share", [0.7, 1.0])
def test_of_two_classes_only_the_one_with_the_look_is_named(seed, share):
    styles, codes, _ = collection(seed, classes=2, each=150, share=share)
    found = find_shortcuts(styles, {"class": codes})
    assert (found[0].code, found[0].kind) == (1, "shared")
    assert all(one.kind != "shared" and one.strength < found[0].strength / 2 for one in found[1:])


@pytest.mark.parametrize("copies", [2, 5, 12])
def test_near_copies_that_share_a_random_label_are_no_finding(copies):
    draws, styles = np.random.default_rng(0), collection(5, each=12)[0].repeat(copies, axis=0)
    styles += 0.1 * draws.normal(size=styles.shape).astype(np.float32)
    tries = (draws.integers(0, 3, 96).repeat(copies) for _ in range(20))
    assert sum(bool(find_shortcuts(styles, {"class": codes})) for codes in tries) <= 1
