"""What the baselines that look ahead share: a state rebuilt from the observation."""

from abc import abstractmethod
from typing import NamedTuple

from plygym.baselines.base import Baseline
from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.stopping import check_stop
from plygym.envs.core.agent import Briefing
from plygym.envs.core.game import Game
from plygym.envs.core.state import End, State
from plygym.envs.errors import InputError
from plygym.envs.registry import GAMES

NO_ACTION = -1


@rule
def clear(state: State) -> None:
    """Make a used state ready for `restore`."""
    state.player = 0
    state.end = End.NOT_YET


class Scale(NamedTuple):
    """How a search's whole numbers are shown to people."""

    meaning: str = "the evaluation's own units, where 1,000,000 is a forced win"
    unit: float = 1
    is_bounded: bool = False
    """Whether the tanh of a value in units is the expected result."""


def expected_result(unit: float) -> Scale:
    return Scale("the expected result, from -1 to 1", unit, True)


class SearchAgent(Baseline):
    rows_at_once = 4096

    def prepare(self, briefing: Briefing) -> None:
        self.game: Game = GAMES[briefing.game].build(briefing.options)
        if self.game.rules.restore is None:
            raise InputError(f"a search of {briefing.game} needs a restore among its rules")

    @abstractmethod
    def think(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        """`choose`, for a few rows."""

    def choose(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        for first in range(0, len(slots), self.rows_at_once):
            check_stop()
            rows = slice(first, first + self.rows_at_once)
            self.think(observations[rows], masks[rows], slots[rows], actions[rows])
