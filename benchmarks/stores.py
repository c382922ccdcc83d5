"""Time and peak memory with the same small PNGs as a folder, a zip and a Parquet file."""

import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.inputs.workspace import Workspace, print_table
from benchmarks.jobs.commands import Outcome, timed
from benchmarks.scale import collection
from styleprint.base.atomic import replacing
from styleprint.collection.labels import Labels
from styleprint.collection.parts import read_part
from styleprint.collection.stored import Collection
from styleprint.data.labels.labeller import Labeller

CHOSEN = 300
STEPS = {"rows": f"check and read {CHOSEN} rows", "own": "all labels, as they came", "table": "all labels, by a table"}


def write_others(folder: Path) -> None:
    """The Parquet file has the large, uncompressed row groups of the datasets library."""
    paths = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*.png"))
    labels = [path.partition("/")[0] for path in paths]
    folder.with_suffix(".csv").write_text("path,label\n" + "".join(map("{},{}\n".format, paths, labels, strict=True)))
    with (
        replacing(folder.with_suffix(".zip")) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for path in paths:
            archive.write(folder / path, f"{folder.name}/{path}")
    table = pa.table(
        {"image": [{"bytes": (folder / path).read_bytes(), "path": path} for path in paths], "label": labels}
    )
    with replacing(folder.with_suffix(".parquet")) as file:
        pq.write_table(table, file, len(table) * 10**8 // table.nbytes, compression="none", use_dictionary=False)


def step(name: str, embeddings: str, table: str) -> None:
    began, stored = time.monotonic(), Collection(Path(embeddings))
    if name == "rows":
        rows = read_part(stored.parts[0], stored.checked_columns)
        rows = rows.take(list(range(0, len(rows), max(len(rows) // CHOSEN, 1)))[:CHOSEN])
        paths = rows["path"].to_pylist()
        assert not stored.outdated(rows) and all(map(stored.reader(paths), paths))
    else:
        labels = Labels(stored, Labeller(Path(table) if name == "table" else None))
        assert not any(labels.of(read_part(part, ["path"])["path"].to_pylist())[0].null_count for part in stored.parts)
    print(time.monotonic() - began)


def measurements(images: Path, model: Path, out: Path) -> Iterator[tuple[str, Outcome]]:
    embed = ["infer.embed", "--images", str(images), "--model", str(model), "--out", str(out / "embeddings")]
    yield "embed", timed(*embed)
    yield "embed again, unchanged", timed(*embed)
    for name, title in STEPS.items():
        outcome = timed("benchmarks.stores", "step", name, out / "embeddings", images.with_suffix(".csv"))
        yield title, outcome._replace(seconds=float(outcome.stdout))
    yield "pack", timed("shards.pack", "--images", images, "--out", out / "shards")


def main() -> None:
    space = Workspace(__doc__, "10000", "100000")
    if not (model := space.folder / "runs/glyphs-0/model").exists():
        sys.exit("this needs a model: run python -m benchmarks.quality --only glyphs")
    for count in map(int, space.names):
        folder, columns = collection(space, count), []
        if not folder.with_suffix(".parquet").exists():
            with ProcessPoolExecutor(1) as pool:  # a command's peak memory starts at that of this process
                pool.submit(write_others, folder).result()
        for images in (folder, folder.with_suffix(".zip"), folder.with_suffix(".parquet")):
            with tempfile.TemporaryDirectory(dir=space.folder.parent) as out:
                outcomes = measurements(images, model, Path(out))
                columns.append({name: f"{found.seconds:.1f} s, {found.megabytes:,.0f} MB" for name, found in outcomes})
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        print_table([f"{count:,} images", "folder", "zip", "Parquet"], rows)


if __name__ == "__main__":
    step(*sys.argv[2:]) if sys.argv[1:2] == ["step"] else main()
