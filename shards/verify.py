"""Read every shard to its end, and name those that are short, damaged or missing."""

from shards.catalogue import check_size, open_shards
from shards.console import Parser, progress, run_command, say, say_next
from shards.errors import UnreadableImage, UserError
from shards.image import decode
from shards.parallel import map_in_processes
from shards.reader import Shard, read_shard
from shards.remote import public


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


def main() -> None:
    parser = Parser("shards.verify", __doc__)
    parser.add_argument("shards", metavar="SHARDS", help="a packed folder, a tar, a brace list or a URL")
    location = parser.parse_args().shards
    if faults := verify(location):
        print("\n".join(faults))
        raise UserError(f"faults found: {len(faults)}")
    print("ok")
    say_next("accelerate launch train/cvae.py --config NAME --shards", public(location))


if __name__ == "__main__":
    run_command(main)
