"""Finding the images in a folder, and naming them in text that leads back to the file."""

import heapq
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from styleprint.base.errors import UnreadableImage, UserError
from styleprint.images.formats.signs import HEAD, has_image_name, starts_like_image
from styleprint.images.own import is_own_picture, is_run
from styleprint.images.reader import read_file

LATEST = 2**63 - 1  # nanoseconds; some file systems give times outside 64 bits
# Bins, snapshots and previews. Words that could be a class, such as Trash or recycled, are not among them.
SYSTEM_FOLDER = re.compile(
    r"[#@$~.](recycle|recycle\.bin|recycle_bin|snapshots?|snapsht|trash(es|-\d+)?|zfs|thumbnails)"
    r"|@(eaDir|Recently-Snapshot|sharebin|sharesnap|__thumb|Transcode|tmp|GMT-[\d.-]+)"
    r"|__MACOSX|lost\+found|found\.\d{3}|(?-i:RECYCLER)|System Volume Information|Network Trash Folder"
    r"|Temporary Items|Backups\.backupdb|.*\.lrdata",
    re.IGNORECASE,
)
TABLE = re.compile(r"(?!_tmp-).*\.parquet", re.IGNORECASE)
SIDECARS = (".ovr", ".msk")  # a map's smaller copies and its mask, which are TIFFs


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
    except OSError, ValueError:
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
    if has_image_name(entry.name):
        return True
    with open(entry.path, "rb", buffering=0) as file:
        return starts_like_image(file.read(HEAD)) and not entry.name.endswith(SIDECARS)


class Place(NamedTuple):
    name: str  # below the root, ending in a slash; empty for the root
    real: str
    entered: tuple[str, ...]  # the real folders that the root and each link on the way led to


class ImageFolder:
    """The images under `root`, in no fixed order. Links are followed, except those that lead back up."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise UserError(f"{root} is not a folder" if root.exists() else f"the folder {root} does not exist")
        self.root = root
        self.ignored = 0
        self.tables: list[str] = []  # the Parquet files that were met, which may hold images

    def __iter__(self) -> Iterator[ImageFile]:
        self.ignored, empty = 0, True
        for file in self.walk():
            empty = False
            yield file
        if empty:
            raise UserError(f"no images in {self.root} ({self.ignored} other files)")

    def walk(self) -> Iterator[ImageFile]:
        """Each real folder once. Links wait until no other folder is left, and are then taken in order of name."""
        root = os.path.realpath(self.root)
        folders, seen = [Place("", root, (root,))], set()
        links: list[Place] = []
        while folders or links:
            place = folders.pop() if folders else heapq.heappop(links)
            if place.real in seen:
                continue
            seen.add(place.real)
            try:
                if not (place.name and is_run(place.real)):
                    yield from self.scan(place, folders, links)
            except OSError:
                if not place.name:
                    raise
                yield ImageFile(as_text(place.name[:-1]), -1, 0)

    def scan(self, place: Place, folders: list[Place], links: list[Place]) -> Iterator[ImageFile]:
        """The images of one folder. The folders and the links to folders in it are added to those lists."""
        with os.scandir(place.real) as entries:
            for entry in entries:
                name = place.name + entry.name
                try:
                    if entry.name.startswith("."):
                        self.ignored += entry.is_file()
                    elif not entry.is_dir():
                        file = describe(entry.path, name) if is_image(entry) else None
                        if file and not is_own_picture(entry, file.size):
                            yield file
                        else:
                            self.ignored += 1
                        if TABLE.fullmatch(entry.name):
                            self.tables.append(name)
                    elif SYSTEM_FOLDER.fullmatch(entry.name):
                        continue
                    elif not entry.is_symlink():
                        folders.append(Place(name + "/", entry.path, place.entered))
                    else:
                        real = os.path.realpath(entry.path)
                        if not any(Path(above).is_relative_to(real) for above in place.entered):
                            heapq.heappush(links, Place(name + "/", real, (*place.entered, real)))
                except OSError:  # no permission, or a link to itself
                    yield ImageFile(as_text(name), -1, 0)
