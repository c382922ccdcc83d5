"""Finding the images in a folder, and naming them in text that leads back to the file."""

import heapq
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from styleprint.base.errors import UnreadableImage, UserError
from styleprint.base.hashing import stable_hash
from styleprint.images.reader import read_file

EXTENSIONS = frozenset(
    "jpg jpeg jpe jfif mpo png apng gif bmp webp tif tiff avif heic heif hif jp2 ppm pgm pbm pnm".split()  # noqa: SIM905
)
# TIFF is left out: camera raw files start like one, and would be read as their thumbnail.
SIGNATURE = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|....ftyp(avif|hei[cx]|mif1)", re.DOTALL)
LATEST = 2**63 - 1  # nanoseconds; some file systems give times outside 64 bits
SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "lost+found")


class ImageFile(NamedTuple):
    path: str  # relative to the root, with forward slashes, escaped by `as_text`
    size: int  # -1 if it cannot be reached
    stamp: int  # changes with the file: its time in nanoseconds since 1970, or in a shard its CRC-32


def as_text(name: str) -> str:
    r"""A file name as valid Unicode: bytes that are not UTF-8 become \xNN, as does a backslash before an x."""
    if name.isascii() and "\\" not in name:
        return name
    return os.fsencode(name.replace("\\x", "\\x5cx")).decode(errors="backslashreplace")


def as_name(text: str) -> str:
    """The inverse of `as_text`."""
    if "\\" not in text:
        return text
    return os.fsdecode(re.sub(rb"\\x([0-9a-f]{2})", lambda byte: bytes([int(byte[1], 16)]), text.encode()))


def describe(location: str, name: str) -> ImageFile:
    """A file that cannot be examined is still listed, so that reading it records the reason."""
    try:
        status = os.stat(location)
    except (OSError, ValueError):
        return ImageFile(as_text(name), -1, 0)
    size = status.st_size if stat.S_ISREG(status.st_mode) else -1
    return ImageFile(as_text(name), size, max(-LATEST, min(status.st_mtime_ns, LATEST)))


def read_listed(root: str, file: ImageFile) -> bytes:
    location = os.path.join(root, as_name(file.path))
    if file.size < 0 and os.access(location, os.R_OK):
        raise UnreadableImage("not a regular file")  # opening a pipe would wait for ever
    return read_file(location)


def is_image(entry: os.DirEntry[str]) -> bool:
    if not entry.is_file():
        return not os.path.exists(entry.path)  # a dangling link is a failure to report
    if entry.name.rpartition(".")[2].lower() in EXTENSIONS:
        return True
    with open(entry.path, "rb", buffering=0) as file:
        return SIGNATURE.match(file.read(12)) is not None


class ImageFolder:
    """The images under `root`, in no fixed order. Links are followed, except those that lead back up."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise UserError(f"{root} is not a folder" if root.exists() else f"the folder {root} does not exist")
        self.root = root
        self.ignored = 0

    def __iter__(self) -> Iterator[ImageFile]:
        self.ignored, empty = 0, True
        for file in self.walk(str(self.root), "", [self.root.resolve()]):
            empty = False
            yield file
        if empty:
            raise UserError(f"no images in {self.root} ({self.ignored} other files)")

    def sample(self, count: int) -> list[ImageFile]:
        """At most `count` files in a random order, the same ones every time."""
        return heapq.nsmallest(count, self, lambda file: stable_hash("sample", file.path))

    def walk(self, folder: str, prefix: str, trail: list[Path]) -> Iterator[ImageFile]:
        with os.scandir(folder) as entries:
            for entry in entries:
                name = prefix + entry.name
                try:
                    if entry.name.startswith(".") or entry.name in SYSTEM_FOLDERS:
                        self.ignored += entry.is_file()
                    elif entry.is_dir():
                        real = Path(entry.path).resolve()
                        if not any(above.is_relative_to(real) for above in trail) and not is_output(real):
                            yield from self.walk(entry.path, name + "/", [*trail, real])
                    elif is_image(entry):
                        yield describe(entry.path, name)
                    else:
                        self.ignored += 1
                except OSError:  # no permission, or a link to itself
                    yield ImageFile(as_text(name), -1, 0)


def is_output(folder: Path) -> bool:
    """A run kept among the images: its pictures are not part of the collection."""
    return (folder / "run.json").is_file() and (folder / "_lock").is_file()
