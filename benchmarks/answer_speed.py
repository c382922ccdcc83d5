"""The time and memory of each question, as a command and as a call, on 2,000 and on 1,000,000 rows.

The large collection is 500 hard links to each of the small one's photos, so that it is embedded in minutes.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import styleprint
from benchmarks.inputs.workspace import Workspace, print_table
from benchmarks.jobs.commands import timed

PHOTOS, NEW = 2000, 200
SIZES = {"2,000": 1, "1,000,000": 500}


def embedded(space: Workspace, files: list[Path], copies: int) -> Path:
    folder = space.folder / "linked" / str(copies)

    def build() -> None:
        for batch in (range(1), range(1, copies)):  # the second time, no bytes are new
            for file in files:
                (place := folder / "images" / file.parent.name).mkdir(parents=True, exist_ok=True)
                for link in (place / f"{copy}-{file.name}" for copy in batch):
                    link.unlink(missing_ok=True)
                    os.link(file, link)
            timed("infer.embed", "--images", folder / "images", "--model", "general", "--out", folder / "embeddings")

    space.kept(f"linked-{copies}", build)
    return folder / "embeddings"


def seconds(call: Callable[[], object]) -> str:
    began = time.monotonic()
    call()
    return f"{time.monotonic() - began:.1f} s"


def prepared(space: Workspace, copies: int) -> tuple[Path, Path, list[str]]:
    """The embeddings, a folder of new images, and five of those."""
    files = sorted(space.images("imagenette-val").glob("val/*/*"), key=lambda file: file.stem[::-1])
    folder, new = embedded(space, files[:PHOTOS], copies), space.folder / "linked" / "new"
    new.mkdir(exist_ok=True)
    return folder, new, [shutil.copy(file, new) for file in files[PHOTOS : PHOTOS + NEW]][:5]


def of_commands(folder: Path, new: Path, queries: list[str]) -> Iterator[tuple[str, str]]:
    commands = {
        "search": ["search", "--query", queries[0]],
        "search, five examples": ["search", "--query", *queries],
        "audit --json": ["audit", "--json"],
        f"drift, {NEW} new images": ["drift", "--images", new],
    }
    for name, words in commands.items():
        cost = timed("styleprint", *words, "--embeddings", folder)
        yield f"`styleprint` {name}", f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB"


def of_calls(folder: Path, new: Path, queries: list[str]) -> Iterator[tuple[str, str]]:
    loaded = styleprint.Collection.load(folder)
    loaded.search(queries[0])  # opens the model
    calls = {
        "search": lambda: loaded.search(queries),
        "groups": loaded.groups,
        "outliers": loaded.outliers,
        "directions": loaded.directions,
        "audit": loaded.audit,
        "drift": lambda: loaded.drift(new),
        "index, unchanged": lambda: styleprint.StyleModel.load("general").index(folder.with_name("images"), folder),
    }
    yield from ((f"Python: {name}", seconds(call)) for name, call in calls.items())


def main() -> None:
    space = Workspace(__doc__, *SIZES)
    inputs = [prepared(space, SIZES[size]) for size in space.names]
    commands = [dict(of_commands(*one)) for one in inputs]  # first, as a process inherits its parent's peak memory
    columns = [cells | dict(of_calls(*one)) for cells, one in zip(commands, inputs, strict=True)]
    print_table(["rows", *space.names], ([name, *(cells[name] for cells in columns)] for name in columns[0]))


if __name__ == "__main__":
    main()
