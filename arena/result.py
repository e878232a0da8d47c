"""What an evaluation measured."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from plygym.arena.statistics import Array, Estimate, describe, pair_means, student, wilson
from plygym.envs.entry import Entry, Score
from plygym.envs.errors import InputError


class Match(NamedTuple):
    """What a result of a two-player game adds."""

    seats: Array
    opponent_scores: Array
    opponent_illegal: int
    distinct: int
    """How many of the games differ in their start or their moves."""
    paired: bool
    """Whether episodes 2k and 2k + 1 are one start, played from both seats."""


@dataclass(frozen=True, eq=False)
class Result:
    entry: Entry = field(repr=False)
    conditions: tuple[Any, ...] = field(repr=False)
    """All but the agent that decided the episodes."""
    scores: Array
    """The game's own measure, one number an episode."""
    illegal: int
    """The agent's illegal actions, in all episodes together."""
    truncated: int
    """The episodes that were cut off."""
    match: Match | None = None
    approximated: int | None = None
    """The agent's moves that were past the budget of its exact method, if it has one."""

    def summary(self) -> dict[str, Any]:
        """The mean with its 95% interval, the Battleship paper's statistics, and the counts."""
        summary = {
            **self._estimate()._asdict(),
            **describe(self.scores),
            "episodes": len(self.scores),
            "illegal": self.illegal,
            "truncated": self.truncated,
        }
        if self.approximated is not None:
            summary["approximated"] = self.approximated
        if self.match is not None:
            for seat in range(2):
                scores = self.scores[self.match.seats == seat]
                summary[f"seat{seat}"] = float(scores.mean()) if len(scores) else math.nan
            summary["distinct"] = self.match.distinct
        return summary

    def minus(self, other: "Result") -> Estimate:
        """The mean of this agent's score less `other`'s on the same episodes, with its interval."""
        if self.conditions != other.conditions:
            raise InputError("paired results need the same game, options, seed and episodes")
        return self._mean_of(self.scores - other.scores)

    def _independent(self, values: Array) -> Array:
        """The two games from one start are not independent, so they count as one."""
        return pair_means(values) if self.match and self.match.paired else values

    def _mean_of(self, values: Array) -> Estimate:
        mean, (centre, low, high) = float(values.mean()), student(self._independent(values))
        return Estimate(mean, mean + low - centre, mean + high - centre)

    def _estimate(self) -> Estimate:
        mean, low, high = self._mean_of(self.scores)
        if self.entry.score is Score.WINS:
            return wilson(mean, len(self.scores))
        if self.entry.score is not Score.POINTS:
            return Estimate(mean, low, high)
        if not low < high:  # Games that all ended alike prove no certainty.
            return wilson(mean, len(self._independent(self.scores)))
        return Estimate(mean, max(0.0, low), min(1.0, high))
