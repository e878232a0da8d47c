"""Training with MaskablePPO, in a way that can stop and go on."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.utils import LinearSchedule, get_device

from plygym.agents import runs
from plygym.agents.learned import load_weights
from plygym.agents.network import build_network
from plygym.agents.policy import NetworkPolicy
from plygym.agents.runs import Checkpoint, Run
from plygym.agents.vec_env import GameVecEnv
from plygym.envs.engine import MOST_BYTES
from plygym.envs.errors import InputError
from plygym.envs.seeds import Job, first_seed

Progress = Callable[[int, float | None], None]
"""Takes the steps so far, and the mean score of the latest episodes."""

_SECONDS_BETWEEN_SAVES = 30


def checked_device(name: str) -> torch.device:
    try:
        device = get_device(name) if name == "auto" else torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0].partition(". ")[0]
        raise InputError(f"device {name!r} cannot be used: {cause}") from None
    return device


class Trainer:
    """A run, new or from its last checkpoint. All is checked before anything is written."""

    def __init__(self, run: Run, folder: Path, device: str = "cpu", resume: bool = False) -> None:
        self.run, self.folder = run, folder
        settings = run.settings
        saved = runs.read_checkpoint(folder) if resume else None
        steps = saved.steps if saved else 0
        env = GameVecEnv(run.env_id, settings.envs, **run.env_options)
        _check_memory(run, env)
        # A resumed run draws new games, not its first ones again.
        seed = first_seed(Job.TRAINING, run.seed, steps) % 2**32
        torch.manual_seed(seed)
        self.network = build_network(env.game.observation_space(), env.game.actions, settings)
        self.model = MaskablePPO(
            NetworkPolicy,
            env,
            learning_rate=LinearSchedule(settings.learning_rate, 0.0, 1.0),
            n_steps=settings.rollout,
            batch_size=settings.minibatch,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            ent_coef=settings.entropy,
            stats_window_size=1000,
            policy_kwargs={"network": self.network},
            seed=seed,
            device=checked_device(device),
        )
        if saved:
            self._restore(saved)

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def checkpoint(self) -> Checkpoint:
        moments = self.model.policy.optimizer.state_dict()["state"]
        optimizer = {
            f"{index}.{name}": tensor
            for index, tensors in moments.items()
            for name, tensor in tensors.items()
        }
        return Checkpoint(self.steps, self.network.state_dict(), optimizer)

    def learn(self, progress: Progress | None = None) -> None:
        """Train to the settings' steps. On Ctrl-C, save and then raise `KeyboardInterrupt`."""
        remaining = self.run.settings.steps - self.steps
        if remaining <= 0:
            return
        logger = configure(str(self.folder / runs.LOGS), ["tensorboard"])
        self.model.set_logger(logger)
        # Torch checks each distribution that it builds, which costs a tenth of the time.
        torch.distributions.Distribution.set_default_validate_args(False)
        # Once glibc has freed a block this large, it keeps freed tensors for the next update, and
        # does not hand them back to the system to be faulted in again.
        np.empty(30 << 20, np.uint8)
        with _deferred_interrupt() as interrupted:
            try:
                watcher = _Watcher(self, interrupted, progress)
                self.model.learn(remaining, watcher, log_interval=4, reset_num_timesteps=False)
                self.save()
            finally:
                logger.close()
        if interrupted.is_set():
            raise KeyboardInterrupt

    def save(self) -> None:
        checkpoint = self.checkpoint()
        if not all(tensor.isfinite().all() for tensor in checkpoint.network.values()):
            raise InputError("training diverged: lower learning_rate, or the rewards")
        runs.write_checkpoint(self.folder, checkpoint)

    def _restore(self, saved: Checkpoint) -> None:
        load_weights(self.network, saved, self.folder)
        optimizer = self.model.policy.optimizer
        state = optimizer.state_dict()
        for key, tensor in saved.optimizer.items():
            index, name = key.split(".")
            state["state"].setdefault(int(index), {})[name] = tensor
        optimizer.load_state_dict(state)
        self.model.num_timesteps = saved.steps


def _check_memory(run: Run, env: GameVecEnv) -> None:
    settings, (planes, rows, columns) = run.settings, env.game.shape
    held = settings.envs * settings.rollout
    features = (
        min(held, max(settings.envs, settings.minibatch)) * settings.channels * settings.layers
    )
    if settings.network == "board":
        features *= rows * columns
    elif settings.focus is None:
        features += 4 * settings.channels * planes * rows * columns  # The first layers' weights.
    needed = held * (planes * rows * columns + 4 * env.game.actions) + 8 * features
    if needed > 4 * MOST_BYTES:
        raise InputError(
            f"these settings need about {needed >> 30} GiB, and the limit is {MOST_BYTES >> 28}: "
            "lower envs, rollout, minibatch or channels"
        )


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into an event, so that no update is left half done."""
    interrupted = threading.Event()
    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {number: signal.signal(number, lambda *_: interrupted.set()) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _Watcher(BaseCallback):
    """Between updates it reports, saves now and then, and stops when asked."""

    def __init__(
        self, trainer: Trainer, interrupted: threading.Event, progress: Progress | None
    ) -> None:
        super().__init__()
        self.trainer, self.interrupted, self.progress = trainer, interrupted, progress
        self.saved_at = time.monotonic()
        self.learned_steps = trainer.steps

    def _on_rollout_start(self) -> None:
        self.learned_steps = self.model.num_timesteps
        if time.monotonic() - self.saved_at > _SECONDS_BETWEEN_SAVES:
            self.trainer.save()
            self.saved_at = time.monotonic()

    def _on_step(self) -> bool:
        if self.interrupted.is_set():
            self.model.num_timesteps = self.learned_steps  # The unfinished rollout taught nothing.
            return False
        return True

    def _on_rollout_end(self) -> None:
        episodes = self.model.ep_info_buffer or ()
        scores = [episode["score"] for episode in episodes if "score" in episode]
        score = float(np.mean(scores)) if scores else None
        if score is not None:
            self.logger.record("rollout/score", score)
        if self.progress is not None:
            self.progress(self.model.num_timesteps, score)
