"""What an evaluation measured."""

from dataclasses import dataclass, field
from typing import Any

from plygym.arena.statistics import Array, Estimate, describe, student
from plygym.envs.catalogue import Entry
from plygym.envs.errors import InputError


@dataclass(frozen=True, eq=False)
class Result:
    entry: Entry = field(repr=False)
    options: Any = field(repr=False)
    """The game's options."""
    seed: int
    scores: Array
    """The game's own measure, one number an episode."""
    illegal: int
    """The agent's illegal actions, in all episodes together."""
    truncated: int
    """The episodes that were cut off."""

    def summary(self) -> dict[str, Any]:
        """The mean with its 95% interval, the Battleship paper's statistics, and the counts."""
        return {
            **student(self.scores)._asdict(),
            **describe(self.scores),
            "episodes": len(self.scores),
            "illegal": self.illegal,
            "truncated": self.truncated,
        }

    def minus(self, other: "Result") -> Estimate:
        """The mean of this agent's score less `other`'s on the same episodes, with its interval."""
        if self._episodes() != other._episodes():
            raise InputError("paired results need the same game, options, seed and episodes")
        return student(self.scores - other.scores)

    def _episodes(self) -> tuple[Any, ...]:
        return self.entry.name, self.options, self.seed, len(self.scores)
