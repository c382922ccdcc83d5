"""Putting each stage's objective, data and monitor together, and handing them to the loop."""

import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import torch
from torch import nn

from styleprint.base.atomic import locked
from styleprint.base.errors import UserError
from styleprint.data.catalogue import identity, total
from styleprint.data.known import prepare
from styleprint.method.config import Config
from styleprint.method.objectives.cvae import Cvae
from styleprint.method.objectives.moco import Moco
from styleprint.method.objectives.simclr import Simclr
from styleprint.method.objectives.simsiam import Simsiam
from styleprint.method.objectives.vicreg import Vicreg
from styleprint.method.style.content import ContentSource, from_labels, open_content
from styleprint.method.style.examples import keep_examples
from styleprint.method.style.model import StyleNetworks
from styleprint.training.budget import LEAST_SHARE, stage_seconds
from styleprint.training.checkpoint import load_tensors, load_weights, under
from styleprint.training.cluster import Cluster
from styleprint.training.data.dataset import Dataset, Splits, as_batch, open_splits
from styleprint.training.data.resident import Resident
from styleprint.training.data.vocabulary import scan_vocabulary
from styleprint.training.loop import Job, Loop
from styleprint.training.monitors import ContrastiveMonitor, CvaeMonitor, sample_size
from styleprint.training.preparation import fit_frozen, with_frozen_outputs
from styleprint.training.run import Run, StageName

METHODS = {"moco": Moco, "simclr": Simclr, "simsiam": Simsiam, "vicreg": Vicreg}


class Training:
    def __init__(self, run: Run, config: Config, splits: Splits, cluster: Cluster) -> None:
        self.run, self.config, self.cluster = run, config, cluster
        self.data = Dataset(splits, config, cluster)

    def place(self, module: nn.Module) -> None:
        module.to(self.cluster.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def contrastive(self) -> Job:
        config, cluster, settings = self.config, self.cluster, self.config.contrastive
        objective = METHODS[settings.method](config)
        self.place(objective)
        feed = self.data.feed(
            replace(config.image, size=settings.source_size or config.image.size), settings.batch_size
        )
        monitor = None
        if cluster.main:
            count = sample_size(config, settings.batch_size)
            samples = self.data.training_sample(config.image, 2 * count), self.data.held_out_sample(config.image, count)
            monitor = ContrastiveMonitor(objective.backbone, *samples, cluster)
        return Job(self.run, "contrastive", config, objective, feed, monitor)

    def content(self) -> ContentSource:
        content, splits = self.config.content, self.data.splits
        if content.source != "labels":
            return open_content(content, self.run)
        label = content.label or next(iter(splits.labels), "cls")
        return from_labels(self.cluster.on_main(lambda: scan_vocabulary(splits.train, label)))

    def cvae(self) -> Job:
        config, cluster, settings = self.config, self.cluster, self.config.cvae
        networks = StyleNetworks(config, self.content(), pretrained=True)
        objective = Cvae(config, networks)
        self.place(objective)
        vocabulary = networks.content.vocabulary
        feed = self.data.feed(config.image, settings.batch_size, vocabulary)
        count = settings.bank if settings.neighbourhood else sample_size(config, settings.batch_size)
        reference = as_batch(self.data.training_sample(config.image, count), vocabulary)
        # A new fit may differ on other hardware, and what is cached below must match the weights.
        if checkpoints := cluster.on_main(lambda: self.run.checkpoints("cvae")):
            load_weights(networks, under("model/networks.", load_tensors(checkpoints[-1])[0]))
        observed = fit_frozen(networks, reference, config, cluster, fitted=bool(checkpoints))
        objective.examples = keep_examples(reference, observed["content"], config)
        if isinstance(feed, Resident) and not settings.augment:
            feed.columns = with_frozen_outputs(networks, feed.columns, observed, config, cluster)
        monitor = None
        if cluster.main:
            held_out = self.data.held_out_sample(config.image, sample_size(config, settings.batch_size))
            monitor = CvaeMonitor(networks, held_out, config, cluster)
        return Job(self.run, "cvae", config, objective, feed, monitor)

    def train(self, stage: StageName) -> None:
        run, cluster = self.run, self.cluster
        if cluster.on_main(run.weights(stage).exists):
            cluster.say(f"The {stage} stage of {run.folder} is already done.")
            return
        began, resumed = time.monotonic(), cluster.on_main(lambda: run.started(stage))
        budget = stage_seconds(self.config, stage, cluster.on_main(run.record)["seconds_spent"])
        torch.manual_seed(self.config.seed)
        try:
            job = self.contrastive() if stage == "contrastive" else self.cvae()
            deadline = max(began + budget, time.monotonic() + LEAST_SHARE * budget) if budget else None
            scores = Loop(job, cluster, deadline).train()
        except torch.OutOfMemoryError:
            raise UserError(f"the GPU ran out of memory: lower --{stage}.batch_size, or --memory_mb") from None
        seconds = time.monotonic() - began
        if stage == "contrastive":
            cluster.on_main(lambda: run.note_seconds_spent(budget if budget and resumed else seconds))
        found = ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
        cluster.say(
            f"Trained the {stage} stage in {seconds:.0f} s. On {self.data.splits.held_out_name} images: {found}."
        )
        cluster.accelerator.free_memory()


def find_data(run: Run, shards: str | None) -> tuple[str, Splits]:
    """The shards given, else those that the run began with, else the demo's."""
    location = shards or (run.shards() if run.exists() else None)
    if location is None:
        location = str(run.folder / "shards")
        prepare("demo", Path(location))
    return location, open_splits(location)


def train_through(last: StageName, run: Run, config: Config, shards: str | None) -> None:
    """Train, or resume, each stage up to `last`. Every rank calls this."""
    cluster = Cluster(config.precision)
    with ExitStack() as stack:

        def begin() -> tuple[Config, Splits]:
            run.claim()
            stack.enter_context(locked(run.folder))
            location, splits = find_data(run, shards)
            return run.begin(config, location, identity(splits.train), splits.name == "demo"), splits

        config, splits = cluster.on_main(begin)
        processes = f"{cluster.world} {cluster.device.type} process{'es' * (cluster.world > 1)}"
        cluster.say(
            f"Training {run.folder} on {total(splits.train):,} images with {processes}, in {cluster.precision}."
        )
        training = Training(run, config, splits, cluster)
        if not config.content.source:
            training.train("contrastive")
        if last == "cvae":
            training.train("cvae")
    cluster.close()
