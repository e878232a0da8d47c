"""Work shared among threads. Kernels release the GIL, so threads use all the cores."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from plygym.envs.options import whole


def worker_count(workers: int | None) -> int:
    """`workers`, or by default the cores that this process may use."""
    if workers is not None:
        return whole("workers", workers, 1, 1024)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Share:
    """The numbers from 0 to `total`, handed out in ranges to whichever thread asks next."""

    def __init__(self, total: int, size: int) -> None:
        self._ranges = (range(first, min(first + size, total)) for first in range(0, total, size))
        self._lock = threading.Lock()
        self.stopped = False
        """Set after an error or Ctrl-C. Long work should look at it and give up."""

    def __iter__(self) -> Iterator[range]:
        while not self.stopped:
            with self._lock:
                numbers = next(self._ranges, None)
            if numbers is None:
                return
            yield numbers

    def run(self, work: Callable[[int], None], workers: int) -> None:
        """Call `work(worker)` in each of `workers` threads, this one among them."""

        def guarded(worker: int) -> None:
            try:
                work(worker)
            except BaseException:
                self.stopped = True
                raise

        with ThreadPoolExecutor(max(1, workers - 1)) as pool:
            others = [pool.submit(guarded, worker) for worker in range(1, workers)]
            try:
                work(0)
                for other in others:
                    other.result()
            finally:
                self.stopped = True
