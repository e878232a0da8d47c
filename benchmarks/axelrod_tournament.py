"""`evolved` in the Axelrod library's tournament of its strategies of short running time.

Every match is Axelrod's own, of 200 rounds. As in its `Tournament`, nobody's score counts the match
against itself. A pair that plays by chance meets several times.
"""

import json
from importlib.resources import files
from itertools import combinations

import axelrod
import numpy as np

from benchmarks.harness import print_header, print_row
from plygym.baselines.dilemma.axelrod_player import AxelrodPlayer

REPETITIONS, OUR_REPETITIONS = 3, 20


def _payoffs(one: axelrod.Player, other: axelrod.Player, repetitions: int, seed: int) -> np.ndarray:
    """(repetitions, 2): each one's payoff a round."""
    is_fixed = not axelrod.Classifiers["stochastic"](other) and (
        isinstance(one, AxelrodPlayer) or not axelrod.Classifiers["stochastic"](one)
    )
    payoffs = []
    for repetition in range(1 if is_fixed else repetitions):
        match = axelrod.Match([one, other], turns=200, seed=seed * repetitions + repetition)
        match.play()
        payoffs.append(match.final_score_per_turn())
    return np.broadcast_to(payoffs, (repetitions, 2))


def main() -> None:
    field = [kind() for kind in axelrod.short_run_time_strategies]
    stored = json.loads((files("plygym.baselines") / "weights/evolved.json").read_bytes())
    held_out = np.array([type(each).__name__ in stored["held_out"] for each in field])
    payoffs = np.full((len(field) + 1, len(field) + 1), np.nan)
    for seed, (one, other) in enumerate(combinations(range(len(field)), 2)):
        means = _payoffs(field[one], field[other], REPETITIONS, seed).mean(axis=0)
        payoffs[one, other], payoffs[other, one] = means
    print_header("Entrant", "Against", "Payoff", "Rank", "The best other", "Its payoff", texts=2)
    for agent in ("evolved", "evolved:last_defections=0"):
        for seed, other in enumerate(field):
            means = _payoffs(AxelrodPlayer(agent), other, OUR_REPETITIONS, seed).mean(axis=0)
            payoffs[-1, seed], payoffs[seed, -1] = means
        parts = {
            "all": np.ones(len(field) + 1, bool),
            "those trained on": np.append(~held_out, False),
            "those held out": np.append(held_out, False),
        }
        for name, columns in parts.items():
            *theirs, ours = np.nanmean(payoffs[:, columns], axis=1)
            rank, best = 1 + np.sum(np.array(theirs) > ours), np.argmax(theirs)
            print_row(
                agent, name, f"{ours:.3f}", str(rank), field[best].name, f"{theirs[best]:.3f}"
            )
