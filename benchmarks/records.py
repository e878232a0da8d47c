"""Reading, recording and writing games, each beside what it is measured against."""

import os
import struct
import tempfile
import warnings
from itertools import count
from pathlib import Path
from typing import Any

import gymnasium as gym
import minari
import numpy as np

import plygym
from benchmarks.harness import Job, compare
from plygym.arena.records.datasets import write_dataset
from plygym.envs.registry import GAMES

WTHOR_GAMES, BATCH = 100_000, 1000


def _wthor(path: Path) -> tuple[Job, Job]:
    """Reading a file, and stepping the same games in a vector env."""
    games = plygym.evaluate("reversi", "random", BATCH, 0, {"opening": 0}, record=True).games
    rows, steps = [], np.zeros((max(len(game.actions) for game in games), BATCH), np.int64)
    for slot, game in enumerate(games):
        steps[: len(game.actions), slot] = game.actions
        black, white = map(game.states()[-1].positions()[0][:64].count, "XO")
        discs = 32 if black == white else black if black < white else 64 - white
        moves = bytes(10 * (cell // 8) + cell % 8 + 11 for cell in game.actions if cell < 64)
        rows.append(struct.pack("<3H2B60s", 1, 2, 3, discs, 0, moves))
    header = struct.pack("<4BIHH4B", 20, 0, 1, 1, WTHOR_GAMES, 0, 2000, 8, 0, 0, 0)
    path.write_bytes(header + b"".join(rows) * (WTHOR_GAMES // BATCH))
    envs = gym.make_vec(GAMES["reversi"].id, BATCH, opponent=None)

    def step() -> int:
        for _ in range(WTHOR_GAMES // BATCH):
            envs.reset(seed=0)
            for actions in steps:
                envs.step(actions)
        return WTHOR_GAMES

    return lambda: len(plygym.read_games(path)), step


def _measuring(record: bool) -> Job:
    return lambda: len(plygym.evaluate("battleship", "density", 5000, record=record).scores)


def _data_sets(game: str) -> tuple[Job, Job]:
    numbers = count()

    def ours() -> int:
        name = f"{game}/ours-v{next(numbers)}"
        return int(write_dataset(name, game, "random", 1000, 0, {}, lambda _: None)["steps"])

    def collected() -> int:
        env: Any = minari.DataCollector(gym.make(GAMES[game].id), record_infos=True)
        generator = np.random.default_rng(0)
        for seed in range(30):
            info, is_over = env.reset(seed=seed)[1], False
            while not is_over:
                masks = info["action_mask"]
                *_, terminated, truncated, info = env.step(
                    (masks * generator.random(len(masks))).argmax()
                )
                is_over = terminated or truncated
        with warnings.catch_warnings(action="ignore"):
            return int(env.create_dataset(f"{game}/theirs-v{next(numbers)}").total_steps)

    return ours, collected


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MINARI_DATASETS_PATH"] = folder
        reading, stepping = _wthor(Path(folder, "games.wtb"))
        compare(
            "100,000 games of WTHOR read, in games", reading, "the vector env's steps", stepping
        )
        compare("`density` recorded, in games", _measuring(True), "not recorded", _measuring(False))
        for game in ("battleship", "reversi", "tic-tac-toe"):
            ours, theirs = _data_sets(game)
            compare(f"a data set of {game}, in steps", ours, "DataCollector", theirs)
