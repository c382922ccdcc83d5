import numpy as np
import pytest
from PIL import Image

from styleprint.analysis.clusters import assign, find_clusters
from styleprint.analysis.words.group_names import name_groups
from styleprint.analysis.words.traits import TRAITS
from styleprint.answers.groups import find_groups
from styleprint.answers.sample import Current
from styleprint.base.errors import UserError
from styleprint.collection.labels import Labels
from styleprint.collection.stored import Collection
from styleprint.data.labels.labeller import Labeller
from tests.tinted import draw_tinted, embed_plainly


def groups_of(embeddings, count=None):
    collection = Collection(embeddings)
    return find_groups(Current(collection), Labels(collection, Labeller()), count)


@pytest.mark.parametrize("sizes", [(300, 300), (400, 150, 40), (100,) * 9, (60,) * 14])
def test_each_look_becomes_one_group_however_many_and_unequal_they_are(sizes):
    draws, looks = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    styles = (100 + 14 * np.eye(32)[looks] + draws.normal(size=(len(looks), 32))).astype(np.float32)
    found = find_clusters(styles)
    assert len(set(zip(looks, assign(styles, found.centres), strict=True))) == len(found.centres) == len(sizes)


def test_vectors_that_do_not_differ_are_one_group_whatever_is_asked_for():
    copies = np.random.default_rng(0).normal(1, 1e-6, (50, 8)).astype(np.float32)
    assert [len(find_clusters(copies, count).centres) for count in (None, 1, 5)] == [1, 1, 1]


def traits(**means):
    middle = [means.get(trait.replace(" ", "_"), 0) for trait in TRAITS]
    return np.random.default_rng(0).normal(middle, 0.01, (50, len(TRAITS))).astype(np.float32)


def test_a_group_is_named_by_its_kind_and_by_what_sets_it_apart_from_its_own_kind():
    photos, thin, bold = traits(saturation=3), *(traits(plain_background=1, stroke_weight=n) for n in (1, 3))
    assert name_groups([photos, thin, bold])[1:] == [
        "black and white, on a plain background; thinner",
        "black and white, on a plain background; bolder",
    ]


def test_a_group_between_others_has_a_name_that_stands_alone():
    steps = [traits(brightness=level) for level in (50, 100, 150)]
    assert name_groups(steps) == ["darker", "average in brightness", "brighter"]


def test_groups_that_differ_have_different_names():
    assert len(set(name_groups([traits(brightness=20 * level) for level in range(5)]))) == 5


def test_upright_letters_are_not_said_to_lean():
    letters = [traits(plain_background=1, slant=slant) for slant in (0, -0.2)]
    assert name_groups(letters) == ["more upright", "leaning more to the right"]


def test_groups_have_their_sizes_words_and_labels_and_leave_out_what_has_changed(tmp_path):
    images = draw_tinted(tmp_path / "images", {"warm": 60, "cool": 40, "grainy": 20})
    embeddings = embed_plainly(images, tmp_path)
    Image.new("RGB", (8, 8)).save(images / "warm/disc/000.png")
    found = groups_of(embeddings)
    assert [group.make_up["folder"] for group in found.groups] == [{"warm": 59}, {"cool": 40}, {"grainy": 20}]
    assert found.groups[0].make_up["subfolder"] == {"square": 30, "disc": 29}
    for group, words in zip(found.groups, (["warmer"], ["cooler"], ["grainier", "sharper"]), strict=True):
        assert any(word in group.description for word in words)
        paths = [row["path"] for row in found.members.to_pylist() if row["group"] == group.number]
        assert len(paths) == group.size and set(group.examples) <= set(paths)
    assert [group.description for group in groups_of(embeddings, 1).groups] == ["all of the images"]
    with pytest.raises(UserError, match="at most 200"):
        groups_of(embeddings, 201)
