"""Minesweeper's steps a second beside Jumanji, EnvPool and POPGym, and the solvers' games."""

import time

import jumanji
from popgym.envs.minesweeper import MineSweeperHard

import plygym
from benchmarks.harness import compare, popgym_play, single_play, vector_play
from benchmarks.peers import envpool_play, jumanji_play


def main() -> None:
    size = {"rows": 10, "columns": 10, "mines": 10}
    case, ours = "Minesweeper 10x10, 1,024 games", vector_play("Minesweeper", **size)
    compare(case, ours, "Jumanji", jumanji_play(jumanji.make("Minesweeper-v0")))
    compare(case, ours, "EnvPool", envpool_play("Minesweeper-v0"))
    ours = single_play("Minesweeper", rows=8, columns=8)
    compare(
        "Minesweeper 8x8, `gym.make`",
        ours,
        "POPGym MineSweeperHard",
        popgym_play(MineSweeperHard(), 8, 8),
    )
    for agent, games in (("exact", 5000), ("lookahead", 1000)):
        plygym.evaluate("minesweeper-expert", agent, 10)
        start = time.process_time()
        plygym.evaluate("minesweeper-expert", agent, games)
        rate = games / (time.process_time() - start)
        print(f"| Expert games a CPU-second, `{agent}` | {rate:,.0f} | | | |")
