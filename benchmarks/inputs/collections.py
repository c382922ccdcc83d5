"""Picture collections whose styles and contents are known, each as one folder of files.

Some are public sets. The others plant looks in public photos, or draw icon sets from their packages.
"""

import io
import json
import random
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from benchmarks.inputs import looks
from benchmarks.inputs.workspace import Workspace
from styleprint.analysis.labelled.scores import Truth
from styleprint.base.atomic import locked, replacing
from styleprint.data.labels.vocabulary import label_codes

Entries = Iterator[tuple[str, str, Path | Image.Image]]  # style, content, image

SIDE = 128
LINE_ICONS = "mdi tabler lucide ph bi carbon heroicons ri fa6-solid ion octicon mynaui pixelarticons uil"
MORE_ICONS = "iconoir bx mingcute ant-design teenyicons gg cil jam flat-color-icons icon-park eva akar-icons"
THEMES = {  # Debian's package -> its theme
    **{f"{name.lower()}-icon-theme": name for name in ("Papirus", "Tango", "Numix", "Faenza", "Moka", "Adwaita")},
    **{f"{name}-icon-theme": name for name in ("breeze", "oxygen", "gnome", "elementary-xfce")},
    "yaru-theme-icon": "Yaru",
}


class Labelled(NamedTuple):
    files: list[Path]
    truth: Truth


def public(archive: str, pattern: str, most: int | None, space: Workspace) -> Entries:
    """The content is the file's folder, and the style the folder above that."""
    files = sorted(space.images(archive).glob(pattern))
    for file in random.Random(0).sample(files, most) if most else files:
        yield file.parts[-3], file.parent.name, file


def planted(table: looks.Table, archive: str, pattern: str, count: int, seed: int, space: Workspace) -> Entries:
    noise, names = np.random.default_rng(0), list(table)
    for number, file in enumerate(random.Random(seed).sample(sorted(space.images(archive).glob(pattern)), count)):
        photo = np.asarray(Image.open(file).convert("RGB").resize((SIDE, SIDE), Image.Resampling.LANCZOS))
        name = names[number % len(names)]
        yield name, file.parent.name, Image.fromarray(np.clip(table[name](photo, noise), 0, 255).astype(np.uint8))


def drawn(**source: str) -> Image.Image:
    from resvg_py import svg_to_bytes

    return Image.open(io.BytesIO(bytes(svg_to_bytes(**source, width=SIDE, height=SIDE, skip_system_fonts=True))))


def commonest(sets: dict[str, dict[str, Any]], count: int) -> Iterator[tuple[str, str, Any]]:
    """Set, name and icon, for the names that most sets have."""
    counts = Counter(name for icons in sets.values() for name in icons)
    for name in sorted(counts, key=lambda name: (-counts[name], name))[:count]:
        yield from ((style, name, icons[name]) for style, icons in sorted(sets.items()) if name in icons)


def iconify(names: str, _: Workspace) -> Entries:
    with tempfile.TemporaryDirectory() as scratch:
        packages = [f"@iconify-json/{name}" for name in names.split()]
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", scratch, *packages], check=True)
        sets = {file.parent.name: json.loads(file.read_bytes()) for file in Path(scratch).glob("*/*/*/icons.json")}
    for style, name, icon in commonest({style: about["icons"] for style, about in sets.items()}, 150):
        box = " ".join(str(icon.get(side, sets[style].get(side, 16))) for side in ("width", "height"))
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {box}">{icon["body"]}</svg>'
        yield style, name, drawn(svg_string=svg)


def themes(_: Workspace) -> Entries:
    """Desktop icons at 48 or 64 px. A file that several names or themes share is taken once."""

    def is_wanted(file: Path) -> bool:
        sized = {"48", "48x48", "64", "64x64"} & set(file.parts)
        return bool(sized) and file.suffix in (".png", ".svg") and "symbolic" not in str(file) and file.exists()

    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["apt-get", "download", "-qq", *THEMES], cwd=scratch, check=True)
        for package in Path(scratch).glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, scratch], check=True)
        root, seen = Path(scratch, "usr/share/icons"), set()
        sets = {t: {f.stem: f for f in sorted((root / t).rglob("*")) if is_wanted(f)} for t in THEMES.values()}
        for style, name, file in commonest(sets, 260):
            if (data := file.read_bytes()) not in seen:
                seen.add(data)
                yield style, name, file if file.suffix == ".png" else drawn(svg_path=str(file.resolve())).reduce(2)


# Settings were chosen on these, and the general model is fitted to them.
TUNED: dict[str, Callable[[Workspace], Entries]] = {
    "emoji": partial(public, "emoji", "*/*/*.png", None),
    "paintings": partial(public, "paintings", "*/*/*.jpg", None),
    "pipelines": partial(planted, looks.PIPELINES, "imagenette-val", "val/*/*", 2400, 0),
    "pacs": partial(public, "pacs", "*/*/*/*.jpg", 2400),
    "cameras": partial(planted, looks.CAMERAS, "imagenette-train", "train/*/*", 1500, 1),
    "lighting": partial(planted, looks.LIGHTS, "eth80", "train/*/*", 1200, 2),
    "icons": partial(iconify, LINE_ICONS),
    "themes": themes,
}
# These had no part in either.
UNSEEN: dict[str, Callable[[Workspace], Entries]] = {
    "more-icons": partial(iconify, MORE_ICONS),
    "prints": partial(planted, looks.PRINTS, "eth80", "test/*/*", 640, 3),
}
COLLECTIONS = TUNED | UNSEEN


def camera_positions(space: Workspace) -> Entries:
    for file in sorted(space.images("eth80").glob("*/*/*.jpg")):
        yield file.stem.rpartition("_")[2], file.parent.name, file


# No recipe is expected to find these styles without examples.
STEERED = {"views": camera_positions}


def collection(space: Workspace, name: str) -> Labelled:
    """The files lie in one folder, in a random order, under names that hide the labels."""
    folder = space.folder / "collections" / name
    with locked(folder.parent, f"_lock-{name}", wait=True):
        if not folder.exists():
            with replacing(folder) as temporary:
                (temporary / "images").mkdir(parents=True)
                draws, rows = random.Random(0), {}
                for style, content, image in (COLLECTIONS | STEERED)[name](space):
                    stem = temporary / "images" / f"{draws.getrandbits(48):012x}"
                    if isinstance(image, Path):
                        shutil.copy(image, file := stem.with_suffix(image.suffix))
                    else:
                        image.save(file := stem.with_suffix(".png"))
                    rows[file.name] = {"style": style, "content": content}
                (temporary / "labels.json").write_text(json.dumps(rows, sort_keys=True))
    rows = json.loads((folder / "labels.json").read_text())
    content, style = (label_codes(list(rows.values()), label) for label in ("content", "style"))
    return Labelled([folder / "images" / file for file in rows], Truth(content, {"style": style}))
