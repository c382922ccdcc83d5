"""The members of a zip. zipfile keeps an object for each, which every worker process would have to build again."""

import bz2
import io
import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from styleprint.base.errors import UnreadableImage
from styleprint.images.formats.limits import check_size

END = struct.Struct("<4sH6xIIH")  # disk, the directory's size and offset, the comment's length
END_64 = struct.Struct("<4s12xI20xQQ20x")  # the same, with the locator that follows it
ENTRY = struct.Struct("<4s4xHH4xIIIHHH8xI")
LOCAL = struct.Struct("<4s22xHH")
IN_EXTRA = 0xFFFFFFFF
ENCRYPTED = 1
STORED, DEFLATE, BZIP2 = METHODS = 0, 8, 12
LOCKED = 99
OTHER_METHODS = {9: "compressed with Deflate64", 14: "compressed with LZMA", LOCKED: "encrypted"}
BOMB_BYTES, BOMB_RATIO = 2**26, 100


class Member(NamedTuple):
    offset: int
    packed: int
    size: int
    crc: int
    method: int


def find_directory(file: IO[bytes]) -> tuple[int, int, int]:
    """Its start and end, and the length of whatever stands before the zip. Raises ValueError with the fault."""
    start = file.seek(max(file.seek(0, io.SEEK_END) - 2**16 - END.size - END_64.size, 0))
    tail = file.read()
    if (at := tail.rfind(b"PK\5\6", 0, len(tail) - END.size + 4)) < 0:
        raise ValueError("its end is missing")
    _, disk, size, offset, _ = END.unpack_from(tail, at)
    if at >= END_64.size and tail.startswith(b"PK\6\6", at - END_64.size):
        at -= END_64.size
        _, disk, size, offset = END_64.unpack_from(tail, at)
    if disk:
        raise ValueError("it is one piece of a split zip")
    if (first := start + at - size) < offset:
        raise ValueError("its list of members is garbled")
    return first, start + at, first - offset


def extra_field(extra: bytes, wanted: int) -> bytes:
    while len(extra) >= 4:
        kind, length = struct.unpack_from("<HH", extra)
        if kind == wanted:
            return extra[4 : 4 + length]
        extra = extra[4 + length :]
    return b""


def name_of(raw: bytes, extra: bytes) -> str:
    """macOS and Linux write UTF-8 without saying so. Anything else is code page 437, as the format lays down."""
    try:
        return (raw if raw.isascii() else extra_field(extra, 0x7075)[5:] or raw).decode()
    except UnicodeDecodeError:
        return raw.decode("cp437")


def members(file: IO[bytes]) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Each name with the fields of its `Member`. Raises ValueError with the fault."""
    at, end, shift = find_directory(file)
    file.seek(at)
    try:
        while at < end:
            mark, flags, method, crc, packed, size, named, extended, noted, offset = ENTRY.unpack(file.read(ENTRY.size))
            if mark != b"PK\1\2":
                raise struct.error
            raw, extra = file.read(named), file.read(extended + noted)[:extended]
            at += ENTRY.size + named + extended + noted
            if IN_EXTRA in (size, packed, offset):
                wide = iter(struct.unpack_from(f"<{(size, packed, offset).count(IN_EXTRA)}q", extra_field(extra, 1)))
                size, packed, offset = (next(wide) if value == IN_EXTRA else value for value in (size, packed, offset))
            if not (0 <= offset < end and 0 <= packed < end and size >= 0):
                raise struct.error
            yield name_of(raw, extra), (offset + shift, packed, size, crc, LOCKED if flags & ENCRYPTED else method)
    except struct.error:
        raise ValueError("its list of members is garbled") from None


def fault_of(method: int) -> str:
    return OTHER_METHODS.get(method, f"compressed with method {method}")


def unpack(archive: str, member: Member, count: int) -> bytes:
    """At most the first `count` bytes."""
    if member.method not in METHODS:
        raise UnreadableImage(f"it is {fault_of(member.method)}")
    try:
        with open(archive, "rb", buffering=0) as file:
            file.seek(member.offset)
            _, named, extended = LOCAL.unpack(file.read(LOCAL.size))
            file.seek(named + extended, io.SEEK_CUR)
            if member.method == STORED:
                return file.read(min(member.packed, count))
            # Bzip2 gives nothing until it has a whole block, of up to 900 kB.
            data = file.read(min(member.packed, 2 * count + (2**20 if member.method == BZIP2 else 1024)))
        decompressor: Any = zlib.decompressobj(-15) if member.method == DEFLATE else bz2.BZ2Decompressor()
        return bytes(decompressor.decompress(data, count))
    except (OSError, struct.error, zlib.error) as error:
        raise UnreadableImage(getattr(error, "strerror", None) or "it is damaged in the zip") from None


def read_member(archive: str, member: Member) -> bytes:
    check_size(size=member.size)
    if member.size > max(BOMB_BYTES, BOMB_RATIO * member.packed):
        raise UnreadableImage(f"it would unpack to {member.size >> 20:,} MiB, over {BOMB_RATIO} times its size")
    data = unpack(archive, member, member.size + 1)
    if len(data) != member.size or zlib.crc32(data) != member.crc:
        raise UnreadableImage("it is damaged in the zip")
    return data
