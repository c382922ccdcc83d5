"""Each data set, on a small faithful copy of its layout."""

import gzip
import hashlib
import io
import struct
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib.tables.TupleVariation import TupleVariation
from scipy.io import savemat

from styleprint.base.errors import UserError
from styleprint.data.catalogue import open_shards, total
from styleprint.data.datasets.source import Origin, download
from styleprint.data.known import prepare
from styleprint.data.shard import read_shards
from styleprint.images.reader import decode
from tests.support import encoded, noise, tar_bytes, write

JPEG = encoded(noise(0), "JPEG")


def prepared(name, tmp_path, source, **labels):
    """path -> (split, labels, bytes)"""
    prepare(name, tmp_path / "out", Origin(source, **labels))
    splits = open_shards(str(tmp_path / "out")).splits
    return {s.path: (split, s.labels, s.data) for split, shards in splits.items() for s in read_shards(shards)}


def idx(array):
    return gzip.compress(struct.pack(f">I{array.ndim}I", 0x800 + array.ndim, *array.shape) + array.tobytes())


def test_emnist_is_turned_upright_and_labelled_by_character(tmp_path):
    upright = np.random.default_rng(0).integers(0, 256, (3, 28, 28), dtype=np.uint8)
    with zipfile.ZipFile(tmp_path / "gzip.zip", "w") as archive:
        for split in ("train", "test"):
            archive.writestr(f"gzip/emnist-byclass-{split}-images-idx3-ubyte.gz", idx(upright.transpose(0, 2, 1)))
            archive.writestr(f"gzip/emnist-byclass-{split}-labels-idx1-ubyte.gz", idx(np.uint8([3, 10, 61])))
    samples = prepared("emnist", tmp_path, tmp_path / "gzip.zip")
    split, labels, data = samples["test/000002.png"]
    assert (len(samples), split, labels) == (6, "test", {"character": "z"})
    assert np.array_equal(decode(data), upright[2])


def test_real_mnist_has_its_published_counts(real_data, tmp_path):
    prepare("mnist", tmp_path, Origin(real_data / "mnist"))
    assert {name: total(shards) for name, shards in open_shards(str(tmp_path)).splits.items()} == {
        "train": 60000,
        "test": 10000,
    }


