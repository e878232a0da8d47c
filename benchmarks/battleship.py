"""Battleship's steps a second, beside POPGym's."""

from popgym.envs.battleship import Battleship, BattleshipMedium

from benchmarks.harness import compare, popgym_play, single_play, vector_play


def main() -> None:
    peer = "POPGym BattleshipMedium", popgym_play(BattleshipMedium(), 10, 10)
    compare("Battleship, 1,024 games", vector_play("Battleship"), *peer)
    same_step = vector_play("Battleship", autoreset_mode="SameStep")
    compare("Battleship, 1,024 games, same-step autoreset", same_step, *peer)
    compare("Battleship, 64 games", vector_play("Battleship", 64), *peer)
    compare("Hasbro, 1,024 games", vector_play("BattleshipHasbro"), *peer)
    compare("Battleship, `gym.make`", single_play("Battleship"), *peer)
    peer = "POPGym Battleship 30x30", popgym_play(Battleship(board_size=30), 30, 30)
    compare("Battleship 30x30, 1,024 games", vector_play("Battleship", rows=30, columns=30), *peer)
    compare("Battleship 30x30, `gym.make`", single_play("Battleship", rows=30, columns=30), *peer)
