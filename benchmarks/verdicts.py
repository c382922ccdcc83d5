"""Whether the label-free checks rank four models as the labelled scores do."""

from typing import Any
from unittest.mock import patch

import torch

from benchmarks.models import ON_A_CPU, PAPER, pair, scored, style_score
from benchmarks.quality import paper_scores
from benchmarks.workspace import RECIPES, Workspace, print_table
from styleprint.analysis.verdict import judge
from styleprint.data.catalogue import open_shards
from styleprint.data.loading import load_images
from styleprint.method.style.conditions import Standardised
from styleprint.runtime.model import Model

JUDGED = 2500  # images, as in a report


def models(space: Workspace, data: str) -> dict[str, tuple[str, dict[str, Any]]]:
    """Name -> run and labelled scores. The first two borrow the paper run's content model, which the checks need."""
    paper = paper_scores(space, data)
    borrowed = [*ON_A_CPU, "--content.source", str(space.folder / "runs" / f"{data}-paper")]
    # One step at no rate to speak of.
    untrained = scored(
        space, f"{data}-untrained", data, PAPER[data], [*borrowed, "--cvae.steps=1", "--cvae.learning_rate=1e-12"]
    )
    with patch.object(Standardised, "forward", lambda _, content: torch.zeros_like(content) * content):
        plain = [*borrowed, "--cvae.steps=600", "--cvae.mine_weight=0", "--cvae.augment=false"]
        vae = scored(space, f"{data}-vae", data, PAPER[data], plain)
    default = scored(space, f"{data}-0", data, RECIPES[data], ["--seed", "0"])
    return {
        "untrained": ("untrained", untrained),
        "plain VAE": ("vae", vae),
        "paper": ("paper", paper),
        "default": ("0", default),
    }


def main() -> None:
    space, rows = Workspace(__doc__, *PAPER), []
    for data in space.names:
        for name, (run, scores) in models(space, data).items():
            model = Model(space.folder / "runs" / f"{data}-{run}" / "model")
            images = load_images(open_shards(space.shards(data)).splits["test"], model.spec, JUDGED).images
            verdict = judge(model, images, model.styles(images), model.short_contents(model.contents(images)))
            checks = [f"{check.model:.2f} ({check.pixels:.2f})" for check in verdict.checks]
            rows.append(
                [
                    data,
                    name,
                    pair(scores),
                    f"{style_score(scores) - scores['content_match']:.2f}",
                    f"{verdict.score:.2f}",
                    *checks,
                    verdict.headline.partition(".")[0],
                ]
            )
    print_table(
        [
            "data",
            "model",
            "content_match / style",
            "style less content",
            "label-free score",
            "overlap",
            "recognition",
            "dimensions",
            "verdict",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
