"""Embedding with torchvision's transforms, a DataLoader and the same network: IMAGES RUN OUT PRECISION WORKERS."""

import sys
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

from styleprint.training.cluster import Cluster
from styleprint.training.runs.run import Run
from styleprint.training.stages.style import load_networks


@torch.inference_mode()
def main(images: str, run: str, out: str, precision: Any, workers: str) -> None:
    cluster, spec = Cluster(precision), Run(Path(run)).config().image
    networks: Any = load_networks(Run(Path(run)))
    networks.to(cluster.device, memory_format=torch.channels_last)
    transform = transforms.Compose(
        [transforms.Resize(spec.size), transforms.CenterCrop(spec.size), transforms.ToTensor()]
    )
    dataset = ImageFolder(
        images, transform, loader=lambda path: Image.open(path).convert("L" if spec.channels == 1 else "RGB")
    )
    on_gpu = cluster.device.type == "cuda"
    vectors = []
    for pixels, _ in DataLoader(
        dataset, 256 if on_gpu or spec.size <= 64 else 8, num_workers=int(workers), pin_memory=on_gpu
    ):
        with cluster.autocast():
            vectors.append(
                networks.style(pixels.to(cluster.device, non_blocking=True, memory_format=torch.channels_last))
            )
    styles = torch.cat(vectors).cpu().numpy()
    column = pa.FixedSizeListArray.from_arrays(styles.ravel(), styles.shape[1])
    pq.write_table(pa.table({"path": [path for path, _ in dataset.samples], "style": column}), out)


if __name__ == "__main__":
    main(*sys.argv[1:])
