"""A new process's time to its first step, beside the least that any Numba env could take."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import print_header, print_row
from plygym.envs.registry import GAMES

_FLOOR = """
import gymnasium, numba

@numba.njit(cache=True)
def step(number):
    return number + 1

step(1)
"""
_OURS = """
import gymnasium, plygym

env = gymnasium.make("plygym/Battleship-v0")
env.reset(seed=0)
env.step(0)
"""


def _seconds(*arguments: str | Path, **variables: str) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, *arguments], check=True, capture_output=True, env=os.environ | variables
    )
    return time.perf_counter() - start


def each_game() -> None:
    print_header("`plygym bench GAME random --episodes 2`", "cold, seconds", "warm")
    for name in GAMES:
        with tempfile.TemporaryDirectory() as cache:
            command = "-m", "plygym", "bench", name, "random", "--episodes=2"
            print_row(name, *(_seconds(*command, NUMBA_CACHE_DIR=cache) for _ in range(2)))


def main() -> None:
    print_header("Case", "plygym", "Peer", "Peer's", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        scripts = Path(folder, "ours.py"), Path(folder, "floor.py")
        for script, text in zip(scripts, (_OURS, _FLOOR), strict=True):
            script.write_text(text)
        _warming, *rounds = [[_seconds(script) for script in scripts] for _ in range(8)]
    ours, floor = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(
        f"| First step of a new process | {ours:.2f} s | importing Numba and Gymnasium, and one "
        f"cached call | {floor:.2f} s | {ours / floor:.2f} of its time |"
    )
    each_game()
