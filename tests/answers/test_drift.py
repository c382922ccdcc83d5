import json
import shutil
import subprocess
from collections import Counter

import numpy as np
from PIL import Image

from styleprint import Collection
from styleprint.analysis.words.descriptions import differences, phrase
from styleprint.analysis.words.traits import measure_traits
from styleprint.answers import drift as drifts
from tests.support import command, run, scene, write


def noisy(new_scenes):
    return {file.name for file in new_scenes.glob("changed/*-noisy.png")}


def test_the_command_lists_the_changed_files_and_says_how_they_changed(planted, new_scenes, tmp_path):
    new = shutil.copytree(new_scenes / "changed", tmp_path / "new")
    write(new / "cut.png", (new / "20.png").read_bytes()[:200])
    archive, out = shutil.make_archive(tmp_path / "batch", "zip", new), tmp_path / "files.csv"
    result = run("infer.drift", "--embeddings", planted / "embeddings", "--images", archive, "--json", "--out", out)
    found = json.loads(result.stdout)
    assert found["drifted"] is True and found["p_value"] < 0.01 and found["description"].startswith("grainier")
    assert set(found["paths"][:12]) == noisy(new_scenes) and len(found["paths"]) <= 14
    assert [one["path"] for one in found["unreadable"]] == ["cut.png"] and "cut.png" in result.stderr
    assert [line.split('"')[1] for line in out.read_text().splitlines()[1:]] == found["paths"]


def test_drift_fails_a_pipeline_only_when_asked_to_and_a_fair_batch_never(planted, new_scenes):
    arguments = ["infer.drift", "--embeddings", planted / "embeddings", "--fail-on-drift", "--images"]
    assert subprocess.run(command(*arguments, new_scenes / "changed"), capture_output=True).returncode == 3
    found = json.loads(run(*arguments, new_scenes / "fair", "--json").stdout)
    assert found["drifted"] is False and found["paths"] == []


def test_new_images_beyond_the_sample_are_listed_too(planted, new_scenes, monkeypatch):
    monkeypatch.setattr(drifts, "NEW", 26)
    paths = Collection.load(planted / "embeddings").drift(new_scenes / "changed").paths
    assert len(noisy(new_scenes).intersection(paths)) >= 11 and len(set(paths)) == len(paths) <= 14


def test_retouched_and_repeated_images_are_no_drift_and_change_no_list(planted, new_scenes):
    collection = Collection.load(planted / "embeddings")
    for name, changed in (("fair", set()), ("changed", noisy(new_scenes))):
        files = sorted((new_scenes / name).iterdir())[::2]
        images = [image for one in map(Image.open, files) for image in (one, one.point(lambda level: level + 1)) * 2]
        listed = Counter(files[int(index) // 4].name for index in collection.drift(images).paths)
        assert {name for name, count in listed.items() if count == 4} == changed & {file.name for file in files}


def test_a_batch_of_broken_files_has_drifted_and_a_black_frame_is_described(planted, new_scenes):
    collection, files = Collection.load(planted / "embeddings"), sorted((new_scenes / "fair").iterdir())
    found = collection.drift([*(file.read_bytes()[:300] for file in files[:20]), *files[20:]])
    assert found.drifted and set(found.paths) == set(map(str, range(20))) and found.description == "unreadable"
    assert "20 new files cannot be read, and the 16 others look like the collection" in repr(found)
    assert not collection.drift([b"junk", *files])
    black, usual = np.zeros((1, 64, 64, 3), np.uint8), np.stack(list(map(scene, range(60))))
    assert "darker" in phrase(differences(measure_traits(black), measure_traits(usual)))
