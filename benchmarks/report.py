"""The report's time and size, how soon its page works, and how well each model's swaps keep their content."""

import random
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.inputs.features import pictures
from benchmarks.inputs.workspace import RECIPES, Workspace, print_table
from benchmarks.jobs.commands import timed
from benchmarks.jobs.front_door import one_command
from benchmarks.verdicts import held_out
from styleprint.report.decoded import draw_decoded
from styleprint.runtime.model import Model

PHOTOS = 2500
DRAWN = ("glyphs", "mnist", "icons", "eth80", "emoji", "pacs")


def seconds_to_use(page: Path) -> float:
    """From asking for the page until a first click has opened an image."""
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(5):
            tab, began = browser.new_page(), time.monotonic()
            tab.goto(page.as_uri())
            tab.locator(".tile").first.click()
            tab.wait_for_selector("#large img")
            times.append(time.monotonic() - began)
            tab.close()
    return median(times)


def page_row(space: Workspace) -> list[str]:
    files = random.Random(0).sample(sorted(space.images("imagenette-val").glob("val/*/*")), PHOTOS)
    with tempfile.TemporaryDirectory() as scratch:
        listing, embeddings, page = (Path(scratch, name) for name in ("list.txt", "embeddings", "report.html"))
        listing.write_text("\n".join(map(str, files)))
        timed("infer.embed", "--list", listing, "--model", "general", "--out", embeddings)
        seconds = timed("infer.report", "--embeddings", embeddings, "--out", page).seconds
        size = f"{page.stat().st_size / 1e6:.1f} MB"
        return [f"{PHOTOS:,}", f"{seconds:.1f} s", size, f"{seconds_to_use(page):.1f} s"]


def kept_cells(space: Workspace, names: list[str]) -> Iterator[str]:
    for name in names:
        if name in RECIPES:
            run, (images, stored, _) = f"{name}-0", held_out(space, name)
        else:
            run, images, stored = f"{name}-photos-0", pictures(space, name), one_command(space, name)
        model = Model(space.folder / "runs" / run / "model")
        yield f"{draw_decoded(model, list(images), *stored, []).kept:.2f}"


def main() -> None:
    space = Workspace(__doc__, "page", *DRAWN)
    if "page" in space.names:
        print_table(["photos", "writing it", "size", "until a click works"], [page_row(space)])
        print()
    if names := [name for name in space.names if name in DRAWN]:
        print_table(["data", *names], [["content kept", *kept_cells(space, names)]])


if __name__ == "__main__":
    main()
