"""Images in a zip, under the paths that they would have in its unpacked folder."""

import os
from array import array
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from styleprint.base.errors import UnreadableImage, UserError
from styleprint.base.lookup import Lookup
from styleprint.data.stores.store import Load, Missing, Store, signature_of
from styleprint.data.stores.zip_format import METHODS, Member, fault_of, members, read_member, unpack
from styleprint.images.formats.signs import HEAD, has_image_name, starts_like_image
from styleprint.images.listing import SIDECARS, SYSTEM_FOLDER, ImageFile, describe
from styleprint.images.own import MARK, may_be_marked

ROWS = 4096  # that are turned into Python's numbers at once


def plain_folder(folder: str) -> str | None:
    """As unpacking makes it, ending in a slash. None if listing would pass over it."""
    names = [name for name in folder.split("/") if name not in ("", ".", "..")]
    hidden = any(name.startswith(".") or SYSTEM_FOLDER.fullmatch(name) for name in names)
    return None if hidden else "".join(f"{name}/" for name in names)


def visible_members(place: Path) -> Iterator[tuple[str, tuple[int, ...]]]:
    plain = cache(plain_folder)
    try:
        with place.open("rb") as file:
            for whole, member in members(file):
                # Windows tools part folders by backslashes. Beside a slash, one belongs to a name.
                folder, _, name = (whole if "/" in whole else whole.replace("\\", "/")).rpartition("/")
                if name and name[0] != "." and (above := plain(folder)) is not None:
                    yield above + name, member
    except ValueError as fault:
        raise UserError(f"{place} is not a whole zip: {fault}. Download or make it again.") from None


def top_folder(names: list[str]) -> str:
    """The one that holds all images, with its slash, or nothing."""
    first = next(filter(has_image_name, names), names[0] if names else "")
    top = first[: first.find("/") + 1]
    outside = [name for name in names if not name.startswith(top)]
    return "" if any(map(has_image_name, outside)) or (outside and not has_image_name(first)) else top


class ZipStore(Store):
    kind = "zip"

    def __init__(self, place: Path) -> None:
        super().__init__(place)
        self.opened = {self.root: signature_of(self.root)}
        self.names, numbers = [], array("q")
        for name, member in visible_members(place):
            self.names.append(name)
            numbers.extend(member)
        self.members = np.frombuffer(numbers, np.int64).reshape(-1, len(Member._fields))
        if top := top_folder(self.names):
            for row, name in enumerate(self.names):
                self.names[row] = name.removeprefix(top)
        self.folder, self.lookup = place.parent / (top or place.stem), Lookup(self.names)

    def is_image(self, name: str, member: Member) -> bool:
        try:
            if not has_image_name(name):
                return not name.endswith(SIDECARS) and starts_like_image(unpack(self.root, member, HEAD))
            return not (may_be_marked(name, member.size) and MARK in read_member(self.root, member))
        except UnreadableImage:
            return has_image_name(name)

    def __iter__(self) -> Iterator[ImageFile]:
        stamp, count = describe(self.root, "").stamp, 0
        for start in range(0, len(self.names), ROWS):
            names = self.names[start : start + ROWS]
            rows = zip(
                names, self.members[start : start + ROWS].tolist(), self.lookup.rows(names).tolist(), strict=True
            )
            for row, (name, numbers, last) in enumerate(rows, start):
                member = Member._make(numbers)
                if row == last and self.is_image(name, member):  # a later member of a name replaces an earlier
                    if member.method not in METHODS:
                        raise UserError(
                            f"{name} in {self.place} is {fault_of(member.method)}, which cannot be read.\n"
                            "Unpack the zip, and give its folder."
                        )
                    count += 1
                    yield ImageFile(name, member.size, stamp)
        self.ignored = len(self.names) - count
        if not count:
            raise UserError(f"no images in {self.place} ({self.ignored} other files)")

    def signatures(self, paths: Sequence[str]) -> list[int]:
        """From the CRC and the size, so they stay when the zip is copied or added to."""
        rows = self.lookup.rows(paths)
        signatures = np.zeros(len(rows), np.int64)
        found = Member(*self.members[rows[rows >= 0]].T)
        signatures[rows >= 0] = (found.size + 1) << 32 | found.crc
        return list(signatures.tolist())

    def loader(self, path: str) -> Load:
        if (row := self.lookup.row(path)) < 0:
            return Missing(f"it is no longer in {os.path.basename(self.root)}")
        return partial(read_member, self.root, Member._make(self.members[row].tolist()))
