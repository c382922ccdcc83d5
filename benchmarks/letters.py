"""Glyphs as people have them, searched for with the demo model; and MNIST by writer, through the one command."""

import gzip
import io
import random
import string
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from PIL import Image, ImageOps

from benchmarks.inputs.workspace import Workspace, print_table
from benchmarks.jobs.commands import timed
from styleprint import StyleModel
from styleprint.analysis.labelled.scores import Truth, neighbour_scores
from styleprint.base.arrays import Vectors
from styleprint.base.neighbours import nearest
from styleprint.collection.parts import as_vectors
from styleprint.collection.stored import Collection
from styleprint.collection.strangers import Gaps
from styleprint.data.datasets import demo
from styleprint.data.datasets.mnist import read_idx
from styleprint.data.datasets.source import Origin
from styleprint.images.reader import encode

QUERIES = 400
EVERY = 13  # writers

type Draw = Callable[[str], Image.Image]  # a character of one face, white on black


def enlarged(glyph: Image.Image, times: float = 4) -> Image.Image:
    return glyph.resize((round(glyph.width * times), round(glyph.height * times)), Image.Resampling.BICUBIC)


def on_page(glyph: Image.Image, size: tuple[int, int], corner: tuple[int, int]) -> Image.Image:
    page = Image.new("L", size)
    page.paste(glyph, corner)
    return ImageOps.invert(page)


def as_jpeg(image: Image.Image, quality: int) -> Image.Image:
    return Image.open(io.BytesIO(encode(np.asarray(image), "JPEG", quality=quality)))


def scanned(glyph: Image.Image) -> Image.Image:
    """Off centre on cream paper, lit from one side, with grain and JPEG's faults."""
    page = np.asarray(ImageOps.colorize(on_page(enlarged(glyph, 3), (260, 200), (150, 20)), "#283050", "#f0e8d0"))
    grain = np.random.default_rng(0).normal(0, 8, page.shape)
    lit = page * np.linspace(0.65, 1, page.shape[1])[:, None] + grain
    return as_jpeg(Image.fromarray(lit.clip(0, 255).astype(np.uint8)), 80)


def transparent(glyph: Image.Image) -> Image.Image:
    return Image.merge("LA", [Image.new("L", glyph.size, 255), glyph])


def cropped(glyph: Image.Image) -> Image.Image:
    return glyph.crop(glyph.point(lambda level: 255 * (level > 64)).getbbox())


def written(draw: Draw, text: str, gap: int = 2) -> Image.Image:
    glyphs = [draw(character) for character in text]
    boxes = [glyph.getbbox() or (0, 0, 1, 1) for glyph in glyphs]
    columns = [np.asarray(glyph)[:, box[0] : box[2]] for glyph, box in zip(glyphs, boxes, strict=True)]
    return ImageOps.invert(Image.fromarray(np.hstack([np.pad(part, ((0, 0), (gap, 0))) for part in columns])))


VARIANTS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "the glyph itself": lambda glyph: glyph,
    "black on white": ImageOps.invert,
    "red on an equally bright green": lambda glyph: ImageOps.colorize(glyph, (0, 130, 0), (255, 0, 0)),
    "white on a transparent ground": transparent,
    "JPEG of quality 60": lambda glyph: as_jpeg(ImageOps.invert(glyph), 60),
    "three quarters of the size": lambda glyph: enlarged(glyph, 0.75),
    "wide margins": lambda glyph: on_page(glyph, (100, 80), (20, 30)),
    "no margin": lambda glyph: ImageOps.invert(cropped(enlarged(glyph))),
    "200 px screenshot with margins": lambda glyph: on_page(enlarged(glyph), (200, 200), (36, 36)),
    "uneven, noisy scan": scanned,
}
WORDS: dict[str, Callable[[Draw, str], Image.Image]] = {
    "a word of five letters": written,
    "that word, enlarged, with no margin": lambda draw, text: ImageOps.invert(
        cropped(enlarged(ImageOps.invert(written(draw, text)), 3))
    ),
}


