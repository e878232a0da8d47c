"""The board games' steps a second, beside Pgx, OpenSpiel and PettingZoo."""

import random
from typing import Any

import gymnasium as gym
import jax
import numpy as np
import pettingzoo
import pgx
import pyspiel
from pgx.experimental import act_randomly, auto_reset

import plygym
from benchmarks.harness import Job, compare, vector_play
from benchmarks.peers import any_legal


def pgx_play(name: str, games: int = 1024, own_sampler: bool = False) -> Job:
    """One jitted call a step, which draws the actions too."""
    env = pgx.make(name)
    step = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def advance(state: Any, key: Any) -> Any:
        key, choice, reset = jax.random.split(key, 3)
        actions = (act_randomly if own_sampler else any_legal)(choice, state.legal_action_mask)
        return step(state, actions, jax.random.split(reset, games)), key

    key = jax.random.PRNGKey(0)
    state = jax.vmap(env.init)(jax.random.split(key, games))

    def job() -> int:
        nonlocal state, key
        for _ in range(20):
            state, key = advance(state, key)
        state.observation.block_until_ready()
        return 20 * games

    return job


def spiel_play(game: Any) -> Job:
    def job() -> int:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            state.observation_tensor()
            state.legal_actions_mask()
            state.apply_action(random.choice(state.legal_actions()))
            steps += 1
        return steps

    return job


def spiel_replay(game: Any) -> Job:
    """Games drawn beforehand, so that only apply, observe and mask are timed."""
    scripts = []
    for _ in range(20):
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(random.choice(state.legal_actions()))
        scripts.append(state.history())

    def job() -> int:
        for script in scripts:
            state = game.new_initial_state()
            for action in script:
                state.observation_tensor()
                state.legal_actions_mask()
                state.apply_action(action)
        return sum(map(len, scripts))

    return job


def aec_replay(env: Any) -> Job:
    """The same for `last` and `step`."""
    scripts: list[list[int]] = []
    for _ in range(20):
        env.reset(seed=0)
        scripts.append([])
        while not any(env.last()[2:4]):
            scripts[-1].append(int(random.choice(np.flatnonzero(env.last()[0]["action_mask"]))))
            env.step(scripts[-1][-1])

    def job() -> int:
        for script in scripts:
            env.reset()
            for action in script:
                env.last()
                env.step(action)
        return sum(map(len, scripts))

    return job


def reversi_searches(simulations: int = 1000) -> tuple[Job, Job]:
    """Our search and OpenSpiel's, on the same three positions of one game."""
    game, env = pyspiel.load_game("othello"), gym.make("plygym/Reversi-v0", opponent=None)
    state, (observation, info), positions = game.new_initial_state(), env.reset(seed=0), []
    for ply in range(41):
        if ply % 20 == 0:
            positions.append((state.clone(), observation, info["action_mask"]))
        action = random.choice(state.legal_actions())
        state.apply_action(action)
        observation, _, _, _, info = env.step(action)
    agent = plygym.make_agent(f"mcts:simulations={simulations}", env)
    bot = pyspiel.MCTSBot(
        game, pyspiel.RandomRolloutEvaluator(1, 0), 2, simulations, 100, False, 0, False
    )

    def ours() -> int:
        for _, observation, mask in positions:
            agent.predict(observation, action_masks=mask)
        return simulations * len(positions)

    def theirs() -> int:
        for state, _, _ in positions:
            bot.step(state)
        return simulations * len(positions)

    return ours, theirs


def main() -> None:
    random.seed(0)
    for game, peer in (("Reversi", "othello"), ("TicTacToe", "tic_tac_toe")):
        case, ours = f"{game}, 1,024 games", vector_play(game, opponent=None)
        compare(case, ours, "Pgx with its `act_randomly`", pgx_play(peer, own_sampler=True))
        compare(case, ours, "Pgx with a cheaper sampler", pgx_play(peer))
    spiel = {
        "Reversi": pyspiel.load_game("othello"),
        "Gomoku": pyspiel.load_game("gomoku"),
        "Checkers": pyspiel.load_game("checkers"),
        "Nim": pyspiel.load_game("nim", {"pile_sizes": "3;4;5", "is_misere": False}),
    }
    for game in ("Gomoku", "Checkers", "Nim"):
        ours = vector_play(game, opponent=None)
        compare(f"{game}, 1,024 games", ours, "OpenSpiel", spiel_play(spiel[game]))
    large = pyspiel.load_game("gomoku", {"size": 29})
    ours = vector_play("Gomoku", opponent=None, rows=29, columns=29)
    compare("Gomoku 29x29, 1,024 games", ours, "OpenSpiel", spiel_play(large))
    ours = vector_play("Reversi")
    compare("Reversi, 1,024 games, steps against `random`", ours, "Pgx", pgx_play("othello"))
    for game in ("Reversi", "Gomoku", "Checkers"):
        ours = aec_replay(pettingzoo.make("aec", f"plygym/{game}-v0"))
        compare(f"{game}, AEC", ours, "OpenSpiel", spiel_replay(spiel[game]))
    ours, theirs = (
        pettingzoo.make("aec", name) for name in ("plygym/TicTacToe-v0", "classic/tictactoe-v3")
    )
    compare("TicTacToe, AEC", aec_replay(ours), "PettingZoo", aec_replay(theirs))
    ours, theirs = reversi_searches()
    compare("Reversi, `mcts` simulations", ours, "OpenSpiel MCTSBot", theirs)
