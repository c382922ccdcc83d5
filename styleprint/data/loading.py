"""Decoding a split, or a random sample of it, into one array."""

import bisect
import itertools
import random
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from styleprint.base.console import progress
from styleprint.base.errors import UserError
from styleprint.base.parallel import map_in_processes
from styleprint.data.catalogue import total
from styleprint.data.shard import Shard, read_shard
from styleprint.images.decoding import chunked, decode_chunk
from styleprint.images.reader import Pixels
from styleprint.images.spec import ImageSpec

SHARDS_SAMPLED = 64


class Loaded(NamedTuple):
    images: Pixels  # [N, size, size, channels]
    labels: list[dict[str, str]]
    unreadable: list[str]  # "path: reason"


def load_rows(spec: ImageSpec, job: tuple[Shard, Sequence[int]]) -> Loaded:
    shard, rows = job
    wanted = set(rows)
    # Reading a shard to its end checks its count and checksum.
    read = itertools.islice(read_shard(shard), None if len(rows) == shard.count else rows[-1] + 1)
    samples = (sample for row, sample in enumerate(read) if row in wanted)
    images, labels, unreadable = [], [], []
    for chunk in chunked(samples, spec):
        good, pixels, failures, _ = decode_chunk(chunk, lambda sample: spec.read(sample.data), spec)
        images.append(pixels)
        labels += [sample.labels for sample in good]
        unreadable += [f"{sample.path}: {reason}" for sample, reason in failures]
    return Loaded(np.concatenate(images), labels, unreadable)


def first_rows(shards: list[Shard], limit: int) -> list[tuple[Shard, Sequence[int]]]:
    """The starts of some shards, `limit` rows in all. Packing shuffled them, so these are a random sample."""
    if total(shards) > limit:
        drawn = random.Random(0).sample(shards, len(shards))
        enough = sum(count < limit for count in itertools.accumulate(shard.count or 0 for shard in drawn)) + 1
        shards = drawn[: max(enough, SHARDS_SAMPLED)]
    ends = [0, *itertools.accumulate(shard.count or 0 for shard in shards)]
    cuts = [end * min(limit, ends[-1]) // ends[-1] for end in ends]
    return [(shard, range(end - start)) for shard, (start, end) in zip(shards, itertools.pairwise(cuts), strict=True)]


def random_rows(shards: list[Shard], limit: int) -> list[tuple[Shard, Sequence[int]]]:
    """`limit` rows from anywhere, for other tools' tars, which may be sorted by class."""
    ends = [0, *itertools.accumulate(shard.count or 0 for shard in shards)]
    drawn = sorted(random.Random(0).sample(range(ends[-1]), limit))
    return [
        (shard, [row - start for row in drawn[bisect.bisect_left(drawn, start) : bisect.bisect_left(drawn, end)]])
        for shard, (start, end) in zip(shards, itertools.pairwise(ends), strict=True)
    ]


def in_any_order(shards: list[Shard], limit: int) -> bool:
    return total(shards) > limit and any(shard.sha256 is None for shard in shards)


def load_parts(shards: list[Shard], spec: ImageSpec, limit: int) -> Iterator[Loaded]:
    """At most `limit` images of shards whose counts are known, the same ones every time, a shard at a time."""
    if not total(shards):
        raise UserError("these shards hold no images")
    jobs = [job for job in (random_rows if in_any_order(shards, limit) else first_rows)(shards, limit) if job[1]]
    return map_in_processes(partial(load_rows, spec), jobs)


def load_images(shards: list[Shard], spec: ImageSpec, limit: int) -> Loaded:
    """Those images in one array."""
    parts, images = load_parts(shards, spec, limit), np.empty((min(limit, total(shards)), *spec.shape), np.uint8)
    labels: list[dict[str, str]] = []
    unreadable: list[str] = []
    with progress("loading", len(images)) as bar:
        for part in parts:
            images[len(labels) : len(labels) + len(part.labels)] = part.images
            labels += part.labels
            unreadable += part.unreadable
            bar.update(len(part.labels))
    if not labels:
        raise UserError(f"no image in the shards could be read; {unreadable[0]}")
    if in_any_order(shards, limit):  # so that its first rows are a fair sample too
        order = np.random.default_rng(0).permutation(len(labels))
        return Loaded(images[order], [labels[row] for row in order], unreadable)
    return Loaded(images[: len(labels)], labels, unreadable)
