"""A vector step at 1,024 games beside its floor, and where its time goes."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks.cases import alone, cases
from benchmarks.harness import Stepper, microseconds, print_header, print_row

_GAMES = 1024
_PARTS = {"play": "rules", "restart": "new games", "report": "observations"}


def floor(stepper: Stepper) -> float:
    """The time just to allocate and fill the arrays that a step returns."""
    *arrays, info = stepper.envs.step(stepper.actions())
    forms = [(each.shape, each.dtype) for each in (*arrays, *info.values())]
    kept = []

    def job() -> int:
        kept[:] = [np.ones(*form) for form in forms]  # A caller holds the last step's arrays too.
        return _GAMES

    return microseconds(job)


def profile(stepper: Stepper) -> list[str]:
    """The share of each compiled loop in a step, and of all else."""
    kernels, seconds = stepper.envs._batch.kernels, Counter[str]()
    plain = dict(vars(kernels))

    def timed(name: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start, result = time.perf_counter(), plain[name](*arguments)
            seconds[name] += time.perf_counter() - start
            return result

        return call

    vars(kernels).update({name: timed(name) for name in _PARTS})
    total = sum(stepper.step()[0] for _ in range(200))
    vars(kernels).update(plain)
    shares = [seconds[name] / total for name in _PARTS]
    return [f"{share:.0%}" for share in (*shares, 1 - sum(shares))]


def main() -> None:
    print_header(
        "Game", "ns a step", "floor", "times the floor", *_PARTS.values(), "Python and opponent"
    )
    for name, game_spec, options in cases():
        stepper = Stepper(gym.make_vec(game_spec.id, _GAMES, **alone(game_spec, options)))
        ours, shares = stepper.microseconds(), profile(stepper)
        least = floor(stepper)
        print_row(name, 1000 * ours, 1000 * least, ours / least, *shares)
