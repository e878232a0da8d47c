"""TensorBoard's logs. Its own writer works in a thread, where a full disk is lost or hangs it."""

import os
import time
from collections.abc import Mapping
from importlib.util import find_spec
from numbers import Real
from pathlib import Path
from typing import Any

from plygym.envs.core.files import naming


class EventLog:
    """Has the `record` and `dump` of SB3's logger. Without TensorBoard it writes nothing."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"
        self.values: dict[str, Any] = {}
        self.is_written = find_spec("tensorboard") is not None
        if self.is_written:
            folder.mkdir(exist_ok=True, parents=True)
            self._append(file_version="brain.Event:2")

    def _append(self, **fields: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        with naming(self.path), self.path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())

    def write(self, values: Mapping[str, Any], step: int) -> None:
        if self.is_written:
            numbers = [
                {"tag": key, "simple_value": value}
                for key, value in values.items()
                if isinstance(value, Real)
            ]
            self._append(step=step, summary={"value": numbers})

    def record(self, key: str, value: Any, exclude: Any = None) -> None:
        self.values[key] = value

    def dump(self, step: int = 0) -> None:
        self.write(self.values, step)
        self.values.clear()
