"""Colobok's steps a second, beside Jumanji's maze."""

import jumanji
from jumanji.environments.routing.maze.generator import RandomGenerator

from benchmarks.harness import compare, vector_play
from benchmarks.peers import jumanji_play


def main() -> None:
    case, ours = "Colobok 21x21, 1,024 games", vector_play("Colobok")
    compare(case, ours, "Jumanji Maze-v0, its own 10x10", jumanji_play(jumanji.make("Maze-v0")))
    same_size = jumanji.make("Maze-v0", generator=RandomGenerator(21, 21))
    compare(case, ours, "Jumanji Maze-v0, 21x21", jumanji_play(same_size))
