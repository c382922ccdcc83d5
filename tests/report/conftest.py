import os
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.report.pages import MARKUP, make_report
from tests.support import encoded, write
from tests.tinted import draw_tinted, embed_plainly, tinted


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="session")
def tinted_report(tmp_path_factory):
    """By the general model, of three looks, a stranger, a large image, awkward names and a file that fails."""
    folder = tmp_path_factory.mktemp("tinted")
    images = draw_tinted(folder / "my #1 set", {"warm": 60, "cool": 40, "grainy": 20})
    (images / "cool").rename(images / MARKUP)
    (images / "warm/disc/002.png").rename(images / "warm/disc" / os.fsdecode(b"caf\xe9 50%?.png"))
    write(images / "warm/disc/000.png", encoded(tinted("warm", "disc", 0).resize((600, 600), Image.Resampling.NEAREST)))
    write(images / "warm/disc/stripes.png", encoded(Image.fromarray(np.uint8(np.indices((96, 96))[0] // 3 % 2 * 255))))
    write(images / f"{MARKUP}/script>.png", b"")
    return make_report(embed_plainly(images, folder), folder / "report.html")


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if the page logs anything, raises, or asks the network for something."""
    problems, contexts = [], []

    def open_page(report, address="", phone=False, **options):
        size = {"width": 375, "height": 760} if phone else {"width": 1280, "height": 800}
        permissions = ["clipboard-read", "clipboard-write"]
        contexts.append(browser.new_context(viewport=size, has_touch=phone, permissions=permissions, **options))
        page = contexts[-1].new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(str(problem)))
        page.on(
            "request", lambda asked: asked.url.startswith(("data:", "file:///", "blob:")) or problems.append(asked.url)
        )
        page.goto(report.as_uri() + address)
        page.problems = problems
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
