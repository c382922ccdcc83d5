"""A run's data: the choice between memory and streaming, and the fixed samples that fitting and scoring use."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import torch

from styleprint.base.errors import UserError
from styleprint.base.parallel import usable_cores
from styleprint.data.catalogue import open_shards, total, with_counts
from styleprint.data.labels.vocabulary import Vocabulary
from styleprint.data.loading import Loaded, load_images, load_parts
from styleprint.data.shard import Shard
from styleprint.images.spec import ImageSpec
from styleprint.method.batch import Batch
from styleprint.method.config import Config
from styleprint.training.cluster import Cluster
from styleprint.training.data.feed import Feed
from styleprint.training.data.resident import Resident
from styleprint.training.data.stream import Reading, Stream
from styleprint.training.data.variety import CHECKED, refuse_uniform

MAX_RESIDENT = 100_000
FEWEST_IMAGES = 16


@dataclass(frozen=True)
class Splits:
    train: list[Shard]
    held_out: list[Shard]  # for TensorBoard only
    held_out_name: str
    labels: list[str]
    name: str | None


def open_splits(location: str) -> Splits:
    catalogue = open_shards(location)
    train = with_counts(catalogue.split("train")[1])
    if total(train) < FEWEST_IMAGES:
        raise UserError(f"{location} has {total(train)} training images; the least to train on is {FEWEST_IMAGES}")
    name, held_out = catalogue.split("val", "test", "train")
    held_out = with_counts(held_out) if name != "train" else []
    if total(held_out) < FEWEST_IMAGES:
        name, held_out = "train", train
    return Splits(train, held_out, name, catalogue.labels, catalogue.name)


def as_batch(loaded: Loaded, vocabulary: Vocabulary | None) -> Batch:
    labels = {"label": torch.from_numpy(vocabulary.codes(loaded.labels))} if vocabulary else {}
    return {"image": torch.from_numpy(loaded.images), **labels}


class Dataset:
    def __init__(self, splits: Splits, config: Config, cluster: Cluster) -> None:
        self.splits, self.config, self.cluster = splits, config, cluster
        self.everything = lru_cache(maxsize=1)(self.load_everything)  # both stages use it

    def fits_in_memory(self, spec: ImageSpec) -> bool:
        count = total(self.splits.train)
        return count <= MAX_RESIDENT and count * math.prod(spec.shape) <= self.config.memory_mb << 20

    def check_variety(self) -> None:
        refuse_uniform(load_images(self.splits.train, self.config.image, CHECKED).images, self.config.image)

    def load_everything(self, spec: ImageSpec) -> Loaded:
        """Shuffled, so that its first rows are a fair sample."""
        images, labels, unreadable = load_images(self.splits.train, spec, MAX_RESIDENT)
        if unreadable:
            self.cluster.say(f"Skipping {len(unreadable):,} unreadable images, such as {unreadable[0]}")
        order = torch.randperm(len(images), generator=torch.Generator().manual_seed(self.config.seed)).numpy()
        return Loaded(images[order], [labels[row] for row in order], unreadable)

    def training_sample(self, spec: ImageSpec, count: int) -> Loaded:
        if not self.fits_in_memory(spec):
            return load_images(self.splits.train, spec, count)
        images, labels, unreadable = self.everything(spec)
        return Loaded(images[:count], labels[:count], unreadable)

    def held_out_sample(self, spec: ImageSpec, count: int) -> Loaded:
        return load_images(self.splits.held_out, spec, count)

    def beyond(self, sample: Loaded, spec: ImageSpec, limit: int) -> Iterator[Loaded]:
        """The training images that are not in a `training_sample`. If they do not fit in memory, about `limit`."""
        if self.fits_in_memory(spec):
            images, labels, _ = self.everything(spec)
            yield Loaded(images[len(sample.labels) :], labels[len(sample.labels) :], [])
        elif min(limit, total(self.splits.train)) > len(sample.labels) + len(sample.unreadable):
            known = {hash(image.tobytes()) for image in sample.images}
            for images, labels, unreadable in load_parts(self.splits.train, spec, min(limit, MAX_RESIDENT)):
                new = [row for row, image in enumerate(images) if hash(image.tobytes()) not in known]
                yield Loaded(images[new], [labels[row] for row in new], unreadable)

    def check_batch_size(self, batch_size: int) -> None:
        world = self.cluster.world
        if batch_size % world or batch_size < 2 * world:
            raise UserError(f"the batch size {batch_size} must split evenly over {world} ranks, 2 or more each")

    def resident(self, columns: Batch, batch_size: int, unreadable: int) -> Feed:
        self.check_batch_size(batch_size)
        return Resident(columns, batch_size, self.config.seed, self.cluster, unreadable)

    def feed(self, spec: ImageSpec, batch_size: int, vocabulary: Vocabulary | None = None) -> Feed:
        cluster, seed = self.cluster, self.config.seed
        if self.fits_in_memory(spec):
            loaded = self.everything(spec)
            return self.resident(as_batch(loaded, vocabulary), batch_size, len(loaded.unreadable))
        self.check_batch_size(batch_size)
        if total(self.splits.train) < cluster.world:
            raise UserError(f"there are fewer training images than the {cluster.world} ranks")
        workers = min(self.workers(), total(self.splits.train) // cluster.world)
        share = batch_size // cluster.world
        reading = Reading(self.splits.train, spec, vocabulary, seed, share, cluster.rank, cluster.world, workers)
        return Stream(reading, cluster)

    def workers(self) -> int:
        if self.config.workers is not None:
            return self.config.workers
        return min(usable_cores() - 1, 24) if self.cluster.device.type == "cuda" else usable_cores() // 4
