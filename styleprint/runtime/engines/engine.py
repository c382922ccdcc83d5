"""What an engine is."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

type Place = Literal["cpu", "cuda"]
type Shapes = dict[str, tuple[int, ...]]  # of one row of each input
type Session = Callable[[dict[str, Any]], Any]  # a batch of each input to a batch of the one output


class Unusable(Exception):
    """An engine cannot run a graph here, or gives a wrong result."""


class NoGain(Unusable):
    """A faster engine does not suit this graph or these images, which is no fault to report."""


class Engine(NamedTuple):
    name: str
    device: Place
    exact: bool  # otherwise it runs only encoders, and only once it has proved faithful on the user's images
    obstacle: Callable[[], str | None]  # why this machine cannot have it
    open: Callable[..., Session]  # from a path and `Shapes`
    rows: Callable[[int], int]  # for one call, of images with this many pixels
    padded: bool = False  # each change of shape starts a search for kernels, so short batches are filled up
    calibrated: bool = False  # `open` also takes a `sample` of the images
    suffix: str = ".onnx"  # of the file that it runs
    advice: Callable[[], str] = str  # for when it fails
