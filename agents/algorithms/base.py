"""What every way of training shares: it can stop, go on, and keep a learning curve."""

import signal
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from plygym.agents import runs
from plygym.agents.folders import training_in
from plygym.agents.logs import logger_in
from plygym.agents.runs import Checkpoint, Run, Tensors
from plygym.arena.evaluation import evaluate, match_config
from plygym.arena.portable import Portable
from plygym.envs.compiled.stopping import Stopped, check_stop, stopping_if
from plygym.envs.core.agent import Agent, AgentSpec
from plygym.envs.core.seeds import Job, first_seed
from plygym.envs.core.spec import Score
from plygym.envs.errors import InputError

Progress = Callable[[int, float | None], None]
"""Takes the steps so far, and the mean score of the latest episodes."""

_SECONDS_BETWEEN_SAVES = 30
_POINTS, _FEWEST_STEPS_A_POINT, _GAMES_A_POINT = 25, 2000, 100


class Trainer(ABC):
    """A run, new or from its last checkpoint. All is checked before anything is written."""

    def __init__(self, run: Run, folder: Path, device: str = "cpu", resume: bool = False) -> None:
        self.run, self.folder = run, folder
        self.options = run.measured_options()
        # What cannot be measured is not worth training.
        config = match_config(run.env_id, self.options)
        self.game, self.opening = config.game, config.opening
        saved = runs.read_checkpoint(folder) if resume else None
        self.steps = saved.steps if saved else 0
        self.notes: Tensors = {"curve": np.zeros((0, 2)), **(saved.notes if saved else {})}
        # A resumed run draws new games, not its first ones again.
        self.seed = first_seed(Job.TRAINING, run.seed, self.steps) % 2**32
        self.prepare(saved, device)

    @abstractmethod
    def prepare(self, saved: Checkpoint | None, device: str) -> None: ...

    @abstractmethod
    def train(self) -> None:
        """Learn up to the settings' steps, with `tick` between updates and `check_stop` often."""

    @abstractmethod
    def tensors(self) -> tuple[Tensors, Tensors]:
        """The weights, and the optimizer's state."""

    @abstractmethod
    def agent(self) -> Agent:
        """The agent as it plays now."""

    def at_each_point(self) -> None:  # noqa: B027
        """Called as each point of the curve is reached."""

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.steps, *self.tensors(), self.notes)

    def learn(self, progress: Progress | None = None) -> None:
        """Train to the settings' steps. On Ctrl-C, save and then raise `KeyboardInterrupt`."""
        if self.steps >= self.run.settings.steps:
            return
        self._progress, self._saved_at = progress, time.monotonic()
        with _deferred_interrupt() as interrupted:
            self.logger = logger_in(self.folder / runs.LOGS)
            with suppress(Stopped), stopping_if(interrupted.is_set):
                self.train()
            self.save()
        if interrupted.is_set():
            raise KeyboardInterrupt
        check_stop()

    def tick(self, score: float | None) -> None:
        """Report, and save now and then. `score` is that of the latest episodes of training."""
        curve, total = self.notes["curve"], self.run.settings.steps
        # The opponents of a match change as the agent learns, so its curve has a fixed one.
        is_match = self.game.spec.score is Score.POINTS
        if is_match:
            score = curve[-1, 1] if len(curve) else None
        due = (curve[-1, 0] if len(curve) else 0) + max(total // _POINTS, _FEWEST_STEPS_A_POINT)
        if self.steps >= min(due, total):
            score = (
                self.score_against(self.options.get("opponent", "random")) if is_match else score
            )
            if score is not None:
                self.notes["curve"] = np.vstack([curve, (self.steps, score)])
                self.logger.record("rollout/score", score)
                self.logger.dump(self.steps)
            self.at_each_point()
        if self._progress is not None:
            self._progress(self.steps, score)
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self.save()
            self._saved_at = time.monotonic()

    def score_against(self, opponent: AgentSpec) -> float:
        options = {**self.options, "opponent": opponent}
        seed = first_seed(Job.TRAINING, self.seed, self.steps)
        result = evaluate(self.run.env_id, self.agent(), _GAMES_A_POINT, seed, options)
        return float(result.scores.mean())

    def save(self) -> None:
        checkpoint = self.checkpoint()
        if not all(np.isfinite(tensor).all() for tensor in checkpoint.network.values()):
            raise InputError("training diverged: lower learning_rate, or the rewards")
        runs.write_checkpoint(self.folder, checkpoint)


def make_trainer(run: Run, folder: Path, device: str = "cpu", resume: bool = False) -> Trainer:
    name = "td.self_play:TableTrainer" if run.settings.algo == "td" else "sb3:NetworkTrainer"
    kind: type[Trainer] = resolve_name(f"plygym.agents.algorithms.{name}")
    return kind(run, folder, device, resume)


def finish_run(
    folder: Path, device: str, progress: Progress | None = None, sent: Portable | None = None
) -> None:
    """Train the run in a folder from its last checkpoint to its end.

    Another process is `sent` the run's options and the agents that they name.
    """
    with training_in(folder):
        if sent is not None:
            sent.register()
        run = runs.read_run(folder)
        if sent is not None:
            run = replace(
                run, env_options=sent.options, settings=replace(run.settings, imitate=sent.agent)
            )
        make_trainer(run, folder, device, resume=True).learn(progress)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into an event, so that training can save. A second one raises."""
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
