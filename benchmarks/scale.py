"""Time and peak memory of each command as a collection of small PNGs grows from 10,000 to 1,000,000 files."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs.workspace import Workspace, print_table
from benchmarks.jobs.commands import Outcome, timed
from styleprint.base.atomic import replacing

BRIEF = ["--config=handwriting", "--contrastive.steps=60", "--cvae.steps=60", "--memory_mb=0"]


def collection(space: Workspace, count: int) -> Path:
    """The glyphs, over and over, in folders of 1,000."""
    folder, glyphs = space.folder / "images" / f"scale-{count}", sorted(space.images("glyphs").rglob("*.png"))
    if not folder.exists():
        with replacing(folder) as temporary:
            for number in range(count):
                if number % 1000 == 0:
                    (inner := temporary / f"{number // 1000:04d}").mkdir(parents=True)
                (inner / f"{number}.png").hardlink_to(glyphs[number * 7 % len(glyphs)])
    return folder


def measurements(images: Path, out: Path) -> Iterator[tuple[str, Outcome]]:
    yield "pack", timed("shards.pack", "--images", images, "--out", out / "shards")
    yield "train, streaming", timed("train.cvae", "--shards", out / "shards", "--run", out / "run", *BRIEF)
    yield "export", timed("export.onnx", "--run", out / "run")
    embed = [
        "infer.embed",
        "--images",
        str(images),
        "--model",
        str(out / "run/model"),
        "--out",
        str(out / "embeddings"),
    ]
    yield "embed on two ranks", timed("torch.distributed.run", "--standalone", "--nproc_per_node=2", "-m", *embed)
    yield "embed again, unchanged", timed(*embed)
    yield "search", timed("infer.search", "--embeddings", out / "embeddings", "--query", images / "0000/0.png")
    yield "report", timed("infer.report", "--embeddings", out / "embeddings", "--out", out / "report.html")


def main() -> None:
    space, columns = Workspace(__doc__, "10000", "100000", "1000000"), []
    for count in map(int, space.names):
        with tempfile.TemporaryDirectory(dir=space.folder.parent) as out:
            outcomes = measurements(collection(space, count), Path(out))
            columns.append(
                {name: f"{seconds:.1f} s, {megabytes:,.0f} MB" for name, (seconds, megabytes, _) in outcomes}
            )
            columns[-1]["the report's size"] = f"{Path(out, 'report.html').stat().st_size / 1e6:.1f} MB"
    print_table(["files", *space.names], [[name, *(column[name] for column in columns)] for name in columns[0]])


if __name__ == "__main__":
    main()
