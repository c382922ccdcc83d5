import pytest

from styleprint.base.errors import UserError
from styleprint.data.labels.labeller import Labeller, label_order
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
    "padded": TABLE.replace("cup", "cup\0").encode(),
    "ids": TABLE.replace("path", "image_id").replace(".jpg", "").replace("a/", "").replace("b/", "").encode(),
    "no extensions": TABLE.replace(".jpg", "").encode(),
    "decomposed": TABLE.replace("é", "e\u0301").encode(),
}


def labelled(folder, table, paths, root=None):
    data = table.encode() if isinstance(table, str) else table
    return list(Labeller(write(folder / "labels.csv", data))(paths, root))


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, data):
    assert labelled(tmp_path, data, ["a/café.jpg", "b/2.jpg"], tmp_path) == [
        {"item": "cup", "lighting": "07"},
        {"item": "pen", "lighting": "dim"},
    ]


def test_a_japanese_table_and_a_cell_of_several_lines_are_read(tmp_path):
    table = 'path,face\r\na.png,明朝体\r\nb.png,"ゴシック, ""太い""\r\n手書き"\r\n'.encode("cp932")
    assert labelled(tmp_path, table, ["a.png", "b.png"]) == [{"face": "明朝体"}, {"face": 'ゴシック, "太い"\n手書き'}]


def test_rows_without_a_file_and_files_without_a_row_are_reported(tmp_path, capsys):
    assert labelled(tmp_path, TABLE, ["b/2.jpg", "c/3.jpg"]) == [{"item": "pen", "lighting": "dim"}, {}]
    said = capsys.readouterr().err
    assert "c/3.jpg" in said and "a/café.jpg" in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.jpg,cup\n", "header"),
        ("path,item\n", "no rows"),
        ("path,item\na.jpg,cup\na.jpg,pen\n", "line 3"),
        ("path,item\na.jpg,cup,extra\n", "line 2"),
        ('path,item\na.jpg,"12 inch\nb.jpg,pen\n', "not closed"),
        ('path,item\na.jpg,"12 inch\nb.jpg,"14 inch\nc.jpg,pen\n', "line 2 is not closed"),
        ("path,item\n1.jpg,cup\n", "fits both"),
        ("id,item\nx/1,cup\n", "fits both"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        labelled(tmp_path, text, ["x/1.jpg", "y/1.jpg", "x/1.png"])


def test_utf8_is_never_taken_for_another_encoding_nor_a_row_for_another_file(tmp_path):
    assert labelled(tmp_path, "path,price\nb.png,5 €\nold/a.png,1\n", ["b.png", "a.png"]) == [{"price": "5 €"}, {}]


@pytest.mark.parametrize("kept", ["b.png", "new/b.png"])
def test_a_row_whose_file_is_gone_labels_no_other(tmp_path, kept):
    assert labelled(tmp_path, f"path,x\na.png,1\n{kept},2\n", ["old/a.png", kept]) == [{}, {"x": "2"}]


@pytest.mark.parametrize(
    ("prefix", "root", "on_disk"),
    [("train", "test", False), ("train/images", "val2017/images", False), ("cats", "dogs", True)],
)
def test_the_rows_of_another_folder_are_refused(tmp_path, prefix, root, on_disk):
    for folder in (root, prefix) if on_disk else (root,):
        (tmp_path / "data" / folder).mkdir(parents=True)
    with pytest.raises(UserError, match=f"about the files in {prefix}"):
        labelled(tmp_path, f"path,x\n{prefix}/0.png,1\n", ["0.png"], tmp_path / "data" / root)


@pytest.mark.parametrize("above", ["", "data/", "./data/", "ROOT/data/"])
def test_a_folder_takes_its_own_rows_from_a_table_of_several(tmp_path, above):
    table = f"path,x\n{above}train/0.png,1\n{above}test/0.png,2\n".replace("ROOT", str(tmp_path))
    assert labelled(tmp_path, table, ["0.png"], tmp_path / "data/test") == [{"x": "2"}]


def by_folder(*paths, **options):
    return [(row.get("split"), row.get("folder")) for row in Labeller(**options)(paths, to_split=True)]


@pytest.mark.parametrize(
    ("first", "second", "split"),
    [
        ("train", "eval", "val"),
        ("train", "val2017", "val"),
        ("train2017", "hold-out", "val"),
        ("seg_train", "seg_test", "test"),
        ("Training Set", "TestImages", "test"),
    ],
)
def test_top_folders_that_are_all_named_as_splits_are_splits(first, second, split):
    assert by_folder(f"{first}/cat/1.png", f"{second}/cat/1.png") == [("train", "cat"), (split, "cat")]


@pytest.mark.parametrize(
    "names", [("train", "car"), ("valid", "invalid"), ("eval",), ("train_station", "test_tube", "car")]
)
def test_a_class_named_like_a_split_keeps_its_label(names):
    assert by_folder(*(f"{name}/1.png" for name in names)) == [(None, name) for name in names]


@pytest.mark.parametrize("folders", [("train", "val", "extra"), ("train/cat", "extra/cat"), ("test/extra", "extra")])
def test_top_folders_that_may_be_either_are_refused_with_a_remedy_that_works(folders):
    paths = [f"{folder}/1.png" for folder in folders]
    with pytest.raises(UserError, match="extra/ beside it"):
        by_folder(*paths)
    assert by_folder(*paths, pattern="{class}/**/*") == [(None, None)] * len(paths)


def test_a_blank_cell_does_not_change_which_label_is_first():
    assert list(label_order([{"face": "x"}, {"character": "a", "face": "y"}, {"face": "z"}])) == ["character", "face"]


def test_a_pattern_takes_labels_from_the_path():
    labeller = Labeller(pattern="{split}/**/{object}_{view}.jpg")
    assert list(labeller(["test/a/b/cup1_090-000.JPG"])) == [{"split": "test", "object": "cup1", "view": "090-000"}]


def test_a_pattern_that_fits_no_file_is_an_error():
    labeller = Labeller(pattern="{a}/{b}.png")
    with pytest.raises(UserError, match=r"flat\.png"):
        list(labeller(["flat.png"]))
