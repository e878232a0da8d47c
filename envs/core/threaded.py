"""A batch that several threads step, each its own range of slots."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from plygym.envs.compiled.bits import Array
from plygym.envs.core.agent import Agent
from plygym.envs.core.config import EnvConfig
from plygym.envs.core.engine import Batch, Report, play
from plygym.envs.core.threads import Workers


class ThreadedBatch(Batch):
    """Each game has its own random streams, so the results are those of one thread."""

    def __init__(self, config: EnvConfig, size: int, opponents: Sequence[Agent | None]) -> None:
        """There is a thread for each of `opponents`."""
        super().__init__(config, size, opponents[0])
        self._workers = Workers(len(opponents))
        self._parts = []
        for slots, opponent in zip(
            np.array_split(self.slots, len(opponents)), opponents, strict=True
        ):
            part = Batch(config, len(slots), opponent)
            part.states, part.slots = self.states, slots
            self._parts.append(part)
        self._firsts = np.array([*(part.slots[0] for part in self._parts), size])

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        super().__setstate__(attributes)
        for part in self._parts:
            part.states = self.states

    def begin(self, slots: Array, positions: Array | None = None) -> None:
        cuts = slots.searchsorted(self._firsts).tolist()

        def work(worker: int) -> None:
            rows = slice(cuts[worker], cuts[worker + 1])
            own = positions if positions is None or len(positions) == 1 else positions[rows]
            if rows.start < rows.stop:
                self._parts[worker].begin(slots[rows], own)

        self._workers.run(work)

    def advance(self, actions: Any, ended: Array, report: Report) -> None:
        actions = np.asarray(actions)
        play(self.config, self.kernels.check, self.states, self.slots, actions)
        firsts, cuts = self._firsts.tolist(), ended.searchsorted(self._firsts).tolist()

        def work(worker: int) -> None:
            own = actions[firsts[worker] : firsts[worker + 1]]
            self._parts[worker].advance(own, ended[cuts[worker] : cuts[worker + 1]], report)

        self._workers.run(work)
