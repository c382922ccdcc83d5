"""On a CPU, the picture recipe's frozen network runs on the engines that embed, and its work is not done twice."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from styleprint.method.augment.views import to_images, to_pixels
from styleprint.method.batch import Batch
from styleprint.method.config import Config
from styleprint.method.style.model import StyleNetworks
from styleprint.method.style.textures import Textures
from styleprint.runtime.engines.table import WINOGRAD
from styleprint.runtime.sessions import open_on_cpu
from styleprint.runtime.trial import TRIAL_IMAGES, OnTrial, Remembered, name_of
from styleprint.training.cluster import Cluster
from styleprint.training.export.graphs import Exportable, write_graph

LEAST_PIXELS = 2**23  # of all images; fewer would not repay exporting the network


class ImageToParts(Exportable[Textures]):
    inputs, output = ("image",), "parts"

    def forward(self, image: Tensor) -> Tensor:
        parts: Tensor = self.networks(to_pixels(image))[0]
        return parts.flatten(1)


def is_on_engine(measure: nn.Module | None) -> bool:
    return measure is not None and "forward" in vars(measure)


def move_to_engine(measure: nn.Module | None, images: Tensor, config: Config, cluster: Cluster) -> None:
    """It takes two thirds of torch's time there, and is more exact than under autocast."""
    altered = config.cvae.augment or config.cvae.refit  # the engines take whole grey levels
    if not isinstance(measure, Textures) or cluster.device.type != "cpu" or altered:
        return
    if images[..., 0].numel() < LEAST_PIXELS * cluster.world:
        return
    with tempfile.TemporaryDirectory() as folder:
        write_graph(ImageToParts(measure), {"image": images[:3]}, path := Path(folder, "parts.onnx"))
        encoder = OnTrial(open_on_cpu(path, {"image": config.image.shape}, config.image.size**2))
        encoder.leave_out_int8()  # the bar is for style vectors, in which these statistics' errors grow
        if cluster.precision != "bf16":
            encoder.candidates = [WINOGRAD]
        encoder.offer(images[: 4 * TRIAL_IMAGES].numpy())
        encoder.candidates = []

    def forward(pixels: Tensor) -> list[Tensor]:
        return [torch.from_numpy(encoder(to_images(pixels).contiguous().numpy())).unflatten(1, (4, -1))]

    measure.forward = forward  # type: ignore[method-assign]


@torch.no_grad()
def remembered_styles(networks: StyleNetworks, *described: Batch) -> Remembered:
    """The trained model's vectors for each `image`, if they follow from a `descriptor` that an engine gave."""
    if networks.encoder.backbone or not is_on_engine(networks.prepared.measure):
        return {}
    remembered: Remembered = {}
    for rows in described:
        styles = networks.eval().style(torch.empty(0), rows["descriptor"][: len(rows["image"])]).numpy()
        remembered |= zip(map(name_of, rows["image"].numpy()), styles.astype(np.float32), strict=True)
    return remembered
