"""Fits the general model to the tuned collections, and writes its files into the package."""

from collections.abc import Mapping

import torch
from torch import Tensor

from benchmarks.inputs.collections import TUNED, collection
from benchmarks.inputs.features import textures
from benchmarks.inputs.workspace import Workspace
from styleprint.analysis.labelled.scores import neighbour_scores
from styleprint.method.style.fusion import Fusion, Spread, View, axes_within, shortened, side_by_side, spread_of
from styleprint.method.style.textures import BLOCKS
from styleprint.runtime.general.weights import SHIPPED
from styleprint.training.export.general import write_general

STYLE_DIM = 128
RIDGE = 0.02
VIEWS = {"fine": (96, 0.55), "coarse": (128, 1.0), "pixels": (48, 0.7)}  # block -> width, weight
DRAWN = {
    "emoji": 0.2,
    "icons": 0.2,
    "themes": 0.2,
}  # on a blank ground they vary so much that they would outvote photos


def fit_general(wholes: Mapping[str, Tensor], spreads: Mapping[str, Spread]) -> Fusion:
    """Each collection's covariances are about its own mean. No label is read."""

    def pooled(values: Mapping[str, Tensor]) -> Tensor:
        weights = torch.tensor([DRAWN.get(name, 1.0) for name in values])
        return torch.tensordot(weights / weights.sum(), torch.stack(list(values.values())), 1)

    centre = pooled({name: rows.mean(dim=0) for name, rows in wholes.items()})
    spread = Spread(*(pooled({name: spreads[name][kind] for name in wholes}) for kind in range(2)))
    fusion = side_by_side(
        [
            View(centre, axes_within(spread, BLOCKS[block], width, RIDGE), weight)
            for block, (width, weight) in VIEWS.items()
        ]
    )
    return shortened(fusion, pooled({name: fusion.views(rows).T.cov() for name, rows in wholes.items()}), STYLE_DIM)


def fitted_without(space: Workspace, left_out: str | None) -> Fusion:
    names = [name for name in TUNED if name != left_out]
    wholes = {name: textures(space, name).mean(dim=1) for name in names}
    return fit_general(wholes, {name: spread_of(textures(space, name)) for name in names})


def left_out_scores(space: Workspace, name: str) -> dict[str, float]:
    """Of a general model that was fitted without the collection."""

    def measure() -> dict[str, float]:
        codes = fitted_without(space, name)(textures(space, name))
        return neighbour_scores(codes.numpy(), collection(space, name).truth)

    scores: dict[str, float] = space.kept(f"{name}-general", measure)
    return scores


def main() -> None:
    write_general(fitted_without(Workspace(__doc__, *TUNED), None), SHIPPED)
    print(SHIPPED)


if __name__ == "__main__":
    main()
