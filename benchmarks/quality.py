"""The shipped recipes beside features that need no training: on whole collections, and on held-out splits."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import mean
from typing import Any

from benchmarks.general import left_out_scores
from benchmarks.inputs.collections import COLLECTIONS, collection
from benchmarks.inputs.features import features, pictures
from benchmarks.inputs.plain import PLAIN, comparable
from benchmarks.inputs.workspace import RECIPES, Workspace, print_table
from benchmarks.jobs.front_door import one_command
from benchmarks.jobs.models import ON_A_CPU, PAPER, pair, scored, style_score
from styleprint.analysis.labelled.pixels import pixel_vectors
from styleprint.analysis.labelled.scores import Truth, chance_scores, neighbour_scores
from styleprint.analysis.labelled.truth import find_truth, label_names
from styleprint.data.catalogue import open_shards
from styleprint.data.loading import load_images
from styleprint.images.reader import Pixels
from styleprint.training.runs.recipes import load_config

SEEDS = (0, 1, 2)
WITH_EVERY_SEED = ("emoji", "paintings", "pipelines", "pacs")  # of the collections


def paper_scores(space: Workspace, data: str) -> dict[str, Any]:
    """Table 1's weights and none of our terms, on our recipe's networks and steps."""
    ours = load_config(RECIPES[data])
    if data in PAPER:
        steps = ["--contrastive.steps", str(ours.contrastive.steps), "--cvae.steps", str(ours.cvae.steps)]
        return scored(space, f"{data}-paper", data, PAPER[data], [*ON_A_CPU, *steps])
    table = load_config("paper/daiso100").cvae
    keys = {key: getattr(table, key) for key in ("kl_weight", "mine_weight", "style_dim", "critic_width")}
    keys |= {"neighbourhood": 0, "anchor.weight": 0, "on_sphere": "false", "error_values": "null"}
    return scored(space, f"{data}-paper", data, "viewpoint", [f"--cvae.{key}={value}" for key, value in keys.items()])


def plain_cells(space: Workspace, name: str, images: Callable[[], Pixels], truth: Truth) -> Iterator[str]:
    for key, build in PLAIN.items():
        yield pair(neighbour_scores(comparable(key, features(space, name, images, key, build)).numpy(), truth))


def over_seeds(runs: list[dict[str, Any]]) -> str:
    def spread(values: list[float]) -> str:
        return f"{mean(values):.3f}" + f" ({min(values):.3f}-{max(values):.3f})" * (len(values) > 1)

    return f"{spread([scores['content_match'] for scores in runs])} / {spread(list(map(style_score, runs)))}"


def collection_row(space: Workspace, name: str) -> list[str]:
    truth, images = collection(space, name).truth, partial(pictures, space, name)
    seeds = SEEDS if name in WITH_EVERY_SEED else SEEDS[:1]
    chance = {key: value for key, value in chance_scores(truth).items() if key != "style_r2"}
    return [
        name,
        over_seeds([neighbour_scores(one_command(space, name, seed).styles, truth) for seed in seeds]),
        pair(left_out_scores(space, name)),
        pair(neighbour_scores(pixel_vectors(images()), truth)),
        *plain_cells(space, name, images, truth),
        pair(chance),
    ]


def held_out_row(space: Workspace, data: str) -> list[str]:
    ours = [scored(space, f"{data}-{seed}", data, RECIPES[data], ["--seed", str(seed)]) for seed in SEEDS]
    loaded = load_images(open_shards(space.shards(data)).splits["test"], load_config(RECIPES[data]).image, 50_000)
    truth = find_truth(loaded.images, loaded.labels, label_names(loaded.labels)[0])[1]
    return [
        f"{data}, `{RECIPES[data]}`",
        over_seeds(ours),
        *map(pair, (paper_scores(space, data), ours[0]["pixels"])),
        *plain_cells(space, data, lambda: loaded.images, truth),
        pair(ours[0]["chance"]),
        *(f"{mean(scores[name] for scores in ours):.3f}" for name in ("swap_keeps", "linear_probe", "mlp_probe")),
    ]


def main() -> None:
    space, plain = Workspace(__doc__, *COLLECTIONS, *RECIPES), ["pixels", *PLAIN, "chance"]
    rows = (collection_row(space, name) for name in space.names if name in COLLECTIONS)
    print_table(["collection", "the one command", "`general`", *plain], rows)
    print()
    rows = (held_out_row(space, name) for name in space.names if name in RECIPES)
    print_table(["data, recipe", "ours", "paper", *plain, "swap_keeps", "linear_probe", "mlp_probe"], rows)


if __name__ == "__main__":
    main()
