"""The labels of a collection's rows, whatever holds its images."""

import pytest

from styleprint.base.errors import UserError
from styleprint.collection.labels import Labels
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import ListSource, ShardSource, open_images
from styleprint.collection.stored import Collection
from styleprint.data.labels.columns import ByFolder
from styleprint.data.labels.labeller import Labeller
from styleprint.data.packing import folder_items
from styleprint.data.writer import Packing, write_shards
from tests.support import encoded, noise, write

PATHS = ["train/photo/dog/0.png", "train/sketch/cat/1.png", "test/photo/2.png"]
LEVELS = {
    "split": ["train", "train", "test"],
    "folder": ["photo", "sketch", "photo"],
    "subfolder": ["dog", "cat", None],
}


@pytest.fixture
def images(tmp_path):
    for seed, path in enumerate(PATHS):
        write(tmp_path / "images" / path, encoded(noise(seed)))
    return tmp_path / "images"


def embedded(model, source, tmp_path):
    embed_collection(model, source, tmp_path / "out")
    return Collection(tmp_path / "out")


def packed(images, labeller):
    write_shards(folder_items(images, labeller), images.parent / "shards", Packing())
    return ShardSource(str(images.parent / "shards"))


@pytest.mark.parametrize("kind", ["folder", "list", "shards"])
def test_every_kind_of_collection_gives_the_same_labels(model, images, tmp_path, kind):
    paths = [str(images / path) for path in PATHS] if kind == "list" else PATHS
    source = {
        "folder": lambda: open_images(images),
        "list": lambda: ListSource(write(tmp_path / "list.txt", "\n".join(paths).encode())),
        "shards": lambda: packed(images, Labeller()),
    }[kind]()
    collection = embedded(model, source, tmp_path)
    labels = Labels(collection, Labeller())
    assert labels.of(paths).to_pydict() == LEVELS
    assert labels.of(paths[2:]).schema == labels.of([]).schema == labels.of(paths).schema

    by_pattern = Labels(collection, Labeller(pattern="*/*/{animal}/*"))
    assert by_pattern.of(paths)["animal"].to_pylist() == ["dog", "cat", None]
    table = write(tmp_path / "labels.csv", f"path,mood\n{PATHS[2]},calm\n{PATHS[0]},wild\n".encode())
    assert Labels(collection, Labeller(table)).of(paths)["mood"].to_pylist() == ["wild", None, "calm"]
    with pytest.raises(UserError, match="no file has a row"):
        Labels(collection, Labeller(write(table, b"path,mood\nother.png,calm\n")))


def test_shards_give_the_labels_that_they_were_packed_with(model, images, tmp_path):
    collection = embedded(model, packed(images, Labeller(pattern="*/*/{animal}/*")), tmp_path)
    found = Labels(collection, Labeller()).of(PATHS).to_pydict()
    assert found == {"animal": ["dog", "cat", None], "split": LEVELS["split"]}


@pytest.mark.parametrize(
    ("paths", "labels"),
    [
        (["a.png", "b.png"], {}),
        (["all/cat/a.png", "all/b.png"], {"folder": ["cat", None]}),
        (["train/a.png", "car/b.png"], {"folder": ["train", "car"]}),
        (
            ["trainA/a.png", "trainB/b.png", "test/c.png"],
            {"split": ["train", "train", "test"], "folder": ["trainA", "trainB", "test"]},
        ),
    ],
)
def test_only_folders_that_tell_images_apart_are_labels(paths, labels):
    assert ByFolder(paths)(paths).to_pydict() == labels
