"""Training, exporting and scoring one model, as the commands do."""

import time
from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

from joblib import Memory

from benchmarks.inputs.workspace import Workspace
from infer.evaluate import as_json
from styleprint.analysis.labelled import evaluation
from styleprint.runtime.model import Model
from styleprint.training.export.folder import export_run
from styleprint.training.runs.recipes import load_config
from styleprint.training.runs.run import Run
from styleprint.training.stages.sequence import train_through

# The paper's recipe at a CPU's size: the small networks, and a queue and momentum that suit so few steps.
ON_A_CPU = [
    *("--contrastive.network", "small", "--cvae.network", "small", "--cvae.decoder", "mlp"),
    *("--contrastive.queue", "4096", "--contrastive.momentum", "0.99"),
]
PAPER = {"mnist": "paper/mnist", "glyphs": "paper/fonts"}


def trained(space: Workspace, key: str, shards: str, recipe: str, overrides: Sequence[str] = ()) -> Run:
    run = Run(space.folder / "runs" / key)
    train_through("cvae", run, load_config(recipe, overrides), shards)
    return run


def scored(space: Workspace, key: str, data: str, recipe: str, overrides: Sequence[str] = ()) -> dict[str, Any]:
    """What `infer.evaluate --json` gives for the exported model on the test split, and the training time."""

    def measure() -> dict[str, Any]:
        shards, began = space.shards(data), time.monotonic()
        run = trained(space, key, shards, recipe, overrides)
        seconds = time.monotonic() - began
        export_run(run, run.folder / "model")
        # The baselines and the judge are the same for every model of a data set.
        cache = Memory(space.folder / "cache", verbose=0).cache
        cached = {name: cache(getattr(evaluation, name)) for name in ("load_images", "vector_scores", "train_judge")}
        with patch.multiple(evaluation, **cached):
            return as_json(evaluation.evaluate(Model(run.folder / "model"), shards)) | {"seconds": seconds}

    scores: dict[str, Any] = space.kept(key, measure)
    return scores


def style_score(scores: dict[str, Any]) -> float:
    return float(next(value for name, value in scores.items() if name.startswith("style_")))


def pair(scores: dict[str, Any]) -> str:
    return f"{scores['content_match']:.3f} / {style_score(scores):.3f}"