def stored(embeddings: Path) -> tuple[list[str], Vectors]:
    table = pq.read_table(embeddings, columns=["path", "style"])
    return table["path"].to_pylist(), as_vectors(table["style"])


def font_of(path: str) -> str:
    return Path(path).stem.rpartition("-")[0]


def variant_scores(run: Path) -> dict[str, tuple[float, float]]:
    """The share of ten hits in the query's font, without the glyphs it was made of; and of queries called far."""
    items = {item.path: item for item in demo.items(Origin(None))}
    model, gaps = StyleModel.load(run / "model"), Gaps(Collection(run / "embeddings"), "style")
    paths, vectors = stored(run / "embeddings")
    draws = random.Random(0)
    asked = draws.sample(sorted(items), QUERIES)
    texts = ["".join(draws.sample(string.ascii_uppercase, 5)) for _ in asked]

    def sibling(path: str, character: str) -> str:
        return f"{path.partition('/')[0]}/{character}/{Path(path).name}"

    def draw(path: str, character: str = "") -> Image.Image:
        return Image.open(io.BytesIO(items[sibling(path, character) if character else path].load()))

    def score(images: list[Image.Image], sources: list[set[str]]) -> tuple[float, float]:
        queries, right = model.embed(images), []
        for path, own, rows in zip(asked, sources, nearest(queries, vectors, 15), strict=True):
            hits = [paths[row] for row in rows if paths[row] not in own][:10]
            right += [font_of(hit) == font_of(path) for hit in hits]
        return float(np.mean(right)), float(np.mean(list(map(gaps.is_far, queries, sources, strict=True))))

    glyphs, pairs = list(map(draw, asked)), list(zip(asked, texts, strict=True))
    spelt = [{sibling(path, character) for character in text} for path, text in pairs]
    scores = {name: score(list(map(vary, glyphs)), [{path} for path in asked]) for name, vary in VARIANTS.items()}
    return scores | {
        name: score([write(partial(draw, path), text) for path, text in pairs], spelt) for name, write in WORDS.items()
    }


def demo_scores(space: Workspace) -> Any:
    timed("styleprint", "--demo", "--out", run := space.folder / "runs" / "letters-demo")
    return variant_scores(run)


def writer_scores(space: Workspace) -> dict[str, float]:
    mnist, folder, run = space.data / "mnist", space.folder / "images" / "writers", space.folder / "runs" / "writers"
    images, digits = read_idx(mnist, "train-images-idx3-ubyte"), read_idx(mnist, "train-labels-idx1-ubyte")
    lines = gzip.decompress((mnist / "train-writers.txt.gz").read_bytes()).decode().splitlines()
    writers = np.array([int(line or -1) for line in lines])
    folder.mkdir(parents=True, exist_ok=True)
    for row in np.flatnonzero(np.isin(writers, np.unique(writers[writers >= 0])[::EVERY])):
        (folder / f"{row}.png").write_bytes(encode(images[row]))
    timed("styleprint", "--images", folder, "--out", run)
    paths, vectors = stored(run / "embeddings")
    rows = [int(Path(path).stem) for path in paths]
    return neighbour_scores(vectors, Truth(digits[rows].astype(np.int64), {"writer": writers[rows]}))


def main() -> None:
    space = Workspace(__doc__, "demo", "writers")
    if "demo" in space.names:
        scores = space.kept("letters-demo", partial(demo_scores, space))
        clean = scores["the glyph itself"][0]
        rows = [[name, f"{right:.0%}", f"{right / clean:.0%}", f"{far:.0%}"] for name, (right, far) in scores.items()]
        print_table(["query", "hits in its font", "of the glyph's own", "called far"], rows)
    if "writers" in space.names:
        content, style = space.kept("letters-writers", partial(writer_scores, space)).values()
        print(f"\nMNIST by writer, content_match / style_match: {content:.3f} / {style:.3f}")


if __name__ == "__main__":
    main()
