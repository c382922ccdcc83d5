"""Images inside uncompressed tars, read in place by their offsets."""

import tarfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from styleprint.base.errors import UserError
from styleprint.data.plan import Item
from styleprint.data.shard import Damage, StrictMember


def read_range(archive: str, offset: int, size: int) -> bytes:
    with open(archive, "rb") as file:
        file.seek(offset)
        return file.read(size)


def entries(archive: Path, offset: int = 0) -> Iterator[tarfile.TarInfo]:
    """The files of the tar that starts at `offset`. Their own offsets count from the start of `archive`."""
    try:
        with archive.open("rb") as file:
            file.seek(offset)
            with tarfile.open(fileobj=file, mode="r:", tarinfo=StrictMember) as tar:
                yield from (member for member in tar if member.isfile())
    except (Damage, tarfile.TarError) as error:
        raise UserError(f"{archive} is damaged: {error}") from None


def archived_item(archive: Path, member: tarfile.TarInfo, path: str, labels: dict[str, str]) -> Item:
    return Item(path, labels, partial(read_range, str(archive), member.offset_data, member.size), member.size)
