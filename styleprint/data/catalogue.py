"""From a SHARDS argument to its splits: a packed folder, or other tools' tars by path, brace list or URL."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from braceexpand import braceexpand

from styleprint.base.errors import UserError
from styleprint.base.records import parse_record
from styleprint.data.labels.splits import split_in
from styleprint.data.layout import Layout, can_seek
from styleprint.data.remote import is_remote, open_url, public, reason_of, without_query
from styleprint.data.shard import Shard, read_shard
from styleprint.data.stores.store import kind_of_file

TAR_ENDINGS = (".tar", ".tar.gz", ".tgz")
MAX_SHARDS = 1_000_000
USE_IMAGES = (
    "For a local folder of images, a zip or Parquet, use --images: with this command, or styleprint pack first."
)


@dataclass(frozen=True)
class Catalogue:
    splits: dict[str, list[Shard]]
    labels: list[str]  # from the index; the first is the content label
    name: str | None = None  # of a prepared data set

    @property
    def shards(self) -> list[Shard]:
        return [shard for shards in self.splits.values() for shard in shards]

    def split(self, *preferred: str) -> tuple[str, list[Shard]]:
        """The first of the `preferred` splits that exists."""
        for name in preferred:
            if name in self.splits:
                return name, self.splits[name]
        raise UserError(f"these shards have no {' or '.join(preferred)} split, only {', '.join(self.splits)}")


def open_shards(location: str) -> Catalogue:
    base, query = without_query(location)
    folder = base.rstrip("/")
    if not (folder.endswith(TAR_ENDINGS) or os.path.isdir(folder)) and kind_of_file(Path(folder)):
        raise UserError(f"{public(location)} is not shards.\n{USE_IMAGES}")
    if is_remote(location):
        listed = "{" in location or folder.endswith(TAR_ENDINGS)
        return unindexed(expand(location)) if listed else indexed(folder, query)
    if Path(folder, "index.json").exists():
        return indexed(folder)
    if not Path(folder).is_dir():
        return unindexed([location] if Path(location).is_file() else expand(location))
    if Path(folder, "_plan.json").exists():
        raise UserError(f"the packing of {folder} did not finish: run that command again")
    tars = sorted(str(path) for path in Path(folder).iterdir() if path.name.endswith(TAR_ENDINGS))
    if not tars:
        raise UserError(f"no shards in {folder}.\n{USE_IMAGES}")
    return unindexed([tar for tar in tars if not Path(tar).name.startswith(".")])


def expand(pattern: str) -> list[str]:
    try:
        urls = [url for url, _ in zip(braceexpand(pattern), range(MAX_SHARDS + 1), strict=False)]
    except ValueError:
        raise UserError(f"the braces in {pattern} do not pair up") from None
    if len(urls) > MAX_SHARDS:
        raise UserError(f"{pattern} names more than the limit of {MAX_SHARDS:,} shards")
    for url in urls:
        if not is_remote(url) and not Path(url).is_file():
            raise UserError(f"the shards {url} do not exist. Make them with styleprint pack or styleprint prepare.")
    return urls


def indexed(folder: str, query: str = "") -> Catalogue:
    def url(name: str) -> str:
        return f"{folder}/{name}{query}"

    try:
        with open_url(url("index.json")) as file:
            index = parse_record(file.read(), "shards", public(url("index.json")), ("splits", "labels", "name"))
    except UserError:
        raise
    except Exception as error:  # each remote file system has errors of its own
        raise UserError(f"cannot read {public(url('index.json'))}: {reason_of(error)}") from None
    splits = {
        split: [Shard(url(shard["name"]), **shard) for shard in shards] for split, shards in index["splits"].items()
    }
    return Catalogue(splits, index["labels"], index["name"])


def unindexed(urls: list[str]) -> Catalogue:
    """A word such as `validation` in a tar's name, or in its own folder's, gives its split."""
    splits: dict[str, list[Shard]] = {}
    shared = len(os.path.commonprefix([public(url).split("/")[:-1] for url in urls]))  # noqa: RUF071  # of folders
    shards = [Shard(url, "/".join(public(url).split("/")[shared:])) for url in urls]
    beside_training = any(split_in(shard.name) == "train" for shard in shards)
    for shard in shards:
        splits.setdefault(split_in(shard.name, beside_training) or "train", []).append(shard)
    return Catalogue(splits, [])


def check_size(shard: Shard) -> None:
    """The cheap check, for before a long job: a local shard has the size that its index gives."""
    if shard.size is not None and not is_remote(shard.url):
        if not os.path.exists(shard.url):
            raise UserError(f"the shard {shard.url} is missing")
        if (size := os.path.getsize(shard.url)) != shard.size:
            raise UserError(f"the shard {shard.url} is damaged: it has {size:,} bytes, not {shard.size:,}")


def measured(shard: Shard) -> Shard:
    """A shard with no index is read once, for its count and checksum."""
    check_size(shard)
    if shard.count is not None:
        return shard
    digest, count, layout = hashlib.sha256(), 0, Layout()
    for sample in read_shard(shard, layout):
        digest.update(sample.data)
        count += 1
    blocks = tuple(layout.blocks) if can_seek(shard.url) else ()
    return replace(shard, count=count, images_sha256=digest.hexdigest(), blocks=blocks, look_ahead=layout.look_ahead)


def with_counts(shards: list[Shard]) -> list[Shard]:
    with ThreadPoolExecutor(8) as pool:
        return [shard for shard in pool.map(measured, shards) if shard.count]


def total(shards: list[Shard]) -> int:
    return sum(shard.count or 0 for shard in shards)


def identity(shards: list[Shard]) -> str:
    """Names the data wherever it lies."""
    parts = [(shard.name, shard.count, shard.sha256 or shard.images_sha256) for shard in shards]
    return f"{total(shards)} images, {hashlib.sha256(repr(parts).encode()).hexdigest()[:12]}"
