"""Writing items as WebDataset tars with an index, on every core, resuming where a killed job stopped."""

import io
import itertools
import json
import tarfile
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial, reduce
from operator import xor
from pathlib import Path
from typing import Any

from styleprint.base.atomic import locked, remove, replacing, write_text
from styleprint.base.console import progress, say
from styleprint.base.errors import UnreadableImage, UserError
from styleprint.base.hashing import digest_of, digest_of_file, stable_hash
from styleprint.base.ownership import refuse_foreign
from styleprint.base.parallel import map_in_processes
from styleprint.base.records import read_record, refuse_changes, write_record
from styleprint.data.plan import Item, Plan
from styleprint.images.storing import stored_form

INDEX = "index.json"
PLAN = "_plan.json"
RECEIPTS = "_receipts"
FAILURES = "_failures.jsonl"
NAMES, BYTES = "fingerprint of names and labels", "fingerprint of the images' bytes"


@dataclass(frozen=True, kw_only=True)
class Packing:
    max_side: int = 512  # an image whose shorter side is longer is scaled down to it
    held_out: float = 0.1
    seed: int = 0


def mark_of(item: Item, data: bytes) -> int:
    return stable_hash(item.path, digest_of(data))


def look_again(failed: Container[str], max_side: int, job: tuple[str, list[Item]]) -> tuple[int, bool]:
    """The fingerprint that the items which were packed have now, and whether one that failed can now be read."""
    fingerprint, mended = 0, False
    for item in job[1]:
        with suppress(UnreadableImage):
            if item.path not in failed:
                fingerprint ^= mark_of(item, item.load())
            elif not mended:
                mended = bool(stored_form(item.load(), max_side))
    return fingerprint, mended


def write_shard(out: Path, max_side: int, job: tuple[str, list[Item]]) -> dict[str, Any]:
    """Write one tar, then the receipt that marks it as done."""
    name, items = job
    receipt = out / RECEIPTS / f"{name}.json"
    if receipt.exists() and (out / name).exists():
        done = read_record(receipt, "shards")
        if look_again({failure["path"] for failure in done["failures"]}, max_side, job) == (done.get(BYTES), False):
            return done
    remove(receipt)
    failures, fingerprint = [], 0
    with replacing(out / name) as temporary, tarfile.open(temporary, "w", format=tarfile.USTAR_FORMAT) as tar:
        for number, item in enumerate(items):
            try:
                original = item.load()
                extension, image = stored_form(original, max_side)
            except UnreadableImage as error:
                failures.append({"path": item.path, "reason": str(error)})
                continue
            fingerprint ^= mark_of(item, original)
            about = json.dumps({"path": item.path, "labels": item.labels}).encode()
            for suffix, data in ((extension, image), ("json", about)):
                member = tarfile.TarInfo(f"{name.removesuffix('.tar')}-{number:04d}.{suffix}")
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
    size, checksum = (out / name).stat().st_size, digest_of_file(out / name)
    shard = {"name": name, "count": len(items) - len(failures), "size": size, "sha256": checksum}
    write_record(receipt, "shards", {"shard": shard, "failures": failures, BYTES: fingerprint})
    return read_record(receipt, "shards")


def planned(items: Iterable[Item], packing: Packing) -> tuple[Plan, dict[str, Any]]:
    names = 0

    def noted() -> Iterator[Item]:
        nonlocal names
        for item in items:
            names ^= stable_hash(item.path, item.labels)
            yield item

    plan = Plan(noted(), packing.seed, packing.held_out)
    return plan, plan.summary() | asdict(packing) | {NAMES: names}


def examine(
    out: Path, plan: Plan, wanted: dict[str, Any], packing: Packing
) -> tuple[dict[str, Any], dict[str, Any], bool]:
    """What shaped the packing in `out`, the same facts as they are now, and whether a file that failed is mended."""
    stored = read_record(out / PLAN, "shards")
    # Release 0.1 knew files by their sizes and times, which a copy changes and a renaming keeps.
    made = {key: stored[key] for key in (NAMES, *asdict(packing))} if NAMES in stored else stored
    now = {key: wanted.get(key) for key in made}
    if made != now or not (out / INDEX).exists():
        return made, now, False
    lines = (out / FAILURES).read_text().splitlines() if (out / FAILURES).exists() else []
    failed = {json.loads(line)["path"] for line in lines}
    found = list(map_in_processes(partial(look_again, failed, packing.max_side), plan.shards()))
    if BYTES in stored:
        made[BYTES], now[BYTES] = stored[BYTES], reduce(xor, (fingerprint for fingerprint, _ in found))
    return made, now, any(mended for _, mended in found)


def discard(out: Path) -> None:
    """Remove the tars that our own records name, and no other file."""
    shards = [read_record(receipt, "shards")["shard"] for receipt in (out / RECEIPTS).glob("[!_]*.json")]
    if (out / INDEX).exists():
        shards += itertools.chain(*read_record(out / INDEX, "shards")["splits"].values())
    for name in (INDEX, FAILURES, RECEIPTS, *(Path(shard["name"]).name for shard in shards)):
        remove(out / name)


def write_shards(
    items: Iterable[Item], out: Path, packing: Packing, name: str | None = None, unused: bool = False
) -> None:
    """Pack `items` into `out`. The first label is the content label; `name` is that of a prepared data set.

    Another packing in `out` is refused, unless the caller knows it to be `unused`.
    """
    refuse_foreign(out, "shards")
    plan, wanted = planned(items, packing)
    with locked(out):
        if (out / PLAN).exists():
            made, now, mended = examine(out, plan, wanted, packing)
            if not unused:
                refuse_changes(out, made, now, "Choose another --out, or delete that folder.")
            if mended or made != now:
                discard(out)
            elif (out / INDEX).exists():
                say(f"{out} is already packed.")
                return
        write_record(out / PLAN, "shards", wanted)
        splits, failures, fingerprint = write_all(plan, out, packing.max_side)
        if not splits:
            for leftover in (PLAN, RECEIPTS):
                remove(out / leftover)
            raise UserError(f"no image could be read; {failures[0]['path']}: {failures[0]['reason']}")
        write_record(out / PLAN, "shards", wanted | {BYTES: fingerprint})
        remove(out / FAILURES)
        if failures:
            write_text(out / FAILURES, "".join(json.dumps(failure) + "\n" for failure in failures))
        write_record(out / INDEX, "shards", {"name": name, "labels": list(plan.label_names), "splits": splits})
        remove(out / RECEIPTS)
    counts = Counter({split: sum(shard["count"] for shard in shards) for split, shards in splits.items()})
    skipped = f"; {len(failures):,} unreadable, listed in {out / FAILURES}" if failures else ""
    say(f"Packed {', '.join(f'{count:,} {split}' for split, count in counts.items())} images into {out}{skipped}.")


def write_all(plan: Plan, out: Path, max_side: int) -> tuple[dict[str, list[Any]], list[dict[str, str]], int]:
    splits: dict[str, list[Any]] = {}
    failures, fingerprint = [], 0
    with progress("packing", plan.counts.total()) as bar:
        for receipt in map_in_processes(partial(write_shard, out, max_side), plan.shards()):
            shard = receipt["shard"]
            failures += receipt["failures"]
            fingerprint ^= receipt[BYTES]
            bar.update(shard["count"] + len(receipt["failures"]))
            if shard["count"]:
                splits.setdefault(shard["name"].partition("-")[0], []).append(shard)
            else:
                remove(out / shard["name"])
    return splits, failures, fingerprint
