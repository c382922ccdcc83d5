"""Find the images of a collection that are nearest to one image, in style or in content."""

import heapq
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from infer.arrays import Vectors
from infer.embedding.collection import Collection, read_part
from infer.embedding.parts import as_vectors
from infer.layouts import CONTENT, GROUND, tile
from infer.options import add_collection_options
from infer.pictures import add_overwrite_option, read_pictures, refuse_existing, write_picture
from shards.console import Parser, positive, run_command, say_next
from shards.errors import UserError
from shards.image import Pixels
from shards.parallel import usable_cores
from shards.spec import ImageSpec

By = Literal["style", "content"]

SAME_CONTENT = 0.2  # the share of a collection, nearest in content, that `other_content` leaves out
CONTENT_SAMPLE = 10_000
SHEET = ImageSpec(size=128, channels=3, fit="pad")
SHEET_COLUMNS = 6
MAX_SHEET = 500


class Hit(NamedTuple):
    distance: float
    path: str


def as_row(query: Path) -> str:
    return os.fsencode(query.as_posix()).decode(errors="backslashreplace")


def query_vectors(collection: Collection, query: Path, names: list[str], model: Path | None) -> dict[str, Vectors]:
    """A file is embedded afresh. A name that is no file may be the `path` of a row."""
    if not query.exists():
        if (row := collection.row(as_row(query), names)) is None:
            raise UserError(f"{query} is neither a file nor a path in {collection.folder}")
        return row
    opened = collection.model(model, "cpu")  # one image is done before CUDA has started
    image = read_pictures([query], opened.spec)
    return {
        n: (opened.styles(image) if n == "style" else opened.short_contents(opened.contents(image)))[0] for n in names
    }


def same_content_cut(collection: Collection, content: Vectors) -> float:
    """Parts are filled by a hash, so the first few are a fair sample."""
    similarities: list[Vectors] = []
    for part in collection.parts:
        if sum(map(len, similarities)) < CONTENT_SAMPLE:
            similarities.append(as_vectors(read_part(part, ["content"])["content"]) @ content)
    return float(np.quantile(np.concatenate(similarities), 1 - SAME_CONTENT))


def search(
    collection: Collection,
    query: Path,
    k: int = 10,
    by: By = "style",
    other_content: bool = False,
    model: Path | None = None,
) -> list[Hit]:
    """The exact `k` nearest, without the query itself."""
    if other_content and by == "content":
        raise UserError("--other-content goes with --by style")
    names: list[str] = [by, "content"] if other_content else [by]
    if "content" in names:
        collection.require_content()
    wanted = query_vectors(collection, query, names, model)
    itself = collection.name_of(query) if query.exists() else as_row(query)
    cut = same_content_cut(collection, wanted["content"]) if other_content else None

    def best_of(part: Path) -> list[Hit]:
        table = read_part(part, ["path", *names])
        offsets = as_vectors(table[by])
        offsets -= wanted[by]
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        if cut is not None:
            distances[as_vectors(table["content"]) @ wanted["content"] >= cut] = np.inf
        rows = np.argpartition(distances, min(k, len(distances) - 1))[: k + 1].tolist()
        return [Hit(float(distances[row]), table["path"][row].as_py()) for row in rows if distances[row] < np.inf]

    with ThreadPoolExecutor(usable_cores()) as pool:
        return heapq.nsmallest(
            k, (hit for hits in pool.map(best_of, collection.parts) for hit in hits if hit.path != itself)
        )


def contact_sheet(collection: Collection, query: Path, hits: list[Hit]) -> Pixels:
    """The query, framed, then the hits in reading order. A file that is gone leaves its cell blank."""
    paths = [as_row(query), *(hit.path for hit in hits)]
    cells = np.full((-(-len(paths) // SHEET_COLUMNS) * SHEET_COLUMNS, *SHEET.shape), GROUND[0], np.uint8)
    found = {path: image for part in collection.images(paths, SHEET) for path, image in zip(*part[:2], strict=True)}
    for place, path in enumerate(paths):
        cells[place] = found.get(path, GROUND[0])
    if query.exists():
        cells[0] = read_pictures([query], SHEET)[0]
    return tile(cells.reshape(-1, SHEET_COLUMNS, *SHEET.shape), [((0, 0), CONTENT)])


def main() -> None:
    parser = Parser("infer.search", __doc__)
    parser.add_argument(
        "--query", type=Path, required=True, metavar="IMAGE", help="a file, or a path in the embeddings"
    )
    parser.add_argument("--k", type=positive, default=10, help="how many hits (%(default)s)")
    parser.add_argument("--by", choices=("style", "content"), default="style")
    parser.add_argument("--other-content", action="store_true", help="leave out the fifth that is nearest in content")
    parser.add_argument("--json", action="store_true", help="print a list of path and distance")
    parser.add_argument("--sheet", type=Path, metavar="PNG", help="also draw a contact sheet")
    add_collection_options(parser)
    add_overwrite_option(parser)
    arguments = parser.parse_args()
    if arguments.sheet:
        refuse_existing(arguments.sheet, arguments.overwrite)
        if arguments.k > MAX_SHEET:
            raise UserError(f"a contact sheet holds at most {MAX_SHEET} hits")
    collection = Collection(arguments.embeddings)
    hits = search(collection, arguments.query, arguments.k, arguments.by, arguments.other_content, arguments.model)
    if arguments.json:
        print(json.dumps([{"path": hit.path, "distance": hit.distance} for hit in hits]))
    else:
        for distance, path in hits:
            print(f"{distance:.4f}\t{path if path.isprintable() else json.dumps(path)}")
    if arguments.sheet:
        write_picture(arguments.sheet, contact_sheet(collection, arguments.query, hits))
    say_next("python -m infer.report --embeddings", arguments.embeddings, "--out", "report.html")


if __name__ == "__main__":
    run_command(main)
