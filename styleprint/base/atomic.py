"""Writes that a reader sees whole or not at all, and one writer at a time."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from styleprint.base.errors import UserError


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def temporary_name(target: Path) -> Path:
    return target.with_name(f"_tmp-{target.name}")  # Parquet readers pass over names with "_"


@contextmanager
def replacing_together(*targets: Path) -> Iterator[list[Path]]:
    """Yield temporary names for files or new folders, which become `targets` if the block succeeds.

    A kill may leave the later targets missing, but never an old one beside a new one.
    """
    temporaries = list(map(temporary_name, targets))
    for temporary in temporaries:
        temporary.parent.mkdir(parents=True, exist_ok=True)
        remove(temporary)
    try:
        yield temporaries
        for temporary in temporaries:
            for file in filter(Path.is_file, temporary.iterdir() if temporary.is_dir() else [temporary]):
                with file.open("rb") as written:
                    os.fsync(written.fileno())
        for target in targets[1:]:
            target.unlink(missing_ok=True)
        for temporary, target in zip(temporaries, targets, strict=True):
            temporary.replace(target)
    except OSError as error:
        if error.filename is not None:
            raise
        raise UserError(f"cannot write {targets[0]}: {error.strerror or error}") from error
    finally:
        for temporary in temporaries:
            remove(temporary)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    with replacing_together(target) as (temporary,):
        yield temporary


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
        except BlockingIOError, PermissionError:
            raise UserError(f"another job is writing to {folder}: wait for it or use another folder") from None
        yield


@contextmanager
def sole_writer(target: Path) -> Iterator[None]:
    """Wait for any other process that is writing `target`. It may lie among the user's files, so no lock is left."""
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = target.with_name(f"_lock-{target.name}")
    while True:
        with lock.open("a") as file:
            fcntl.lockf(file, fcntl.LOCK_EX)
            held = False
            with suppress(FileNotFoundError):  # the writer before us removed the file that we waited on
                held = os.path.samestat(os.fstat(file.fileno()), lock.stat())
            if held:
                try:
                    yield
                finally:
                    lock.unlink()
                return
