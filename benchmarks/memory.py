"""What a recurrent policy gains in the dilemma, where an observation shows one round."""

import tempfile
from itertools import product
from typing import Any

import numpy as np

import plygym
from benchmarks.harness import print_header, print_row
from plygym.envs.registry import GAMES

_GAME = GAMES["prisoners-dilemma"]
_OPTIONS = {"memory": 1, "opponent": list(_GAME.ladder)}


def measured(agent: Any) -> plygym.Result:
    return plygym.evaluate(_GAME.name, agent, 20_000, 1, _OPTIONS)


def trained(seed: int, **settings: Any) -> plygym.Result:
    with tempfile.TemporaryDirectory() as folder:
        return measured(
            plygym.train(_GAME.name, out=folder, seed=seed, env_kwargs=_OPTIONS, **settings)
        )


def by_table(replies: tuple[int, ...]) -> plygym.Result:
    """The policy with these replies to CC, CD, DC, DD and no round."""
    return measured(lambda seen, _: np.take(replies, seen[:, :, 0, 0] @ [0, 2, 0, 1, 4]))


def main() -> None:
    def mean(result: plygym.Result) -> float:
        return float(result.scores.mean())

    alike = {name: value for name, value in _GAME.recurrent_preset.items() if name != "units"}
    network = max((trained(seed, **each) for seed in (1, 2) for each in ({}, alike)), key=mean)
    table = max(map(by_table, product((0, 1), repeat=5)), key=mean)
    print(f"\nThe best network without memory: {mean(network):.3f}; table: {mean(table):.3f}")
    print_header("recurrent-ppo", "payoff", "over the best network", "over the best table")
    for seed in (1, 2, 3):
        ours = trained(seed, algo="recurrent-ppo")
        gains = ("{:.3f} ({:.3f} to {:.3f})".format(*ours.minus(each)) for each in (network, table))
        print_row(f"seed {seed}", f"{mean(ours):.3f}", *gains)
