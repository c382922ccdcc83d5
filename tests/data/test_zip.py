"""Zips as people make them."""

import zipfile

import numpy as np
import pytest

from styleprint.base.errors import UnreadableImage, UserError
from styleprint.data.catalogue import open_shards
from styleprint.data.labels.labeller import Labeller
from styleprint.data.stores.opening import open_store
from styleprint.images.own import marked
from tests.archives import write_zip
from tests.support import encoded, noise, write

FILES = {"cat/0.png": encoded(noise(0)), "café/1.png": encoded(noise(1)), "dog/photo": encoded(noise(2), "JPEG")}
CLUTTER = {
    "__MACOSX/pets/cat/._0.png": b"\0\5\26\7",
    "pets/cat/._0.png": b"\0\5\26\7",
    "pets/.git/a.png": FILES["cat/0.png"],
    "pets/dog/": b"",
    "pets/Thumbs.db": b"\xd0\xcf",
    "pets/swap.png": marked(np.zeros((8, 8, 3), np.uint8), "PNG"),
    "README.txt": b"Pets",
}


def contents(place):
    store = open_store(place)
    paths = [file.path for file in store]
    assert len(set(paths)) == len(paths)
    return dict(zip(paths, map(store.reader(paths), paths), strict=True))


def renamed(change):
    return {change(path): data for path, data in FILES.items()}


def with_field(archive, at, value):
    """Sets two bytes in the list of members, at an offset into the first entry."""
    data = bytearray(archive.read_bytes())
    at += data.index(b"PK\1\2")
    data[at : at + 2] = value.to_bytes(2, "little")
    return write(archive, data)


@pytest.mark.parametrize(
    "members",
    [
        FILES,
        CLUTTER | renamed("pets/{}".format),
        renamed(lambda path: f"pets/{path}".replace("/", "\\")),
        renamed("../pets/{}".format),
        renamed("./{}".format),
        {"./cat/0.png": b"replaced later"} | FILES,
    ],
)
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_gives_what_its_folder_would(tmp_path, members, method):
    assert contents(write_zip(tmp_path / "a.zip", members, method)) == FILES


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_names_are_read_although_their_encoding_is_not_marked(tmp_path, encoding):
    name = "café".encode(encoding)
    stand_in = "Q" * len(name)
    archive = write_zip(tmp_path / "a.zip", renamed(lambda path: path.replace("café", stand_in)))
    assert contents(write(archive, archive.read_bytes().replace(stand_in.encode(), name))) == FILES


def test_zip64_a_comment_and_a_stub_before_it_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    archive = write_zip(tmp_path / "a.zip", FILES)
    with zipfile.ZipFile(archive, "a") as opened:
        opened.comment = b"Made by hand"
    assert b"PK\6\6" in archive.read_bytes() and contents(archive) == FILES
    assert contents(write(archive, b"#!/bin/sh\n" + archive.read_bytes())) == FILES


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda archive: with_field(archive, 8, 1), "cat/0.png in .* is encrypted"),
        (lambda archive: with_field(archive, 10, 9), "Deflate64"),
        (lambda archive: with_field(archive, 28, 3), r"not a whole zip \(Bad magic number for central directory"),
        (lambda archive: write(archive, archive.read_bytes()[:-200]), r"not a whole zip \(File is not a zip"),
        (lambda archive: write(archive, b""), "not a whole zip"),
        (lambda archive: write_zip(archive, {}), "no images"),
        (lambda archive: write_zip(archive, {"a/b.txt": b"text"}), r"no images .*\(1 other"),
        (lambda archive: write(archive.with_suffix(".rar"), b"Rar!"), "not a folder, a zip or a Parquet file"),
        (lambda archive: archive.with_stem("other"), "the file .* does not exist"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, spoil, message):
    with pytest.raises(UserError, match=message):
        list(open_store(spoil(write_zip(tmp_path / "a.zip", FILES))))


def test_a_bomb_or_a_damaged_member_fails_alone(tmp_path):
    archive = write_zip(tmp_path / "a.zip", {"lies.png": bytes(2**20), "bomb.png": bytes(2**26 + 1)} | FILES)
    store = open_store(with_field(archive, 26, 0))  # the first member's size is now 0
    for path, reason in {"lies.png": "damaged", "bomb.png": "would unpack to 64 MiB"}.items():
        with pytest.raises(UnreadableImage, match=reason):
            store.loader(path)()
    assert store.loader("cat/0.png")() == FILES["cat/0.png"]


def test_a_table_may_name_the_top_folder_even_if_that_lies_beside_the_zip(tmp_path):
    store = open_store(write_zip(tmp_path / "a.zip", renamed("pets/{}".format)))
    table = write(tmp_path / "labels.csv", b"path,mood\npets/cat/0.png,calm\npets/dog/photo,wild\n")
    for _ in range(2):
        assert list(store.labelled(FILES, Labeller(table))) == [{"mood": "calm"}, {}, {"mood": "wild"}]
        (tmp_path / "pets").mkdir(exist_ok=True)


@pytest.mark.parametrize("name", ["a.zip", "download", "a.parquet", "."])
def test_shards_that_are_a_zip_or_parquet_point_to_the_right_option(tmp_path, name):
    write_zip(tmp_path / name if name != "." else tmp_path / "a.zip", FILES)
    with pytest.raises(UserError, match="use --images"):
        open_shards(str(tmp_path / name))
