import base64
import csv
import errno
import itertools
import json
import os
import re
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest

from styleprint.analysis.clusters import find_clusters
from styleprint.analysis.ties import find_ties
from styleprint.api import pipeline
from styleprint.base.atomic import replacing_together
from styleprint.base.errors import UserError
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource
from styleprint.collection.stored import Collection
from styleprint.report.shown import thumbnail
from styleprint.runtime.model import Model
from styleprint.training.runs.run import Run
from tests.report.pages import MARKUP
from tests.support import command, run, write


@pytest.fixture(scope="module")
def report(model, shapes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    images = shutil.copytree(shapes, folder / "images")
    (images / "arc").rename(images / MARKUP)
    (images / "line").rename(images / "=1+1")
    embed_collection(model, FolderSource(images), folder / "embeddings")
    run("infer.report", "--pattern", "{shape}/{weight}_*.png", cwd=folder)
    return folder / "report.html"


def test_the_cluster_table_has_every_image_and_no_formula(report):
    with report.with_suffix(".clusters.csv").open(encoding="utf-8-sig") as file:
        paths = [row["path"] for row in csv.DictReader(file)]
    assert len(set(paths)) == 240 and "./=1+1/1_00.png" in paths


def test_images_that_are_gone_or_replaced_are_left_out_and_the_page_says_so(model, shapes, tmp_path):
    images = shutil.copytree(shapes, tmp_path / "images")
    embed_collection(model, FolderSource(images), tmp_path / "embeddings")
    (images / "arc/1_00.png").replace(images / "line/5_00.png")
    assert "Left out 2 images" in run("infer.report", cwd=tmp_path).stderr
    page, table = ((tmp_path / f"report.{ending}").read_text() for ending in ("html", "clusters.csv"))
    assert "2 more are left out" in page and len(table.splitlines()) == 1 + 238
    assert not any(path in text for path in ("arc/1_00.png", "line/5_00.png") for text in (page, table))


def test_two_reports_at_once_leave_a_page_and_a_table_that_agree(trained, tmp_path):
    report = command("infer.report", "--embeddings", trained[0] / "embeddings", "--overwrite", "--clusters")
    jobs = [subprocess.Popen([*report, count], cwd=tmp_path) for count in "39"]
    assert [job.wait() for job in jobs] == [0, 0] and len(list(tmp_path.iterdir())) == 2
    with (tmp_path / "report.clusters.csv").open(encoding="utf-8-sig") as file:
        clusters = {row["cluster"] for row in csv.DictReader(file)}
    shown = re.search(r'"clusters":(\[.*?\])', (tmp_path / "report.html").read_text())[1]
    assert set(map(str, json.loads(shown))) == clusters


@pytest.mark.parametrize(("call", "number"), [(call, number) for call in ("fsync", "replace") for number in (0, 1)])
def test_a_failure_at_any_moment_leaves_no_old_file_beside_a_new_one(tmp_path, monkeypatch, call, number):
    files, calls, real = [write(tmp_path / name, b"old") for name in "ab"], itertools.count(), getattr(os, call)

    def failing(*arguments):
        if next(calls) == number:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*arguments)

    monkeypatch.setattr(os, call, failing)
    with pytest.raises(UserError, match="No space"), replacing_together(*files) as temporaries:
        for temporary in temporaries:
            temporary.write_bytes(b"new")
    left = [file.read_bytes() for file in tmp_path.iterdir()]
    assert len(set(left)) == 1 and (call == "replace" or left == [b"old", b"old"])


def blobs():
    draws = np.random.default_rng(0)
    members = np.arange(600) % 4
    return (20 * np.eye(4)[members] + draws.normal(size=(600, 4))).astype(np.float32), members


def test_real_clusters_are_stable_and_cuts_through_noise_are_not():
    found = find_clusters(blobs()[0])
    assert len(found.centres) == 4 and found.stability.min() > 0.9
    assert find_clusters(np.random.default_rng(0).normal(size=(600, 16)).astype(np.float32), 4).stability.mean() < 0.6


def ties_of(styles, members, **labels):
    clusters = range(members.max() + 1)
    make_ups = [{name: Counter(values[members == at].tolist()) for name, values in labels.items()} for at in clusters]
    return find_ties(make_ups, styles, {name: values.tolist() for name, values in labels.items()})


def test_a_label_that_style_gives_away_is_told_from_one_that_it_does_not():
    styles, members = blobs()
    coins, names = np.random.default_rng(1).integers(0, 2, 600).astype(str), np.arange(600).astype(str)
    site, fair = ties_of(styles, members, fair=coins, site=np.where(members == 2, "a", "b"), name=names)
    assert (site.label, site.values[0].value, site.values[0].pairs[0].cluster) == ("site", "a", 2)
    assert site.strength > 0.95 and fair.strength < 0.1 and not any(value.pairs for value in fair.values)


def test_every_tie_is_listed_however_many_there_are():
    styles, members = blobs()
    (tie,) = ties_of(styles, members, camera=(np.arange(600) % 20).astype(str))
    assert {(value.value, pair.cluster) for value in tie.values for pair in value.pairs} == {
        (str(camera), camera % 4) for camera in range(20)
    }


def test_swaps_that_lose_the_content_are_neither_shown_nor_saved(trained, tmp_path, monkeypatch, capsys):
    out = shutil.copytree(trained[0], tmp_path / "run")
    assert (out / "swap.png").exists() and 'id="swaps"' in (out / "report.html").read_text()
    decode = Model.decode
    monkeypatch.setattr(
        Model, "decode", lambda self, styles, contents: decode(self, styles, 0 * contents + contents.mean())
    )
    decoded = pipeline.report(Run(out), Collection(out / "embeddings"), Model(out / "model")).decoded
    page = (out / "report.html").read_text()
    assert decoded.swaps is None and not decoded.walks and 'class="drawn' not in page and "they lose what" in page
    assert not (out / "swap.png").exists() and "swap.png" not in capsys.readouterr().out


@pytest.mark.parametrize("shape", [(900, 900, 3), (40, 40), (2, 30_000, 3)])
def test_a_thumbnail_fits_its_allowance_whatever_it_shows(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    assert len(base64.b64decode(thumbnail(pixels, 384, 1000).url.partition(",")[2])) <= 1000
