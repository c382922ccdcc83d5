"""Which samples a consumer (one worker of one rank) reads: a pure function of seed, epoch and consumer."""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Span(NamedTuple):
    shard: int
    start: int
    stop: int


def share(total: int, consumer: int, consumers: int) -> range:
    return range(total * consumer // consumers, total * (consumer + 1) // consumers)


def spans(counts: Sequence[int], seed: int, epoch: int, consumer: int, consumers: int) -> Iterator[Span]:
    """Each epoch lays the shards out in a new ring and cuts it, from a new point, into equal arcs.

    So every sample is read exactly once in an epoch, whatever the numbers of shards and consumers.
    """
    draws = random.Random(f"{seed}/{epoch}")
    ring = draws.sample(range(len(counts)), len(counts))
    arc, turn = share(sum(counts), consumer, consumers), draws.randrange(sum(counts))
    offset = -turn
    for shard in itertools.chain(ring, ring):
        start, stop = max(arc.start - offset, 0), min(arc.stop - offset, counts[shard])
        if start < stop:
            yield Span(shard, start, stop)
        offset += counts[shard]
