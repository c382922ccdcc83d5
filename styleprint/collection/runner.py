"""Embedding a collection: what is new or changed is embedded, what is gone is dropped, the rest is kept."""

import os
import time
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.base.atomic import locked, refuse_foreign
from styleprint.base.console import progress, say
from styleprint.base.errors import UnreadableImage, UserError
from styleprint.base.ranks import own_place
from styleprint.base.records import read_record, refuse_changes, write_record
from styleprint.collection.parts import MANIFEST, PARTS, part_of, pending_file
from styleprint.collection.sources import Entry, Lot, Source
from styleprint.collection.update import PartUpdate
from styleprint.images.decoding import Decoded, chunked, decode_chunk, in_threads
from styleprint.images.reader import Pixels
from styleprint.runtime.device_jpegs import DeviceJpegs
from styleprint.runtime.model import Model

SAVE_SECONDS = 300
SAVE_BYTES = 2**27
DEVICE_FILE_BYTES = 2**22  # a chunk's files are held at once, so larger ones go to the ordinary reader


def claim_output(out: Path, model: Model, source: Source, with_content: bool, parts: range) -> None:
    wanted = {"model": model.identity, "source": source.kind, "root": source.root, "with_content": with_content}
    with locked(out, "_lock-manifest", wait=True):
        refuse_foreign(out, MANIFEST)
        if any(out.glob("part-*.parquet")):
            stored = read_record(out / MANIFEST, "embeddings")
            remedy = "Choose another --out, or delete that folder."
            refuse_changes(out, {key: stored[key] for key in wanted}, wanted, remedy)
        first = not (out / MANIFEST).exists()
        write_record(
            out / MANIFEST,
            "embeddings",
            wanted | {"model_folder": os.path.relpath(model.folder.resolve(), out.resolve())},
        )

        for part in range(PARTS) if first else parts:
            pending_file(out, part).touch()


class Runner:
    def __init__(self, model: Model, source: Source, out: Path, with_content: bool, jpegs: DeviceJpegs | None) -> None:
        self.model, self.source, self.out, self.with_content = model, source, out, with_content
        self.jpegs = jpegs
        self.counts: Counter[str] = Counter()
        self.updates: dict[int, PartUpdate] = {}
        self.completions: deque[Collection[int]] = deque()  # one for each chunk in flight
        self.saved_at, self.unsaved_bytes = time.monotonic(), 0

    def update(self, part: int) -> PartUpdate:
        if part not in self.updates:
            self.updates[part] = PartUpdate(self.out, part, self.source, self.counts)
        return self.updates[part]

    def chunks(self, lots: Iterator[Lot]) -> Iterator[list[Entry]]:
        for entries, completes in lots:
            wanted = (entry for entry in entries if self.update(part_of(entry.file.path)).wants(entry.file))
            for chunk in chunked(
                wanted, self.model.spec, self.model.style_encoder.rows, lambda entry: len(entry.data or b"")
            ):
                self.completions.append(())
                yield chunk
            self.completions.append(completes)
            yield []

    def decode(self, chunk: Sequence[Entry]) -> Decoded[Entry]:
        spec, read, ready = self.model.spec, self.source.read, {}
        if self.jpegs:
            small = [entry for entry in chunk if 0 < entry.file.size < DEVICE_FILE_BYTES]
            with suppress(UnreadableImage):  # a file that has gone: the ordinary reader takes the chunk
                ready = {small[place].file: image for place, image in self.jpegs.read(list(map(read, small))).items()}
        return decode_chunk(
            chunk, lambda entry: ready[entry.file] if entry.file in ready else spec.read(read(entry)), spec
        )

    def vectors(self, images: Pixels) -> dict[str, Vectors]:
        vectors = {"style": self.model.styles(images)}
        if self.with_content:
            vectors["content"] = self.model.short_contents(self.model.contents(images))
        return vectors

    def take(self, decoded: Decoded[Entry]) -> None:
        for entry, reason in decoded.failures:
            self.update(part_of(entry.file.path)).fail(entry.file, reason)
        if not decoded.things:
            return
        vectors, rows_of = self.vectors(decoded.images), defaultdict(list)
        if not all(np.isfinite(values).all() for values in vectors.values()):
            raise UserError(f"the model gave a vector that is not finite, near {decoded.things[0].file.path}")
        for row, entry in enumerate(decoded.things):
            rows_of[part_of(entry.file.path)].append(row)
        for part, rows in rows_of.items():
            files = [decoded.things[row].file for row in rows]
            self.update(part).add(files, {name: values[rows] for name, values in vectors.items()})
        self.unsaved_bytes += sum(values.nbytes for values in vectors.values()) + 200 * len(decoded.things)

    def run(self, lots: Iterator[Lot]) -> None:
        with progress("embedding", self.source.count) as bar:
            for decoded in in_threads(self.decode, self.chunks(lots), self.source.mean_size):
                self.take(decoded)
                for part in self.completions.popleft():
                    self.update(part).save(complete=True)
                    del self.updates[part]
                    self.saved_at, self.unsaved_bytes = time.monotonic(), 0
                if self.unsaved_bytes > SAVE_BYTES or time.monotonic() - self.saved_at > SAVE_SECONDS:
                    for update in self.updates.values():
                        update.save(complete=False)
                    self.saved_at, self.unsaved_bytes = time.monotonic(), 0
                bar.update(self.counts.total() - self.counts["removed"] - bar.n)


def embed_collection(
    model: Model, source: Source, out: Path, with_content: bool = False, jpegs: DeviceJpegs | None = None
) -> Counter[str]:
    """Returns this rank's counts of embedded, unchanged, failed, ignored and removed files."""
    rank, world, *_ = own_place()
    parts = range(rank, PARTS, world)
    lots = source.open(parts)
    device = model.style_encoder.device
    if with_content:
        model.content_encoder  # noqa: B018  # a model without one is refused before the output is touched
    if not (out / "_lock-manifest").exists():
        refuse_foreign(out, MANIFEST)
    who = f"Rank {rank} of {world}: " if world > 1 else ""
    say(f"{who}Embedding on {'CUDA' if device == 'cuda' else 'the CPU'}.")
    runner = Runner(model, source, out, with_content, jpegs)
    with locked(out, slots=parts):
        claim_output(out, model, source, with_content, parts)
        runner.run(lots)
    counts = runner.counts + Counter(ignored=source.ignored)
    names = ["embedded", "unchanged", "failed", "ignored", *["removed"] * bool(counts["removed"])]
    where = f" The failures are in {out}/_failures-*.jsonl." if counts["failed"] else ""
    say(f"{who}{', '.join(f'{counts[name]:,} {name}' for name in names)}.{where}")
    if not counts["embedded"] + counts["unchanged"] and (
        world == 1 or counts["failed"] >= 10
    ):  # a rank's share may be tiny
        raise UserError("no image could be embedded")
    return counts
