"""Where a trainer meets Stable-Baselines3's callbacks and its logger."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.logger import KVWriter, Logger

from plygym.agents.logs import EventLog
from plygym.envs.compiled.stopping import Stopped, check_stop
from plygym.envs.errors import InputError


def as_callback(given: Any) -> BaseCallback:
    """From any form that SB3's `learn` takes."""
    if isinstance(given, list | tuple):
        return CallbackList(list(map(as_callback, given)))
    if isinstance(given, BaseCallback):
        return given
    if isinstance(given, type) or not callable(given):
        raise InputError(
            f"callback must be an instance of SB3's BaseCallback, a function of its locals and "
            f"globals, or a list of those, not {given!r}"
        )
    return ConvertCallback(given)


class Watcher(BaseCallback):
    """Calls `after_update`, stops when asked, and passes the rest on to the user's callback.

    The trainer starts and ends that one itself, since imitation comes before SB3's `learn`.
    """

    def __init__(self, after_update: Callable[[], None], users: BaseCallback | None) -> None:
        super().__init__()
        self.after_update, self.users = after_update, users

    def _on_rollout_start(self) -> None:
        self.after_update()
        if self.users:
            self.users.on_rollout_start()

    def update_child_locals(self, locals_: dict[str, Any]) -> None:
        if self.users:
            self.users.update_locals(locals_)

    def _on_step(self) -> bool:
        check_stop()
        if self.users and not self.users.on_step():
            raise Stopped
        return True

    def _on_rollout_end(self) -> None:
        if self.users:
            self.users.on_rollout_end()


class _Writer(KVWriter):
    def __init__(self, folder: Path) -> None:
        self.log = EventLog(folder)

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0
    ) -> None:
        shown = [key for key in key_values if "tensorboard" not in key_excluded[key]]
        self.log.write({key: key_values[key] for key in shown}, step)

    def close(self) -> None:
        pass


def logger_in(folder: Path) -> Logger:
    return Logger(str(folder), [_Writer(folder)])
