"""What many tests need: small images, stock tars, and the commands as a user runs them."""

import io
import os
import socket
import subprocess
import sys
import tarfile
from pathlib import Path

import cv2
import numpy as np
import pyarrow.parquet as pq
from PIL import Image, ImageDraw, ImageFilter

ROOT = Path(__file__).parent.parent
TINY = [
    *("--contrastive.steps", "8", "--contrastive.batch_size", "32"),
    *("--cvae.steps", "12", "--cvae.batch_size", "32", "--cvae.bank", "128"),
]


def command(module, *arguments):
    return [sys.executable, "-m", module, *map(str, arguments)]


def run(module, *arguments, ok=True, env=None, cwd=None):
    result = subprocess.run(
        command(module, *arguments),
        capture_output=True,
        text=True,
        errors="surrogateescape",
        env=os.environ | (env or {}),
        cwd=cwd,
        timeout=400,
    )
    assert (result.returncode == 0) == ok, result.stderr
    return result


def refusal(module, *arguments, **options):
    """The message of a command that must fail cleanly."""
    stderr = run(module, *arguments, ok=False, **options).stderr
    assert "Traceback" not in stderr
    message = stderr[stderr.index("error: ") :]
    assert len(message.splitlines()) <= 2
    return message


def users_project(folder):
    """A working folder with scripts named like our programs' folders. Each ends the process that imports it."""
    for name in ("train", "infer", "export", "shards", "configs"):
        write(folder / f"{name}.py", b"import os, sys; print('the user\\'s script ran', file=sys.stderr); os._exit(3)")
    return folder


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def noise(seed, width=24, height=24):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8))


def encoded(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def draw_shapes(folder, per_look=20):
    """Four shapes in three stroke weights: {shape}/{weight}_{number}.png."""
    draws = np.random.default_rng(0)
    for shape in ("ellipse", "rectangle", "line", "arc"):
        for weight in (1, 3, 5):
            for number in range(per_look):
                image = Image.new("L", (32, 32))
                box = [*draws.integers(2, 9, 2).tolist(), *draws.integers(23, 30, 2).tolist()]
                angles = (0, 200) if shape == "arc" else ()
                colour = {"fill" if shape in ("line", "arc") else "outline": int(draws.integers(200, 256))}
                getattr(ImageDraw.Draw(image), shape)(box, *angles, width=weight, **colour)
                write(folder / shape / f"{weight}_{number:02d}.png", encoded(image))
    return folder


def draw_pictures(folder, count=360, side=64):
    """Six subjects in any colours, in six manners: {manner}_{subject}_{number}.png."""
    draws = np.random.default_rng(0)
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    subjects = [
        lambda u, v: np.hypot(u, v) < 0.6,
        lambda u, v: np.sin(9 * u) > 0,
        lambda u, v: np.sin(7 * u) * np.sin(7 * v) > 0,
        lambda u, v: np.minimum(abs(u), abs(v)) < 0.15,
        lambda u, v: np.sin(12 * np.hypot(u, v)) > 0,
        lambda u, v: np.sin(5 * np.arctan2(u, v)) > 0,
    ]
    manners = [
        lambda image: image,
        lambda image: image.filter(ImageFilter.GaussianBlur(0.8)),
        lambda image: image.filter(ImageFilter.UnsharpMask(1, 120, 0)),
        lambda image: Image.open(io.BytesIO(encoded(image, "JPEG", quality=40))),
        lambda image: Image.fromarray((image + draws.normal(0, 4, (side, side, 3))).clip(0, 255).astype(np.uint8)),
        lambda image: image.reduce(2).resize(image.size, Image.Resampling.NEAREST),
    ]
    for number in range(count):
        manner, subject = number % 6, number // 6 % 6
        (left, top), zoom = draws.uniform(-0.3, 0.3, 2), draws.uniform(0.8, 1.3)
        inside = subjects[subject]((x - left) * zoom, (y - top) * zoom)[..., None]
        colours = (
            np.where(inside, draws.uniform(20, 110, 3), draws.uniform(140, 235, 3)) + 15 * (x * left + y)[..., None]
        )
        write(
            folder / f"{manner}_{subject}_{number:03d}.png",
            encoded(manners[manner](Image.fromarray(np.uint8(colours)))),
        )
    return folder


def scene(seed, side=96):
    """Smooth colours with detail at every scale, as a photo has."""
    draws = np.random.default_rng(seed)
    layers = (
        draws.normal(size=(cells, cells, 1)) + 0.3 * draws.normal(size=(cells, cells, 3)) for cells in (3, 7, 17, 41)
    )
    large = sum(
        cv2.resize(layer, (side, side), interpolation=cv2.INTER_CUBIC) / (1 + n) for n, layer in enumerate(layers)
    )
    return Image.fromarray(np.uint8((128 + 25 * large + draws.normal(0, 2, (side, side, 1))).clip(0, 255)))


def picture_scores(styles):
    """content_match and style_match of path -> vector, for files that `draw_pictures` named."""
    from styleprint.analysis.labelled.scores import Truth, neighbour_scores

    manners, subjects = np.array([Path(path).name.split("_")[:2] for path in styles], np.int64).T
    return tuple(neighbour_scores(np.stack(list(styles.values())), Truth(subjects, {"manner": manners})).values())


def tar_bytes(members, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def stored_styles(folder):
    """Path -> style vector, as a user's program reads them."""
    table = pq.read_table(folder).to_pydict()
    assert len(set(table["path"])) == len(table["path"])
    return {path: np.array(style, np.float32) for path, style in zip(table["path"], table["style"], strict=True)}
