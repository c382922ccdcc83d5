import csv
import json
import shutil

import pytest

from styleprint.answers import audit as audits
from styleprint.answers.outliers import find_outliers
from styleprint.answers.sample import Current
from styleprint.collection.labels import Labels
from styleprint.collection.stored import Collection
from styleprint.data.labels.labeller import Labeller
from tests.support import refusal, run, stored_styles


def blurred(planted):
    return {f"=c/{file.name}" for file in planted.glob("images/=c/*-blurred.png")}


def audited(folder, table=None):
    current = Current(Collection(folder))
    return audits.audit(current, Labels(current.collection, Labeller(table)))


def test_the_command_finds_a_planted_look_with_its_words_and_files(planted, tmp_path):
    out = tmp_path / "files.csv"
    found = json.loads(run("infer.audit", "--embeddings", planted / "embeddings", "--json", "--out", out).stdout)
    (finding,) = found["findings"]
    assert (finding["label"], finding["value"], finding["kind"]) == ("folder", "=c", "shared")
    assert finding["p_value"] < 0.01 and finding["strength"] > 0.3 and finding["description"].startswith("softer")
    assert sorted(finding["paths"]) == sorted(blurred(planted))
    assert (finding["share"], finding["elsewhere"]) == pytest.approx((0.7, 0.08))
    scores = [outlier["score"] for outlier in found["outliers"]]
    assert len(scores) == 15 and scores == sorted(scores, reverse=True)
    rows = list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))
    assert [row["path"] for row in rows if row["finding"] == "1"] == [f"./{path}" for path in finding["paths"]]
    assert rows[0]["value"] == "'=c" and sum(row["finding"] == "off-style" for row in rows) == 15
    assert "--overwrite" in refusal("infer.audit", "--embeddings", planted / "embeddings", "--out", out)


def test_labels_that_go_with_no_look_give_no_finding(planted, tmp_path):
    rows = (f"{path},{place % 2}" for place, path in enumerate(sorted(stored_styles(planted / "embeddings"))))
    (table := tmp_path / "labels.csv").write_text("\n".join(["path,coin", *rows]))
    printed = run("infer.audit", "--embeddings", planted / "embeddings", "--labels", table).stdout
    assert printed.startswith("No look goes with any label.\nThe most off-style images")


def test_rows_beyond_the_sample_are_listed_too(planted, monkeypatch):
    monkeypatch.setattr(audits, "SAMPLE", 110)
    files = audited(planted / "embeddings").findings[0].files
    assert sorted(files["path"].to_pylist()) == sorted(blurred(planted))
    assert files["score"].to_pylist() == sorted(files["score"].to_pylist(), reverse=True)


def test_the_sample_is_of_the_rows_that_have_labels(planted, tmp_path, monkeypatch):
    monkeypatch.setattr(audits, "SAMPLE", 100)
    rows = (f"{path},{path[0]}" for path in stored_styles(planted / "embeddings") if not path.startswith("a/"))
    (table := tmp_path / "labels.csv").write_text("\n".join(["path,class", *rows]))
    finding = next(one for one in audited(planted / "embeddings", table).findings if one.value == "=")
    assert (finding.share, finding.elsewhere) == pytest.approx((0.7, 0.08)) and len(finding.files) == 35


def test_files_that_are_gone_are_not_listed_and_embeddings_alone_are_enough(planted, tmp_path):
    copy = shutil.copytree(planted, tmp_path / "copy")
    manifest = json.loads((file := copy / "embeddings/_manifest.json").read_text())
    file.write_text(json.dumps(manifest | {"root": str(copy / "images")}))
    strangest = find_outliers(Current(Collection(copy / "embeddings")), 1)["path"][0].as_py()
    for path in (gone := {strangest, min(blurred(planted))}):
        (copy / "images" / path).unlink()
    assert set(audited(copy / "embeddings").findings[0].files["path"].to_pylist()) == blurred(planted) - gone
    assert len(set(find_outliers(Current(Collection(copy / "embeddings")), 999)["path"].to_pylist()) - gone) == 148
    shutil.rmtree(copy / "images")
    finding = audited(copy / "embeddings").findings[0]
    assert len(finding.files) == 35 and "cannot be read" in finding.description
