"""From a group to a list of files, in a real browser."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from styleprint.answers.outliers import find_outliers
from styleprint.answers.sample import Current
from styleprint.answers.search import search
from styleprint.collection.stored import Collection
from styleprint.report import payload, shown
from styleprint.report.wording import FAR_OFF
from tests.report.pages import MARKUP, go, make_report, pictured, saved, view
from tests.support import refusal


@pytest.fixture
def collection(tinted_report):
    return Collection(tinted_report.with_name("embeddings"))


def test_a_group_opens_with_all_its_images_and_leaves_as_a_list_of_files(visit, tinted_report, collection):
    with tinted_report.with_suffix(".clusters.csv").open(encoding="utf-8-sig") as file:
        members = [row["path"] for row in csv.DictReader(file) if row["cluster"] == "1"]
    page = visit(tinted_report)
    page.locator(".look h3 a").first.click()
    expect(page.locator("#browse-count")).to_have_text(f"{len(members)} images")
    assert sorted(pictured(view(page))) == sorted(members) and page.is_hidden("#sampling")
    assert sorted(saved(page)) == sorted(map(collection.location, members))  # one name is not UTF-8

    page.select_option("#browse-filters [name='label.subfolder']", "square")
    page.locator("[type=search]").press_sequentially("E/01")
    expect(page.locator("#browse-count")).to_have_text("5 images")
    expect(page.locator("[type=search]")).to_be_focused()
    page.reload()
    page.click("#copy-list")
    expect(page.locator("#toast")).to_have_text("Copied 5 paths")
    copied = page.evaluate("navigator.clipboard.readText()").splitlines()
    assert sorted(copied) == [collection.location(f"warm/square/01{digit}.png") for digit in "13579"]


def test_back_returns_through_images_and_views_to_where_the_reader_was(visit, tinted_report):
    page, heading = visit(tinted_report, "#groups"), "#viewer-path"
    opener = page.locator(".group .button").last
    opener.focus()
    top = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(view(page).locator("h1")).to_have_text("Group 3")
    first = pictured(view(page))[0]
    page.locator("#grid .tile").first.click()
    expect(page.locator(heading)).to_have_text(first)
    second = pictured(page.locator("#by-style"))[1]
    page.locator("#by-style .tile").nth(1).click()
    expect(page.locator(heading)).to_have_text(second)
    assert visit(tinted_report, "#" + page.url.partition("#")[2]).inner_text(heading) == second  # a bookmark
    page.go_back()
    expect(page.locator(heading)).to_have_text(first)
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    page.go_back()
    expect(opener).to_be_focused()
    assert page.evaluate("scrollY") == top > 0


@pytest.mark.parametrize("address", ["#nowhere", "#browse?finding=99", "#browse?like=x&image=y", "#map?at=x&box=y"])
def test_an_address_from_another_report_still_gives_a_view(visit, tinted_report, address):
    expect(view(visit(tinted_report, address)).locator("h1")).not_to_be_empty()


@pytest.mark.parametrize("filters", ["label.site=a", "group=9", "group=x"])
def test_a_filter_of_another_report_gives_no_list(visit, tinted_report, filters):
    page = visit(tinted_report, f"#browse?{filters}")
    expect(view(page).locator("h1")).to_have_text("Not in this report")
    expect(page.locator("#save-list")).to_be_disabled()


def test_the_images_that_stand_out_are_a_list_of_their_own(visit, tinted_report, collection):
    outliers = find_outliers(Current(collection)).to_pylist()
    far, page = [row["path"] for row in outliers if row["score"] >= FAR_OFF], visit(tinted_report)
    view(page).locator(".lede a", has_text=f"{len(far)} image").click()
    expect(view(page).locator("h1")).to_have_text("Off-style images")
    assert saved(page) == list(map(collection.location, far))
    page.select_option("#how-far", "1")
    expect(view(page).locator("h1")).to_have_text("The least usual images")
    assert len(saved(page)) == len(outliers) > len(far)


def test_the_large_view_shows_the_original_or_else_its_own_copy(visit, tinted_report, tmp_path):
    page = visit(tinted_report, "#browse?order=path&text=warm/disc")
    page.locator("#grid .tile").first.dblclick()
    expect(page.locator("#large-about")).to_contain_text("Original file, 600")
    assert (
        page.inner_text("#viewer-path") == "warm/disc/000.png" and page.locator("#large").bounding_box()["height"] > 500
    )
    go(page, "browse?image=warm/disc/caf%5Cxe9+50%25%3F.png")
    expect(page.locator("#large-about")).to_contain_text("Original file, 96")

    elsewhere = tmp_path / "report.html"
    elsewhere.write_text(tinted_report.read_text().replace("my #1 set", "a folder that is gone"))
    with page.expect_event("requestfailed", lambda request: tinted_report.parent.name in request.url):
        page.goto(elsewhere.as_uri() + "#browse?image=warm/disc/000.png")
    assert "own small copy" in page.inner_text("#large-about")
    assert page.locator("#large img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 384
    page.close()
    assert all("ERR_FILE_NOT_FOUND" in problem for problem in page.problems)  # the browser's own note of each try
    page.problems.clear()


def test_a_double_click_on_a_neighbour_opens_that_one(visit, tinted_report):
    page = visit(tinted_report, "#browse?image=warm/disc/004.png")
    neighbour = pictured(page.locator("#by-style"))[5]
    page.locator("#by-style .tile").nth(5).dblclick(delay=60)
    expect(page.locator("#viewer-path")).to_have_text(neighbour)
    page.go_back()
    expect(page.locator("#viewer-path")).to_have_text("warm/disc/004.png")


def test_more_like_these_ranks_as_search_does(visit, tinted_report, collection):
    page = visit(tinted_report, "#browse?group=2")

    def pick(places, button):
        paths = pictured(page.locator("#grid"))
        for place in places:
            page.locator("#grid .pick").nth(place).click()
        assert saved(page, "#tray-save") == [collection.location(paths[place]) for place in places]
        page.click(button)
        expect(page.locator("#tray")).to_be_hidden()
        return [Path(paths[place]) for place in places]

    def check(like, unlike=()):
        hits = {hit.path: hit.distance for hit in search(collection, like, 200, unlike=unlike)}
        distances = [hits[path] for path in pictured(page.locator("#grid"))]
        assert distances == pytest.approx(list(hits.values())[:50], abs=1e-3)
        assert list(map(float, page.locator(".caption").all_inner_texts())) == pytest.approx(distances, abs=6e-3)

    check(like := pick([3], "#more-like"))
    check(like := like + pick([0, 7, 30], "#more-like"))
    check(like, pick([2, 45], "#fewer-like"))


def test_the_keyboard_reaches_everything_and_the_focus_is_kept(visit, tinted_report):
    page = visit(tinted_report, "#browse?group=3")
    paths, tiles, press = pictured(view(page)), page.locator("#grid .tile"), page.keyboard.press
    page.focus("#save-list")
    for key in ("Tab", "ArrowRight", "Space", "Enter"):
        press(key)
    expect(page.locator("#viewer-path")).to_have_text(paths[1])
    press("ArrowRight")
    expect(page.locator("#viewer-path")).to_have_text(paths[2])
    page.locator("#by-style .tile").first.press("Enter")
    expect(page.locator("#viewer-path")).not_to_have_text(paths[2])
    expect(page.locator("#viewer-path")).to_be_focused()
    last = page.inner_text("#viewer-path")
    press("Escape")
    expect(tiles.nth(paths.index(last))).to_be_focused()
    press("Tab")
    expect(page.locator("#more-like")).to_be_focused()
    press("Enter")
    expect(view(page).locator("h1")).to_be_focused()
    assert pictured(page.locator("#wanted")) == [paths[1]]


def listed_by_command(page):
    command = page.text_content("#sampling code").replace("styleprint", f"{sys.executable} -m styleprint", 1)
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    assert done.returncode == (0 if done.stdout else 1), done.stderr  # as grep has it
    return sorted(done.stdout.splitlines())


@pytest.mark.parametrize("listed_bytes", [0, payload.LISTED_BYTES])
def test_a_page_of_a_sample_says_so_and_its_command_gives_the_whole_list(
    visit, collection, tmp_path, monkeypatch, listed_bytes
):
    monkeypatch.setattr(shown, "SHOWN", (40, 40))
    monkeypatch.setattr(payload, "LISTED_BYTES", listed_bytes)
    page = visit(make_report(collection.folder, tmp_path / "report.html", pattern="{look}/{shape}/*"))
    assert "A sample of 40 is pictured" in view(page).inner_text()
    go(page, "browse?group=2&label.shape=disc&text=/01")
    page.select_option("#browse-filters [name='label.look']", MARKUP)
    expect(page.locator("#sampling code")).to_contain_text("onerror")
    assert "sample" in page.inner_text("#sampling-note")
    assert listed_by_command(page) == [collection.location(f"{MARKUP}/disc/01{digit}.png") for digit in "02468"]
    go(page, "browse?group=2&text=set")  # as in the name of the collection's folder
    if not listed_bytes:
        assert listed_by_command(page) == []
    go(page, "browse?group=2")
    assert len(pictured(view(page))) < 40 and len(saved(page)) == (40 if listed_bytes else len(pictured(view(page))))


def test_a_list_of_a_group_or_label_that_there_is_not_is_refused(collection):
    def refused(*options):
        return refusal("infer.report", "--embeddings", collection.folder, *options)

    assert "the last is 3" in refused("--list", "--group", 4) and "go with --list" in refused("--group", 1)
    assert "folder, subfolder" in refused("--list", "--where", "site=a")


def test_the_large_view_keeps_a_name_as_text(visit, tinted_report):
    page = visit(tinted_report, "#browse?group=2")
    view(page).locator(".tile").first.click()
    expect(page.locator("#viewer-path")).to_contain_text(f"{MARKUP}/")
    assert page.inner_text("#viewer-path").startswith(MARKUP)
