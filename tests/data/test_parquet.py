"""Parquet files with an image column."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from styleprint.base.errors import UnreadableImage, UserError
from styleprint.data.labels.labeller import Labeller
from styleprint.data.stores.opening import open_store
from tests.archives import IMAGE, image_column, write_parquet
from tests.data.test_zip import contents
from tests.support import encoded, noise, write

A, B, C = (encoded(noise(seed)) for seed in range(3))


def unnamed(*images):
    return image_column((None, data) for data in images)


def labels(place, **options):
    store = open_store(place)
    return list(store.labelled([file.path for file in store], Labeller(**options)))


def test_a_row_goes_by_its_name_if_that_is_plain_and_its_own_and_else_by_its_number(tmp_path):
    paths = {"a.png": "a.png", "./b\\c.png": "b/c.png", "/disk/d.png": "/disk/d.png"}
    odd = [None, "", "twin.png", "twin.png", "zip://e.png::https://host/f.zip?token=1", "../g.png", "h\n.png", "t#0"]
    names = [*paths, *odd]
    images = [encoded(noise(seed)) for seed in range(len(names))]
    file = write_parquet(
        tmp_path / "t.parquet", {"image": image_column(zip(names, images, strict=True))}, row_group_size=4
    )
    expected = [*paths.values(), *(f"t.parquet#{row}" for row in range(len(paths), len(names)))]
    assert contents(file) == dict(zip(expected, images, strict=True))


def test_a_row_without_bytes_is_the_file_that_it_names(tmp_path):
    near, far = write(tmp_path / "data/a.png", A), write(tmp_path / "b.png", B)
    images = image_column([("a.png", None), (str(far), None), ("c.png", C), ("gone.png", None), None])
    store = open_store(write_parquet(tmp_path / "data/t.parquet", {"image": images}))
    paths = [file.path for file in store]
    read, before = store.reader(paths), store.signatures(paths)
    assert [read(path) for path in (*paths[:3], paths[4])] == [A, B, C, b""]
    with pytest.raises(UnreadableImage, match=r"no bytes, only the path .*gone\.png"):
        read("gone.png")
    write(near, A + b" ")
    assert [old == new for old, new in zip(before, store.signatures(paths), strict=True)] == [False, *[True] * 4]


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary()])
def test_a_plain_binary_column_is_known_by_its_bytes(tmp_path, kind):
    pq.write_table(pa.table({"md5": [b"12", b"34"], "data": pa.array([A, B], kind)}), tmp_path / "t.parquet")
    assert contents(tmp_path / "t.parquet") == {"t.parquet#0": A, "t.parquet#1": B}


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (("conditioning_image", "image"), {"t.parquet#0": B}),
        (("pixel_values", "label"), {"t.parquet#0": A}),
        (("left", "right"), {"t.parquet#0:left": A, "t.parquet#0:right": B}),
    ],
)
def test_of_several_image_columns_the_pictures_are_taken_and_the_choice_is_told(tmp_path, names, found, capsys):
    assert contents(write_parquet(tmp_path / "t.parquet", {names[0]: unnamed(A), names[1]: unnamed(B)})) == found
    assert ("and not the column" in capsys.readouterr().err) == (len(found) == 1)


def test_a_cloned_data_set_gives_its_rows_splits_and_class_names(tmp_path, capsys):
    for name, images, codes in (("train-00000-of-00001", (A, B), [1, 0]), ("test-00000-of-00001", (C,), [-1])):
        others = {"year": [1999] * len(codes), "note": [""] * len(codes), "boxes": [[1]] * len(codes)}
        columns = {"image": unnamed(*images), **others, "label": codes}
        write_parquet(tmp_path / f"data/{name}.parquet", columns, {"label": ["cat", "dog"]})
    write(tmp_path / "README.md", b"Pets")
    write(tmp_path / "teaser.png", A)
    write_parquet(tmp_path / "scores.parquet", {"score": [1.0]})
    assert list(contents(tmp_path).items())[:2] == [
        ("data/test-00000-of-00001.parquet#0", C),
        ("data/train-00000-of-00001.parquet#0", A),
    ]
    assert "not the 1 other image files" in capsys.readouterr().err
    assert [list(row.items()) for row in labels(tmp_path)] == [
        [("year", "1999"), ("split", "test")],
        [("label", "dog"), ("year", "1999"), ("split", "train")],
        [("label", "cat"), ("year", "1999"), ("split", "train")],
    ]
    assert labels(tmp_path, pattern="*/*#{row}")[0] == {"split": "test", "row": "0"}
    assert "split" not in labels(tmp_path / "data/test-00000-of-00001.parquet")[0]


def test_columns_of_any_plain_type_are_labels_and_an_id_is_not_the_first(tmp_path):
    columns = {
        "id": [7, 8, 9],
        "image": unnamed(A, B, C),
        "kind": pa.array(["a", "a", None]).dictionary_encode(),
        "blurred": [True, False, False],
        "score": pa.array([0.5, 0.5, float("nan")], pa.float16()),
        "__index_level_0__": [3, 1, 2],
    }
    first, _, last = labels(write_parquet(tmp_path / "t.parquet", columns))
    assert list(first.items()) == [("kind", "a"), ("blurred", "true"), ("score", "0.5"), ("id", "7")]
    assert last == {"blurred": "false", "id": "9"}


def test_a_folder_of_images_stays_one_whatever_tables_lie_in_it(tmp_path):
    files = {"a.png": A, "b.png": B}
    for name, data in files.items():
        write(tmp_path / name, data)
    write_parquet(tmp_path / "export.parquet", {"image": unnamed(A, B)})
    write(tmp_path / "broken.parquet", b"PAR1")
    assert contents(tmp_path) == files


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: write(file, file.read_bytes()[:-100]), "not a whole Parquet file"),
        (lambda file: write(file, b"version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"),
        (lambda file: write(file, b"PAR1" + bytes(200) + file.read_bytes()[204:]), "not a whole Parquet file"),
        (lambda file: write_parquet(file, {"url": ["https://host/a.png"], "md5": [b"12"]}), "no Parquet column"),
        (lambda file: write_parquet(file, {"image": pa.array([], IMAGE)}), "no images"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, spoil, message):
    file = spoil(write_parquet(tmp_path / "t.parquet", {"image": unnamed(A, B)}))
    for place in (file, tmp_path):
        with pytest.raises(UserError, match=message) as error:
            contents(place)
        assert len(str(error.value).splitlines()) <= 2


def test_a_large_row_group_is_not_held_in_memory(tmp_path):
    images = unnamed(*(A + bytes(2**15) for _ in range(1000)))
    options = {"row_group_size": 1000, "write_batch_size": 16, "compression": "none", "use_dictionary": False}
    store = open_store(write_parquet(tmp_path / "t.parquet", {"image": images}, **options))
    before = pa.total_allocated_bytes()
    for file in store:
        assert store.loader(file.path)().startswith(A)
        assert pa.total_allocated_bytes() - before < images.nbytes / 4
