"""What each term of the default recipes buys: stage two again without it, scored on a validation split."""

from functools import partial
from typing import Any
from unittest.mock import patch

from benchmarks.inputs.workspace import RECIPES, Workspace, print_table
from benchmarks.jobs.models import pair, trained
from styleprint.analysis.labelled.scores import neighbour_scores
from styleprint.analysis.labelled.truth import find_truth, label_names
from styleprint.data.catalogue import open_shards
from styleprint.data.loading import load_images
from styleprint.method.augment.views import to_pixels
from styleprint.training.cluster import Cluster
from styleprint.training.data.dataset import as_batch
from styleprint.training.runs.run import Run
from styleprint.training.stages import style
from styleprint.training.stages.style import load_networks
from styleprint.training.sweep import over_chunks

ANCHORED = {
    "anchor": ["--cvae.anchor.weight=0"],
    "partners' targets": ["--cvae.anchor.from_partners=0"],
}
WITHOUT = {
    "mnist": {
        "neighbourhood": ["--cvae.neighbourhood=0"],
        "HSIC": ["--cvae.hsic_weight=0"],
        "a strong critic (weight 0.01)": ["--cvae.mine_weight=0.01"],
        "variation": ["--cvae.variation=0"],
        "emphasis": ["--cvae.emphasis=0"],
    },
    "glyphs": ANCHORED | {"subtract_content": ["--cvae.anchor.subtract_content=false"]},
    "eth80": ANCHORED | {"on_sphere": ["--cvae.on_sphere=false"]},
}


def validation_scores(run: Run, shards: str) -> dict[str, float]:
    cluster = Cluster("fp32")
    networks = load_networks(run).to(cluster.device)
    loaded = load_images(open_shards(shards).splits["val"], run.config().image, 50_000)
    styles = over_chunks(
        lambda chunk: {"z": networks.style(to_pixels(chunk["image"]))}, as_batch(loaded, None), cluster.device
    )
    return neighbour_scores(styles["z"].cpu().numpy(), find_truth(*loaded[:2], label_names(loaded.labels)[0])[1])


def rows(space: Workspace, data: str) -> list[list[str]]:
    shards, whole = space.shards(data, tuning=True), f"{data}-ablation-0"
    content = [] if RECIPES[data] == "viewpoint" else ["--content.source", str(space.folder / "runs" / whole)]
    observe_all, observed = style.observe_all, {}

    def observe_once(source: Any, measure: Any, columns: Any, *rest: Any) -> Any:
        """The variants have one seed, so the frozen networks see the same reference images in each."""
        count = len(columns["image"])
        if count not in observed:
            observed[count] = observe_all(source, measure, columns, *rest)
        return observed[count]

    def measure(key: str, overrides: list[str]) -> dict[str, float]:
        return validation_scores(trained(space, key, shards, RECIPES[data], overrides), shards)

    found = []
    with patch.object(style, "observe_all", observe_once):
        for number, (term, overrides) in enumerate({"(the whole recipe)": [], **WITHOUT[data]}.items()):
            key = f"{data}-ablation-{number}"
            found.append([data, term, pair(space.kept(key, partial(measure, key, overrides + content * bool(number))))])
    return found


def main() -> None:
    space = Workspace(__doc__, *RECIPES)
    print_table(
        ["data", "without", "content_match / style"], [row for data in space.names for row in rows(space, data)]
    )


if __name__ == "__main__":
    main()
