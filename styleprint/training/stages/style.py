"""Stage two, from top to bottom: prepare what is fitted once, build the model on it, and hand that to the loop."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from styleprint.base.console import progress
from styleprint.data.vocabulary import scan_vocabulary
from styleprint.method.augment.views import resized, to_images, to_pixels
from styleprint.method.batch import Batch, under
from styleprint.method.config import Config
from styleprint.method.objectives.cvae import ConditionalVae, step_pixels
from styleprint.method.style.content import ContentPlan, ContentSource
from styleprint.method.style.descriptors import Measure, fit_measure
from styleprint.method.style.examples import keep_examples
from styleprint.method.style.model import StyleNetworks, decode_size
from styleprint.method.style.prepared import Prepared, observe, prepare, restore
from styleprint.training.checkpoint import load_tensors
from styleprint.training.cluster import Cluster
from styleprint.training.data.dataset import Dataset, as_batch
from styleprint.training.loop import Job
from styleprint.training.run import Run
from styleprint.training.stages.content import from_labels, open_content
from styleprint.training.stages.monitors import CvaeMonitor, sample_size
from styleprint.training.sweep import over_chunks


def style_job(run: Run, config: Config, data: Dataset, cluster: Cluster) -> Job:
    settings, monitored = config.cvae, sample_size(config, config.cvae.batch_size)
    content = cluster.place(content_source(run, config, data, cluster))
    bank = data.training_sample(config.image, settings.bank if settings.neighbourhood else monitored)
    reference = as_batch(bank, content.vocabulary)
    prepared, observed = prepare_or_restore(run, config, content, reference, cluster)

    cached = data.fits_in_memory(config.image) and not settings.augment
    with_givens = partial(cache_givens, prepared, observed, config, cluster)
    feed = data.feed(config.image, settings.batch_size, content.vocabulary, with_givens if cached else None)

    examples = keep_examples(reference, observed["content"], config)
    torch.manual_seed(config.seed)
    networks = StyleNetworks(config, prepared)
    objective = cluster.place(ConditionalVae(config, networks, cached))
    monitor = None
    if cluster.main:
        monitor = CvaeMonitor(networks, data.held_out_sample(config.image, monitored), config, cluster)
    kept = {f"examples/{name}": tensor for name, tensor in examples.items()}
    return Job(run, "cvae", config, settings, objective, feed, monitor, kept)


def content_source(run: Run, config: Config, data: Dataset, cluster: Cluster) -> ContentSource:
    if config.content.source != "labels":
        return open_content(config.content, run)
    label = config.content.label or next(iter(data.splits.labels), "cls")
    return from_labels(cluster.on_main(lambda: scan_vocabulary(data.splits.train, label)))


def prepare_or_restore(
    run: Run, config: Config, content: ContentSource, reference: Batch, cluster: Cluster
) -> tuple[Prepared, Batch]:
    """The prepared parts, the same on all ranks, and what they observe of the reference images."""
    if checkpoints := cluster.on_main(lambda: run.checkpoints("cvae")):  # a new fit may differ on other hardware
        stored = under("model/networks.prepared.", load_tensors(checkpoints[-1])[0])
        prepared = cluster.place(restore(config, content, stored))
        return prepared, observe_all(content, prepared.measure, reference, config, cluster)
    name = config.cvae.anchor.descriptor
    measure = cluster.shared(fit_measure(name, config.image, reference["image"])) if name else None
    observed = observe_all(content, measure, reference, config, cluster)
    return cluster.shared(prepare(config.cvae, content, measure, observed)), observed


def observe_all(
    content: ContentSource, measure: Measure | None, columns: Batch, config: Config, cluster: Cluster
) -> Batch:
    torch.manual_seed(config.seed)
    return sweep(lambda pixels, labels: observe(content, measure, pixels, labels), columns, config, cluster)


def sweep(frozen: Callable[[Tensor, Tensor | None], Batch], columns: Batch, config: Config, cluster: Cluster) -> Batch:
    def work(chunk: Batch) -> Batch:
        bar.update(len(chunk["image"]))
        with cluster.autocast():
            return frozen(step_pixels(chunk["image"], config), chunk.get("label"))

    with progress("content features", len(columns["image"]), disable=not cluster.main) as bar:
        return over_chunks(work, columns, cluster.device)


def cache_givens(prepared: Prepared, observed: Batch, config: Config, cluster: Cluster, columns: Batch) -> Batch:
    """`columns` with the givens of every row. Its first rows were `observed` already."""
    seen = len(observed["content"])
    parts = [over_chunks(prepared.givens, {"image": columns["image"][:seen], **observed}, cluster.device)]
    if len(columns["image"]) > seen:
        parts.append(sweep(prepared, {name: column[seen:] for name, column in columns.items()}, config, cluster))

    def shrink(chunk: Batch) -> Batch:
        return {"image": to_images(resized(to_pixels(chunk["image"]), decode_size(config)))}

    if not config.cvae.network:  # then a step needs the images only as the decoder draws them
        columns = columns | over_chunks(shrink, columns, cluster.device)
    return columns | {name: torch.cat([part[name] for part in parts]) for name in parts[0]}


def load_networks(run: Run) -> StyleNetworks:
    """A finished run's networks, in eval mode. Nothing is downloaded, and no other run is read."""
    (tensors, about), config = load_tensors(run.weights("cvae")), run.config()
    prepared = restore(config, ContentSource(ContentPlan(**about["content"])), under("networks/prepared.", tensors))
    networks = StyleNetworks(config, prepared)
    networks.load_state_dict(under("networks/", tensors))
    return networks.eval()
