"""What each step of the picture recipe buys, in closed form on kept features. The general model never saw the set."""

from contextlib import nullcontext
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.general import fitted_without
from benchmarks.inputs.collections import TUNED, collection
from benchmarks.inputs.features import textures
from benchmarks.inputs.workspace import Workspace, print_table
from benchmarks.jobs.front_door import one_command
from styleprint.analysis.labelled.scores import neighbour_scores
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


class ClosedForm:
    def __init__(self, space: Workspace, name: str) -> None:
        self.settings, self.general = load_config("photos").cvae, fitted_without(space, name)
        self.parts, self.content = textures(space, name), torch.from_numpy(one_command(space, name).contents)
        self.truth = collection(space, name).truth

    def codes(self, count: int | None = None) -> torch.Tensor:
        parts, content = self.parts[:count], self.content[:count]
        return fusion.fit_fusion(parts, content, self.general, self.settings.style_dim, True)(self.parts)

    def target(self, constants: dict[str, Any]) -> torch.Tensor:
        """What training aims at, with other `constants` in the fusion."""
        with patch.multiple(fusion, **constants) if constants else nullcontext():
            found = self.codes()
        return SmoothedTarget(self.settings.anchor.from_partners, codes=found)(found)

    def scores(self, vectors: Any) -> tuple[float, ...]:
        return tuple(neighbour_scores(np.asarray(vectors), self.truth).values())


def column(space: Workspace, name: str) -> dict[str, tuple[float, ...]]:
    form = ClosedForm(space, name)
    vectors = {"the one command": one_command(space, name).styles}
    vectors |= {step: form.target(constants) for step, constants in CHANGES.items()}
    vectors |= {"without smoothing": form.codes()} | {f"fitted on {count} images": form.codes(count) for count in FEW}
    return {step: form.scores(values) for step, values in (vectors | {"`general`": form.general(form.parts)}).items()}


def main() -> None:
    space = Workspace(__doc__, *TUNED)
    columns = [column(space, name) for name in space.names]
    rows = ([step, *("{:.2f} / {:.3f}".format(*found[step]) for found in columns)] for step in columns[0])
    print_table(["", *space.names], rows)


if __name__ == "__main__":
    main()
