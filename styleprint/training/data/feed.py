"""What the training loop asks of its data."""

from collections.abc import Generator
from typing import NamedTuple, Protocol

from styleprint.method.batch import Batch


class Position(NamedTuple):
    epoch: int = 0  # at whose start the count began
    batches: int = 0  # consumed since


class Feed(Protocol):
    count: int  # images in an epoch
    layout: str  # a Position means the same only in the same layout
    unreadable: int  # images skipped so far

    def batches(self, position: Position) -> Generator[Batch]:
        """This rank's part of each batch, on its device, without end."""
