import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from IPython.core.interactiveshell import InteractiveShell
from PIL import Image

import styleprint
from styleprint.base.cache import cache_folder
from tests.support import ROOT, encoded, scene, stored_styles, write


@pytest.fixture(scope="module")
def general():
    return styleprint.StyleModel.load("general")


@pytest.fixture(scope="module")
def collection(planted):
    return styleprint.Collection.load(planted / "embeddings")


@pytest.fixture
def shown(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell takes its place
    shell = InteractiveShell.instance()
    yield lambda result: shell.display_formatter.format(result)[0].get("text/html")
    InteractiveShell.clear_instance()


def every_form(file):
    (written := io.BytesIO()).write(data := file.read_bytes())
    dicts = [{"bytes": data, "path": "elsewhere.png"}, {"bytes": None, "path": str(file)}]
    return [file, data, bytearray(data), io.BytesIO(data), written, *dicts, Image.open(file)]


def test_an_image_gives_the_same_vector_and_hits_in_every_form(general, collection, tmp_path):
    file = write(tmp_path / "query.png", encoded(scene(500)))
    vector, hits = general.embed(file), collection.search(file, k=5)
    assert isinstance(hits, pa.Table) and hits.column_names == ["path", "distance"] and len(hits) == 5
    for image in every_form(file):
        np.testing.assert_allclose(general.embed(image), vector, atol=1e-4)
        assert collection.search(image, k=5)["path"] == hits["path"]
    assert general.embed(every_form(file)).shape == (8, general.style_dim)
    assert len(general.embed(pa.array([{"bytes": file.read_bytes(), "path": None}] * 2))) == 2


def test_a_mistake_is_named(general, collection, planted):
    file = next(planted.glob("images/a/*"))
    with file.open() as text, pytest.raises(styleprint.UserError, match="binary mode"):
        general.embed(text)
    mistakes = {
        "index 1": lambda: general.embed([file, b"no image"]),
        "needs bytes or a path": lambda: general.embed({"file": file}),
        "not int": lambda: collection.search(3),
        "from 1 to": lambda: collection.search([]),
        "above 0": lambda: collection.search(file, k=0),
        "not both": lambda: collection.audit("labels.csv", "{x}/*"),
        "only files": lambda: general.index([scene(0)]),
        "is empty": lambda: collection.drift([]),
        "nope.csv": lambda: collection.audit("nope.csv"),
        "no finding 9": lambda: collection.audit().files(9),
        "column of images": lambda: general.embed(pd.DataFrame({"file": [file]})),
        "^the table needs": lambda: collection.audit({"name of file": ["a"], "y": [1]}),
        "Did you mean": lambda: styleprint.Collection.load(planted),
        "the path of a folder": lambda: styleprint.fit([file]),
    }
    for words, call in mistakes.items():
        with pytest.raises(styleprint.UserError, match=words):
            call()


def test_several_examples_find_their_look_and_unlike_takes_it_away(collection, planted):
    blurred, sharp = sorted(planted.glob("images/=c/*-blurred.png"))[:3], planted / "images/a/30.png"
    assert all("blurred" in path for path in collection.search(blurred, k=20)["path"].to_pylist())
    assert not any("blurred" in path for path in collection.search(sharp, k=20, unlike=blurred)["path"].to_pylist())


def test_labels_may_be_a_dict_or_a_table(collection, planted):
    labels = {path: path.partition("/")[0] for path in stored_styles(planted / "embeddings")}
    frame = pd.DataFrame({"path": list(labels), "label": list(labels.values())}).sample(frac=1, random_state=0)
    columns = frame.to_dict("list")
    given_as = (labels, frame, columns, pa.table(columns), pd.Series(labels), frame.assign(path=frame.path.map(Path)))
    first, *others = (collection.audit(given).findings for given in given_as)
    assert first["value"].to_pylist() == ["=c"] and all(other == first for other in others)
    assert first["paths"][0].as_py() == collection.audit().files(0)["path"].to_pylist()
    numbered = {path: {"a": 0.0, "b": float("nan"), "=c": 1.0}[label] for path, label in labels.items()}
    assert collection.audit(numbered).findings["value"].to_pylist() == ["1"]


def test_a_result_can_be_asked_about_again(collection, planted):
    hits = collection.search(next(planted.glob("images/a/*")), k=3)
    assert collection.search(hits) == collection.search(hits["path"].to_pylist(), unlike=None)
    assert collection.search(hits["path"][0]) == collection.search({"image": hits["path"][0].as_py(), "label": 1})


def test_a_collection_of_one_picture_has_no_directions(general, tmp_path):
    for number in range(24):
        write(tmp_path / f"images/{number}.png", encoded(scene(0)))
    table = general.index(tmp_path / "images", tmp_path / "out").directions()
    assert len(table) == 0 and "description" in table.column_names


def test_images_in_a_list_drift_under_their_own_names(collection, new_scenes):
    files = sorted(new_scenes.glob("changed/*"), key=lambda file: "noisy" not in file.name)
    found = collection.drift([*files[:6], *map(Image.open, files[6:]), b"no image"])
    assert found.drifted and set(found.paths[:12]) == {*map(str, files[:6]), *map(str, range(6, 12))}
    assert [one["path"] for one in found.unreadable] == ["36"]


def test_index_keeps_its_work_and_a_collection_sees_later_changes(general, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    files = [write(tmp_path / f"images/{number}.png", encoded(scene(number))) for number in range(4)]
    first = general.index(tmp_path / "images")
    write(tmp_path / "images/4.png", encoded(scene(4)))
    assert general.index(tmp_path / "images").folder == first.folder and len(first) == 5
    assert "1 embedded, 4 unchanged" in capsys.readouterr().err
    files[1].unlink()
    assert len(first.search(files[0])) == 3 and len(general.index(files[2:])) == 2


def test_results_show_as_pictures_with_their_text_kept_as_text(general, collection, new_scenes, tmp_path, shown):
    for number in range(3):
        write(tmp_path / f'images/<script>"{number}.png', encoded(scene(number)))
    hits = general.index(tmp_path / "images", tmp_path / "out").search(scene(9))
    assert shown(hits).count("<img ") == 3 and "<script" not in shown(hits) and shown(hits[:1]).count("<img ") == 1
    assert shown(hits.replace_schema_metadata(None)) is None
    directions, groups = collection.directions(2, 6), collection.groups(2)
    assert shown(directions).count("<img ") == 12 and "from softer" in shown(directions)
    assert len(groups) == 150 and "softer" in groups["description"][-1].as_py() and "Group 2" in shown(groups)
    for result in (collection.outliers(), collection.audit(), collection.drift(new_scenes / "changed")):
        assert shown(result).count('<img src="data:image/jpeg') >= 12


def test_fit_gives_the_model_of_the_one_command_and_its_errors(trained, shapes, tmp_path):
    out = shutil.copytree(trained[0], tmp_path / "run")
    model = styleprint.fit(shapes, out)
    assert model.style_dim == 16 and model.index(shapes).folder == out / "embeddings"
    with pytest.raises(styleprint.UserError, match="nowhere"):
        styleprint.fit(tmp_path / "nowhere", tmp_path / "other")


def test_the_example_script_answers_every_question_without_torch(planted, new_scenes, tmp_path):
    script = "import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0]); assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", script, ROOT / "examples/questions.py", planted / "images", new_scenes / "changed"]
    shutil.copytree(cache_folder(), tmp_path / "styleprint", ignore=shutil.ignore_patterns("embeddings", "datasets"))
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    printed = subprocess.run(command, capture_output=True, text=True, check=True, env=environment).stdout
    assert "folder = =c: 70% of its images" in printed and "Drift (p = " in printed and "-noisy.png" in printed
