"""From a job's entries to pixels, or to the vectors that their bytes have had before."""

import itertools
from collections.abc import Callable, Generator, Iterable, Sequence

import numpy as np

from styleprint.base.forks import Forks, can_fork
from styleprint.base.parallel import map_in_threads, usable_cores
from styleprint.collection.known import Known
from styleprint.collection.sources import Entry, Source
from styleprint.images.decoding import Decoded, Fitted, decode_chunk, in_threads
from styleprint.images.spec import ImageSpec
from styleprint.runtime.device_jpegs import MAX_BYTES, Jpeg, JpegsOnTrial, for_the_device

MOST_PROCESSES = 32
SPARE_THREADS = 4  # so that the processes have work while a thread waits for the GPU, or for the GIL
LEFT = np.zeros((), np.uint8)  # in the place of an image that was not decoded

type Left = dict[str, Jpeg | None]  # by digest: the files for the device, and None for those whose vectors are known


class Reader:
    def __init__(self, source: Source, spec: ImageSpec, known: Known, jpegs: JpegsOnTrial | None) -> None:
        self.source, self.spec, self.known, self.jpegs = source, spec, known, jpegs
        self.on_cpu: Callable[..., tuple[Decoded[Entry], Left]] = self.decode_some

    def bytes_held(self, entry: Entry) -> int:
        """Until its whole chunk is decoded."""
        return min(entry.file.size, MAX_BYTES) if self.jpegs and not entry.data else len(entry.data or b"")

    def decode_some(self, chunk: Sequence[Entry], but_known: bool, but_jpegs: bool) -> tuple[Decoded[Entry], Left]:
        left: Left = {}

        def fit(entry: Entry) -> Fitted:
            data = self.source.read(entry)
            assert entry.sha256
            if but_known and self.known.place(entry.sha256):
                left[entry.sha256] = None
            elif but_jpegs and (jpeg := for_the_device(data, self.spec)):
                left[entry.sha256] = jpeg
            else:
                return self.spec.read_pieces(data)
            return LEFT

        return decode_chunk(chunk, fit, self.spec), left

    def decode(self, chunk: Sequence[Entry], but_known: bool = True, but_jpegs: bool = True) -> Decoded[Entry]:
        """If a stored part is damaged, or the device fails, the ordinary reader takes those files after all."""
        decoded, left = self.on_cpu(chunk, but_known, but_jpegs and bool(self.jpegs and self.jpegs.is_in_use))
        jpegs = {digest: jpeg for digest, jpeg in left.items() if jpeg}
        vectors = {digest: self.known.vectors(digest) for digest in left if digest not in jpegs}
        if not all(vectors.values()):
            return self.decode(chunk, False, but_jpegs)
        images = self.jpegs.read(list(jpegs.values())) if self.jpegs and jpegs else []
        if len(images) < len(jpegs):
            return self.decode(chunk, but_known, False)
        image_of = dict(zip(jpegs, images, strict=True))
        for row, entry in enumerate(decoded.things):
            entry.vectors = vectors.get(entry.sha256 or "")
            if entry.sha256 in image_of:
                decoded.images[row] = image_of[entry.sha256]
        return decoded

    def in_threads(self, chunks: Iterable[Sequence[Entry]]) -> Generator[Decoded[Entry]]:
        return in_threads(self.decode, chunks, self.source.mean_size)

    def in_processes(self, chunks: Iterable[Sequence[Entry]]) -> Generator[Decoded[Entry]]:
        """Threads share the GIL, and so cannot keep up with a GPU."""
        chunks = iter(chunks)
        while (first := next(chunks, None)) is not None and not first:  # a job with nothing new starts no process
            yield self.decode(first)
        if first is None:
            return
        chunks = itertools.chain([first], chunks)
        if not can_fork():
            yield from self.in_threads(chunks)
            return
        self.known.index  # noqa: B018  # once, for all workers
        processes = min(usable_cores(), MOST_PROCESSES)
        with Forks(self.decode_some, processes, threads := processes + SPARE_THREADS) as self.on_cpu:
            yield from map_in_threads(self.decode, chunks, threads)
