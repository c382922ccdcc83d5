"""Writes that a reader sees whole or not at all, and one writer at a time."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from styleprint.base.errors import UserError


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a temporary name for a file or a new folder, which becomes `target` if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f"_tmp-{target.name}")  # Parquet readers pass over names with "_"
    remove(temporary)
    try:
        yield temporary
        for file in filter(Path.is_file, temporary.iterdir() if temporary.is_dir() else [temporary]):
            with file.open("rb") as written:
                os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        if error.filename is not None:
            raise
        raise UserError(f"cannot write {target}: {error.strerror or error}") from error
    finally:
        remove(temporary)


def write_text(target: Path, text: str) -> None:
    with replacing(target) as temporary:
        temporary.write_text(text, encoding="utf-8")


@contextmanager
def locked(folder: Path, name: str = "_lock", slots: Iterable[int] = (0,), *, wait: bool = False) -> Iterator[None]:
    """Hold some slots of a lock in `folder`. They die with their process, so a killed job leaves none held."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("a") as file:
        try:
            # Unlike flock, lockf is not inherited by forked workers, which may outlive a killed parent.
            for slot in slots:
                fcntl.lockf(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB, 1, slot)
        except (BlockingIOError, PermissionError):
            raise UserError(f"another job is writing to {folder}: wait for it or use another folder") from None
        yield


def refuse_foreign(folder: Path, marker: str, allowed: tuple[str, ...] = ()) -> None:
    """Refuse an output folder that holds files but not the `marker` that shows them to be ours."""
    if folder.exists() and not (folder / marker).exists():
        names = sorted(path.name for path in folder.iterdir() if path.name not in allowed)
        others = [name for name in names if not name.startswith(("_lock", "_tmp-", "."))]
        if others:
            raise UserError(f"{folder} already holds other files ({others[0]}): choose a new or empty folder")
