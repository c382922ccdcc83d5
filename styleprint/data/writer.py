"""Writing items as WebDataset tars with an index, on every core, resuming where a killed job stopped."""

import hashlib
import io
import json
import tarfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from styleprint.base.atomic import locked, refuse_foreign, remove, replacing, write_text
from styleprint.base.console import progress, say
from styleprint.base.errors import UnreadableImage, UserError
from styleprint.base.parallel import map_in_processes
from styleprint.base.records import read_record, refuse_changes, write_record
from styleprint.data.plan import Item, Plan
from styleprint.images.storing import stored_form

INDEX = "index.json"
PLAN = "_plan.json"
RECEIPTS = "_receipts"
FAILURES = "_failures.jsonl"


@dataclass(frozen=True, kw_only=True)
class Packing:
    max_side: int = 512  # an image whose shorter side is longer is scaled down to it
    held_out: float = 0.1
    seed: int = 0


def write_shard(out: Path, max_side: int, job: tuple[str, list[Item]]) -> dict[str, Any]:
    """Write one tar, then the receipt that marks it as done."""
    name, items = job
    receipt = out / RECEIPTS / f"{name}.json"
    if receipt.exists() and (out / name).exists():
        return read_record(receipt, "shards")
    failures = []
    with replacing(out / name) as temporary, tarfile.open(temporary, "w", format=tarfile.USTAR_FORMAT) as tar:
        for number, item in enumerate(items):
            try:
                extension, image = stored_form(item.load(), max_side)
            except UnreadableImage as error:
                failures.append({"path": item.path, "reason": str(error)})
                continue
            about = json.dumps({"path": item.path, "labels": item.labels}).encode()
            for suffix, data in ((extension, image), ("json", about)):
                member = tarfile.TarInfo(f"{name.removesuffix('.tar')}-{number:04d}.{suffix}")
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
    with (out / name).open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
        shard = {"name": name, "count": len(items) - len(failures), "size": file.tell(), "sha256": checksum}
    write_record(receipt, "shards", {"shard": shard, "failures": failures})
    return read_record(receipt, "shards")


def write_shards(items: Iterable[Item], out: Path, packing: Packing, name: str | None = None) -> None:
    """Pack `items` into `out`. The first label is the content label; `name` is that of a prepared data set."""
    refuse_foreign(out, PLAN)
    plan = Plan(items, packing.seed, packing.held_out)
    wanted = plan.summary() | asdict(packing)
    with locked(out):
        if (out / PLAN).exists():
            refuse_changes(
                out, read_record(out / PLAN, "shards"), wanted, "Choose another --out, or delete that folder."
            )
        if (out / INDEX).exists():
            say(f"{out} is already packed.")
            return
        write_record(out / PLAN, "shards", wanted)
        splits, failures = write_all(plan, out, packing.max_side)
        if not splits:
            for leftover in (PLAN, RECEIPTS):
                remove(out / leftover)
            raise UserError(f"no image could be read; {failures[0]['path']}: {failures[0]['reason']}")
        if failures:
            write_text(out / FAILURES, "".join(json.dumps(failure) + "\n" for failure in failures))
        write_record(out / INDEX, "shards", {"name": name, "labels": list(plan.label_names), "splits": splits})
        remove(out / RECEIPTS)
    counts = Counter({split: sum(shard["count"] for shard in shards) for split, shards in splits.items()})
    skipped = f"; {len(failures):,} unreadable, listed in {out / FAILURES}" if failures else ""
    say(f"Packed {', '.join(f'{count:,} {split}' for split, count in counts.items())} images into {out}{skipped}.")


def write_all(plan: Plan, out: Path, max_side: int) -> tuple[dict[str, list[Any]], list[dict[str, str]]]:
    splits: dict[str, list[Any]] = {}
    failures = []
    with progress("packing", plan.counts.total()) as bar:
        for receipt in map_in_processes(partial(write_shard, out, max_side), plan.shards()):
            shard = receipt["shard"]
            failures += receipt["failures"]
            bar.update(shard["count"] + len(receipt["failures"]))
            if shard["count"]:
                splits.setdefault(shard["name"].partition("-")[0], []).append(shard)
            else:
                remove(out / shard["name"])
    return splits, failures
