"""The label-free verdict beside the labels: on our vectors, the content vectors, a random and a collapsed code."""

from collections.abc import Iterator

import numpy as np

from benchmarks.inputs.collections import COLLECTIONS, collection
from benchmarks.inputs.features import pictures
from benchmarks.inputs.workspace import RECIPES, Workspace, print_table
from benchmarks.jobs.front_door import Stored, one_command
from benchmarks.jobs.models import scored, style_score
from styleprint.analysis.labelled.scores import Truth, chance_scores, neighbour_scores
from styleprint.analysis.labelled.truth import find_truth, label_names
from styleprint.analysis.verdict import Verdict, judge
from styleprint.analysis.words.traits import measure_traits
from styleprint.data.catalogue import open_shards
from styleprint.data.loading import load_images
from styleprint.images.reader import Pixels
from styleprint.runtime.model import Model

JUDGED = 2500  # images, as in a report


def held_out(space: Workspace, data: str) -> tuple[Pixels, Stored, Truth]:
    scored(space, f"{data}-0", data, RECIPES[data], ["--seed", "0"])
    model = Model(space.folder / "runs" / f"{data}-0" / "model")
    images, labels, _ = load_images(open_shards(space.shards(data)).splits["test"], model.spec, JUDGED)
    stored = Stored(model.styles(images), model.short_contents(model.contents(images)))
    return images, stored, find_truth(images, labels, label_names(labels)[0])[1]


def cell(verdict: Verdict) -> str:
    return f"{verdict.level} ({', '.join(f'{check.value:.2f}' for check in verdict.checks[1:]) or 'collapsed'})"


def row(space: Workspace, name: str) -> Iterator[str]:
    images, (styles, contents), truth = (
        held_out(space, name)
        if name in RECIPES
        else (pictures(space, name), one_command(space, name), collection(space, name).truth)
    )
    ours, chance = neighbour_scores(styles, truth), chance_scores(truth)
    key = next(key for key in ours if key.startswith("style_"))
    margin = neighbour_scores(contents, truth)["content_match"] - ours["content_match"]
    clear = style_score(ours) >= 2 * chance[key] and margin >= 0.1
    yield from (name, f"{'clear' if clear else 'near'} ({margin:.2f})")
    noise, traits = np.random.default_rng(0).normal(size=styles.shape).astype(np.float32), measure_traits(images)
    for vectors in (styles, contents, noise, np.broadcast_to(styles.mean(axis=0), styles.shape)):
        yield cell(judge(vectors, traits, contents))


def main() -> None:
    space = Workspace(__doc__, *COLLECTIONS, *RECIPES)
    header = ["data", "by labels", "ours", "content vectors", "random", "collapsed"]
    print_table(header, (list(row(space, name)) for name in space.names))


if __name__ == "__main__":
    main()
