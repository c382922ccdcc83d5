"""Writing to TensorBoard, from the first rank only."""

import os
from collections.abc import Mapping
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from styleprint.images.reader import Pixels


class Board:
    def __init__(self, folder: Path, stage: str, first_step: int) -> None:
        self.stage = stage
        (folder / stage).mkdir(parents=True, exist_ok=True)
        self.handle = os.open(folder / stage, os.O_RDONLY)
        name = str(folder / stage)
        if name != name.encode(errors="replace").decode():  # TensorBoard takes only names that are UTF-8
            name = f"/proc/self/fd/{self.handle}"
        # Purging hides what an interrupted job logged after its last checkpoint.
        self.writer = SummaryWriter(name, purge_step=first_step + 1, flush_secs=10)

    def write(self, step: int, scalars: Mapping[str, float], pictures: Mapping[str, Pixels] | None = None) -> None:
        for name, value in scalars.items():
            self.writer.add_scalar(f"{self.stage}/{name}", value, step)
        for name, picture in (pictures or {}).items():
            self.writer.add_image(f"{self.stage}/{name}", picture, step, dataformats="HWC")

    def close(self) -> None:
        self.writer.close()
        os.close(self.handle)
