"""The board games' steps a second, beside Pgx, OpenSpiel and PettingZoo."""

import random
from typing import Any

import gymnasium as gym
import jax
import numpy as np
import pettingzoo
import pgx
import pyspiel
from pgx.experimental import auto_reset

import plygym
from benchmarks.harness import Job, choose, compare, vector_play


def pgx_play(name: str, games: int = 1024) -> Job:
    """One jitted call a step."""
    env = pgx.make(name)
    step = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def advance(state: Any, actions: Any, key: Any) -> Any:
        key, reset = jax.random.split(key)
        return step(state, actions, jax.random.split(reset, games)), key

    key = jax.random.PRNGKey(0)
    state = jax.vmap(env.init)(jax.random.split(key, games))

    def job() -> int:
        nonlocal state, key
        for _ in range(20):
            state, key = jax.block_until_ready(advance(state, choose(state.legal_action_mask), key))
        return 20 * games

    return job


def spiel_play(game: Any, games: int = 1024) -> Job:
    states = [game.new_initial_state() for _ in range(games)]

    def job() -> int:
        for state in states:
            state.observation_tensor()
        actions = choose([state.legal_actions_mask() for state in states])
        for slot, (state, action) in enumerate(zip(states, actions.tolist(), strict=True)):
            state.apply_action(action)
            if state.is_terminal():
                states[slot] = game.new_initial_state()
        return games

    return job


def branching(game: Any, parents: int = 128) -> tuple[Job, Job]:
    """Every child of the same Reversi positions, with its observation and its mask."""
    ours, theirs = plygym.make_states("reversi", parents), []
    for slot in range(parents):
        theirs.append(game.new_initial_state())
        for _ in range(10 + slot % 30):
            action = random.choice(theirs[-1].legal_actions())
            if not theirs[-1].child(action).is_terminal():
                theirs[-1].apply_action(action)
                ours[slot] = ours[slot].step([action])
    rows, actions = ours.masks.nonzero()
    pairs = list(zip([theirs[row] for row in rows], actions.tolist(), strict=True))

    def with_states() -> int:
        children = ours[rows].step(actions)
        return len(children.observations) and len(children.masks)

    def with_spiel() -> int:
        masks = []
        for parent, action in pairs:
            child = parent.child(action)
            child.observation_tensor(0)
            masks.append(child.legal_actions_mask(max(0, child.current_player())))
        return len(masks)

    return with_states, with_spiel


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
        compare(case, ours, "Pgx", pgx_play(peer))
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
    ours, theirs = branching(spiel["Reversi"])
    compare("Reversi, children of 128 `States`", ours, "OpenSpiel's `child`", theirs)
    ours, theirs = reversi_searches()
    compare("Reversi, `mcts` simulations", ours, "OpenSpiel MCTSBot", theirs)
