"""Stage one: the content model."""

from dataclasses import replace

from styleprint.method.config import Config
from styleprint.method.objectives.methods import METHODS
from styleprint.training.cluster import Cluster
from styleprint.training.data.dataset import Dataset
from styleprint.training.loop import Job
from styleprint.training.runs.run import Run
from styleprint.training.stages.monitors import ContrastiveMonitor, sample_size


def contrastive_job(run: Run, config: Config, data: Dataset, cluster: Cluster) -> Job:
    settings = config.contrastive
    objective = cluster.place(METHODS[settings.method](config))
    feed = data.feed(replace(config.image, size=settings.source_size or config.image.size), settings.batch_size)
    monitor = None
    if cluster.main:
        count = sample_size(config, settings.batch_size)
        samples = data.training_sample(config.image, 2 * count), data.held_out_sample(config.image, count)
        monitor = ContrastiveMonitor(objective.backbone, *samples, cluster)
    return Job(run, "contrastive", config, settings, objective, feed, monitor)
