"""Running frozen networks over many images, a chunk at a time."""

from collections.abc import Callable

import torch

from styleprint.method.batch import Batch

CHUNK_PIXELS = {"cpu": 2**15, "cuda": 2**23}  # a CPU is fastest while the activations stay near its cache


@torch.no_grad()
def over_chunks(work: Callable[[Batch], Batch], columns: Batch, device: torch.device) -> Batch:
    """`work` on all rows."""
    count, height, width, _ = columns["image"].shape
    rows = max(4, CHUNK_PIXELS[device.type] // (height * width))
    results: Batch = {}
    for start in range(0, count, rows):
        chunk = {name: column[start : start + rows].to(device) for name, column in columns.items()}
        for name, part in work(chunk).items():
            if name not in results:
                results[name] = part.new_empty(count, *part.shape[1:])
            results[name][start : start + rows] = part
    return results
