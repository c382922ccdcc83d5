"""What the page says, in a real browser."""

import re
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from styleprint.answers.audit import audit
from styleprint.answers.directions import find_directions
from styleprint.answers.outliers import find_outliers
from styleprint.answers.sample import Current
from styleprint.collection import stored
from styleprint.collection.labels import Labels
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import ShardSource, open_images
from styleprint.collection.stored import Collection
from styleprint.data.labels.labeller import Labeller
from styleprint.data.shard import read_shards
from styleprint.report.page import write_report
from styleprint.report.shown import THUMBNAIL_BYTES
from styleprint.report.survey import survey
from styleprint.runtime.general.folder import GENERAL
from styleprint.runtime.model import Model
from tests.report.pages import MARKUP, check_every_view, go, make_report, pictured, saved, view
from tests.support import encoded, noise, tar_bytes, write
from tests.tinted import tinted


@pytest.fixture
def current(tinted_report):
    return Current(Collection(tinted_report.with_name("embeddings")))


def test_the_first_screen_says_what_this_is_and_what_was_found(visit, tinted_report):
    page = visit(tinted_report)
    assert view(page).locator("h1").inner_text() == "121 images in 3 looks" and "my #1 set" in page.title()
    looks = page.locator(".look").all_inner_texts()
    assert "warmer" in looks[0].lower() and "cooler" in looks[1].lower() and f"100% {MARKUP}" in looks[1]
    for part in page.locator(".look, .beside .card").all():
        expect(part).to_be_in_viewport(ratio=0.9)
    findings, off_style, trust = page.locator(".beside .card").all()
    assert "grainy" in findings.inner_text() and pictured(off_style)[0] == "warm/disc/stripes.png"
    assert "with care" in trust.inner_text() and "no content vectors" in trust.inner_text()


def test_the_first_sentence_is_the_shortcut_however_many_looks_are_only_the_subject(visit, current, tmp_path):
    found = survey(current.collection, current.collection.model(), Labeller())

    def opening(*kinds):
        one = found.audit.findings[0]
        findings = [one._replace(value=kind, kind=kind, strength=strength) for kind, strength in kinds]
        changed = found._replace(audit=found.audit._replace(findings=findings))
        write_report(changed, tmp_path / "report.html", tmp_path / "table.csv", "table.csv")
        return view(visit(tmp_path / "report.html")).locator(".lede")

    lede = opening(("gradual", 0.5), ("shared", 0.4), ("gradual", 0.2), ("own", 0.01))
    assert lede.inner_text().startswith("Folder shared has a likely shortcut") and " tie" not in lede.inner_text()
    assert lede.locator("a").first.get_attribute("href") == "#browse?finding=2"
    assert opening(("gradual", 0.5), ("shared", 0.01)).inner_text().startswith("No label has a clear shortcut")


def test_the_images_in_shards_are_read_in_one_pass(tmp_path, monkeypatch):
    looks = [("warm", "cool")[number % 2] for number in range(60)]
    members = {f"{look}/{n}.png": encoded(tinted(look, "disc", n)) for n, look in enumerate(looks)}
    shards = write(tmp_path / "shards/a.tar", tar_bytes(members)).parent
    embed_collection(Model(GENERAL, "cpu"), ShardSource(str(shards)), tmp_path / "embeddings")
    collection, passes = Collection(tmp_path / "embeddings"), []
    monkeypatch.setattr(stored, "read_shards", lambda shards: passes.append(shards) or read_shards(shards))
    monkeypatch.setattr("styleprint.report.shown.SHOWN", (40, 40))
    found = survey(collection, collection.model(), Labeller())
    assert len(passes) == 1 and len(found.shown.paths) == 40
    assert found.audit.findings[0].differences and found.directions[0].changes
    assert found.grouping.groups[0].beside_nearest


@pytest.mark.parametrize(("phone", "scheme"), [(False, "dark"), (True, "light")])
def test_every_view_fits_the_screen_and_follows_its_scheme(visit, tinted_report, phone, scheme):
    page = visit(tinted_report, phone=phone, color_scheme=scheme)
    check_every_view(page)
    ground = int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert (ground < 128) == (scheme == "dark")
    assert f"{MARKUP}/script>.png" in page.inner_text("#failures") and "empty" in page.inner_text("#failures")


