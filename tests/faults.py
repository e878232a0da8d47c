"""Runs a command again and again, with a real fault at each of its changes to the disk in turn.

`python faults.py KIND START COMMAND...` copies the folder START to KIND-1, KIND-2 and so on,
and runs the command in each, until one has no step left to fail at. It prints how each ended.
"""

import itertools
import json
import os
import resource
import shutil
import signal
import sys
import tempfile

from plygym.cli import main

_CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir"}


def _fail_at(step, kind, marker):
    steps = itertools.count(1)

    def hook(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        counts = writes or (kind == "kill" and event in _CHANGES)
        if counts and not os.path.isabs(str(arguments[0])) and next(steps) == step:
            os.write(marker, b"!")
            if kind == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))  # The disk is full from here on.

    sys.addaudithook(hook)


def _run(folder, command, step, kind):
    """In a fork, which is spared the imports."""
    (failed, marker), (said, errors) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        os.chdir(folder)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1), os.dup2(errors, 2)
        _fail_at(step, kind, marker)
        try:
            main(command)
        except SystemExit as stop:
            os._exit(stop.code or 0)
        finally:
            os._exit(1)
    os.close(marker), os.close(errors)
    with open(said) as lines, open(failed) as flag:
        ending = {"folder": folder, "said": lines.read(), "failed": bool(flag.read())}
    return ending | {"status": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])}


if __name__ == "__main__":
    kind, start, *command = sys.argv[1:]
    home, endings = os.getcwd(), []
    with tempfile.TemporaryDirectory() as scratch:  # Once here, so that all is loaded.
        os.chdir(shutil.copytree(start, scratch, dirs_exist_ok=True))
        try:
            main(command)
        except SystemExit:
            os.chdir(home)
    while not endings or endings[-1]["failed"]:
        step = len(endings) + 1
        endings.append(_run(shutil.copytree(start, f"{kind}-{step}"), command, step, kind))
    print(f"\n{json.dumps(endings)}")
