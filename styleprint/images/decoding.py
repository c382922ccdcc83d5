"""Decoding images in threads while the network runs. The decoders release the GIL."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from styleprint.base.errors import UnreadableImage
from styleprint.base.parallel import map_in_threads, usable_cores
from styleprint.images.reader import Pixels
from styleprint.images.spec import ImageSpec
from styleprint.images.words import Pieces

type Fitted = Pixels | list[Pixels]  # one input, or an image's pieces

CHUNK_PIXELS = 2**19
CHUNK_BYTES = 2**25
MAX_THREADS = 16
TINY_FILE = 4096  # bytes; such a file's time goes to Python, where threads only get in each other's way


class Decoded[Thing](NamedTuple):
    things: list[Thing]  # those that could be read
    images: Pixels  # one row for each of them
    failures: list[tuple[Thing, str]]
    words: dict[int, list[Pixels]]  # all the letters of those rows that have several

    def pieces(self, rows: Sequence[int] | None = None) -> Pieces:
        """Of all rows, or of some, in their order."""
        rows = range(len(self.images)) if rows is None else rows
        if self.words:
            return [self.words.get(row) or (self.images[row],) for row in rows]
        return (self.images if len(rows) == len(self.images) else self.images[rows])[:, None]


def chunked[Thing](
    things: Iterable[Thing], spec: ImageSpec, rows: int = 4, bytes_held: Callable[[Thing], int] = lambda _: 0
) -> Iterator[list[Thing]]:
    """Chunks of a multiple of `rows`, the number that one call of a graph takes; fewer if they hold many bytes."""
    count, chunk, held = rows * max(1, CHUNK_PIXELS // spec.size**2 // rows), [], 0
    for thing in things:
        chunk.append(thing)
        held += bytes_held(thing)
        if len(chunk) == count or held > CHUNK_BYTES:
            yield chunk
            chunk, held = [], 0
    if chunk:
        yield chunk


def decode_chunk[Thing](things: Sequence[Thing], fit: Callable[[Thing], Fitted], spec: ImageSpec) -> Decoded[Thing]:
    images = np.empty((len(things), *spec.shape), np.uint8)
    good: list[Thing] = []
    failures, words = [], {}
    for thing in things:
        try:
            fitted = fit(thing)
            if isinstance(fitted, list):
                if len(fitted) > 1:
                    words[len(good)] = fitted
                fitted = fitted[0]
            images[len(good)] = fitted
            good.append(thing)
        except UnreadableImage as error:
            failures.append((thing, str(error)))
    return Decoded(good, images[: len(good)], failures, words)


def in_threads[Thing](
    decode: Callable[[Sequence[Thing]], Decoded[Thing]], chunks: Iterable[Sequence[Thing]], mean_size: float | None
) -> Generator[Decoded[Thing]]:
    threads = 1 if mean_size is not None and mean_size < TINY_FILE else min(usable_cores(), MAX_THREADS)
    return map_in_threads(decode, chunks, threads)


def decode_ahead[Thing](
    chunks: Iterable[Sequence[Thing]], fit: Callable[[Thing], Fitted], spec: ImageSpec, mean_size: float | None = None
) -> Iterator[Decoded[Thing]]:
    """The chunks, decoded, in their order."""
    return in_threads(lambda chunk: decode_chunk(chunk, fit, spec), chunks, mean_size)