def test_each_folder_level_is_a_label_and_every_tie_opens_its_files(visit, tinted_report):
    page = visit(tinted_report, "#labels")
    folder, subfolder = page.locator(".tie").all()
    assert "almost always" in folder.inner_text() and subfolder.locator("h3").inner_text().startswith("subfolder")
    assert folder.locator(".pairs a").count() == 3 and subfolder.locator(".pairs a").count() == 0
    folder.locator("li", has_text=MARKUP).locator(".pairs a").click()
    expect(view(page).locator("h1")).to_have_text(f"Group 2 · folder: {MARKUP}")
    assert len(saved(page)) == 40
    go(page, "groups")
    assert re.search(r"By folder\s+grainy\s+\d+%.*By subfolder", page.locator(".group").last.inner_text(), re.S)


def test_findings_off_style_images_and_directions_are_those_of_the_commands(visit, tinted_report, current):
    page, findings = visit(tinted_report, "#labels"), audit(current, Labels(current.collection, Labeller())).findings
    assert page.locator(".finding").count() == len(findings) > 0
    assert all(text in page.locator(".finding").first.inner_text() for text in (findings[0].description, "Strength"))
    page.locator(".finding .button").first.click()
    assert saved(page) == list(map(current.collection.location, findings[0].files["path"].to_pylist()))

    go(page, "browse?off=1")
    outliers = find_outliers(current).to_pydict()
    assert pictured(view(page)) == outliers["path"] and "standard deviations" in page.inner_text("#browse-about")
    assert page.locator(".caption").all_inner_texts() == [f"score {score:.1f}" for score in outliers["score"]]

    go(page, "directions")
    first, card = find_directions(current, steps=12)[0], page.locator(".direction").first
    assert pictured(card) == first.paths and first.description in card.inner_text().lower()
    assert page.locator(".drawn").count() == 0
    card.locator(".button").click()
    expect(view(page).locator("h1")).to_have_text("Direction 1")
    assert [path for path in pictured(view(page)) if path in first.paths] == first.paths


def test_a_trained_models_page_explains_its_swaps_and_walks_and_has_neighbours_in_subject(visit, trained):
    page = visit(trained[0] / "report.html", "#directions")
    assert "for keeping their content" in page.inner_text("#swaps") and page.locator(".walk + figcaption").count() > 0
    view(page).locator(".tile").first.click()
    expect(page.locator("#viewer")).to_be_visible()
    assert [len(pictured(page.locator(f"#by-{name}"))) for name in ("style", "content")] == [12, 12]


def test_printing_the_overview_gives_the_whole_report_with_its_pictures(visit, tinted_report):
    page = visit(tinted_report, color_scheme="dark")
    page.emulate_media(media="print")
    assert view(page).count() == 5 and page.evaluate("getComputedStyle(document.body).color") == "rgb(27, 28, 32)"
    assert len(re.findall(rb"/Subtype /Image", page.pdf())) >= len(set(pictured(page.locator("main")))) > 50
    go(page, "browse?group=2")
    assert view(page).count() == 1 and len(re.findall(rb"/Subtype /Image", page.pdf())) >= 40


@pytest.mark.parametrize("count", [1, 20])
def test_a_few_unlabelled_images_in_a_zip_have_a_page_too(visit, tmp_path, count):
    with zipfile.ZipFile(tmp_path / "few.zip", "w") as archive:
        for number in range(count):
            archive.writestr(f"{number:02d}.png", encoded(tinted(("warm", "cool")[number % 2], "disc", number)))
    embed_collection(Model(GENERAL, "cpu"), open_images(tmp_path / "few.zip"), tmp_path / "embeddings")
    page = visit(make_report(tmp_path / "embeddings", tmp_path / "report.html"))
    assert all(text in view(page).inner_text() for text in ("too few images", "no labels"))
    check_every_view(page)
    go(page, "browse?order=path")
    assert saved(page) == [f"{number:02d}.png" for number in range(count)]
    page.locator("#grid .tile").first.click()
    expect(page.locator("#large-about")).to_contain_text("own small copy")


def test_the_page_of_2500_images_is_under_15_mb_even_if_every_thumbnail_is_as_large_as_it_may_be(
    visit, tmp_path, monkeypatch
):
    draws = np.random.default_rng(0)
    for number in range(2500):
        write(tmp_path / f"images/class {number % 10}/a long name for an image {number}.png", encoded(noise(number)))
    monkeypatch.setattr(Model, "styles", lambda _, batch: draws.normal(size=(len(batch), 128)).astype(np.float32))
    embed_collection(Model(GENERAL, "cpu"), open_images(tmp_path / "images"), tmp_path / "embeddings")
    report = make_report(tmp_path / "embeddings", tmp_path / "report.html")
    assert len(re.sub(r'"pictures":\[.*?\]', "", report.read_text())) + THUMBNAIL_BYTES * 4 / 3 < 15e6
    expect(visit(report, "#browse").locator("#grid .tile")).to_have_count(2500)
