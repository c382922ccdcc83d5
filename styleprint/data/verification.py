"""Reading every shard to its end, to find those that are short, damaged or missing."""

from styleprint.base.console import progress, say
from styleprint.base.errors import UnreadableImage, UserError
from styleprint.base.parallel import map_in_processes
from styleprint.data.catalogue import check_size, open_shards
from styleprint.data.shard import Shard, read_shard
from styleprint.images.reader import decode


def inspect(shard: Shard) -> tuple[int, list[str]]:
    """The number of images, and what is wrong. Packing decoded every image, so there the checksum is enough."""
    count, faults = 0, []
    try:
        check_size(shard)
        for sample in read_shard(shard):
            count += 1
            try:
                if shard.sha256 is None:
                    decode(sample.data, 1)
            except UnreadableImage as error:
                faults.append(f"{sample.path}: {error}")
    except UserError as error:
        faults.append(str(error))
    return count, faults


def verify(location: str) -> list[str]:
    shards = open_shards(location).shards
    images, faults = 0, []
    with progress("verifying", len(shards), "shard") as bar:
        for count, found in map_in_processes(inspect, shards):
            images += count
            faults += found
            bar.update()
    say(f"Read {images:,} images in {len(shards):,} shards.")
    return faults
