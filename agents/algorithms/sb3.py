"""Training a network with Stable-Baselines3."""

from contextlib import AbstractContextManager
from functools import partial
from typing import Any, cast

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import get_device
from torch import nn

from plygym.agents import runs
from plygym.agents.algorithms.base import Trainer
from plygym.agents.algorithms.callbacks import Watcher, logger_in
from plygym.agents.algorithms.dagger import DAgger
from plygym.agents.algorithms.isolation import isolated
from plygym.agents.networks.building import arrays_of, build_network, check_registered, load_weights
from plygym.agents.networks.player import player_for
from plygym.agents.opponents import Ladder, SelfPlayPool
from plygym.agents.runs import Checkpoint, Tensors
from plygym.agents.settings import NetworkSettings
from plygym.agents.vec_env import GameVecEnv
from plygym.envs.compiled.stopping import check_stop
from plygym.envs.core.agent import Agent
from plygym.envs.core.config import MOST_BYTES
from plygym.envs.core.game import Game
from plygym.envs.core.spec import loaded
from plygym.envs.errors import InputError

_SCORE_TO_CLIMB = 0.7


def checked_device(name: Any) -> torch.device:
    try:
        device = get_device(name) if name == "auto" else torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        cause = str(error).splitlines()[0].partition(". ")[0]
        raise InputError(f"device {name!r} cannot be used: {cause}") from None
    return device


def build_model(
    settings: NetworkSettings, env: Any, network: nn.Module, moments: Tensors, **more: Any
) -> BaseAlgorithm:
    """The algorithm round a network, with the `moments` that its optimizer had stored."""
    own = {"stats_window_size": 1000, "policy_kwargs": {"network": network}, **more}
    kind: type[BaseAlgorithm] = loaded(settings.model)
    model = kind(loaded(settings.policy), env, **settings.arguments(), **own)
    state = model.policy.optimizer.state_dict()
    for key, tensor in moments.items():
        index, name = key.split(".")
        state["state"].setdefault(int(index), {})[name] = torch.tensor(tensor)
    model.policy.optimizer.load_state_dict(state)
    return model


class _Rate:
    """By the steps before the rollout. SB3 counts those after it, and ends with a rate of 0.

    It holds no trainer, since a model that a callback saves takes its schedule along.
    """

    def __init__(self, settings: NetworkSettings) -> None:
        self.first, self.total, self.steps = settings.learning_rate, settings.steps, 0

    def __call__(self, _progress: float) -> float:
        return self.first * max(0.0, 1 - self.steps / self.total)


class NetworkTrainer(Trainer):
    def prepare(self, saved: Checkpoint | None, device: str) -> None:
        self.settings = cast(NetworkSettings, self.run.settings)
        _check_memory(self.settings, self.game)
        if self.settings.symmetric and not self.steps and len(self.game.all_symmetries()) == 1:
            name = self.game.spec.name
            raise InputError(f"symmetric needs a game with symmetries, and {name} has none")
        if saved:
            check_registered(self.run, self.folder)
        self.device = checked_device(device)
        with self.running():
            self._build(saved)

    def _build(self, saved: Checkpoint | None) -> None:
        run, game, settings = self.run, self.game, self.settings
        self.network = build_network(game.briefing(), settings)
        if saved:
            load_weights(self.network, saved, self.folder)
        self.player = player_for(self.network.to(self.device), game, settings)
        options = dict(run.env_options)
        if options.get("opponent") == "ladder":
            options["opponent"] = Ladder(game, int(self.notes.get("rung", 0)))
        elif options.get("opponent") == "self":
            options["opponent"] = SelfPlayPool(self.network, self.seed)
        self.opponent = options.get("opponent")
        self.dagger = None
        if settings.imitate is not None:
            self.dagger = DAgger(self.network, run.env_id, options, settings, self.seed)
        env, self.rate = GameVecEnv(run.env_id, settings.envs, **options), _Rate(settings)
        more = {"learning_rate": self.rate, "seed": self.seed, "device": self.device}
        self.model = build_model(
            settings, env, self.network, saved.optimizer if saved else {}, **more
        )
        self.optimizer = self.model.policy.optimizer
        self.optimizer.register_step_post_hook(lambda *_: check_stop())

    def running(self) -> AbstractContextManager[None]:
        return isolated(self.seed, self.device)

    def open_logger(self) -> Any:
        self.model.set_logger(logger_in(self.folder / runs.LOGS))
        return self.model.logger

    def tensors(self) -> tuple[Tensors, Tensors]:
        moments = {
            f"{index}.{name}": tensor
            for index, tensors in self.optimizer.state_dict()["state"].items()
            for name, tensor in tensors.items()
        }
        return arrays_of(self.network.state_dict()), arrays_of(moments)

    def agent(self) -> Agent:
        self.network.eval()  # Each update turns dropout and batch statistics on again.
        return self.player

    def at_each_point(self) -> None:
        opponent = self.opponent
        if isinstance(opponent, SelfPlayPool):
            opponent.add(self.network)
        elif isinstance(opponent, Ladder) and self.score_against(opponent.top) >= _SCORE_TO_CLIMB:
            self.notes["rung"] = np.array(opponent.climb())

    def train(self) -> None:
        # Once glibc has freed a block this large, it keeps freed tensors for the next update, and
        # does not hand them back to the system to be faulted in again.
        np.empty(30 << 20, np.uint8)
        if self.dagger:
            self._imitate(self.dagger)
        if self.steps < self.settings.steps:
            self._reinforce()

    def _imitate(self, dagger: DAgger) -> None:
        last_step = self.run.last_imitation_step()
        while self.steps < last_step:
            for group in self.optimizer.param_groups:
                group["lr"] = self.settings.learning_rate * (1 - self.steps / last_step)
            self.update(partial(dagger.teach, self.optimizer))
            self.tick(dagger.score())

    def _reinforce(self) -> None:
        model, every = self.model, 4
        if isinstance(model, DQN):
            model.q_net_target.load_state_dict(model.q_net.state_dict())  # It may have imitated.
            every = 10_000  # DQN counts episodes, not updates.
        watcher = Watcher(self._after_update, self.callback)
        model.learn(self.settings.steps - self.steps, watcher, every, reset_num_timesteps=False)
        self._after_update()

    def _after_update(self) -> None:
        """Only the steps that were learned from count."""
        episodes = self.model.ep_info_buffer or ()
        scores = [episode["score"] for episode in episodes if "score" in episode]
        self.steps = self.rate.steps = self.model.num_timesteps
        self.tick(float(np.mean(scores)) if scores else None)


def _check_memory(settings: NetworkSettings, game: Game) -> None:
    planes, rows, columns = game.shape
    at_once = max(settings.steps_a_pass(), settings.minibatch * bool(settings.imitate))
    # Nothing is known of a registered network's size.
    features = at_once * settings.channels * settings.layers * settings.uses("channels")
    if settings.network_name != "dense":
        features *= rows * columns
    elif settings.focus is None:
        features += 4 * settings.channels * planes * rows * columns  # The first layers' weights.
    features += settings.recurrent_units() * (4 * at_once + 2 * planes * rows * columns)
    needed = settings.steps_held() * (planes * rows * columns + 4 * game.actions) + 8 * features
    if needed > 4 * MOST_BYTES:
        raise InputError(
            f"these settings need about {needed >> 30} GiB, and the limit is {MOST_BYTES >> 28}: "
            "lower envs, rollout, minibatch or channels"
        )
