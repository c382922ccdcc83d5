"""Every way of using a glyph model reads a word as its letters."""

import json

import numpy as np
import pytest
from PIL import Image, ImageOps

from styleprint import StyleModel
from styleprint.answers.search import search
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource
from styleprint.collection.stored import Collection
from styleprint.report.transfer import transfer_grid
from tests.support import ROOT, encoded, noise, run, stored_styles, write

LETTERS = ["ellipse/3_00.png", "rectangle/3_01.png", "ellipse/3_02.png"]


def page_of(files):
    page = Image.new("L", (40 * len(files) + 8, 48))
    for place, file in enumerate(files):
        page.paste(Image.open(file), (8 + 40 * place, 8))
    return ImageOps.invert(page)


@pytest.fixture
def word(shapes, tmp_path):
    return write(tmp_path / "words" / "word.png", encoded(page_of([shapes / name for name in LETTERS])))


def test_a_word_has_one_vector_everywhere_and_it_is_its_letters_mean(trained, model, shapes, word, tmp_path):
    api = StyleModel.load(model.folder)
    mean = api.embed(page_of([shapes / name]) for name in LETTERS).mean(axis=0)
    alone, vector, as_image = api.embed([shapes / LETTERS[0], word, Image.open(word)])
    assert vector / np.linalg.norm(vector) == pytest.approx(mean / np.linalg.norm(mean), abs=1e-3)
    assert as_image == pytest.approx(vector, abs=1e-4)

    embed_collection(model, FolderSource(word.parent), tmp_path / "out")
    assert stored_styles(tmp_path / "out")["word.png"] == pytest.approx(vector, abs=1e-4)
    styles = stored_styles(trained[0] / "embeddings")
    assert styles[LETTERS[0]] == pytest.approx(alone, abs=1e-4)
    (hit,) = search(Collection(trained[0] / "embeddings"), word, k=1)
    assert hit.distance == pytest.approx(np.linalg.norm(styles[hit.path] - vector), abs=1e-3)


def test_transfer_takes_a_words_pooled_style(model, shapes, word, monkeypatch):
    api, asked, decode = StyleModel.load(model.folder), [], type(model).decode
    monkeypatch.setattr(type(model), "decode", lambda *given: asked.append(given[1]) or decode(*given))
    api.transfer(shapes / LETTERS[0], word)
    transfer_grid(model, [str(shapes / LETTERS[0])], [str(word)])
    assert len(asked) == 2 and all(styles == pytest.approx(api.embed(word), abs=1e-4) for styles in asked)


def test_search_says_when_a_query_is_like_nothing_in_the_collection(model, shapes, tmp_path, capsys):
    for file in shapes.glob("*/1_*.png"):
        write(tmp_path / "thin" / file.relative_to(shapes), file.read_bytes())
    fair = (tmp_path / "thin" / "ellipse/1_05.png").rename(tmp_path / "fair.png")
    embed_collection(model, FolderSource(tmp_path / "thin"), tmp_path / "out")
    result = run("infer.search", "--embeddings", tmp_path / "out", "--query", shapes / "ellipse/5_00.png", "--json")
    assert "5_00.png is far" in result.stderr and len(json.loads(result.stdout)) == 10
    search(Collection(tmp_path / "out"), [fair, tmp_path / "thin" / "arc/1_03.png"])
    assert " far " not in capsys.readouterr().err
    search(Collection(tmp_path / "out"), write(tmp_path / "photo.png", encoded(noise(0, 8, 8).resize((200, 200)))))
    assert "photo.png is far" in capsys.readouterr().err


@pytest.mark.parametrize(("side", "within"), [(32, 1e-3), (150, 0.4)])
def test_the_bare_onnx_example_in_the_docs_gives_the_models_vector(model, shapes, tmp_path, monkeypatch, side, within):
    example = (ROOT / "docs/embedding.md").read_text().split("```python")[-1].split("```")[0]
    ImageOps.invert(Image.open(shapes / LETTERS[0])).resize((side, side)).save(tmp_path / "a.png")
    monkeypatch.chdir(tmp_path)
    exec(example.replace("runs/demo/model", str(model.folder)), names := {})
    wanted = StyleModel.load(model.folder).embed("a.png")
    assert np.linalg.norm(names["style"] - wanted) < within * np.linalg.norm(wanted)
