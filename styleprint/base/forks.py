"""Calling one function from many threads, each call in a forked process, where it has a GIL of its own."""

import ctypes
import multiprocessing
import os
import pickle
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from typing import Any

from styleprint.base.parallel import PROCESSES, join_pool

CLOSE_ON_EXEC = 1
inherited: Callable[..., Any]  # in a worker


def can_fork() -> bool:
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


def file_in_memory() -> int:
    """Portable builds of Python lack `os.memfd_create`, and a container's /dev/shm is tiny."""
    if (slot := int(ctypes.CDLL(None, use_errno=True).memfd_create(b"styleprint", CLOSE_ON_EXEC))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return slot


def put(value: object, slot: int) -> None:
    with open(slot, "wb", closefd=False) as file:
        file.seek(0)
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def get(slot: int) -> Any:
    with open(slot, "rb", closefd=False) as file:
        file.seek(0)
        return pickle.load(file)


def start_worker(work: Callable[..., Any]) -> None:
    global inherited
    inherited = work
    join_pool()


def serve(slot: int) -> None:
    put(inherited(*get(slot)), slot)


class Forks(ExitStack):
    """Arguments and results pass through files in memory: the pool's own pipe is too narrow for pixels."""

    def __init__(self, work: Callable[..., Any], processes: int, callers: int) -> None:
        """The workers inherit `work`. They are forked now, so that no caller's thread holds a lock meanwhile."""
        super().__init__()
        self.slots: SimpleQueue[int] = SimpleQueue()
        for _ in range(callers):
            self.slots.put(slot := file_in_memory())
            self.callback(os.close, slot)
        self.pool = self.enter_context(ProcessPoolExecutor(processes, PROCESSES, start_worker, (work,)))
        self.pool.submit(int)

    def __call__(self, *arguments: object) -> Any:
        slot = self.slots.get()
        try:
            put(arguments, slot)
            self.pool.submit(serve, slot).result()
            return get(slot)
        finally:
            self.slots.put(slot)
