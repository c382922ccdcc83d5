"""What frozen networks see of a set of images, kept on disk."""

from collections.abc import Callable
from functools import partial

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from benchmarks.inputs.collections import collection
from benchmarks.inputs.workspace import Workspace
from styleprint.base.atomic import locked, replacing
from styleprint.images.pictures import read_pictures
from styleprint.images.reader import Pixels
from styleprint.method.augment.views import to_pixels
from styleprint.method.batch import Batch
from styleprint.method.style.descriptors import pretrained_textures
from styleprint.training.cluster import Cluster
from styleprint.training.export.general import SPEC
from styleprint.training.sweep import over_chunks


def pictures(space: Workspace, name: str) -> Pixels:
    return read_pictures(collection(space, name).files, SPEC)


def features(
    space: Workspace, name: str, images: Callable[[], Pixels], key: str, build: Callable[[], nn.Module]
) -> Tensor:
    """The outputs, side by side, of the network that `build` gives."""
    file = space.folder / "features" / f"{name}-{key}.safetensors"
    with locked(file.parent, f"_lock-{file.name}", wait=True):
        if not file.exists():
            cluster = Cluster("auto")
            network = cluster.place(build().eval())

            def work(chunk: Batch) -> Batch:
                with cluster.autocast():
                    return {key: torch.cat(network(to_pixels(chunk["image"])), dim=-1)}

            with replacing(file) as temporary:
                save_file(over_chunks(work, {"image": torch.from_numpy(images())}, cluster.device), temporary)
    return load_file(file)[key]


def textures(space: Workspace, name: str) -> Tensor:
    return features(space, name, partial(pictures, space, name), "textures", pretrained_textures)
