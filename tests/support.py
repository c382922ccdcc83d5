"""What many tests need: small images, stock tars, and the commands as a user runs them."""

import io
import os
import socket
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from PIL import Image, ImageDraw

ROOT = Path(__file__).parent.parent
TINY = [
    *("--contrastive.steps", "8", "--contrastive.batch_size", "32"),
    *("--cvae.steps", "12", "--cvae.batch_size", "32", "--cvae.bank", "128"),
]


def command(module, *arguments):
    return [sys.executable, "-m", module, *map(str, arguments)]


def run(module, *arguments, ok=True, env=None, cwd=None):
    result = subprocess.run(
        command(module, *arguments), capture_output=True, text=True, env=os.environ | (env or {}), cwd=cwd, timeout=400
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
