"""Where a run goes if the user does not say."""

import os
from pathlib import Path


def run_named_after(place: Path) -> Path:
    """In UTF-8 whatever the folder's or the file's name is, as pandas and TensorBoard need to open it."""
    return Path("runs", os.fsencode(place.stem if place.is_file() else place.resolve().name).decode(errors="replace"))
