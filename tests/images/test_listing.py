import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from styleprint.base.errors import UserError
from styleprint.images.listing import ImageFolder, as_name, as_text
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
