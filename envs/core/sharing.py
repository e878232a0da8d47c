"""One agent object in several places: on both sides of a game, in two envs, or in two threads.

An agent keeps its memory by slot, and every batch numbers its slots from 0. So each user of a
caller's object gets slots of its own, and one at a time may call it.
"""

import threading
import weakref
from typing import Any

import numpy as np

from plygym.envs.core.agent import Array
from plygym.envs.errors import InputError

_MOST_SLOTS = 1 << 20

_owners: "weakref.WeakValueDictionary[int, _Slots]" = weakref.WeakValueDictionary()
_owners_lock = threading.RLock()


class _Slots:
    """The slots of one agent. It holds the agent, whose id therefore stays its own."""

    def __init__(self, agent: Any) -> None:
        self.agent, self.lock = agent, threading.RLock()
        self.used = 0
        self.free: list[int] = []

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lock"}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes, lock=threading.RLock())
        _owners[id(self.agent)] = self

    def take(self, count: int) -> Array:
        reused = [self.free.pop() for _ in range(min(count, len(self.free)))]
        first, self.used = self.used, self.used + count - len(reused)
        return np.array([*sorted(reused), *range(first, self.used)], np.int64)


class SharedAgent:
    """One user's hold on an agent. A sole user's slots reach the agent unchanged."""

    def __init__(self, slots: _Slots) -> None:
        self._slots, self._own = slots, np.zeros(0, np.int64)

    def __del__(self) -> None:
        if "_own" in vars(self):  # A copy that failed has nothing.
            self._slots.free.extend(self._own.tolist())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._slots.agent, name)
        return (lambda slots: found(self._own[slots])) if name == "odds" else found

    def start(self, slots: Array, seeds: Array) -> None:
        slots = np.asarray(slots, np.int64)
        needed = int(slots.view(np.uint64).max(initial=0)) + 1
        if needed > _MOST_SLOTS:
            raise InputError(f"slots run from 0 to {_MOST_SLOTS - 1:,}")
        with self._slots.lock:
            if needed > len(self._own):
                self._own = np.append(self._own, self._slots.take(needed - len(self._own)))
            self._slots.agent.start(self._own[slots], seeds)

    def act(self, observations: Any, masks: Array, slots: Array) -> Any:
        try:
            own = self._own[slots]
        except IndexError:
            raise InputError("call start for a slot before act") from None
        with self._slots.lock:
            return self._slots.agent.act(observations, masks, own)


def share(agent: Any) -> SharedAgent:
    """A new hold on an agent that others may hold too."""
    if isinstance(agent, SharedAgent):
        return SharedAgent(agent._slots)
    with _owners_lock:
        return SharedAgent(_owners.setdefault(id(agent), _Slots(agent)))
