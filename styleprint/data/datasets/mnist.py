"""MNIST (LeCun, Cortes and Burges) and EMNIST ByClass (Cohen et al.), from their idx files."""

import gzip
import math
import string
import struct
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from styleprint.base.errors import UserError
from styleprint.data.datasets.source import Origin, download
from styleprint.data.plan import Item
from styleprint.images.reader import Pixels, encode

MNIST_URL = "https://ossci-datasets.s3.amazonaws.com/mnist"
MNIST_MD5 = {
    "train-images-idx3-ubyte": "f68b3c2dcbeaaa9fbdd348bbdeb94873",
    "train-labels-idx1-ubyte": "d53e105ee54ea40749a09fcbcd1e9432",
    "t10k-images-idx3-ubyte": "9fb629c4189551a2d022fa330f9573f3",
    "t10k-labels-idx1-ubyte": "ec29112dd5afa0611ce80d1b7f02629c",
}
EMNIST_ARCHIVE = ("https://biometrics.nist.gov/cs_links/EMNIST/gzip.zip", "58c8d27c78d21e728a6bc7b3cc06412e")
CLASSES = string.digits + string.ascii_uppercase + string.ascii_lowercase


def find_bytes(source: Path, name: str) -> bytes:
    """The file `name`, gzipped or not, in a folder or a zip."""
    names = (name, f"{name}.gz", name.replace("-idx", ".idx"))
    if source.is_dir():
        for file in sorted(source.rglob("*ubyte*")):
            if file.name in names and file.is_file():
                return file.read_bytes()
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            for member in archive.namelist():
                if member.rpartition("/")[2] in names:
                    return archive.read(member)
    raise UserError(f"{source} holds no {name} or {name}.gz")


def read_idx(source: Path | None, name: str) -> Pixels:
    data = find_bytes(source or download(f"{MNIST_URL}/{name}.gz", MNIST_MD5[name]).parent, name)
    try:
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        shape = struct.unpack_from(f">{data[3]}I", data, 4)
        return np.frombuffer(data, np.uint8, math.prod(shape), 4 + 4 * len(shape)).reshape(shape)
    except (OSError, EOFError, ValueError, IndexError, struct.error, zlib.error) as error:
        raise UserError(f"{name} is damaged: {error}") from None


def idx_items(source: Path | None, prefix: str, split: str, label: str, transposed: bool) -> Iterator[Item]:
    images, classes = read_idx(source, f"{prefix}-images-idx3-ubyte"), read_idx(source, f"{prefix}-labels-idx1-ubyte")
    if len(images) != len(classes):
        raise UserError(f"the {prefix} files hold {len(images):,} images but {len(classes):,} labels")
    for number, (image, index) in enumerate(zip(images, classes, strict=True)):
        load = partial(encode, image.T.copy() if transposed else image, compress_level=1)
        yield Item(f"{split}/{number:06d}.png", {"split": split, label: CLASSES[index]}, load, zlib.crc32(image))


def mnist_items(source: Origin) -> Iterator[Item]:
    for prefix, split in (("train", "train"), ("t10k", "test")):
        yield from idx_items(source.path, prefix, split, "digit", transposed=False)


def emnist_items(source: Origin) -> Iterator[Item]:
    path = source.path or download(*EMNIST_ARCHIVE)
    for split in ("train", "test"):
        yield from idx_items(path, f"emnist-byclass-{split}", split, "character", transposed=True)
