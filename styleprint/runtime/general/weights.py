"""The general model's tensors: our own, which ship with the package, and VGG-16's, which come from the Hub."""

import hashlib
import json
import math
import os
import struct
from pathlib import Path
from typing import Any

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.base.atomic import locked, replacing
from styleprint.base.cache import cache_folder
from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.data.remote import reason_of, storage_options
from styleprint.runtime.engines.table import HALF

type Arrays = dict[str, Vectors]

SHIPPED = Path(__file__).parent
FUSION = "fusion.npz"
GRAPH = "style_encoder.onnx"
HALF_GRAPH = f"style_encoder{HALF}"
EXTERNAL = "style_encoder.weights"
VGG_FILE = "timm/vgg16.tv_in1k/resolve/main/model.safetensors"
VGG_LAYERS = {0: (64, 3), 2: (64, 64), 5: (128, 64), 7: (128, 128), 10: (256, 128)}  # place -> channels out, in
VGG_SHAPES = {
    f"{place}.{kind}": shape
    for place, (after, before) in VGG_LAYERS.items()
    for kind, shape in (("weight", (after, before, 3, 3)), ("bias", (after,)))
}
VGG_SHA256 = "4bcfcc706a0f1a6e85de7743b32b247a5f29731e4cc3dd3e24800547b2002ce7"  # of those tensors, in that order
HEADER_BYTES = 2**16


def fetch_vgg() -> bytes:
    """The 2 MB that we need of a 553 MB file, by byte ranges."""
    import fsspec  # on first use, to keep start-up short

    url = f"{os.environ.get('HF_ENDPOINT', 'https://huggingface.co').rstrip('/')}/{VGG_FILE}"
    say(f"Downloading the first layers of VGG-16 (2 MB) from {url}")
    remedy = f"Without a network, copy {cache_folder()} from a machine that has run this."
    try:
        web: Any = fsspec.filesystem("https", **storage_options("https"))
        start = web.cat_file(url, 0, HEADER_BYTES)
        offset = 8 + struct.unpack_from("<Q", start)[0]
        header = json.loads(start[8:offset])
        spans = (header[f"features.{name}"]["data_offsets"] for name in VGG_SHAPES)
        data = b"".join(web.cat_file(url, offset + first, offset + last) for first, last in spans)
    except Exception as error:  # the web's errors have no one base class
        raise UserError(f"cannot download {url}: {reason_of(error)}\n{remedy}") from None
    if hashlib.sha256(data).hexdigest() != VGG_SHA256:
        raise UserError(f"{url} does not hold the published weights.\n{remedy}")
    return data


def vgg_weights() -> Arrays:
    file = cache_folder() / f"vgg16-{VGG_SHA256[:12]}.bin"

    def whole() -> bool:
        return file.exists() and hashlib.sha256(file.read_bytes()).hexdigest() == VGG_SHA256

    if not whole():
        with locked(file.parent, wait=True):
            if not whole():  # another rank may have fetched it meanwhile
                with replacing(file) as temporary:
                    temporary.write_bytes(fetch_vgg())
    pieces = np.split(np.fromfile(file, "<f4"), np.cumsum([math.prod(shape) for shape in VGG_SHAPES.values()]))
    return {name: piece.reshape(shape) for (name, shape), piece in zip(VGG_SHAPES.items(), pieces, strict=False)}


def general_fusion(folder: Path = SHIPPED) -> Arrays:
    """The tensors of a `method.style.fusion.Fusion`."""
    with np.load(folder / FUSION) as stored:
        return {name: stored[name].astype(np.float32) for name in sorted(stored)}


def external_tensors(folder: Path = SHIPPED) -> list[Vectors]:
    """What the shipped graph leaves out, in the order of the file that it reads them from."""
    return [*vgg_weights().values(), *general_fusion(folder).values()]
