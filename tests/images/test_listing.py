import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from styleprint.base.errors import UserError
from styleprint.images.listing import ImageFolder, as_name, as_text, read_listed
from styleprint.images.pictures import write_picture
from styleprint.images.reader import decode
from tests.support import encoded, noise, write


def test_an_ordinary_messy_folder_lists_each_image_once(tmp_path):
    root, image = tmp_path / "images", encoded(noise(0))
    for name in ("a.JPG", "deep/b.png", "no_extension", "._a.jpg", ".hidden/c.png", "__MACOSX/d.png", "../outside.png"):
        write(root / name, image)
    write(root / "Thumbs.db", b"\xd0\xcf")
    os.mkfifo(root / "pipe.jpg")
    (root / "deep" / "loop").symlink_to(root)
    (root / "up").symlink_to("..")
    (root / "dangling.png").symlink_to("nowhere")
    folder = ImageFolder(root)
    assert sorted(file.path for file in folder) == ["a.JPG", "dangling.png", "deep/b.png", "no_extension"]
    assert folder.ignored == 3


def test_a_folder_with_no_images_is_an_error(tmp_path):
    write(tmp_path / "notes.txt", b"hello")
    with pytest.raises(UserError, match="no images"):
        list(ImageFolder(tmp_path))


@given(st.lists(st.sampled_from([b"\\", b"x", b"e9", b"5c", b"\xe9", b"\xc3\xa9", b"a"])).map(b"".join))
def test_any_file_name_becomes_valid_text_that_leads_back_to_it(raw):
    text = as_text(os.fsdecode(raw))
    assert os.fsencode(as_name(text.encode().decode())) == raw


def listed(root):
    return sorted(file.path for file in ImageFolder(root))


def test_folders_that_link_to_each_other_are_listed_once_under_their_real_names(tmp_path):
    for name in "abcdef":
        write(tmp_path / name / "0.png", b"")
        for other in "abcdef":
            (tmp_path / name / f"to_{other}").symlink_to(tmp_path / other)
    (tmp_path / "0_latest").symlink_to("f")
    assert listed(tmp_path) == [f"{name}/0.png" for name in "abcdef"]


def test_a_folder_that_only_links_reach_is_listed_under_the_first_of_them(tmp_path):
    for name in ("disk/0.png", "disk/inner/1.png", "root/.store/2.png"):
        write(tmp_path / name, b"")
    for name, target in {"z": "disk", "b": "disk", "m": "disk/inner", "store": "root/.store"}.items():
        (tmp_path / "root" / name).symlink_to(tmp_path / target)
    assert listed(tmp_path / "root") == ["b/0.png", "b/inner/1.png", "store/2.png"]


def test_bins_and_snapshots_are_passed_over_but_classes_of_rubbish_are_not(tmp_path):
    bins = ["#recycle", "@Recycle", "#snapshot", "~snapshot", "$Recycle.Bin", "RECYCLER", "@Recently-Snapshot"]
    for name in [*bins, "System Volume Information", "Trash", "recycle", "snapshots"]:
        write(tmp_path / name / "0.jpg", b"")
    assert listed(tmp_path) == ["Trash/0.jpg", "recycle/0.jpg", "snapshots/0.jpg"]


def test_a_latin_1_folder_can_be_the_root_or_within_it(tmp_path):
    root = tmp_path / os.fsdecode(b"caf\xe9")
    write(root / os.fsdecode(b"\xe9t\xe9") / "0.png", b"data")
    (file,) = ImageFolder(root)
    assert file.path == r"\xe9t\xe9/0.png" and read_listed(str(root), file) == b"data"


@pytest.mark.parametrize("extension", ["png", "jpg", "webp"])
def test_our_own_pictures_are_passed_over_even_as_copies(tmp_path, extension):
    write_picture(tmp_path / f"sheet.{extension}", np.asarray(noise(0, 200, 200)))
    ours = (tmp_path / f"sheet.{extension}").read_bytes()
    write(tmp_path / f"copy.{extension}", ours)
    write(tmp_path / "same size.png", encoded(noise(1)).ljust(len(ours)))
    assert decode(ours).shape == (200, 200, 3)
    assert listed(tmp_path) == ["same size.png"]


def test_unmarked_pictures_of_runs_and_models_are_passed_over_but_a_users_namesakes_are_not(tmp_path):
    write(tmp_path / "run/run.json", b'{"format_version": 1, "shards": "shards"}')
    write(tmp_path / "mine/run.json", b'{"distance": 5}')
    for name in ("run/swap.png", "model/model.json", "model/style_encoder.onnx", "model/examples.png"):
        write(tmp_path / name, b"")
    write(tmp_path / "mine/examples.png", b"")
    assert listed(tmp_path) == ["mine/examples.png"]
