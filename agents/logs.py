"""TensorBoard's logs. Its own writer works in a thread, where a full disk is lost or hangs it."""

import os
import time
from numbers import Real
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter, Logger
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from plygym.envs.core.files import naming


class _EventFile(KVWriter):
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True, parents=True)
        self.path = folder / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"
        self._append(file_version="brain.Event:2")

    def _append(self, **fields: Any) -> None:
        with naming(self.path), self.path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0
    ) -> None:
        values = [
            Summary.Value(tag=key, simple_value=value)
            for key, value in key_values.items()
            if isinstance(value, Real) and "tensorboard" not in key_excluded[key]
        ]
        self._append(step=step, summary=Summary(value=values))

    def close(self) -> None:
        pass


def logger_in(folder: Path) -> Logger:
    return Logger(str(folder), [_EventFile(folder)])
