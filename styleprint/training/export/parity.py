"""Comparing an exported graph with PyTorch."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from styleprint.base.errors import UserError
from styleprint.runtime.sessions import open_on_cpu
from styleprint.training.export.graphs import Exportable

BATCHES = (1, 3, 17)
TOLERANCE = 1e-4  # of the largest value, where that is above 1


@torch.no_grad()
def check_parity(graph: Exportable, example: dict[str, Tensor], path: Path) -> float:
    """The largest difference from PyTorch. In an image, rounding may cost one grey level."""
    exported, worst = open_on_cpu(path, {name: tuple(example[name].shape[1:]) for name in graph.inputs}, 1), 0.0
    results = graph(*(example[name] for name in graph.inputs))
    for batch in BATCHES:
        rows = torch.arange(batch) % len(example["image"])
        inputs = {name: example[name][rows] for name in graph.inputs}
        expected = results[rows].numpy().astype(np.float64)
        found = exported(**{name: tensor.numpy() for name, tensor in inputs.items()})
        difference = float(np.abs(found - expected).max())
        allowed = 1 if graph.output == "image" else TOLERANCE * max(1, np.abs(expected).max())
        if not difference <= allowed:
            raise UserError(
                f"{path.name} differs from PyTorch by {difference:.2g} at batch {batch}; nothing was written"
            )
        worst = max(worst, difference)
    return worst
