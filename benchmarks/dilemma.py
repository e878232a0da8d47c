"""A tournament's rounds a second, beside the Axelrod library's."""

import math
import warnings

import axelrod

import plygym
from benchmarks.harness import compare
from plygym.envs.registry import GAMES

_NAMESAKES = (
    "Random Cooperator Alternator Defector ZDExtort2 "
    "WinStayLoseShift TitFor2Tats GTFT Grudger TitForTat"
)
_ROUNDS, _REPETITIONS = 200, 10


def main() -> None:
    warnings.filterwarnings("ignore", "Tournament results will not be accessible")
    game_spec = GAMES["prisoners-dilemma"]

    def ours() -> int:
        plygym.tournament(game_spec.name)
        return math.comb(len(game_spec.ladder), 2) * game_spec.episodes * _ROUNDS

    def theirs() -> int:
        # Axelrod plays a match of two deterministic strategies once; its repeats count here too.
        players = [getattr(axelrod, name)() for name in _NAMESAKES.split()]
        axelrod.Tournament(players, turns=_ROUNDS, repetitions=_REPETITIONS, seed=0).play(
            build_results=False, progress_bar=False
        )
        return math.comb(len(players) + 1, 2) * _REPETITIONS * _ROUNDS

    compare("The dilemma's tournament, rounds", ours, "Axelrod", theirs)
