"""The whole embed command, from files to Parquet, beside the usual script at its best settings."""

import shutil
import tempfile
from pathlib import Path

import torch
from PIL import Image

from benchmarks.commands import timed
from benchmarks.models import trained
from benchmarks.workspace import Workspace, print_table
from styleprint.base.atomic import replacing
from styleprint.base.parallel import usable_cores
from styleprint.training.export.folder import export_run

# Speed does not depend on the weights, so a few steps are enough.
BRIEF = [
    "--contrastive.steps=2",
    "--cvae.steps=20",
    "--contrastive.batch_size=4",
    "--cvae.batch_size=4",
    "--cvae.bank=256",
]
# name -> recipe, images
ROWS = {
    "resnet50-imagenet": ("paper/imagenette", "imagenet"),
    "resnet50-12mp": ("paper/imagenette", "12mp"),
    "viewpoint-imagenet": ("viewpoint", "imagenet"),
    "photos-imagenet": ("photos", "imagenet"),
    "handwriting-png": ("handwriting", "png"),
    "glyphs-png": ("glyphs", "png"),
}


def images(space: Workspace, kind: str) -> Path:
    """The 200 photos repeated; some of them enlarged to 4000 x 3000; or the 41,230 glyphs."""
    if kind == "png":
        return space.images("glyphs")
    scale = 50 if torch.cuda.is_available() else 1
    folder, photos = space.folder / "images" / f"timing-{kind}", sorted(space.images("photos").glob("**/*.JPEG"))
    if not folder.exists():
        with replacing(folder) as temporary:
            (first := temporary / "0").mkdir(parents=True)
            for photo in photos:
                if kind == "12mp":
                    Image.open(photo).convert("RGB").resize((4000, 3000)).save(first / photo.name, quality=92)
                else:
                    shutil.copy(photo, first)
            for copy in range(1, scale if kind == "12mp" else 5 * scale):
                shutil.copytree(first, temporary / str(copy), copy_function=lambda a, b: Path(b).hardlink_to(a))
    return folder


def row(space: Workspace, name: str) -> list[str]:
    recipe, kind = ROWS[name]
    shards = space.shards("glyphs" if kind == "png" else "eth80")
    run = trained(space, f"timing-{recipe.replace('/', '-')}", shards, recipe, [*BRIEF, "--memory_mb=0"])
    export_run(run, run.folder / "model")
    folder, cores = images(space, kind), usable_cores()
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    with tempfile.TemporaryDirectory() as out:
        seconds = timed(
            "infer.embed", "--images", folder, "--model", run.folder / "model", "--out", f"{out}/all"
        ).seconds
        cells = [name, f"{len(files):,}", f"{len(files) / seconds:,.0f}"]
        for precision in ("fp32", "fp16" if torch.cuda.is_available() else "bf16"):
            script = ["benchmarks.peers.usual_script", folder, run.folder, f"{out}/script.parquet", precision]
            best = min(
                timed(*script, workers).seconds for workers in ([cores] if torch.cuda.is_available() else [0, cores])
            )
            cells.append(f"{len(files) / best:,.0f} ({best / seconds:.1f}x)")
        Path(out, "one").mkdir()
        shutil.copy(files[0], f"{out}/one")
        one = timed("infer.embed", "--images", f"{out}/one", "--model", run.folder / "model", "--out", f"{out}/first")
    return [*cells, f"{one.seconds:.2f} s"]


def main() -> None:
    space = Workspace(__doc__, *ROWS)
    header = ["images per second", "files", "ours", "script in fp32", "script in half precision", "one image"]
    print_table(header, (row(space, name) for name in space.names))


if __name__ == "__main__":
    main()
