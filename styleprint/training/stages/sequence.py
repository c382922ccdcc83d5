"""Taking a run through its stages, each within its share of the time budget."""

import time
from contextlib import ExitStack
from pathlib import Path

import torch

from styleprint.base.errors import UserError
from styleprint.data.catalogue import identity, total
from styleprint.data.examples import examples_in
from styleprint.data.known import prepare
from styleprint.data.labels.examples import Examples
from styleprint.method.config import Config
from styleprint.runtime.trial import Remembered
from styleprint.training.budget import LEAST_SHARE, stage_seconds
from styleprint.training.cluster import Cluster
from styleprint.training.data.dataset import Dataset, Splits, open_splits
from styleprint.training.loop import Loop
from styleprint.training.runs.run import STAGES, Run, StageName
from styleprint.training.stages.contrastive import contrastive_job
from styleprint.training.stages.steering import steer
from styleprint.training.stages.style import style_job

JOBS = {"contrastive": contrastive_job, "cvae": style_job}


def train_stage(stage: StageName, run: Run, config: Config, data: Dataset, cluster: Cluster) -> Remembered:
    cluster.on_main(lambda: run.tidy(stage))
    if cluster.on_main(run.weights(stage).exists):
        cluster.say(f"The {stage} stage of {run.folder} is already done.")
        return {}
    began, resumed = time.monotonic(), cluster.on_main(lambda: run.started(stage))
    budget = stage_seconds(config, stage, cluster.on_main(run.record)["seconds_spent"])
    torch.manual_seed(config.seed)
    try:
        job = JOBS[stage](run, config, data, cluster)
        deadline = max(began + budget, time.monotonic() + LEAST_SHARE * budget) if budget else None
        scores = Loop(job, cluster, deadline).train()
    except torch.OutOfMemoryError:
        raise UserError(f"the GPU ran out of memory: lower --{stage}.batch_size, or --memory_mb") from None
    seconds = time.monotonic() - began
    if stage == "contrastive":
        cluster.on_main(lambda: run.note(seconds_spent=budget if budget and resumed else seconds))
    found = ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
    cluster.say(f"Trained the {stage} stage in {seconds:.0f} s. On {data.splits.held_out_name} images: {found}.")
    cluster.accelerator.free_memory()
    return job.styles()


def find_data(run: Run, shards: str | None) -> tuple[str, Splits]:
    """The shards given, else those that the run began with, else the demo's."""
    location = shards or (run.shards() if run.exists() else None)
    if location is None:
        location = str(run.folder / "shards")
        prepare("demo", Path(location))
    return location, open_splits(location)


def train_through(
    last: StageName, run: Run, config: Config, shards: str | None, table: Path | None = None
) -> Remembered:
    """Train, or resume, each stage up to `last`, then steer by the `table` of examples. Every rank calls this.

    Returns the job's `styles`, which are from before the steering.
    """
    examples: list[Examples] = []  # on the first rank alone
    with Cluster(config.precision) as cluster, ExitStack() as stack:

        def begin() -> tuple[Config, Splits]:
            stack.enter_context(run.holding())
            location, splits = find_data(run, shards)
            examples.extend([examples_in(location, table, config.image)] if table else [])
            return run.begin(config, location, identity(splits.train), splits.name == "demo"), splits

        config, splits = cluster.on_main(begin)
        processes = f"{cluster.world} {cluster.device.type} process{'es' * (cluster.world > 1)}"
        cluster.say(
            f"Training {run.folder} on {total(splits.train):,} images with {processes}, in {cluster.precision}."
        )
        data = Dataset(splits, config, cluster)
        if not cluster.on_main(lambda: any(map(run.started, STAGES))):
            cluster.on_main(data.check_variety)
        if not config.content.source:
            train_stage("contrastive", run, config, data, cluster)
        styles = train_stage("cvae", run, config, data, cluster) if last == "cvae" else {}
        if table:
            cluster.on_main(lambda: steer(run, examples[0]))
    return styles
