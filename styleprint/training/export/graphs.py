"""The graphs of a model folder, as modules with the folder's inputs and outputs, and their ONNX form."""

import logging
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from styleprint.method.augment.views import to_images, to_pixels
from styleprint.method.style.model import Finished

OPSET = 18


class Exportable[Networks: nn.Module](nn.Module):
    inputs: tuple[str, ...]
    output: str

    def __init__(self, networks: Networks) -> None:
        super().__init__()
        self.networks = networks
        self.eval()


class ImageToStyle(Exportable[Finished]):
    inputs, output = ("image",), "style"

    def forward(self, image: Tensor) -> Tensor:
        return self.networks.style(to_pixels(image))


class ImageToContent(Exportable[Finished]):
    inputs, output = ("image",), "content"

    def forward(self, image: Tensor) -> Tensor:
        content: Tensor = self.networks.content(to_pixels(image))
        return content


class CodesToImage(Exportable[Finished]):
    inputs, output = ("style", "content"), "image"

    def forward(self, style: Tensor, content: Tensor) -> Tensor:
        return to_images(self.networks.decode(style, content))


def write_graph(graph: Exportable, example: dict[str, Tensor], path: Path) -> None:
    """One file with a dynamic batch. The example needs two rows or more, or the batch would be frozen."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    batch = torch.export.Dim("batch")
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            graph,
            tuple(example[name] for name in graph.inputs),
            input_names=graph.inputs,
            output_names=[graph.output],
            dynamic_shapes=[{0: batch} for _ in graph.inputs],
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    onnx_graph = model.graph
    for part in (onnx_graph, *onnx_graph.node, *onnx_graph.value_info, *onnx_graph.initializer, *onnx_graph.input):
        del part.metadata_props[:]  # stack traces, with the paths of this machine
    onnx.save(model, path)
