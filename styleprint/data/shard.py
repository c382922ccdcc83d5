"""Reading the samples of one WebDataset tar. Nothing in it is ever unpickled or run."""

import hashlib
import itertools
import json
import tarfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, NamedTuple

from styleprint.base.errors import UserError
from styleprint.data.layout import Layout, can_seek
from styleprint.data.members import Subjects, claim_of, image_suffixes, subject_of
from styleprint.data.remote import is_remote, open_url, public, reason_of
from styleprint.images.formats.limits import MAX_BYTES
from styleprint.images.formats.signs import HEAD
from styleprint.images.listing import SYSTEM_FOLDER, as_text

RETRY_PAUSES = (0.2, 1, 4, 10)  # seconds
READ_SIZE = 1 << 16


@dataclass(frozen=True)
class Shard:
    """A tar. Its count, size and checksum are known if it has an index."""

    url: str
    name: str  # its path below the folder that all its fellows share
    count: int | None = None
    size: int | None = None
    sha256: str | None = None
    images_sha256: str | None = None  # identifies a shard that has no index
    blocks: tuple[tuple[int, int], ...] = ()  # its offsets and counts, if it has no index but can be read from anywhere
    offset: int | None = None  # if this is one of those blocks
    look_ahead: bool = True  # an annotation may come before its image


class Sample(NamedTuple):
    path: str
    data: bytes
    labels: dict[str, str]


class Damage(Exception):
    """The bytes are not those of a whole shard."""


class Checksummed:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.digest = hashlib.sha256()

    def read(self, size: int) -> bytes:
        data = self.file.read(size)
        self.digest.update(data)
        return data


class StrictMember(tarfile.TarInfo):
    """tarfile takes a cut or garbled header for the end of the archive; only a block of zeros is."""

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> StrictMember:
        try:
            return super().fromtarfile(tar)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise Damage(f"it is cut short or garbled at byte {tar.offset:,}") from None


class Member(NamedTuple):
    key: str  # as in WebDataset, it ends at the file name's first dot
    suffix: str
    data: bytes
    offset: int


def members(file: Any, heads_only: bool = False, seek: bool = False) -> Iterator[Member]:
    with tarfile.open(fileobj=file, mode="r:" if seek else "r|*", tarinfo=StrictMember) as tar:
        while member := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
            folder, slash, name = member.name.removeprefix("./").rpartition("/")
            stem, _, suffix = name.partition(".")
            if member.size > MAX_BYTES:
                raise Damage(f"{member.name} is larger than the limit of {MAX_BYTES >> 30} GiB")
            if any(map(SYSTEM_FOLDER.fullmatch, folder.split("/"))):
                continue
            if stem and member.isfile() and (content := tar.extractfile(member)):
                yield Member(folder + slash + stem, suffix, content.read(HEAD if heads_only else -1), member.offset)


def image_keys(shard: Shard) -> Iterator[str]:
    """By a pass of its own. A block needs none: it was cut so that it holds no annotation of another's image."""
    if shard.look_ahead and shard.offset is None:
        with open_url(shard.url) as file:
            for member in members(file, heads_only=True, seek=can_seek(shard.url)):
                if claim_of(member.suffix, member.data):
                    yield member.key


def to_samples(shard: Shard, key: str, parts: dict[str, bytes]) -> Iterator[Sample]:
    """One sample for each image of a key, labelled by its `cls` member and the plain values in its `json`."""
    try:
        about = json.loads(parts.get("json", b"{}"))
    except ValueError:
        raise Damage(f"{key}.json is not JSON") from None
    about = about if isinstance(about, dict) else {}
    ours = about.keys() == {"path", "labels"} and isinstance(about["labels"], dict)
    labels = {"cls": parts["cls"].decode(errors="replace").strip()} if "cls" in parts else {}
    for name, value in (about["labels"] if ours else about).items():
        if isinstance(value, str | int | float):
            labels[name] = str(value)
    for suffix in image_suffixes(parts):
        name = f"{key}.{suffix}" if suffix else key
        yield Sample(about["path"] if ours else as_text(f"{shard.name}/{name}"), parts[suffix], labels)


def groups(shard: Shard, file: Any, subjects: Subjects) -> Iterator[tuple[int, list[Sample]]]:
    """The offset and the samples of each run of members that are about one subject."""
    for subject, run in itertools.groupby(members(file), key=lambda member: subject_of(member.key)):
        about = list(run)
        found = [
            (key, sample)
            for key, parts in itertools.groupby(about, key=lambda member: member.key)
            for sample in to_samples(shard, key, {part.suffix: part.data for part in parts})
        ]
        pictures = subjects.pictures(subject, (key for key, _ in found))
        yield about[0].offset, [sample for key, sample in found if key in pictures]


def read_once(shard: Shard, layout: Layout | None) -> Iterator[Sample]:
    count, subjects = 0, Subjects(partial(image_keys, shard))
    with open_url(shard.url) as file:
        if shard.offset:
            file.seek(shard.offset)
        checked = Checksummed(file)
        for offset, samples in groups(shard, checked, subjects):
            if layout:
                layout.add(offset, len(samples))
                layout.look_ahead = subjects.needed_all
            count += len(samples)
            yield from samples
            if shard.offset is not None and count == shard.count:
                return
        while checked.read(READ_SIZE):
            pass
        if shard.count not in (None, count):
            raise Damage(f"it holds {count:,} images, not {shard.count:,}")
        if shard.sha256 not in (None, checked.digest.hexdigest()):
            raise Damage("its checksum is not the one in the index")


def read_shard(shard: Shard, layout: Layout | None = None) -> Iterator[Sample]:
    """Each sample once, in order. A broken connection is tried again; what is wrong for good raises UserError."""
    given = failures = 0
    while True:
        try:
            for sample in itertools.islice(read_once(shard, layout), given, None):
                given, failures = given + 1, 0
                yield sample
            return
        except UserError:
            raise
        except Exception as error:  # each remote file system has errors of its own
            if not is_remote(shard.url) or failures == len(RETRY_PAUSES):
                raise UserError(explain(shard, error)) from None
            time.sleep(RETRY_PAUSES[failures])
            failures += 1


def explain(shard: Shard, error: Exception) -> str:
    if isinstance(error, Damage | tarfile.TarError):
        return f"the shard {public(shard.url)} is damaged: {error}. Copy or pack it again."
    return f"cannot read the shard {public(shard.url)}: {reason_of(error)}"


def read_shards(shards: Iterable[Shard]) -> Iterator[Sample]:
    return itertools.chain.from_iterable(map(read_shard, shards))