def write_font(path, family, variable=False):
    """A bar for A and あ, and the missing-glyph box for B. The variable one thickens from weight 300 to 500."""
    builder, pen = FontBuilder(1000, isTTF=True), TTGlyphPen(None)
    pen.moveTo((100, 0))
    for point in ((100, 700), (200, 700), (200, 0)):
        pen.lineTo(point)
    pen.closePath()
    bar, names = pen.glyph(), [".notdef", "A", "a-hira"]
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap({ord("A"): "A", ord("あ"): "a-hira", ord("B"): ".notdef"})
    builder.setupGlyf(dict.fromkeys(names, bar))
    builder.setupHorizontalMetrics(dict.fromkeys(names, (600, 100)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": family, "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    if variable:
        builder.setupFvar([("wght", 300, 300, 500, "Weight")], [])
        thicker = [(0, 0), (0, 0), (200, 0), (200, 0), *[(0, 0)] * 4]
        builder.setupGvar({"A": [TupleVariation({"wght": (0, 1, 1)}, thicker)]})
    path.parent.mkdir(parents=True, exist_ok=True)
    builder.save(path)


def test_fonts_give_each_weight_once_without_boxes_and_split_by_family(tmp_path):
    write_font(tmp_path / "fonts/ofl/vary/Vary[wght].ttf", "Vary", variable=True)
    write_font(tmp_path / "fonts/ofl/vary/static/Vary-Regular.ttf", "Vary")
    write_font(tmp_path / "fonts/apache/plain/Plain.ttf", "Plain")
    write(tmp_path / "fonts/ofl/broken/Broken.ttf", b"no font")
    samples = prepared("fonts", tmp_path, tmp_path / "fonts").values()
    assert {labels["character"] for _, labels, _ in samples} == {"A", "あ"}
    ink = {labels["face"]: int(decode(data).sum()) for _, labels, data in samples if labels["character"] == "A"}
    assert set(ink) == {"Plain Regular", "Vary 300", "Vary 400", "Vary 500"}
    assert ink["Vary 300"] < ink["Vary 400"] < ink["Vary 500"]
    sides = {(labels["face"].split()[0], split) for split, labels, _ in samples}
    assert len(sides) == 2 and {split for _, split in sides} == {"train", "test"}


@pytest.mark.parametrize("archived", [True, False])
def test_imagenette_takes_the_split_from_the_folder_and_not_the_file_name(tmp_path, archived):
    files = {"imagenette2/train/n01/ILSVRC2012_val_1.JPEG": JPEG, "imagenette2/val/n02/n02_5.JPEG": JPEG}
    for name, data in files.items():
        write(tmp_path / "source" / name, data)
    source = write(tmp_path / "imagenette2.tgz", tar_bytes(files, "w:gz")) if archived else tmp_path / "source"
    assert prepared("imagenette", tmp_path, source) == {
        "train/n01/ILSVRC2012_val_1.JPEG": ("train", {"class": "n01"}, JPEG),
        "val/n02/n02_5.JPEG": ("val", {"class": "n02"}, JPEG),
    }


def devkit():
    meta = io.BytesIO()
    savemat(meta, {"synsets": np.array([(1, "n02"), (2, "n01")], [("ILSVRC2012_ID", "O"), ("WNID", "O")])})
    files = {"meta.mat": meta.getvalue(), "ILSVRC2012_validation_ground_truth.txt": b"2\n1\n"}
    return tar_bytes({f"ILSVRC2012_devkit_t12/data/{name}": data for name, data in files.items()}, "w:gz")


@pytest.mark.parametrize("layout", ["tars", "kaggle", "folders"])
def test_imagenet_layouts_give_the_same_labels(tmp_path, layout):
    train = {"n01": {"n01_1.JPEG": encoded(noise(1).convert("CMYK"), "JPEG")}, "n02": {"n02_1.JPEG": encoded(noise(2))}}
    val = {"ILSVRC2012_val_00000002.JPEG": ("n02", JPEG), "ILSVRC2012_val_00000001.JPEG": ("n01", JPEG)}
    root = tmp_path / "source"
    if layout == "tars":
        write(
            root / "ILSVRC2012_img_train.tar",
            tar_bytes({f"{wnid}.tar": tar_bytes(files) for wnid, files in train.items()}),
        )
        write(root / "ILSVRC2012_img_val.tar", tar_bytes({name: data for name, (_, data) in val.items()}))
        write(root / "ILSVRC2012_devkit_t12.tar.gz", devkit())
    else:
        images = root / "ILSVRC/Data/CLS-LOC" if layout == "kaggle" else root
        for wnid, files in train.items():
            for name, data in files.items():
                write(images / "train" / wnid / name, data)
        for name, (wnid, data) in val.items():
            write(images / "val" / ("" if layout == "kaggle" else wnid) / name, data)
        rows = "".join(f"{name[:-5]},{wnid} 1 2 3 4\n" for name, (wnid, _) in val.items())
        write(root / "LOC_val_solution.csv", f"ImageId,PredictionString\n{rows}".encode())
    found = {path.rpartition("/")[2]: sample for path, sample in prepared("imagenet", tmp_path, root).items()}
    expected = {name: ("train", {"class": wnid}, data) for wnid, files in train.items() for name, data in files.items()}
    assert found == expected | {name: ("val", {"class": wnid}, data) for name, (wnid, data) in val.items()}


def test_daiso100_takes_its_labels_from_the_user(tmp_path):
    source = write(tmp_path / "photos/cup/dim_30.jpg", JPEG).parent.parent
    with pytest.raises(UserError, match="--labels"):
        prepared("daiso100", tmp_path, source)
    samples = prepared("daiso100", tmp_path, source, pattern="{item}/{lighting}_{angle}.jpg")
    assert samples["cup/dim_30.jpg"][1] == {"item": "cup", "lighting": "dim", "angle": "30"}


def test_a_download_must_have_its_checksum(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write(tmp_path / "site" / "set.gz", b"data")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{http.server_port}/set.gz"
        assert download(url, hashlib.md5(b"data").hexdigest()).read_bytes() == b"data"
        with pytest.raises(UserError, match="checksum"):
            download(url, "0" * 32)
        http.shutdown()
