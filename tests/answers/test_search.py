import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from styleprint.analysis.likeness import likeness
from styleprint.answers.search import search
from styleprint.base.errors import UserError
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource, ShardSource
from styleprint.collection.stored import Collection
from styleprint.data.labels.labeller import Labeller
from styleprint.data.packing import folder_items
from styleprint.data.writer import Packing, write_shards
from styleprint.runtime.model import Model
from tests.collection.test_changes import as_version_1
from tests.support import encoded, noise, run, stored_styles, write

QUERY = "line/5_03.png"


@pytest.fixture
def collection(trained):
    return Collection(trained[0] / "embeddings")


def test_the_hits_are_the_exact_nearest_without_the_query(collection, shapes, tmp_path):
    styles = stored_styles(collection.folder)
    distances = {path: np.linalg.norm(style - styles[QUERY]) for path, style in styles.items() if path != QUERY}
    arguments = ["--embeddings", collection.folder, "--query", shapes / QUERY, "--k", 7, "--sheet", tmp_path / "s.png"]
    hits = json.loads(run("infer.search", *arguments, "--json").stdout)
    assert [hit["path"] for hit in hits] == sorted(distances, key=distances.get)[:7]
    assert all(hit["distance"] == pytest.approx(distances[hit["path"]], abs=1e-3) for hit in hits)
    assert Image.open(tmp_path / "s.png").size == (6 * 132, 2 * 132)
    assert [hit.path for hit in search(collection, Path(QUERY), 7)] == [hit["path"] for hit in hits]


def test_an_outside_image_finds_its_twin(collection, shapes, tmp_path):
    (hit,) = search(collection, shutil.copy(shapes / QUERY, tmp_path / "copy.png"), k=1)
    assert hit.path == QUERY and hit.distance < 1e-3


def test_several_queries_rank_by_what_they_share_and_are_all_left_out(collection, shapes):
    styles, queries, unlike = stored_styles(collection.folder), [QUERY, "line/5_04.png", "arc/5_00.png"], "arc/3_00.png"
    sample = np.stack(list(styles.values()))
    expected = likeness(np.stack([styles.pop(path) for path in queries]), styles.pop(unlike)[None], sample)
    arguments = ["--query", shapes / queries[0], "--query", *queries[1:], "--unlike", unlike, "--k", 240, "--json"]
    hits = json.loads(run("infer.search", "--embeddings", collection.folder, *arguments).stdout)
    distances = dict(zip(styles, expected.distances(np.stack(list(styles.values()))), strict=True))
    assert {hit["path"]: hit["distance"] for hit in hits} == pytest.approx(distances, abs=1e-4)
    assert [hit["distance"] for hit in hits] == sorted(hit["distance"] for hit in hits)
    assert all("/5_" in hit["path"] for hit in hits[:20])


def test_one_image_given_twice_is_one_query_and_none_can_be_unlike_itself(collection, shapes):
    assert search(collection, [shapes / QUERY, Path(QUERY)]) == search(collection, Path(QUERY))
    with pytest.raises(UserError, match="cannot be both"):
        search(collection, Path(QUERY), unlike=[shapes / QUERY])


@pytest.mark.parametrize("version", [1, 2])
def test_files_that_are_gone_or_replaced_are_no_hits(model, shapes, tmp_path, version):
    images, out = shutil.copytree(shapes, tmp_path / "images"), tmp_path / "out"
    embed_collection(model, FolderSource(images), out)
    if version == 1:
        as_version_1(out)
    before = [hit.path for hit in search(Collection(out), images / QUERY, 40)]
    for path in before[:20]:
        (images / path).unlink()
    write(images / before[20], encoded(noise(0)))
    os.utime(images / before[21])
    assert [hit.path for hit in search(Collection(out), images / QUERY, 5)] == before[21:26]
    assert search(Collection(out), Path(before[20])) == search(Collection(out), images / before[20])
    with pytest.raises(UserError, match="is gone"):
        search(Collection(out), Path(before[0]))


def test_the_query_is_known_after_a_move_or_a_renaming_without_the_model(model, shapes, tmp_path):
    images, out = shutil.copytree(shapes, tmp_path / "images"), tmp_path / "out"
    shutil.copy(images / QUERY, images / "twin.png")
    embed_collection(Model(shutil.copytree(model.folder, tmp_path / "model")), FolderSource(images), out)
    shutil.rmtree(tmp_path / "model")
    before = search(Collection(out), images / QUERY)
    assert before[0] == (0, "twin.png")
    moved = images.rename(tmp_path / "moved")
    assert search(Collection(out), moved / QUERY) == before
    assert search(Collection(out), (moved / QUERY).rename(moved / "renamed.png"))[:9] == before[1:]


def test_the_query_is_known_in_shards_and_changed_shards_are_noticed(model, shapes, tmp_path):
    for file in shapes.glob("*/?_0[0-3].png"):
        write(tmp_path / f"images/{file.parent.name}{file.stem}.bmp", encoded(Image.open(file), "BMP"))
    query, shards = tmp_path / "images/line5_03.bmp", tmp_path / "shards"
    write_shards(folder_items(query.parent, Labeller()), shards, Packing())
    embed_collection(model, ShardSource(str(shards)), tmp_path / "out")
    hits = search(Collection(tmp_path / "out"), query, 100)
    assert len(hits) == 47 and query.name not in [hit.path for hit in hits]
    shutil.rmtree(shards)
    write(query.with_name(hits[0].path), encoded(noise(0)))
    write_shards(folder_items(query.parent, Labeller()), shards, Packing())
    assert search(Collection(tmp_path / "out"), query, 100) == hits[1:]


def test_embeddings_that_moved_with_their_images_find_them(model, shapes, tmp_path):
    embed_collection(model, FolderSource(shutil.copytree(shapes, tmp_path / "a/images")), tmp_path / "a/out")
    moved = (tmp_path / "a").rename(tmp_path / "b")
    (moved / "images/arc/1_00.png").unlink()
    assert len(search(Collection(moved / "out"), Path(QUERY), 1000)) == 238


def test_content_search_finds_the_shape_and_other_content_leaves_it_out(collection, shapes):
    by_content = [hit.path for hit in search(collection, shapes / QUERY, 40, "content")]
    assert all(path.startswith("line/") for path in by_content[:10])
    others = [hit.path for hit in search(collection, shapes / QUERY, 1000, other_content=True)]
    assert len(others) == 192 and not set(others) & set(by_content)


def test_a_missing_query_or_collection_is_named(collection, tmp_path):
    with pytest.raises(UserError, match=r"nothing\.png"):
        search(collection, Path("nothing.png"))
    with pytest.raises(UserError, match="no embeddings"):
        Collection(tmp_path)
