"""An encoder whose faster engine proves itself on the user's own images, before it is used and while it is."""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.base.console import say
from styleprint.base.errors import one_line
from styleprint.base.hashing import digest_of
from styleprint.base.neighbours import NEIGHBOURS
from styleprint.images.reader import Pixels
from styleprint.runtime.engines.engine import Engine, NoGain, Unusable
from styleprint.runtime.engines.rewritten import are_flat
from styleprint.runtime.engines.table import engines_for
from styleprint.runtime.fidelity import LEAST_AGREEMENT, MOST_MOVEMENT, Fidelity, fidelity
from styleprint.runtime.sessions import Graph

type Remembered = dict[str, Vectors]  # by the names of fitted images

TRIAL_IMAGES = 32  # different ones. A shorter job would not repay opening a second engine.
COMPARED = 8  # of them also go through the exact engine, which on a CPU is most of a trial's cost
CALIBRATED_MARGIN = 3  # on int8's movement: among more images the gaps are smaller, and more neighbours swap
SPOT_CHECK_EVERY = {"cpu": 256, "cuda": 8192}  # images
AGREEMENT_CHECKS = 32  # that it is averaged over, so that chance drops no engine
TIED = 1.0001  # a ratio of distances; copies of a neighbour may swap
RECENT_VALUES = 2**20  # of the vectors among which a spot check finds its gap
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
    vectors: Remembered


def trial(exact: Graph, engine: Engine, images: Pixels, remembered: Remembered) -> Proven:
    """Raises `Unusable` unless `engine` passes the bar on `images`, and stays near on those that may overflow."""
    noise = np.random.default_rng(0).integers(0, 256, images.shape[1:], np.uint8)
    extremes = np.stack([np.zeros_like(noise), np.full_like(noise, 255), noise])
    compared, margin = COMPARED if exact.device == "cpu" else len(images), 1
    if engine.calibrated:  # on other images than those that it is judged by
        compared, margin, by_kind = 2 * compared, CALIBRATED_MARGIN, images[are_flat(images).argsort(kind="stable")]
        images = np.concatenate([by_kind[::2], by_kind[1::2]])  # flat ones may pass it by, so each half has its share
        engine = engine._replace(open=partial(engine.open, sample=np.concatenate([images[compared:], extremes[:2]])))
    fast = exact.on(engine)
    found, at_extremes = recalling(remembered, fast, images), fast(image=extremes)
    if not (np.isfinite(found).all() and np.isfinite(at_extremes).all()):
        raise Unusable("it overflows")
    measured = fidelity(found, exact(image=images[:compared]))
    if not measured.passed:
        raise Unusable(str(measured))
    if margin * measured.movement >= MOST_MOVEMENT:
        raise NoGain("it is too near the bar")
    expected = exact(image=extremes)
    own_gaps = np.linalg.norm(expected[:, None] - found, axis=2).min(axis=1)  # they may lie far from all the others
    if (np.linalg.norm(at_extremes - expected, axis=1) > np.maximum(measured.gap, MOST_MOVEMENT * own_gaps)).any():
        raise Unusable("it is wrong for a black, white or noisy image")
    return Proven(fast, measured, dict(zip(map(name_of, images), found, strict=True)))


