"""An encoder whose faster engine proves itself on the user's own images, before it is used and while it is."""

import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.base.console import say
from styleprint.base.errors import one_line
from styleprint.base.hashing import digest_of
from styleprint.images.reader import Pixels
from styleprint.runtime.engines.engine import Engine, NoGain, Unusable
from styleprint.runtime.engines.table import engines_for
from styleprint.runtime.fidelity import MOST_MOVEMENT, Fidelity, fidelity
from styleprint.runtime.sessions import Graph

Chunk = TypeVar("Chunk")
Remembered: TypeAlias = dict[str, Vectors]  # by the names of fitted images

TRIAL_IMAGES = 32  # different ones. A shorter job would not repay opening a second engine.
COMPARED = 8  # of them also go through the exact engine, which on a CPU is most of a trial's cost
CALIBRATED_MARGIN = 3  # int8 comes near the bar, and among more images the gaps are smaller and more neighbours swap
SPOT_CHECK_EVERY = {"cpu": 256, "cuda": 8192}  # images
CHUNKS_AHEAD = 16


def name_of(image: Pixels) -> str:
    return digest_of(image.tobytes())


def recalling(remembered: Remembered, graph: Graph, images: Pixels) -> Vectors:
    known = [remembered.get(name_of(image)) for image in images] if remembered else []
    if all(vector is None for vector in known):
        return np.asarray(graph(image=images))
    new = [vector is None for vector in known]
    found = iter(graph(image=images[new]) if any(new) else ())
    return np.stack([next(found) if vector is None else vector for vector in known])


class Proven(NamedTuple):
    graph: Graph
    measured: Fidelity
    vectors: Vectors


def trial(exact: Graph, engine: Engine, images: Pixels, remembered: Remembered) -> Proven:
    """Raises `Unusable` unless `engine` passes the bar on `images`, and stays near on those that may overflow."""
    noise = np.random.default_rng(0).integers(0, 256, images.shape[1:], np.uint8)
    extremes = np.stack([np.zeros_like(noise), np.full_like(noise, 255), noise])
    compared, margin = COMPARED if exact.device == "cpu" else len(images), 1
    if engine.calibrated:  # on other images than those that it is judged by
        compared, margin = 2 * compared, CALIBRATED_MARGIN
        engine = engine._replace(open=partial(engine.open, sample=np.concatenate([images[compared:], extremes])))
    fast = exact.on(engine)
    found, at_extremes = recalling(remembered, fast, images), fast(image=extremes)
    if not (np.isfinite(found).all() and np.isfinite(at_extremes).all()):
        raise Unusable("it overflows")
    measured = fidelity(found, exact(image=images[:compared]))
    if not measured.passes_by(margin):
        raise Unusable(f"{measured}, which is too near the bar" if measured.passed else str(measured))
    if np.linalg.norm(at_extremes - exact(image=extremes), axis=1).max() > measured.gap:
        raise Unusable("it is wrong for a black, white or noisy image")
    return Proven(fast, measured, found)


class OnTrial:
    def __init__(self, exact: Graph) -> None:
        self.exact = exact
        self.fast: Graph | None = None
        self.candidates = [
            engine
            for engine in engines_for(exact.device, exact=False)
            if exact.path.with_suffix(engine.suffix).exists()
        ]
        self.remembered: Remembered = {}
        self.held: dict[str, Pixels] = {}
        self.gap, self.movements, self.unchecked = 0.0, [0.0], 0
        self.opened_in = 0
        self.turn = threading.Lock()

    @property
    def engine(self) -> str:
        return (self.fast or self.exact).engine.name

    def remember(self, vectors: Remembered) -> None:
        """Vectors that are known already. They are on trial too, together with whichever engine does the rest."""
        self.remembered = vectors
        self.candidates += [self.exact.engine] * bool(vectors)

    def offer(self, images: Iterable[Pixels]) -> None:
        """The trial takes place as soon as there are enough images for it."""
        with self.turn:
            for image in images if self.candidates else ():
                self.held[name_of(image)] = image.copy()
                if len(self.held) == TRIAL_IMAGES:
                    self.decide(np.stack(list(self.held.values())))
                    self.candidates, self.held = [], {}
                    return

    def decide(self, images: Pixels) -> None:
        failures = {}
        for engine in self.candidates:
            try:
                if engine.obstacle():
                    continue
                self.fast, measured, vectors = trial(self.exact, engine, images, self.remembered)
            except NoGain:
                continue
            except Exception as error:  # the engines' errors have no base class of their own
                failures[engine.name] = error
                continue
            self.gap, self.movements, self.opened_in = measured.gap, [measured.movement] * COMPARED, os.getpid()
            if engine.device == "cpu":  # a GPU embeds an image sooner than its name is found
                self.remembered = self.remembered | dict(zip(self.held, vectors, strict=True))
            break
        for name, failure in failures.items():
            self.say_why_not(name, failure)

    def say_why_not(self, name: str, error: Exception) -> None:
        say(f"Using {self.engine}, not {name}: {one_line(error)}.")

    def watched(self, fast: Graph, images: Pixels) -> Vectors:
        """Later images may be of another kind than those of the trial, so one is compared now and then."""
        vectors = recalling(self.remembered, fast, images)
        if not np.isfinite(vectors).all():
            raise Unusable("it overflows")
        self.unchecked += len(images)
        if self.unchecked >= SPOT_CHECK_EVERY[fast.device]:
            moved = float(np.linalg.norm(self.exact(image=images[-1:]) - vectors[-1:])) / self.gap
            self.unchecked, self.movements = 0, [*self.movements[1:], moved]
            if np.mean(self.movements) >= MOST_MOVEMENT:
                raise Unusable(f"vectors have come to move by {np.mean(self.movements):.2f} of the gap to a neighbour")
        return vectors

    def __call__(self, images: Pixels) -> Vectors:
        self.offer(images)
        if (fast := self.fast) and self.opened_in == os.getpid():  # a fork lacks the threads of its parent's engine
            try:
                return self.watched(fast, images)
            except Exception as error:
                self.fast = None
                self.say_why_not(fast.engine.name, error)
        vectors: Vectors = self.exact(image=images)
        return vectors


def after_trial(
    chunks: Iterator[Chunk],
    images_of: Callable[[Chunk], Iterable[Pixels]],
    encoders: list[OnTrial],
    ahead: int = CHUNKS_AHEAD,
) -> Iterator[Chunk]:
    """`chunks`, of which the first wait for the trial. So one engine does a whole job, and copies get equal vectors."""
    waiting = []
    for chunk in itertools.islice(chunks, ahead):
        waiting.append(chunk)
        for encoder in encoders:
            encoder.offer(images_of(chunk))
        if not any(encoder.candidates for encoder in encoders):
            break
    yield from waiting
    yield from chunks
