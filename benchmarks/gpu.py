"""Training on a GPU, with the settings of examples/gpu.toml: `python -m benchmarks.gpu`."""

import sys
import tempfile
import time
from pathlib import Path

import plygym
from benchmarks.harness import print_header, print_row
from benchmarks.learning import loops, speed
from plygym.agents import runs
from plygym.agents.settings import ALGORITHMS
from plygym.envs.core.options import read_toml

_CONFIG = Path(__file__).parents[1] / "examples/gpu.toml"


def speeds() -> None:
    loops("cuda")
    print_header("Reversi", "steps a second on the GPU", "on its host's cores", "Ratio")
    for algo in (algo for algo in ALGORITHMS if algo != "td"):
        # A2C takes a whole rollout in one pass, and the host would need minutes for a long one.
        settings = read_toml(_CONFIG) | {"rollout": 4 if algo == "a2c" else 16}
        gpu, cpu = (speed("reversi", algo, device, settings)[0] for device in ("cuda", "cpu"))
        print_row(algo, gpu, cpu, gpu / cpu)


def learn(game: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        run = plygym.train(game, out=folder, config=_CONFIG, device="cuda", seed=1)
        seconds = time.perf_counter() - start
        opponent = (
            {"opponent": "alphabeta:depth=2"}
            if "opponent" in runs.read_run(run).env_options
            else {}
        )
        ours, shipped = (
            plygym.evaluate(game, agent, 2000, 1, opponent).scores.mean()
            for agent in (run, "pretrained-ppo" if opponent else "pretrained")
        )
        print_row(game, seconds, ours, shipped)


if __name__ == "__main__":
    if not sys.argv[1:]:
        speeds()
    print_header("Game", "seconds", "its score", "the network that ships")
    for name in sys.argv[1:] or ("battleship", "minesweeper", "reversi", "gomoku", "draughts"):
        learn(name)
