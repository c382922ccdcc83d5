import json
import shutil
import subprocess

from styleprint import Collection
from styleprint.answers import drift as drifts
from tests.support import command, run, write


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
