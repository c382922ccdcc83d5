import pytest

from styleprint.base.errors import UserError
from styleprint.data.labels import Labeller, label_order
from tests.support import write

TABLE = "path,item,lighting\na/café.jpg,cup,07\nb/2.jpg,pen,dim\n"
SAVED = {
    "plain": TABLE.encode(),
    "bom and crlf": TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode text": TABLE.replace(",", "\t").encode("utf-16"),
    "western": TABLE.replace(",", ";").encode("cp1252"),
    "title and blanks": ("sep=,\nMy labels,,\n\n" + TABLE + ",,\n\n").encode(),
    "spaces and quotes": ' File Name , item,lighting,\n"a\\café.jpg", cup ,07,\n./b/2.jpg,"pen",dim'.encode(),
    "absolute": TABLE.replace("a/", "/data/a/").replace("b/", "/data/b/").encode(),
    "bare names": TABLE.replace("a/", "").replace("b/", "").encode(),
    "decomposed": TABLE.replace("é", "e\u0301").encode(),
}


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, data):
    labeller = Labeller(write(tmp_path / "labels.csv", data))
    assert labeller("a/café.jpg") == {"item": "cup", "lighting": "07"}
    assert labeller("b/2.jpg") == {"item": "pen", "lighting": "dim"}


def test_rows_without_a_file_and_files_without_a_row_are_reported(tmp_path, capsys):
    labeller = Labeller(write(tmp_path / "labels.csv", TABLE.encode()))
    assert labeller("b/2.jpg") and labeller("c/3.jpg") == {}
    labeller.report()
    said = capsys.readouterr().err
    assert "c/3.jpg" in said and "a/café.jpg" in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.jpg,cup\n", "header"),
        ("path,item\na.jpg,cup\na.jpg,pen\n", "line 3"),
        ("path,item\na.jpg,cup,extra\n", "line 2"),
        ('path,item\na.jpg,"12 inch\nb.jpg,pen\n', "not closed"),
        ("path,item\n1.jpg,cup\n", "fits both"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        labeller = Labeller(write(tmp_path / "labels.csv", text.encode()))
        labeller("x/1.jpg"), labeller("y/1.jpg")


def test_utf8_is_never_taken_for_another_encoding_nor_a_row_for_another_file(tmp_path):
    labeller = Labeller(write(tmp_path / "labels.csv", "path,price\nb.png,5 €\nold/a.png,1\n".encode()))
    assert (labeller("b.png"), labeller("a.png")) == ({"price": "5 €"}, {})


def test_a_blank_cell_does_not_change_which_label_is_first():
    assert list(label_order([{"face": "x"}, {"character": "a", "face": "y"}, {"face": "z"}])) == ["character", "face"]


def test_a_pattern_takes_labels_from_the_path():
    labeller = Labeller(pattern="{split}/**/{object}_{view}.jpg")
    assert labeller("test/a/b/cup1_090-000.JPG") == {"split": "test", "object": "cup1", "view": "090-000"}


def test_a_pattern_that_fits_no_file_is_an_error():
    labeller = Labeller(pattern="{a}/{b}.png")
    labeller("flat.png")
    with pytest.raises(UserError, match=r"flat\.png"):
        labeller.report()
