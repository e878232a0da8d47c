"""Work shared among threads. Kernels release the GIL, so threads use all the cores."""

import os
import threading
from collections.abc import Callable, Iterator
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any

from plygym.envs.compiled.stopping import stopping_if
from plygym.envs.core.options import check_int


def worker_count(workers: int | None) -> int:
    """`workers`, or by default the cores that this process may use."""
    if workers is not None:
        return check_int("workers", workers, 1, 1024)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class WorkQueue:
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


def _serve(jobs: "SimpleQueue[Callable[[], None] | None]") -> None:
    for job in iter(jobs.get, None):
        job()
        del job  # It holds the pool, whose end is this thread's.


class Workers:
    """Threads that wait between calls. An executor's futures would cost more than a step does."""

    def __init__(self, count: int) -> None:
        self.count, self._process = count, 0
        self._queues: list[SimpleQueue[Callable[[], None] | None]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, (self.count,)

    def __del__(self) -> None:
        for jobs in self._queues:
            jobs.put(None)

    def run(self, work: Callable[[int], None]) -> None:
        """Call `work(worker)` in each of the threads, this one among them.

        An error or Ctrl-C in one stops the others at their next `check_stop`.
        """
        if self._process != os.getpid():  # A fork has no threads.
            self._process, self._queues = os.getpid(), [SimpleQueue() for _ in range(1, self.count)]
            for jobs in self._queues:
                threading.Thread(target=_serve, args=(jobs,), daemon=True).start()
        errors: list[BaseException] = []
        finished: SimpleQueue[int] = SimpleQueue()

        def guarded(worker: int) -> None:
            try:
                with stopping_if(lambda: bool(errors)):
                    work(worker)
            except BaseException as error:
                errors.append(error)
            finished.put(worker)

        for worker, jobs in enumerate(self._queues, 1):
            jobs.put(partial(copy_context().run, guarded, worker))
        guarded(0)
        waiting = self.count
        while waiting:
            try:
                finished.get()
                waiting -= 1
            except KeyboardInterrupt as error:
                errors.append(error)
        if errors:
            raise errors[0]  # The others only heard of it.
