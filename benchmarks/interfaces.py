"""Every game through every interface, in microseconds a step, a picture or a copy."""

import copy
import time
from typing import Any

import gymnasium as gym
import numpy as np
import pettingzoo

import plygym
from benchmarks.cases import alone, cases
from benchmarks.harness import Job, Stepper, choose, microseconds, print_header, print_row
from plygym.agents.vec_env import GameVecEnv
from plygym.envs.core.spec import GameSpec

SIZES = (1, 64, 1024, 16_384)
_SCRIPT = 2000


def single(game_spec: GameSpec, options: dict[str, Any]) -> Job:
    """Random play, recorded beforehand so that only the env is timed."""
    env, script = gym.make(game_spec.id, **options), []
    agent, (observation, info) = plygym.make_agent("random", env), env.reset(seed=0)
    for _ in range(_SCRIPT):
        script.append(int(agent.predict(observation, action_masks=info["action_mask"])[0]))
        observation, _, *ends, info = env.step(script[-1])
        if any(ends):
            observation, info = env.reset()

    def job() -> int:
        env.reset(seed=0)
        for action in script:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(script)

    return job


def aec(game_spec: GameSpec, options: dict[str, Any]) -> Job:
    env, script = pettingzoo.make("aec", game_spec.id, **options), []
    agent = plygym.make_agent("random", env)

    def job() -> int:
        env.reset(seed=0)
        for step in range(_SCRIPT):
            view, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.reset()
                view = env.last()[0]
            if step == len(script):
                script.append(int(agent.predict(view)[0]))
            env.step(script[step])
        return _SCRIPT

    return job


def vector(game_spec: GameSpec, options: dict[str, Any], games: int) -> float:
    stepper = Stepper(gym.make_vec(game_spec.id, games, **options))
    return stepper.microseconds()


def sb3(game_spec: GameSpec, options: dict[str, Any], games: int = 128) -> float:
    envs = GameVecEnv(game_spec.id, games, **options)
    envs.reset()
    masks, times = envs.action_masks(), []
    for _ in range(300):
        actions, start = choose(masks), time.perf_counter()
        _, masks = envs.step(actions)[0], envs.env_method("action_masks")
        times.append(time.perf_counter() - start)
    return 1e6 * float(np.mean(times[50:])) / games


def main() -> None:
    print_header(
        "Game",
        "`gym.make`",
        "with `random`",
        "AEC",
        "SB3, 128 games",
        "`ansi`",
        "`rgb_array`",
        "copy",
    )
    for name, game_spec, options in cases():
        two, pictures = game_spec.players == 2, []
        for mode in ("ansi", "rgb_array"):
            env = gym.make(game_spec.id, render_mode=mode, **alone(game_spec, options))
            env.reset(seed=0)
            for _ in range(3):
                env.step(env.unwrapped.action_masks().argmax())[2] and env.reset()
            pictures.append(microseconds(lambda env=env: env.render() is not None))
        print_row(
            name,
            microseconds(single(game_spec, alone(game_spec, options))),
            microseconds(single(game_spec, options)) if two else None,
            microseconds(aec(game_spec, options)) if two else None,
            sb3(game_spec, options),
            *pictures,
            microseconds(lambda env=env: copy.deepcopy(env) is not None),
        )
    print_header(
        "Game", *(f"{games:,}{side}" for side in ("", " with `random`") for games in SIZES)
    )
    for name, game_spec, options in cases():
        times = [vector(game_spec, alone(game_spec, options), games) for games in SIZES]
        print_row(
            name,
            *times,
            *(
                vector(game_spec, options, games) if game_spec.players == 2 else None
                for games in SIZES
            ),
        )