class Watch:
    """Later images may be of another kind than those of the trial, and lie closer the more there are.

    So now and then one is compared with the exact engine, beside its neighbours among the recent ones.
    """

    def __init__(self, exact: Graph, measured: Fidelity) -> None:
        self.exact, self.widest_gap, self.unchecked = exact, measured.gap, 0
        self.checks = deque([(measured.movement * measured.gap, measured.gap)] * COMPARED, COMPARED)
        self.agreements = deque([1.0] * AGREEMENT_CHECKS, AGREEMENT_CHECKS)
        self.recent: list[Vectors] = []
        self.turn = threading.Lock()

    def passed(self, images: Pixels, vectors: Vectors) -> Vectors:
        if not np.isfinite(vectors).all():
            raise Unusable("it overflows")
        with self.turn:
            self.recent.append(vectors.copy())
            self.unchecked += len(images)
            if self.unchecked >= SPOT_CHECK_EVERY[self.exact.device]:
                self.check(images[-1:], vectors[-1])
        return vectors

    def check(self, image: Pixels, vector: Vectors) -> None:
        self.recent, self.unchecked = [np.concatenate(self.recent)[-RECENT_VALUES // len(vector) :]], 0
        exact = self.exact(image=image)
        moved = float(np.linalg.norm(exact - vector))
        distances, truly = (np.linalg.norm(self.recent[0] - own, axis=1) for own in (vector, exact))
        distances, truly = distances[distances > moved], truly[distances > moved]  # not its copies
        self.checks.append((moved, distances.min(initial=self.widest_gap)))
        movement, gap = np.mean(self.checks, axis=0)
        if movement >= MOST_MOVEMENT * gap:
            raise Unusable(f"vectors have come to move by {movement / gap:.2f} of the gap to a neighbour")
        if len(truly) > NEIGHBOURS:
            reach = TIED * np.sort(truly)[NEIGHBOURS - 1]
            self.agreements.append(np.mean(truly[distances.argsort()[:NEIGHBOURS]] <= reach))
        if np.mean(self.agreements) < LEAST_AGREEMENT:
            raise Unusable(f"fewer than {LEAST_AGREEMENT:.0%} of neighbours stay by now")


def name_in_messages(engine: Engine) -> str:
    """An exact engine is on trial only for the vectors that it remembers."""
    return "the vectors that training found" if engine.exact else engine.name


class OnTrial:
    watch: Watch  # of the `fast` graph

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
        self.untried: list[Engine] = []  # for when the one in use is dropped
        self.opened_in = 0
        self.turn = threading.Lock()

    @property
    def engine(self) -> str:
        return (self.fast or self.exact).engine.name

    def remember(self, vectors: Remembered) -> None:
        """Vectors that are known already. They are on trial too, together with whichever engine does the rest."""
        self.remembered = vectors
        if vectors:
            self.leave_out_int8()  # they would pass its trial for it
            self.candidates.append(self.exact.engine)

    def leave_out_int8(self) -> None:
        self.candidates = [engine for engine in self.candidates if not engine.calibrated]

    def offer(self, images: Iterable[Pixels]) -> None:
        """The trial takes place as soon as there are enough images for it."""
        with self.turn:
            for image in images if self.candidates else ():
                self.held[name_of(image)] = image.copy()
                if len(self.held) >= TRIAL_IMAGES:
                    self.untried, self.candidates = self.candidates, []
                    self.decide({})
                    return

    def decide(self, failures: dict[str, Exception]) -> None:
        """The first of the untried engines that passes takes over."""
        while self.untried and not self.fast:
            engine = self.untried.pop(0)
            try:
                if engine.obstacle() or (engine.exact and not self.remembered):
                    continue
                proven = trial(self.exact, engine, np.stack(list(self.held.values())), self.remembered)
            except NoGain:
                continue
            except Exception as error:  # the engines' errors have no base class of their own
                failures[name_in_messages(engine)] = error
                continue
            self.watch, self.opened_in = Watch(self.exact, proven.measured), os.getpid()
            if engine.device == "cpu":  # a GPU embeds an image sooner than its name is found
                self.remembered = self.remembered | proven.vectors
            self.fast = proven.graph
        for name, failure in failures.items():
            say(f"Using {self.engine}, not {name}: {one_line(failure)}.")

    def drop(self, fast: Graph, error: Exception) -> None:
        with self.turn:
            if self.fast is fast:  # or another thread has dropped it
                self.fast, self.remembered = None, {}
                self.decide({name_in_messages(fast.engine): error})

    def __call__(self, images: Pixels) -> Vectors:
        self.offer(images)
        while (fast := self.fast) and self.opened_in == os.getpid():  # a fork lacks the threads of its parent's engine
            try:
                return self.watch.passed(images, recalling(self.remembered, fast, images))
            except Exception as error:
                self.drop(fast, error)
        vectors: Vectors = self.exact(image=images)
        return vectors


def after_trial[Chunk](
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
