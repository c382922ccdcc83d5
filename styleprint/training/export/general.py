"""Writing the general model's files. Its graph names its large tensors, and holds none of them."""

import hashlib
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.external_data_helper import set_external_data
from torch import Tensor

from styleprint.base.ownership import MODEL_RECORD
from styleprint.base.records import write_record
from styleprint.images.spec import ImageSpec
from styleprint.method.augment.views import to_pixels
from styleprint.method.style.descriptors import Descriptor, as_tensors, pretrained_textures
from styleprint.method.style.fusion import Fusion
from styleprint.runtime.general.weights import EXTERNAL, FUSION, GRAPH, HALF_GRAPH, external_tensors, general_fusion
from styleprint.training.export.graphs import Exportable, write_graph
from styleprint.training.export.half import halved

SPEC = ImageSpec(size=128, channels=3, fit="stretch", ground="visible")


class ImageToCode(Exportable[Descriptor]):
    inputs, output = ("image",), "style"

    def forward(self, image: Tensor) -> Tensor:
        code: Tensor = self.networks(to_pixels(image))
        return code * self.networks.width**0.5  # the length of a trained model's vectors


def general_graph(folder: Path) -> ImageToCode:
    return ImageToCode(Descriptor(pretrained_textures(), [Fusion(**as_tensors(general_fusion(folder)))]))


def write_general(fusion: Fusion, folder: Path) -> None:
    np.savez_compressed(
        folder / FUSION, **{name: tensor.half().numpy() for name, tensor in fusion.state_dict().items()}
    )
    write_graph(general_graph(folder), {"image": torch.zeros(3, *SPEC.shape, dtype=torch.uint8)}, folder / GRAPH)
    model, offsets, end = onnx.load(folder / GRAPH), {}, 0
    for array in external_tensors(folder):
        offsets[array.tobytes()], end = end, end + array.nbytes
    for tensor in model.graph.initializer:
        if tensor.raw_data in offsets:
            set_external_data(tensor, EXTERNAL, offsets[tensor.raw_data], len(tensor.raw_data))
            tensor.ClearField("raw_data")
    (folder / GRAPH).write_bytes(model.SerializeToString())
    (folder / HALF_GRAPH).write_bytes(halved(model).SerializeToString())
    digest = hashlib.sha256(b"".join([(folder / GRAPH).read_bytes(), *offsets])).hexdigest()
    about = {"identity": f"general-{digest[:16]}", "image": asdict(SPEC), "style_dim": fusion.width, "content_dim": 0}
    write_record(
        folder / MODEL_RECORD,
        "model",
        about | {"condition_label": None, "demo": False, "files": [GRAPH, HALF_GRAPH, EXTERNAL]},
    )
