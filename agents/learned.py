"""A run's folder as an agent."""

from pathlib import Path

import numpy as np
import torch

from plygym.agents.network import Network, build_network
from plygym.agents.runs import WEIGHTS, Checkpoint, read_checkpoint, read_run
from plygym.envs.agent import Briefing, FunctionAgent
from plygym.envs.bits import Array
from plygym.envs.catalogue import CATALOGUE, find_game
from plygym.envs.errors import InputError

_CELLS_AT_ONCE = 25_600  # So that the features stay in the processor's cache.


def load_weights(network: Network, checkpoint: Checkpoint, folder: Path) -> None:
    try:
        network.load_state_dict(checkpoint.network)
    except RuntimeError:
        raise InputError(
            f"{folder / WEIGHTS} does not fit the network in its record, on a board of this size"
        ) from None


def load_agent(folder: Path, briefing: Briefing) -> FunctionAgent:
    """The agent that plays the legal action with the highest logit."""
    run = read_run(folder)
    entry = find_game(run.env_id)[0]
    if entry.game != CATALOGUE[briefing.game].game:
        raise InputError(f"the run in {folder} was trained for {entry.name}, not {briefing.game}")
    # Only what agents are told matters. The rest may name files that have moved since.
    game = entry.build(
        {key: value for key, value in run.env_options.items() if key in briefing.options}
    )
    trained = game.briefing()
    for name, value in trained.options.items():
        if value != briefing.options[name] and name not in game.transferable_options:
            raise InputError(
                f"the run in {folder} was trained for {name}={value}, "
                f"but this game has {name}={briefing.options[name]}"
            )
    with torch.random.fork_rng(devices=[]):  # Loading must not move the caller's random stream.
        network = build_network(
            briefing.observation_space, int(briefing.action_space.n), run.settings
        )
    load_weights(network, read_checkpoint(folder), folder)
    return FunctionAgent(_Greedy(network))


class _Greedy:
    def __init__(self, network: Network) -> None:
        self.network = network

    def __call__(self, observations: Array, masks: Array) -> Array:
        boards = torch.tensor(observations)
        with torch.inference_mode():
            parts = torch.split(boards, max(1, _CELLS_AT_ONCE // boards[0, 0].numel()))
            logits = torch.cat([self.network.logits(part) for part in parts]).numpy()
        return np.asarray(np.where(masks, logits, -np.inf).argmax(axis=1))
