"""Work shared among threads. Kernels release the GIL, so threads use all the cores."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context

from plygym.envs.compiled.stopping import Stopped, check_stop, stopping_if
from plygym.envs.core.options import check_int


def worker_count(workers: int | None) -> int:
    """`workers`, or by default the cores that this process may use."""
    if workers is not None:
        return check_int("workers", workers, 1, 1024)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Share:
    """The numbers from 0 to `total`, handed out in ranges to whichever thread asks next."""

    def __init__(self, total: int, size: int) -> None:
        self._ranges = (range(first, min(first + size, total)) for first in range(0, total, size))
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[range]:
        while True:
            with self._lock:
                numbers = next(self._ranges, None)
            if numbers is None:
                return
            yield numbers


def run_in_threads(work: Callable[[int], None], workers: int) -> None:
    """Call `work(worker)` in each of `workers` threads, this one among them.

    An error or Ctrl-C in one stops the others at their next `check_stop`.
    """
    failed = threading.Event()

    def guarded(worker: int) -> None:
        try:
            with suppress(Stopped), stopping_if(failed.is_set):
                work(worker)
        except BaseException:
            failed.set()
            raise

    with ThreadPoolExecutor(max(1, workers - 1)) as pool:
        try:
            others = [pool.submit(copy_context().run, guarded, each) for each in range(1, workers)]
            guarded(0)
            for other in others:
                other.result()
        finally:
            failed.set()
    check_stop()  # The caller's own request ends the threads with their work half done.
