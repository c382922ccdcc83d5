import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from styleprint.base.errors import UserError
from styleprint.collection.search import search
from styleprint.collection.stored import Collection
from tests.support import run, stored_styles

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
