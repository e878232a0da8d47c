"""Training a network with Stable-Baselines3."""

from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import get_device

from plygym.agents.algorithms import policy
from plygym.agents.algorithms.base import Trainer
from plygym.agents.algorithms.dagger import DAgger
from plygym.agents.algorithms.isolation import isolated
from plygym.agents.network import Network, build_network, load_weights
from plygym.agents.network_player import player_for
from plygym.agents.opponents import Ladder, SelfPlayPool
from plygym.agents.runs import Checkpoint, Tensors
from plygym.agents.settings import Settings
from plygym.agents.vec_env import GameVecEnv
from plygym.envs.compiled.stopping import check_stop
from plygym.envs.core.agent import Agent
from plygym.envs.core.config import MOST_BYTES
from plygym.envs.core.game import Game
from plygym.envs.errors import InputError

_REPLAYED_STEPS = 100_000
_SCORE_TO_CLIMB = 0.7


def checked_device(name: str) -> torch.device:
    try:
        device = get_device(name) if name == "auto" else torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0].partition(". ")[0]
        raise InputError(f"device {name!r} cannot be used: {cause}") from None
    return device


def _model(settings: Settings, env: GameVecEnv, network: Network, **common: Any) -> BaseAlgorithm:
    common |= {
        "gamma": settings.gamma,
        "stats_window_size": 1000,
        "policy_kwargs": {"network": network},
    }
    if settings.algo == "dqn":
        updates = -(-settings.epochs * settings.envs * settings.rollout // settings.minibatch)
        return DQN(
            policy.ValuePolicy,
            env,
            buffer_size=max(_REPLAYED_STEPS, settings.envs),
            batch_size=settings.minibatch,
            train_freq=settings.rollout,
            gradient_steps=updates,
            **common,
        )
    common |= {
        "n_steps": settings.rollout,
        "gae_lambda": settings.gae_lambda,
        "ent_coef": settings.entropy,
    }
    if settings.algo == "a2c":
        return A2C(policy.UnmaskedPolicy, env, **common)
    common |= {
        "batch_size": settings.minibatch,
        "n_epochs": settings.epochs,
        "clip_range": settings.clip_range,
    }
    if settings.algo == "ppo":
        return PPO(policy.UnmaskedPolicy, env, **common)
    return MaskablePPO(policy.MaskedPolicy, env, **common)


class NetworkTrainer(Trainer):
    def prepare(self, saved: Checkpoint | None, device: str) -> None:
        _check_memory(self.run.settings, self.game)
        if self.run.settings.symmetric and not saved and len(self.game.all_symmetries()) == 1:
            name = self.game.spec.name
            raise InputError(f"symmetric needs a game with symmetries, and {name} has none")
        self.device = checked_device(device)
        with isolated(self.seed, self.device):
            self._build(saved)

    def _build(self, saved: Checkpoint | None) -> None:
        run, game, settings, place = self.run, self.game, self.run.settings, self.device
        self.network = build_network(game.observation_space(), game.actions, settings).to(place)
        if saved:
            load_weights(self.network, saved, self.folder)
        self.player = player_for(self.network, game, settings)
        options = dict(run.env_options)
        if options.get("opponent") == "ladder":
            options["opponent"] = Ladder(game, int(self.notes.get("rung", 0)))
        elif options.get("opponent") == "self":
            options["opponent"] = SelfPlayPool(self.network, self.seed)
        self.opponent = options.get("opponent")
        self.dagger = None
        if settings.imitate is not None:
            self.dagger = DAgger(run.env_id, options, settings, self.seed)
        env = GameVecEnv(run.env_id, settings.envs, **options)
        self.model = _model(
            settings, env, self.network, learning_rate=self._rate, seed=self.seed, device=place
        )
        self.optimizer = self.model.policy.optimizer
        state = self.optimizer.state_dict()
        for key, tensor in saved.optimizer.items() if saved else ():
            index, name = key.split(".")
            state["state"].setdefault(int(index), {})[name] = torch.tensor(tensor)
        self.optimizer.load_state_dict(state)
        self.optimizer.register_step_post_hook(lambda *_: check_stop())

    def _rate(self, _progress: float) -> float:
        """By the steps before the rollout. SB3 counts those after it, and ends with a rate of 0."""
        settings = self.run.settings
        return settings.learning_rate * max(0.0, 1 - self.steps / settings.steps)

    def tensors(self) -> tuple[Tensors, Tensors]:
        moments = {
            f"{index}.{name}": tensor
            for index, tensors in self.optimizer.state_dict()["state"].items()
            for name, tensor in tensors.items()
        }
        return _arrays(self.network.state_dict()), _arrays(moments)

    def agent(self) -> Agent:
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
        with isolated(self.seed, self.device):
            if self.dagger:
                self._imitate(self.dagger)
            if self.steps < self.run.settings.steps:
                self._reinforce()

    def _imitate(self, dagger: DAgger) -> None:
        last_step = self.run.last_imitation_step()
        while self.steps < last_step:
            for group in self.optimizer.param_groups:
                group["lr"] = self.run.settings.learning_rate * (1 - self.steps / last_step)
            self.steps += dagger.teach(self.network, self.optimizer)
            self.tick(dagger.score())

    def _reinforce(self) -> None:
        model, watcher, every = self.model, _Watcher(self), 4
        if isinstance(model, DQN):
            model.q_net_target.load_state_dict(model.q_net.state_dict())  # It may have imitated.
            every = 10_000  # DQN counts episodes, not updates.
        model.num_timesteps = self.steps
        model.set_logger(self.logger)
        model.learn(self.run.settings.steps - self.steps, watcher, every, reset_num_timesteps=False)
        watcher.on_rollout_start()


def _arrays(tensors: dict[str, torch.Tensor]) -> Tensors:
    return {name: each.detach().cpu().contiguous().numpy() for name, each in tensors.items()}


def _check_memory(settings: Settings, game: Game) -> None:
    planes, rows, columns = game.shape
    held = settings.envs * settings.rollout
    at_once = held if settings.algo == "a2c" else min(held, max(settings.envs, settings.minibatch))
    features = (
        max(at_once, settings.minibatch * bool(settings.imitate))
        * settings.channels
        * settings.layers
    )
    if settings.network != "dense":
        features *= rows * columns
    elif settings.focus is None:
        features += 4 * settings.channels * planes * rows * columns  # The first layers' weights.
    needed = held * (planes * rows * columns + 4 * game.actions) + 8 * features
    needed += 2 * _REPLAYED_STEPS * planes * rows * columns * (settings.algo == "dqn")
    if needed > 4 * MOST_BYTES:
        raise InputError(
            f"these settings need about {needed >> 30} GiB, and the limit is {MOST_BYTES >> 28}: "
            "lower envs, rollout, minibatch or channels"
        )


class _Watcher(BaseCallback):
    """Counts only the steps that were learned from, and stops when asked."""

    def __init__(self, trainer: Trainer) -> None:
        super().__init__()
        self.trainer = trainer

    def _on_rollout_start(self) -> None:
        episodes = self.model.ep_info_buffer or ()
        scores = [episode["score"] for episode in episodes if "score" in episode]
        self.trainer.steps = self.model.num_timesteps
        self.trainer.tick(float(np.mean(scores)) if scores else None)

    def _on_step(self) -> bool:
        check_stop()
        return True
