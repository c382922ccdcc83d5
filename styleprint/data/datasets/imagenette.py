"""Imagenette (fast.ai), from its archive or its folder. Only the folder tells an image's split."""

import re
import tarfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from styleprint.base.errors import UserError
from styleprint.data.datasets.source import Origin, download
from styleprint.data.labels.labeller import Labeller
from styleprint.data.packing import folder_items
from styleprint.data.plan import Item

ARCHIVE = ("https://s3.amazonaws.com/fast-ai-imageclas/imagenette2-320.tgz", "3df6f0d01a2c9592104656642f5e78a3")
MEMBER = re.compile(r"(?:.*/)?((train|val)/([^/]+)/[^/.][^/]*\.jpe?g)", re.IGNORECASE)


def archive_items(archive: Path) -> Iterator[Item]:
    """A gzipped tar has no random access, so each item carries its bytes into the plan on disk."""
    try:
        with tarfile.open(archive, "r|*") as tar:
            for member in tar:
                if (match := MEMBER.fullmatch(member.name)) and (file := tar.extractfile(member)):
                    path, split, wnid = match.groups()
                    yield Item(path, {"split": split, "class": wnid}, partial(bytes, file.read()), member.size)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise UserError(f"{archive} is damaged: {error}") from None


def items(source: Origin) -> Iterator[Item]:
    path = source.path or download(*ARCHIVE)
    if path.is_file():
        return archive_items(path)
    roots = [folder.parent for folder in (path / "train", *sorted(path.glob("*/train"))) if folder.is_dir()]
    if not roots:
        raise UserError(f"{path} holds no train folder: give the Imagenette archive or its unpacked folder")
    return folder_items(roots[0], Labeller(pattern="{split}/{class}/*"))
