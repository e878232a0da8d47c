"""Training: its speed, the env's share of it, and the time to a good Battleship agent."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

import plygym
from benchmarks.harness import Job, compare, print_header, print_row
from plygym.agents import runs
from plygym.agents.algorithms.base import Trainer, make_trainer
from plygym.agents.presets import preset
from plygym.agents.settings import combine
from plygym.agents.vec_env import GameVecEnv
from plygym.envs.core.spec import Score
from plygym.envs.registry import GAMES

_GOOD_SHOTS, _EPISODES = 56, 2000


class _DoneError(Exception):
    pass


def train(
    game: str, overrides: dict[str, Any], watch: Callable[[Trainer], Callable[[int], bool]]
) -> None:
    """Train by the preset until `watch`'s function, given the steps, has seen enough."""
    settings, options = combine(preset(game, overrides.get("algo")), overrides)
    with tempfile.TemporaryDirectory() as folder:
        trainer = make_trainer(runs.Run(GAMES[game].id, options, settings, 0), Path(folder))
        is_done = watch(trainer)

        def progress(steps: int, score: float | None) -> None:
            if is_done(steps):
                raise _DoneError

        try:
            trainer.learn(progress)
        except _DoneError:
            return


def speed(game: str, algo: str) -> tuple[float, str | None]:
    """Steps a second, and the share of the env and the masks, against `random`."""
    marks, in_env = [], [0.0]

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start, result = time.perf_counter(), method(*arguments)
            in_env[0] += time.perf_counter() - start
            return result

        return call

    def watch(trainer: Any) -> Callable[[int], bool]:
        for name in ("step_arrays", "action_masks") if algo != "td" else ():
            setattr(trainer.model.env, name, timed(getattr(trainer.model.env, name)))

        def mark(steps: int) -> bool:
            marks.append((time.perf_counter(), steps, in_env[0]))
            return len(marks) > 3 and marks[-1][0] - marks[1][0] > 1.5

        return mark

    is_cheap = algo != "td" and "opponent" in preset(game, algo).get("env", {})
    train(
        game,
        {"algo": algo, "steps": 10**9, "env": {"opponent": "random"} if is_cheap else {}},
        watch,
    )
    elapsed, steps, spent = (last - first for first, last in zip(marks[1], marks[-1], strict=True))
    return steps / elapsed, f"{spent / elapsed:.1%}" if spent else None


class Race:
    """CPU time spent on training, without the time taken to measure."""

    def __init__(self) -> None:
        self.seconds, self.since = 0.0, time.process_time()

    def is_won(self, agent: Any) -> bool:
        self.seconds += time.process_time() - self.since
        self.shots = float(plygym.evaluate("battleship", agent, _EPISODES, 1).scores.mean())
        self.since = time.process_time()
        return self.shots <= _GOOD_SHOTS


def race() -> None:
    print_header("Battleship to 56 shots", "CPU seconds", "steps", "shots")
    ours, checked = Race(), [0]

    def watch(trainer: Trainer) -> Callable[[int], bool]:
        def is_done(steps: int) -> bool:
            if steps < checked[0] + 30_000:
                return False
            checked[0] = steps
            return ours.is_won(trainer.agent())

        return is_done

    train("battleship", {}, watch)
    print_row("the preset", ours.seconds, checked[0], f"{ours.shots:.2f}")
    theirs, envs = Race(), GameVecEnv("battleship", 8, **preset("battleship", None)["env"])
    model = MaskablePPO("MlpPolicy", envs, seed=0, device="cpu")
    while theirs.seconds < 10 * ours.seconds:
        if theirs.is_won(model.learn(60_000, reset_num_timesteps=False)):
            break
    print_row(
        "MaskablePPO with its default MLP and settings",
        theirs.seconds,
        model.num_timesteps,
        f"{theirs.shots:.2f}",
    )


def loops() -> None:
    """With an almost empty network, so that the loop is all that is timed."""
    small = {
        "layers": 1,
        "channels": 8,
        "envs": 4096,
        "minibatch": 8192,
        "env": {"opponent": "random"},
    }
    with tempfile.TemporaryDirectory() as folder:
        run = plygym.train("reversi", out=folder, steps=1, **small)
        ours, twin = (plygym.load_model(run) for _ in range(2))
        keywords = runs.read_run(run).settings.arguments()
        del keywords["reward_scale"]  # It is 1, and the stock algorithm has none.

    def job(model: Any) -> Job:
        model.set_logger(Logger(None, []))

        def learn() -> int:
            model.learn(4 * 4096 * 16, reset_num_timesteps=False)
            return 4 * 4096 * 16

        return learn

    np.empty(30 << 20, np.uint8)  # As `plygym.train` does, so that freed tensors are kept.
    print("\n| Case | plygym | Peer | Peer's | Ratio |\n|---|--:|---|--:|--:|")
    for peer, policy, shape in (
        ("MaskablePPO, the same network", type(twin.policy), twin.policy_kwargs),
        ("MaskablePPO, its own MLP of 8", "MlpPolicy", {"net_arch": [8]}),
    ):
        stock = MaskablePPO(policy, twin.env, policy_kwargs=shape, device="cpu", **keywords)
        compare("Reversi, one dense layer of 8, 4,096 games", job(ours), peer, job(stock))


def main() -> None:
    loops()
    print_header("Game", "MaskablePPO, steps a second", "env and masks", "TD, moves a second")
    for name, game_spec in GAMES.items():
        has_tables = game_spec.score is Score.POINTS and game_spec.heuristics
        print_row(name, *speed(name, "maskable-ppo"), speed(name, "td")[0] if has_tables else None)
    race()
