"""Embedding with torchvision's transforms, a DataLoader and the same network: IMAGES RUN OUT PRECISION WORKERS."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch
from PIL import Image
from torch import Tensor
from torchvision import transforms
from torchvision.datasets import ImageFolder

from benchmarks.peers.loaders import loader_of
from styleprint.images.spec import ImageSpec
from styleprint.training.cluster import Cluster
from styleprint.training.runs.run import Run
from styleprint.training.stages.style import load_networks


def folder_batches(images: str, spec: ImageSpec, workers: int, on_gpu: bool) -> tuple[list[str], Iterator[Tensor]]:
    transform = transforms.Compose(
        [transforms.Resize(spec.size), transforms.CenterCrop(spec.size), transforms.ToTensor()]
    )
    dataset = ImageFolder(
        images, transform, loader=lambda path: Image.open(path).convert("L" if spec.channels == 1 else "RGB")
    )
    loader = loader_of(dataset, batch_size(spec, on_gpu), workers)
    return [path for path, _ in dataset.samples], (pixels for pixels, _ in loader)


def batch_size(spec: ImageSpec, on_gpu: bool) -> int:
    return 256 if on_gpu or spec.size <= 64 else 8


@torch.inference_mode()
def main(batches_of: Callable[..., Any], images: str, run: str, out: str, precision: Any, workers: str) -> None:
    cluster, spec = Cluster(precision), Run(Path(run)).config().image
    networks: Any = load_networks(Run(Path(run)))
    networks.to(cluster.device, memory_format=torch.channels_last)
    paths, batches = batches_of(images, spec, int(workers), cluster.device.type == "cuda")
    vectors = []
    for pixels in batches:
        with cluster.autocast():
            vectors.append(
                networks.style(pixels.to(cluster.device, non_blocking=True, memory_format=torch.channels_last))
            )
    styles = torch.cat(vectors).cpu().numpy()
    column = pa.FixedSizeListArray.from_arrays(styles.ravel(), styles.shape[1])
    pq.write_table(pa.table({"path": paths, "style": column}), out)


if __name__ == "__main__":
    main(folder_batches, *sys.argv[1:])
