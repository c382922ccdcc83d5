"""What release 0.1.0 stored opens whole. make.py wrote the archive."""

import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch

from styleprint import StyleModel
from styleprint.answers.search import search
from styleprint.base.errors import UserError
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource
from styleprint.collection.stored import Collection
from styleprint.data.catalogue import open_shards
from styleprint.data.shard import read_shards
from styleprint.data.verification import verify
from styleprint.method.augment.views import to_images
from styleprint.runtime.model import Model
from styleprint.training.export.folder import export_run, exported_networks, settled_config
from styleprint.training.runs.run import Run
from styleprint.training.stages.sequence import train_through
from styleprint.training.stages.style import load_networks
from tests.support import run, stored_styles, write


def unpack(folder):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("released"))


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
    codes = [np.eye(2, model.record[f"{code}_dim"], dtype=np.float32) for code in ("style", "content")]
    stored = np.load(released / name / "decoded.npy").astype(int)
    with torch.no_grad():
        own, exported = (
            to_images(load(Run(released / name)).decode(*map(torch.from_numpy, codes))).numpy().astype(int)
            for load in (load_networks, exported_networks)
        )
    assert np.abs(own - stored).max() <= 1
    # These banks are repeating numbers and no images' vectors, so test_export measures how well one is imitated.
    assert np.abs(model.decode(*codes) - exported).max() <= 1


def test_exporting_again_cleans_a_model_and_keeps_its_identity_and_the_users_files(released, tmp_path):
    run = Run(shutil.copytree(released / "glyphs", tmp_path / "run"))
    model = run.folder / "model"
    notes, decoder = write(model / "notes.txt", b""), (model / "decoder.onnx").read_bytes()
    export_run(run, model)
    assert notes.exists() and not (model / "examples.png").exists() and (model / "decoder.onnx").read_bytes() != decoder
    assert Collection(run.folder / "embeddings").model().identity == Model(released / "glyphs/model").identity


def test_an_edited_config_is_told_from_the_model_and_then_from_the_record(tmp_path):
    run = Run(unpack(tmp_path) / "glyphs")
    before = run.config_file.read_text()
    for _ in ("with its model", "without"):
        run.config_file.write_text(before.replace("fit: pad", "fit: crop"))
        with pytest.raises(UserError, match="fit was pad"):
            export_run(run, tmp_path / "model")
        run.config_file.write_text(before)
        settled_config(run)
        shutil.rmtree(run.folder / "model", ignore_errors=True)


def test_embeddings_follow_their_moved_images_and_are_made_again_once(released, tmp_path):
    out, model = shutil.copytree(released / "glyphs/embeddings", tmp_path / "out"), Model(released / "glyphs/model")
    for count in ("embedded", "unchanged"):
        assert embed_collection(model, FolderSource(released / "images"), out, with_content=True) == {count: 25}


def test_an_unfinished_run_resumes(released, tmp_path, capsys):
    begun = Run(shutil.copytree(released / "unfinished", tmp_path / "run"))
    train_through("cvae", begun, begun.config(), None)
    said = capsys.readouterr().err
    assert "contrastive stage" in said and "already done" in said and "Resuming cvae from step 2" in said
    export_run(begun, tmp_path / "model")


@pytest.mark.parametrize("name", ["embeddings", "shard-embeddings"])
def test_embeddings_can_be_searched(released, name):
    styles = stored_styles(released / "glyphs" / name)
    query = styles.pop("arc/1_00.png")
    hits = search(Collection(released / "glyphs" / name), Path("arc/1_00.png"), k=5)
    assert [hit.path for hit in hits] == sorted(styles, key=lambda path: np.linalg.norm(styles[path] - query))[:5]


def test_the_command_that_began_a_run_still_finishes_it(released, tmp_path):
    folder = shutil.copytree(released / "unfinished", tmp_path / "run")
    brief = ["--contrastive.steps=4", "--contrastive.batch_size=8", "--cvae.steps=4", "--cvae.batch_size=8"]
    for outcome in ("Resuming cvae", "cvae stage of"):
        said = run("train.cvae", "--config", "glyphs", "--run", folder, *brief).stderr
        assert "Release 0.1.0 began" in said and outcome in said
