import pytest

from styleprint.base.errors import UserError
from styleprint.base.text import read_text
from tests.support import encoded, noise, write

WESTERN = ("café", "5 €", "señor", "naïve", "Größe", "it\u2019s", "£5", "Ø", "20°C µm", "“a cup”", "Öl été Ação")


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


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(("cp932", words) for words in ("猫 犬", "明朝", "手書き", "男 女", "ゴシック 楷書", "油絵 水彩")),
        *(("gbk", words) for words in ("宋体", "宋体 黑体", "男 女", "油画 水彩")),
        ("cp949", "고양이 개"),
    ],
)
@pytest.mark.parametrize("repeats", [1, 300])
def test_a_word_or_two_among_many_file_names_are_not_taken_for_western_text(tmp_path, encoding, words, repeats):
    text = "path,label\r\n" + "".join(f"img_{n}.png,{word}\r\n" for n, word in enumerate(words.split() * repeats))
    assert read_text(write(tmp_path / "text", text.encode(encoding))) == text
