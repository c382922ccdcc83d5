import gc
import os
import signal
import weakref

import numpy as np
import pytest

from styleprint.base.forks import Forks


def test_arrays_of_any_size_come_back_from_another_process():
    with Forks(lambda array: (os.getpid(), array + 1), processes=1, callers=1) as forks:
        for size in (10**7, 3, 0):
            process, result = forks(np.zeros(size, np.uint8))
            assert process != os.getpid() and np.array_equal(result, np.ones(size))


def test_an_error_reaches_the_caller_and_the_worker_goes_on():
    with Forks(int, processes=1, callers=1) as forks:
        with pytest.raises(ValueError, match="seven"):
            forks("seven")
        assert forks("7") == 7


def test_a_worker_leaves_its_parents_garbage_alone():
    def cycle():
        pass

    cycle.itself, alive = cycle, weakref.ref(cycle)
    gc.disable()
    try:
        del cycle
        with Forks(lambda: (gc.collect(), alive() is not None)[1], processes=1, callers=1) as forks:
            assert forks()
    finally:
        gc.enable()


def test_a_worker_can_be_ended_although_its_parent_handles_sigterm():
    before = signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        with Forks(lambda: signal.getsignal(signal.SIGTERM) == signal.SIG_DFL, processes=1, callers=1) as forks:
            assert forks()
    finally:
        signal.signal(signal.SIGTERM, before)
