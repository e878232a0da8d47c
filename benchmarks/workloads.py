"""Whole jobs: on two threads beside one, and at ten times their size."""

import os
import statistics
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym

import plygym
from benchmarks.harness import Stepper, latest, print_header, print_row
from plygym.arena.studies import battleship, dilemma, gomoku, nim, percolation


def seconds(job: Callable[[], Any], rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def peak(job: Callable[[], Any]) -> int:
    tracemalloc.start()
    job()
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return most


def threads() -> None:
    jobs = {
        "`evaluate`, Battleship `hunt-random`": partial(
            plygym.evaluate, "battleship", "hunt-random", 100_000
        ),
        "`evaluate`, Battleship `density`": partial(
            plygym.evaluate, "battleship", "density", 16_000
        ),
        "`evaluate`, Expert `lookahead`": partial(
            plygym.evaluate, "minesweeper-expert", "lookahead", 1000
        ),
        "`evaluate`, Reversi `pretrained`": partial(plygym.evaluate, "reversi", "pretrained", 400),
        "`evaluate`, Colobok `planner`": partial(plygym.evaluate, "colobok", "planner", 1000),
        "tournament, draughts": partial(
            plygym.tournament,
            "draughts",
            ["random", "alphabeta:depth=2", "alphabeta:depth=4", "mcts:simulations=30"],
            200,
        ),
        "tournament, the dilemma": partial(plygym.tournament, "prisoners-dilemma"),
        "the same, 32,000 matches a pair": partial(
            plygym.tournament, "prisoners-dilemma", ["random", "grudger", "analyser"], 32_000
        ),
    }
    print_header("Job", "seconds on one thread", "on two", "gain")
    pinned = os.sched_getaffinity(0)
    os.sched_setaffinity(0, range(os.cpu_count() or 1))
    for name, job in jobs.items():
        one, two = (seconds(partial(job, workers=workers)) for workers in (1, 2))
        print_row(name, one, two, one / two)
    print_header("Vector env, 16,384 games", "ns a step on one thread", "on two", "gain")
    for game, opponent in (
        ("Reversi", None),
        ("Gomoku", None),
        ("Checkers", None),
        ("Reversi", "positional"),
    ):
        steppers = [
            Stepper(gym.make_vec(latest(game), 16_384, opponent=opponent, threads=n))
            for n in (1, 2)
        ]
        rounds = [[1000 * each.microseconds() for each in steppers] for _ in range(3)]
        one, two = map(statistics.median, zip(*rounds, strict=True))
        print_row(game + f" against `{opponent}`" * bool(opponent), one, two, one / two)
    os.sched_setaffinity(0, pinned)


def stepping(game: str, games: int, **options: Any) -> None:
    stepper = Stepper(gym.make_vec(latest(game), games, **options))
    for _ in range(100):
        stepper.step()


def growth() -> None:
    jobs = {
        "episodes: Battleship 20,000": lambda n: plygym.evaluate(
            "battleship", "hunt-random", 20_000 * n
        ),
        "episodes: Reversi 4,000": lambda n: plygym.evaluate("reversi", "greedy", 4000 * n),
        "games: Reversi 1,024": lambda n: stepping("Reversi", 1024 * n),
        "games: Colobok 1,024": lambda n: stepping("Colobok", 1024 * n),
        "cells: Battleship 10x10": lambda n: stepping(
            "Battleship", 1024, **({"rows": 25, "columns": 40} if n > 1 else {})
        ),
        "cells: Minesweeper 9x9": lambda n: stepping(
            "Minesweeper", 1024, rows=9, columns=9 * n, mines=10 * n
        ),
        "cells: Colobok 21x21": lambda n: stepping("Colobok", 256, rows=21, columns=21 * n),
        "cells: five in a row 10x10": lambda n: stepping(
            "Gomoku", 1024, rows=32 if n > 1 else 10, columns=32 if n > 1 else 10
        ),
    }
    print_header("Ten times the", "time", "peak memory")
    for name, job in jobs.items():
        small, large = partial(job, 1), partial(job, 10)
        print_row(name, seconds(large, 2) / seconds(small), peak(large) / peak(small))


def studies() -> None:
    jobs = {
        "`battleship --battles 20000`": partial(battleship.study, 20_000),
        "`percolation --fields 5000`": partial(percolation.study, 5000, 0),
        "`gomoku --episodes 200`": partial(gomoku.study, 200, 0, lambda _: None),
        "`dilemma`": partial(
            dilemma.study, dilemma.STRATEGIES, 10_000, "cumulative", 1000, 0, {}, lambda _: None
        ),
        "`nim`": partial(nim.study, "3-2-4", 2),
    }
    print_header("Study", "seconds")
    for name, job in jobs.items():
        print_row(name, seconds(job, 2))


def main() -> None:
    threads()
    growth()
    studies()
