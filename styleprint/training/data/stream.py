"""Streaming WebDataset shards, split by rank and worker. Workers only decode."""

import itertools
import random
import signal
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info
from webdataset.filters import shuffle

from styleprint.base.errors import UserError
from styleprint.base.parallel import PROCESSES, follow_parent
from styleprint.data.catalogue import total
from styleprint.data.labels.vocabulary import Vocabulary
from styleprint.data.shard import Sample, Shard, read_shard
from styleprint.images.decoding import decode_chunk
from styleprint.images.spec import ImageSpec
from styleprint.method.batch import Batch
from styleprint.training.cluster import Cluster
from styleprint.training.data.feed import Position
from styleprint.training.data.order import Span, share, spans

SHUFFLE_BUFFER = 1000  # encoded samples in each consumer
OPEN_AT_ONCE = 16  # tars in each consumer, of those that can only be read from their start


@dataclass(frozen=True)
class Reading:
    shards: list[Shard]
    spec: ImageSpec
    vocabulary: Vocabulary | None
    seed: int
    batch_size: int  # of one rank
    rank: int
    world: int
    workers: int


def in_turn(readers: Iterator[Iterator[Sample]], at_once: int) -> Iterator[Sample]:
    active = deque(itertools.islice(readers, at_once))
    while active:
        reader = active.popleft()
        if (sample := next(reader, None)) is None:
            active.extend(itertools.islice(readers, 1))
        else:
            active.append(reader)
            yield sample


def epoch_samples(reading: Reading, epoch: int, consumer: int, consumers: int) -> Iterator[Sample]:
    """Packing shuffled our own shards. Others may be sorted by class, so they are read in blocks, or many at once."""
    pieces = [
        (shard, offset, count)
        for shard in reading.shards
        for offset, count in shard.blocks or [(None, shard.count or 0)]
    ]

    def read(span: Span) -> Iterator[Sample]:
        shard, offset, count = pieces[span.shard]
        samples = read_shard(replace(shard, offset=offset, count=count))
        # Whoever takes a shard's last sample reads on to its end, where its count and checksum are checked.
        return itertools.islice(samples, span.start, span.stop if span.stop < count else None)

    arc = spans([count for _, _, count in pieces], reading.seed, epoch, consumer, consumers)
    unmixed = any(shard.sha256 is None and not shard.blocks for shard in reading.shards)
    return in_turn(map(read, arc), OPEN_AT_ONCE if unmixed else 1)


def endless_samples(reading: Reading, worker: int, first_epoch: int, skip: int) -> Iterator[Sample]:
    workers = max(1, reading.workers)
    consumer, consumers = reading.rank * workers + worker, reading.world * workers
    passed, skip = divmod(skip, len(share(total(reading.shards), consumer, consumers)))
    for epoch in itertools.count(first_epoch + passed):
        draws = random.Random(f"{reading.seed}/{epoch}/{consumer}")
        shuffled = shuffle(SHUFFLE_BUFFER, initial=SHUFFLE_BUFFER, rng=draws)
        yield from itertools.islice(shuffled(epoch_samples(reading, epoch, consumer, consumers)), skip, None)
        skip = 0


def decode_batch(reading: Reading, samples: list[Sample]) -> tuple[Batch, int]:
    """An unreadable image gives its place to another of the batch, so positions never depend on decoding."""
    good, pixels, failures, _ = decode_chunk(samples, lambda sample: reading.spec.read(sample.data), reading.spec)
    if not good:
        sample, reason = failures[0]
        raise UserError(f"a whole batch of images is unreadable ({sample.path}: {reason}). Run styleprint verify.")
    batch = {"image": torch.from_numpy(pixels)}
    if reading.vocabulary:
        batch["label"] = torch.from_numpy(reading.vocabulary.codes([sample.labels for sample in good]))
    if failures:
        batch = {name: column[torch.arange(len(samples)) % len(good)] for name, column in batch.items()}
    return batch, len(failures)


class Batches(IterableDataset[tuple[Batch, int] | UserError]):
    def __init__(self, reading: Reading, position: Position) -> None:
        self.reading, self.position = reading, position

    def __iter__(self) -> Iterator[tuple[Batch, int] | UserError]:
        """The loader asks its workers in turn from the first, so on resuming their roles rotate."""
        reading, (epoch, consumed) = self.reading, self.position
        info, workers = get_worker_info(), max(1, reading.workers)
        worker = ((info.id if info else 0) + consumed) % workers
        samples = endless_samples(reading, worker, epoch, len(range(worker, consumed, workers)) * reading.batch_size)
        try:
            while True:
                yield decode_batch(reading, list(itertools.islice(samples, reading.batch_size)))
        except UserError as error:
            yield error  # raised here, the loader would wrap it in a traceback


def start_worker(_: int) -> None:
    """A scheduler's SIGTERM reaches the workers too. They must outlive it, for the checkpoint to be saved."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    follow_parent()


class Stream:
    def __init__(self, reading: Reading, cluster: Cluster) -> None:
        self.reading, self.device = reading, cluster.device
        self.count = total(reading.shards)
        self.layout = f"{reading.world} ranks x {max(1, reading.workers)} readers"
        self.unreadable = 0

    def batches(self, position: Position) -> Generator[Batch]:
        loader = DataLoader(
            Batches(self.reading, position),
            batch_size=None,
            num_workers=self.reading.workers,
            worker_init_fn=start_worker,
            multiprocessing_context=PROCESSES if self.reading.workers else None,
            pin_memory=self.device.type == "cuda",
        )
        items = iter(loader)
        try:
            for item in items:
                if isinstance(item, UserError):
                    raise item
                batch, unreadable = item
                self.unreadable += unreadable
                yield {name: column.to(self.device, non_blocking=True) for name, column in batch.items()}
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise UserError(f"a data worker failed: {cause}\nTry fewer --workers; the same command resumes.") from None
        finally:
            if self.reading.workers:  # they ignore SIGTERM, so left running they would hang the exit
                items._shutdown_workers()  # type: ignore[attr-defined]
