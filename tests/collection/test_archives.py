"""The commands give for a zip or Parquet what they give for the folder."""

import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

from styleprint.api import pipeline
from styleprint.api.names import run_named_after
from styleprint.base.errors import UserError
from styleprint.collection.labels import Labels
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import open_images
from styleprint.collection.stored import Collection
from styleprint.data.catalogue import open_shards
from styleprint.data.labels.labeller import Labeller
from styleprint.data.shard import read_shards
from styleprint.data.stores.opening import open_store
from styleprint.training.runs.run import Run
from tests.archives import files_of, write_archive
from tests.support import encoded, noise, run, stored_styles


@pytest.fixture(params=["zip", "parquet"])
def kind(request):
    return request.param


@pytest.fixture
def files(shapes):
    return files_of(shapes)


@pytest.fixture
def archive(kind, files, tmp_path):
    return write_archive(kind, tmp_path, files)


@pytest.fixture
def embed(model, tmp_path):
    return lambda src, out="out", **options: embed_collection(model, open_images(src), tmp_path / out, **options)


def test_rows_are_those_of_the_folder(embed, shapes, archive, files, tmp_path):
    embed(shapes, "plain")
    assert embed(archive) == {"embedded": 240}
    plain, styles = stored_styles(tmp_path / "plain"), stored_styles(tmp_path / "out")
    assert all(np.allclose(styles[path], plain[path], atol=1e-4) for path in files)
    assert (
        len({str(pq.read_table(tmp_path / out, columns=["size", "sha256"]).to_pydict()) for out in ("plain", "out")})
        == 1
    )
    collection = Collection(tmp_path / "out")
    assert collection.read("line/3_07.png") == files["line/3_07.png"]
    assert Labels(collection, Labeller()).of(["line/3_07.png", "arc/1_00.png"])[0].to_pylist() == ["line", "arc"]
    assert embed(archive, "plain") == {"unchanged": 240}


def test_an_archive_may_be_moved_and_changed_but_not_halved_unasked(embed, kind, archive, files, tmp_path, monkeypatch):
    embed(archive)
    with monkeypatch.context() as patch:
        patch.setattr(type(open_store(archive)), "loader", None)  # nothing is read
        assert embed(archive) == {"unchanged": 240}
    assert embed(shutil.copyfile(archive, tmp_path / "copy")) == embed(archive) == {"unchanged": 240}

    del files["arc/1_00.png"]
    files |= {"line/1_00.png": encoded(noise(0)), "line/1_01.png": b"no image", "line/new.png": encoded(noise(1))}
    collection = Collection(tmp_path / "out")
    assert not collection.outdated(pq.read_table(tmp_path / "out"))
    write_archive(kind, tmp_path, files)
    outdated = [collection.outdated(pq.read_table(part)) for part in collection.parts]
    assert set().union(*outdated) == {"arc/1_00.png", "line/1_00.png", "line/1_01.png"}
    (decoded,) = collection.images(["line/3_00.png", "arc/1_00.png", "arc/3_00.png"], collection.cpu_model.spec)
    assert decoded.things == ["line/3_00.png", "arc/3_00.png"] and "no longer in shapes" in decoded.failures[0][1]
    assert embed(archive) == {"unchanged": 237, "embedded": 2, "failed": 1, "removed": 1}

    write_archive(kind, tmp_path, dict(list(files.items())[:100]))
    with pytest.raises(UserError, match="--prune"):
        embed(archive)
    assert embed(archive, prune=True) == {"unchanged": 100, "removed": 139}
    (tmp_path / "other").mkdir()
    others = {path: encoded(noise(seed)) for seed, path in enumerate(files)}
    with pytest.raises(UserError, match="other images"):
        embed(write_archive(kind, tmp_path / "other", others))


def test_search_and_the_report_find_the_images_again(embed, archive, tmp_path):
    embed(archive)
    options = ["--embeddings", tmp_path / "out"]
    hits = run("infer.search", *options, "--query", "line/3_07.png", "--json", "--sheet", tmp_path / "sheet.png")
    assert "line/3_07.png" not in [hit["path"] for hit in json.loads(hits.stdout)] and (tmp_path / "sheet.png").exists()
    assert "Left out" not in run("infer.report", *options, "--out", tmp_path / "report.html").stderr


def test_packing_keeps_bytes_and_labels_and_leaves_no_scratch_file(kind, archive, files, tmp_path):
    out = tmp_path / "shards"
    run("shards.pack", "--images", archive, "--out", out)
    label = "folder" if kind == "zip" else "shape"
    packed = {sample.path: sample[1:] for sample in read_shards(open_shards(str(out)).shards)}
    assert packed == {path: (data, {label: path.partition("/")[0]}) for path, data in files.items()}
    assert "already packed" in run("shards.pack", "--images", archive, "--out", out).stderr
    assert not list(out.glob("_tmp*"))


def test_the_one_command_chooses_and_packs_as_for_the_folder(shapes, archive, tmp_path):
    assert run_named_after(archive).name == "shapes"
    found = []
    for name, src in (("plain", shapes), ("archive", archive), ("plain", archive)):
        run_folder, store = Run(tmp_path / name), open_store(src)
        config = pipeline.configure(run_folder, store, None, [])
        shards = open_shards(str(pipeline.pack(run_folder, store, config))).shards
        found.append((config, [sample[:2] for sample in read_shards(shards)]))
    assert found[0] == found[1] == found[2]
