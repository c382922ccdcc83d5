import csv
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from styleprint.analysis.clusters import find_clusters
from styleprint.analysis.ties import find_ties
from styleprint.analysis.verdict import judge
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource
from styleprint.images.pictures import read_pictures
from styleprint.report.atlas import grid_order
from styleprint.report.samples import find_outliers
from tests.support import run, write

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


def test_the_verdict_trusts_style_and_neither_content_nor_a_constant(model, shapes):
    images = read_pictures(sorted(shapes.rglob("*.png")), model.spec)
    contents = model.short_contents(model.contents(images))
    assert all(check.passed for check in judge(model, images, model.styles(images), contents).checks)
    assert "follow content" in judge(model, images, contents, contents).headline
    assert "collapsed" in judge(model, images, np.ones((240, 8), np.float32), contents).headline
