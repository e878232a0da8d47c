"""Ctrl-C ends a command promptly, whatever it is in the middle of."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_SECONDS_TO_FINISH = 1.4
_SHOW_CURSOR = "\x1b[?25h"  # A progress bar hides it.


def _watch(signals: socket.socket) -> None:
    with suppress(TimeoutError):
        while True:
            number = signals.recv(1)
            if not number:
                return
            if number[0] == signal.SIGINT:
                if signals.gettimeout():
                    break
                signals.settimeout(_SECONDS_TO_FINISH)
    with suppress(OSError):
        os.write(2, f"{_SHOW_CURSOR * sys.stderr.isatty()}\nStopped.\n".encode())
    os._exit(128 + signal.SIGINT)


@contextmanager
def prompt_interrupt() -> Iterator[None]:
    """End the process at a second Ctrl-C, or soon after a first that the command has not heard.

    Python hears no signal inside a long call to LLVM or torch, but it does write the signal's
    number to a socket at once. Every file is replaced whole, so such an end spoils none.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        watcher = threading.Thread(target=_watch, args=(reader,), daemon=True)
        before = signal.set_wakeup_fd(writer.fileno())
        watcher.start()
        try:
            yield
        finally:
            signal.set_wakeup_fd(before)
            writer.shutdown(socket.SHUT_WR)
            watcher.join()
