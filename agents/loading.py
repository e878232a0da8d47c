"""A run's network and its Stable-Baselines3 model, for code of your own."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from plygym.agents.runs import Checkpoint, Run, read_whole
from plygym.agents.settings import NetworkSettings
from plygym.envs.core.game import Game
from plygym.envs.core.seeds import Job, first_seed
from plygym.envs.errors import InputError, import_extra
from plygym.envs.registry import find_game
from plygym.envs.resolver import run_folder

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm
    from torch import nn


class Loaded(NamedTuple):
    run: Run
    checkpoint: Checkpoint
    settings: NetworkSettings
    game: Game
    network: "nn.Module"


def load(given: str | os.PathLike[str], game: str | None = None) -> Loaded:
    folder = run_folder(given, None if game is None else find_game(game)[0].name)
    run, checkpoint = read_whole(folder)
    if not isinstance(run.settings, NetworkSettings):
        raise InputError(f"the run in {folder} is of algo {run.settings.algo}, and has no network")
    building = import_extra("plygym.agents.networks.building", "train", "a trained network")
    from plygym.agents.networks.symmetric import as_played

    played = run.public_game()
    network = building.restore_network(played.briefing(), run, checkpoint, folder)
    return Loaded(run, checkpoint, run.settings, played, as_played(network, played, run.settings))


def load_network(run: str | os.PathLike[str], game: str | None = None) -> "nn.Module":
    """A run's network as it plays: a torch module on the CPU, in eval mode.

    It maps an int8 (batch, planes, rows, columns) tensor to logits and values, and knows no mask.
    That of `recurrent-ppo` also takes and returns its state.

    Args:
        run: A run's folder, or with `game` the name of an agent that ships.
        game: A short name or an id.

    Example:
        >>> network = plygym.load_network("pretrained-ppo", "reversi")
        >>> logits, values = network(torch.as_tensor(plygym.make_states("reversi", 8).observations))
    """
    return load(run, game).network


def load_model(
    run: str | os.PathLike[str],
    game: str | None = None,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    device: str = "cpu",
) -> "BaseAlgorithm":
    """A run as a model of Stable-Baselines3, to `predict`, `learn` or `save`.

    It has the run's settings, steps and optimizer's state, and a constant learning rate. Its env
    has the run's options and the opponent that the run is measured against. The folder stays as is.

    Args:
        run: A run's folder, or with `game` the name of an agent that ships.
        game: A short name or an id.
        env_kwargs: Options of the env, in place of the run's.
        device: `cpu`, `cuda`, or another of torch's.

    Example:
        >>> model = plygym.load_model("pretrained", "battleship")
        >>> action, _ = model.predict(observation, action_masks=mask, deterministic=True)
    """
    stored, checkpoint, settings, _, network = load(run, game)
    if not hasattr(settings, "model"):
        raise InputError(f"algo {settings.algo} is no model of Stable-Baselines3; use load_network")
    import torch

    from plygym.agents.algorithms.network import checked_device
    from plygym.agents.algorithms.sb3 import build_model
    from plygym.agents.vec_env import GameVecEnv

    options = stored.measured_options() | dict(env_kwargs or {})
    env = GameVecEnv(stored.env_id, settings.envs, **options)
    env.seed(first_seed(Job.TRAINING, stored.seed, checkpoint.steps) % 2**32)
    more = {"learning_rate": settings.learning_rate, "device": checked_device(device)}
    with torch.random.fork_rng([]):  # DQN draws first weights for layers that it never uses.
        model = build_model(settings, env, network, checkpoint.optimizer, **more)
    model.num_timesteps = checkpoint.steps
    return model
