"""Writing a report, and reading what its page shows."""

import os

from playwright.sync_api import expect

from styleprint.collection.stored import Collection
from styleprint.data.labels.labeller import Labeller
from styleprint.report.page import table_file, write_report
from styleprint.report.survey import survey

MARKUP = "<img src=x onerror=alert(1)>\"'<"
VIEWS = ("overview", "groups", "labels", "browse?off=1", "directions", "map", "browse", "about")

expect.set_options(timeout=30_000)


def make_report(embeddings, out, **labels):
    collection = Collection(embeddings)
    write_report(survey(collection, collection.model(), Labeller(**labels)), out, table_file(out), table_file(out).name)
    return out


def view(page):
    return page.locator("main > section:visible")


def go(page, address):
    page.evaluate(
        """address => location.hash === address || new Promise(done => {
            addEventListener("hashchange", () => done(), {once: true});
            location.hash = address;
        })""",
        f"#{address}",
    )


def pictured(place):
    """The paths of the thumbnails in `place`, once each has been shown to hold a picture."""
    return place.locator(".tile:visible img").evaluate_all(
        "images => Promise.all(images.map(image => image.decode().then(() => image.alt)))"
    )


def saved(page, button="#save-list"):
    with page.expect_download() as download:
        page.click(button)
    return list(map(os.fsdecode, download.value.path().read_bytes().splitlines()))


def check_every_view(page):
    for tab in page.locator("nav a").all():
        expect(tab).to_be_in_viewport(ratio=0.99)
    for address in VIEWS:
        go(page, address)
        expect(view(page).locator("h1")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], address
        assert len(pictured(view(page))) == view(page).locator(".tile:visible").count()
