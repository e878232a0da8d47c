"""Timing, and our side of each comparison.

A job is a function that returns the work that it did. What it spends in `choose` is not counted.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from plygym.envs.registry import GAMES

Job = Callable[[], int]

_ROUNDS, _SECONDS = 5, 0.4


_generator, _choosing = np.random.default_rng(0), [0.0]


def choose(masks: Any) -> Any:
    """A random legal action for each row, by NumPy over the whole mask.

    Like a learner, it allocates between steps and pushes the env out of the processor's cache.
    """
    start, masks = time.perf_counter(), np.asarray(masks)
    masks = masks.reshape(len(masks), -1)
    actions = (masks * _generator.random(masks.shape)).argmax(axis=1)
    _choosing[0] += time.perf_counter() - start
    return actions


def _rate(job: Job, seconds: float = _SECONDS) -> float:
    done, start, _choosing[0] = 0, time.perf_counter(), 0.0
    while (elapsed := time.perf_counter() - start) < seconds:
        done += job()
    return done / (elapsed - _choosing[0])


def microseconds(job: Job) -> float:
    """For a unit of a job's work: the median of three short rounds, after a call to warm it."""
    job()
    return 1e6 / statistics.median(_rate(job, 0.05) for _ in range(3))


def figure(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"


def print_row(*cells: Any) -> None:
    print(f"| {' | '.join(map(figure, cells))} |", flush=True)


def print_header(*names: str, texts: int = 1) -> None:
    print(f"\n| {' | '.join(names)} |\n|{'---|' * texts}{'--:|' * (len(names) - texts)}")


class Stepper:
    """Random legal play in a vector env, of which only the env's own step is timed."""

    def __init__(self, envs: Any) -> None:
        self.envs = envs
        self.observations, self.info = envs.reset(seed=0)

    def actions(self) -> Any:
        return choose(self.info["action_mask"])

    def step(self) -> tuple[float, int]:
        """The seconds taken, and the steps made. One that only resets a game is not counted."""
        actions, start = self.actions(), time.perf_counter()
        self.observations, _, terminated, truncated, self.info = self.envs.step(actions)
        return time.perf_counter() - start, len(actions) - np.count_nonzero(terminated | truncated)

    def microseconds(self) -> float:
        self.step()
        seconds = steps = calls = 0.0
        start = time.perf_counter()
        while calls < 5 or (calls < 300 and time.perf_counter() - start < 3):  # So that games end.
            taken, made = self.step()
            seconds, steps, calls = seconds + taken, steps + made, calls + 1
        return 1e6 * seconds / steps


def compare(case: str, ours: Job, peer: str, theirs: Job) -> None:
    """Print the median rates of rounds that alternate, after a call to warm each side."""
    ours(), theirs()
    rounds = [(_rate(ours), _rate(theirs)) for _ in range(_ROUNDS)]
    mine, other = (statistics.median(rates) for rates in zip(*rounds, strict=True))
    print(f"| {case} | {mine:,.0f} | {peer} | {other:,.0f} | {mine / other:.1f} |", flush=True)


def latest(title: str) -> str:
    return next(spec.id for spec in GAMES.values() if spec.title == title)


def vector_play(game: str, games: int = 1024, **options: Any) -> Job:
    """Random legal play through `make_vec`. Steps that only reset a game are not counted."""
    envs = gym.make_vec(latest(game), games, **options)
    observations, info = envs.reset(seed=0)

    def job() -> int:
        nonlocal observations, info
        steps = 0
        for _ in range(50):
            actions = choose(info["action_mask"])
            observations, _, terminated, truncated, info = envs.step(actions)
            steps += games - np.count_nonzero(terminated | truncated)
        return int(steps)

    return job


def shuffles(size: int) -> list[list[int]]:
    """Orders of play made beforehand, so that a lone env is timed and not Python's `random`."""
    generator = np.random.default_rng(0)
    return [generator.permutation(size).tolist() for _ in range(50)]


def single_play(game: str, **options: Any) -> Job:
    """Random legal play through `gym.make`, in a game where a cell is played once."""
    env: gym.Env[Any, int] = gym.make(latest(game), **options)
    orders = shuffles(len(env.reset(seed=0)[1]["action_mask"]))

    def job() -> int:
        steps = 0
        for order in orders:
            _, info = env.reset()
            for cell in order:
                if info["action_mask"][cell]:
                    _, _, terminated, truncated, info = env.step(cell)
                    steps += 1
                    if terminated or truncated:
                        break
        return steps

    return job


def popgym_play(env: Any, rows: int, columns: int) -> Job:
    """The same for a bare POPGym env, whose action is a row and a column."""
    orders = [[divmod(cell, columns) for cell in order] for order in shuffles(rows * columns)]
    env.reset(seed=0)

    def job() -> int:
        steps = 0
        for order in orders:
            env.reset()
            for cell in order:
                _, _, terminated, truncated, _ = env.step(cell)
                steps += 1
                if terminated or truncated:
                    break
        return steps

    return job
