"""Stage two, from top to bottom: prepare what is fitted once, build the model on it, and hand that to the loop."""

import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace

import torch
from torch import Tensor

from styleprint.base.console import progress
from styleprint.data.catalogue import total
from styleprint.data.labels.vocabulary import scan_vocabulary
from styleprint.data.loading import Loaded
from styleprint.method.augment.views import resized, to_images, to_pixels
from styleprint.method.batch import Batch, under
from styleprint.method.config import Config, Cvae
from styleprint.method.objectives.cvae import ConditionalVae, refitted_views, step_pixels
from styleprint.method.style.content import ContentPlan, ContentSource
from styleprint.method.style.descriptors import Measure, fit_measure
from styleprint.method.style.examples import keep_examples
from styleprint.method.style.model import StyleNetworks, decode_size
from styleprint.method.style.prepared import Prepared, observe, prepare, restore
from styleprint.training.cluster import Cluster
from styleprint.training.data.dataset import Dataset, as_batch
from styleprint.training.loop import Job
from styleprint.training.runs.checkpoint import load_tensors
from styleprint.training.runs.run import Run
from styleprint.training.stages.content import from_labels, open_content
from styleprint.training.stages.engines import move_to_engine, remembered_styles
from styleprint.training.stages.monitors import CvaeMonitor, sample_size
from styleprint.training.sweep import over_chunks

REFIT_VIEWS = 16_384  # at least, over all images
REFIT_USES = 4  # of each. With fewer, little is saved, and each step makes fresh ones.


def style_job(run: Run, config: Config, data: Dataset, cluster: Cluster) -> Job:
    settings, monitored = within_passes(config.cvae, data, cluster), sample_size(config, config.cvae.batch_size)
    content = cluster.place(content_source(run, config, data, cluster))
    bank = data.training_sample(
        config.image, settings.bank if settings.neighbourhood or settings.anchored else monitored
    )
    reference = as_batch(bank, content.vocabulary)
    prepared, observed = prepare_or_restore(run, config, content, reference, cluster)

    # Without a trained backbone a step needs so little of an image that the givens of a stream fit in memory too.
    cached = not settings.augment and (data.fits_in_memory(config.image) or not settings.network)
    described = []
    if cached:
        rest = data.beyond(bank, config.image, settings.steps * settings.batch_size)
        columns = with_givens(prepared, reference | observed, rest, config, cluster)
        columns |= refit_givens(prepared, columns["image"], config, cluster)
        feed = data.resident(columns, settings.batch_size, len(bank.unreadable))
        described.append({"image": reference["image"], "descriptor": columns["descriptor"]})
    else:
        feed = data.feed(config.image, settings.batch_size, content.vocabulary)

    examples = keep_examples(reference, observed["content"], config)
    torch.manual_seed(config.seed)
    networks = StyleNetworks(config, prepared)
    objective = cluster.place(ConditionalVae(config, networks, cached))
    monitor = None
    if cluster.main:
        monitor = CvaeMonitor(networks, data.held_out_sample(config.image, monitored), config, cluster)
        described.append({"image": monitor.sample["image"], "descriptor": monitor.sample["described"]})
    kept = {f"examples/{name}": tensor for name, tensor in examples.items()}
    return Job(
        run, "cvae", config, settings, objective, feed, monitor, kept, lambda: remembered_styles(networks, *described)
    )


def within_passes(settings: Cvae, data: Dataset, cluster: Cluster) -> Cvae:
    if not settings.most_passes:
        return settings
    count = total(data.splits.train)
    most = min(math.ceil(settings.most_passes * count / settings.batch_size), settings.most_steps or sys.maxsize)
    if most < settings.steps:
        cluster.say(f"With {count:,} images, cvae.most_passes allows {most:,} steps.")
    return replace(settings, steps=min(settings.steps, most), most_steps=most)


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
        move_to_engine(prepared.measure, reference["image"], config, cluster)
        return prepared, observe_all(content, prepared.measure, reference, config, cluster)
    name = config.cvae.anchor.descriptor
    measure = cluster.shared(fit_measure(name, config.image, reference["image"])) if name else None
    move_to_engine(measure, reference["image"], config, cluster)
    observed = observe_all(content, measure, reference, config, cluster)
    return cluster.shared(prepare(config.cvae, content, measure, observed)), observed


def observe_all(
    content: ContentSource, measure: Measure | None, columns: Batch, config: Config, cluster: Cluster
) -> Batch:
    torch.manual_seed(config.seed)
    return sweep(lambda pixels, labels: observe(content, measure, pixels, labels), columns, config, cluster)


def sweep(frozen: Callable[[Tensor, Tensor | None], Batch], columns: Batch, config: Config, cluster: Cluster) -> Batch:
    """The frozen networks' outputs for all rows. Each rank works out its share."""

    def work(chunk: Batch) -> Batch:
        bar.update(len(chunk["image"]) * cluster.world)
        with cluster.autocast():
            return frozen(step_pixels(chunk["image"], config), chunk.get("label"))

    own = {name: column.tensor_split(cluster.world)[cluster.rank] for name, column in columns.items()}
    with progress("frozen features", len(columns["image"]), disable=not cluster.main) as bar:
        return joined(cluster.from_all(over_chunks(work, own, cluster.device)))


def with_givens(prepared: Prepared, seen: Batch, rest: Iterable[Loaded], config: Config, cluster: Cluster) -> Batch:
    """What a step needs of the images that were `seen` already, and of the `rest`."""

    def kept(chunk: Batch) -> Batch:
        """Without a backbone, the images are needed only as the decoder draws them."""
        image = chunk["image"]
        return {"image": image if config.cvae.network else to_images(resized(to_pixels(image), decode_size(config)))}

    parts = [over_chunks(lambda chunk: kept(chunk) | prepared.givens(chunk), seen, cluster.device)]
    for loaded in filter(lambda loaded: loaded.labels, rest):
        columns = as_batch(loaded, prepared.content.vocabulary)
        parts.append(over_chunks(kept, columns, cluster.device) | sweep(prepared, columns, config, cluster))
    return joined(parts)


def refit_givens(prepared: Prepared, images: Tensor, config: Config, cluster: Cluster) -> Batch:
    settings, descriptor = config.cvae, prepared.descriptor
    views = -(-REFIT_VIEWS // len(images))
    drawn = settings.refit * settings.steps * settings.batch_size
    if not (descriptor and settings.network) or settings.variation or drawn < REFIT_USES * views * len(images):
        return {}
    torch.manual_seed(config.seed)
    return over_chunks(
        lambda chunk: refitted_views(chunk["image"], descriptor, views), {"image": images}, cluster.device
    )


def joined(parts: list[Batch]) -> Batch:
    filled = [part for part in parts if part]  # a rank's share may be empty
    return filled[0] if len(filled) == 1 else {name: torch.cat([part[name] for part in filled]) for name in filled[0]}


def load_networks(run: Run) -> StyleNetworks:
    """A finished run's networks, in eval mode. Nothing is downloaded, and no other run is read."""
    (tensors, about), config = load_tensors(run.weights("cvae")), run.config()
    prepared = restore(config, ContentSource(ContentPlan(**about["content"])), under("networks/prepared.", tensors))
    networks = StyleNetworks(config, prepared)
    networks.load_state_dict(under("networks/", tensors))
    return networks.eval()
