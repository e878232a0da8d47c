"""The agent protocol."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from gymnasium import spaces

Array = np.ndarray[Any, Any]
AgentSpec = Any  # Whatever `resolve` takes.
Factory = Callable[..., Any]


@dataclass(frozen=True)
class Briefing:
    """All that an agent is built from. It never gets the env, so it cannot see a secret."""

    game: str
    """The game's short name."""
    observation_space: spaces.Box
    action_space: "spaces.Discrete[Any]"
    options: Mapping[str, Any]
    """The game's public options."""


@runtime_checkable
class Agent(Protocol):
    """Plays a batch of games. Its memory and its random stream belong to a slot of the batch."""

    def start(self, slots: Array, seeds: Array) -> None:
        """New games begin in `slots` (int64): forget the old ones, and take `seeds` (uint64)."""

    def act(self, observations: Array, masks: Array, slots: Array) -> Array:
        """An action for each row. Row i shows the game in `slots[i]`."""


def with_room(rows: Array, slots: int, blank: Any = 0) -> Array:
    """An agent's `rows` by slot, with a `blank` added for each of `slots` that has none yet."""
    if len(rows) >= slots:
        return rows
    grown = np.empty((slots, *rows.shape[1:]), rows.dtype)
    grown[: len(rows)], grown[len(rows) :] = rows, blank
    return grown


def end_program(agent: Any) -> None:
    """End the outside program that an agent runs, if any. Its next move would start another."""
    if hasattr(agent, "end_program"):
        agent.end_program()


class FunctionAgent:
    """A function `f(observations, masks) -> actions`, which keeps no state."""

    def __init__(self, function: Callable[[Array, Array], Any]) -> None:
        self.function = function

    def start(self, slots: Array, seeds: Array) -> None:
        pass

    def act(self, observations: Array, masks: Array, slots: Array) -> Array:
        return np.asarray(self.function(observations, masks))


Resolver = Callable[[AgentSpec, Briefing], Agent]
