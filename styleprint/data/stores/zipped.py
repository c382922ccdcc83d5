"""Images in a zip, under the paths that they would have in its unpacked folder."""

import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from styleprint.base.errors import UnreadableImage, UserError
from styleprint.data.stores.store import Held, Load, Missing, Store, signature_of
from styleprint.images.formats.limits import check_size
from styleprint.images.formats.signs import HEAD, has_image_name, starts_like_image
from styleprint.images.listing import SIDECARS, SYSTEM_FOLDER, ImageFile, describe
from styleprint.images.own import MARK, may_be_marked

ENCRYPTED, UTF_8 = 1, 0x800  # flags
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
DEFLATE_64 = 9
BOMB_BYTES, BOMB_RATIO = 2**26, 100


def name_of(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 without saying so, which zipfile then takes for code page 437."""
    if not (member.flag_bits & UTF_8 or member.filename.isascii()):
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def fault_of(member: zipfile.ZipInfo) -> str | None:
    if member.flag_bits & ENCRYPTED:
        return "encrypted"
    method = "Deflate64" if member.compress_type == DEFLATE_64 else f"method {member.compress_type}"
    return None if member.compress_type in METHODS else f"compressed with {method}"


def plain_folder(folder: str) -> str | None:
    """As unpacking makes it, ending in a slash. None if listing would pass over it."""
    names = [name for name in folder.split("/") if name not in ("", ".", "..")]
    hidden = any(name.startswith(".") or SYSTEM_FOLDER.fullmatch(name) for name in names)
    return None if hidden else "".join(f"{name}/" for name in names)


def visible_members(archive: zipfile.ZipFile) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    plain = cache(plain_folder)
    for member in archive.infolist():
        whole = name_of(member)
        # Windows tools part folders by backslashes. Beside a slash, one belongs to a name.
        folder, _, name = (whole if "/" in whole else whole.replace("\\", "/")).rpartition("/")
        if name and name[0] != "." and (above := plain(folder)) is not None:
            yield above + name, member


def top_folder(names: list[str]) -> str:
    """The one that holds all images, with its slash, or nothing."""
    first = next(filter(has_image_name, names), names[0] if names else "")
    top = first[: first.find("/") + 1]
    outside = [name for name in names if not name.startswith(top)]
    return "" if any(map(has_image_name, outside)) or (outside and not has_image_name(first)) else top


class ZipStore(Store):
    kind, in_order = "zip", True  # each process that opened it would have to read its whole list of members

    def __init__(self, place: Path) -> None:
        super().__init__(place)
        self.opened = {self.root: signature_of(self.root)}
        try:
            self.archive = zipfile.ZipFile(place)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as fault:
            raise UserError(f"{place} is not a whole zip ({fault}). Download or make it again.") from None
        members = dict(visible_members(self.archive))  # a later member of a name replaces an earlier
        top = top_folder(list(members))
        self.members = {name.removeprefix(top): member for name, member in members.items()}
        self.folder = place.parent / (top or place.stem)

    def read(self, path: str, count: int | None = None) -> bytes:
        """The member's bytes, or its first `count`."""
        if (member := self.members.get(path)) is None:
            raise UnreadableImage(f"it is no longer in {os.path.basename(self.root)}")
        if fault := fault_of(member):
            raise UnreadableImage(f"it is {fault}")
        if count is None:
            check_size(size=(count := member.file_size))
            if count > max(BOMB_BYTES, BOMB_RATIO * member.compress_size):
                raise UnreadableImage(f"it would unpack to {count >> 20:,} MiB, over {BOMB_RATIO} times its size")
        try:
            with self.archive.open(member) as file:
                return file.read(max(count, 1))  # reading nothing would check nothing
        except zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError:
            raise UnreadableImage("it is damaged in the zip") from None

    def is_image(self, name: str, size: int) -> bool:
        try:
            if not has_image_name(name):
                return not name.endswith(SIDECARS) and starts_like_image(self.read(name, HEAD))
            return not (may_be_marked(name, size) and MARK in self.read(name))
        except UnreadableImage:
            return has_image_name(name)

    def __iter__(self) -> Iterator[ImageFile]:
        stamp, count = describe(self.root, "").stamp, 0
        for name, member in self.members.items():
            if self.is_image(name, member.file_size):
                if fault := fault_of(member):
                    raise UserError(
                        f"{name} in {self.place} is {fault}, which cannot be read.\n"
                        "Unpack the zip, and give its folder."
                    )
                count += 1
                yield ImageFile(name, member.file_size, stamp)
        self.ignored = len(self.members) - count
        if not count:
            raise UserError(f"no images in {self.place} ({self.ignored} other files)")

    def signatures(self, paths: Sequence[str]) -> list[int]:
        """From the CRC and the size, so they stay when the zip is copied or added to."""
        members = map(self.members.get, paths)
        return [((member.file_size + 1) << 32 | member.CRC) % 2**63 if member else 0 for member in members]

    def loader(self, path: str) -> Load:
        try:
            return Held(self.read(path))
        except UnreadableImage as error:
            return Missing(str(error))

    def reader(self, paths: Sequence[str]) -> Callable[[str], bytes]:
        return self.read
