"""Embedding a collection: bytes that are new are embedded, what is gone is dropped, the rest is kept."""

import itertools
import math
import time
from collections import Counter, deque
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from styleprint.base.atomic import locked
from styleprint.base.console import progress, say
from styleprint.base.errors import UserError
from styleprint.base.ownership import refuse_foreign
from styleprint.base.parallel import map_in_threads
from styleprint.base.ranks import own_place
from styleprint.collection.known import Known
from styleprint.collection.manifest import claim_output
from styleprint.collection.parts import PARTS, part_of, pending_file
from styleprint.collection.reading import Reader
from styleprint.collection.sources import Entry, Lot, Source
from styleprint.collection.update import PartUpdate
from styleprint.images.decoding import Decoded, chunked
from styleprint.images.reader import Pixels
from styleprint.runtime.device_jpegs import JpegsOnTrial
from styleprint.runtime.model import Model
from styleprint.runtime.trial import CHUNKS_AHEAD, TRIAL_IMAGES, after_trial

SAVE_SECONDS = 300
SAVE_BYTES = 2**27
ROW_BYTES = 1000  # of an unsaved row, beside its vectors
WORTH_PROCESSES = 2000  # files
GPU_CALLERS = 2  # one copies its batch while the other's runs


def new_images(decoded: Decoded[Entry]) -> Iterator[Pixels]:
    return itertools.compress(decoded.images, (entry.vectors is None for entry in decoded.things))


class Runner:
    def __init__(
        self, model: Model, source: Source, known: Known, spared: set[str], jpegs: JpegsOnTrial | None
    ) -> None:
        self.model, self.source, self.known, self.spared = model, source, known, spared
        self.reader = Reader(source, model.spec, known, jpegs)
        self.counts: Counter[str] = Counter()
        self.updates: dict[int, PartUpdate] = {}
        self.completions: deque[Collection[int]] = deque()  # one for each chunk in flight
        self.saved_at, self.unsaved_bytes = time.monotonic(), 0

    def update(self, part: int) -> PartUpdate:
        if part not in self.updates:
            self.updates[part] = PartUpdate(self.known.folder, part, self.source, self.spared, self.counts)
        return self.updates[part]

    def chunks(self, lots: Iterator[Lot]) -> Iterator[list[Entry]]:
        for entries, completes in lots:
            wanted = self.source.fetched(
                entry for entry in entries if self.update(part_of(entry.file.path)).wants(entry)
            )
            for chunk in chunked(wanted, self.model.spec, self.model.style_encoder.rows, self.reader.bytes_held):
                self.completions.append(())
                yield chunk
            self.completions.append(completes)
            yield []

    def embed(self, decoded: Decoded[Entry]) -> tuple[Decoded[Entry], list[bool]]:
        """Gives every entry its vectors, and says which were new."""
        new = [entry.vectors is None for entry in decoded.things]
        if rows := list(itertools.compress(range(len(new)), new)):
            vectors = self.model.stored_vectors(decoded.pieces(rows), self.known.columns)
            if not all(np.isfinite(values).all() for values in vectors.values()):
                raise UserError(f"the model gave a vector that is not finite, near {decoded.things[0].file.path}")
            for place, row in enumerate(rows):
                decoded.things[row].vectors = {name: values[place] for name, values in vectors.items()}
        return decoded, new

    def embedded(self, parts: range, count: int | None) -> Generator[tuple[Decoded[Entry], list[bool]]]:
        on_gpu = self.model.style_encoder.device == "cuda"
        read = self.reader.in_processes if on_gpu and (count or math.inf) >= WORTH_PROCESSES else self.reader.in_threads
        ahead = 2 * PARTS if count and count < TRIAL_IMAGES * PARTS else CHUNKS_AHEAD  # each part ends its chunk
        with closing(read(self.chunks(self.source.lots(parts)))) as chunks:
            tried = after_trial(chunks, new_images, self.model.encoders(self.known.columns), ahead)
            yield from map_in_threads(self.embed, tried, GPU_CALLERS) if on_gpu else map(self.embed, tried)

    def take(self, decoded: Decoded[Entry], new: list[bool]) -> None:
        for entry, reason in decoded.failures:
            self.update(part_of(entry.file.path)).fail(entry, reason)
        for entry, embedded in zip(decoded.things, new, strict=True):
            self.update(part_of(entry.file.path)).add(entry, embedded)
            self.unsaved_bytes += ROW_BYTES + sum(vector.nbytes for vector in (entry.vectors or {}).values())

    def run(self, parts: range) -> None:
        count = self.source.count(parts)
        with progress("embedding", count) as bar, closing(self.embedded(parts, count)) as chunks:
            for decoded, new in chunks:
                self.take(decoded, new)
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
    model: Model,
    source: Source,
    out: Path,
    with_content: bool = False,
    jpegs: JpegsOnTrial | None = None,
    prune: bool = False,
    lasting: bool = True,
) -> Counter[str]:
    """Returns this rank's counts of files, by what became of them. An `out` that is not `lasting` is not spoken of."""
    rank, world, *_ = own_place()
    parts = range(rank, PARTS, world)
    source.open()
    device = model.style_encoder.device
    if with_content:
        model.content_encoder  # noqa: B018  # a model without one is refused before the output is touched
    refuse_foreign(out, "embeddings")
    who = f"Rank {rank} of {world}: " if world > 1 else ""
    say(f"{who}Embedding on {'CUDA' if device == 'cuda' else 'the CPU'}.")
    with locked(out, slots=parts):
        spared = claim_output(out, model, source, with_content, parts, prune)
        with Known(out, ["style", *["content"] * with_content]) as known:
            runner = Runner(model, source, known, spared, jpegs)
            runner.run(parts)
    counts = runner.counts + Counter(ignored=source.ignored)
    names = ["embedded", "unchanged", "failed", "ignored", *filter(counts.get, ["renamed or copied", "removed"])]
    where = f" The failures are in {out}/_failures-*.jsonl." if counts["failed"] and lasting else ""
    say(f"{who}{', '.join(f'{counts[name]:,} {name}' for name in names)}.{where}")
    if spared and rank == 0:
        say(f"Kept {len(spared):,} rows whose disk may be away, such as {min(spared)}. To drop them, add --prune.")
    if pending := sum(pending_file(out, part).exists() for part in range(PARTS)):
        say(f"{who}{out} is unfinished until the other ranks have done {pending} of the {PARTS} parts.")
    done = counts["embedded"] + counts["unchanged"] + counts["renamed or copied"]
    if not done and (world == 1 or counts["failed"] >= 10):  # a rank's share may be tiny
        raise UserError(f"no image could be embedded{'' if lasting else ': none of them can be read'}")
    return counts
