"""The one command, steered by a few examples of each style. The examples are left out of the score."""

from collections.abc import Iterator

import numpy as np
import torch

from benchmarks.inputs.collections import COLLECTIONS, STEERED, collection
from benchmarks.inputs.workspace import Workspace, print_table
from benchmarks.jobs.front_door import one_command
from benchmarks.jobs.models import style_score
from styleprint.analysis.labelled.scores import Truth, neighbour_scores
from styleprint.base.arrays import Indices, Vectors
from styleprint.images.pictures import read_pictures
from styleprint.method.style.steering import fit_steering
from styleprint.training.runs.run import Run
from styleprint.training.stages.steering import cues_of
from styleprint.training.stages.style import load_networks

COUNTS = (5, 20)
DRAWS = (10, 11, 12)


def drawn(labels: Indices, count: int, seed: int) -> Indices:
    """Half of a style that has few images, so that some are left to score."""
    draws = np.random.default_rng(seed)
    styles = (draws.permutation(np.flatnonzero(labels == style)) for style in np.unique(labels))
    return np.concatenate([rows[: min(count, len(rows) // 2)] for rows in styles if len(rows) >= 4])


def score_without(vectors: Vectors, truth: Truth, examples: Indices) -> float:
    rest = np.setdiff1d(np.arange(len(vectors)), examples)
    return style_score(neighbour_scores(vectors[rest], Truth(truth.content[rest], {"": truth.styles["style"][rest]})))


def cells(space: Workspace, name: str) -> Iterator[str]:
    one_command(space, name)
    run, (files, truth) = Run(space.folder / "runs" / f"{name}-photos-0"), collection(space, name)
    images, labels = read_pictures(files, run.config().image), truth.styles["style"]
    cues = cues_of(load_networks(run), torch.from_numpy(images))
    for count in COUNTS:
        pairs = []
        for examples in (drawn(labels, count, seed) for seed in DRAWS):
            codes = torch.from_numpy(np.unique(labels[examples], return_inverse=True)[1])
            steering = fit_steering({cue: rows[examples] for cue, rows in cues.items()}, codes)[0]
            pairs.append([score_without(one.numpy(), truth, examples) for one in (cues["style"], steering(cues))])
        before, after = np.array(pairs).T
        yield from (f"{before.mean():.3f}", f"{after.mean():.3f} ({after.min():.3f}-{after.max():.3f})")


def main() -> None:
    space = Workspace(__doc__, *STEERED, *COLLECTIONS)
    header = ["collection", *(cell for count in COUNTS for cell in ("without", f"with {count} of each"))]
    rows = ([name, *space.kept(f"{name}-steered", lambda name=name: list(cells(space, name)))] for name in space.names)
    print_table(header, rows)


if __name__ == "__main__":
    main()
