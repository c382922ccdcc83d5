"""Ordered parallel work with a bounded number of results in flight."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from styleprint.base.errors import UserError
from styleprint.base.ranks import own_place

# Any other start imports the main module again in each worker, which is slow, and runs a script that has no guard.
PROCESSES = multiprocessing.get_context("fork" if sys.platform == "linux" else None)


def usable_cores() -> int:
    """The cores that this process may run on, shared out among the ranks of this machine."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container's quota; "max" is none
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, -(-quota // period))
    return max(1, cores // own_place().local_world)


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and die with it: an orphan would write beside the job that resumes its work."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.freeze()  # the parent's garbage may hold an engine, which would wait here for threads that a fork lacks
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def join_pool() -> None:
    """A pool that loses one worker ends the others by SIGTERM, whatever the user's program does with that."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    follow_parent()


def map_in_processes[Task, Result](work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
    pool = ProcessPoolExecutor(usable_cores(), PROCESSES, initializer=join_pool)
    return map_ahead(pool, work, tasks, 2 * usable_cores())


def map_in_threads[Task, Result](
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> Generator[Result]:
    return map_ahead(ThreadPoolExecutor(threads), work, tasks, threads + 2)


def map_ahead[Task, Result](
    pool: Executor, work: Callable[[Task], Result], tasks: Iterable[Task], ahead: int
) -> Generator[Result]:
    """Like `pool.map`, but it takes at most `ahead` tasks before their results are used. It closes `pool`."""
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor:
        raise UserError("a worker was killed, perhaps for lack of memory: the same command resumes") from None
    finally:
        pool.shutdown(cancel_futures=True)
