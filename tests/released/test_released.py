"""What release 0.1.0 stored opens whole. make.py wrote the archive."""

import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

from styleprint import StyleModel
from styleprint.collection.search import search
from styleprint.collection.stored import Collection
from styleprint.data.catalogue import open_shards
from styleprint.data.shard import read_shards
from styleprint.data.verification import verify
from styleprint.runtime.model import Model
from styleprint.training.export.folder import export_run
from styleprint.training.run import Run
from styleprint.training.stages.sequence import train_through
from tests.support import stored_styles


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


def assert_gives_the_stored_vectors(model, released, name):
    stored = stored_styles(released / name / "embeddings")
    expected = np.stack(list(stored.values()))
    found = StyleModel.load(model).embed([released / "images" / path for path in stored])
    assert len(stored) == 25 and np.abs(found - expected).max() < 0.01 * expected.std(axis=0).max()


def test_shards_hold_every_image_and_label(released):
    assert verify(str(released / "shards")) == []
    samples = list(read_shards(open_shards(str(released / "shards")).shards))
    assert len(samples) == 25
    for path, data, labels in samples:
        assert data == (released / "images" / path).read_bytes()
        assert path.startswith("{shape}/{weight}_".format(**labels))


def test_a_model_gives_the_same_vectors(released):
    assert_gives_the_stored_vectors(released / "glyphs/model", released, "glyphs")


@pytest.mark.parametrize("name", ["glyphs", "handwriting", "photos", "labels"])
def test_a_finished_run_exports_to_the_same_vectors_and_pictures(released, name, tmp_path):
    export_run(Run(released / name), tmp_path / "model")
    assert_gives_the_stored_vectors(tmp_path / "model", released, name)
    model = Model(tmp_path / "model")
    assert Collection(released / name / "embeddings").model(model.folder).identity == model.identity
    codes = (np.eye(2, model.record[f"{code}_dim"], dtype=np.float32) for code in ("style", "content"))
    assert np.abs(model.decode(*codes).astype(int) - np.load(released / name / "decoded.npy")).max() <= 1


def test_an_unfinished_run_resumes(released, tmp_path, capsys):
    run = Run(shutil.copytree(released / "unfinished", tmp_path / "run"))
    train_through("cvae", run, run.config(), None)
    said = capsys.readouterr().err
    assert "contrastive stage" in said and "already done" in said and "Resuming cvae from step 2" in said
    export_run(run, tmp_path / "model")


@pytest.mark.parametrize("name", ["embeddings", "shard-embeddings"])
def test_embeddings_can_be_searched(released, name):
    styles = stored_styles(released / "glyphs" / name)
    query = styles.pop("arc/1_00.png")
    hits = search(Collection(released / "glyphs" / name), Path("arc/1_00.png"), k=5)
    assert [hit.path for hit in hits] == sorted(styles, key=lambda path: np.linalg.norm(styles[path] - query))[:5]
