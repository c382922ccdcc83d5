import pytest

from styleprint.base.errors import UserError
from styleprint.base.text import read_text
from tests.support import encoded, noise, write

WESTERN = ("café", "5 €", "señor", "naïve", "Größe", "it\u2019s", "£5", "Ø")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(("cp1252", word) for word in WESTERN),
        *((encoding, "猫 café") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")),
        ("cp932", "明朝体 ゴシック 手書き"),
        ("gbk", "宋体 黑体 楷书 红色"),
        ("cp1251", "жирный шрифт"),
    ],
)
def test_a_short_file_is_read_in_its_own_encoding(tmp_path, encoding, words):
    for text in (f"path,label\na.png,{words}\nb.png,pen\n", f"path;item\r\na/{words}.jpg;cup\r\nb/2.jpg;pen\r\n"):
        assert read_text(write(tmp_path / "text", text.encode(encoding))) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_late(tmp_path, encoding):
    text = "a.png,plain\n" * 50_000 + "b.png,café\n"
    assert read_text(write(tmp_path / "text", text.encode(encoding))) == text


def test_a_file_that_is_not_text_is_refused(tmp_path):
    with pytest.raises(UserError, match="UTF-8"):
        read_text(write(tmp_path / "picture", encoded(noise(0))))
