"""What each step of the picture recipe buys, in closed form on kept features. The general model never saw the set."""

from contextlib import nullcontext
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.collections import TUNED, collection
from benchmarks.features import textures
from benchmarks.front_door import one_command
from benchmarks.general import fitted_without
from benchmarks.workspace import Workspace, print_table
from styleprint.analysis.scores import neighbour_scores
from styleprint.method.style import fusion
from styleprint.method.style.smoothing import SmoothedTarget
from styleprint.training.runs.recipes import load_config

CHANGES: dict[str, dict[str, Any]] = {
    "the target": {},
    "without the pixel steps": {"VIEWS": {("fine", "coarse"): 1.0, ("coarse",): 0.8}},
    "with the joint view alone": {"VIEWS": {("fine", "coarse", "pixels"): 1.0}},
    "without the content penalty": {"CONTENT_PENALTY": 0},
    "without the neighbours' pull": {"NEIGHBOUR_PULL": 0},
    "without the general model": {"MOST_OVER_GENERAL": 1e3, "EVEN_WITH_GENERAL": 1e-3},
}
FEW = (20, 100, 400)


def column(space: Workspace, name: str) -> dict[str, tuple[float, ...]]:
    settings, stored, general = load_config("photos").cvae, one_command(space, name), fitted_without(space, name)
    parts, content, truth = textures(space, name), torch.from_numpy(stored.contents), collection(space, name).truth

    def codes(count: int | None = None) -> torch.Tensor:
        found: torch.Tensor = fusion.fit_fusion(parts[:count], content[:count], general, settings.style_dim, True)(
            parts
        )
        return found

    def target() -> np.ndarray:
        found = codes()
        return np.asarray(SmoothedTarget(settings.anchor.from_partners, codes=found)(found))

    vectors = {"the one command": stored.styles}
    for step, constants in CHANGES.items():
        with patch.multiple(fusion, **constants) if constants else nullcontext():
            vectors[step] = target()
    vectors["without smoothing"] = codes().numpy()
    vectors |= {f"fitted on {count} images": codes(count).numpy() for count in FEW} | {
        "`general`": general(parts).numpy()
    }
    return {step: tuple(neighbour_scores(values, truth).values()) for step, values in vectors.items()}


def main() -> None:
    space = Workspace(__doc__, *TUNED)
    columns = [column(space, name) for name in space.names]
    rows = ([step, *("{:.2f} / {:.3f}".format(*found[step]) for found in columns)] for step in columns[0])
    print_table(["", *space.names], rows)


if __name__ == "__main__":
    main()
