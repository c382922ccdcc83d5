import csv
import errno
import itertools
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from styleprint.analysis.clusters import find_clusters
from styleprint.analysis.ties import find_ties
from styleprint.base.atomic import replacing_together
from styleprint.base.errors import UserError
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource
from styleprint.report.atlas import grid_order
from styleprint.report.samples import find_outliers
from tests.support import command, run, write

MARKUP = "<img src=x onerror=alert(1)>\"'<"


@pytest.fixture(scope="module")
def report(model, shapes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    images = shutil.copytree(shapes, folder / "images")
    (images / "arc").rename(images / MARKUP)
    (images / "line").rename(images / "=1+1")
    write(images / f"{MARKUP}/script>.png", b"")
    embed_collection(model, FolderSource(images), folder / "embeddings")
    run("infer.report", "--pattern", "{shape}/{weight}_*.png", cwd=folder)
    return folder / "report.html"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_works_offline_and_file_names_stay_text(report, width):
    from playwright.sync_api import sync_playwright

    problems = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": width, "height": 800}
        )
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on(
            "request", lambda request: request.url.startswith(("data:", report.as_uri())) or problems.append(request)
        )
        page.goto(report.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert MARKUP in page.inner_text("#failures") and "weight" in page.inner_text("#ties")

        page.click("#map", position={"x": 5, "y": 5})
        assert page.inner_text("#chosen-path") == page.evaluate("paths[0]")
        assert [page.locator(f"#by-{name} .thumb").count() for name in ("style", "content")] == [12, 12]
        neighbour = page.locator("#by-style .thumb").first
        path = neighbour.get_attribute("title")
        neighbour.click()
        assert page.inner_text("#chosen-path") == path
        page.click("#close")
        page.locator("#clusters .thumb[title^='<img']").first.click()
        assert page.inner_text("#chosen-path").startswith(MARKUP)
    assert problems == []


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
    shown = re.search(r'"clusters": (\[.*?\])', (tmp_path / "report.html").read_text())[1]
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


@given(st.integers(1, 200))
def test_the_map_gives_each_image_one_cell(count):
    order, columns = grid_order(np.random.default_rng(count).normal(size=(count, 2)))
    assert sorted(order) == list(range(count)) and columns**2 >= count


def blobs():
    draws = np.random.default_rng(0)
    members = np.arange(600) % 4
    return (20 * np.eye(4)[members] + draws.normal(size=(600, 4))).astype(np.float32), members


def test_real_clusters_are_stable_and_cuts_through_noise_are_not():
    found = find_clusters(blobs()[0])
    assert len(found.centres) == 4 and found.stability.min() > 0.9
    assert find_clusters(np.random.default_rng(0).normal(size=(600, 16)).astype(np.float32), 4).stability.mean() < 0.6


def test_the_strangest_image_is_the_first_outlier():
    styles = blobs()[0]
    styles[17] = 50
    assert find_outliers(styles)[0] == 17


def test_a_label_that_style_gives_away_is_told_from_one_that_it_does_not():
    styles, members = blobs()
    coins = np.random.default_rng(1).integers(0, 2, 600)
    labels = [
        {"fair": str(coin), "site": "a" if member == 2 else "b"} for coin, member in zip(coins, members, strict=True)
    ]
    site, fair = find_ties(styles, members, labels)
    assert (site.label, site.pairs[0].value, site.pairs[0].cluster) == ("site", "a", 2) and site.strength > 0.95
    assert fair.strength < 0.1 and not fair.pairs
