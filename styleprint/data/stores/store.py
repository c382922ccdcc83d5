"""What every place that holds images can do."""

import heapq
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from styleprint.base.errors import UnreadableImage
from styleprint.base.hashing import digest_of, stable_hash
from styleprint.data.labels.labeller import Labeller, Labels
from styleprint.images.formats.signs import unreadable_by_name
from styleprint.images.listing import ImageFile

STARTS = {b"PK\3\4": "zip", b"PAR1": "parquet"}
ENDINGS = {".zip": "zip", ".parquet": "parquet"}

type Load = Callable[[], bytes]  # runs in any thread or process, and may raise UnreadableImage


@dataclass(slots=True)
class Held:
    """A `Load` of bytes that have been read already."""

    data: bytes

    def __call__(self) -> bytes:
        return self.data


@dataclass(slots=True)
class Missing:
    reason: str

    def __call__(self) -> bytes:
        raise UnreadableImage(self.reason)


def signature_of(location: str) -> int:
    """A size and a time can be copied. A file's number and the time of its last change or renaming cannot."""
    try:
        status = os.stat(location)
    except OSError, ValueError:
        return 0
    return hash((status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns))


def short_digest(digest: str) -> int:
    return int(digest[:15], 16)


def kind_of_file(file: Path) -> str | None:
    """By its first bytes, or if those are damaged, by its name."""
    start = b""
    if os.path.isfile(file):  # opening a pipe would wait for ever
        with file.open("rb") as opened:
            start = opened.read(4)
    return STARTS.get(start) or ENDINGS.get(file.suffix.lower())


class Store:
    kind: str
    folder: Path  # where the paths would lie as files, which a label table may name
    in_order = False  # its images are best read in turn, by one process
    ignored = 0  # files that are not images, once they have been listed

    def __init__(self, place: Path) -> None:
        self.place = place
        # A file keeps its own name: in the Hub's cache, it is a link to one that is named by a digest.
        self.root = str(place.parent.resolve() / place.name if place.is_file() else place.resolve())
        self.opened: dict[str, int] = {}  # the signatures of the files that it has indexed

    def is_stale(self) -> bool:
        return any(signature_of(location) != signature for location, signature in self.opened.items())

    def __iter__(self) -> Iterator[ImageFile]:
        """Every image, in the order that is quickest to read. Having none is an error."""
        raise NotImplementedError

    def signatures(self, paths: Sequence[str]) -> list[int]:
        """While an image's signature stays, so do its bytes. It is 0 for one that is gone."""
        raise NotImplementedError

    def loader(self, path: str) -> Load:
        """If the store is `in_order`, ask from one thread, with paths that are `ordered`."""
        raise NotImplementedError

    def ordered(self, paths: Sequence[str]) -> Sequence[int]:
        """The places in `paths`, in the order that is quickest to read."""
        return range(len(paths))

    def reader(self, paths: Sequence[str]) -> Callable[[str], bytes]:
        """Gives the bytes of any of `paths`, in any order and any thread. It may hold them all."""
        return lambda path: self.loader(path)()

    def digests(self, paths: Sequence[str]) -> dict[str, int]:
        """The `short_digest` of each image that can be opened."""
        found = {}
        for place in self.ordered(paths):
            with suppress(UnreadableImage):
                found[paths[place]] = short_digest(digest_of(self.loader(paths[place])()))
        return found

    def sample(self, count: int) -> list[ImageFile]:
        """At most `count` images in a random order, the same ones every time. Unreadable formats come last."""
        return heapq.nsmallest(
            count, self, lambda file: (bool(unreadable_by_name(file.path)), stable_hash("sample", file.path))
        )

    def columns(self) -> Callable[[Sequence[str]], Any] | None:
        """From paths to an Arrow table of the labels that are stored with their images, if there are any."""
        return None

    def labelled(
        self, paths: Iterable[str], labeller: Labeller, *, sample: bool = False, to_split: bool = False
    ) -> Iterator[Labels]:
        return labeller(paths, self.folder, sample=sample, to_split=to_split)
